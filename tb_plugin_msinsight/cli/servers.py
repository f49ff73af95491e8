"""Which background servers `start` began: one state file for each host and port.

A process id alone proves nothing, since ids are reused. Each server also carries a random
token on its command line, and a state file counts only while its process shows that token.
"""

import json
import os
import socket
from dataclasses import asdict, dataclass
from pathlib import Path

import platformdirs
import psutil

HOST = "127.0.0.1"
_VERSION = 1


@dataclass(frozen=True)
class Server:
    port: int
    pid: int
    token: str
    logdir: str
    path_prefix: str

    @property
    def address(self) -> str:
        return f"http://{HOST}:{self.port}{self.path_prefix}/#insight"

    def process(self) -> psutil.Process | None:
        """None once it has ended, whatever has its id now."""
        try:
            process = psutil.Process(self.pid)
            return process if f"--token={self.token}" in process.cmdline() else None
        except psutil.Error:
            return None


def state_directory() -> Path:
    home = os.environ.get("MSINSIGHT_DATA_DIR") or platformdirs.user_state_dir("msinsight")
    return Path(os.path.abspath(os.path.expanduser(home)), "servers")


def state_file(port: int) -> Path:
    # A cluster's machines often share one home directory.
    return state_directory() / f"{socket.gethostname()}-{port}.json"


def encode_state(server: Server) -> bytes:
    return json.dumps({"version": _VERSION, **asdict(server)}).encode()


def find_server(port: int) -> Server | None:
    """The live server on `port`. A stale or unreadable state file means that there is none."""
    try:
        state = json.loads(state_file(port).read_bytes())
        if not isinstance(state, dict) or state.pop("version", None) != _VERSION:
            return None
        server = Server(**state)
        return server if server.process() else None
    except (OSError, TypeError, ValueError):
        return None
