"""Writes our profiler's traces. They follow Kineto's conventions, and its reader reads them."""

import gzip
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote, unquote

import msgspec

from tb_plugin_msinsight.formats.drafts import drafted

VERSION = 1
MODULE = "module: "
_STEP = "ProfilerStep#"
_LOADER = "enumerate(DataLoader)#"
_UNFINISHED = "Unfinished step"
_BLOCK = 1 << 20
_SAFE_NAME = re.compile(r"[ !#-\[\]-~]+")
_QUOTED_NAME = re.compile(rb'"quoted:([^"\\]*)"')


class Span(NamedTuple):
    """Times are in nanoseconds since the Unix epoch."""

    name: str
    start: int
    end: int
    thread: int


class Operator(NamedTuple):
    start: int
    end: int
    name: str
    details: Mapping[str, Any]


class MemoryLevel(NamedTuple):
    time: int
    allocated: int
    reserved: int


@dataclass
class Recording:
    process: int
    thread: int
    """The one that trains."""
    origin_ns: int = 0
    spans: list[Span] = field(default_factory=list)
    operators: list[Operator] = field(default_factory=list)
    """By start. None is a part of another."""
    memory: list[MemoryLevel] = field(default_factory=list)


def step_name(step: int) -> str:
    return f"{_STEP}{step}"


def module_name(path: str) -> str:
    return MODULE + path


def loader_name(iterator: str) -> str:
    return f"{_LOADER}{iterator}.__next__"


def optimizer_name(optimizer: str) -> str:
    return f"Optimizer.step#{optimizer}.step"


def is_routine(name: str) -> bool:
    """True of the spans that a loop leaves even after its last step."""
    return name.startswith((_STEP, _LOADER))


def quoted(name: str) -> str:
    """Kineto drops a name that is not ASCII and does not escape the rest. `restate` undoes this."""
    if _SAFE_NAME.fullmatch(name):
        return name
    return "quoted:" + quote(name, safe=" :", errors="replace")


def as_json(value: Any) -> bytes:
    try:
        return msgspec.json.encode(value)
    except UnicodeEncodeError:
        return json.dumps(value, ensure_ascii=False).encode(errors="replace")


def header(
    framework: str, rank: int, world_size: int | None, metadata: Mapping[str, Any]
) -> dict[str, Any]:
    return {
        "insight": {"version": VERSION, "framework": framework},
        "distributedInfo": {"rank": rank} | ({"world_size": world_size} if world_size else {}),
    } | ({"metadata": metadata} if metadata else {})


def encode(
    recording: Recording, head: Mapping[str, Any], unfinished: int | None
) -> Iterator[bytes]:
    """The `unfinished` step gets no marker, as its time is not that of a step."""
    stated = {"schemaVersion": 1, **head, "baseTimeNanoseconds": recording.origin_ns}
    yield as_json(stated)[:-1] + b',\n"traceEvents":['
    for index, event in enumerate(_events(recording, unfinished)):
        yield (b",\n" if index else b"\n") + as_json(event)
    yield b"\n]}\n"


def restate(exported: Path, head: Mapping[str, Any], unfinished: int | None) -> Iterator[bytes]:
    """PyTorch's own trace with our header, a block at a time."""
    marker = as_json(step_name(unfinished)) if unfinished is not None else None
    with exported.open("rb") as source:
        block = source.read(_BLOCK) + source.readline()
        theirs = block.partition(b'"traceEvents"')[0]
        ours = {key: value for key, value in head.items() if as_json(key) + b":" not in theirs}
        yield as_json(ours)[:-1] + b"," if ours else b"{"
        block = block.partition(b"{")[2]
        while block:
            # With call stacks PyTorch marks modules too, by class: each would count twice.
            block = block.replace(b'"nn.Module: ', b'"nn.Module ')
            block = _QUOTED_NAME.sub(lambda found: as_json(unquote(found[1])), block)
            yield block.replace(marker, as_json(_UNFINISHED)) if marker else block
            block = source.read(_BLOCK) + source.readline()


def write(path: Path, pieces: Iterable[bytes]) -> None:
    """The file appears whole or not at all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with (
        drafted(path) as draft,
        gzip.open(draft, "wb", 6) if path.suffix == ".gz" else draft.open("wb") as file,
    ):
        file.writelines(pieces)


def _events(recording: Recording, unfinished: int | None) -> Iterator[dict[str, Any]]:
    def event(phase: str, name: str, thread: int, time: int, **rest: Any) -> dict[str, Any]:
        place = {"pid": recording.process, "tid": thread, "ts": (time - recording.origin_ns) / 1e3}
        return {"ph": phase, "name": name, **place, **rest}

    def named(kind: str, thread: int, name: str) -> dict[str, Any]:
        return event("M", kind, thread, recording.origin_ns, args={"name": name})

    yield named("process_name", 0, "python")
    for thread in sorted({recording.thread, *(span.thread for span in recording.spans)}):
        yield named("thread_name", thread, f"thread {thread}")
    left_open = None if unfinished is None else step_name(unfinished)
    for name, start, end, thread in recording.spans:
        shown = _UNFINISHED if name == left_open else name
        yield event("X", shown, thread, start, cat="user_annotation", dur=(end - start) / 1e3)

    # Operators that ran side by side get tracks of their own, or they would seem nested.
    busy_until: list[int] = []
    for start, end, name, details in recording.operators:
        lane = next((at for at, time in enumerate(busy_until) if time <= start), len(busy_until))
        thread = -lane or recording.thread
        if lane and lane == len(busy_until):
            yield named("thread_name", thread, f"parallel operators {lane}")
        busy_until[lane : lane + 1] = [end]
        yield event("X", name, thread, start, cat="cpu_op", dur=(end - start) / 1e3, args=details)

    for level in recording.memory:
        amounts = {
            "Total Allocated": level.allocated,
            "Total Reserved": level.reserved,
            # A level tells nothing of who allocated, so no size is laid at an operator's door.
            "Bytes": 0,
            "Device Type": 0,
            "Device Id": -1,
        }
        yield event(
            "i", "[memory]", recording.thread, level.time, cat="cpu_instant_event", args=amounts
        )
