"""Real MindSpore logs against what MindSpore's own classes read from them."""

import json

import numpy as np
import pytest

from tb_plugin_msinsight import open_logdir
from tb_plugin_msinsight.formats.jsontext import encode_json
from tb_plugin_msinsight.model import Kind


@pytest.fixture
def cases(samples):
    """Each case's name, its logs and the runs expected in them."""
    found = []
    for path in sorted((samples / "mindspore").glob("*/expected.json")):
        runs = json.loads(path.read_text(encoding="utf-8"))["runs"]
        found.append((path.parent.name, open_logdir(path.parent), runs))
    assert any(runs for _, _, runs in found)
    return found


def test_runs_are_found_without_problems(cases):
    for case, logs, expected in cases:
        assert sorted(logs.runs) == sorted(expected), case
        assert logs.problems == [], case


def describe_scalars(series):
    return list(zip(series.steps, series.values, strict=True))


def describe_histograms(records):
    return [{"step": r.step, "count": r.count, "min": r.min, "max": r.max} for r in records]


def describe_images(records):
    return [{"step": r.step, "width": r.width, "height": r.height} for r in records]


@pytest.mark.parametrize(
    ("kind", "describe"),
    [
        ("scalars", describe_scalars),
        ("histograms", describe_histograms),
        ("images", describe_images),
    ],
)
def test_records(cases, kind, describe):
    for case, logs, expected in cases:
        for name, run in expected.items():
            found = {tag: describe(held) for tag, held in getattr(logs.runs[name], kind).items()}
            assert json.loads(encode_json(found)) == run.get(kind, {}), (case, name)


def test_buckets_hold_every_finite_value(cases):
    for case, logs, _ in cases:
        for run in logs.runs.values():
            for tag, records in run.histograms.items():
                for h in records:
                    nonfinite = h.nan_count + h.pos_inf_count + h.neg_inf_count
                    assert h.counts.sum() + nonfinite == h.count, (case, tag, h.step)


def test_tensors(cases):
    for case, logs, expected in cases:
        for name, run in expected.items():
            tensors = logs.runs[name].tensors
            assert sorted(tensors) == sorted(run.get("tensors", {})), (case, name)
            for tag, records in tensors.items():
                for tensor, wanted in zip(records, run["tensors"][tag], strict=True):
                    check_tensor(tensor, wanted)


def check_tensor(tensor, wanted):
    assert (tensor.step, list(tensor.array.shape)) == (wanted["step"], wanted["shape"])
    assert tensor.dtype == tensor.array.dtype.name == wanted["dtype"]
    with np.errstate(invalid="ignore"):
        total = tensor.array.sum(dtype=np.float64)
    assert total == pytest.approx(float(wanted["sum"]), rel=1e-12, nan_ok=True)


@pytest.mark.parametrize(
    ("key", "kind"),
    [("graph", Kind.GRAPH), ("landscapes", Kind.LANDSCAPE), ("hparams", Kind.HPARAMS)],
)
def test_other_kinds_are_noticed(cases, key, kind):
    holders = [
        logs.runs[name] for _, logs, runs in cases for name, run in runs.items() if key in run
    ]
    assert holders
    assert [run.path for run in holders if kind not in run.kinds] == []
