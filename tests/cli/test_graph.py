"""The graph command."""

import json

from tests.support.nets import write_mlp


def test_the_layer_table_and_its_json(cli, logdir):
    write_mlp(logdir / "base")
    status, out, _ = cli("graph", logdir)
    assert status == 0
    assert [line.split() for line in out.splitlines()[1:]] == [
        ["fc1", "Linear", "4×16", "128", "1,024"],
        ["act", "ReLU", "4×16", "0", "64"],
        ["fc2", "Linear", "4×2", "32", "256"],
        ["Total", "160", "1,344"],
    ]
    described = json.loads(cli("graph", logdir, "--json").out)
    assert (described["parameters"], described["op_counts"]["linear"]) == (2, 2)
    assert described["nodes"] == sum(described["op_counts"].values())


def test_differences_are_no_error(cli, logdir):
    base, wide = write_mlp(logdir / "base"), write_mlp(logdir / "wide", hidden=32)
    status, out, _ = cli("graph", base, wide)
    causes, following = out.split("Following from that:")
    assert status == 0
    assert "weights: 16×8 -> 32×8" in causes
    assert "fc2" in following
    assert "fc2" not in causes
    found = json.loads(cli("graph", logdir, "--run", "base", "--run", "wide", "--json").out)
    assert [each["name"] for each in found["changed"] if not each["follows"]] == ["fc1"]
    assert cli("graph", base, base).out.startswith("No differences")


def test_a_run_is_preferred_to_the_runs_below_it(cli, logdir):
    write_mlp(logdir / "a")
    write_mlp(logdir / "a/export", hidden=32)
    status, out, err = cli("graph", logdir / "a", "--json")
    assert (status, json.loads(out)["totals"]["parameters"]) == (0, 160)
    assert "--run" in err


def test_bad_input_names_its_cause(cli, logdir, tmp_path):
    def refusal(*argv):
        status, out, err = cli("graph", *argv)
        assert (status, out) == (2, "")
        return err

    assert "no readable graph" in refusal(logdir)
    write_mlp(logdir / "a")
    write_mlp(logdir / "b")
    assert "--run: 'a', 'b'" in refusal(logdir)
    assert "no run 'c'" in refusal(logdir, "--run", "c")
    assert "no graph 'g'" in refusal(logdir / "a", "--graph", "g")
    corrupt = tmp_path / "net.mindir"
    corrupt.write_bytes(b"\xff" * 64)
    assert "net.mindir" in refusal(corrupt)
    assert "net.mindir" in refusal(corrupt, "--graph", "net.mindir")
