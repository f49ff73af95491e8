"""Step statistics, stragglers, findings and the verdict, on jobs with planted causes."""

import numpy as np
import pytest

from tb_plugin_msinsight.backend.analysis.steps.findings import job_findings
from tb_plugin_msinsight.backend.analysis.steps.findings.kernels import short_name
from tb_plugin_msinsight.backend.analysis.steps.ranks import rank_waits, table_of
from tb_plugin_msinsight.backend.analysis.steps.stages import pipeline_stages
from tb_plugin_msinsight.backend.analysis.steps.statistics import stack_of, step_statistics
from tb_plugin_msinsight.backend.analysis.steps.verdict import job_verdict
from tb_plugin_msinsight.model.phrases import Phrase
from tb_plugin_msinsight.model.profile import (
    STACKS,
    Collective,
    Job,
    Memory,
    OperatorTotal,
    Profile,
    Steps,
)

PHASES = {"data": 1, "forward": 30, "backward": 60, "optimizer": 5, "other": 1}


def steps(count=8, numbers=None, estimated=False, **ms):
    """Columns in milliseconds. The duration is the sum of their stack, unless it is given."""
    count = max(count if numbers is None else len(numbers), 0)
    columns = {f"{name}_us": np.zeros(count) + 1e3 * np.array(t) for name, t in ms.items()}
    if "duration_us" not in columns:
        stack = next(each for each in STACKS if columns.keys() >= set(each))
        columns["duration_us"] = sum(columns[name] for name in stack)
    return Steps(np.array(numbers or range(count)), columns, estimated=estimated)


def traced(compute=90, communication=0, free=5, data=0, count=8, **fields):
    layers = steps(count, compute=compute, communication=communication, free=free, data=data)
    return Profile(**{"framework": "pytorch", "device": "gpu", "steps": layers, **fields})


def phased(count=40, **ms):
    return Profile(framework="pytorch", device="cpu", steps=steps(count, **PHASES | ms))


def job(*ranks):
    return Job(id="kineto:run", name="run", format="Kineto", ranks=dict(enumerate(ranks)))


def found(*ranks):
    return {finding.kind: finding for finding in job_findings(job(*ranks))}


def operators(**ms):
    return [
        OperatorTotal(name=name, type=name, calls=8, total_us=t * 1e3, self_us=t * 1e3)
        for name, t in ms.items()
    ]


def test_warm_up_stubs_and_outliers_stay_out_of_the_typical_step():
    durations = [900, 300, 100, 101, 99, 0.05, 100, 400, 100, 102, 0.04]
    numbers = [1, 2, 3, 4, 5, 6, 16, 17, 18, 19, 20]
    marked = step_statistics(steps(numbers=numbers, duration=durations))
    assert np.flatnonzero(marked.warmup).tolist() == [0, 1]
    assert np.flatnonzero(marked.stubs).tolist() == [5, 10]
    assert np.flatnonzero(marked.outliers).tolist() == [7]
    assert marked.typical_us == 100_000
    assert marked.spread_us < 2_000


def test_a_real_step_after_a_long_warm_up_is_no_stub():
    marked = step_statistics(steps(2, compute=[95, 95], communication=0, free=[9000, 5]))
    assert (marked.warmup.tolist(), marked.stubs.any()) == ([True, False], False)


@pytest.mark.parametrize("durations", [[], [np.nan], [0, 0, 0], [5], [np.nan, 5, np.inf]])
def test_steps_that_tell_little(durations):
    profile = Profile(steps=steps(len(durations), duration=durations))
    assert stack_of(profile.steps) == ()
    assert found(profile, profile) == {}
    assert job_verdict(job(profile, Profile())).kind == "unknown"


def test_a_million_steps_with_a_periodic_stall():
    data = np.where(np.arange(1, 1_000_001) % 500, 1.0, 20_000.0)
    stalls = found(phased(len(data), data=data))
    assert list(stalls) == ["outlier_steps"]
    assert stalls["outlier_steps"].severity == "warning"
    assert stalls["outlier_steps"].evidence["period_steps"] == 500
    assert "waiting for data" in stalls["outlier_steps"].remedy


@pytest.mark.parametrize("count", [3, 6, 50])
@pytest.mark.parametrize("ranks", [1, 2, 8])
def test_noise_on_a_cpu_is_no_warning(count, ranks):
    for seed in range(10):
        work = 100 * np.random.default_rng(seed).lognormal(0, 0.06, (ranks, count))
        waits = work.max(axis=0) - work
        pairs = list(zip(work, waits, strict=True))
        traces = [traced(own, 2 + wait, 3, 1, count, device="cpu") for own, wait in pairs]
        records = [phased(count, forward=own / 3, backward=own * 2 / 3 + w) for own, w in pairs]
        assert found(*traces) == found(*records) == {}


def test_ranks_that_take_turns_on_a_cpu_are_alike():
    assert found(traced(8, 3, 1, device="cpu"), traced(10, 1, 1, device="cpu")) == {}


def test_tiny_and_estimated_steps_are_not_judged():
    assert found(traced(0.2, 0.2, 0.5, 0.3)) == {}
    guessed = steps(compute=10, communication=0, free=90, estimated=True)
    assert found(Profile(device="gpu", steps=guessed)) == {}


def test_a_slow_loader_is_one_finding_and_the_verdict():
    starved = job(*(traced(60, 0, 40, 38, single_process_loader=True) for _ in range(4)))
    (finding,) = job_findings(starved)
    assert (finding.kind, finding.evidence["saving_us"]) == ("input_bound", 38_000)
    assert "num_workers" in finding.remedy
    assert finding.link["job"] == "kineto:run"
    verdict = job_verdict(starved).message
    assert verdict.endswith("save up to 38 ms (38%) of a 100 ms step.")
    assert all(isinstance(text, Phrase) for text in (verdict, finding.message, finding.remedy))
    remedy = found(traced(60, 0, 40, 38, framework="mindspore"))["input_bound"].remedy
    assert "num_parallel_workers" in remedy


def test_a_loader_behind_the_devices_work_costs_nothing():
    assert found(traced(97, 0, 3, data=60)) == {}


def test_workers_that_stall_every_fourth_step_are_input_bound():
    assert "input_bound" in found(phased(data=[0, 0, 0, 200] * 10))


def test_call_stacks_cast_doubt_on_free_time():
    assert found(traced(60, 0, 40))["host_bound"].severity == "warning"
    assert found(traced(60, 0, 40, with_stacks=True))["host_bound"].severity == "note"


@pytest.mark.parametrize("size", [2, 5])
@pytest.mark.parametrize(
    ("slow", "cause"), [({"compute": 130}, "compute_us"), ({"free": 45}, "free_us")]
)
def test_the_rank_that_waits_least_is_named_and_nothing_else(size, slow, cause):
    findings = found(*[traced(communication=40)] * (size - 1), traced(communication=0, **slow))
    assert list(findings) == ["slow_rank"]
    assert findings["slow_rank"].rank == size - 1
    assert findings["slow_rank"].evidence["cause"] == cause
    assert findings["slow_rank"].evidence["saving_us"] == 40_000


@pytest.mark.parametrize(
    ("slow", "others"),
    [
        ({"other": 41}, {"backward": 100}),
        ({"forward": 70}, {"backward": 100}),
        ({"data": 41}, {"backward": 100}),
        ({"forward": 60, "backward": 120}, {"backward": 150}),
        ({"forward": 60, "backward": 120}, {"other": 91}),  # It reduces gradients by hand.
        ({"data": 41}, {"forward": 70}),  # The others wait while buffers are broadcast.
    ],
)
@pytest.mark.parametrize("size", [2, 4])
def test_phases_show_the_straggler(slow, others, size):
    ranks = [phased(**others)] * (size - 1)
    assert found(*ranks, phased(**slow))["slow_rank"].rank == size - 1


def test_records_that_tell_fewer_phases_apart():
    def without_loader(backward, other):
        layers = steps(duration=130, forward=30, backward=backward, other=other)
        return Profile(device="cpu", steps=layers)

    assert found(without_loader(99, 1), without_loader(60, 40))["slow_rank"].rank == 1
    assert "wait for data" in found(without_loader(50, 50))["loop_overhead"].remedy
    compiled = Profile(steps=steps(duration=100, data=1, other=99))
    assert (found(compiled), job_verdict(job(compiled)).kind) == ({}, "unknown")


def test_a_rank_that_fell_behind_late_in_a_long_run():
    extra = np.repeat([0, 40], [17_000, 3_000])
    findings = found(phased(20_000, backward=60 + extra), phased(20_000, forward=30 + extra))
    assert findings["slow_rank"].rank == 1
    assert findings["slow_rank"].evidence["from_step"] > 17_000


def test_ranks_that_do_not_keep_step_have_no_straggler():
    assert list(found(phased(), phased(backward=160))) == ["rank_imbalance"]


def test_several_slow_ranks_or_too_few_ranks_blame_nobody():
    fast, slow = traced(communication=42), traced(130, 2)
    assert "(2-3)" in found(fast, fast, slow, slow)["rank_imbalance"].message
    assert "slow_rank" not in found(fast, fast, slow, slow)
    assert "slow_rank" not in found(fast, traced(130, 2, world_size=128))


def test_a_record_cut_short_blames_nobody():
    assert "slow_rank" not in found(traced(communication=42), traced(130, 2, count=1))


def test_ranks_are_compared_within_their_stage():
    first, last = traced(50, 95, pipeline_stage=0), traced(100, 45, pipeline_stage=1)
    assert "slow_rank" not in found(first, last)
    findings = found(first, traced(80, 65, pipeline_stage=0), last, last)
    assert findings["slow_rank"].rank == 1
    assert "stage 1 (ranks 2-3)" in findings["rank_imbalance"].message


def test_stages_are_inferred_only_where_ranks_send_to_each_other():
    def ranks(name):
        calls = [Collective(name=name, step=0, elapsed_us=1)]
        return job(*(traced(t, 150 - t, collectives=calls) for t in (50, 51, 100, 99)))

    assert list(pipeline_stages(ranks("hcom_send")).of_rank.values()) == [0, 0, 1, 1]
    assert len(pipeline_stages(ranks("hcom_allReduce")).groups()) == 1


def test_waiting_follows_from_matching_collectives():
    def rank(*elapsed):
        calls = [
            Collective(name="all_reduce", step=step, elapsed_us=1e3 * ms)
            for step in range(8)
            for ms in elapsed
        ]
        return traced(device="cpu", collectives=calls)

    ranks = rank(32, 3), rank(2, 4)
    waits = rank_waits(job(*ranks))
    assert [(w.wait_us, w.transfer_us) for w in waits.values()] == [(30e3, 5e3), (1e3, 5e3)]
    assert found(*ranks)["slow_rank"].rank == 1


def test_collectives_that_wait_at_once_count_once():
    def rank(elapsed_us):
        calls = [Collective(name=name, step=0, start_us=0, elapsed_us=elapsed_us) for name in "ab"]
        return traced(count=1, collectives=calls)

    assert rank_waits(job(rank(900), rank(100)))[0].wait_us == 800


def test_the_table_has_gaps_and_takes_a_repeated_steps_later_run():
    ranks = [steps(numbers=[1, 2, 2, 3], duration=[1, 2, 3, 4]), steps(numbers=[3], duration=5)]
    table = table_of(ranks, np.array([1, 2, 3]), "duration_us")
    np.testing.assert_array_equal(table / 1e3, [[1, 3, 4], [np.nan, np.nan, 5]])


def test_operators_that_deserve_a_look():
    assert found(traced(operators=operators(MatMul=400, Conv2D=250, BroadcastTo=70))) == {}
    sparse = found(traced(operators=operators(Gather=400, MatMul=250, Add=70)))
    assert sparse["dominant_kernels"].evidence["operators"] == "Gather"
    converted = found(traced(operators=operators(MatMul=450, TransData=190, Cast=80)))
    assert converted["conversions"].evidence["saving_us"] == 270_000 / 8


def test_a_wait_for_sunk_data_is_no_slow_operator():
    def on_ai_cpu(name):
        slow = OperatorTotal(
            name=name, type=name, calls=8, total_us=3e5, self_us=3e5, core="AI_CPU"
        )
        return Profile(steps=steps(compute=90, communication=0, free=5), operators=[slow])

    assert list(found(on_ai_cpu("GetNext"))) == ["input_bound"]
    assert list(found(on_ai_cpu("Unique"))) == ["ai_cpu_ops"]


@pytest.mark.parametrize(("peak", "kinds"), [(95, ["memory_near_limit"]), (60, [])])
def test_memory_is_judged_by_what_is_allocated(peak, kinds):
    memory = Memory(
        device="cuda:0",
        times_us=np.arange(3.0),
        allocated=np.array([10, peak, np.nan]),
        reserved=np.full(3, 99.0),
        capacity=100,
    )
    assert list(found(traced(memory=[memory]))) == kinds


def test_a_last_step_without_work_is_a_stub_however_long():
    marked = step_statistics(steps(4, compute=[90, 90, 90, 0], communication=0, free=[5, 5, 5, 80]))
    assert marked.stubs.tolist() == [False, False, False, True]


def test_a_warm_up_on_some_ranks_names_them():
    message = found(traced(), traced(free=[900] + [5] * 7))["first_step_outlier"].message
    assert "Ranks affected: 1." in message


def test_idle_time_without_a_loader_may_be_the_wait_for_data():
    layers = steps(compute=40, communication=0, free=60)
    assert "No DataLoader" in found(traced(steps=layers, events=9))["host_bound"].remedy
    assert "No DataLoader" not in found(traced(40, 0, 60, events=9))["host_bound"].remedy


@pytest.mark.parametrize(
    ("calls", "self_us", "reported"), [(9000, 2e5, False), (80, 500, True), (9000, 500, False)]
)
def test_a_conversion_on_the_host_is_the_copying_that_it_calls(calls, self_us, reported):
    name = "aten::_to_copy"
    to = OperatorTotal(name=name, type=name, calls=calls, total_us=self_us + 2e5, self_us=self_us)
    profile = traced(device="cpu", operators=[*operators(mm=500), to])
    assert ("conversions" in found(profile)) == reported


@pytest.mark.parametrize(
    ("name", "short"),
    [
        ("void cudnn::dgrad_engine<float, 512>(int)", "cudnn::dgrad_engine"),
        (
            "void at::native::elementwise_kernel<4, BinaryFunctor<float, MulFunctor<float>>>(int)",
            "elementwise_kernel<MulFunctor>",
        ),
        ("void at::native::(anonymous namespace)::Cat<float>(int)", "at::native::Cat"),
        ("<lambda>", "<lambda>"),
    ],
)
def test_generic_kernels_are_named_by_what_they_compute(name, short):
    assert short_name(name) == short
