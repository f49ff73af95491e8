"""Tag roles and thresholds: from insight.yaml, from the page, and the findings that they give."""

import math
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest

from tb_plugin_msinsight import open_logdir
from tb_plugin_msinsight.backend.analysis.findings.thresholds import threshold_findings
from tb_plugin_msinsight.backend.store.findings import findings_of
from tb_plugin_msinsight.backend.store.rules import rules_of
from tb_plugin_msinsight.formats.rules import read_rules
from tb_plugin_msinsight.model import FormatError, Series
from tb_plugin_msinsight.model.rules import Rules, Threshold
from tests.support.logs import tf_log
from tests.support.routes import client

TEXT = """version: 1
roles:
  目标: Validation Loss
thresholds:
  - tag: "temp*"
    Above: 8e1
    severity: error
"""
RULES = Rules((("目标", "validation_loss"),), (Threshold(tag="temp*", above=80, severity="error"),))


@pytest.fixture
def logdir(tmp_path, monkeypatch):
    monkeypatch.setenv("MSINSIGHT_DATA_DIR", str(tmp_path / "data"))
    for run in "ab":
        log = tf_log(tmp_path / "logs" / run)
        log.scalars("temperature", range(4), [70, 85, 90, 70])
        log.scalars("loss", range(4), [4, 3, 2, 1])
    return tmp_path / "logs"


def crossings(logs):
    found = findings_of(logs, rules_of(logs))
    return [(each.run, each.step, each.severity) for each in found if each.kind == "threshold"]


@pytest.mark.parametrize(("encoding", "end"), [("utf-8-sig", "\r\n"), ("utf-16", "\n")])
def test_a_file_is_read_however_it_was_saved(tmp_path, encoding, end):
    (tmp_path / "rules").write_bytes(TEXT.replace("\n", end).encode(encoding))
    assert read_rules(tmp_path / "rules") == RULES


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ("version: 1", "version: 2", "line 1: version 2 is unknown"),
        ("roles:", "rolls:", "line 2: 'rolls' is no known key"),
        ("Validation Loss", "los", "line 3: 'los' is no known role"),
        ("8e1", "0,5", "line 5: above must be a finite number"),
        ("8e1", ".nan", "line 5: above must be a finite number"),
        ("8e1", "", "line 5: the threshold has no limit"),
        ("severity: error", "below: 90", "line 5: every value lies above 80 or below 90"),
        ("severity: error", "run: 007", "line 5: the run 7 is not text"),
        ("    severity", "\tseverity", "line 7"),
    ],
)
def test_a_fault_names_file_and_line(tmp_path, old, new, fault):
    (tmp_path / "rules.yaml").write_text(TEXT.replace(old, new), encoding="utf-8")
    with pytest.raises(FormatError, match=f"rules.yaml: {fault}"):
        read_rules(tmp_path / "rules.yaml")


def test_the_file_is_followed_and_a_bad_entry_spoils_no_other(logdir):
    logs = open_logdir(logdir)
    assert crossings(logs) == []
    (logdir / "Insight.yaml").write_text(TEXT + "  - tag: loss\n", encoding="utf-8")
    logs.refresh()
    assert crossings(logs) == [("a", 1, "error"), ("b", 1, "error")]
    (problem,) = logs.problems
    assert "Insight.yaml: line 8: the threshold has no limit" in str(problem)
    (listed,) = client(logs).get("/api/rules").json["thresholds"]
    assert (listed["source"], listed["tags"]) == ("file", ["temperature"])
    (logdir / "Insight.yaml").unlink()
    logs.refresh()
    assert (crossings(logs), logs.problems) == ([], [])


def test_what_the_page_sets_reaches_other_readers_and_not_the_logs(logdir):
    before = sorted(logdir.rglob("*"))
    page, limit = client(logdir), {"tag": "temperature", "run": "b"}
    change = {"set_thresholds": [limit | {"above": 86}], "roles": {"loss": "ignore"}}
    assert page.post("/api/rules", json=change).status_code == 200
    assert crossings(open_logdir(logdir)) == [("b", 2, "warning")]
    assert client(logdir).get("/api/rules/roles").json["tags"] == [
        {"tag": "loss", "recognised": "loss", "chosen": "ignore"},
        {"tag": "temperature", "recognised": None, "chosen": None},
    ]
    page.post("/api/rules", json={"remove_thresholds": [limit], "roles": {"loss": None}})
    assert rules_of(open_logdir(logdir)) == Rules()
    assert sorted(logdir.rglob("*")) == before


def test_edits_of_several_servers_add_up(logdir):
    def edit(tag):
        return client(logdir).post("/api/rules", json={"roles": {tag: "loss"}}).status_code

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(edit, "abcdefgh")) == {200}
    assert [tag for tag, _ in rules_of(open_logdir(logdir)).roles] == list("abcdefgh")


def test_a_refused_change_stores_nothing(logdir):
    page, good = client(logdir), {"roles": {"loss": "ignore"}}
    elsewhere = {"Sec-Fetch-Site": "cross-site"}
    assert page.post("/api/rules", json=good, headers=elsewhere).status_code == 403
    for bad in ({"set_thresholds": [{"tag": "x"}]}, {"remove_thresholds": [1]}, {"roles": []}):
        assert page.post("/api/rules", json=good | bad).status_code == 400
    assert not (logdir.parent / "data").exists()


def test_a_newer_store_is_a_problem_and_stays_as_it_is(logdir):
    (logdir.parent / "data").mkdir()
    with closing(sqlite3.connect(logdir.parent / "data" / "rules.sqlite")) as database:
        database.execute("PRAGMA user_version = 2")
    logs = open_logdir(logdir)
    assert "newer Insight" in logs.problems[0].message
    assert client(logs).post("/api/rules", json={"roles": {"a": "loss"}}).status_code == 400


def test_only_the_last_attempt_crosses_and_a_value_at_the_limit_does_not():
    steps = np.array([0, 1, 2, 1, 2, 3, 4, 5, 6])
    values = np.array([0.1, 9, 9, 0.1, math.nan, 0.2, 0.3, -1, 0.2], np.float32)
    scalars = {"x": Series(steps=steps, wall_times=np.arange(9.0), values=values)}
    above, below = threshold_findings(scalars, [Threshold(tag="x", above=0.1, below=0)])
    assert (above.step, above.end_step, above.evidence["count"]) == (3, 4, 3)
    assert above.message.endswith("It has not come back.")
    assert (below.step, below.end_step, below.evidence["worst"]) == (5, None, -1)
