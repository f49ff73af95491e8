"""The steps command."""

import json

import pytest


def write_trace(folder, rank=0, load=1, work=90, wait=0, marked=True, operator="aten::mm"):
    """Six steps of a gloo job on a CPU. Times are milliseconds."""
    events = []

    def add(cat, name, start, length, tid=1):
        times = {"ts": 1e3 * start, "dur": 1e3 * length}
        events.append({"ph": "X", "cat": cat, "name": name, "pid": 1, "tid": tid, **times})

    length = load + work + wait + 4
    for step in range(6):
        start = step * length
        if marked:
            add("user_annotation", f"ProfilerStep#{step}", start, length)
        add("user_annotation", "enumerate(DataLoader)#_SingleProcessDataLoaderIter", start, load)
        add("cpu_op", operator, start + load, work)
        add("cpu_op", "aten::add", start + load + work, 1)
        add("user_annotation", "gloo:all_reduce", start + load + work + 1, wait + 2, tid=2)
    folder.mkdir(exist_ok=True)
    path = folder / f"host_{rank}.1700000000000.pt.trace.json"
    path.write_text(json.dumps({"distributedInfo": {"rank": rank}, "traceEvents": events}))
    return path


def test_the_text_leads_with_the_verdict(cli, logdir):
    write_trace(logdir, 0, wait=50)
    write_trace(logdir, 1, load=51, operator="aten::\x1b[2J")
    status, out, _ = cli("steps", logdir)
    assert status == 0
    assert out.splitlines()[1].startswith("Rank 1 holds up the others: fixing that would save")
    for part in ("Steps of rank 1", "Operators of rank 1", "straggler", "warning (slow_rank)"):
        assert part in out
    assert "\x1b" not in out


def test_json_of_one_file_rank_and_step(cli, logdir):
    path = write_trace(logdir, 0)
    write_trace(logdir, 1)
    assert list(json.loads(cli("steps", path, "--json").out)["ranks"]) == ["0"]
    found = json.loads(cli("steps", logdir, "--json", "--rank=1", "--step=2", "--top=1").out)
    assert (list(found["ranks"]), found["findings"]) == (["1"], [])
    (step,) = found["ranks"]["1"]["steps"]
    assert (step["step"], step["duration_us"], step["compute_us"]) == (2, 95_000, 91_000)
    assert found["ranks"]["1"]["top_ops"] == [{"name": "aten::mm", "total_us": 90_000, "calls": 1}]


def test_estimates_are_not_listed_as_steps(cli, logdir):
    write_trace(logdir, marked=False)
    rank = json.loads(cli("steps", logdir, "--json").out)["ranks"]["0"]
    assert rank["steps"] == []
    assert rank["estimated_steps"][0]["duration_us"] == 95_000
    assert "Estimated steps" in cli("steps", logdir).out


def test_choosing_among_jobs_and_comparing_them(cli, logdir):
    write_trace(logdir / "old")
    write_trace(logdir / "new", work=140)
    write_trace(logdir / "new", 1, work=140)
    assert "holds 2 jobs; this is kineto:new" in cli("steps", logdir).err
    assert json.loads(cli("steps", logdir, "--job=old", "--json").out)["job"] == "kineto:old"
    assert "50 ms (53%) longer" in cli("steps", logdir / "old", logdir / "new").out
    found = json.loads(cli("steps", logdir, "--job=old", "--job=kineto:new", "--json").out)
    assert found["comparison"]["operators"][0]["name"] == "aten::mm"
    assert list(found["other"]["ranks"]) == ["0", "1"]


@pytest.mark.parametrize(
    ("flag", "message"),
    [("--rank=3", "no rank '3'"), ("--step=9", "between 0 and 5"), ("--job=x", "no job 'x'")],
)
def test_asking_for_what_is_not_there(cli, logdir, flag, message):
    write_trace(logdir)
    status, out, err = cli("steps", logdir, flag)
    assert (status, out) == (2, "")
    assert message in err


def test_nothing_to_read(cli, logdir):
    assert cli("steps", logdir / "absent").status == cli("steps", logdir).status == 2
    (logdir / "host_1.1.pt.trace.json").write_text("not a trace")
    status, out, err = cli("steps", logdir, "--json")
    assert (status, out) == (2, "")
    assert "host_1.1.pt.trace.json" in err


TABLE = "卡 (copy)/ASCEND_PROFILER_OUTPUT/step_trace_time.csv"


@pytest.mark.parametrize("depth", range(4))
def test_an_ascend_capture_keeps_its_rank_and_ignores_strays(cli, logdir, depth):
    table = logdir / TABLE
    table.parent.mkdir(parents=True)
    table.write_text("Step,Computing,Communication(Not Overlapped),Free\n4,130,200,70\n")
    (table.parents[1] / "profiler_info_3.json").write_text("{}")
    (logdir / "profiler_info_7.json").write_text("{}")
    status, out, err = cli("steps", [table, *table.parents][depth])
    assert (status, err) == (0, "")
    assert "Steps of rank 3: 1, typically 400 µs\n" in out


def test_captures_gathered_by_machine_are_one_job(cli, logdir):
    write_trace(logdir / "node0", 0)
    write_trace(logdir / "node1", 8)
    assert list(json.loads(cli("steps", logdir, "--json").out)["ranks"]) == ["0", "8"]


def test_a_trace_made_without_a_schedule_is_judged_and_says_how_to_mark_steps(cli, logdir):
    write_trace(logdir, 0, wait=50, marked=False)
    write_trace(logdir, 1, load=51, marked=False)
    out = cli("steps", logdir).out
    for part in ("Rank 1 holds up the others", "(input_bound)", "Give the profiler a schedule"):
        assert part in out


def test_an_earlier_job_in_the_directory_is_offered(cli, logdir):
    path = write_trace(logdir)
    path.with_name("host_9.1700000009000.pt.trace.json").write_bytes(path.read_bytes())
    assert "--job chooses another: kineto~1:." in cli("steps", logdir).err


@pytest.mark.parametrize(("rows", "status"), [("4,,200,70\n", 2), ("4,,200,70\n5,1,2,3\n", 0)])
def test_a_row_that_lacks_a_figure_is_not_dropped_in_silence(cli, logdir, rows, status):
    table = logdir / TABLE
    table.parent.mkdir(parents=True)
    table.write_text(f"Step,Computing,Communication(Not Overlapped),Free\n{rows}")
    result = cli("steps", logdir)
    assert result.status == status
    assert "no number under “Computing”" in result.err
