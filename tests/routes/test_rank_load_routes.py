"""Memory, FLOPs and link traffic by rank."""

import csv
import json

import pytest

from tests.support.routes import client


def load(directory, rank=0):
    get = client(directory).get
    (job,) = get("/api/steps/jobs").json["jobs"]
    return get("/api/steps/ranks/load", query_string={"job": job["id"], "rank": rank}).json


def test_legacy_links_add_up_over_steps_without_the_row_of_means(tmp_path):
    folder = tmp_path / "profiler"
    folder.mkdir()
    link = json.dumps({"1-0": {"SDMA": [2, 4000, 2e6]}, "odd": {"SDMA": [1, 1]}, "0-0": 3})
    with open(folder / "hccl_raw_0.csv", "w", newline="", encoding="utf-8-sig") as file:
        rows = [(step, 2, 1, cell) for step, cell in ((1, link), (2, link), (3, "{"), ("-", link))]
        csv.writer(file).writerows(
            [("step_num", "communication_cost", "wait_cost", "link_info"), *rows]
        )
    (folder / "flops_summary_0.json").write_text(
        '{"FLOPs": 2000, "FLOPS": 5, "FLOPS_Utilization": 25}'
    )
    reply = load(tmp_path)
    assert [list(each.values()) for each in reply["links"]] == [["", 1, 0, "SDMA", 8e6, 4000]]
    assert reply["ranks"][0]["flops"] == {"count": 2e9, "per_second": 5e9, "utilization": 0.25}


@pytest.mark.parametrize(
    "calls",
    [
        {"allreduce-top1@7": 1, "allreduce-total@7": 3},
        {"hcom_allReduce_1@7": 1, "hcom_allReduce_2@7": 2, "Total Op Info": 3},
    ],
)
def test_a_matrix_counts_each_transfer_once(tmp_path, calls):
    folder = tmp_path / "a_ascend_pt" / "ASCEND_PROFILER_OUTPUT"
    folder.mkdir(parents=True)
    (folder / "memory_record.csv").write_text(
        "Component,Timestamp(us),Total Allocated(MB),Total Reserved(MB),Device Type\n"
        "PTA,1,3,4,NPU:0\nPTA,2,1,8,NPU:0\n"
    )
    matrix = {
        name: {"0-1": {"Transport Type": "HCCS", "Transit Size(MB)": n, "Transit Time(ms)": n}}
        for name, n in calls.items()
    }
    (folder / "communication_matrix.json").write_text(json.dumps({"step1": {"collective": matrix}}))
    reply = load(tmp_path)
    assert [list(each.values()) for each in reply["links"]] == [["7", 0, 1, "HCCS", 3e6, 3000]]
    assert [(row["allocated"], row["reserved"]) for row in reply["ranks"]] == [(3 << 20, 8 << 20)]


def test_bandwidths_are_those_that_a_real_capture_states(samples):
    root = samples / "profiler" / "ascend_2rank_level1"
    matrix = json.loads(next(root.glob("rank0*/*/communication_matrix.json")).read_text())
    (stated,) = (v for k, v in matrix["step50"]["collective"].items() if "-total@" in k)
    found = {
        f"{e['source']}-{e['target']}": e["bytes"] / e["time_us"] / 1e3 for e in load(root)["links"]
    }
    assert found == pytest.approx({k: v["Bandwidth(GB/s)"] for k, v in stated.items()}, rel=1e-3)
