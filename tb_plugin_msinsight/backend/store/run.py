"""One run: the files of a directory, seen as one."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar, cast, overload

import numpy as np
from numpy.typing import NDArray

from tb_plugin_msinsight.backend.store.bundles import StoredBundle
from tb_plugin_msinsight.backend.store.columns import Arrays
from tb_plugin_msinsight.backend.store.documents import Document
from tb_plugin_msinsight.backend.store.graphs import Graphs
from tb_plugin_msinsight.backend.store.logfile import LogFile
from tb_plugin_msinsight.backend.store.settings import ConfigFile, Settings, SettingsReader
from tb_plugin_msinsight.formats.stream.reader import Location
from tb_plugin_msinsight.model import (
    Histogram,
    Image,
    Kind,
    Problem,
    Record,
    RestartMarker,
    Series,
    Tensor,
    Text,
    Timeline,
)

if TYPE_CHECKING:
    from pandas import DataFrame

    from tb_plugin_msinsight.model.graph import Graph
    from tb_plugin_msinsight.model.landscape import Landscape
    from tb_plugin_msinsight.model.sweep import Value

T = TypeVar("T")
R = TypeVar("R", bound=Record)


class _Joined(NamedTuple):
    """A tag's columns from all the files that hold it."""

    kind: Kind
    files: list[LogFile]
    columns: Arrays
    file_starts: tuple[int, ...]
    markers: tuple[RestartMarker, ...]


class Records(Sequence[R]):
    """A tag's records as they were when it was looked up. Indexing reads one from the disk."""

    def __init__(self, joined: _Joined) -> None:
        self._joined = joined
        self.timeline = Timeline(
            steps=joined.columns[0],
            wall_times=joined.columns[1],
            file_starts=joined.file_starts,
            markers=joined.markers,
        )

    @property
    def steps(self) -> NDArray[np.int64]:
        return self.timeline.steps

    @property
    def wall_times(self) -> NDArray[np.float64]:
        return self.timeline.wall_times

    def __len__(self) -> int:
        return len(self.timeline)

    @overload
    def __getitem__(self, index: int) -> R: ...
    @overload
    def __getitem__(self, index: slice) -> list[R]: ...
    def __getitem__(self, index: int | slice) -> R | list[R]:
        if isinstance(index, slice):
            return [self[position] for position in range(len(self))[index]]
        position = range(len(self))[index]
        kind, files, columns, file_starts, _ = self._joined
        file = files[int(np.searchsorted(file_starts, position, side="right")) - 1]
        return cast("R", file.load(kind, Location._make(c.item(position) for c in columns)))

    def __repr__(self) -> str:
        return f"<{len(self)} {self._joined.kind.value}>"


class _Tags(Mapping[str, T], Generic[T]):
    """A live view of a run's tags of one kind, in name order."""

    def __init__(self, run: Run, kind: Kind) -> None:
        self._run, self._kind = run, kind

    def __getitem__(self, tag: str) -> T:
        return cast("T", _look_up(self._run, self._run.version, self._kind, tag))

    def __contains__(self, tag: object) -> bool:
        return any(tag in file.contents.columns[self._kind] for file in self._run.files)

    def __iter__(self) -> Iterator[str]:
        return iter(sorted(self._names()))

    def __len__(self) -> int:
        return len(self._names())

    def __repr__(self) -> str:
        return f"<{self._kind.value}: {list(self)}>"

    def _names(self) -> set[str]:
        return set().union(*(file.contents.columns[self._kind] for file in self._run.files))


@lru_cache(maxsize=32)
def _look_up(run: Run, _version: int, kind: Kind, tag: str) -> Series | Records[Any]:
    """While a chart is zoomed, each query gets the same snapshot and what was derived from it."""
    files, parts, starts = [], [], []
    markers: list[RestartMarker] = []
    count = 0
    for file in run.files:
        contents = file.contents
        markers += [
            RestartMarker(count + counts.get((kind, tag), 0), step, wall_time)
            for step, wall_time, counts in list(contents.restarts)
        ]
        columns = contents.columns[kind].get(tag)
        if columns is not None:
            files.append(file)
            parts.append(columns.snapshot())
            starts.append(count)
            count += len(parts[-1][0])
    if not parts:
        raise KeyError(tag)
    arrays = parts[0] if len(parts) == 1 else tuple(map(_join, zip(*parts, strict=True)))
    joined = _Joined(kind, files, arrays, tuple(starts), tuple(markers))
    return _series(joined) if kind is Kind.SCALAR else Records(joined)


def _join(parts: Sequence[NDArray[Any]]) -> NDArray[Any]:
    with np.errstate(invalid="ignore"):
        joined = np.concatenate(parts)
    joined.flags.writeable = False
    return joined


def _series(joined: _Joined) -> Series:
    steps, wall_times, values = joined.columns
    return Series(
        steps=steps,
        wall_times=wall_times,
        values=values,
        file_starts=joined.file_starts,
        markers=joined.markers,
    )


class Run:
    """A directory that holds records. Its mappings show more after each refresh."""

    def __init__(self, name: str, path: str, on_change: Callable[[Run], None]) -> None:
        self.name = name
        self.path = path
        self.files: list[LogFile] = []
        """Its logs, in name order."""
        self.documents: dict[str, Document] = {}
        """Its files that are one document each, such as an exported model, by path."""
        self.bundles: list[StoredBundle[Any]] = []
        """Its files that are read together, such as a profiler's. They may lie further down."""
        self.configs: list[ConfigFile] = []
        """The configuration files that apply to it. Later ones win."""
        self.children: list[Run] = []
        """The runs in its sub-directories."""
        self.parent: Run | None = None
        self.is_opened = False
        """False until its files have been read once, or a large one shows its first records."""
        self.version = 0
        """Changes whenever the run's data does."""
        self.graphs = Graphs(
            name, lambda: (self.files, self.documents.values()), lambda: on_change(self)
        )
        """By the names that the page shows. Listing them decodes none."""
        self._settings = SettingsReader(self, lambda: on_change(self))

    @property
    def settings(self) -> Settings:
        return self._settings.read()

    @property
    def hparams(self) -> dict[str, Value]:
        """From its records and configuration files. Nested names are joined with dots."""
        return dict(self.settings.said.hparams)

    @property
    def metrics(self) -> dict[str, Value]:
        """The results recorded with its hyperparameters. Curves are in `scalars`."""
        return dict(self.settings.said.metrics)

    @property
    def has_own_config(self) -> bool:
        return any(config.path.startswith(self.path + os.sep) for config in self.configs)

    @property
    def graph(self) -> Graph | None:
        """The last graph that can be read."""
        return self.graphs.last

    @property
    def problems(self) -> list[Problem]:
        logged = [problem for file in self.files for problem in file.problems]
        configs = self.configs if self.configs and self.holds_records else []
        whole = [each.problem for each in (*self.documents.values(), *configs)]
        whole += [bundle.problem for bundle in self.bundles]
        return [*logged, *filter(None, whole), *self.graphs.problems]

    @property
    def scalars(self) -> Mapping[str, Series]:
        return _Tags(self, Kind.SCALAR)

    @property
    def histograms(self) -> Mapping[str, Records[Histogram]]:
        return _Tags(self, Kind.HISTOGRAM)

    @property
    def images(self) -> Mapping[str, Records[Image]]:
        return _Tags(self, Kind.IMAGE)

    @property
    def tensors(self) -> Mapping[str, Records[Tensor]]:
        return _Tags(self, Kind.TENSOR)

    @property
    def texts(self) -> Mapping[str, Records[Text]]:
        return _Tags(self, Kind.TEXT)

    @property
    def landscapes(self) -> Mapping[str, Records[Landscape]]:
        return _Tags(self, Kind.LANDSCAPE)

    @property
    def kinds(self) -> set[Kind]:
        logged = {kind for file in self.files for kind in Kind if file.contents.columns[kind]}
        logged |= {bundle.format.kind for bundle in self.bundles}
        return logged | {each.format.kind for each in (*self.documents.values(), *self.configs)}

    @property
    def holds_records(self) -> bool:
        if self.documents or self.bundles or any(file.contents.has_records for file in self.files):
            return True
        return bool(self.children and self.settings.joined)

    @property
    def last_step(self) -> int | None:
        """The highest step at which a tag now ends. A restart can lower it."""
        ends = {
            (kind, tag): columns
            for file in sorted(self.files, key=lambda file: file.contents.newest)
            for kind in (Kind.SCALAR, Kind.HISTOGRAM, Kind.IMAGE, Kind.TENSOR, Kind.TEXT)
            for tag, columns in file.contents.columns[kind].copy().items()
        }
        return max((int(columns.last()[0]) for columns in ends.values()), default=None)

    def last_value(self, tag: str) -> float | None:
        """What was last written under a scalar's tag. It joins no files, so it costs little."""
        for file in sorted(self.files, key=lambda file: file.contents.newest, reverse=True):
            if columns := file.contents.columns[Kind.SCALAR].get(tag):
                return float(columns.last()[2])
        return None

    @property
    def created(self) -> float | None:
        """The earliest wall time of any record, in seconds since the Unix epoch."""
        oldest = min((file.contents.oldest for file in self.files), default=math.inf)
        return oldest if math.isfinite(oldest) else None

    @property
    def last_update(self) -> float | None:
        """The latest wall time of any record, in seconds since the Unix epoch."""
        newest = max((file.contents.newest for file in self.files), default=-math.inf)
        return newest if math.isfinite(newest) else None

    def scalars_frame(self, tags: str | Iterable[str] | None = None) -> DataFrame:
        """This run's rows of `LogDir.scalars_frame`. Needs pandas."""
        from tb_plugin_msinsight.backend.store.frames import scalars_frame

        return scalars_frame({self.name: self}, None, tags)

    def hparams_frame(self) -> DataFrame:
        """`hparams` as one row. Needs pandas."""
        from tb_plugin_msinsight.backend.store.frames import run_hparams_frame

        return run_hparams_frame(self.name, self.hparams)

    def __repr__(self) -> str:
        return f"<Run {self.name!r}: {', '.join(sorted(kind.value for kind in self.kinds))}>"
