"""PyTorch's traces, from the file to the steps' split."""

import gzip
import json
import random
from pathlib import PurePosixPath

import numpy as np
import pytest

from tb_plugin_msinsight.backend.analysis.steps.breakdown import complete
from tb_plugin_msinsight.backend.analysis.steps.intervals import Cover
from tb_plugin_msinsight.formats.bundles import HEAD_SIZE, Bundle
from tb_plugin_msinsight.formats.profiles.claims import KINETO
from tb_plugin_msinsight.formats.profiles.kineto.reader import read_kineto
from tb_plugin_msinsight.model import FormatError

LOADER = "enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__"


def span(cat, name, ts, dur, tid=1, **args):
    pid = 0 if cat.lower() == "kernel" else 9
    return {
        "ph": "X",
        "cat": cat,
        "name": name,
        "pid": pid,
        "tid": tid,
        "ts": ts,
        "dur": dur,
        "args": args,
    }


@pytest.fixture
def profile_of(tmp_path):
    def read(events, name="t.json", **header):
        (tmp_path / name).write_text(json.dumps({"traceEvents": events, **header}))
        return complete(read_kineto(str(tmp_path / name)))

    return read


def columns(profile, *names):
    return [list(profile.steps.columns[f"{name}_us"]) for name in names]


@pytest.mark.parametrize(
    ("note", "launch", "kernel"),
    [("Operator", "Runtime", "Kernel"), ("user_annotation", "cuda_runtime", "kernel")],
)
def test_a_gpu_step_is_split_by_unions(profile_of, note, launch, kernel):
    profile = profile_of(
        [
            span(note, "ProfilerStep#3", 0, 100),
            span(note, "ProfilerStep#4", 100, 100),
            span("gpu_user_annotation", "ProfilerStep#3", 20, 100, tid=7),
            span(note, LOADER, 0, 10),
            span(note, LOADER, 100, 90, tid=2),
            span(note, "nccl:all_reduce", 12, 9),
            *(span(launch, "cudaLaunchKernel", 11 + n, 1, correlation=n) for n in range(3)),
            span(kernel, "gemm", 20, 90, "stream 7", correlation=0),
            span(kernel, "relu", 30, 10, "stream 8", correlation=1),
            span(kernel, "ncclKernel_AllReduce(int)", 105, 25, "stream 9", correlation=2),
        ],
        distributedInfo={"rank": "2", "world_size": 4.0},
    )
    assert (profile.rank, profile.world_size, profile.device) == (2, 4, "gpu")
    assert columns(profile, "compute", "communication", "free") == [[80, 10], [0, 20], [20, 70]]
    assert columns(profile, "launched_compute", "overlapped", "data") == [[90, 0], [0, 5], [10, 0]]
    assert [(c.name, c.step, c.start_us, c.elapsed_us) for c in profile.collectives] == [
        ("ncclKernel_AllReduce", 3, 105, 25)
    ]
    assert [operator.name for operator in profile.operators] == ["gemm", "relu"]
    assert profile.single_process_loader
    assert set(profile.missing) == {"pipeline", "memory"}


def test_on_a_cpu_the_loaders_operators_and_enqueueing_are_not_compute(profile_of):
    profile = profile_of(
        [
            span("user_annotation", "ProfilerStep#0", 0, 100),
            span("user_annotation", LOADER, 0, 30),
            span("cpu_op", "aten::stack", 5, 20),
            span("user_annotation", "module: net.fc", 30, 40),
            span("cpu_op", "Dense", 30, 40, type="MatMul", **{"Input Dims": [[2, 3], [3], []]}),
            span("cpu_op", "c10d::allreduce_", 70, 5),
            span("user_annotation", "gloo:all_reduce", 60, 30, tid=2),
        ],
        insight={"version": 2, "framework": "mindspore"},
        baseTimeNanoseconds=1790857026000000001,
    )
    assert columns(profile, "compute", "communication", "free", "data") == [[40], [20], [40], [30]]
    top = profile.operators[0]
    assert (top.type, top.shapes, top.scope) == ("MatMul", "[2, 3], [3]", "net.fc")
    assert (profile.framework, profile.trace.origin_ns) == ("mindspore", 1790857026000000001)
    assert "newer version" in profile.notes[0]


def operators(names):
    return [span("cpu_op", name, 10 * place, 8) for place, name in enumerate(names)]


def test_without_markers_steps_are_estimated_and_say_so(profile_of):
    profile = profile_of(operators(["init", *["mm", "relu", "mm", "loss", "update"] * 4]))
    assert profile.steps.estimated
    assert columns(profile, "duration", "compute") == [[50] * 3, [40] * 3]
    assert "ProfilerStep" in profile.missing["steps"]
    assert "estimates" in profile.notes[0]


def test_the_layers_of_one_step_are_not_taken_for_steps(profile_of):
    profile = profile_of(operators(["mm", "relu"] * 12 + ["relu_grad", "mm_grad"] * 12))
    assert profile.steps.whole_capture
    assert columns(profile, "duration") == [[478]]


def test_the_layers_of_a_forward_pass_are_not_taken_for_steps(profile_of):
    one_pass = ["embedding", *["norm", "mm", "gelu", "add"] * 12, "softmax"]
    assert profile_of(operators(one_pass)).steps.whole_capture
    assert columns(profile_of(operators(one_pass * 3)), "duration") == [[500, 500]]


def test_a_span_that_recurs_tells_the_steps(profile_of):
    events = operators(["mm", "mm", "mm", "add"] * 4)
    events += [span("user_annotation", "Optimizer.step#SGD.step", 30 + 40 * n, 9) for n in range(4)]
    assert "Optimizer.step" in profile_of(events).notes[0]


def test_memory_names_who_holds_it_at_the_peak(profile_of):
    events = [span("cpu_op", "conv", 0, 10), span("cpu_op", "aten::empty", 1, 2)]
    events += [span("cpu_op", "mm", 10, 10), span("python_function", "train.py(1): f", 0, 30)]
    total = 1000
    for ts, address, size in [(2, 1, 50), (4, 2, 70), (6, 2, -70), (12, 2, 200), (25, 1, -50)]:
        total += size
        args = {"Device Type": 1, "Device Id": 1, "Addr": address, "Bytes": size}
        args |= {"Total Allocated": total, "Total Reserved": 2048}
        events.insert(
            0, {"ph": "i", "name": "[memory]", "pid": 9, "tid": 1, "ts": ts, "args": args}
        )
    profile = profile_of(events, deviceProperties=[{"id": 0}, {"id": 1, "totalGlobalMem": 4096}])
    (memory,) = profile.memory
    assert (memory.device, memory.capacity, profile.with_stacks) == ("GPU 1", 4096, True)
    assert list(memory.times_us) == [2, 4, 6, 12, 25]
    assert list(memory.allocated) == [1050, 1120, 1050, 1250, 1200]
    assert [(user.name, user.bytes) for user in memory.users] == [("mm", 200), ("conv", 50)]


def test_windows_share_a_worker(profile_of):
    names = ["a.b_7.1623143089861.pt.trace.json", "trace_10.json", "trace_20.json"]
    workers = [profile_of(operators("a"), name, host_name="vm").worker for name in names]
    assert workers == ["a.b_7", "vm_9", "vm_9"]


def test_a_trace_of_only_the_hosts_side_says_so(profile_of):
    assert "ProfilerActivity.CUDA" in profile_of(operators(["aten::cudnn_convolution"])).notes[0]
    npu = {"ph": "M", "name": "process_name", "pid": 9, "args": {"name": "Ascend Hardware"}}
    assert "_ascend_pt" in profile_of([*operators("a"), npu]).notes[0]


def test_a_trace_without_events_is_an_error(profile_of):
    with pytest.raises(FormatError, match=r"t\.json holds no complete events"):
        profile_of([])


TRACE = json.dumps({"traceEvents": operators("a")}).encode()


@pytest.mark.parametrize(
    ("path", "head", "taken"),
    [
        ("w.1.PT.trace.json.gz", b"", True),
        ("mine.json", TRACE, True),
        ("mine.json.gz", gzip.compress(b"\xef\xbb\xbf" + TRACE)[:-9], True),
        ("old.json", b'[{"name": "add", "ph": "X", "pid": "CPU functions"', True),
        ("config.json", b'{"schemaVersion": 1, "lr": 0.1}', False),
        ("dump.json", b'[{"cat": "kernel"}]', False),
        ("build.json", b'{"traceEvents": [{"ph": "X", "name": "Parse"}]}', False),
        ("w_ascend_pt/ASCEND_PROFILER_OUTPUT/trace_view.json", TRACE, False),
        ("profiler/ascend_timeline_display_0.json", TRACE, False),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_only_its_own_files_are_taken(path, head, taken):
    claim = KINETO.claim(PurePosixPath("/logs", path))
    assert bool(claim and (not claim.tentative or KINETO.confirm(head))) == taken


def test_a_cover_counts_as_a_grid_does():
    chance = random.Random(6)
    for _ in range(100):
        starts = np.sort([chance.randrange(50) for _ in range(chance.randrange(9))]).astype(float)
        ends = starts + [chance.randrange(12) for _ in starts]
        busy = [((starts <= time) & (time < ends)).any() for time in range(70)]
        edges = np.arange(0, 71, 7.0)
        covered = Cover.merged(starts, ends).within(edges[:-1], edges[1:])
        assert list(covered) == list(np.reshape(busy, (10, 7)).sum(axis=1))


@pytest.mark.parametrize(
    "case", ["2021_resnet50", "gpu_annotation", "healthy", "nccl_2rank", "slow_loader"]
)
def test_real_traces_give_the_known_steps(samples, case):
    directory = samples / "profiler" / f"kineto_{case}"
    found = {}
    for path in directory.iterdir():
        if KINETO.confirm(path.read_bytes()[:HEAD_SIZE]):
            profile = complete(KINETO.read(Bundle("", (str(path),))))
            for row, number in enumerate(profile.steps.numbers):
                figures = {name: column[row] for name, column in profile.steps.columns.items()}
                found[profile.rank or 0, number] = {"step": number, **figures}
    ranks = json.loads((directory / "expected.json").read_text())["ranks"]
    known = {(int(rank), s["step"]): s for rank, each in ranks.items() for s in each["steps"]}
    assert found.keys() == known.keys()
    for key, step in known.items():
        assert {name: found[key][name] for name in step} == pytest.approx(step, abs=0.01)
