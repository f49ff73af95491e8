"""Rewrites runs as tfevents: one file for each source file, with the records in their order.

Keeping files and order is what keeps restarts and concurrent writers recognisable.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

from tb_plugin_msinsight.backend.store import LogFile, Run
from tb_plugin_msinsight.formats.framing import frame
from tb_plugin_msinsight.formats.tfevents import encode
from tb_plugin_msinsight.model import FormatError, Kind, Problem

_RECORD_KINDS = {Kind.HISTOGRAM, Kind.IMAGE, Kind.TENSOR, Kind.TEXT}


@dataclass
class Outcome:
    runs: set[str] = field(default_factory=set)
    """Those of which something was written."""
    records: int = 0
    problems: list[Problem] = field(default_factory=list)


def convertible_tags(run: Run) -> set[str]:
    return {*run.scalars, *run.histograms, *run.images, *run.tensors, *run.texts}


def convert_runs(
    runs: Sequence[Run], tags: Collection[str], output: Path, show: Callable[[int, int], None]
) -> Outcome:
    outcome = Outcome()
    sources = [
        (run, number, file)
        for run in runs
        if any(tag in tags for tag in convertible_tags(run))
        for number, file in enumerate(run.files)
    ]
    for done, (run, number, file) in enumerate(sources):
        show(done, len(sources))
        # Readers take a run's files in name order.
        target = output / run.name / f"events.out.tfevents.{number:010d}.insight"
        if _write(target, _convert_file(file, tags, outcome)):
            outcome.runs.add(run.name)
    return outcome


def _write(target: Path, events: Iterator[tuple[float, bytes]]) -> bool:
    """Writes no file if there are no events."""
    first = next(events, None)
    if first is None:
        return False
    target.parent.mkdir(parents=True, exist_ok=True)
    with target.open("xb") as stream:
        stream.write(frame(encode.version_event(first[0])))
        stream.writelines(frame(payload) for _, payload in chain([first], events))
    return True


def _convert_file(
    file: LogFile, tags: Collection[str], outcome: Outcome
) -> Iterator[tuple[float, bytes]]:
    """Each new event's wall time and payload."""
    for event, payload in file.events():
        if event.restart:
            yield event.wall_time, encode.restart_event(event.step, event.wall_time)
        for entry in event.entries:
            if entry.tag not in tags:
                continue
            if entry.kind is Kind.SCALAR:
                converted = encode.scalar_event(entry.tag, event.step, event.wall_time, entry.value)
            elif entry.kind in _RECORD_KINDS:
                try:
                    record = file.format.load(payload, entry.kind, entry.position, entry.part)
                    converted = encode.record_event(entry.tag, record)
                except FormatError as error:
                    message = f"{entry.tag!r} at step {event.step} was left out: {error}"
                    outcome.problems.append(Problem(file.path, message))
                    continue
            else:
                continue
            outcome.records += 1
            yield event.wall_time, converted
