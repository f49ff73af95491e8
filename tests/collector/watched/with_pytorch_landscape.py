"""Loss landscapes of PyTorch modules."""

import copy
import io
import random
from contextlib import redirect_stderr

import numpy as np
import pytest
import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

from tb_plugin_msinsight.collector import Snapshots, loss_landscape
from tests.collector.watched import bowl
from tests.collector.watched.harness import main, notices, read

X, Y = torch.tensor(bowl.X), torch.tensor(bowl.Y)
MSE = nn.MSELoss()


def linear():
    torch.manual_seed(0)
    return nn.Linear(2, 1, bias=False)


def check_the_landscape_is_the_closed_form(logdir):
    model, weights = linear(), {}
    snapshots = Snapshots(model, logdir / "kept", limit=4)
    loader = DataLoader(TensorDataset(X, Y), batch_size=3, shuffle=True)
    for step, (x, y) in enumerate([*loader, *loader, *loader, *loader], 1):
        (gradient,) = torch.autograd.grad(MSE(model(x), y), model.weight)
        model.weight.data -= 0.1 * gradient
        snapshots.take(step)
        weights[step] = model.weight.detach().numpy().copy()
    loss_landscape(model, loader, logdir, MSE, snapshots=snapshots, size=5)
    found = bowl.landscapes(read(logdir))
    assert found["landscape_[1, 12]"].intervals == (1, 5, 9, 12)
    bowl.assert_principal(found["landscape_[1, 12]"], [weights[n] for n in (1, 5, 9, 12)])
    bowl.assert_random(found["landscape_[12]"], weights[12])
    assert len(list((logdir / "kept").iterdir())) == 3
    snapshots.clear()
    assert not list((logdir / "kept").iterdir())


def check_a_diverged_run_is_drawn_up_to_its_last_numbers(logdir):
    weights = [[[0.0, 0.0]], [[1.0, 3.0]], [[3e19, 1.0]], [[np.nan, 0.0]]]
    states = [{"state_dict": {"module.weight": torch.tensor(each)}} for each in weights]
    loss_landscape(linear(), (X, Y), logdir, MSE, snapshots=states, size=3, result=False)
    (landscape,) = bowl.landscapes(read(logdir)).values()
    assert landscape.intervals == (0, 1, 2)
    assert np.isinf(landscape.loss).any()
    assert "step 3" in notices.pop()


def check_nothing_is_left_changed(logdir):
    torch.manual_seed(0)
    layers = nn.Linear(2, 4), nn.BatchNorm1d(4), nn.Dropout(), nn.Linear(4, 1)
    model = nn.Sequential(*layers).bfloat16()
    model[3].eval()
    loader = DataLoader(TensorDataset(X.bfloat16(), Y.bfloat16()), batch_size=4, shuffle=True)
    pending = model(X.bfloat16()).sum()
    state, generator, python = (
        copy.deepcopy(model.state_dict()),
        torch.get_rng_state(),
        random.getstate(),
    )
    seen = []

    def batch_loss(model, batch):
        seen.append((batch[0].tolist(), torch.rand(1).item()))
        if len(seen) == 27:
            raise KeyboardInterrupt(random.random())
        return MSE(model(batch[0].mul_(2)), batch[1])

    options = {"batch_loss": batch_loss, "size": 3, "training": True}
    loss_landscape(model, loader, logdir, **options)
    with pytest.raises(KeyboardInterrupt):
        loss_landscape(model, loader, logdir, **options)
    assert seen[:26] == seen[:2] * 13
    assert all(torch.equal(each, state[name]) for name, each in model.state_dict().items())
    assert [layer.training for layer in model] == [True, True, True, False]
    assert torch.equal(generator, torch.get_rng_state())
    assert python == random.getstate()
    pending.backward()


def check_a_model_may_return_its_loss(logdir):
    class Own(nn.Linear):
        def forward(self, x, labels):
            return {"loss": MSE(super().forward(x), labels)}

    model, terminal = Own(2, 1, bias=False).double(), io.StringIO()
    terminal.isatty = lambda: True
    batch = {"x": X.double(), "labels": Y.double()}
    with redirect_stderr(terminal):
        landscape = loss_landscape(model, [batch], logdir, size=4, step=7)["landscape_[7]"]
    bowl.assert_random(landscape, model.weight.detach().numpy())
    assert "0/17" in terminal.getvalue()


def check_frozen_weights_are_neither_kept_nor_moved(logdir):
    model = nn.Sequential(nn.Sequential(nn.Linear(2, 2)), nn.Linear(2, 1))
    model[0].requires_grad_(False)
    snapshots = Snapshots(torch.nn.DataParallel(model))
    snapshots.take()
    assert list(snapshots.kept[0]) == ["1.weight", "1.bias"]
    model[1].bias.data += 1
    found = loss_landscape(model, (X, Y), logdir, MSE, snapshots=snapshots, size=3)
    start = MSE(model(X) - 1, Y).item()
    assert found["landscape_[0, 1]"].path[0] == pytest.approx([-1, 0, start], abs=1e-5)


def check_only_the_first_samples_count(logdir):
    model, batches = linear(), [(X[n : n + 2], Y[n : n + 2]) for n in range(0, 8, 2)]
    (landscape,) = loss_landscape(model, batches, logdir, MSE, size=3, num_samples=5).values()
    assert landscape.end_point[2] == pytest.approx(MSE(model(X[:4]), Y[:4]).item())


def check_mistakes_are_explained(logdir):
    logdir.mkdir()
    (logdir / "cut.pt").write_bytes(b"PK")
    for error, words, options in [
        (ValueError, "cut.pt cannot be read", {"snapshots": [logdir / "cut.pt"]}),
        (ValueError, "lacks 1 of the trained", {"snapshots": [{}]}),
        (ValueError, "has the shape", {"snapshots": [{"weight": torch.ones(3)}]}),
        (ValueError, "no batch", {"data": iter(())}),
        (ValueError, "between 3 and 256", {"size": 257}),
        (TypeError, "batch_loss=", {"data": [{"x": X}]}),
        (TypeError, "does not return its loss", {"data": X, "loss_fn": None}),
    ]:
        with pytest.raises(error, match=words):
            loss_landscape(linear(), logdir=logdir, **{"data": (X, Y), "loss_fn": MSE, **options})


if __name__ == "__main__":
    main(globals())
