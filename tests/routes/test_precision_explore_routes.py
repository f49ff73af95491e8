"""Watch rules, the entries of one dump, and saved tensors side by side."""

import numpy as np
import pytest

from tb_plugin_msinsight import open_logdir
from tb_plugin_msinsight.backend.analysis.precision.tensors import find_arrangement, tensor_errors
from tb_plugin_msinsight.backend.analysis.precision.watch import dump_findings
from tb_plugin_msinsight.backend.store.dumps import Dumps
from tests.support.dump_files import forward, layers, tensor, write_dump
from tests.support.routes import client

X = np.random.default_rng(0).normal(size=(4, 4)).astype(np.float32)
FC = "Module.fc.Linear.forward.0"
MASK = np.triu(np.full((4, 4), -np.inf), 1)


def measured(array, **more):
    with np.errstate(all="ignore"):
        figures = array.max(), array.min(), array.mean(), np.linalg.norm(array)
    named = dict(zip(("Max", "Min", "Mean", "Norm"), map(float, figures), strict=True))
    return tensor(shape=array.shape, **named, **more)


def network(step, out=X, passed=X, weight=None, gradient=X):
    """Healthy by default, with a zero bias, masks, and an optimizer's tiny second moments."""
    weight = X + 0.01 * step if weight is None else weight
    x, zeros = measured(X), measured(np.zeros(4))
    data = {
        "Torch.zeros_like.0.forward": forward(x, zeros),
        "Tensor.masked_fill.0.forward": forward(x, measured(X + MASK)),
        "Functional.softmax.0.forward": forward(measured(X + MASK), x),
        "Module.old.Attention.forward.0": forward(measured(np.maximum(MASK, -1e9)), x),
        FC: {**forward(x, measured(out)), "parameters": {"weight": measured(weight)}},
        "Module.norm.LayerNorm.forward.0": {**forward(x, x), "parameters": {"bias": zeros}},
        "Module.norm.LayerNorm.parameters_grad.0": {"bias": [measured(X * 1e-12)]},
        "Module.fc.Linear.backward.0": {"input": [x], "output": [measured(passed)]},
    }
    if gradient is not None:
        data["Module.fc.Linear.parameters_grad.0"] = {"weight": [measured(gradient)]}
    data["Tensor.addcmul_.0.forward"] = forward(x, measured(X * 1e-15))
    return data


def train(root, steps=3, **fault):
    for step in range(steps):
        write_dump(root, network(step, **(fault if step else {})), f"step{step}/rank0")


def get(app, route, **query):
    return app.get(f"/api/precision/{route}", query_string={"b": "b", **query}).json


@pytest.mark.parametrize(
    ("fault", "expected"),
    [
        ({}, []),
        ({"out": X * np.nan, "passed": X * 0}, [("overflow", "error", 1)]),
        ({"out": X * 1e6, "passed": X * 1e6}, [("too_large", "warning", 1)]),
        ({"out": X * 1e6, "passed": X * np.inf}, [("overflow", "error", 1)]),
        ({"out": X * 1e-12}, [("too_small", "warning", 1)]),
        ({"out": X * 0}, [("all_zero", "warning", 1)]),
        ({"passed": X * 1e-12}, [("vanishing_gradient", "warning", 1)]),
        ({"gradient": X * 1e6}, [("exploding_gradient", "warning", 1)]),
        ({"weight": X}, [("weight_unchanged", "warning", 1)]),
        ({"weight": X + 1e-3, "gradient": None}, [("weight_unchanged", "note", 2)]),
        (
            {"weight": X * 3, "gradient": X * 0 + 1e6},
            [("weight_change_large", "warning", 1), ("weight_unchanged", "warning", 2)],
        ),
    ],
)
def test_one_finding_for_each_cause(tmp_path, fault, expected):
    train(tmp_path / "b", **fault)
    found = get(client(tmp_path), "watch")["findings"]
    assert [(each["kind"], each["severity"], each["step"]) for each in found] == expected


def test_only_the_samples_that_overflow_have_findings(samples):
    runs = open_logdir(samples / "precision").runs
    found = {name: dump_findings(Dumps(run), name) for name, run in runs.items()}
    assert {name for name in found if found[name]} == {"torch_nan/b", "ms_nan/b"}
    [overflow] = found["torch_nan/b"]
    assert (overflow.step, overflow.link["entry"]) == (1, "Module.rate.Exp.forward.0")
    assert "blocks.1.gate" in overflow.message


def test_a_nan_that_only_the_norm_shows_is_an_overflow(tmp_path):
    write_dump(tmp_path / "b", {FC: forward(tensor(), tensor(Mean=np.nan, Norm=np.nan))})
    [finding] = get(client(tmp_path), "watch")["findings"]
    assert finding["message"] == "Step 0, rank 0: Output 0 of fc holds NaN."


def test_rules_take_settings_and_entries_have_a_course(tmp_path):
    train(tmp_path / "b", out=X * 500)
    app = client(tmp_path)

    def hits(settings):
        rows = get(app, "explore", step=1, hits="any", **settings)["rows"]
        return [(row["name"], row["hits"]) for row in rows]

    assert hits({}) == []
    assert hits({"too_large.above": 100}) == [("fc", ["too_large"])]
    assert hits({"too_large.above": 100, "too_large.on": 0}) == []
    assert hits({"too_large.above": 1, "too_large.names": "OLD, nothing"}) == [
        ("old", ["too_large"])
    ]
    assert hits({"out_of_range.on": 1, "out_of_range.names": "fc"}) == [("fc", ["out_of_range"])]
    small = {"weight_change_small.on": 1, "weight_change_small.below": 0.1}
    assert hits(small) == [("fc", ["weight_change_small"])]
    assert "must be a number" in get(app, "explore", **{"too_large.above": "much"})["error"]
    assert get(app, "explore", phase="backward")["entry"]["source"]["line"] == 7
    peaks = [each["max"] for each in get(app, "course", entry=FC)["values"][1]]
    assert peaks == pytest.approx([X.max(), X.max() * 500, X.max() * 500])


def test_pages_follow_the_chosen_entry_and_an_empty_dump_shows(tmp_path):
    write_dump(tmp_path / "b", layers([f"fc{n}" for n in range(700)]), indent=None)
    write_dump(tmp_path / "b", {}, "step1/rank0")
    app = client(tmp_path)
    page = get(app, "explore", entry="Module.fc600.Linear.forward.0")
    assert (page["start"], len(page["rows"]), page["entry"]["index"]) == (500, 200, 600)
    assert get(app, "explore", search="FC69")["count"] == 11
    assert get(app, "explore", step=1, hits="any", search="x")["entry"] is None
    assert get(app, "tensors")["entry"] is None


def save(root, array, step=0):
    data = {FC: forward(measured(X), measured(array, data_name="out.npy"))}
    folder = write_dump(root, data, f"step{step}/rank0", task="tensor").parent / "dump_tensor_data"
    folder.mkdir()
    np.save(folder / "out.npy", array)
    return folder / "out.npy"


def test_tensors_against_another_run_or_the_previous_step(tmp_path):
    cube = np.arange(24, dtype=np.float32).reshape(2, 3, 4)
    changed = cube.copy()
    changed[1, 2, 0] += 5
    save(tmp_path / "b", cube)
    save(tmp_path / "b", changed, step=1)
    save(tmp_path / "turned", cube.transpose(0, 2, 1))
    save(tmp_path / "short", cube[0])
    save(tmp_path / "broken", cube).write_bytes(b"junk")
    app = client(tmp_path)

    pair = get(app, "tensors", slice="1, 2")
    assert (pair["a"]["step"], pair["errors"]["max_absolute_at"]) == (0, [1, 2, 0])
    assert pair["difference"]["grid"]["low"] == [5, 0, 0, 0]
    assert "outside axis 0" in get(app, "tensors", step=1, slice="7")["slice_error"]
    assert "no earlier step" in get(app, "tensors", step=0)["notes"][0]
    turned = get(app, "tensors", a="turned")
    assert "transpose" in turned["hint"]
    assert turned["errors"]["differing"] == 0
    short = get(app, "tensors", a="short", slice="1, :, :")
    assert (short["difference"], short["a"]["shape"]) == (None, [3, 4])
    broken = get(app, "tensors", a="broken")
    assert (broken["a"], broken["b"]["shape"]) == (None, [2, 3, 4])
    assert "out.npy" in broken["notes"][0]


@pytest.mark.parametrize("scale", [1.0, 1e300, 1e-300])
def test_errors_agree_with_numpy_at_any_scale(scale):
    a, noise = np.random.default_rng(1).normal(size=(2, 600, 500))
    b = a + noise / 10
    errors = tensor_errors(a * scale, b * scale)
    norm, gap = np.linalg.norm, np.abs(b - a)
    assert errors.cosine == pytest.approx((a * b).sum() / norm(a) / norm(b))
    assert errors.relative_norm == pytest.approx(norm(gap) / norm(a))
    assert errors.mean_absolute / scale == pytest.approx(gap.mean())
    assert errors.max_absolute_at == np.unravel_index(gap.argmax(), a.shape)
    assert errors.max_relative == pytest.approx((gap / np.abs(a)).max())


def test_nonfinite_values_are_counted_apart():
    errors = tensor_errors(
        np.array([np.nan, -np.inf, 1, 2]), np.array([np.nan, -np.inf, np.inf, 3])
    )
    assert (errors.differing, errors.nonfinite, errors.first_nonfinite) == (2, 1, (2,))
    assert (errors.max_absolute, errors.max_relative) == (1, 0.5)
    assert tensor_errors(np.zeros(0), np.zeros(0)).cosine is None
    assert tensor_errors(np.array(1.0), np.array(3.0)).max_absolute == 2


def test_arrangements():
    assert "transpose" in find_arrangement(X, X.T * 1.001).hint
    assert "reshaped" in find_arrangement(X, X.reshape(2, 8)).hint
    assert "another order" in find_arrangement(X, X[::-1]).hint
    assert find_arrangement(X, X + 1) is None
    assert find_arrangement(X + X.T, X + X.T) is None
