"""Findings across sources: layers, causes, ranks and good runs, and what asking again costs."""

import json
import math
import re
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tb_plugin_msinsight import open_logdir
from tb_plugin_msinsight.backend.analysis.findings.causes import across_captures
from tb_plugin_msinsight.backend.analysis.findings.neighbours import contrast
from tb_plugin_msinsight.backend.analysis.findings.tracks import parameter_of
from tb_plugin_msinsight.backend.analysis.graph.compare import compare
from tb_plugin_msinsight.backend.analysis.graph.drawing import Drawing
from tb_plugin_msinsight.backend.store import LogFile, run_findings
from tb_plugin_msinsight.backend.store import findings as store
from tb_plugin_msinsight.backend.store.findings import findings_of, gather_findings
from tb_plugin_msinsight.model.finding import Finding
from tb_plugin_msinsight.model.rules import Rules, Threshold
from tb_plugin_msinsight.model.sweep import Trial
from tests.support.dump_files import forward, tensor, write_dump
from tests.support.graphs import graph, node
from tests.support.logs import ms_log, tf_log
from tests.support.pipelines import lineage_log, stage
from tests.support.routes import client

STEPS = np.arange(40)
FALLING = 2 * 0.95**STEPS
BROKEN = np.where(STEPS < 30, FALLING, math.nan)
STEADY = 1 + STEPS / 100
BLOWING_UP = np.where(STEPS < 20, 1, 10.0 ** (STEPS - 18))


def write(directory, curves):
    log = tf_log(directory)
    for tag, values in curves.items():
        log.scalars(tag, range(len(values)), values)
    return log


def found_in(directory, rules=None):
    return findings_of(open_logdir(directory), rules or Rules())


def network(**changed):
    """Three layers' norms. `grad_fc2=None` leaves that one out."""
    curves = {f"{kind}_fc{n}": STEADY for kind in ("grad", "weight") for n in (1, 2, 3)} | changed
    named = {key.replace("_", "_norm/") + ".weight": values for key, values in curves.items()}
    return {tag: values for tag, values in named.items() if values is not None}


@pytest.mark.parametrize(
    ("changed", "expected"),
    [
        ({}, []),
        ({"grad_fc2": BLOWING_UP}, [("exploding_gradients", "warning", "fc2", 20)]),
        ({"weight_fc3": BLOWING_UP}, [("runaway_weights", "warning", "fc3", 20)]),
        ({"grad_fc1": STEADY * 1e-8}, [("vanishing_gradients", "warning", "fc1", 0)]),
        ({"grad_fc1": STEPS < 25}, [("dead_layer", "warning", "fc1", 25)]),
        ({"weight_fc1": STEPS * 0 + 1}, [("frozen_layer", "warning", "fc1", 0)]),
        ({"weight_fc2": STEPS * 0 + 1, "grad_fc2": None}, [("frozen_layer", "warning", "fc2", 0)]),
        # A frozen backbone, as two ways of logging show it.
        ({"weight_fc1": STEPS * 0 + 1, "grad_fc1": None}, [("frozen_layer", "note", "fc1", 0)]),
        ({"weight_fc1": STEPS * 0 + 1, "grad_fc1": STEPS * 0}, [("dead_layer", "note", "fc1", 0)]),
        # Converged, and an adapter that starts near zero.
        ({f"grad_fc{n}": 0.5**STEPS for n in (1, 2, 3)}, []),
        ({"weight_fc1": 1e-6 + STEPS / 2}, []),
    ],
)
def test_a_fault_names_its_layer(tmp_path, changed, expected):
    write(tmp_path, network(**changed) | {"grad_norm/fc1.bias": STEADY * 1e-10})
    assert [
        (each.kind, each.severity, each.evidence["layer"].removesuffix(".weight"), each.step)
        for each in found_in(tmp_path)
    ] == expected


@pytest.mark.parametrize(
    ("tag", "histogram", "expected"),
    [
        ("grad_2.0_norm/fc.weight", False, ("gradient", "fc.weight")),
        ("grad_2.0_norm_total", False, None),
        ("gradients/fc.weight", True, ("gradient", "fc.weight")),
        ("fc.weight/grad", True, ("gradient", "fc.weight")),
        ("fc.weight/auto", True, ("weight", "fc.weight")),
        ("dense/kernel_0", True, ("weight", "dense/kernel_0")),
        ("bn.moving_mean/auto", True, None),
        ("activations", True, None),
    ],
)
def test_tags_are_known_by_their_usual_names(tag, histogram, expected):
    assert parameter_of(tag, histogram) == expected


def test_few_histograms_are_read_and_none_twice(tmp_path, monkeypatch):
    log, values = ms_log(tmp_path), np.linspace(-1, 1, 20)
    for step in range(200):
        log.histogram("fc.weight/auto", values * (1000 if step >= 120 else 1), step)
    reads, load = [], LogFile.load
    monkeypatch.setattr(LogFile, "load", lambda *given: reads.append(given) or load(*given))
    logs = open_logdir(tmp_path)
    [found] = findings_of(logs, Rules())
    assert (found.kind, found.step) == ("runaway_weights", 120)
    assert found.link["full"] == "histograms:fc.weight/auto"
    assert len(reads) < 16
    reads.clear()
    log.scalar("loss", 1, 0)
    logs.refresh()
    assert findings_of(logs, Rules()) == [found]
    assert not reads
    assert not findings_of(logs, Rules(roles=(("fc.*", "ignore"),)))


def test_a_dumps_overflow_is_told_with_the_nan_of_its_run(tmp_path):
    output = {"type": "torch.Tensor", "dtype": "torch.float32", "shape": [2], "Min": 0.0}
    output |= dict.fromkeys(("Max", "Mean", "Norm"), float("inf"))
    entry = {"input_args": [], "input_kwargs": {}, "output": [output]}
    dump = {"task": "statistics", "level": "L0", "data": {"Module.rate.Exp.forward.0": entry}}
    for run in ("both", "dump_alone"):
        (folder := tmp_path / run / "step30/proc1").mkdir(parents=True)
        (folder / "dump.json").write_text(json.dumps(dump))
    write(tmp_path / "both", {"loss": BROKEN})
    found = {(each.run, each.kind): each for each in found_in(tmp_path)}
    assert set(found) == {("both", "nonfinite"), ("dump_alone", "overflow")}
    assert "of rate holds Inf" in found["both", "nonfinite"].message


def test_a_secret_that_sets_a_run_apart_is_not_quoted(tmp_path):
    for name, loss in [("bad", BROKEN), ("good", FALLING)]:
        write(tmp_path / name, {"loss": loss})
        (tmp_path / name / "hparams.yaml").write_text(f"lr: 0.1\napi_key: hunter2-{name}")
    [found] = found_in(tmp_path)
    assert "api_key" in found.message
    assert "hunter2" not in found.message


def test_one_cause_gives_one_finding_with_its_nearest_good_run(tmp_path):
    grown = network(grad_fc2=BLOWING_UP, weight_fc2=BLOWING_UP)
    for name, loss, config in [
        ("bad,1", BROKEN, "lr: 1.0\nwidth: 8"),
        ("far", FALLING, "lr: 0.1\nwidth: 64"),
        ("near", FALLING, "lr: 0.1\nwidth: 8"),
        ("short", FALLING[:5], "lr: 0.9\nwidth: 8"),
    ]:
        write(tmp_path / name, {"loss": loss} | (grown if loss is BROKEN else {}))
        (tmp_path / name / "hparams.yaml").write_text(config)
    [found] = found_in(tmp_path)
    assert (found.kind, found.run, found.step) == ("nonfinite", "bad,1", 30)
    assert found.evidence["includes"] == "exploding_gradients,runaway_weights"
    assert "fc2.weight" in found.message
    assert found.message.endswith("The nearest good run is near: lr is 1 here and 0.1 there.")
    assert found.link["show"] == "bad~11,near"
    low, high = map(int, found.link["zoom.step.scalars:loss"].split(","))
    assert low < 30 < high


def test_ranks_say_it_once_and_each_can_be_asked(tmp_path):
    for rank in range(3):
        write(tmp_path / f"rank_{rank}", {"loss": BROKEN})
    routes = client(tmp_path)
    [found] = found_in(tmp_path)
    assert (found.run, found.evidence["ranks"]) == ("rank_0", "0-2")
    while (reply := routes.get("/api/findings?run=rank_2").json)["pending"]:
        pass
    assert [each["run"] for each in reply["findings"]] == ["rank_2"]
    assert routes.get("/api/findings?run=rank_9").status_code == 404
    assert routes.get("/api/findings?limit=0").status_code == 400


@pytest.mark.parametrize(("records", "stalled"), [(20, [(1, 19)]), (1, []), (38, [])])
def test_a_rank_that_stops_writing(tmp_path, records, stalled):
    write(tmp_path / "rank_0", {"loss": FALLING, "evaluated_by_rank_0": np.ones(400)})
    write(tmp_path / "rank_1", {"loss": FALLING[:records]})
    assert [(f.rank, f.step) for f in found_in(tmp_path) if f.kind == "stalled_rank"] == stalled


def test_keras_folders_are_one_training(tmp_path):
    write(tmp_path / "train", {"epoch_loss": FALLING})
    write(tmp_path / "validation", {"epoch_loss": 1 + ((STEPS - 12) / 15) ** 2})
    [found] = found_in(tmp_path)
    assert (found.kind, found.run, found.tag) == ("overfitting", "validation", "epoch_loss")


@pytest.mark.parametrize(
    ("tag", "training", "held_out", "joined"),
    [
        ("Loss", "Loss_train", "Loss_val", True),
        ("a/loss", "run/a_loss_train_loss", "run/a_loss_test_loss", True),
        ("loss", "loss/train_loss", "loss/val_loss", True),
        (
            "Training vs. Validation Loss",
            "Training vs. Validation Loss_Training",
            "Training vs. Validation Loss_Validation",
            True,
        ),
        ("loss", "mnist_train", "mnist_test", False),
    ],
)
def test_the_lines_of_add_scalars_are_one_training(tmp_path, tag, training, held_out, joined):
    write(tmp_path / training, {tag: FALLING})
    write(tmp_path / held_out, {tag: 1 + ((STEPS - 12) / 15) ** 2})
    [found] = found_in(tmp_path)
    assert (found.run, found.tag) == (held_out, tag)
    assert found.kind == ("overfitting" if joined else "divergence")


def test_a_layer_that_died_during_a_spike_is_told_with_it_and_the_good_run(tmp_path):
    spiking = np.where((STEPS >= 20) & (STEPS < 26), 9, FALLING)
    write(tmp_path / "bad", network(grad_fc1=STEPS < 23) | {"loss": spiking})
    write(tmp_path / "good", network() | {"loss": FALLING})
    for run, rate in (("bad", 3), ("good", 0.1)):
        (tmp_path / run / "config.json").write_text(json.dumps({"lr": rate, "sgd": {"lr": rate}}))
    [found] = found_in(tmp_path)
    assert found.message.endswith("is good: lr is 3 here and 0.1 there.")
    assert (found.kind, found.evidence["includes"]) == ("loss_spike", "dead_layer")
    assert found.evidence["good_run"] == "good"


def test_only_changed_runs_are_looked_at_and_once(tmp_path, monkeypatch):
    live, _ = (write(tmp_path / name, {"loss": FALLING}) for name in ("live", "old"))
    looks, look = [], run_findings.RunWatch.look
    monkeypatch.setattr(
        run_findings.RunWatch, "look", lambda *given: looks.append(given[1].name) or look(*given)
    )
    logs = open_logdir(tmp_path)
    assert not findings_of(logs, Rules())
    live.scalar("loss", math.inf, 40)
    logs.refresh()
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda _: findings_of(logs, Rules()), range(4)))
    assert [[each.kind for each in answer] for answer in answers] == [["nonfinite"]] * 4
    assert looks == ["live", "old", "live"]


def test_a_failure_costs_only_its_own_part(tmp_path, monkeypatch):
    for name in "ab":
        write(tmp_path / name, {"loss": BROKEN})
    monkeypatch.setattr(run_findings, "threshold_findings", lambda *_: 1 / 0)
    found = found_in(tmp_path, Rules(thresholds=(Threshold(tag="loss", above=1, run="b"),)))
    assert [(each.kind, each.run) for each in found] == [
        ("nonfinite", "a"),
        ("nonfinite", "b"),
        ("unchecked", "b"),
    ]


def test_slow_sources_are_not_waited_for_nor_read_at_every_change(tmp_path, monkeypatch):
    write(tmp_path / "curves", {"loss": BROKEN})
    overflow = {"Module.fc.Linear.forward.0": forward(tensor(), tensor(math.inf))}
    write_dump(tmp_path / "dump", overflow)
    gate, reads, read = threading.Event(), [], store.dump_findings
    monkeypatch.setattr(
        store, "dump_findings", lambda *given: gate.wait(60) and (reads.append(1) or read(*given))
    )
    logs = open_logdir(tmp_path)
    while not (early := gather_findings(logs, Rules(), wait=False)).findings:
        pass
    assert ([each.kind for each in early.findings], early.pending) == (["nonfinite"], True)
    gate.set()
    while (late := gather_findings(logs, Rules(), wait=False)).pending:
        pass
    assert [each.kind for each in late.findings] == ["nonfinite", "overflow"]
    write_dump(tmp_path / "dump", overflow, "step1/rank0")
    logs.refresh()
    assert gather_findings(logs, Rules(), wait=False).findings == late.findings
    assert len(reads) == 1
    findings_of(logs, Rules())
    assert len(reads) == 2


def test_a_good_run_is_told_apart_by_its_pipeline_and_graph(tmp_path):
    for name, loss, size in (("bad", BROKEN, 2), ("good", FALLING, 64)):
        write(tmp_path / name, {"loss": loss})
        lineage_log(tmp_path / name, stage("Batch", stage("MnistDataset"), batch_size=size))
    [found] = found_in(tmp_path)
    assert "pipeline.Batch.batch_size is 2 here and 64 there" in found.message

    good, bad = (
        Drawing(graph(node("net/fc", "MatMul"), node("net/act", op, 0))) for op in ("ReLU", "Exp")
    )
    told = contrast(Trial("bad", {}, "ok"), Trial("good", {}, "ok"), "good", compare(good, bad))
    assert "the graph first differs at" in told.text
    assert "(Exp)" in told.text


def test_a_batch_size_is_no_other_graph():
    good, bad = (Drawing(graph(node("x", "Input", shape=(size, 8)))) for size in (64, 2))

    def told(here, there):
        trials = Trial("bad", here, "ok"), Trial("good", there, "ok")
        return contrast(*trials, "good", compare(good, bad)).text

    assert told({"batch_size": 2}, {"batch_size": 64}).endswith(
        ": batch_size is 2 here and 64 there."
    )
    assert re.search(r"x has the shape \D?2\D+8\D? here and \D?64", told({}, {}))


def test_two_captures_of_a_run_tell_a_cause_once():
    def slow(run, severity):
        return Finding(kind="input_bound", severity=severity, message="", remedy="", run=run)

    graver, other = slow("a", "warning"), slow("b", "note")
    assert across_captures([[slow("a", "note")], [graver], [other]]) == [graver, other]
