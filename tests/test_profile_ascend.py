"""Ascend, MindSpore CPU and MindInsight-era profiles, from files made here and from real ones."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from tb_plugin_msinsight.backend.analysis.steps.breakdown import complete
from tb_plugin_msinsight.backend.analysis.steps.nesting import launches
from tb_plugin_msinsight.backend.analysis.steps.operators import top_operators, totals
from tb_plugin_msinsight.formats.bundles import Bundle
from tb_plugin_msinsight.formats.profiles import tables
from tb_plugin_msinsight.formats.profiles.tables import clock, number, read_rows, text
from tb_plugin_msinsight.formats.registry import bundle_claims
from tb_plugin_msinsight.model import FormatError
from tb_plugin_msinsight.model.trace import Role

CAPTURE = "host_7_20250109074803570_ascend_ms"
OUT = f"{CAPTURE}/ASCEND_PROFILER_OUTPUT"
T = 1736408883000000
STEPS = """Step,Computing,Communication(Not Overlapped),Overlapped,Free,Stage,Preparing
4,130,200,0,70,200,50
5,110,0,0,40,0,60
"""
KERNELS = f"""Step ID,Name,Type,Accelerator Core,Start Time(us),Duration(us),Input Shapes
4,Kernel::KernelLaunch::Default/net/fc/MatMul-op0/mm,MatMul,AI_CORE,{T + 50}.000\t,100,"2,3;3,4"
4,cast,Cast,AI_CPU,{T + 160}.000\t,30,N/A
4,hcom_allReduce__1_0_1,hcom_allReduce_,HCCL,{T + 200}.000\t,200,N/A
5,Kernel::KernelLaunch::Default/net/fc/MatMul-op0/mm,MatMul,AI_CORE,{T + 560}.000\t,110,"2,3;3,4"
"""


def span(pid, name, start, length, **args):
    event = {"ph": "X", "pid": pid, "tid": 1, "name": name, "args": args}
    return {**event, "ts": f"{T + start}.000", "dur": length}


def arrow(phase, pid, start):
    return {"ph": phase, "cat": "async_npu", "id": 1, "pid": pid, "tid": 1, "ts": T + start}


def process(pid, name):
    return {"ph": "M", "pid": pid, "name": "process_name", "args": {"name": name}}


VIEW = [
    process(1, "MindSpore"),
    process(2, "Ascend Hardware"),
    span(1, "ProfilerStep#4", 0, 500),
    span(1, "ProfilerStep#5", 500, 300),
    span(1, "Kernel::KernelLaunch::Default/net/fc/MatMul-op0", 10, 5),
    arrow("s", 1, 10),
    arrow("f", 2, 50),
    span(2, "mm", 50, 100, **{"Task Type": "AI_CORE"}),
    span(2, "mm", 560, 110, **{"Task Type": "AI_CORE"}),
    span(2, "EVENT_WAIT", 200, 200, **{"Task Type": "EVENT_WAIT_SQE"}),
    span(2, "cast", 160, 30, **{"Task Type": "AI_CPU"}),
]
TIMES = {"Elapse Time(ms)": 0.2, "Wait Time(ms)": 0.15, "Transit Time(ms)": 0.04}
CALLS = {
    name: {"Communication Time Info": TIMES}
    for name in ("hcom_allReduce__1_0_1@9", "Total Op Info")
}
FILES = {
    f"{CAPTURE}/profiler_info_3.json": '{"ms_version": "2.10.0"}',
    f"{CAPTURE}/profiler_metadata.json": json.dumps(
        {"parallel_group_info": {"g": {"group_name": "pp", "group_rank": 1}}}
    ),
    f"{OUT}/step_trace_time.csv": STEPS,
    f"{OUT}/kernel_details.csv": KERNELS,
    f"{OUT}/trace_view.json": json.dumps(VIEW),
    f"{OUT}/communication.json": json.dumps({"step4": {"collective": CALLS}}),
    f"{OUT}/dataset.csv": "Operation,Stage,Occurrences,Avg. time (us),Custom Info\n"
    "Map,Run,8,9.5,\n",
    f"{OUT}/memory_record.csv": "Component,Timestamp(us),Total Allocated(MB),Total Reserved(MB)\n"
    f"APP,{T},,99\nMindSpore,{T + 9},2,8\nMindSpore+GE,{T + 9},3,8\nMindSpore+GE,{T + 90},1,8\n",
    f"{OUT}/operator_memory.csv": "Name,Size(KB),Allocation Time(us),Release Time(us)\n"
    f"held,4,{T + 9},\nfreed,64,{T + 1},{T + 2}\n",
}


def write(root, files):
    for name, content in files.items():
        if content is not None:
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(content, encoding="utf-8")
    return root


def profiles(root):
    bundles = {}
    for path in sorted(root.rglob("*.*")):
        for kind, claim in bundle_claims(str(path))[:1]:
            if kind.key in ("ascend", "legacy"):
                bundles.setdefault((kind, claim.key), []).append(str(path))
    return [
        complete(kind.read(Bundle(key, tuple(files)))) for (kind, key), files in bundles.items()
    ]


def top(profile):
    return [(each.name, each.calls, each.total_us) for each in top_operators(profile)]


def test_a_mindspore_capture_is_read_whole(tmp_path):
    (profile,) = profiles(write(tmp_path, FILES))
    assert (profile.rank, profile.pipeline_stage, profile.framework) == (3, 1, "mindspore")
    assert profile.steps.columns["duration_us"].tolist() == [400, 150]
    assert profile.steps.columns["start_us"].tolist() == [50, 560]
    assert profile.steps.columns["host_step_us"].tolist() == [500, 300]
    matmul = profile.operators[0]
    assert (matmul.scope, matmul.shapes) == ("Default/net/fc", "[2, 3], [3, 4]")
    assert [(c.name, c.step, c.wait_us, c.transfer_us) for c in profile.collectives] == [
        ("hcom_allReduce", 4, 150, 40)
    ]
    assert profile.pipeline[0].mean_us == 9.5
    assert profile.memory[0].allocated.tolist() == [3 << 20, 1 << 20]
    assert [(user.name, user.bytes) for user in profile.memory[0].users] == [("held", 4096)]
    trace = profile.trace
    assert trace.roles()[launches(trace)[trace.roles() == Role.KERNEL][0]] == Role.LAUNCH
    assert not profile.missing


@pytest.mark.parametrize("view", [json.dumps(VIEW), json.dumps(VIEW)[:-400], "[]", None])
def test_each_kernel_counts_once_whatever_the_view_holds(tmp_path, view):
    (profile,) = profiles(write(tmp_path, {**FILES, f"{OUT}/trace_view.json": view}))
    assert top(profile) == [("MatMul", 2, 210), ("Cast", 1, 30)]
    start = profile.steps.columns["start_us"][1]
    assert [each.total_us for each in totals(profile.trace, (start, start + 150))] == [110]


@pytest.mark.parametrize("folder", ["rank2/ASCEND_PROFILER_OUTPUT", "rank_2_ascend_pt/x", "rank2"])
def test_renamed_folders_and_steps_from_kernels(tmp_path, folder):
    (profile,) = profiles(write(tmp_path, {f"{folder}/Kernel_Details.csv": KERNELS}))
    assert (profile.rank, profile.steps.numbers.tolist()) == (2, [4, 5])
    assert profile.steps.columns["compute_us"].tolist() == [130, 110]
    assert any("derived from kernel_details.csv" in note for note in profile.notes)


def test_a_fault_disables_only_what_needs_the_file(tmp_path, monkeypatch):
    def refusing(path):
        if path.endswith("memory_record.csv"):
            raise PermissionError(13, "Permission denied")
        return open(path, "rb")

    monkeypatch.setattr(tables, "open_binary", refusing)
    faults = {
        f"{OUT}/step_trace_time.csv": STEPS.replace("Free", "Idle"),
        f"{OUT}/kernel_details.csv": KERNELS.replace(f"{T + 50}.000", "1.73641E+15"),
        f"{OUT}/communication.json": "[" * 100_000,
        f"{OUT}/analysis.db": "no database, though long enough to be taken for one" * 9,
        f"{OUT}/trace_view.json": None,
    }
    (profile,) = profiles(write(tmp_path, {**FILES, **faults}))
    assert top(profile) == [("MatMul", 2, 210), ("Cast", 1, 30)]
    assert "chmod" in profile.missing["memory"]
    for words in ("no column “Free”", "rounded the timestamps", "is no JSON", "analysis.db"):
        assert any(words in note for note in profile.notes)


def test_a_capture_without_results_says_what_to_do(tmp_path):
    with pytest.raises(FormatError, match="analyse"):
        profiles(write(tmp_path, {f"{CAPTURE}/profiler_info_0.json": "{}"}))


def test_the_database_is_read_without_a_file_beside_it(tmp_path):
    path = tmp_path / "a #1?_ascend_pt" / "ASCEND_PROFILER_OUTPUT" / "analysis.db"
    path.parent.mkdir(parents=True)
    with closing(sqlite3.connect(path)) as database:
        database.executescript(
            "PRAGMA synchronous=OFF; PRAGMA journal_mode=WAL;"
            "CREATE TABLE StepTraceTime(step, computing, communication_not_overlapped, free);"
            "INSERT INTO StepTraceTime VALUES (NULL, 1, 2, 3);"
        )
    before = path.parent.stat().st_mtime_ns
    (profile,) = profiles(tmp_path)
    assert profile.steps.whole_capture
    assert profile.steps.columns["duration_us"].tolist() == [6]
    assert (list(path.parent.iterdir()), path.parent.stat().st_mtime_ns) == ([path], before)


@pytest.mark.parametrize(
    "files",
    [
        {"cpu_op_execute_timestamp_0.txt": "fc/MatMul-op1;HostCpuOps;10,1.5,0 9000000,0.5,0 "},
        {"cpu_op_type_info_0.csv": "op_type,type_occurrences,total_compute_time\nMatMul,2,2\n"},
    ],
)
def test_a_cpu_profile_has_operators_and_says_why_it_has_no_steps(tmp_path, files):
    write(tmp_path / CAPTURE / "FRAMEWORK", files)
    (profile,) = profiles(tmp_path)
    assert (profile.device, top(profile)) == ("cpu", [("MatMul", 2, 2000)])
    assert "marks no steps on a CPU" in profile.missing["steps"]


def test_legacy_ranks_share_a_directory(tmp_path):
    steps = "step_num,total,iteration_interval,fp_and_bp,tail\n1,900,0,800,100\n2,500,100,300,100\n"
    files = {
        "step_trace_raw_2_detail_time.csv": steps + "-,500,100,300,100\n",
        "aicore_intermediate_2_type.csv": "op_type,execution_time,execution_frequency\nMul,2,3\n",
        "aicpu_intermediate_2.csv": "op_type,total_time\nUnique,1\nUnique,2\nGetNext,9\n",
        "ascend_cluster_analyse_pipeline-parallel_2_4_2.csv": "computation_time\n1\n2\n1.5\n",
        "step_trace_raw_3_detail_time.csv": steps + "0,500,100,300,100\n",
        "gpu_op_type_info_3.csv": "op_type,type_occurrences,total_time(us)\nConv2D,4,70\n",
        "profiler_info_3.json": "{}",
    }
    npu, gpu = sorted(profiles(write(tmp_path / "profiler", files)), key=lambda each: each.rank)
    assert bundle_claims(str(tmp_path / "profiler" / "gpu_op_type_info_3.csv"))[0][1].run_depth == 1
    assert (npu.rank, npu.world_size, npu.pipeline_stage) == (2, 4, 1)
    assert npu.steps.columns["compute_us"].tolist() == [1000, 2000]
    assert (npu.operators_per_step, top(npu)) == (True, [("Mul", 3, 2000), ("Unique", 1, 1500)])
    assert gpu.steps.columns["duration_us"].tolist() == [9, 5]
    assert (gpu.device, gpu.operators_per_step, top(gpu)) == ("gpu", False, [("Conv2D", 4, 70)])


@pytest.mark.parametrize(
    ("content", "encoding"),
    [
        ("Name,Time(us),At\n卷积,1234.5,2000.125\t\n", "utf-8-sig"),
        ("Name\tTime(us)\tAt\r\n卷积\t1234.5\t2000.125\r\n", "utf-16"),
        ('Name,Time(us),At\r卷积,"1,234.5","2,000.125"', "gbk"),
        ("Name;Time(us);At\n卷积;1234,500;2000.125\t\nTotal;1234,500;\n", "utf-8"),
        ("sep=;\nName;Time(us);At\n;;\n卷积;1.234,5;2000,125\n", "utf-8"),
        ("Title\n\n AT , name ,TIME (µs)\n2.000125E+03, 卷积 ,1\u00a0234.5\n", "utf-8"),
    ],
)
def test_tables_read_the_same_after_a_spreadsheet(tmp_path, content, encoding):
    (tmp_path / "t.csv").write_bytes(content.encode(encoding))
    columns, notes = [text("Name", required=True), number("Time(us)"), clock("At")], []
    assert list(read_rows(str(tmp_path / "t.csv"), columns, notes)) == [["卷积", 1234.5, 2000125]]
    assert not notes


def test_real_captures_survive_the_loss_of_their_summary(samples, tmp_path):
    real = samples / "profiler" / "ascend_level0_one_rank"
    lost = shutil.ignore_patterns("step_trace_time.csv", "kernel_details.csv", "*mem*")
    (profile,) = profiles(shutil.copytree(real, tmp_path / "copy", ignore=lost))
    expected = json.loads((real / "expected.json").read_text())["ranks"]["1"]
    for name, value in (("duration_us", "host_step_us"), ("compute_us", "compute_us")):
        assert profile.steps.columns[name][0] == pytest.approx(expected["steps"][0][value], 0.01)
    assert [name for name, *_ in top(profile)] == [each["name"] for each in expected["top_ops"]]
