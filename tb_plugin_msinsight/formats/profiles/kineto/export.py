"""Any Trace as a Chrome trace in Kineto's conventions, a piece at a time."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tb_plugin_msinsight.formats.profiles.kineto.labels import ROLE_ARG
from tb_plugin_msinsight.formats.profiles.kineto.reader import VERSION
from tb_plugin_msinsight.formats.profiles.kineto.steps import STEPS_KEY, encode_steps
from tb_plugin_msinsight.model.profile import Profile
from tb_plugin_msinsight.model.trace import Label, Role, Trace

_PIECE = 10_000
_HOST_CATS = {Role.OPERATOR: "cpu_op", Role.LAUNCH: "cuda_runtime", Role.OTHER: "other"}
_DEVICE_CATS = {Role.KERNEL: "kernel", Role.COMMUNICATION: "kernel", Role.COPY: "gpu_memcpy"}


def chrome_trace(
    profile: Profile,
    trace: Trace,
    events: NDArray[np.int32],
    launches: NDArray[np.int32],
    step: int | None = None,
) -> Iterator[bytes]:
    """The trace's `events`, with an arrow to each from its entry in `launches`, unless -1."""
    header: dict[str, Any] = {
        "schemaVersion": 1,
        "insight": {"version": VERSION, "framework": profile.framework, "device": profile.device},
        "baseTimeNanoseconds": trace.origin_ns,
        "with_stack": int(profile.with_stacks),
    }
    if profile.rank is not None:
        header["distributedInfo"] = {"rank": profile.rank, "world_size": profile.world_size}
    pids: dict[str, int] = {}
    places, names = [], []
    for tid, track in enumerate(trace.tracks, 1):
        if track.process not in pids:
            pids[track.process] = len(pids) + 1
            names.append(_naming("process_name", len(pids), 0, track.process))
        names.append(_naming("thread_name", pids[track.process], tid, track.name))
        places.append(f'"pid":{pids[track.process]},"tid":{tid}')
    yield (json.dumps(header)[:-1] + ', "traceEvents": [\n' + ",\n".join(names)).encode()

    texts: dict[tuple[int, bool], tuple[str, str]] = {}
    for first in range(0, len(events), _PIECE):
        rows, calls = events[first : first + _PIECE], launches[first : first + _PIECE]
        columns = (
            trace.starts,
            trace.durations,
            trace.label_ids,
            trace.track_ids,
            trace.correlations,
        )
        lines = [""]
        for start, duration, label, track, correlation in zip(
            *(column[rows].tolist() for column in columns), strict=True
        ):
            kind = (label, trace.tracks[track].on_device)
            head, args = texts.get(kind) or texts.setdefault(
                kind, _texts(trace.labels[label], kind[1])
            )
            link = f', "correlation": {correlation}' if correlation >= 0 else ""
            lines.append(
                f'{{"ph":"X",{head},{places[track]},"ts":{start:.3f},"dur":{duration},'
                f'"args":{{{args}{link}}}}}'
            )
        for call, row in zip(calls[calls >= 0].tolist(), rows[calls >= 0].tolist(), strict=True):
            lines += (
                f'{{"ph":{phase},"cat":"ac2g","name":"ac2g","id":{row},'
                f'{places[trace.track_ids[end]]},"ts":{trace.starts[end]:.3f}}}'
                for phase, end in (('"s"', call), ('"f","bp":"e"', row))
            )
        yield ",\n".join(lines).encode()
    steps = profile.steps
    if steps and not (steps.estimated or steps.whole_capture):
        yield b'\n], "%b": %b}\n' % (STEPS_KEY.encode(), encode_steps(steps, step))
    else:
        yield b"\n]}\n"


def _naming(key: str, pid: int, tid: int, name: str) -> str:
    return json.dumps({"ph": "M", "name": key, "pid": pid, "tid": tid, "args": {"name": name}})


def _texts(label: Label, on_device: bool) -> tuple[str, str]:
    """An event's category and name, and its arguments, as JSON without the braces."""
    if on_device:
        cat = _DEVICE_CATS.get(label.role, "device")
    else:
        cat = _HOST_CATS.get(label.role, "user_annotation")
    args = {
        ROLE_ARG: label.role.name.lower(),
        "type": "" if label.type == label.name else label.type,
        "Input Dims": label.shapes,
        "scope": label.scope,
        "core": label.core,
    }
    stated = {key: value for key, value in args.items() if value}
    return json.dumps({"cat": cat, "name": label.name})[1:-1], json.dumps(stated)[1:-1]
