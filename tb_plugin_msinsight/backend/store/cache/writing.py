"""Adds a reading's new rows to an entry, so that a kill at any moment leaves a whole manifest."""

import errno
import os
from pathlib import Path

from tb_plugin_msinsight.backend.store.cache import folder
from tb_plugin_msinsight.backend.store.cache.manifest import Key, Manifest
from tb_plugin_msinsight.backend.store.cache.segments import Piece, SegmentWriter
from tb_plugin_msinsight.backend.store.columns import Columns
from tb_plugin_msinsight.backend.store.contents import Contents
from tb_plugin_msinsight.model import Kind

_ROW_BYTES = {kind: 20 if kind is Kind.SCALAR else 32 for kind in Kind}
_TAG_BYTES = 150
_BUFFER_SIZE = 1 << 18


def write_entry(entry: Path, manifest: Manifest, contents: Contents, base: Manifest | None) -> None:
    """Fills in the manifest's rows and stores it, reusing those of `base`. Needs the lock.

    Nothing is synced: what a power cut spoils fails its checksum.
    """
    columns = {(k, tag): held for k, tags in contents.columns.items() for tag, held in tags.items()}
    size = sum(len(held) * _ROW_BYTES[kind] for (kind, _), held in columns.items())
    if size + _TAG_BYTES * len(columns) > folder.cache_bound():
        raise OSError(errno.EFBIG, "it would exceed MSINSIGHT_CACHE_SIZE")
    kept = _keep(base, columns) if base else {}
    on_disk = base.segments if base else {}
    draft = entry / folder.DRAFT
    try:
        if not base:
            (entry / folder.MANIFEST).unlink(missing_ok=True)
        folder.tidy(entry, on_disk)
        draft.touch()
        expected = max(size - sum(kept.values()), 0)
        folder.make_room(entry, expected)
        name = f"{os.urandom(8).hex()}.columns"
        with open(entry / name, "xb", _BUFFER_SIZE) as file:
            segment = SegmentWriter(file, name)
            for key, held in columns.items():
                pieces = [p for p in _pieces(base, key) if p.segment in kept] if kept else []
                start = sum(piece.rows for piece in pieces)
                if start < len(held):
                    pieces.append(segment.add(held.since(start)))
                manifest.columns[key] = pieces, held.last()
            manifest.segments = kept | ({name: segment.size} if segment.size else {})
        encoded = manifest.encode()
        folder.make_room(entry, len(encoded) + max(segment.size - expected, 0))
        draft.write_bytes(encoded)
        draft.replace(entry / folder.MANIFEST)
        on_disk = manifest.segments
    finally:
        folder.tidy(entry, on_disk)


def _pieces(base: Manifest | None, key: Key) -> list[Piece]:
    return base.columns[key][0] if base and key in base.columns else []


def _keep(base: Manifest, columns: dict[Key, Columns]) -> dict[str, int]:
    """The segments that stay. The newest ones are written again along with the new rows until
    the one before is twice their size, so there are few segments and a row is seldom copied."""
    size = sum(
        (len(held) - sum(piece.rows for piece in _pieces(base, key))) * _ROW_BYTES[key[0]]
        for key, held in columns.items()
    )
    kept = list(base.segments.items())
    while kept and kept[-1][1] < 2 * size:
        size += kept.pop()[1]
    return dict(kept)
