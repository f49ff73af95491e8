"""Real profiler captures against their known answers, through `msinsight steps`."""

import json

import pytest

from tb_plugin_msinsight.cli.main import main

CASES = """
    ascend_2rank_level1 ascend_db_only ascend_kernels_only ascend_level0_one_rank ascend_ms_derived
    ascend_pipeline_4rank kineto_2021_resnet50 kineto_gpu_annotation kineto_healthy
    kineto_nccl_2rank kineto_slow_loader legacy_pipeline_4rank legacy_single_device
    ms210_cpu_graph ms210_cpu_pynative
""".split()  # noqa: SIM905
CONTRACT = ("compute_us", "communication_us", "free_us", "data_us")


def test_no_sample_is_left_out(samples):
    assert sorted(path.parent.name for path in samples.glob("profiler/*/expected.json")) == CASES


@pytest.mark.parametrize("case", CASES)
def test_steps_operators_and_findings(samples, capsys, case):
    folder = samples / "profiler" / case
    expected = json.loads((folder / "expected.json").read_text())
    assert main(["steps", str(folder), "--json"]) == 0
    found = json.loads(capsys.readouterr().out)

    assert found["ranks"].keys() == expected["ranks"].keys()
    for rank, known in expected["ranks"].items():
        # That sample's kernels name their step, but it has no summary to check the figures against.
        if case != "ascend_kernels_only":
            check_steps(found["ranks"][rank]["steps"], known.get("steps", []))
        check_operators(found["ranks"][rank]["top_ops"], known.get("top_ops", []))
    kinds = [finding["kind"] for finding in found["findings"]]
    assert len(kinds) == len(set(kinds))
    assert set(expected["must_report"]) <= set(kinds)
    assert not set(expected["must_not_report"]) & set(kinds)
    if case == "kineto_healthy":
        assert (kinds, found["verdict"]["kind"]) == ([], "healthy")
    if "pipeline" in case:
        assert "slow_rank" not in kinds
        assert found["verdict"]["kind"] == "rank_imbalance"
        assert [each["stage"] for each in found["ranks"].values()] == [0, 0, 1, 1]


def check_steps(found, expected):
    assert [step["step"] for step in found] == [step["step"] for step in expected]
    for step, known in zip(found, expected, strict=True):
        assert step["duration_us"] == pytest.approx(known["duration_us"], abs=1)
        for name in known.keys() - {"step", "stage_us"}:
            assert step[name] == pytest.approx(known[name], rel=0.01, abs=1), (step["step"], name)
        assert [name for name in CONTRACT if name not in known and step[name] is not None] == []


def check_operators(found, expected):
    calls = {op["name"]: op["calls"] for op in found}
    for op in expected:
        tied_for_last = op["total_us"] == pytest.approx(found[-1]["total_us"], abs=0.002)
        assert calls.get(op["name"]) == op["calls"] or (tied_for_last and op["name"] not in calls)
    assert [op["total_us"] for op in found] == pytest.approx(
        [op["total_us"] for op in expected], rel=0.01
    )
