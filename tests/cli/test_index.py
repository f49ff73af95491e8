"""The index command, on this machine."""

import json
import re
import sys

import pytest

from tb_plugin_msinsight.backend.store import profiles, summaries
from tests.support.clusters import write_rank
from tests.support.logs import ms_log


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("MSINSIGHT_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


def index(cli, logdir):
    return json.loads(cli("index", logdir, "--json").out)


def test_a_second_run_parses_only_what_is_new(cli, logdir):
    log = ms_log(logdir / "large")
    log.scalars("loss", range(8000), range(8000))
    first = index(cli, logdir)["logs"]
    assert (first["written"], first["points"]) == (1, 8000)
    size = log.path.stat().st_size
    assert first["parsed_bytes"] == size
    assert index(cli, logdir)["logs"]["parsed_bytes"] == 0
    log.scalar("loss", 0.5, 8000)
    third = index(cli, logdir)["logs"]
    assert (third["points"], third["parsed_bytes"]) == (8001, log.path.stat().st_size - size)


def test_an_indexed_profile_opens_without_its_traces(cli, logdir, cache, monkeypatch):
    for rank in range(4):
        write_rank(logdir, rank, slowed=2)
    expected = cli("steps", logdir, "--json")
    assert index(cli, logdir)["captures"]["written"] == 4
    with monkeypatch.context() as patch:
        for module in (profiles, summaries):
            patch.setattr(module, "complete", None)
        assert index(cli, logdir)["captures"]["current"] == 4
        assert cli("steps", logdir, "--json") == expected
    for entry in cache.rglob("manifest"):
        entry.write_bytes(entry.read_bytes()[:-9])
    assert cli("steps", logdir, "--json") == expected
    assert index(cli, logdir)["captures"]["written"] == 4
    write_rank(logdir, 2)
    assert "slow_rank" not in cli("steps", logdir).out


def test_it_shows_progress_and_names_problems(cli, logdir, monkeypatch):
    ms_log(logdir).scalar("loss", 1, 0)
    (logdir / "a.1.pt.trace.json").write_bytes(b"\0 no trace")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    status, out, err = cli("index", logdir)
    assert status == 0
    assert re.search(r"1 point, [\d.]+ (B|KiB) of logs parsed, 1 problem\.", out)
    assert "Indexing 100%" in err
    assert f"problem: {logdir / 'a.1.pt.trace.json'}" in err


def test_it_refuses_what_it_cannot_do(cli, logdir, cache, monkeypatch):
    assert "no such directory" in cli("index", logdir / "absent").err
    cache.touch()
    assert "the cache cannot be written" in cli("index", logdir).err
    monkeypatch.setenv("MSINSIGHT_CACHE_SIZE", "off")
    result = cli("index", logdir)
    assert (result.status, "The cache is off" in result.err) == (2, True)
