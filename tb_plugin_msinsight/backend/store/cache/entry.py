"""One log's place in the cache: whether it can be trusted, and when it is brought up to date."""

import hashlib
import logging
import os
import time
from contextlib import suppress
from copy import deepcopy
from functools import cached_property, partial
from pathlib import Path
from typing import Literal

from tb_plugin_msinsight import __version__
from tb_plugin_msinsight.backend.store.cache import folder
from tb_plugin_msinsight.backend.store.cache.loading import Loader
from tb_plugin_msinsight.backend.store.cache.manifest import (
    VERSION,
    Identity,
    Manifest,
    describe,
    read_manifest,
    revive,
)
from tb_plugin_msinsight.backend.store.cache.restored import RestoredColumns
from tb_plugin_msinsight.backend.store.cache.witness import Witness
from tb_plugin_msinsight.backend.store.cache.writing import write_entry
from tb_plugin_msinsight.backend.store.contents import Contents
from tb_plugin_msinsight.backend.store.places import Stamp, explain_os_error, printable
from tb_plugin_msinsight.backend.store.reading import CHANGED, Reading
from tb_plugin_msinsight.formats import files
from tb_plugin_msinsight.formats.logformat import LogFormat
from tb_plugin_msinsight.formats.stream.scanner import Source
from tb_plugin_msinsight.model import InsightError
from tb_plugin_msinsight.model.errors import in_file

logger = logging.getLogger(__name__)

Outcome = Literal["written", "current", "skipped", "failed"]
"""Small files are skipped, and all files if the cache is off."""

MIN_BYTES = 256 << 10
"""Less than this is parsed about as quickly as it is restored."""
PAUSE_SECONDS = 60.0
"""Between two writes for a file that keeps growing."""
SAMPLED_FROM_BYTES = 128 << 20
"""A larger file that has grown in place is checked by samples rather than in full."""


class CacheEntry:
    """Serves one reading of a log. No fault of the cache's leaves it as an exception."""

    def __init__(self, path: str, log_format: LogFormat) -> None:
        self.outcome: Outcome = "skipped"
        self.restored_bytes = 0
        self.is_spoilt = False
        """Whether rows were lost from both the cache and the log, so it must be read afresh."""
        self._path, self._format = path, log_format
        self._witness = Witness()
        self._certain_at: Identity | None = None
        self._segments: dict[str, int] | None = None
        """Those that are known to hold this reading's first rows."""
        self._saved_bytes = 0
        self._resting_until: float | None = None

    @cached_property
    def _entry(self) -> Path:
        key = f"{VERSION} {__version__} {self._format.name} {files.realpath(self._path)}"
        return folder.cache_directory() / hashlib.sha256(os.fsencode(key)).hexdigest()[:32]

    def begin(self, source: Source, stamp: Stamp) -> Reading:
        """The reading that the cache holds of the file's first bytes, or else a new one."""
        if _is_wanted(source):
            identity = self._identify(stamp)
            self._certain_at = identity if _is_settled(identity) else None
            try:
                if reading := self._restore(source, identity):
                    return reading
            except Exception as error:  # noqa: BLE001 - the log itself is read instead
                logger.debug("The cache of %s is of no use: %r", self._path, error)
        return Reading(self._format)

    def watch(self, source: Source) -> None:
        """Checksums what is read from `source`, which spares a second pass."""
        if folder.cache_bound():
            source.on_read = self._witness.see

    def save(self, reading: Reading, source: Source, stamp: Stamp) -> None:
        if not (_is_wanted(source) and reading.contents.has_records):
            return
        if self._resting_until is None:
            is_due = self.outcome != "current"
        else:
            has_news = source.size - self._saved_bytes >= MIN_BYTES
            is_due = has_news and time.monotonic() >= self._resting_until
        if is_due or self._resting_until is None:
            self._resting_until = time.monotonic() + PAUSE_SECONDS
        if is_due:
            self._write(reading, source, self._identify(stamp))

    def _restore(self, source: Source, identity: Identity) -> Reading | None:
        folder.require_private(self._entry.parent)
        manifest = self._stored()
        reading = manifest and self._verified(manifest, source, identity)
        if not manifest or not reading:
            return None
        parse = partial(self._parse_again, manifest.identity, deepcopy(manifest.witness))
        loader = Loader(self._entry, manifest, parse)
        for (kind, tag), (pieces, last) in manifest.columns.items():
            load = partial(loader.load, (kind, tag))
            reading.contents.columns[kind][tag] = RestoredColumns(pieces, last, load)
        self._witness, self._segments = manifest.witness, manifest.segments
        self._saved_bytes, self.restored_bytes = (
            manifest.identity.size,
            reading.reader.scanner.offset,
        )
        is_sampled = self._is_sampled(manifest, identity)
        if is_sampled:
            self._certain_at = None
        if identity == manifest.identity and (manifest.is_certain or is_sampled):
            self.outcome = "current"
        with suppress(OSError):
            os.utime(self._entry / folder.MANIFEST)
        return reading

    def _stored(self) -> Manifest | None:
        manifest = read_manifest(self._entry / folder.MANIFEST)
        with suppress(OSError):
            segments = manifest.segments if manifest else {}
            if all(os.path.getsize(self._entry / name) == segments[name] for name in segments):
                return manifest
        return None

    def _verified(self, manifest: Manifest, source: Source, identity: Identity) -> Reading | None:
        """The manifest's reading, if the file still begins with the bytes that it was made of."""
        reading, is_remote = revive(manifest.state, self._format), files.is_remote(self._path)
        is_same = identity == manifest.identity
        if is_same and is_remote:
            return reading
        if source.size < manifest.identity.size or not reading.can_continue(source):
            return None
        if is_same and manifest.is_certain:
            return reading
        if self._is_sampled(manifest, identity):
            return (
                reading if manifest.witness.samples_agree(source, 4 if is_remote else 64) else None
            )
        return reading if manifest.witness.agrees(source) else None

    def _is_sampled(self, manifest: Manifest, identity: Identity) -> bool:
        known = manifest.identity
        appended = identity == known or (
            identity.inode == known.inode and identity.size > known.size
        )
        return appended and (known.size >= SAMPLED_FROM_BYTES or files.is_remote(self._path))

    def _write(
        self, reading: Reading, source: Source, identity: Identity, mend: bool = False
    ) -> None:
        try:
            self._witness.catch_up(source, reading.reader.scanner.offset)
            source.on_read = None
            folder.create(self._entry)
            with folder.locked(self._entry):
                base = None if mend else self._stored()
                # Another process may have written it, and its rows need not be written again.
                if base and base.segments != self._segments:
                    base = base if self._verified(base, source, identity) else None
                is_certain = identity == self._certain_at
                manifest = Manifest(identity, is_certain, self._witness, {}, {}, describe(reading))
                write_entry(self._entry, manifest, reading.contents, base)
            self._segments, self._saved_bytes = manifest.segments, identity.size
            self.outcome = "written"
        except BlockingIOError:
            self.outcome = "current"
        except Exception as error:  # noqa: BLE001 - it only costs time
            logger.info("%s was not cached: %s", self._path, error)
            self.outcome, self._resting_until = "failed", time.monotonic() + 10 * PAUSE_SECONDS

    def _parse_again(self, identity: Identity, witness: Witness) -> Contents:
        """What a damaged or deleted entry held, from the log itself. It also mends the entry."""
        fresh, reading = CacheEntry(self._path, self._format), Reading(self._format)
        try:
            with files.open_binary(self._path) as file:
                source = Source(file, identity.size)
                source.on_read = fresh._witness.see
                fresh._entry = self._entry
                if witness.agrees(source):
                    reading.read(source, lambda count: None)
                    fresh._write(reading, source, identity, mend=True)
                    return reading.contents
            cause: str = CHANGED
            self.is_spoilt = True
        except OSError as error:
            cause = explain_os_error(error)
        raise InsightError(in_file(printable(self._path), cause))

    def _identify(self, stamp: Stamp) -> Identity:
        changed_ns = 0
        if not files.is_remote(self._path):
            with suppress(OSError):
                changed_ns = files.stat(self._path).st_ctime_ns
        return Identity(stamp.inode, stamp.size, stamp.modified_ns, changed_ns)


def _is_wanted(source: Source) -> bool:
    return source.size >= MIN_BYTES and folder.cache_bound() > 0


def _is_settled(identity: Identity) -> bool:
    """A second change within one tick of the file system's clock would leave the same times."""
    tick = 20_000_000 if identity.changed_ns % 10**9 else 2 * 10**9
    return time.time_ns() - identity.changed_ns > tick
