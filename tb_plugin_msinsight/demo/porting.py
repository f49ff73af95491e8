"""A fine-tuning and its port, whose checkpoint was converted with one matrix transposed."""

import copy
import json
import zipfile
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from tb_plugin_msinsight.demo.digits import Digits
from tb_plugin_msinsight.demo.dumping import dumped_step, statistics
from tb_plugin_msinsight.demo.network import Array, Network, Optimizer
from tb_plugin_msinsight.demo.training import Job, Recipe

_RECIPE = Recipe(learning_rate=0.002, hidden=(48, 48), steps=200)
_DUMPED_STEPS = 3
_STORIES = {
    "reference": "Fine-tuning from a checkpoint.",
    "converted": "A port whose loss starts too high. The Precision tab names the layer.",
}
# Made up: a demo's directory gets passed around, so nothing of the real machine goes in.
_ENVIRONMENTS = {
    "reference": {"OMP_NUM_THREADS": "8", "HOSTNAME": "old-node", "LANG": "C.UTF-8"},
    "converted": {"OMP_NUM_THREADS": "1", "HOSTNAME": "new-node", "LANG": "C.UTF-8"},
}
_PACKAGES = {
    "reference": {"numpy": "1.26.4", "tqdm": "4.66.1", "pillow": "10.4.0"},
    "converted": {"numpy": "2.1.3", "tqdm": "4.67.0", "pillow": "10.4.0"},
}


def record_port(directory: Path, train: Digits, held_out: Digits) -> None:
    checkpoint = Job(_RECIPE, train, held_out)
    _pretrain(checkpoint.network, train)
    for name, story in _STORIES.items():
        job, run = copy.deepcopy(checkpoint), directory / name
        weights = job.network.weights
        if name == "converted":
            # It is square, so nothing fails, and its maximum, mean and norm stay as they were.
            weights["fc2.weight"] = weights["fc2.weight"].T.copy()
        batches = [train.batch(job.rng, _RECIPE.batch_size) for _ in range(_DUMPED_STEPS)]
        _write_pack(run / "config_check_pack.zip", name, weights, batches[0])
        optimizer = Optimizer(_RECIPE.optimizer, _RECIPE.weight_decay)
        for step, batch in enumerate(batches):
            gradients = dumped_step(job.network, batch, run, step)
            optimizer.step(weights, gradients, _RECIPE.learning_rate)
        job.run(run, story)


def _pretrain(network: Network, train: Digits) -> None:
    rng, optimizer = np.random.default_rng(3), Optimizer("Momentum", 0)
    for _ in range(400):
        _, gradients = network.loss_and_gradients(train.batch(rng, 64))
        optimizer.step(network.weights, gradients, 0.02)


def _write_pack(path: Path, name: str, weights: Mapping[str, Array], batch: Digits) -> None:
    def sketch(array: Array) -> dict[str, float]:
        return {key.lower(): number for key, number in statistics(array).items()}

    converted = {"checkpoint": f"{name}.npz"}
    members: dict[str, Any] = {
        "env": _ENVIRONMENTS[name],
        "hyperparameters/hyperparameters_static.json": asdict(_RECIPE) | converted,
        "weights/step0/rank0/weight.json": {key: sketch(each) for key, each in weights.items()},
        "dataset/step0/rank0/dataset.json": {"args": {"0": sketch(batch.pictures)}, "kwargs": {}},
    }
    path.parent.mkdir(parents=True)
    with zipfile.ZipFile(path, "w") as pack:
        pack.writestr("pip", "".join(f"{key}={each}\n" for key, each in _PACKAGES[name].items()))
        for member, content in members.items():
            pack.writestr(member, json.dumps(content))
