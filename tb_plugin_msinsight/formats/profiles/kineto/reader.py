"""The traces of PyTorch's profiler, and of ours, which follows its conventions."""

import os
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from tb_plugin_msinsight.formats.profiles.chrome.fields import whole_number
from tb_plugin_msinsight.formats.profiles.chrome.reader import ChromeTrace, Dialect, read_trace
from tb_plugin_msinsight.formats.profiles.kineto import labels as kineto_labels
from tb_plugin_msinsight.formats.profiles.kineto.memory import MemoryLog
from tb_plugin_msinsight.formats.profiles.kineto.steps import STEPS_KEY, decode_steps
from tb_plugin_msinsight.model import FormatError
from tb_plugin_msinsight.model.phrases import say
from tb_plugin_msinsight.model.profile import Profile
from tb_plugin_msinsight.model.trace import Label, Role, Trace

VERSION = 1
"""Of the `insight` key in our own profiler's traces."""

_NEED_A_GPU = ("nccl:", "aten::cudnn_", "cudaLaunch", "hipLaunch")
_HANDLERS_NAME = re.compile(r"(.*?)(\.\d{10,})?\.pt\.trace\.json(?:\.gz)?", re.IGNORECASE)


def read_kineto(path: str) -> Profile:
    name = os.path.basename(path)
    memory = MemoryLog()
    stacks = False

    def describe(
        process: str, thread: str, cat: str, event: str, args: Mapping[str, Any]
    ) -> Label | None:
        nonlocal stacks
        stacks = stacks or cat == "python_function" or bool(args.get("Call stack"))
        return kineto_labels.describe(process, thread, cat, event, args)

    dialect = Dialect(
        describe,
        label_args=kineto_labels.LABEL_ARGS,
        flows=kineto_labels.FLOWS,
        on_device=kineto_labels.on_device,
        on_mark=memory.add,
    )
    read = read_trace(path, dialect)
    trace, header = read.trace, read.header
    if not trace:
        raise FormatError(
            say(
                "{name} holds no complete events; wait for the profiler to finish, or profile "
                "again with a schedule whose active steps are reached",
                name=name,
            )
        )
    notes = read.notes + memory.notes()
    ours, distributed = _section(header, "insight"), _section(header, "distributedInfo")
    if (whole_number(ours.get("version")) or 0) > VERSION:
        notes.append(
            say("{file} is from a newer version of Insight. Upgrade to see all of it.", file=name)
        )
    on_gpu = any(track.on_device for track in trace.tracks)
    if not on_gpu:
        notes += _host_only_notes(trace)
    base = whole_number(header.get("baseTimeNanoseconds")) or 0
    return Profile(
        rank=whole_number(distributed.get("rank")),
        worker=_worker(name, read),
        world_size=whole_number(distributed.get("world_size")),
        framework="mindspore" if ours.get("framework") == "mindspore" else "pytorch",
        device="npu" if ours.get("device") == "npu" else "gpu" if on_gpu else "cpu",
        steps=decode_steps(header.get(STEPS_KEY), trace.origin_ns / 1000),
        memory=memory.memories(read),
        trace=replace(trace, origin_ns=trace.origin_ns + base),
        single_process_loader=any(
            label.role == Role.LOADER and "_SingleProcess" in label.name for label in trace.labels
        ),
        with_stacks=stacks or bool(header.get("with_stack")),
        notes=notes,
    )


def _host_only_notes(trace: Trace) -> list[str]:
    if any(track.process.startswith("Ascend Hardware") for track in trace.tracks):
        note = say(
            "This trace is from an Ascend NPU, and alone it gives only the host's side. "
            "Copy the whole *_ascend_pt or *_ascend_ms directory to see the device's."
        )
    elif any(label.name.startswith(_NEED_A_GPU) for label in trace.labels):
        note = say(
            "The job used a GPU, but the trace holds only the host's side, so compute is the "
            "time in the host's operators. Add ProfilerActivity.CUDA to the activities."
        )
    else:
        return []
    return [note]


def _worker(name: str, read: ChromeTrace) -> str:
    """As the trace handler names it; for a file named by hand, as it would have."""
    named = _HANDLERS_NAME.fullmatch(name)
    if named and named[2]:
        return named[1]
    on_host = np.array([not track.on_device for track in read.trace.tracks])
    pid = read.pids[int(np.argmax(np.bincount(read.trace.track_ids) * on_host))]
    if not pid.isdecimal():
        return name
    return f"{read.header.get('host_name') or 'process'}_{pid}"


def _section(header: Mapping[str, Any], key: str) -> Mapping[str, Any]:
    value = header.get(key)
    return value if isinstance(value, dict) else {}
