"""Follows one log file. The file is open only while it is being read."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from tb_plugin_msinsight.backend.store.cache.entry import CacheEntry
from tb_plugin_msinsight.backend.store.contents import MAX_TAGS, Contents
from tb_plugin_msinsight.backend.store.documents import explain_failure
from tb_plugin_msinsight.backend.store.places import Stamp, explain_os_error, printable
from tb_plugin_msinsight.backend.store.reading import CHANGED, Reading
from tb_plugin_msinsight.formats import files, registry
from tb_plugin_msinsight.formats.graphs import GraphId, StoredGraph
from tb_plugin_msinsight.formats.logformat import Event, LogFormat
from tb_plugin_msinsight.formats.plainvalues import Statement
from tb_plugin_msinsight.formats.stream.reader import Location, read_events
from tb_plugin_msinsight.formats.stream.scanner import Source
from tb_plugin_msinsight.model import FormatError, InsightError, Kind, Problem, Record
from tb_plugin_msinsight.model.errors import in_file
from tb_plugin_msinsight.model.phrases import say


class LogFile:
    def __init__(self, path: str, log_format: LogFormat, run: str) -> None:
        self.path = path
        self._named_format = log_format
        self._run = run
        self._reading = Reading(log_format)
        self.cache = CacheEntry(path, log_format)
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
                message = say(
                    "{cause} (bytes {start:,} to {end:,}). Everything intact is shown; copy the "
                    "file again if the original is whole",
                    cause=damage.cause,
                    start=damage.start,
                    end=damage.end,
                )
            else:
                explanation = registry.explain_foreign(reading.fingerprint[0])
                message = say(
                    "not a readable {format} file: {explanation}",
                    format=self.format.name,
                    explanation=explanation,
                )
            problems.append(Problem(path, message, damage.start, self._run))
        if max(map(len, reading.contents.columns.values())) >= MAX_TAGS:
            message = say(
                "it has reached the limit of {limit:,} tags, and further ones are left out; keep "
                "steps and other changing values out of tags",
                limit=MAX_TAGS,
            )
            problems.append(Problem(path, message, run=self._run))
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
                        message = say(
                            "hyperparameters at byte {offset:,} were left out, since {error}; "
                            "copy the file again if the original is whole",
                            offset=offset,
                            error=str(error),
                        )
                        problems.append(Problem(path, message, offset, self._run))
        except Exception as error:  # noqa: BLE001 - see explain_failure
            problems.append(Problem(path, explain_failure(error), run=self._run))
        return said, problems

    def unread_bytes(self, stamp: Stamp) -> int | None:
        """About how much `update` would read of a file with this stamp; None if it is current."""
        if self.cache.is_spoilt:
            return stamp.size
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
            raise FormatError(
                in_file(
                    path,
                    say("at byte {offset:,}, {error}", offset=location.offset, error=str(error)),
                )
            ) from None
        if not record or record.step != location.step:
            raise InsightError(in_file(path, CHANGED))
        return record

    def graph(self, location: Location, expected: GraphId) -> StoredGraph:
        with self._open_for_user() as source:
            payload = source.payload(location.offset)
        with suppress(FormatError):
            graph = self.format.find_graph(payload, location.position) if payload else None
            if graph and GraphId.of(graph.content, expected.label) == expected:
                return graph
        raise InsightError(in_file(printable(self.path), CHANGED))

    def events(self) -> Iterator[tuple[Event, bytes]]:
        """Each good record's contents and payload, in file order, read again from the disk."""
        with self._open_for_user() as source:
            yield from read_events(source, self.format)

    def _grew(self, stamp: Stamp) -> bool:
        known = self._stamp
        return known is not None and stamp.inode == known.inode and stamp.size > known.size

    def _read(self, source: Source, stamp: Stamp, advance: Callable[[int], None]) -> None:
        reading, cache, is_complete = self._reading, self.cache, False
        if not (self._grew(stamp) and not cache.is_spoilt and reading.can_continue(source)):
            cache = CacheEntry(self.path, self._named_format)
            reading = cache.begin(source, stamp)
            is_complete = cache.outcome == "current"
            # What a replaced file held stays on show until its successor is read in full.
            if not self._reading.contents.has_records:
                self._reading, self.cache = reading, cache
            if cache.restored_bytes:
                advance(cache.restored_bytes)
        self._stamp = None
        cache.watch(source)
        rest = source.size - cache.restored_bytes if is_complete else reading.read(source, advance)
        self._reading, self.cache, self._stamp = reading, cache, stamp
        advance(rest)
        cache.save(reading, source, stamp)

    @contextmanager
    def _open(self) -> Iterator[tuple[Source, Stamp]]:
        with files.open_binary(self.path) as file:
            stamp = Stamp.of(files.fstat(file))
            yield Source(file, stamp.size), stamp

    @contextmanager
    def _open_for_user(self) -> Iterator[Source]:
        try:
            with self._open() as (source, _):
                yield source
        except OSError as error:
            raise InsightError(in_file(printable(self.path), explain_os_error(error))) from None
