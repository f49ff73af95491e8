"""What `msinsight report` puts into its file, and what it keeps out."""

import json
import re

import numpy as np
import pytest

from tb_plugin_msinsight import open_logdir
from tb_plugin_msinsight.backend.report import charts
from tb_plugin_msinsight.backend.report.privacy import Censor
from tests.support.logs import ms_log


def data_of(page):
    return json.loads(re.search(r'id="report-data">(.*?)</script>', page)[1])


def train(directory, fails=False, **settings):
    values = np.linspace(2, 0.5, 60)
    if fails:
        values[40:] = np.nan
    log = ms_log(directory)
    log.scalars("loss", range(60), values)
    log.scalars("accuracy", range(3), [0.1, 0.5, 0.9])
    (directory / "config.json").write_text(json.dumps(settings))
    return log


def test_secrets_and_paths_stay_out_even_where_a_finding_quotes_them(cli, logdir):
    for run, digit in (("good", "1"), ("bad", "2")):
        train(
            logdir / run,
            fails=run == "bad",
            db_password=f"zq{digit}",
            store=f"postgres://me:{'longword' * 9}{digit}@db/runs",
            corpus=f"/home/jane doe/{'private/' * 9}set{digit}.csv",
            wandb={"api_key": "0a1b2c3d4e5f"},
            command="python /srv/jane/train.py --upload 0a1b2c3d4e5f",
            eos_token="</s>",
        )
    (logdir / "bad" / "events.out.tfevents.1.host").write_bytes(b"\x1f\x8b" + bytes(range(99)))
    result = cli("report", logdir, "-o", "-")
    data = data_of(result.out)
    assert "nearest good run is good" in data["findings"][0]["message"]
    for private in ("zq1", "zq2", "longword", "jane", "private/", "0a1b2c3d4e5f", str(logdir)):
        assert private not in json.dumps(data)
    assert data["problems"][0]["path"] == "bad/events.out.tfevents.1.host"
    assert data["settings"]["rows"][0]["values"][0] == "…/set2.csv"
    assert dict(data["settings"]["shared"])["eos_token"] == "</s>"


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("see /home/jane/x.yaml, then retry", "see …/x.yaml, then retry"),
        ('["/mnt/a/b", "/home/jane"]', '["…/b", "~"]'),
        (r"--data=C:\Users\Jane Doe\set", "--data=…/set"),
        ("/opt/a/bin:/opt/b/lib", "…/bin:…/lib"),
        ("file:///srv/me/db ~/work/x", "…/db …/x"),
        ("/train/loss rose at 3 ms/step, 1 / 2 of s3://bucket/a/b", None),
    ],
)
def test_paths_are_cut_and_other_slashes_kept(logdir, text, shown):
    ms_log(logdir).scalar("/train/loss", 1, 1)
    assert Censor(open_logdir(logdir)).text(text) == (shown or text)


def test_a_large_directory_is_cut_down_and_says_so(cli, logdir, monkeypatch):
    monkeypatch.setattr(charts, "POINTS", 1000)
    monkeypatch.setattr(charts, "MOST_CHARTS", 1)
    for run in range(11):
        train(logdir / f"a{run}")
    values = np.random.default_rng(0).uniform(1, 1.1, 5000).astype(np.float32)
    values[[1234, 2345, 4000]] = 0.001, 77.7, np.nan
    ms_log(logdir / "z").scalars("loss", range(5000), values)
    result = cli("report", logdir, "-o", "-")
    data = data_of(result.out)
    assert [(c["tag"], c["holders"], len(c["runs"])) for c in data["charts"]] == [("loss", 12, 10)]
    curve = data["curves"][0][data["charts"][0]["runs"].index("z")]
    assert len(curve["steps"]) < 1000
    assert {0.001, 77.7, "NaN"} <= set(curve["values"])
    assert set(range(3980, 4001)) <= set(curve["steps"])
    assert "1 of 2 tags" in data["left_out"][0]
    assert "at most 10 runs" in result.err


def test_every_finding_has_a_chart_however_many_runs_fail(cli, logdir):
    for run in range(12):
        train(logdir / f"run{run}", fails=True)
    data = data_of(cli("report", logdir, "-o-").out)
    assert len(data["findings"]) == 12
    for finding in data["findings"]:
        assert finding["run"] in data["charts"][finding["chart"]]["runs"]


def test_runs_tags_and_language_can_be_chosen(cli, logdir):
    train(logdir / "a", lr=1)
    train(logdir / "b", fails=True, lr=2)
    data = data_of(cli("report", logdir, "-o-", "--run=a", "--tag=loss", "--lang=zh").out)
    assert [(chart["tag"], chart["runs"]) for chart in data["charts"]] == [("loss", ["a"])]
    assert [row["run"] for row in data["settings"]["rows"]] == ["a"]
    assert data["findings"] == []
    assert "共 2 个作业" in data["left_out"][0]
    assert "The nearest: 'loss'" in cli("report", logdir, "-o-", "--tag=los").err


def test_only_a_web_page_is_ever_replaced(cli, logdir, tmp_path):
    assert "no runs" in cli("report", logdir, "-o-").err
    log = train(logdir, lr=1)
    (tmp_path / "link.html").symlink_to(log.path)
    for kept in (log.path, logdir / "config.json", tmp_path / "link.html"):
        before = kept.read_bytes()
        assert cli("report", logdir, "-o", kept).status == 2
        assert kept.read_bytes() == before
    assert "Cannot write" in cli("report", logdir, "-o", tmp_path / "absent" / "r.html").err
    (tmp_path / "r.html").write_text("older")
    assert cli("report", logdir, "-o", tmp_path / "r.html").status == 0
    assert data_of((tmp_path / "r.html").read_text(encoding="utf-8"))["title"] == "logs"
