"""`msinsight check` on real MindSpore logs, profiles and dumps, and on the demo."""

import json

import numpy as np
import pytest

from tb_plugin_msinsight import open_logdir
from tb_plugin_msinsight.cli.main import main

FAULTY = ("ms2.10_nan_stop", "ms2.10_resume")


@pytest.fixture
def check(capsys):
    def run(directory):
        status = main(["check", str(directory), "--json"])
        return status, json.loads(capsys.readouterr().out)["findings"]

    return run


def alarms(findings):
    return [(each["run"], each["kind"]) for each in findings if each["severity"] != "note"]


def test_the_first_nonfinite_loss_is_the_one_error(samples, check):
    status, findings = check(samples / "mindspore" / "ms2.10_nan_stop")
    assert status == 1
    assert [(f["kind"], f["severity"], f["run"], f["step"]) for f in findings] == [
        ("nonfinite", "error", ".", 26)
    ]


def test_a_resumed_job_is_a_restart_and_no_error(samples, check):
    status, findings = check(samples / "mindspore" / "ms2.10_resume")
    assert status == 0
    assert [(each["kind"], each["step"]) for each in findings] == [("restart", 21)]


def test_healthy_trainings_raise_no_alarm(samples, check):
    cases = {path.parent for path in samples.glob("mindspore/*/expected.json")}
    healthy = sorted(case for case in cases if case.name not in FAULTY)
    assert len(healthy) >= 12
    for case in healthy:
        status, findings = check(case)
        assert (status, alarms(findings)) == (0, []), case.name


@pytest.mark.parametrize(
    "case",
    [
        "profiler/kineto_healthy",
        "precision/torch_identical",
        "precision/ms_identical",
        "precision/cross_framework",
    ],
)
def test_healthy_profiles_and_dumps_raise_no_alarm(samples, check, case):
    status, findings = check(samples / case)
    assert (status, alarms(findings)) == (0, [])


def test_the_demo_has_findings_for_each_tab(demo_logs, check):
    status, findings = check(demo_logs)
    assert status == 1
    assert {(each["run"], each["kind"], each["link"]["tab"]) for each in findings} >= {
        ("diverged", "nonfinite", "metrics"),
        ("replay_of_diverged", "overflow", "precision"),
        ("spike", "loss_spike", "metrics"),
        ("overfit", "overfitting", "metrics"),
        ("resumed", "restart", "metrics"),
        ("augmented", "input_bound", "steps"),
    }
    (spike,) = (f for f in findings if (f["run"], f["kind"]) == ("spike", "loss_spike"))
    assert spike["step"] == 501
    assert "learning rate" in spike["message"]
    # Step times are measured, so a busy machine may earn any run a remark about them.
    untimed = {each["run"] for each in findings if each["link"]["tab"] != "steps"}
    assert not untimed & {"baseline", "port/reference"}


def test_the_demos_path_leads_down_its_landscape(demo_logs):
    run = open_logdir(demo_logs).runs["baseline"]
    (landscape,) = (each for records in run.landscapes.values() for each in records)
    x, y, loss = landscape.path.T
    assert (landscape.intervals[0], landscape.intervals[-1]) == (0, 1200)
    assert loss[0] > 2 > 0.3 > loss[-1]
    assert landscape.end_point == pytest.approx(landscape.path[-1])
    nearest = np.abs(landscape.y - y[-1]).argmin(), np.abs(landscape.x - x[-1]).argmin()
    assert landscape.loss[nearest] == pytest.approx(loss[-1], abs=0.05)
