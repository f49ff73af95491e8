"""A run's graphs: listed from the index, and decoded when one is looked up."""

import hashlib
import os
import threading
from collections import Counter, OrderedDict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, cast
from weakref import WeakKeyDictionary, ref

from tb_plugin_msinsight.backend.store.documents import Document, explain_failure
from tb_plugin_msinsight.backend.store.logfile import LogFile
from tb_plugin_msinsight.backend.store.places import printable
from tb_plugin_msinsight.formats.graphs import GraphId
from tb_plugin_msinsight.formats.stream.reader import Location
from tb_plugin_msinsight.model import FormatError, InsightError, Kind, Problem
from tb_plugin_msinsight.model.phrases import say

if TYPE_CHECKING:
    from tb_plugin_msinsight.model.graph import Graph

_KEPT_GRAPHS = 8
_KEPT_NODES = 600_000
"""Beyond either, the graph that was used longest ago is let go. Two are kept, to be compared."""


class _LoggedGraph:
    """A graph in a log's record."""

    def __init__(self, file: LogFile, graph_id: GraphId, location: Location, run: str) -> None:
        self.id = graph_id
        self.problem: Problem | None = None
        self._file, self._location, self._run = file, location, run

    @cached_property
    def digest(self) -> object:
        """Equal for equal graphs. It costs reading the record."""
        try:
            return hashlib.sha256(self._file.graph(self._location, self.id).canonical()).digest()
        except InsightError:
            return self.id

    def read(self) -> object:
        if self.problem is None:
            stored = self._file.graph(self._location, self.id)
            try:
                return stored.decode()
            except Exception as error:  # noqa: BLE001 - see explain_failure
                cause = str(error) if isinstance(error, FormatError) else explain_failure(error)
                offset = self._location.offset
                message = say(
                    "the graph record at byte {offset:,} cannot be drawn: {cause}",
                    offset=offset,
                    cause=cause,
                )
                self.problem = Problem(printable(self._file.path), message, offset, self._run)
        raise InsightError(str(self.problem))


_Source = Document | _LoggedGraph


class _Cache:
    """Keeps the latest graphs, and finds any other again for as long as someone holds it."""

    def __init__(self) -> None:
        self._recent: OrderedDict[Graph, None] = OrderedDict()
        self._alive: WeakKeyDictionary[_Source, ref[Graph]] = WeakKeyDictionary()
        self._decoding: WeakKeyDictionary[_Source, threading.Lock] = WeakKeyDictionary()
        self._lock = threading.Lock()

    def get(self, source: _Source) -> "Graph":
        with self._lock:
            decoding = self._decoding.setdefault(source, threading.Lock())
        with decoding:
            known = self._alive.get(source)
            graph = (known and known()) or cast("Graph", source.read())
            with self._lock:
                self._alive[source] = ref(graph)
                self._recent[graph] = self._recent.pop(graph, None)
                while len(self._recent) > 2 and self._is_full():
                    self._recent.popitem(last=False)
        return graph

    def _is_full(self) -> bool:
        nodes = sum(len(graph.nodes) for graph in self._recent)
        return len(self._recent) > _KEPT_GRAPHS or nodes > _KEPT_NODES


_cache = _Cache()


class Graphs(Mapping[str, "Graph"]):
    """A live view: model files in name order, then logged graphs, the latest last.

    Looking up one that is damaged raises InsightError, and lists it among the problems.
    """

    def __init__(
        self,
        run: str,
        holdings: Callable[[], tuple[Sequence[LogFile], Iterable[Document]]],
        on_problem: Callable[[], None],
    ) -> None:
        self._run, self._holdings, self._on_problem = run, holdings, on_problem
        self._logged: dict[tuple[LogFile, str, int], _LoggedGraph] = {}
        self._lock = threading.Lock()

    @property
    def last(self) -> "Graph | None":
        """The last one that can be read."""
        for source in reversed(self._sources().values()):
            with suppress(InsightError):
                return self._load(source)
        return None

    @property
    def problems(self) -> list[Problem]:
        """Those found in records so far. A model file's is its own."""
        if not any(graph.problem for graph in self._logged.values()):
            return []
        return [graph.problem for graph in self._records() if graph.problem]

    def __getitem__(self, name: str) -> "Graph":
        return self._load(self._sources()[name])

    def __contains__(self, name: object) -> bool:
        return name in self._sources()

    def __iter__(self) -> Iterator[str]:
        return iter(self._sources())

    def __len__(self) -> int:
        return len(self._sources())

    def __repr__(self) -> str:
        return f"<graphs: {list(self)}>"

    def _load(self, source: _Source) -> "Graph":
        known = source.problem
        try:
            return _cache.get(source)
        finally:
            if source.problem != known:
                self._on_problem()

    def _sources(self) -> dict[str, _Source]:
        """A logged graph is numbered by its first record, so that its name lasts as logs grow."""
        models = (each for each in self._holdings()[1] if each.format.kind is Kind.GRAPH)
        sources: dict[str, _Source] = {printable(os.path.basename(m.path)): m for m in models}
        records = self._records()
        sizes = Counter(graph_id.size for graph_id in {record.id for record in records})
        numbers: Counter[str] = Counter()
        alike: dict[GraphId, _LoggedGraph] = {}
        named: dict[object, tuple[str, _LoggedGraph]] = {}
        for record in records:
            first = alike.setdefault(record.id, record)
            identity = first.digest if sizes[first.id.size] > 1 else first.id
            if identity not in named:
                label = first.id.label or "Graph"
                numbers[label] += 1
                named[identity] = f"{label} {numbers[label]}", first
            name, source = named[identity]
            sources.pop(name, None)
            sources[name] = source
        return sources

    def _records(self) -> list[_LoggedGraph]:
        """Each file's graphs, by their first and last records there, in order."""
        with self._lock:
            logged, ordered = {}, []
            for file in self._holdings()[0]:
                places = []
                for tag, columns in file.contents.columns[Kind.GRAPH].copy().items():
                    table = columns.snapshot()
                    first, last = (Location._make(c.item(row) for c in table) for row in (0, -1))
                    key = file, tag, first.offset
                    logged[key] = self._logged.get(key) or _LoggedGraph(
                        file, GraphId.from_tag(tag), first, self._run
                    )
                    places += [(at.offset, at.position, key) for at in {first, last}]
                ordered += [logged[place[2]] for place in sorted(places, key=lambda p: p[:2])]
            self._logged = logged
        return ordered
