"""Captures become jobs and ranks."""

import json

import pytest

from tb_plugin_msinsight import open_logdir
from tb_plugin_msinsight.backend.store import profiles
from tb_plugin_msinsight.backend.store.profiles import find_stored_job, jobs_of
from tb_plugin_msinsight.model import InsightError


def capture(path, steps, *, at_s=0, rank=None, op_us=400):
    events = []
    for index, step in enumerate(steps):
        common = {"ph": "X", "pid": 1, "tid": 1, "ts": 1.7e15 + at_s * 1e6 + index * 1000}
        events += [
            {**common, "cat": "user_annotation", "name": f"ProfilerStep#{step}", "dur": 1000},
            {**common, "cat": "cpu_op", "name": "aten::mm", "dur": op_us},
        ]
    header = {} if rank is None else {"distributedInfo": {"rank": rank, "world_size": 4}}
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"schemaVersion": 1, **header, "traceEvents": events}))


def only_job(path):
    (stored,) = jobs_of(open_logdir(path)).values()
    return stored


def steps_by_rank(stored):
    return {rank: list(profile.steps.numbers) for rank, profile in stored.job().ranks.items()}


def test_windows_of_one_worker_are_one_rank_on_one_clock(tmp_path):
    capture(tmp_path / "host_7.1700000000000.pt.trace.json", [1, 2])
    capture(tmp_path / "host_7.1700000060000.pt.trace.json", [11, 12], at_s=60)
    stored = only_job(tmp_path)
    profile, trace = stored.job().ranks[0], stored.trace(0)
    assert steps_by_rank(stored) == {0: [1, 2, 11, 12]}
    assert [(op.calls, op.total_us) for op in profile.operators] == [(4, 1600)]
    assert list(profile.steps.columns["start_us"]) == list(trace.starts[::2])
    assert trace.starts[4] - trace.starts[0] == 60e6
    assert stored.trace(0) is trace


def test_rank_directories_make_one_job(tmp_path):
    for rank in (0, 10, 2):
        capture(tmp_path / f"job/rank_{rank}/h.1.pt.trace.json", [1, 2])
    stored = only_job(tmp_path)
    assert (stored.id, list(steps_by_rank(stored))) == ("kineto:job", [0, 2, 10])


@pytest.mark.parametrize("rank", [None, 0])
def test_a_second_start_in_the_same_directory_is_another_job(tmp_path, rank):
    capture(tmp_path / "host_7.1700000000000.pt.trace.json", [1, 2], rank=rank)
    capture(tmp_path / "host_8.1700000600000.pt.trace.json", [1, 2], at_s=600, rank=rank, op_us=9)
    logs = open_logdir(tmp_path)
    earlier = find_stored_job(logs, "kineto~1:.").job()
    latest = jobs_of(logs)["kineto:."].job()
    assert [job.ranks[0].operators[0].total_us for job in (earlier, latest)] == [800, 18]
    assert list(latest.ranks) == [0]


@pytest.mark.parametrize("threshold", [0, 1 << 30], ids=["processes", "in place"])
def test_an_unreadable_rank_is_named_and_the_others_show(tmp_path, monkeypatch, threshold):
    monkeypatch.setattr(profiles, "_PROCESSES_FROM_BYTES", threshold)
    capture(tmp_path / "a.1.pt.trace.json", [1], rank=3)
    (tmp_path / "b.1.pt.trace.json").write_bytes(b"\0\1\2 not a trace")
    logs = open_logdir(tmp_path)
    job = jobs_of(logs)["kineto:."].job()
    assert list(job.ranks) == [3]
    assert "b.1.pt.trace.json" in job.notes[0]
    assert "1 of the job's 4 ranks" in job.notes[1]
    assert [problem.path for problem in logs.problems] == [str(tmp_path / "b.1.pt.trace.json")]


def test_a_job_without_a_readable_capture_says_why(tmp_path):
    (tmp_path / "b.1.pt.trace.json").write_bytes(b"\0\1\2 not a trace")
    with pytest.raises(InsightError, match=r"b\.1\.pt\.trace\.json"):
        only_job(tmp_path).job()


def test_a_new_capture_shows_after_a_refresh(tmp_path):
    capture(tmp_path / "a.1.pt.trace.json", [1], rank=0)
    (tmp_path / "results.json").write_text('{"accuracy": 1}')
    logs = open_logdir(tmp_path)
    before = jobs_of(logs)["kineto:."]
    logs.refresh()
    assert jobs_of(logs)["kineto:."] is before
    capture(tmp_path / "b.1.pt.trace.json", [1], rank=1)
    logs.refresh()
    after = jobs_of(logs)["kineto:."]
    assert (steps_by_rank(after), after.version != before.version) == ({0: [1], 1: [1]}, True)
    assert not logs.problems
