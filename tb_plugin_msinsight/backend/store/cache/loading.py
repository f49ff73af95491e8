"""Gets the rows that a manifest promised, whatever has become of the cache since."""

import threading
from collections.abc import Callable
from pathlib import Path

from tb_plugin_msinsight.backend.store.cache import folder
from tb_plugin_msinsight.backend.store.cache.manifest import Key, Manifest, read_manifest
from tb_plugin_msinsight.backend.store.cache.segments import Piece, Segment
from tb_plugin_msinsight.backend.store.columns import Arrays, Columns
from tb_plugin_msinsight.backend.store.contents import Contents
from tb_plugin_msinsight.model import InsightError
from tb_plugin_msinsight.model.phrases import say


class Loader:
    def __init__(self, entry: Path, manifest: Manifest, parse: Callable[[], Contents]) -> None:
        self._entry, self._parse = entry, parse
        self._segments = self._open(manifest)
        self._successor: tuple[Manifest, dict[str, Segment]] | None = None
        self._parsed: Contents | None = None
        self._lock = threading.Lock()

    def load(self, key: Key, piece: Piece, start: int) -> Arrays:
        if arrays := self._segments[piece.segment].load(piece):
            return arrays
        with self._lock:
            if self._parsed is None:
                if arrays := self._from_successor(key, piece, start):
                    return arrays
                self._successor = self._look_again()
                if arrays := self._from_successor(key, piece, start):
                    return arrays
                self._parsed = self._parse()
        columns = self._parsed.columns[key[0]].get(key[1])
        if columns is None or len(columns) < start + piece.rows:
            raise InsightError(
                say(
                    "The cache does not fit its log. Delete {folder} and open the logs again.",
                    folder=str(self._entry),
                )
            )
        return _rows(columns, start, piece.rows)

    def _open(self, manifest: Manifest) -> dict[str, Segment]:
        return {name: Segment(self._entry / name, size) for name, size in manifest.segments.items()}

    def _look_again(self) -> tuple[Manifest, dict[str, Segment]] | None:
        manifest = read_manifest(self._entry / folder.MANIFEST)
        return (manifest, self._open(manifest)) if manifest else None

    def _from_successor(self, key: Key, wanted: Piece, start: int) -> Arrays | None:
        """A later writer may have merged the piece into another segment."""
        if self._successor is None or key not in self._successor[0].columns:
            return None
        manifest, segments = self._successor
        pieces = manifest.columns[key][0]
        joined = Columns(pieces[-1].dtypes)
        for piece in pieces:
            arrays = segments[piece.segment].load(piece)
            if arrays is None:
                return None
            joined.append(arrays)
        return wanted.adopt(_rows(joined, start, wanted.rows))


def _rows(columns: Columns, start: int, count: int) -> Arrays:
    return tuple(array[start : start + count] for array in columns.snapshot())
