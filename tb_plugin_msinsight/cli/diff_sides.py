"""What the two paths given to `diff` hold, and which of it belongs together."""

import os
from collections.abc import Iterator, Mapping
from pathlib import PurePath
from typing import TypeVar

from tb_plugin_msinsight.backend.store.dumps import Dumps, packs_of
from tb_plugin_msinsight.cli.reading import open_logs, report_problems
from tb_plugin_msinsight.formats.files import is_missing, locate
from tb_plugin_msinsight.model import InsightError, NotFoundError
from tb_plugin_msinsight.model.dump import Dump

T = TypeVar("T")
Position = tuple[int, int]
"""A step and a rank."""

_NAMED = 8


class Side:
    """Each kind of thing below a path, by its name there."""

    def __init__(self, path: str) -> None:
        self.path = path
        if not path or is_missing(locate(path)):
            raise NotFoundError(f"{path}: there is no such file or directory; check the path")
        self.logs = open_logs(path)
        runs = self.logs.runs
        self.dumps = {name: dumps for name, run in runs.items() if (dumps := Dumps(run))}
        self.packs = {
            f"{name}/{file}".removeprefix("./"): pack
            for name, run in runs.items()
            for file, pack in packs_of(run).items()
        }
        # The config.json beside a bare dump is the debugger's, and names the dump's own path.
        self.runs = {
            name: run
            for name, run in runs.items()
            if run.scalars or ((run.files or name not in self.dumps) and run.hparams)
        }
        if not self.kinds:
            report_problems(self.logs.problems)
            raise InsightError(
                f"{path} holds no precision dump, configuration pack, scalars or hyperparameters. "
                "Give a debugger's dump_path, a ConfigChecker's zip or a run's directory."
            )

    @property
    def kinds(self) -> list[str]:
        held = {"a run": self.runs, "a dump": self.dumps, "a configuration pack": self.packs}
        return [kind for kind, things in held.items() if things]

    def depth_of(self, dumps: Dumps) -> int:
        """How many folders lie between the path and a dump.json."""
        file = next(iter(dumps.bundles.values())).bundle.files[0]
        return len(PurePath(file).relative_to(self.logs.roots[0].location).parent.parts)


def listed(names: list[str]) -> str:
    more = f" and {len(names) - _NAMED:,} more" if len(names) > _NAMED else ""
    return ", ".join(names[:_NAMED]) + more


def paired(
    noun: str, a: Mapping[str, T], b: Mapping[str, T], notes: list[str]
) -> list[tuple[str, T, T]]:
    """By name, or whatever their names if each side has one. The name is empty then."""
    if len(a) == len(b) == 1:
        return [("", next(iter(a.values())), next(iter(b.values())))]
    shared = [name for name in a if name in b]
    if a and b and not shared:
        raise InsightError(
            f"It is unclear which {noun} to compare: A holds {listed(list(a))}, and B holds "
            f"{listed(list(b))}. Give the path of one on each side."
        )
    for letter, side in (("A", a), ("B", b)):
        if alone := [name for name in side if name not in shared]:
            notes.append(f"Not compared, as only {letter} has them: the {noun} in {listed(alone)}.")
    return [(name, a[name], b[name]) for name in shared]


class Selection(Mapping[Position, Dump]):
    """Some of a run's dumps, perhaps under other positions. It reads none before it is asked."""

    def __init__(self, dumps: Dumps, step: int | None, rank: int | None) -> None:
        self._dumps = dumps
        self._own = {p: p for p in dumps if step in (None, p[0]) and rank in (None, p[1])}
        self.filled: set[Position] = set()
        """Those that were read and have entries."""
        self.levels: set[str] = set()
        self.failures: list[str] = []
        """Why others could not be read."""
        self.voids: list[str] = []
        """Why others have no entries."""

    def numbers(self, axis: int) -> list[int]:
        """Its steps (0) or its ranks (1)."""
        return sorted({position[axis] for position in self._own})

    def renumber(self, axis: int, number: int) -> None:
        self._own = {
            ((step, number) if axis else (number, rank)): own
            for (step, rank), own in self._own.items()
        }

    def __getitem__(self, position: Position) -> Dump:
        own = self._own[position]
        try:
            dump = self._dumps[own]
        except InsightError as error:
            self.failures.append(f"{error}.")
            raise
        if dump.entries:
            self.filled.add(position)
            self.levels.add(dump.level)
        else:
            folder = os.path.dirname(self._dumps.bundles[own].bundle.files[0])
            self.voids += [f"{folder}: {note}" for note in dump.notes]
        return dump

    def __contains__(self, position: object) -> bool:
        return position in self._own

    def __iter__(self) -> Iterator[Position]:
        return iter(self._own)

    def __len__(self) -> int:
        return len(self._own)


def extent(dumps: Dumps) -> str:
    steps, ranks = ([str(n) for n in sorted(set(axis))] for axis in zip(*dumps, strict=True))
    return f"step {listed(steps)} of rank {listed(ranks)}"
