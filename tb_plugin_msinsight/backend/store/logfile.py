"""Follows one log file. The file is open only while it is being read."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from tb_plugin_msinsight.backend.store.contents import Contents
from tb_plugin_msinsight.backend.store.discovery import Stamp, explain_os_error, printable
from tb_plugin_msinsight.backend.store.documents import explain_failure
from tb_plugin_msinsight.formats import registry
from tb_plugin_msinsight.formats.graphs import GraphId, StoredGraph
from tb_plugin_msinsight.formats.logformat import Event, LogFormat
from tb_plugin_msinsight.formats.plainvalues import Statement
from tb_plugin_msinsight.formats.stream.reader import Location, LogReader, read_events
from tb_plugin_msinsight.formats.stream.scanner import Damage, Source
from tb_plugin_msinsight.model import FormatError, InsightError, Kind, Problem, Record

_FINGERPRINT_SIZE = 128
_CHANGED = "the file has changed since it was read; refresh and retry"


class _Reading:
    """One pass through a file, which goes on for as long as the file only grows."""

    def __init__(self, log_format: LogFormat) -> None:
        self.reader = LogReader(log_format)
        self.contents = Contents(self.reader.tags)
        self.damage: dict[int, Damage] = {}
        self.fingerprint = (b"", b"")
        self.statement = 0, Statement()
        """With the number of records that it was made of."""
        self.statement_problems: list[Problem] = []

    def take_fingerprint(self, source: Source) -> tuple[bytes, bytes]:
        """The first and the last bytes that were read."""
        end = self.reader.scanner.offset
        size = min(end, _FINGERPRINT_SIZE)
        return source.read(0, size), source.read(end - size, size)


class LogFile:
    def __init__(self, path: str, log_format: LogFormat, run: str) -> None:
        self.path = path
        self._named_format = log_format
        self._run = run
        self._reading = _Reading(log_format)
        self._stamp: Stamp | None = None
        self._failure: str | None = None

    @property
    def format(self) -> LogFormat:
        return self._reading.reader.format

    @property
    def contents(self) -> Contents:
        return self._reading.contents

    @property
    def problems(self) -> list[Problem]:
        path, reading = printable(self.path), self._reading
        problems = [Problem(path, self._failure, run=self._run)] if self._failure else []
        for damage in list(reading.damage.values()):
            if reading.contents.has_records:
                message = (
                    f"{damage.cause.rstrip('.')} (bytes {damage.start:,} to {damage.end:,}). "
                    "Everything intact is shown; copy the file again if the original is whole"
                )
            else:
                explanation = registry.explain_foreign(reading.fingerprint[0])
                message = f"not a readable {self.format.name} file: {explanation}"
            problems.append(Problem(path, message, damage.start, self._run))
        return problems + reading.statement_problems

    @property
    def has_statements(self) -> bool:
        return bool(self.contents.columns[Kind.HPARAMS])

    def statement(self, on_problem: Callable[[], None]) -> Statement:
        """What its hyperparameter records say. Only they are read, and only when there are more."""
        reading = self._reading
        indexed = list(reading.contents.columns[Kind.HPARAMS].values())
        count = sum(map(len, indexed))
        if count != reading.statement[0]:
            places = [c.snapshot()[2:4] for c in indexed]
            ordered = sorted(p for o, n in places for p in zip(o.tolist(), n.tolist(), strict=True))
            said, problems = self._read_statement(ordered)
            reading.statement = count, said
            if problems != reading.statement_problems:
                reading.statement_problems = problems
                on_problem()
        return reading.statement[1]

    def _read_statement(self, places: list[tuple[int, int]]) -> tuple[Statement, list[Problem]]:
        said, problems = Statement(), []
        path = printable(self.path)
        try:
            with self._open() as (source, _):
                for offset, position in places:
                    try:
                        self.format.add_statement(said, source.payload(offset) or b"", position)
                    except FormatError as error:
                        message = (
                            f"hyperparameters at byte {offset:,} were left out, since {error}; "
                            "copy the file again if the original is whole"
                        )
                        problems.append(Problem(path, message, offset, self._run))
        except Exception as error:  # noqa: BLE001 - see explain_failure
            problems.append(Problem(path, explain_failure(error), run=self._run))
        return said, problems

    def unread_bytes(self, stamp: Stamp) -> int | None:
        """About how much `update` would read of a file with this stamp; None if it is current."""
        if stamp == self._stamp:
            return None
        return stamp.size - self._reading.reader.scanner.offset if self._grew(stamp) else stamp.size

    def update(self, advance: Callable[[int], None]) -> None:
        """Reads what is new, calling `advance` with a count of bytes whenever there is news."""
        failure = None
        try:
            with self._open() as (source, stamp):
                self._read(source, stamp, advance)
        except FileNotFoundError:
            pass
        except Exception as error:  # noqa: BLE001 - see explain_failure
            failure = explain_failure(error)
        if failure != self._failure:
            self._failure = failure
            advance(0)

    def load(self, kind: Kind, location: Location) -> Record:
        path = printable(self.path)
        with self._open_for_user() as source:
            payload = source.payload(location.offset)
        try:
            record = payload and self.format.load(payload, kind, location.position, location.part)
        except FormatError as error:
            raise FormatError(f"{path}: at byte {location.offset:,}, {error}") from None
        if not record or record.step != location.step:
            raise InsightError(f"{path}: {_CHANGED}")
        return record

    def graph(self, location: Location, expected: GraphId) -> StoredGraph:
        with self._open_for_user() as source:
            payload = source.payload(location.offset)
        with suppress(FormatError):
            graph = self.format.find_graph(payload, location.position) if payload else None
            if graph and GraphId.of(graph.content, expected.label) == expected:
                return graph
        raise InsightError(f"{printable(self.path)}: {_CHANGED}")

    def events(self) -> Iterator[tuple[Event, bytes]]:
        """Each good record's contents and payload, in file order, read again from the disk."""
        with self._open_for_user() as source:
            yield from read_events(source, self.format)

    def _grew(self, stamp: Stamp) -> bool:
        known = self._stamp
        return known is not None and stamp.inode == known.inode and stamp.size > known.size

    def _read(self, source: Source, stamp: Stamp, advance: Callable[[int], None]) -> None:
        reading = self._reading
        if not (
            self._grew(stamp)
            and reading.take_fingerprint(source) == reading.fingerprint
            and not reading.reader.scanner.misjudged(source)
        ):
            reading = _Reading(self._named_format)
            # What a replaced file held stays on show until its successor is read in full.
            if not self._reading.contents.has_records:
                self._reading = reading
        self._stamp = None
        scanner = reading.reader.scanner
        reported = scanner.offset
        try:
            for item in reading.reader.read(source):
                if isinstance(item, Damage):
                    reading.damage[item.start] = item
                    continue
                done = scanner.offset
                reading.contents.add(item, 1.1 * source.size / done if done < source.size else 1.0)
                advance(done - reported)
                reported = done
        finally:
            # What was read before a disk's error still shows.
            reading.contents.flush()
        reading.fingerprint = reading.take_fingerprint(source)
        self._reading, self._stamp = reading, stamp
        advance(max(source.size - reported, 0))

    @contextmanager
    def _open(self) -> Iterator[tuple[Source, Stamp]]:
        with open(self.path, "rb") as file:
            stamp = Stamp.of(os.fstat(file.fileno()))
            yield Source(file, stamp.size), stamp

    @contextmanager
    def _open_for_user(self) -> Iterator[Source]:
        try:
            with self._open() as (source, _):
                yield source
        except OSError as error:
            raise InsightError(f"{printable(self.path)}: {explain_os_error(error)}") from None
