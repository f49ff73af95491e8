"""The remote half of `formats/files.py`."""

import errno
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO, NamedTuple, cast

from tb_plugin_msinsight.formats import urls
from tb_plugin_msinsight.formats.remote import errors, s3
from tb_plugin_msinsight.formats.remote.prefetch import News, Prefetch
from tb_plugin_msinsight.formats.remote.ranged import RangedFile
from tb_plugin_msinsight.formats.remote.store import Store, Version
from tb_plugin_msinsight.formats.remote.tree import RemoteEntry, Tree, status_of
from tb_plugin_msinsight.model.phrases import say

MAX_COPY_BYTES = 4 << 30
_MAX_ROOTS = 1024


class _Listed(NamedTuple):
    tree: Tree
    prefetch: Prefetch


class Remote:
    """A path below a listed root costs no request until it is read. Any other is asked for."""

    def __init__(self) -> None:
        self._stores: dict[tuple[object, ...], Store] = {}
        self._listed: dict[str, _Listed] = {}
        """By root, the latest last."""
        self._unanswered: dict[Store, str] = {}
        """The first root that could not be listed, since the last one that could."""

    def relist(self, root: str, wanted: Callable[[str], bool]) -> None:
        store = self._store(root)
        tree = self._list(store, root)
        before = self._listed.get(root)
        known = before.tree.files if before else {}
        news = {}
        for url, version in tree.files.items():
            old = known.get(url)
            if old and old.equals(version):
                tree.files[url] = old
            elif wanted(url):
                news[url] = News(version, old.size if old and old.size < version.size else 0)
        if before:
            before.prefetch.cancel()
        others = [item for item in self._listed.items() if item[0] != root][-_MAX_ROOTS:]
        listed = _Listed(tree, Prefetch(store))
        self._listed = dict([*others, (root, listed)])
        listed.prefetch.add(news)

    def fetch_ahead(self, url: str) -> None:
        url = _with_slashes(url)
        if (listed := self._covering(url)) and (version := listed.tree.files.get(url)):
            listed.prefetch.add({url: News(version, 0)})

    def stat(self, url: str) -> os.stat_result:
        return status_of(self._version(_with_slashes(url)))

    def scandir(self, url: str) -> list[RemoteEntry]:
        url = _with_slashes(url)
        listed = self._covering(url)
        tree = listed.tree if listed else Tree(url, self._store(url).listing(url, deep=False))
        if url not in tree.directories:
            raise _os_error(errno.ENOTDIR if tree.holds(url) else errno.ENOENT, url)
        return tree.entries(url)

    def open(self, url: str) -> BinaryIO:
        url = _with_slashes(url)
        listed = self._covering(url)
        version = self._version(url, listed)
        if version is None:
            raise _os_error(errno.EISDIR, url)
        pieces = listed.prefetch.take(url) if listed else []
        return cast(BinaryIO, RangedFile(self._store(url), url, version, pieces))

    @contextmanager
    def local_copy(self, url: str) -> Iterator[str]:
        with self.open(url) as source, tempfile.TemporaryDirectory(prefix="insight-") as folder:
            size, room = self.stat(url).st_size, shutil.disk_usage(folder).free // 2
            if size > min(room, MAX_COPY_BYTES):
                raise errors.refusal(
                    say(
                        "it needs a local copy of {size:,} bytes, and the limit is {limit:,}",
                        size=size,
                        limit=min(room, MAX_COPY_BYTES),
                    ),
                    say("download its directory, and open that"),
                )
            path = os.path.join(folder, "copy")
            with open(path, "wb") as copy:
                shutil.copyfileobj(source, copy, 8 << 20)
            yield path

    def _list(self, store: Store, root: str) -> Tree:
        # Of several roots in one bucket, only the first waits out an outage at each refresh.
        if self._unanswered.setdefault(store, root) == root:
            store.wake()
        tree = Tree(root, store.listing(root, deep=True))
        if not tree.directories:
            with suppress(FileNotFoundError):
                tree = Tree(root, [("", store.head(root))])
        self._unanswered.pop(store, None)
        return tree

    def _version(self, url: str, listed: _Listed | None = None) -> Version | None:
        listed = listed or self._covering(url)
        if listed is None:
            return self._store(url).head(url)
        if not listed.tree.holds(url):
            raise _os_error(errno.ENOENT, url)
        return listed.tree.version(url)

    def _covering(self, url: str) -> _Listed | None:
        for root, listed in reversed(self._listed.items()):
            if url == root or url.startswith(f"{root.removesuffix('/')}/"):
                return listed
        return None

    def _store(self, url: str) -> Store:
        origin = urls.origin(url)
        # A driver's event loop does not survive a fork, and a notebook may mend its settings.
        settings = (item for item in os.environ.items() if item[0].startswith(s3.SETTINGS))
        key = (origin, os.getpid(), urls.login(origin), *sorted(settings))
        if key not in self._stores:
            kind = s3.S3Store if origin.partition(":")[0] in s3.SCHEMES else Store
            self._stores[key] = kind(origin)
        return self._stores[key]


def _with_slashes(url: str) -> str:
    """On Windows, `os.path.join` puts backslashes into a URL."""
    return url.replace(os.sep, "/")


def _os_error(code: int, url: str) -> OSError:
    return OSError(code, os.strerror(code), url)


REMOTE = Remote()
