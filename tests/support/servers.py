"""A real `tensorboard` process on a loopback port, and asking a server for things."""

import json
import re
import subprocess
import sys
import tempfile
import time
import urllib.request
from contextlib import contextmanager
from pathlib import Path

PATIENCE_S = 120
TENSORBOARD = Path(sys.executable).with_name("tensorboard")


def eventually(probe):
    """The first true result of `probe()`."""
    deadline = time.monotonic() + PATIENCE_S
    while not (result := probe()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return result


def fetch(url):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(url, timeout=PATIENCE_S) as reply:
        return reply.read()


def loaded_runs(url):
    """The runs of the server at `url`, which ends in a slash, after its first pass."""
    api = f"{url}data/plugin/insight/api"
    eventually(lambda: not json.loads(fetch(f"{api}/status"))["loading"])
    return json.loads(fetch(f"{api}/runs"))["runs"]


@contextmanager
def tensorboard(*flags, program=TENSORBOARD, **options):
    """Gives its address. `options` go to Popen."""
    with tempfile.NamedTemporaryFile() as log:
        command = [program, "--host=127.0.0.1", "--port=0", *flags]
        process = subprocess.Popen(command, stdout=log, stderr=log, **options)

        def announcement():
            printed = Path(log.name).read_text(errors="replace")
            assert process.poll() is None, printed
            return re.search(r" at (http://127\.0\.0\.1:\S+) ", printed)

        try:
            yield eventually(announcement)[1]
        finally:
            process.terminate()
            process.wait()
