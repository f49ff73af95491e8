import copy
from contextlib import nullcontext

import mindspore as ms
import numpy as np
import pytest
from harness import main, notices, read, run_example, steps, values
from mindspore import amp, nn
from mindspore.experimental import optim
from pytest import approx  # noqa: PT013

from tb_plugin_msinsight.collector import watch
from tests.support.steptimes import phases, recorded

X = ms.Tensor(np.linspace(-1, 1, 24, dtype=np.float32).reshape(6, 4))


class Net(nn.Cell):
    def __init__(self):
        super().__init__()
        self.fc = nn.Dense(4, 3, weight_init=ms.Tensor(np.eye(3, 4, dtype=np.float32)), bias_init=1)
        self.norm = nn.BatchNorm2d(3)

    def construct(self, x):
        return self.norm(self.fc(x).unsqueeze(2).unsqueeze(3)).mean(axis=0) + self.fc(x)


def make(scale=1.0, **settings):
    net = Net().set_train()
    optimizer = nn.SGD(net.trainable_params(), **{"learning_rate": 0.125} | settings)

    def loss(x):
        return (net(x) ** 2).mean() * scale

    return net, optimizer, ms.value_and_grad(loss, None, optimizer.parameters)


def total(grads):
    return np.linalg.norm(np.concatenate([grad.asnumpy().ravel() for grad in grads]))


def has_graph(logdir):
    return any(b"fc.weight" in path.read_bytes() for path in logdir.glob("*_MS*"))


def check_pynative_is_recorded_and_unchanged(logdir):
    def outcome(watching):
        net, optimizer, differentiate = make(learning_rate=[0.5, 0.25, 0.125])
        norms = []
        with watch(net, optimizer, logdir) if watching else nullcontext() as run:
            for _ in range(3):
                loss, grads = differentiate(X)
                norms.append(total(grads))
                if watching:
                    run.log(before=loss)
                optimizer(grads)
                net(X)
                if watching:
                    run.log(after=loss)
            assert "msinsight" not in repr([vars(net), vars(optimizer)])
            copy.deepcopy(net)(X)
        return norms, [each.asnumpy().tobytes() for each in net.get_parameters()]

    norms, weights = outcome(True)
    assert (norms, weights) == outcome(False)
    found = read(logdir)
    assert steps(found, "before") == steps(found, "after") == [1, 2, 3]
    assert values(found, "grad_norm") == approx(norms)
    assert values(found, "weight_norm/fc.weight")[0] == approx(3**0.5)
    assert values(found, "learning_rate") == [0.5, 0.25, 0.125]
    speed = found.scalars["throughput/steps_per_second"].values
    assert values(found, "throughput/samples_per_second") == approx(6 * speed)
    assert found.histograms["gradients/fc.weight"][0].count == 12
    assert has_graph(logdir)
    assert "__call__" not in vars(Net)


def check_step_times(logdir):
    net, optimizer, differentiate = make()
    rows = ms.dataset.NumpySlicesDataset(np.ones((12, 4), np.float32), ["x"]).batch(6)
    with watch(net, optimizer, logdir, graph=False):
        for (batch,) in rows.create_tuple_iterator(num_epochs=1):
            optimizer(differentiate(batch)[1])
    assert list(phases(logdir)) == ["data", "fp_and_bp", "optimizer", "other"]
    assert recorded(logdir).steps.numbers.tolist() == [1, 2]


def check_loss_scaling(logdir):
    expected = total(make()[2](X)[1])
    net, optimizer, differentiate = make(1024.0, loss_scale=1024.0)
    with watch(net, optimizer, logdir / "fixed", graph=False):
        optimizer(differentiate(X)[1])
    net, optimizer, differentiate = make(1024.0)
    scaler = amp.StaticLossScaler(1024.0)
    with watch(net, optimizer, logdir / "scaler", graph=False):
        for factor in (np.inf, 1.0):
            grads = scaler.unscale(differentiate(X * factor)[1])
            if np.isfinite(total(grads)):
                optimizer(grads)
    for name in ("fixed", "scaler"):
        assert values(read(logdir, name), "grad_norm") == approx([expected], rel=1e-5)


def compiled_step(differentiate, optimizer):
    @ms.jit
    def step(x):
        loss, grads = differentiate(x)
        optimizer(grads)
        return loss, grads

    return step


def check_jit(logdir):
    for name in ("bare", "helped"):
        net, optimizer, differentiate = make(learning_rate=[0.5, 0.25, 0.125])

        step, helped = compiled_step(differentiate, optimizer), name == "helped"
        with watch(net, optimizer, logdir / name, inputs=X if helped else None) as run:
            for _ in range(3):
                loss, grads = step(X)
                if helped:
                    run.count_samples(6)
                    run.step(grads)
                run.log(loss=loss)
        found = read(logdir, name)
        assert steps(found, "loss") == steps(found, "weight_norm/fc.bias") == [1, 2, 3]
        assert values(found, "learning_rate") == [0.5, 0.25, 0.125]
        assert list(recorded(logdir / name).steps.columns) == ["duration_us"]
        if helped:
            assert values(found, "grad_norm")[-1] == approx(total(grads))
            assert has_graph(logdir / name)
        else:
            assert "run.step(grads)" in notices.pop()


def check_groups_and_half_precision(logdir):
    net = Net()
    net.f16 = ms.Parameter(ms.Tensor(np.full(100, 6e4), ms.float16), requires_grad=False)
    net.large = ms.Parameter(ms.Tensor(np.ones((2048, 1024), np.float32)), requires_grad=False)
    for name, kind, rate in (("nn", nn.SGD, "learning_rate"), ("torch-like", optim.SGD, "lr")):
        groups = [{"params": net.fc.trainable_params(), "lr": 0.5}]
        groups.append({"params": net.norm.trainable_params()})
        optimizer = kind(groups, **{rate: 0.25})
        with watch(net, optimizer, logdir / name, graph=False) as run:
            optimizer(ms.grad(lambda x: net(x).mean(), None, optimizer.parameters)(X))
            with pytest.raises(ValueError, match="1 gradients for 4"):
                run.step([X])
        found = {tag: series.values[0] for tag, series in read(logdir, name).scalars.items()}
        rates = {tag: value for tag, value in found.items() if tag.startswith("learning_rate")}
        assert rates == {"learning_rate/group_0": 0.5, "learning_rate/group_1": 0.25}
        assert found["weight_norm/f16"] == 6e5
        assert read(logdir, name).histograms["weights/large"][0].count == 699_051
    with watch(net.fc, None, logdir / "bfloat16", graph=False) as run:
        run.count_samples(1)
        run.step([ms.ops.ones(4).astype(ms.bfloat16)] * 2)
    assert values(read(logdir, "bfloat16"), "grad_norm/bias") == [2]


def check_the_example(logdir):
    losses = values(run_example("mindspore_watch.py", logdir), "loss")
    assert len(losses) == 40
    assert losses[-1] < losses[0] / 2


def check_graph_mode(logdir):
    """Comes last, as it changes the mode of the process."""
    ms.set_context(mode=ms.GRAPH_MODE)
    net, optimizer, differentiate = make()
    with watch(net, optimizer, logdir) as run:
        for _ in range(2):
            loss, grads = differentiate(X)
            optimizer(grads)
            run.log(loss=loss)
    assert steps(read(logdir), "loss") == [1, 2]
    assert values(read(logdir), "grad_norm")[1] == approx(total(grads))
    assert "inputs=" in notices.pop()


if __name__ == "__main__":
    main(globals())
