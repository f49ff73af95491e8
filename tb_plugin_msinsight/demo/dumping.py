"""Runs one step of the demo's network a layer at a time, and dumps it as PrecisionDebugger does."""

import os
import traceback
from pathlib import Path
from typing import Any

import numpy as np

from tb_plugin_msinsight.demo.digits import Digits
from tb_plugin_msinsight.demo.network import Array, Network, Weights, cross_entropy
from tb_plugin_msinsight.formats.precision import encode
from tb_plugin_msinsight.model.dump import Frame, Phase

_SAVED = "fc2"
"""The layer whose tensors are kept in full."""


def statistics(array: Array) -> dict[str, float]:
    numbers = array.max(), array.min(), array.mean(), np.linalg.norm(array)
    return dict(zip(("Max", "Min", "Mean", "Norm"), map(float, numbers), strict=True))


def dumped_step(network: Network, batch: Digits, directory: Path, step: int) -> Weights:
    """The gradients."""
    dump = _Dump(encode.step_folder(str(directory), step, None))
    inputs: list[Array] = []
    x: Array = batch.pictures.reshape(len(batch.labels), -1)
    for layer in network.layers:
        inputs.append(x)
        own = {name: network.weights[f"{layer}.{name}"] for name in ("weight", "bias")}
        x = dump.forward(layer, "Linear", x, x @ own["weight"] + own["bias"], own)
        if layer != network.layers[-1]:
            x = dump.forward(f"{layer}_relu", "ReLU", x, np.maximum(x, 0), {})
    error = cross_entropy(x, batch.labels)[1]
    gradients: Weights = {}
    for layer, given in reversed(list(zip(network.layers, inputs, strict=True))):
        if layer != network.layers[-1]:
            error = dump.backward(f"{layer}_relu", "ReLU", error, error * (x > 0))
        own = {"weight": given.T @ error, "bias": error.sum(axis=0)}
        error = dump.backward(layer, "Linear", error, error @ network.weights[f"{layer}.weight"].T)
        dump.gradients(layer, "Linear", own)
        gradients |= {f"{layer}.{name}": each for name, each in own.items()}
        x = given
    dump.write()
    return gradients


class _Dump:
    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._entries: dict[str, dict[str, Any]] = {}
        self._stacks: list[tuple[list[str], list[str]]] = []
        os.makedirs(os.path.join(folder, encode.TENSOR_FOLDER))

    def forward(self, path: str, kind: str, given: Array, made: Array, own: Weights) -> Array:
        key = self._key(path, kind, "forward")
        self._entries[key] = {
            "input_args": [self._record(given, key, "input.0")],
            "input_kwargs": {},
            "output": [self._record(made, key, "output.0")],
            "parameters": {n: self._record(w, key, f"parameters.{n}") for n, w in own.items()},
        }
        caller = traceback.extract_stack(limit=2)[0]
        frame = Frame("demo/dumping.py", caller.lineno or 0, caller.name, caller.line or "")
        self._stacks.append(([key], [encode.frame_text(frame)]))
        return made

    def backward(self, path: str, kind: str, given: Array, made: Array) -> Array:
        key = self._key(path, kind, "backward")
        self._entries[key] = {
            "input": [self._record(given, key, "input.0")],
            "output": [self._record(made, key, "output.0")],
        }
        return made

    def gradients(self, path: str, kind: str, own: Weights) -> None:
        key = self._key(path, kind, "parameters_grad")
        self._entries[key] = {name: [self._record(each, key, name)] for name, each in own.items()}

    def write(self) -> None:
        encode.write_dump(
            self._folder,
            task="statistics",
            level="L0",
            framework="numpy",
            has_tensors=True,
            lines=[encode.entry_line(key, entry) for key, entry in self._entries.items()],
            parents=dict.fromkeys(self._entries),
            stacks=self._stacks,
        )

    @staticmethod
    def _key(path: str, kind: str, phase: Phase) -> str:
        return encode.module_key("Module", path, kind, phase, 0)

    def _record(self, array: Array, key: str, slot: str) -> dict[str, Any]:
        record = encode.tensor_record("numpy.ndarray", array.dtype.name, array.shape)
        fingerprint = encode.fingerprint_weights(array.size) @ array.ravel()
        record.update(statistics(array), Fingerprint=fingerprint.tolist())
        if key.startswith(f"Module.{_SAVED}."):
            record["data_name"] = name = f"{key}.{slot}.npy"
            np.save(os.path.join(self._folder, encode.TENSOR_FOLDER, name), array)
        return record
