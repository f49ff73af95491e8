"""The profiler on PyTorch. Run by test_watch_frameworks.py."""

import json
import sys
from types import ModuleType, SimpleNamespace
from unittest import mock

import pytest
import torch
from harness import main, notices
from torch import nn

from tb_plugin_msinsight.collector import profiler
from tb_plugin_msinsight.model.trace import Role
from tests.support.captures import captures

ODD_NAME = 'loss "损失" 5%\\\n'


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.body = nn.Sequential(nn.Linear(2, 2), nn.Dropout(), nn.Tanh())

    def forward(self, x):
        return self.body[:2](x) + x


def train(after_step=lambda: None, steps=8):
    torch.manual_seed(0)
    net = Net()
    optimizer = torch.optim.SGD(net.parameters(), 0.1, 0.9)
    for x in torch.utils.data.DataLoader(torch.randn(4 * steps, 2), batch_size=4, shuffle=True):
        optimizer.zero_grad()
        with profiler.span(ODD_NAME):
            loss = net(x).square().mean()
        loss.backward()
        optimizer.step()
        after_step()
    return [weight.tolist() for weight in net.parameters()]


def into(logdir, **arguments):
    return profiler.profile(on_trace_ready=profiler.tensorboard_trace_handler(logdir), **arguments)


def check_a_loop(logdir):
    before, unprofiled = nn.Module.__call__, train()
    with into(
        logdir,
        activities=[torch.profiler.ProfilerActivity.CPU, profiler.ProfilerActivity.NPU],
        schedule=profiler.schedule(wait=1, warmup=1, active=2),
        profile_memory=True,
        record_shapes=True,
    ) as prof:
        prof.add_metadata("note", 'a "b"')
        assert train(prof.step) == unprofiled
    assert nn.Module.__call__ is before
    assert not torch.autograd._profiler_enabled()
    assert "uses no NPU" in notices.pop()
    assert "aten::addmm" in prof.key_averages().table()

    stated = json.loads(prof.traces[0].read_text())
    assert stated["insight"] == {"version": 1, "framework": "pytorch"}
    assert stated["metadata"] == {"note": 'a "b"'}
    windows = captures(logdir)
    assert [window.steps for window in windows] == [[2, 3], [6, 7]]
    for window in windows:
        assert window.profile.rank == 0
        assert window.profile.memory
        steps = window.of(Role.STEP)
        assert sum(len(window.types(step)) for step in steps) == len(window.types())
        for step in steps:
            assert window.names(Role.MODULE, step) == ["Net", "Sequential", "body.0", "body.1"]
            assert len(window.of(Role.LOADER, step)) == 1
            assert ODD_NAME in window.names(Role.SPAN, step)
        assert all("aten::addmm" in window.types(linear) for linear in window.named("body.0"))


def check_pytorchs_own_schedule_and_handler(logdir):
    with profiler.profile(
        schedule=torch.profiler.schedule(wait=0, warmup=1, active=1),
        on_trace_ready=torch.profiler.tensorboard_trace_handler(str(logdir), use_gzip=True),
    ) as prof:
        train(prof.step, steps=4)
    assert [window.steps for window in captures(logdir)] == [[1], [3]]
    assert not torch.autograd._profiler_enabled()


def check_an_exception_inside_a_module(logdir):
    def fail():
        with into(logdir, with_stack=True) as prof:
            train(prof.step, steps=2)
            Net()(torch.ones(3))

    before = nn.Module.__call__
    with pytest.raises(RuntimeError, match="shapes"):
        fail()
    [window] = captures(logdir)
    assert window.steps == [0, 1]
    called = window.names(Role.MODULE, *window.named("Unfinished step"))
    assert [name.rpartition(".")[2] for name in called[1:]] == ["Sequential", "0"]
    assert nn.Module.__call__ is before


def check_a_compiled_model_is_not_compiled_again(logdir):
    graphs = []

    def backend(graph, _):
        graphs.append(graph)
        return graph.forward

    model = torch.compile(Net(), backend=backend, fullgraph=True)
    with into(logdir, schedule=profiler.schedule(wait=1, active=1)) as prof:
        for _ in range(3):
            model(torch.ones(4, 2))
            prof.step()
    assert len(graphs) == 1
    [window] = captures(logdir)
    assert "aten::addmm" in window.types(window.of(Role.MODULE)[0])


def check_pytorchs_running_profiler_is_left_alone(logdir):
    with torch.profiler.profile() as theirs, into(logdir) as prof:
        train(prof.step, steps=1)
    assert "already running" in notices.pop()
    assert "aten::addmm" in theirs.key_averages().table()
    assert "body.0" in captures(logdir)[0].names(Role.MODULE)


def check_the_framework_is_found_among_two(logdir):
    unused = ModuleType("mindspore")
    unused.nn = SimpleNamespace(Cell=type("Cell", (), {}))
    with mock.patch.dict(sys.modules, mindspore=unused), into(logdir) as prof:
        train(prof.step, steps=1)
    assert captures(logdir)[0].profile.framework == "pytorch"


if __name__ == "__main__":
    torch.set_num_threads(1)
    main(globals())
