"""Runs as trials: where their hyperparameters come from, what they scored and how they ended."""

import json
import math
import shutil

import numpy as np
import pytest
from tensorboard.plugins.hparams import api_pb2, metadata, plugin_data_pb2, summary_v2

from tb_plugin_msinsight import open_logdir
from tb_plugin_msinsight.backend.analysis.sweep.metrics import guess_goal, likely_targets
from tb_plugin_msinsight.backend.store.sweep import default_metric, read_study, read_trials
from tb_plugin_msinsight.collector import SummaryWriter
from tb_plugin_msinsight.formats.framing import frame
from tb_plugin_msinsight.model.sweep import Metric
from tests.support.logs import double, event, ms_log, nested, number, single, tf_log
from tests.support.routes import client


def record(directory, hparams=None, **curves):
    with SummaryWriter(directory) as writer:
        if hparams:
            writer.log_hparams(hparams)
        for tag, values in curves.items():
            for step, value in enumerate(values):
                writer.add_scalar(tag, value, step)


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def settings(logs):
    return {trial.name: trial.hparams for trial in read_trials(logs)}


def unsound(directory):
    return {t.name: t.status for t in read_trials(open_logdir(directory)) if t.status != "ok"}


def scores(logs, *metric):
    return read_study(logs, Metric(*metric)).scores.tolist()


def lineage(directory, stamp, *contents):
    directory.mkdir(exist_ok=True)
    path = directory / f"events.out.events.summary.{stamp}.0.host_lineage"
    path.write_bytes(b"".join(frame(double(1, stamp) + content) for content in contents))


def training(rate, loss=None):
    algorithm = nested(3, nested(1, "Net"), b"" if loss is None else single(2, loss))
    return nested(6, nested(1, single(2, rate)), nested(2, number(2, 640)), algorithm)


def test_samples(samples):
    def narrowed(values):
        numbers = {k: v for k, v in values.items() if isinstance(v, float) or v == "NaN"}
        return values | {name: repr(np.float32(value)) for name, value in numbers.items()}

    flagged = {}
    for path in (samples / "mindspore").glob("*/expected.json"):
        logs = open_logdir(path.parent)
        for name, expected in json.loads(path.read_text(encoding="utf-8"))["runs"].items():
            run = logs.runs[name]
            assert narrowed(run.hparams) == narrowed(expected.get("hparams", {})), (path, name)
            assert narrowed(run.metrics) == narrowed(expected.get("metrics", {})), (path, name)
        assert logs.problems == []
        if found := unsound(path.parent):
            flagged[path.parent.name] = sorted(found.values())
    assert flagged == {"ms2.10_killed": ["unfinished"] * 2, "ms2.10_nan_stop": ["diverged"]}


def test_lineage(tmp_path):
    user = nested(10, nested(1, nested(3, nested(1, "width"), number(2, 8))))
    lineage(tmp_path, 1700000000, user, training(0.5, 2.0))
    lineage(tmp_path, 1700000001, training(0.01, 1.0), nested(7, nested(2, '{"Top1": 0.5}')))
    ms_log(tmp_path).scalars("loss/auto", [1, 2, 3], [2.0, 0.5, 1.5])
    logs = open_logdir(tmp_path)
    run = logs.runs["."]
    assert run.hparams == {"width": 8, "learning_rate": 0.01, "network": "Net"}
    assert run.metrics == {"loss": 1.0, "Top1": 0.5}
    assert settings(logs)["."] == run.hparams | {"train_dataset.size": 640}
    assert default_metric(logs) == Metric("Top1", "max")
    assert (scores(logs, "loss", "min"), scores(logs, "loss", "min", "best")) == ([1.0], [0.5])

    lineage(tmp_path, 1700000002, training(0.01), nested(7, nested(2, "[")))
    logs.refresh()
    assert [trial.status for trial in read_trials(logs)] == ["unfinished"]
    assert ["not a JSON object" in problem.message for problem in logs.problems] == [True]


@pytest.mark.parametrize(
    ("calls", "trials"),
    [
        ({"1700000000.5": {"lr": 1}}, {"run": {"lr": 1}}),
        ({"1700000000.5": {"lr": 1}, "1700000001.5": {"lr": 1}}, {"run": {"lr": 1}}),
        ({"1700000000.5": {"lr": 1}, "1700000001.5": {"bs": 2}}, {"run": {"lr": 1, "bs": 2}}),
        (
            {"1700000000.5": {"lr": 1}, "1700000001.5": {"lr": 2}},
            {"run/1700000000.5": {"lr": 1}, "run/1700000001.5": {"lr": 2}},
        ),
        ({"named": {"lr": 1}}, {"run/named": {"lr": 1}}),
    ],
)
def test_add_hparams(tmp_path, calls, trials):
    with SummaryWriter(tmp_path / "run") as writer:
        for name, hparams in calls.items():
            writer.add_hparams(hparams, {"accuracy": 0.5}, run_name=name)
    assert settings(open_logdir(tmp_path)) == trials
    for file in (tmp_path / "run").glob("events*"):
        file.unlink()
    logs = open_logdir(tmp_path)
    assert settings(logs) == trials
    assert [logs.runs[name].metrics for name in trials] == [{"accuracy": 0.5}] * len(trials)


def test_a_sub_directory_is_joined_while_it_exists(tmp_path):
    record(tmp_path, loss=[1, 0.5])
    logs = open_logdir(tmp_path)
    assert settings(logs) == {".": {}}
    with SummaryWriter(tmp_path) as writer:
        writer.add_hparams({"lr": np.float32(0.01)}, {"accuracy": 0.5}, run_name="result")
    logs.refresh()
    assert (settings(logs), scores(logs, "accuracy", "max")) == ({".": {"lr": 0.01}}, [0.5])
    shutil.rmtree(tmp_path / "result")
    logs.refresh()
    assert settings(logs) == {".": {}}


def test_keras_folders_hold_their_trials_curves(tmp_path):
    record(tmp_path / "a", {"units": 8})
    record(tmp_path / "a/train", epoch_loss=[2, 1], epoch_accuracy=[0.5, 1])
    record(tmp_path / "a/validation", epoch_loss=[2, 1.5], epoch_accuracy=[0.5, 0.75])
    logs = open_logdir(tmp_path)
    assert list(settings(logs)) == ["a"]
    assert default_metric(logs).name == "validation/epoch_accuracy"
    assert scores(logs, "validation/epoch_accuracy", "max") == [0.75]


def test_lightnings_placeholder_and_its_two_spellings(tmp_path):
    write(tmp_path / "hparams.yaml", "opt: {lr: 0.1}\nsizes: [1, 2]\nbias: true\ndrop: 0.1")
    with SummaryWriter(tmp_path) as writer:
        hparams = {"opt/lr": 0.1, "sizes": "[1, 2]", "bias": 1, "drop": 0.2}
        writer.add_hparams(hparams, {"hp_metric": -1}, run_name=".")
        writer.flush()
        logs = open_logdir(tmp_path)
        run = logs.runs["."]
        assert repr(run.hparams) == "{'opt.lr': 0.1, 'sizes': [1, 2], 'bias': True, 'drop': 0.2}"
        assert (run.metrics, client(logs).get("/api/hparams").json["metrics"]) == ({}, [])
        writer.add_scalar("hp_metric", 0.5, 9)
        writer.add_scalar("hp_metric", -1, 0)
    logs.refresh()
    assert (run.metrics, scores(logs, "hp_metric", "min", "best")) == ({"hp_metric": 0.5}, [0.5])


def test_which_files_apply(tmp_path):
    write(tmp_path / "config.yaml", "of: the sweep")
    write(tmp_path / "no_run/config.json", "{")
    write(tmp_path / "hydra/.hydra/config.yaml", "model: {lr: 1e-3}")
    write(tmp_path / "hydra/mine/version_0/HParams.YAML", "width: 2")
    write(tmp_path / "job/config.json", '{"a": 1, "b": 1}')
    write(tmp_path / "job/logs/config.yml", "b: 2")
    for name in ("hydra/mine/version_0", "job/logs", "plain"):
        record(tmp_path / name, loss=[1])
    logs = open_logdir(tmp_path)
    assert logs.problems == []
    assert {name: run.hparams for name, run in logs.runs.items()} == {
        "hydra/mine/version_0": {"model.lr": 0.001, "width": 2},
        "job/logs": {"a": 1, "b": 2},
        "plain": {},
    }


def test_a_file_is_followed_through_a_fault(tmp_path):
    record(tmp_path, {"seed": 1}, loss=[1])
    logs, config = open_logdir(tmp_path), tmp_path / "config.yaml"
    config.write_text("a: 1\nb: c: d")
    logs.refresh()
    assert [(p.path, p.run, "line 2" in p.message) for p in logs.problems] == [
        (str(config), ".", True)
    ]
    assert settings(logs) == {".": {"seed": 1}}
    config.write_text("a: 1\nseed: 2")
    logs.refresh()
    assert (logs.problems, settings(logs)) == ([], {".": {"a": 1, "seed": 1}})
    config.unlink()
    logs.refresh()
    assert settings(logs) == {".": {"seed": 1}}


def test_scores_are_of_the_last_attempt(tmp_path):
    tf_log(tmp_path).scalars("loss", [0, 1, 2, 3, 2, 3], [4, 3, 0.5, math.nan, 1, 2])
    logs = open_logdir(tmp_path)
    found = [scores(logs, "loss", "min", summary, 2) for summary in ("last", "best", "mean")]
    assert (found, unsound(tmp_path)) == ([[2], [1], [1.5]], {})


def test_divergence(tmp_path):
    record(tmp_path / "nan", loss=[2, 1, math.nan])
    record(tmp_path / "exploded", loss=[2, 1, 30, 50, 40])
    record(tmp_path / "recovered", loss=[2, math.inf, 900, 1, 1])
    record(tmp_path / "negative", loss=[-0.01, -5, -50, -500])
    assert unsound(tmp_path) == {"nan": "diverged", "exploded": "diverged"}


def test_too_few_steps(tmp_path):
    runs = {f"peers/{n}": ({"lr": n, "batch_size": 16}, 40) for n in range(3)}
    runs |= {f"halving/{n}": ({"lr": n}, 10 if n < 3 else 90) for n in range(8)}
    runs["peers/short"] = {"lr": 9, "batch_size": 16}, 20
    runs["peers/large_batch"] = {"lr": 9, "batch_size": 64}, 11
    runs["promised"] = {"max_steps": 100}, 30
    runs["patient"] = {"max_steps": 200, "patience": 3}, 31
    runs["by_epoch"] = {"max_steps": 1000, "epochs": 5}, 5
    for name, (hparams, steps) in runs.items():
        record(tmp_path / name, hparams, loss=[1] * steps)
    assert unsound(tmp_path) == {"peers/short": "unfinished", "promised": "unfinished"}


def test_sessions(tmp_path):
    def session(name, status=None):
        log, start = tf_log(tmp_path / name), summary_v2.hparams_pb({"lr": 0.1}).value[0]
        log.append(event(0, 1, start.SerializeToString()))
        if status:
            end = {"status": status, "end_time_secs": 2}
            data = plugin_data_pb2.HParamsPluginData(session_end_info=end)
            content = metadata.create_summary_metadata(data).SerializeToString()
            log.value(metadata.SESSION_END_INFO_TAG, nested(9, content), 0)

    session("open")
    session("failed", api_pb2.STATUS_FAILURE)
    assert unsound(tmp_path) == {"failed": "unfinished"}
    session("ended", api_pb2.STATUS_SUCCESS)
    assert unsound(tmp_path) == {"failed": "unfinished", "open": "unfinished"}


def test_names():
    lower = ["Loss", "valLoss", "top1_error", "dice_loss", "eval/WER", "step_time", "损失/训练"]
    higher = ["Accuracy", "val/mAP50", "Top_1_Accuracy", "samples_per_second", "glossary", "f1"]
    assert [name for name in lower + higher if guess_goal(name) == "min"] == lower
    ordered = ["val_acc", "eval/loss", "Loss", "train/acc", "loss", "mine", "lr", "grad_norm/fc"]
    assert likely_targets(dict.fromkeys(sorted(ordered), 1)) == ordered


def test_routes(tmp_path):
    write(tmp_path / "a/config.yaml", "lr: 1e-4\nclip: .inf\nmixed: 1\nsizes: [1]\nseed: 1")
    write(tmp_path / "b/config.yaml", "lr: 0.1\nmixed: auto\nsizes: null")
    record(tmp_path / "a", loss=[1, math.nan])
    record(tmp_path / "b", lr=[1])
    get = client(tmp_path).get
    table = get("/api/hparams").json
    assert (table["runs"], table["statuses"]) == (["a", "b"], ["diverged", "ok"])
    assert [list(parameter.values()) for parameter in table["parameters"]] == [
        ["clip", "number", ["Infinity", None], False, False],
        ["lr", "number", [0.0001, 0.1], True, False],
        ["mixed", "category", [1, "auto"], False, False],
        ["seed", "number", [1, None], False, True],
        ["sizes", "category", ["[1]", "null"], False, False],
    ]
    assert table["metrics"][0] == {"name": "loss", "goal": "min", "curve": True}
    assert get("/api/hparams/scores").json == {"runs": ["a"], "values": ["NaN"]}
    assert get("/api/hparams/scores?metric=loss&summary=best").json["values"] == [1]
    bad = ["metric=los", "goal=up", "summary=x", "last=0"]
    assert [get(f"/api/hparams/scores?{query}").status_code for query in bad] == [404, *[400] * 3]


def test_the_trainers_texts_are_hyperparameters(tmp_path):
    arguments = {"per_device_train_batch_size": 8, "learning_rate": 5e-5, "seed": 1}
    texts = {"trainer": json.dumps(arguments), "other": '{"seed": 1}', "cut": '{"per_device_tr'}
    writers = {name: SummaryWriter(tmp_path / name) for name in texts}
    for name, writer in writers.items():
        writer.add_scalar("train/loss", 1.0, 1)
        writer.add_text("args", texts[name])
        writer.add_text("model_config", '{"n_layer": 2, "id2label": {"0": "cat"}}')
        writer.flush()
    logs = open_logdir(tmp_path)
    assert settings(logs) == {"trainer": {**arguments, "model.n_layer": 2}, "other": {}, "cut": {}}

    writers["trainer"].add_text("args", json.dumps({**arguments, "learning_rate": 0.1}))
    writers["trainer"].log_hparams({"seed": 7})
    for writer in writers.values():
        writer.close()
    logs.refresh()
    expected = {**arguments, "learning_rate": 0.1, "seed": 7, "model.n_layer": 2}
    assert logs.runs["trainer"].hparams == expected
    assert not logs.problems
