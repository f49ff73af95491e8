"""Trains one small model several times, with and without ConfigChecker, and is then killed."""

import argparse
import json
import os
import random
import sys
from pathlib import Path

import numpy as np

from tb_plugin_msinsight.collector import ConfigChecker

FMK, OUT = sys.argv[1], Path(sys.argv[2])
if FMK == "pytorch":
    import torch as lib
    import torch._dynamo  # noqa: F401 - it wraps manual_seed for good
    from torch import nn
else:
    import mindspore as lib
    from mindspore import nn


def with_pytorch(args):
    lib.manual_seed(args.seed)
    model = nn.Sequential(nn.Linear(4, 6), nn.Dropout(0.2), nn.Linear(6, 2))
    with lib.device("meta"):
        assert lib.randn(2).is_meta

    def make_step():
        optimizer = lib.optim.SGD(model.parameters(), lr=args.lr, momentum=0.9)

        def step(batch):
            optimizer.zero_grad()
            loss = model(lib.from_numpy(batch)).square().mean()
            loss.backward()
            optimizer.step()
            return loss.item()

        return step

    return model, make_step, lambda: lib.randn(1).item()


def with_mindspore(args):
    lib.set_seed(args.seed)
    model = nn.SequentialCell(nn.Dense(4, 6), nn.ReLU(), nn.Dense(6, 2))

    def make_step():
        optimizer = nn.SGD(model.trainable_params(), args.lr, momentum=0.9)
        run = lib.value_and_grad(lambda x: model(x).square().mean(), None, optimizer.parameters)

        def step(batch):
            loss, gradients = run(lib.Tensor(batch))
            optimizer(gradients)
            return float(loss.asnumpy())

        return step

    return model, make_step, lambda: 0


def patchable():
    home = lib if FMK == "pytorch" else lib.ops
    model = nn.Sequential if FMK == "pytorch" else nn.SequentialCell
    parse = argparse.ArgumentParser.parse_known_args
    return random.random, np.random.seed, home.randn, lib.manual_seed, model.__call__, parse


def train(name, *flags, reverse=False, die=False):
    path = OUT / f"{name}.zip"
    sys.argv[1:] = ["--pack", str(path), "--password", "hunter2", *flags]
    before = patchable()
    if name:
        ConfigChecker.apply_patches(fmk=FMK)
    parser = argparse.ArgumentParser()
    for flag, default in (("pack", ""), ("password", ""), ("lr", 0.01), ("seed", 42)):
        parser.add_argument(f"--{flag}", type=type(default), default=default)
    args = parser.parse_args()
    random.seed(args.seed)
    _ = dict(api_key="written-in-the-source", draw=random.random())  # noqa: C408
    model, make_step, draw = (with_pytorch if FMK == "pytorch" else with_mindspore)(args)
    if name:
        ConfigChecker(model=model, shell_path=[OUT / "run.sh"], output_zip_path=path, fmk=FMK)
    step = make_step()
    batches = np.random.default_rng(0).normal(size=(4, 5, 4)).astype(np.float32)
    if reverse:
        batches[1] = batches[1, ::-1].copy()
    numbers = [step(batches[0])]
    if die:
        os._exit(0)
    numbers += [step(batch) for batch in batches[1:]]
    assert patchable() == before
    return [*numbers, draw(), random.random()]


results = {"plain": train(""), "recorded": train("a")}
train("again")
train("lr", "--lr", "0.02")
train("seed", "--seed", "43")
train("order", reverse=True)
os.environ["HF_TOKEN"] = "another-weak-one"
train("token")
for rank in "10":
    os.environ |= {"RANK": rank, "WORLD_SIZE": "2"}
    train("ranks")
print(json.dumps(results), flush=True)
train("killed", die=True)
