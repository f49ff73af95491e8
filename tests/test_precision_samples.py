"""msprobe's own dumps and packs, each with a planted fault, through `msinsight diff`."""

import json

import numpy as np
import pytest

from tb_plugin_msinsight.cli.main import main
from tb_plugin_msinsight.formats.precision.dumps import read_dump
from tb_plugin_msinsight.formats.precision.tensors import read_tensor


def cases(samples, field):
    found = {p.parent: json.loads(p.read_text()) for p in samples.glob("precision/*/expected.json")}
    chosen = sorted((case, expected) for case, expected in found.items() if field in expected)
    assert chosen
    return chosen


def test_each_dump_gives_its_first_divergence_and_nonfinite_value(samples, capsys):
    got, wanted = {}, {}
    for case, expected in cases(samples, "first_divergence"):
        got[case.name] = main(["diff", str(case / "a"), str(case / "b"), "--json"])
        wanted[case.name] = int(expected["first_divergence"] is not None)
        found = json.loads(capsys.readouterr().out)
        for field in ("first_divergence", "first_nonfinite"):
            place = wanted[case.name, field] = expected[field]
            got[case.name, field] = found[field] and {k: found[field][k] for k in place or ["name"]}
    assert got == wanted


def test_each_pack_gives_its_differences_and_no_secret(samples, capsys):
    for case, expected in cases(samples, "differences"):
        command = ["diff", str(case / "a.zip"), str(case / "b.zip")]
        assert main(command) == 1
        text = capsys.readouterr().out
        assert main([*command, "--json"]) == 1
        out = capsys.readouterr().out
        found = {(row["area"], row["key"]): row for row in json.loads(out)["config"]}
        assert found.keys() == {(row["kind"], row["name"]) for row in expected["differences"]}
        for row in expected["differences"]:
            shown = found[row["kind"], row["name"]]
            assert row["name"] in text
            if row.get("secret"):
                assert row["a"] not in text + out
                assert row["b"] not in text + out
            elif "step" in row:
                assert shown["step"] == row["step"]
            else:
                assert (shown["a"], shown["b"]) == (str(row["a"]), str(row["b"]))


def test_saved_tensors_have_their_statistics(samples):
    path = next(samples.glob("precision/torch_tensor_task/b/step0/*/dump.json"))
    dump = read_dump(str(path))
    assert len(dump.tensor_files) == len(dump.statistics)
    for row, file in dump.tensor_files.items():
        values = read_tensor(file)
        measured = [values.max(), values.min(), values.mean(), np.linalg.norm(values)]
        assert measured == pytest.approx(dump.statistics[row], rel=1e-5, abs=1e-7)
