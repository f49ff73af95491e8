"""The profiler on MindSpore. Run by test_watch_frameworks.py."""

import inspect
import json
import os
import runpy
import sys
from pathlib import Path
from unittest import mock

import mindspore as ms
import numpy as np
import pytest
from harness import main, notices
from mindspore import dataset, mint, nn
from mindspore.dataset.engine.iterators import Iterator

from tb_plugin_msinsight.collector import profiler
from tb_plugin_msinsight.collector.profiler import mindspore as adapter
from tb_plugin_msinsight.collector.profiler.options import EXPERIMENTAL
from tb_plugin_msinsight.model.trace import Role
from tests.support.captures import captures

POINTS = np.random.default_rng(0).normal(size=(9, 4, 2)).astype(np.float32)


class Net(nn.Cell):
    def __init__(self):
        super().__init__()
        self.body = nn.SequentialCell(nn.Dense(2, 2, weight_init="ones", bias_init="zeros"))

    def construct(self, x):
        return mint.add(self.body(x), x)


def train(after_step=lambda: None, steps=9):
    net, criterion = Net(), nn.MSELoss()
    optimizer = nn.Momentum(net.trainable_params(), 0.01, 0.9)
    gradients = ms.value_and_grad(lambda x, y: criterion(net(x), y), None, optimizer.parameters)
    pairs = [(x, -x) for x in POINTS[:steps]]
    for x, y in dataset.GeneratorDataset(pairs, ["x", "y"], shuffle=False):
        optimizer(gradients(x, y)[1])
        after_step()
    return [weight.asnumpy().tolist() for weight in net.trainable_params()]


def into(logdir, **arguments):
    return profiler.profile(on_trace_ready=profiler.tensorboard_trace_handler(logdir), **arguments)


def check_the_interface_is_mindspores(_):
    def defaults(function):
        parameters = inspect.signature(function).parameters.values()
        return [(p.name, getattr(p.default, "name", p.default)) for p in parameters]

    theirs = ms.profiler
    for name in theirs.__all__:
        assert getattr(profiler, name)
    for name in ("profile", "schedule", "tensorboard_trace_handler", "_ExperimentalConfig"):
        expected = defaults(getattr(theirs, name))
        assert defaults(getattr(profiler, name))[: len(expected)] == expected
    for name in ("mark", "range_start", "range_end"):
        assert defaults(getattr(profiler.mstx, name)) == defaults(getattr(theirs.mstx, name))
    for name in ("ProfilerActivity", "ProfilerLevel", "AicoreMetrics", "ExportType", "HostSystem"):
        ours, expected = getattr(profiler, name), getattr(theirs, name)
        assert {m.name: m.value for m in ours} == {m.name: m.value for m in expected}
    plan = {"wait": 2, "warmup": 1, "active": 3, "repeat": 2, "skip_first": 3}
    ours, expected = profiler.schedule(**plan), theirs.schedule(**plan)
    assert [ours(n).name for n in range(20)] == [expected(n).name for n in range(20)]


def check_a_pynative_loop(logdir):
    before, unprofiled = (nn.Cell.__call__, Iterator.__next__), train()
    with into(
        logdir,
        activities=[ms.profiler.ProfilerActivity.CPU, profiler.ProfilerActivity.NPU],
        schedule=profiler.schedule(wait=1, warmup=1, active=2, repeat=2, skip_first=1),
        profile_memory=True,
        record_shapes=True,
        experimental_config=profiler._ExperimentalConfig(
            ms.profiler.ProfilerLevel.Level1, profiler.AicoreMetrics.AiCoreNone, mstx=True
        ),
    ) as prof:
        assert train(prof.step) == unprofiled
    assert (nn.Cell.__call__, Iterator.__next__) == before
    assert "uses no NPU. The CPU is still profiled" in notices.pop()

    windows = captures(logdir)
    assert [window.steps for window in windows] == [[3, 4], [7, 8]]
    for window in windows:
        assert window.profile.framework == "mindspore"
        steps = window.of(Role.STEP)
        assert sum(len(window.types(step)) for step in steps) == len(window.types())
        for step in steps:
            assert window.names(Role.MODULE, step) == ["Net", "body", "body.0", "MSELoss"]
            assert len(window.of(Role.LOADER, step)) == 1
            assert window.types(step).count("ApplyMomentum") == 2
        for dense in window.named("body.0"):
            assert window.types(dense) == ["MatMul", "BiasAdd"]
            assert "[4, 2]" in window.of(Role.OPERATOR, dense)[1].label.shapes
        [memory] = window.profile.memory
        assert steps[0].start <= memory.times_us[0] < memory.times_us[-1]
        assert memory.allocated.max() > memory.allocated.min() > 0
        assert not memory.users
    assert not Path("data").exists()


def check_graph_mode(logdir):
    def losses(after_step):
        net = Net()
        optimizer = nn.Momentum(net.trainable_params(), 0.01, 0.9)
        one_step = nn.TrainOneStepCell(nn.WithLossCell(net, nn.MSELoss()), optimizer)
        for x in map(ms.Tensor, POINTS[:3]):
            yield one_step(x, x).asnumpy().tolist()
            after_step()

    ms.set_context(mode=ms.GRAPH_MODE)
    try:
        with into(logdir) as prof:
            profiled = list(losses(prof.step))
        assert profiled == list(losses(lambda: None))
    finally:
        ms.set_context(mode=ms.PYNATIVE_MODE)
    [window] = captures(logdir)
    assert window.steps == [0, 1, 2]
    for step in window.of(Role.STEP):
        assert "TrainOneStepCell" in window.names(Role.MODULE, step)
        assert window.types(step).count("ApplyMomentum") == 2
    assert any("Dense" in event.label.scope for event in window.of(Role.OPERATOR))


def check_an_exception_leaves_the_finished_steps(logdir):
    def step_or_fail():
        if prof.step_num == 2:
            raise KeyError("mine")
        prof.step()

    before = nn.Cell.__call__
    with pytest.raises(KeyError, match="mine"), into(logdir) as prof:
        train(step_or_fail)
    [window] = captures(logdir)
    assert window.steps == [0, 1]
    assert "ApplyMomentum" in window.types(*window.named("Unfinished step"))
    assert nn.Cell.__call__ is before


def check_a_queued_operators_error_is_not_swallowed(logdir):
    class Lookup(nn.Cell):
        def construct(self, x):
            return ms.ops.gather(x, ms.Tensor([99]), 0)

    with pytest.raises((RuntimeError, ValueError), match="Gather"), into(logdir):
        Lookup()(ms.Tensor(POINTS))
    assert captures(logdir)[0].names(Role.MODULE) == ["Lookup"]


def check_stopping_in_the_warm_up_frees_the_profiler(logdir):
    with into(logdir, schedule=profiler.schedule(wait=0, warmup=5, active=1)) as prof:
        train(prof.step, steps=1)
    assert "before any active step" in notices.pop()
    older = profiler.Profiler(output_path=str(logdir), data_simplification=False)
    train(steps=1)
    older.analyse()
    [window] = captures(logdir)
    assert "MatMul" in window.types()


def check_mindspores_own_schedule_and_handler(logdir):
    with profiler.profile(
        schedule=ms.profiler.schedule(wait=0, warmup=0, active=2),
        on_trace_ready=ms.profiler.tensorboard_trace_handler(str(logdir)),
        experimental_config=ms.profiler._ExperimentalConfig(mstx=True),
    ) as prof:
        train(prof.step, steps=4)
    assert [window.steps for window in captures(logdir)] == [[0, 1], [2, 3]]


def check_on_a_device_the_vendors_output_is_kept(logdir):
    """With the CPU standing in for an NPU, as far as it can."""
    config = profiler._ExperimentalConfig(profiler.ProfilerLevel.Level1, l2_cache=True)
    with (
        mock.patch.dict(adapter._DEVICES, CPU=profiler.ProfilerActivity.NPU),
        mock.patch.object(ms.profiler, "profile", wraps=ms.profiler.profile) as theirs,
        into(logdir, experimental_config=config) as prof,
    ):
        prof.add_metadata("job", "seven")
        train(prof.step, steps=2)
    passed = theirs.call_args.kwargs
    assert ms.profiler.ProfilerActivity.NPU in passed["activities"]
    stated = [getattr(passed["experimental_config"], name) for name in EXPERIMENTAL[:3]]
    assert stated == [ms.profiler.ProfilerLevel.Level1, ms.profiler.AicoreMetrics.AiCoreNone, True]
    assert list(logdir.glob("*_ascend_ms/ASCEND_PROFILER_OUTPUT/trace_view.json"))
    [trace] = logdir.glob("*.pt.trace.json")
    assert json.loads(trace.read_text())["metadata"] == {"job": "seven"}


def check_the_example(logdir):
    example = Path(__file__).parents[3] / "examples" / "mindspore_profile.py"
    with mock.patch.object(sys, "argv", ["", str(logdir)]), mock.patch.dict(os.environ, RANK="3"):
        runpy.run_path(str(example))
    [window] = captures(logdir)
    assert (window.profile.rank, window.steps) == (3, [2, 3, 4, 5, 6])
    assert all("AddExt" in window.types(span) for span in window.named("gradients"))
    assert len(window.named("gradients")) == len(window.named("fc")) == 5


if __name__ == "__main__":
    main(globals())
