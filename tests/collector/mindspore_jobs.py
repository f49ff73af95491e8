"""Real MindSpore jobs, all in one process. Each records into the directory of its name.

Usage: mindspore_jobs.py DIRECTORY graph|pynative. What each job returned, printed and was warned of
is saved in results.json.
"""

import contextlib
import hashlib
import io
import json
import logging
import multiprocessing
import random
import runpy
import sys
import traceback
from pathlib import Path

from tb_plugin_msinsight.collector import LossMonitor, SummaryCollector, SummaryRecord, TimeMonitor

# isort: split
import mindspore as ms
import numpy as np
from mindspore import nn, ops
from mindspore.ops.operations import debug_ops
from mindspore.train import lineage_pb2, summary_pb2
from mindspore.train.summary import summary_record

from tb_plugin_msinsight.formats.framing import OVERHEAD, payload_length, unframe

NO_GRAPH = {"collect_graph": False}


def first_of(matrix):
    """Under NumPy 2, MindSpore cannot index a tensor with an int in PyNative mode."""
    return ops.ReduceSum()(ops.Slice()(matrix, (0, 0), (1, 1)))


def get_past_numpy_import():
    """Under NumPy 2, the first eager tensor method of a process fails, and later ones work."""
    with contextlib.suppress(SystemError):
        ms.Tensor([1.0]).reshape(1, 1)


class LeNet5(nn.Cell):
    def __init__(self):
        super().__init__()
        self.conv1 = nn.Conv2d(1, 6, 5, pad_mode="valid")
        self.conv2 = nn.Conv2d(6, 16, 5, pad_mode="valid")
        self.fc1, self.fc2, self.fc3 = nn.Dense(400, 120), nn.Dense(120, 84), nn.Dense(84, 10)
        self.pool, self.flatten = nn.MaxPool2d(2, 2), ops.Flatten()
        self.image, self.histogram = ops.ImageSummary(), ops.HistogramSummary()
        self.tensor, self.scalar = ops.TensorSummary(), ops.ScalarSummary()

    def construct(self, x):
        self.image("image", x)
        x = self.conv1(x)
        self.histogram("histogram", x)
        x = self.pool(ops.relu(self.conv2(self.pool(ops.relu(x)))))
        x = self.fc3(ops.relu(self.fc2(ops.relu(self.fc1(self.flatten(x))))))
        self.tensor("tensor", x)
        self.scalar("scalar", first_of(x))
        return x


class Small(nn.Cell):
    def __init__(self):
        super().__init__()
        self.fc, self.scalar = nn.Dense(4, 10), ops.ScalarSummary()

    def construct(self, x):
        self.scalar("first_input", first_of(x))
        return self.fc(x)


def data(shape, batches=5, size=2, poisoned=None):
    """The first input of each batch is the batch's number."""
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(batches * size, *shape)).astype(np.float32)
    inputs.reshape(batches, -1)[:, 0] = np.arange(1, batches + 1)
    if poisoned:
        inputs[(poisoned - 1) * size] = np.nan
    labels = np.eye(10, dtype=np.float32)[rng.integers(10, size=len(inputs))]
    rows = list(zip(inputs, labels, strict=True))
    source = ms.dataset.GeneratorDataset(rows, ["x", "y"], shuffle=False)
    return source.map(ms.dataset.transforms.TypeCast(ms.float32), "x").batch(size)


def model_of(make_network, optimizer=lambda net: nn.Momentum(net.trainable_params(), 0.01, 0.9)):
    ms.set_seed(1)
    network = make_network()
    loss = nn.SoftmaxCrossEntropyWithLogits(reduction="mean")
    return ms.Model(network, loss, optimizer(network), metrics={"accuracy", "loss"})


def acceptance(out):
    get_past_numpy_import()
    model, images = model_of(LeNet5), (1, 32, 32)
    custom = {"width": 3, "decay": 0.5, "note": "数据"}
    collector = SummaryCollector(out, collect_freq=2, custom_lineage_data=custom)
    model.train(1, data(images, size=10), callbacks=[collector])
    metrics = model.eval(data(images, size=10), callbacks=[collector])
    return {name: float(value) for name, value in metrics.items()}


def theirs(out):
    collector = ms.SummaryCollector(
        str(out),
        collect_freq=2,
        collect_specified_data={"collect_landscape": None},
        custom_lineage_data={"width": 3, "decay": 0.5, "note": "数据"},
    )
    model_of(LeNet5).train(1, data((1, 32, 32), size=10), callbacks=[collector])


def undisturbed(out):
    def network():
        layers = nn.Dense(4, 8), nn.BatchNorm1d(8), nn.Dropout(p=0.5), nn.Dense(8, 10)
        return nn.SequentialCell(*layers)

    def optimizer(net):
        return nn.SGD(net.trainable_params(), nn.ExponentialDecayLR(0.1, 0.5, 1))

    def train(digest, recorded):
        get_past_numpy_import()
        random.seed(1)
        ms.manual_seed(1)
        model = model_of(network, optimizer)
        model.train(1, data((4,)), callbacks=[SummaryCollector(out, 1)] if recorded else [])
        state = [each.asnumpy() for each in model.train_network.get_parameters()]
        state += [ms.get_rng_state().asnumpy(), np.random.rand(1), np.array(random.random())]  # noqa: NPY002
        digest.value = hashlib.md5(b"".join(each.tobytes() for each in state)).hexdigest().encode()

    # Dropout's kernel outlives a network, so each training gets a process that has run nothing.
    forking = multiprocessing.get_context("fork")
    digests = [forking.Array("c", 33) for _ in range(2)]
    for recorded, digest in enumerate(digests):
        child = forking.Process(target=train, args=(digest, recorded))
        child.start()
        child.join()
        assert child.exitcode == 0
    return [digest.value.decode() for digest in digests]


def fit(out):
    class Counting(SummaryCollector):
        steps = 0

        def step_end(self, run_context):
            self.steps += 1
            super().step_end(run_context)

    first = SummaryCollector(out / "first", 5, collect_specified_data=NO_GRAPH)
    second = Counting(out / "second", 1, collect_specified_data=NO_GRAPH)
    callbacks = [first, second, LossMonitor(5), TimeMonitor(data_time=True)]
    model_of(Small).fit(2, data((4,)), data((4,), batches=7), callbacks=callbacks)
    return {"steps": second.steps, "left": len(debug_ops.SUMMARY_TENSOR_CACHE)}


def resumed(out):
    model = model_of(Small)
    collector = SummaryCollector(out, 5, collect_specified_data=NO_GRAPH)
    model.train(1, data((4,)), callbacks=collector, dataset_sink_mode=True)
    model.eval(data((4,)), callbacks=collector)
    model.train(3, data((4,)), callbacks=collector, initial_epoch=1)


def diverged(out):
    callbacks = [LossMonitor(0), SummaryCollector(out, 10, collect_specified_data=NO_GRAPH)]
    try:
        model_of(Small).train(1, data((4,), poisoned=3), callbacks=callbacks)
    except ValueError as error:
        return str(error)
    return None


def groups(out):
    ms.set_seed(1)
    network = Small()
    rates = [{"params": [network.fc.weight], "lr": [5.0, 4.0, 3.0, 2.0, 1.0]}]
    optimizer = nn.Adam([*rates, {"params": [network.fc.bias]}], 0.25)
    wrapped = nn.TrainOneStepCell(nn.WithLossCell(network, nn.MSELoss()), optimizer)
    only = {**NO_GRAPH, "histogram_regular": ".*bias"}
    ms.Model(wrapped).train(1, data((4,)), SummaryCollector(out, 1, collect_specified_data=only))


def by_hand(out):
    network = Small()
    with SummaryRecord(out, network=network) as record:
        for step in 1, 2, 3:
            network(ms.Tensor(np.full((2, 4), step, np.float32)))
            record.record(step)
        record.set_mode("eval")
        network(ms.Tensor(np.full((2, 4), 9, np.float32)))
        record.set_mode("train")
        for plugin in "scalar", "histogram", "tensor":
            record.add_value(plugin, "narrow", ms.Tensor(1.5, ms.bfloat16))
        record.add_value("image", "narrow", ms.Tensor(np.ones((1, 3, 2, 2)), ms.bfloat16))
        record.add_value("eval_lineage", "", lineage_pb2.EvaluationLineage(metric="{}"))
        record.record(4)


def without_private_functions(out):
    kept = summary_record._get_summary_tensor_data
    del summary_record._get_summary_tensor_data
    try:
        collector = SummaryCollector(out, 1, collect_specified_data=NO_GRAPH)
        model_of(Small).train(1, data((4,)), callbacks=collector)
    finally:
        summary_record._get_summary_tensor_data = kept
        debug_ops.SUMMARY_TENSOR_CACHE.clear()


def example(out):
    sys.argv = ["mindspore_lenet.py", str(out)]
    runpy.run_path(str(Path(__file__).parents[2] / "examples" / sys.argv[0]), run_name="__main__")


def parsed_by_mindspore(out):
    """How many records its own classes found complete, and how many there are."""
    complete = []
    for path in out.parent.rglob("*.out.events.summary.*"):
        kind = lineage_pb2.LineageEvent if path.name.endswith("_lineage") else summary_pb2.Event
        rest = path.read_bytes()
        while rest:
            end = payload_length(rest) + OVERHEAD
            complete.append(kind.FromString(unframe(rest[:end])).IsInitialized())
            rest = rest[end:]
    return [sum(complete), len(complete)]


def run(job, out):
    warnings, printed = io.StringIO(), io.StringIO()
    handler = logging.StreamHandler(warnings)
    handler.setLevel(logging.WARNING)
    loggers = logging.getLogger("tb_plugin_msinsight"), ms.log._get_logger()
    for logger in loggers:
        logger.addHandler(handler)
    try:
        with contextlib.redirect_stdout(printed):
            outcome = {"returned": job(out)}
    except Exception:  # noqa: BLE001 - the test of this job shows it
        outcome = {"error": traceback.format_exc()}
    for logger in loggers:
        logger.removeHandler(handler)
    return {**outcome, "printed": printed.getvalue(), "warnings": warnings.getvalue().splitlines()}


def main(root, mode):
    ms.set_context(mode=ms.GRAPH_MODE if mode == "graph" else ms.PYNATIVE_MODE)
    jobs = [undisturbed, acceptance, fit, by_hand]
    if mode == "pynative":
        jobs += [resumed, diverged, groups, without_private_functions, example, theirs]
    results = {job.__name__: run(job, root / job.__name__) for job in [*jobs, parsed_by_mindspore]}
    (root / "results.json").write_text(json.dumps(results, indent=1))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
