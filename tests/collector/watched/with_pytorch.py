import copy
import io
import math
import os
import random
import time
from contextlib import nullcontext
from unittest import mock

import numpy as np
import pytest
import slowed
import torch
from harness import main, notices, read, run_example, steps, values
from pytest import approx  # noqa: PT013
from torch import nn

from tb_plugin_msinsight.collector import SummaryWriter, watch
from tb_plugin_msinsight.collector.watching import torchnorms
from tests.support.steptimes import phases, recorded

X = torch.linspace(-1, 1, 24).reshape(6, 4)


def make(kind=torch.optim.SGD, **settings):
    torch.manual_seed(0)
    model = nn.Sequential(nn.Linear(4, 8), nn.BatchNorm1d(8), nn.Dropout(0.2), nn.Linear(8, 1))
    return model, kind(model.parameters(), **{"lr": 0.1} | settings)


def backward(model, factor=1.0):
    loss = model(X).square().mean() * factor
    loss.backward()
    return loss


def train(model, optimizer, count):
    for _ in range(count):
        optimizer.zero_grad()
        backward(model)
        optimizer.step()


def total(tensors):
    return math.hypot(*(each.detach().double().norm().item() for each in tensors))


def graphs():
    real = SummaryWriter.add_graph_def
    return mock.patch.object(SummaryWriter, "add_graph_def", autospec=True, side_effect=real)


def _rank(rank, logdir):
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    store = f"file://{logdir}.store"
    torch.distributed.init_process_group("gloo", init_method=store, rank=rank, world_size=2)
    model, optimizer = make()
    parallel = nn.parallel.DistributedDataParallel(model)
    # A collective of ours would hang, as the ranks record different steps.
    with watch(parallel, optimizer, logdir, every=rank + 1, graph=not rank) as run:
        for _ in range(3):
            optimizer.zero_grad()
            with parallel.no_sync():
                backward(parallel)
            run.log(loss=backward(parallel, rank + 1.0))
            optimizer.step()
    assert not notices


def check_ddp(logdir):
    """Comes first, while the process can still be forked."""
    watch(*make(), logdir.with_name("imports")).close()
    slowed.run_job(logdir, _rank)
    first, second = read(logdir), read(logdir, "rank_1")
    assert steps(first, "loss") == steps(second, "loss") == [1, 2, 3]
    assert values(first, "loss") != values(second, "loss")
    assert values(first, "grad_norm/0.weight")[:2] == values(second, "grad_norm/0.weight")


def check_a_slowed_rank_is_timed(logdir):
    """Also forks. test_watch_frameworks.py asks the command line about this job."""
    slowed.run_job(logdir)
    for place, phase in (("loader", "data"), ("forward", "forward"), ("between", "other")):
        rank = "rank_1" if slowed.SLOWED[place] else ""
        assert phases(logdir / place / "record" / rank)[phase][1:].min() >= slowed.DELAY


def check_step_times(logdir):
    model, optimizer = make()
    model[0].register_forward_hook(lambda *_: time.sleep(0.002))
    model[0].weight.register_hook(lambda _: time.sleep(0.003))
    loader = torch.utils.data.DataLoader(slowed.Rows(0.004), batch_size=4, sampler=range(16))
    patched = torch.Tensor.backward, type(loader).__iter__
    with watch(model, optimizer, logdir, start_step=10):
        for _ in range(2):
            for index, batch in enumerate(loader):
                model.train()(batch).mean().backward()
                if index % 2:
                    optimizer.step()
            model.eval()
            for batch in loader:
                with torch.no_grad():
                    model(batch)
            time.sleep(0.02)
    found, profile = phases(logdir), recorded(logdir)
    assert profile.steps.numbers.tolist() == [11, 12, 13, 14]
    for phase, least in (("data", 0.008), ("forward", 0.004), ("backward", 0.006)):
        assert found[phase].min() >= least
    assert found["optimizer"].min() > 0
    assert found["other"][2] >= 0.02
    assert float(profile.notes[0].values["seconds"]) >= 0.024
    assert (profile.framework, profile.device) == ("pytorch", "cpu")
    assert patched == (torch.Tensor.backward, type(loader).__iter__)


def check_step_times_without_a_loader(logdir):
    for name, data in (("unseen", []), ("told", ["data"])):
        model, optimizer = make(torch.optim.LBFGS, max_iter=2)
        with watch(model, optimizer, logdir / name) as run:
            with run.loading() if data else nullcontext():
                time.sleep(0.001)
            optimizer.step(lambda model=model: backward(model))
        assert list(phases(logdir / name)) == [*data, "forward", "backward", "optimizer", "other"]


def check_what_five_steps_record(logdir):
    model, _ = make()
    groups = [{"params": model[:2].parameters()}, {"params": model[3].parameters(), "lr": 0.5}]
    optimizer = torch.optim.Adam(groups, lr=0.25)
    schedule = torch.optim.lr_scheduler.ExponentialLR(optimizer, 0.5)
    grads, weights, hparams = [], [], mock.Mock()
    spy = mock.patch.object(SummaryWriter, "log_hparams", hparams)
    with graphs() as graph, spy, watch(model, optimizer, logdir, {"width": 8}) as run:
        for _ in range(5):
            optimizer.zero_grad()
            run.log("before", backward(model))
            grads.append(total(p.grad for p in model.parameters()))
            weights.append(total([model[3].weight]))
            optimizer.step()
            schedule.step()
            with torch.no_grad():
                run.log({"val": {"loss": model(X).mean()}}, note="<b>", outputs=X)
        run.log(late=1, step=40)
    found = read(logdir)
    assert graph.call_count == 1
    expected = {"width": 8, "optimizer": "Adam", "optimizer.lr": 0.25, "optimizer.eps": 1e-8}
    assert expected.items() <= hparams.call_args.args[0].items()
    for tag in ("before", "val/loss", "weight_norm", "system/cpu_percent", "system/memory_mb"):
        assert steps(found, tag) == [1, 2, 3, 4, 5], tag
    assert values(found, "grad_norm") == approx(grads)
    assert values(found, "weight_norm/3.weight") == approx(weights)
    assert values(found, "learning_rate/group_1") == [0.5 / 2**n for n in range(5)]
    speed = np.array(values(found, "throughput/steps_per_second"))
    assert values(found, "throughput/samples_per_second") == approx(6 * speed)
    assert found.histograms["gradients/0.weight"].steps.tolist() == [1, 5]
    assert found.histograms["weights/0.weight"][0].count == 32
    assert (found.histograms["outputs"][0].count, found.texts["note/text_summary"][0].text) == (
        24,
        "<b>",
    )
    assert (steps(found, "late"), run.dropped) == ([40], 0)


def check_nothing_changes_and_nothing_stays(logdir):
    def outcome(watching):
        model, optimizer = make(torch.optim.AdamW)
        random.seed(0)
        with watch(model, optimizer, logdir, histograms_every=1) if watching else nullcontext():
            train(model, optimizer, 4)
            saved = io.BytesIO()
            torch.save(model, saved)
            assert b"msinsight" not in saved.getvalue()
            train(*copy.deepcopy((model, optimizer)), 1)
        train(model, optimizer, 1)
        assert not optimizer._optimizer_step_pre_hooks
        assert not optimizer._optimizer_step_post_hooks
        state = [*model.state_dict().values(), torch.get_rng_state()]
        return [each.numpy().tobytes() for each in state], random.getstate()

    assert outcome(True) == outcome(False)
    assert "__call__" not in vars(nn.Sequential)
    assert steps(read(logdir), "grad_norm") == [1, 2, 3, 4]


def check_accumulation_after_a_resume(logdir):
    model, optimizer = make()
    spy = mock.patch.object(torchnorms, "norms", wraps=torchnorms.norms)
    with spy as norms, watch(model, optimizer, logdir, start_step=100, every=3) as run:
        for batch in range(12):
            loss = backward(model)
            if batch % 3 == 2:
                optimizer.step()
                optimizer.zero_grad()
            run.log(loss=loss)
    found = read(logdir)
    assert steps(found, "loss") == [101] * 3 + [102] * 3 + [103] * 3 + [104] * 3
    assert (steps(found, "grad_norm"), norms.call_count) == ([101, 102], 2)
    speed = np.array(values(found, "throughput/steps_per_second"))
    assert values(found, "throughput/samples_per_second") == approx(18 * speed)


def check_loss_scaling(logdir):
    model, _ = make()
    dropout_state = torch.get_rng_state()
    backward(model)
    expected = total(p.grad for p in model.parameters())
    for fused in (False, True):
        model, optimizer = make(torch.optim.Adam, fused=fused)
        scaler = torch.amp.GradScaler("cpu")
        with watch(model, optimizer, logdir / str(fused), every=100):
            for factor in (math.inf, 1.0):
                torch.set_rng_state(dropout_state)
                optimizer.zero_grad()
                scaler.scale(model(X).square().mean() * factor).backward()
                scaler.step(optimizer)
                scaler.update()
        found = read(logdir, str(fused))
        assert values(found, "grad_norm") == approx([expected], rel=1e-5)
        assert found.histograms["gradients/3.weight"][0].max <= expected
        assert all(np.isfinite(series.values).all() for series in found.scalars.values())


def check_divergence_is_recorded(logdir):
    model, optimizer = make()
    with watch(model, optimizer, logdir):
        backward(model, math.nan)
        optimizer.step()
    assert math.isnan(values(read(logdir), "grad_norm/3.bias")[0])


def check_closures(logdir):
    model, optimizer = make(torch.optim.LBFGS, max_iter=3)
    seen, expected = [], []

    def closure():
        optimizer.zero_grad()
        loss = backward(model)
        seen.append(total(p.grad for p in model.parameters()))
        run.log(loss=loss)
        return loss

    with watch(model, optimizer, logdir) as run:
        for step in (lambda: optimizer.step(closure), lambda: optimizer.step(closure=closure)):
            seen.clear()
            step()
            expected.append(seen[0])
    assert values(read(logdir), "grad_norm") == approx(expected)
    assert set(steps(read(logdir), "loss")) == {1, 2}


def check_odd_parameters(logdir):
    class Odd(nn.Module):
        def __init__(self):
            super().__init__()
            self.module = nn.Embedding(5, 2, sparse=True)
            self.frozen = nn.Parameter(torch.ones(4), requires_grad=False)
            self.unused = nn.Parameter(torch.ones(1))
            self.empty = nn.Parameter(torch.ones(0))
            self.f16 = nn.Parameter(torch.full((100,), 6e4, dtype=torch.float16))
            self.bf16 = nn.Parameter(torch.full((4,), 2.0**100, dtype=torch.bfloat16))
            self.wave = nn.Parameter(torch.tensor([3 + 4j]))

        def forward(self, ids):
            return self.module(ids).sum() + self.f16.float().sum() * 1e4 + self.bf16.sum()

    model = Odd()
    optimizer = torch.optim.SGD(model.parameters(), lr=0)
    with watch(model, optimizer, logdir):
        model(torch.tensor([1, 1, 1])).backward()
        optimizer.step()
    found = {tag: series.values[0] for tag, series in read(logdir).scalars.items()}
    weights = {"frozen": 2, "f16": 6e5, "bf16": 2.0**101, "wave": 5, "empty": 0}
    assert {name: found[f"weight_norm/{name}"] for name in weights} == approx(weights)
    grads = {tag[10:]: value for tag, value in found.items() if tag.startswith("grad_norm/")}
    assert grads == approx({"module.weight": 18**0.5, "f16": 1e5, "bf16": 2})


def check_two_optimizers_share_a_step(logdir):
    model, _ = make()
    optimizers = [torch.optim.SGD(part.parameters(), lr=0.1) for part in (model[0], model[3])]
    with watch(model, optimizers, logdir) as run:
        for _ in range(3):
            for index, optimizer in enumerate(optimizers):
                model.zero_grad()
                run.log(f"loss_{index}", backward(model))
                optimizer.step()
    found = read(logdir)
    for tag in ("loss_0", "loss_1", "grad_norm", "weight_norm", "learning_rate_1"):
        assert steps(found, tag) == [1, 2, 3], tag
    layers = [values(found, tag)[0] for tag in found.scalars if tag.startswith("grad_norm/")]
    assert (len(layers), values(found, "grad_norm")[0]) == (4, approx(math.hypot(*layers)))


def check_without_an_optimizer(logdir):
    for name in ("log", "step"):
        model, _ = make()
        with watch(model, None, logdir / name) as run:
            for _ in range(3):
                run.log(loss=backward(model))
                run.log(other=1)
                if name == "step":
                    run.step()
        found = read(logdir, name)
        assert steps(found, "loss") == steps(found, "other") == [1, 2, 3]
        assert steps(found, "grad_norm") == [1, 2, 3]


class Wrapping(nn.Module):
    def __init__(self, inner):
        super().__init__()
        self.inner = inner

    def forward(self, x):
        return self.inner(x)


def check_compile(logdir):
    for name in ("outer", "inner", "later", "in place", "function"):
        torch.compiler.reset()
        model, optimizer = make()
        backend = mock.Mock(side_effect=lambda graph, _: graph.forward)
        options = {"backend": lambda *args, backend=backend: backend(*args), "fullgraph": True}
        compiled = model
        if name == "in place":
            model = compiled = Wrapping(model)
            model.compile(**options)
        elif name == "function":
            compiled = torch.compile(lambda x, model=model: model(x), **options)
        elif name != "later":
            compiled = torch.compile(model, **options)
        watched = compiled if name == "outer" else model
        with graphs() as graph, watch(watched, optimizer, logdir / name):
            train(torch.compile(model, **options) if name == "later" else compiled, optimizer, 4)
        found = read(logdir, name)
        prefix = "inner." * (name == "in place")
        assert steps(found, f"grad_norm/{prefix}0.weight") == [1, 2, 3, 4], name
        assert backend.call_count == 1, name
        if name == "function":
            assert "inputs=" in notices.pop()
        else:
            assert graph.call_count == 1, name
            assert len(steps(found, "throughput/samples_per_second")) == 4, name
        assert not notices, name


def check_a_compiled_helper_stays_compiled(logdir):
    model = Wrapping(torch.compile(lambda x: x + 1, backend=lambda *_: lambda x: (x + 2,)))
    with graphs() as graph, watch(model, None, logdir):
        assert torch.equal(model(X), X + 2)
    assert graph.call_count == 1


def check_parameters_outside_the_model(logdir):
    model, optimizer = make()
    optimizer.add_param_group({"params": [extra := nn.Parameter(torch.ones(()))]})
    with watch(model, optimizer, logdir):
        extra.grad = torch.tensor(3.0)
        backward(model)
        optimizer.step()
    assert values(read(logdir), "grad_norm/optimizer.6") == [3]


def check_a_failure_costs_one_warning(logdir):
    model, optimizer = make()
    broken = mock.patch.object(torchnorms, "norms", side_effect=MemoryError("no room"))
    with broken, watch(model, optimizer, logdir):
        train(model, optimizer, 3)
    assert "no room" in notices.pop()
    assert steps(read(logdir), "learning_rate") == [1, 2, 3]


def check_an_exception_passes_through(logdir):
    model, optimizer = make()
    with pytest.raises(RuntimeError, match="shapes"), watch(model, optimizer, logdir) as run:  # noqa: PT012
        run.log(loss=1)
        model(X.T)
    assert values(read(logdir), "loss") == [1]
    assert "__call__" not in vars(nn.Sequential)


def check_wrong_arguments(logdir):
    model, optimizer = make()
    for wrong in (
        {"optimizer": "logs"},
        {"optimizer": torch.optim.lr_scheduler.StepLR(optimizer, 1)},
        {"every": -1},
        {"histograms_every": 0.5},
        {"start_step": -1},
        {"hparams": 3},
        {"logdir": 3},
        {"model": X},
    ):
        with pytest.raises((TypeError, ValueError), match=next(iter(wrong))):
            watch(**{"model": model, "logdir": logdir} | wrong)
    assert not logdir.exists()
    with watch(model, optimizer, logdir) as run:
        for args in (
            (0.5,),
            ("loss",),
            ({"a": 1}, 3),
            ({"a": 1, "b": None},),
            ({1: 1},),
            ("a", []),
        ):
            with pytest.raises((TypeError, ValueError)):
                run.log(*args)
        run.log(fine=1)
    assert list(read(logdir).scalars) == ["fine"]


def check_the_example(logdir):
    found = run_example("pytorch_watch.py", logdir)
    assert steps(found, "accuracy") == list(range(8, 81, 8))
    assert values(found, "accuracy")[-1] > 0.9


def check_a_compiled_step_with_its_backward(logdir):
    model, optimizer = make()
    batches = iter(torch.utils.data.DataLoader(X, batch_size=2))
    step = torch.compile(lambda: model(next(batches)).mean().backward(), backend="eager")
    with watch(model, optimizer, logdir, graph=False):
        for _ in range(3):
            step()
            optimizer.step()
    assert recorded(logdir).steps.numbers.tolist() == [1, 2, 3]
    assert "data" in phases(logdir)


def check_a_compiled_optimizer(logdir):
    model, optimizer = make()
    with watch(model, optimizer, logdir):
        step = torch.compile(lambda: optimizer.step(), backend="eager")  # noqa: PLW0108
        for _ in range(3):
            backward(model)
            step()
    assert steps(read(logdir), "grad_norm") == [1, 2, 3]


if __name__ == "__main__":
    torch.set_num_threads(1)
    main(globals())
