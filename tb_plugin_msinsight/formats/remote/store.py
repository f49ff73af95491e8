"""One bucket or host, through any of fsspec's drivers, with retries."""

import errno
import os
import random
import re
import time
from collections.abc import Callable, Iterator, Mapping
from datetime import datetime
from typing import Any, NamedTuple, TypeVar

from tb_plugin_msinsight.formats import urls
from tb_plugin_msinsight.formats.remote import errors
from tb_plugin_msinsight.formats.remote.errors import RemoteError
from tb_plugin_msinsight.model.phrases import say

T = TypeVar("T")

PAUSES = (0.2, 0.4, 0.8, 1.6, 3.2)
"""Seconds between the attempts at one request, at most."""
_PATIENCE_SECONDS = 30
"""No attempt begins later than this after the first."""
_REST_SECONDS = 5
"""After a request is given up, others fail at once for this long, so that waits do not add up."""

_EXTRAS = {"s3": "s3", "s3a": "s3", "obs": "s3", "gs": "gcs", "gcs": "gcs", "hdfs": "hdfs"}
_TIMES = ("LastModified", "mtime", "updated", "last_modified", "modificationTime", "created")
_MARKS = ("ETag", "etag", "generation", "md5Hash")
_BUSY = {408, 429, 500, 502, 503, 504}
_NO_ROUTE = {errno.EHOSTUNREACH, errno.ENETUNREACH, errno.ENETDOWN}
_NETWORK_FAULT = re.compile("Connect|Timeout|Payload|Incomplete|Streaming|HTTPClient|gaierror")
"""Each driver's HTTP library has exceptions of its own."""


class Version(NamedTuple):
    """One state of an object."""

    size: int
    mark: str
    """Changes with the content."""
    seconds: int

    def equals(self, other: "Version") -> bool:
        """Uploading the same bytes again changes only the time."""
        return (self.size, self.mark) == (other.size, other.mark)

    @classmethod
    def of(cls, info: Mapping[str, Any]) -> "Version":
        when = next((info[key] for key in _TIMES if info.get(key)), 0)
        when = when.timestamp() if isinstance(when, datetime) else when
        mark = next((info[key] for key in _MARKS if info.get(key)), when)
        seconds = int(when) if isinstance(when, int | float) and when < 1 << 33 else 0
        return cls(int(info.get("size") or 0), str(mark).strip('"'), seconds)


Listed = tuple[str, Version | None]
"""A path relative to what was listed. A directory has no version."""


class Store:
    def __init__(self, origin: str) -> None:
        self.origin = origin
        self._driver: Any = None
        self._refused = False
        self._down: tuple[float, str] = (0.0, "")

    def wake(self) -> None:
        """Lets the next request through, however recently one failed."""
        self._down = (0.0, "")
        if self._refused:  # A new connection reads credentials that were renewed meanwhile.
            self._driver, self._refused = None, False

    def listing(self, url: str, *, deep: bool) -> Iterator[Listed]:
        """Nothing, if `url` is no directory."""
        top, is_flat = self.request(lambda d: (d._strip_protocol(url).rstrip("/"), d.async_impl))
        pending = [top or "/"]
        while pending:
            path = pending.pop()
            for info in self._children(path, deep):
                name = info["name"].rstrip("/")
                if name.strip("/") != path.strip("/"):
                    is_directory = info["type"] == "directory"
                    if is_directory and deep and not is_flat:
                        pending.append(name)
                    relative = name.lstrip("/").removeprefix(top.lstrip("/")).lstrip("/")
                    yield relative, None if is_directory else Version.of(info)

    def head(self, url: str) -> Version | None:
        """None for a directory."""

        def ask(driver: Any) -> Any:
            driver.invalidate_cache()
            return driver.info(driver._strip_protocol(url))

        info = self.request(ask)
        return None if info["type"] == "directory" else Version.of(info)

    def read(self, url: str, start: int, end: int) -> tuple[bytes, Version]:
        """Some bytes, and the version that they are of."""
        data = self.request(lambda driver: driver.cat_file(driver._strip_protocol(url), start, end))
        return data, self.version(url)

    def version(self, url: str) -> Version:
        version = self.head(url)
        if version is None:
            raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), url)
        return version

    def request(self, ask: Callable[[Any], T]) -> T:
        """Raises FileNotFoundError or RemoteError, whatever the driver does."""
        deadline = time.monotonic() + _PATIENCE_SECONDS
        pauses = iter(PAUSES)
        while time.monotonic() >= self._down[0]:
            try:
                self._driver = driver = self._driver or self._connect()
                return ask(driver)
            except Exception as error:  # noqa: BLE001 - drivers raise anything
                fault = self._explain(error)
            if isinstance(fault, OSError):
                self._refused |= isinstance(fault, RemoteError)
                raise fault
            pause = next(pauses, None)
            if pause is None or time.monotonic() + pause > deadline:
                self._down = time.monotonic() + _REST_SECONDS, fault
            else:
                time.sleep(pause * random.uniform(0.5, 1))
        raise errors.noted(errors.outage(self._down[1]))

    def _children(self, path: str, deep: bool) -> list[Any]:
        def ask(driver: Any) -> list[Any]:
            driver.invalidate_cache()
            # Object stores list a whole tree at once. For the others, `find` would take a
            # directory that it cannot list for an empty one.
            if deep and driver.async_impl:
                return [{**info, "name": n} for n, info in driver.find(path, detail=True).items()]
            return list(driver.ls(path, detail=True))

        try:
            return self.request(ask)
        except FileNotFoundError:
            return []

    def _connect(self) -> Any:
        import fsspec

        scheme = self.origin.partition(":")[0]
        if scheme not in fsspec.available_protocols() and scheme not in fsspec.registry:
            raise errors.refusal(
                say("no driver knows {scheme}://", scheme=scheme),
                say("check the URL, or install fsspec's driver for it"),
            )
        driver = fsspec.get_filesystem_class(scheme)
        options = driver._get_kwargs_from_urls(urls.with_login(self.origin))
        return driver(**options, skip_instance_cache=True)

    def _explain(self, error: Exception) -> OSError | str:
        """The error for the user or, if another attempt may help, only the cause."""
        if isinstance(error, RemoteError):
            return error
        if isinstance(error, ImportError):
            return self._missing_driver(error)
        if isinstance(error, FileNotFoundError | NotADirectoryError):
            return FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT))
        status = getattr(error, "status", None) or getattr(error, "code", None)
        if isinstance(error, PermissionError) or status in (401, 403):
            return errors.denied(self._words(error))
        if isinstance(status, int) and status in _BUSY:
            return f"HTTP {status}"
        kinds = " ".join(kind.__name__ for kind in type(error).__mro__)
        if "Timeout" in kinds:
            return say("it does not answer in time")
        if _NETWORK_FAULT.search(kinds) or getattr(error, "errno", None) in _NO_ROUTE:
            return say("the connection failed")
        return errors.refusal(self._words(error), say("check the URL and the driver's settings"))

    def _missing_driver(self, error: ImportError) -> RemoteError:
        scheme = self.origin.partition(":")[0]
        cause = say("the driver for {scheme}:// is not installed", scheme=scheme)
        if scheme not in _EXTRAS:
            return errors.refusal(cause, self._words(error))
        command = f'pip install "tb-plugin-msinsight[{_EXTRAS[scheme]}]"'
        return errors.refusal(cause, say("run `{command}`", command=command))

    def _words(self, error: Exception) -> str:
        text = re.sub(r"://\S*@", "://", str(error).partition("\n")[0] or type(error).__name__)
        for secret in filter(None, urls.login(self.origin) or ()):
            text = text.replace(secret, "***")
        return text
