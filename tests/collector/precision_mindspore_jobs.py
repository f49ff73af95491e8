"""Real MindSpore training under the debugger: `python precision_mindspore_jobs.py DIRECTORY`.

One process runs every job, since importing MindSpore takes longer than they do.
"""

import contextlib
import json
import logging
import os
import sys
import threading
import traceback
from logging.handlers import BufferingHandler
from pathlib import Path

import mindspore as ms
import numpy as np
from mindspore import Tensor, mint, nn, ops
from mindspore.mint import tanh

from tb_plugin_msinsight.collector import PrecisionDebugger, seed_all


def normal(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape).astype(np.float32)


def seeded(net):
    for seed, parameter in enumerate(net.trainable_params()):
        parameter.set_data(Tensor(0.3 * normal(*parameter.shape, seed=seed)))
    return net


def bits(tensors):
    return [tensor.asnumpy().tobytes().hex() for tensor in tensors]


@contextlib.contextmanager
def recorded(path, level, model=None, **options):
    debugger = PrecisionDebugger(dump_path=path, level=level, **options)
    debugger.start(model)
    try:
        yield
    finally:
        debugger.stop()


class Small(nn.Cell):
    def __init__(self):
        super().__init__()
        self.fc = nn.Dense(2, 2)

    def construct(self, x):
        return mint.add(self.fc(x), 0.5)


class Formula(nn.Cell):
    def __init__(self, formula):
        super().__init__()
        self.formula = formula

    def construct(self, x):
        return self.formula(x)


def named(kind, formula):
    return type(kind, (Formula,), {})(formula)


class Block(nn.Cell):
    def __init__(self):
        super().__init__()
        self.norm = nn.LayerNorm((8,), epsilon=1e-5)
        self.fc1 = nn.Dense(8, 12)
        self.act = nn.GELU(approximate=False)
        self.fc2 = nn.Dense(12, 8)
        self.gate = named("Gate", lambda x: x * 0.5)

    def construct(self, x):
        return x + self.gate(self.fc2(self.act(self.fc1(self.norm(x)))))


class Residual(nn.Cell):
    def __init__(self):
        super().__init__()
        self.embed = nn.Embedding(16, 8)
        self.blocks = nn.CellList([Block(), Block()])
        self.head = nn.Dense(8, 3)
        self.rate = named("Exp", ops.exp)

    def construct(self, tokens):
        x = self.embed(tokens)
        for block in self.blocks:
            x = block(x)
        return self.rate(self.head(x))


def dataset():
    rows = list(zip(normal(4, 2), normal(4, 2, seed=1), strict=True))
    return ms.dataset.GeneratorDataset(rows, ["x", "y"], shuffle=False).batch(2)


def configured():
    """It comes first, so that the debugger meets a process in which no operator has run."""
    settings = {"task": "statistics", "dump_path": "./dump", "rank": [], "step": [], "level": "L1"}
    Path("config.json").write_text(json.dumps(settings))
    debugger = PrecisionDebugger(config_path="./config.json")
    net, loss = Small(), nn.MSELoss()
    optimizer = nn.Momentum(net.trainable_params(), 0.1, 0.9)
    gradients_of = ms.value_and_grad(lambda x, y: loss(net(x), y), None, optimizer.parameters)
    for x, y in dataset():
        debugger.start(net)
        optimizer(gradients_of(x, y)[1])
        debugger.stop()
        debugger.step()


def residual():
    tokens, target = Tensor(np.arange(20).reshape(4, 5) % 16), Tensor(normal(4, 5, 3))

    def train(level):
        net = seeded(Residual())
        gradients_of = ms.grad(
            lambda x: ((net(x) - target) ** 2).mean(), None, net.trainable_params()
        )
        with recorded(level, level, net) if level else contextlib.nullcontext():
            return bits(gradients_of(tokens))

    return {str(level): train(level) for level in (None, "L0", "L1", "mix")}


class Doubling(nn.Cell):
    def construct(self, x):
        return x * 1

    def bprop(self, x, out, dout):
        return (dout * 2,)


def branches():
    """Several cells take one tensor, and each passes back only its own share."""
    net = nn.CellList(
        [
            Formula(lambda x: x * x + x),
            Formula(lambda x: ops.split(x * 3, 1)),
            Doubling(),
            Formula(lambda x: (x * 1).mul_(5)),
        ]
    )

    def loss(x):
        x = x * 1
        return (
            net[0](x).sum() + net[0](x).sum() + net[1](x)[1].sum() + (net[2](x) + net[3](x)).sum()
        )

    with recorded("dump", "mix", net):
        return ms.grad(loss)(Tensor([1.0, 2.0])).tolist()


def recomputed():
    def train(path):
        net = seeded(nn.SequentialCell(nn.Dense(8, 8), Block()))
        net[1].recompute()
        with recorded(path, "mix", net) if path else contextlib.nullcontext():
            x = Tensor(normal(2, 8))
            return bits(ms.grad(lambda: net(x).sum(), None, net.trainable_params())())

    return [train(None), train("dump")]


def wrapped():
    def train(path):
        net = seeded(Small())
        optimizer = nn.Momentum(net.trainable_params(), 0.1, 0.9)
        step = nn.TrainOneStepCell(nn.WithLossCell(net, nn.MSELoss()), optimizer)
        with recorded(path, "mix", step) if path else contextlib.nullcontext():
            step(Tensor(normal(2, 2)), Tensor(normal(2, 2)))
        step(Tensor(normal(2, 2)), Tensor(normal(2, 2)))
        return bits(net.trainable_params())

    return [train("dump"), train(None)]


def model_train():
    net = Small()
    debugger = PrecisionDebugger(dump_path="dump", level="L0", step=[1])

    class Dump(ms.Callback):
        def on_train_step_begin(self, run_context):
            debugger.start(net)

        def on_train_step_end(self, run_context):
            debugger.stop()
            debugger.step()

    model = ms.Model(net, nn.MSELoss(), nn.Momentum(net.trainable_params(), 0.1, 0.9))
    model.train(1, dataset(), callbacks=[Dump()], dataset_sink_mode=False)


def calls():
    x = Tensor(normal(2, 2))
    with recorded("dump", "L1"):
        tanh(x)
        mint.nn.functional.relu(x)
        ops.softmax(x, axis=0)
        ops.Mul()(x, 2 - x)
        nn.Dense(2, 2, "ones", has_bias=False)(x.to(ms.float32))
        loader = threading.Thread(target=lambda: ops.exp(x))
        loader.start()
        loader.join()


def dtypes():
    large = normal(300, 250)
    tensors = {
        "bfloat16": Tensor([[1.5, -2], [3, 4]]).astype(ms.bfloat16).T,
        "float16": Tensor(np.full(3, 60000, np.float16)),
        "int": Tensor([1, 2, 6]),
        "bool": Tensor([True, False]),
        "empty": ops.zeros((0, 3)),
        "scalar": Tensor(-2.0),
        "nan": Tensor(np.append(large, np.float32("nan"))),
        "huge": Tensor(large * np.float32(1e30)),
        "transposed": Tensor(large).T,
        "mask": Tensor(np.float32([0, -np.inf, 0])),
    }
    net = nn.SequentialCell(Formula(lambda _: tensors))
    with recorded("dump", "L0", net, task="tensor", summary_mode="md5"):
        net(None)


def cleaned():
    net = nn.SequentialCell(nn.Dense(2, 2), Formula(lambda x: ops.matmul(x, None)))
    places = [ops, mint, mint.nn.functional, Tensor, nn.Cell, ops.Primitive, ops.MatMul]

    def state():
        return [dict(vars(each)) for each in [*places, sys.modules[__name__]]]

    before = state()
    with contextlib.suppress(Exception), recorded("dump", "mix", net):
        ms.grad(net[0], None, net.trainable_params())(Tensor(normal(2, 2)))
        during = state()
        net(Tensor(normal(2, 2)))

    def changed(now):
        pairs = zip(before, now, strict=True)
        return [k for old, new in pairs for k in {*old, *new} if old.get(k) is not new.get(k)]

    return {"during": changed(during), "after": changed(state()), "hooks": net[0].weight.hooks()}


@ms.jit
def fused(x):
    return ops.exp(x) + tanh(x).sum()


def compiled():
    with recorded("dump", "L1"):
        return ops.neg(fused(Tensor([0.0]))).tolist()


def failing():
    """The kernel fails on another thread, after the call has returned."""
    with recorded("dump", "L1"), contextlib.suppress(RuntimeError):
        ops.gather(Tensor([1.0]), Tensor([5]), 0).asnumpy()
        return "swallowed"
    return "raised"


def graph_mode():
    ms.set_context(mode=ms.GRAPH_MODE)
    try:
        with recorded("dump", "L0", Small()):
            pass
    finally:
        ms.set_context(mode=ms.PYNATIVE_MODE)


def seeds():
    drawn = []
    for seed in (1, 1, 2):
        seed_all(seed, mode=True, rm_dropout=True)
        drawn.append(bits([nn.Dense(2, 2).weight, ops.rand(2)]))
    ones = ops.ones(8)
    return drawn, (nn.Dropout(p=0.5).set_train()(ones) * ops.dropout(ones, 0.5)).tolist()


def main(root):
    results = {}
    said = BufferingHandler(1000)
    logging.getLogger("tb_plugin_msinsight.collector").addHandler(said)
    jobs = [configured, residual, branches, recomputed, wrapped, model_train, calls, dtypes]
    for job in [*jobs, compiled, cleaned, failing, graph_mode, seeds]:
        (root / job.__name__).mkdir()
        os.chdir(root / job.__name__)
        try:
            outcome = {"returned": job()}
        except Exception:  # noqa: BLE001 - the test of this job shows it
            outcome = {"error": traceback.format_exc()}
        results[job.__name__] = {**outcome, "warnings": [r.getMessage() for r in said.buffer]}
        said.flush()
    (root / "results.json").write_text(json.dumps(results, indent=1))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
