"""Reads the step times that the collector always records. `steprows` has their layout."""

import json
import os
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tb_plugin_msinsight.formats.bundles import Bundle
from tb_plugin_msinsight.formats.files import open_binary
from tb_plugin_msinsight.formats.framing import HEADER_SIZE
from tb_plugin_msinsight.formats.profiles.claims import RANK_IN_NAME
from tb_plugin_msinsight.formats.profiles.steprows import NAME, ROW, VERSION, Phase
from tb_plugin_msinsight.formats.stream.scanner import Damage, Scanner, Source
from tb_plugin_msinsight.formats.wirecolumns import at_every_byte
from tb_plugin_msinsight.model import FormatError
from tb_plugin_msinsight.model.phrases import say
from tb_plugin_msinsight.model.profile import Part, Profile, Steps

_Column = NDArray[np.float64]


@dataclass
class _File:
    rows: NDArray[Any]
    header: dict[str, Any] = field(default_factory=dict)
    damaged: bool = False


def read_step_times(bundle: Bundle) -> Profile:
    files: list[_File] = []
    notes: list[str] = []
    failures: list[str] = []
    for path in bundle.files:
        name = os.path.basename(path)
        try:
            files.append(found := _read_file(path))
        except (OSError, FormatError) as error:
            cause = error.strerror if isinstance(error, OSError) else error.args[0]
            failures.append(say("{name} cannot be read: {cause}.", name=name, cause=cause))
            continue
        if found.damaged:
            notes.append(say("{name} is damaged in places. Its intact steps are shown.", name=name))
    if not files:
        raise FormatError(" ".join(failures))
    header = next((file.header for file in reversed(files) if file.header), {})
    filled = [file.rows for file in files if len(file.rows)]
    missing = _missing()
    steps = None
    if filled:
        rows = np.concatenate(filled)
        # A phase that one attempt could not see is not told apart in any.
        seen = {p for p in Phase if all(each["microseconds"][:, p].any() for each in filled)}
        steps = Steps(np.ascontiguousarray(rows["step"]), _columns(rows, seen))
        notes += _notes(rows, seen, header)
    else:
        missing["steps"] = say("No step has ended yet.")
    named = RANK_IN_NAME.search(os.path.basename(bundle.files[-1]).lower())
    framework: Any = header.get("framework")
    device: Any = header.get("device")
    return Profile(
        rank=int(named[1]) if named else _count(header.get("rank")),
        world_size=_count(header.get("world_size")) or None,
        framework=framework if framework in ("mindspore", "pytorch") else "",
        device=device if device in ("cpu", "gpu", "npu") else "",
        steps=steps,
        missing=missing,
        notes=[*failures, *notes],
    )


def _read_file(path: str) -> _File:
    found = _File(np.empty(0, ROW))
    pieces = [found.rows]
    with open_binary(path) as file:
        for piece in Scanner().scan(Source(file, file.seek(0, os.SEEK_END))):
            if isinstance(piece, Damage):
                found.damaged = True
                continue
            if piece.offset == 0:
                found.header = _header(piece.payload(0))
            starts = piece.starts[piece.lengths == ROW.itemsize] + HEADER_SIZE
            starts = starts[starts + piece.offset > HEADER_SIZE]
            pieces.append(at_every_byte(piece.data, f"V{ROW.itemsize}")[starts].view(ROW))
    rows = np.concatenate(pieces)
    times = rows["microseconds"]
    sound = (rows["steps"] > 0) & (np.isfinite(times) & (times >= 0)).all(axis=1)
    found.rows = rows if sound.all() else rows[sound]
    found.damaged |= len(found.rows) < len(rows)
    if found.damaged and not found.header and not len(rows):
        raise FormatError(say("it holds no intact record; copy the original again, or remove it"))
    return found


def _header(payload: bytes) -> dict[str, Any]:
    try:
        header = json.loads(payload)
    except (ValueError, RecursionError):
        header = None
    if not isinstance(header, dict) or header.get("format") != NAME:
        raise FormatError(say("it holds no step times; rename it"))
    if header.get("version") != VERSION:
        raise FormatError(
            say(
                "it has version {version} of the format, and this Insight reads {known}; "
                "upgrade Insight",
                version=str(header.get("version"))[:20],
                known=VERSION,
            )
        )
    return header


def _columns(rows: NDArray[Any], seen: set[Phase]) -> dict[str, _Column]:
    """One of STACKS. What is not told apart goes to the phase that encloses it, or to other."""
    forward, backward, optimizer = Phase.FORWARD, Phase.BACKWARD, Phase.OPTIMIZER
    layers: dict[str, list[Phase]] = {"data_us": [Phase.DATA]} if Phase.DATA in seen else {}
    if {forward, backward} <= seen:
        layers |= {"forward_us": [forward], "backward_us": [backward]}
    elif {forward, optimizer} <= seen:
        layers["fp_and_bp_us"] = [forward, backward]
    elif forward in seen:
        layers["train_us"] = [forward, backward, optimizer]
    if {forward, optimizer} <= seen:
        layers["optimizer_us"] = [optimizer]
    phases: list[Phase] = [phase for phase in Phase if phase != Phase.EVALUATION]
    if layers:
        layers["other_us"] = [p for p in phases if not any(p in own for own in layers.values())]
    means = rows["microseconds"].T.astype(np.float64, order="C")
    means /= rows["steps"]
    layers = {"duration_us": phases} | layers
    return {name: means[own].sum(axis=0) for name, own in layers.items()}


def _notes(rows: NDArray[Any], seen: set[Phase], header: dict[str, Any]) -> list[str]:
    notes: list[str] = []
    if header.get("sinking"):
        notes.append(say("With dataset sinking, the wait for data is part of the training's time."))
    elif Phase.DATA not in seen:
        notes.append(
            say(
                "No loader was seen, so any wait for data counts as other. To tell it apart, loop "
                "over run.batches(source), or fetch inside `with run.loading():`."
            )
        )
    if Phase.FORWARD not in seen:
        notes.append(
            say(
                "No call of the model was seen, as under jit or in graph mode, so forward, "
                "backward and the update are not told apart from the rest of a step."
            )
        )
    if (rows["steps"] > 1).any():
        notes.append(say("Steps that could not be seen one by one are shown as their mean."))
    if restarts := int((rows["step"][1:] <= rows["step"][:-1]).sum()):
        notes.append(
            say("Restarts from an earlier step: {count}. Every attempt is shown.", count=restarts)
        )
    evaluation = float(rows["microseconds"][:, Phase.EVALUATION].sum(dtype=np.float64)) / 1e6
    if evaluation:
        notes.append(
            say("Evaluation took {seconds} s, which is in no step.", seconds=f"{evaluation:,.3f}")
        )
    if header.get("device") in ("gpu", "npu") and rows["on_device"].mean() < 0.5:
        notes.append(
            say(
                "These times were taken on the host, which runs ahead of the device: a phase may "
                "hold the wait for an earlier one's work."
            )
        )
    return notes


def _missing() -> dict[Part, str]:
    why = say(
        "The always-on record holds only each step's phases. For more, record a few steps with "
        "profiler.profile from tb_plugin_msinsight.collector."
    )
    return dict.fromkeys(("operators", "timeline", "communication", "pipeline", "memory"), why)


def _count(value: Any) -> int | None:
    return value if type(value) is int and 0 <= value < 1 << 24 else None
