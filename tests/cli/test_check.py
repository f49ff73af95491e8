"""`msinsight check`: its output, its exit statuses, and following a job."""

import json
import math
from types import SimpleNamespace

import pytest

from tb_plugin_msinsight.cli import check
from tests.support.logs import tf_log


def train(directory, *more):
    log = tf_log(directory)
    values = [*(2 * 0.95**step for step in range(30)), *more]
    log.scalars("loss", range(len(values)), values)
    return log


def test_an_error_exits_with_1(cli, logdir):
    train(logdir / "good")
    train(logdir / "bad\x1b", math.nan)
    status, out, _ = cli("check", logdir)
    assert status == 1
    assert out.startswith("error (nonfinite) in bad\\x1b at step 30\n")
    assert out.endswith("1 error in 2 runs.\n")
    [found] = json.loads(cli("check", logdir, "--json").out)["findings"]
    assert (found["kind"], found["severity"], found["step"]) == ("nonfinite", "error", 30)
    assert cli("check", logdir, "--run", "good") == (0, "No findings in 1 run.\n", "")


def test_rules_come_from_a_file(cli, logdir, tmp_path):
    train(logdir)
    rules = tmp_path / "rules.yaml"
    rules.write_text("thresholds:\n  - {tag: loss, above: 1.5, severity: error}\n")
    status, out, _ = cli("check", logdir, "--rules", rules)
    assert (status, out.splitlines()[0]) == (1, "error (threshold) at step 0")


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--run", "god"], "'good'"),
        (["--rules", "absent.yaml"], "absent.yaml"),
        (["--watch", "--interval", "nan"], "no number of seconds"),
        (["--interval", "1"], "--watch"),
    ],
)
def test_bad_input_exits_with_2(cli, logdir, flags, words):
    train(logdir / "good")
    status, _, err = cli("check", logdir, *flags)
    assert status == 2
    assert words in err


def test_a_missing_directory_is_bad_input_and_an_empty_one_is_named(cli, logdir):
    assert cli("check", logdir / "absent").status == 2
    assert "nothing was checked" in cli("check", logdir).err


def test_watching_says_each_thing_once_and_stops_at_an_error(cli, logdir, tmp_path, monkeypatch):
    rules = tmp_path / "rules.yaml"
    rules.write_text("thresholds:\n  - {tag: loss, below: 1}\n")

    def job():
        log = train(logdir / "later")
        yield
        for step, value in enumerate([0.42, 0.41, math.nan], 30):
            log.scalar("loss", value, step)
            yield
        yield from range(100)

    turns = job()
    monkeypatch.setattr(check, "time", SimpleNamespace(sleep=lambda _: next(turns)))
    status, out, err = cli("check", logdir / "later", "--watch", "--json", "--rules", rules)
    kinds = [each["kind"] for line in out.splitlines() for each in json.loads(line)["findings"]]
    assert (status, kinds) == (1, ["threshold", "nonfinite"])
    assert "Waiting for" in err


def test_watching_ends_once_the_job_is_idle(cli, logdir, monkeypatch):
    log, naps = train(logdir), []

    def sleep(seconds):
        naps.append(seconds)
        if len(naps) == 2:
            log.scalar("loss", 0.42, 30)

    monkeypatch.setattr(check, "time", SimpleNamespace(sleep=sleep))
    status, _, err = cli("check", logdir, "--watch", "--idle", "15")
    assert (status, naps) == (0, [5] * 5)
    assert "Nothing was written for 15 s" in err
    assert cli("check", logdir / "never", "--watch", "--idle", "15")[0] == 2
    assert cli("check", logdir, "--idle", "15")[0] == 2
