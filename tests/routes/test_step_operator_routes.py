"""The Operators view, the flame graph, Compare and time on the graph."""

import json

import pytest

from tb_plugin_msinsight import open_logdir
from tb_plugin_msinsight.backend.analysis.steps.graph_time import node_times
from tb_plugin_msinsight.model.profile import OperatorTotal, Profile
from tests.support.nets import write_mlp
from tests.support.routes import client


def write_trace(run, gemm=100, last="relu", module="fc1"):
    """Two steps. The last kernel of each runs after its step has ended on the host."""
    events = []

    def add(cat, name, ts, dur, **args):
        pid = 0 if cat == "kernel" else 9
        place = {"pid": pid, "tid": 7, "ts": 1000 * step + ts, "dur": dur}
        events.append({"ph": "X", "cat": cat, "name": name, "args": args, **place})

    for step in (1, 2):
        add("user_annotation", f"ProfilerStep#{step}", 0, 800 + gemm)
        add("user_annotation", f"module: {module}", 10, 200)
        add("cpu_op", "aten::linear", 20, 100)
        add("cpu_op", "aten::addmm", 30, 60, **{"Input Dims": [[4, 8]]})
        add("cuda_runtime", "cudaLaunchKernel", 40, 5, correlation=step)
        add("kernel", "gemm", 300, gemm * step, correlation=step)
        add("cuda_runtime", "cudaLaunchKernel", 500, 5, correlation=10 + step)
        add("kernel", last, 1010, 20, correlation=10 + step)
    run.mkdir(exist_ok=True)
    (run / "host_1.1.pt.trace.json").write_text(json.dumps({"traceEvents": events}))


@pytest.fixture(scope="module")
def get(tmp_path_factory):
    root = tmp_path_factory.mktemp("profiles")
    write_trace(write_mlp(root / "a"))
    write_trace(write_mlp(root / "b"), gemm=200, last="=gelu", module="elsewhere")
    write_mlp(root / "bare")
    routes = client(root)
    return lambda path, **query: routes.get(
        f"/api/{path}", query_string={"job": "kineto:a"} | query
    )


def rows(reply, *keys):
    return [tuple(row[key] for key in keys) for row in reply.json["rows"]]


def test_groupings(get):
    assert rows(get("steps/operators"), "name", "calls", "self_us", "mean_us") == [
        ("gemm", 2, 300, 150),
        ("relu", 2, 40, 20),
    ]
    host = get("steps/operators", side="host", sort="-total_us")
    assert rows(host, "name", "total_us", "self_us") == [
        ("aten::linear", 200, 80),
        ("aten::addmm", 120, 120),
    ]
    assert rows(get("steps/operators", by="module"), "name", "self_us") == [("fc1", 300), ("", 40)]
    (found,) = get("steps/operators", by="shape", search="FC1").json["rows"]
    assert "8" in found["shapes"]
    assert found["share"] == pytest.approx(300 / 340)
    assert "must be one of" in get("steps/operators", by="colour").json["error"]


def test_a_kernel_belongs_to_the_step_that_launched_it(get):
    assert rows(get("steps/operators", step=1), "name", "self_us") == [("gemm", 100), ("relu", 20)]


def test_csv_keeps_names_as_text(get):
    lines = get("steps/operators.csv", job="kineto:b").text.splitlines()
    assert [line.split(",")[0] for line in lines] == ["\ufeffname", "gemm", "'=gelu"]


def test_flame(get):
    frames = get("steps/flame", search="gemm").json["frames"]
    names = ["", "fc1", "aten::linear", "aten::addmm", "gemm", "relu"]
    assert [frame["name"] for frame in frames] == names
    assert (frames[0]["total_us"], frames[0]["matched_us"]) == (340, 300)
    zoomed = get("steps/flame", root=frames[3]["id"]).json
    assert [frame["name"] for frame in zoomed["path"] + zoomed["frames"]] == names[:-1]
    assert get("steps/flame", side="host", step=2).json["total_us"] == 200


def test_compare(get):
    found = get("steps/compare", job="kineto:b", base="kineto:a").json
    assert found["step"]["change_us"] == 100
    assert "longer" in found["verdict"]
    assert [(each["name"], each["change_us"], each["status"]) for each in found["operators"]] == [
        ("gemm", 150, ""),
        ("=gelu", 20, "new"),
        ("relu", -20, "vanished"),
    ]
    assert get("steps/compare", base="kineto:a", step=2).json["operators"][0]["change_us"] == 50


def test_time_on_the_graph(get):
    reply = get("graph/overlay/time", run="a", scopes="s0").json
    assert set(reply["channels"]["time"].values()) == {150}, reply
    assert "names a scope" in get("graph/overlay/time", run="b", scopes="s0").json["error"]
    assert "no profile" in get("graph/overlay/time", run="bare", scopes="s0").json["error"]


def test_mindspore_scopes_match_whatever_the_operators_numbers(samples):
    runs = open_logdir(samples / "mindspore" / "ms2.0_lenet").runs.values()
    graph = next(run.graph for run in runs if run.graph)
    scope = "Default/network-WithLossCell/_backbone-LeNet5/conv1-Conv2d"
    conv = OperatorTotal(name="op0", type="Conv2D", scope=scope, calls=1, total_us=9, self_us=9)
    times = node_times(graph, Profile(operators=[conv]))
    assert graph.nodes[times.argmax()].name == f"{scope}/Conv2D-op7"
    assert times.max() == times.sum() == 9
