"""moto's S3 server on the loopback address, behind a proxy that counts and misbehaves."""

import http.client
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import NamedTuple

SECRET = "dummy/secret"
_SLOW_DOWN = b"<Error><Code>SlowDown</Code><Message>Reduce your rate.</Message></Error>"


def confine(patch, endpoint, empty):
    """Leaves a client, here or in a child process, nothing to reach but `endpoint`."""
    import fsspec.config

    for name in list(os.environ):
        if name.startswith(("AWS_", "S3_", "OBS_", "FSSPEC_")) or name.lower().endswith("_proxy"):
            patch.delenv(name)
    patch.setattr(fsspec.config, "conf", {})
    for name, value in {
        "AWS_ENDPOINT_URL": endpoint,
        "S3_ENDPOINT": endpoint,
        "AWS_ACCESS_KEY_ID": "dummy",
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": str(empty / "config"),
        "AWS_SHARED_CREDENTIALS_FILE": str(empty / "credentials"),
        "FSSPEC_CONFIG_DIR": str(empty),
        "MSINSIGHT_URL_LOGINS": "",
    }.items():
        patch.setenv(name, value)


class Seen(NamedTuple):
    method: str
    path: str
    size: int
    authorization: str

    @property
    def is_listing(self):
        return "list-type" in self.path


class Proxy(ThreadingHTTPServer):
    """`fault(path)` may give "busy", "drop", "cut" or "stall" in place of the reply."""

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Relay)
        self.endpoint = f"http://127.0.0.1:{self.server_port}"
        self.upstream = 0
        self.reset()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def reset(self):
        self.seen = []
        self.fault = lambda path: None

    @property
    def fetches(self):
        return [each for each in self.seen if not each.is_listing]

    def handle_error(self, request, client_address):
        """A client may hang up."""


class _Relay(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        fault = self.server.fault(self.path)
        self.close_connection = fault in ("drop", "cut", "stall")
        if fault == "stall":
            self.rfile.read(1)  # Until the client gives up.
        if fault in ("drop", "stall"):
            return
        status, headers, body = self._busy() if fault == "busy" else self._forward()
        who = self.headers.get("Authorization", "")
        self.server.seen.append(Seen(self.command, self.path, len(body), who))
        self.send_response_only(status)
        for name, value in headers:
            if name.lower() != "connection":
                self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body[: len(body) // 2] if fault == "cut" else body)

    do_HEAD = do_GET  # noqa: N815

    def _busy(self):
        body = _SLOW_DOWN if self.command == "GET" else b""
        return 503, [("Content-Length", str(len(body)))], body

    def _forward(self):
        connection = http.client.HTTPConnection("127.0.0.1", self.server.upstream)
        try:
            connection.request(self.command, self.path, headers=dict(self.headers))
            reply = connection.getresponse()
            return reply.status, reply.getheaders(), reply.read()
        finally:
            connection.close()

    def log_message(self, *_):
        pass


class Bucket:
    """Filled behind the server's back, which takes no request."""

    def __init__(self, name):
        from moto.core import DEFAULT_ACCOUNT_ID
        from moto.s3.models import s3_backends

        self._backend = s3_backends[DEFAULT_ACCOUNT_ID]["aws"]
        self._name = name
        self._backend.create_bucket(name, "us-east-1")

    def empty(self, prefix=""):
        for key in list(self._backend.get_bucket(self._name).keys):
            if key.startswith(prefix):
                self._backend.delete_object(self._name, key)

    def url(self, key=""):
        return f"s3://{self._name}/{key}".rstrip("/")

    def put(self, key, data):
        self._backend.put_object(self._name, key, data)

    def upload(self, directory, prefix="logs"):
        for path in Path(directory).rglob("*"):
            if path.is_file():
                self.put(f"{prefix}/{path.relative_to(directory).as_posix()}", path.read_bytes())
        return self.url(prefix)
