"""Reading precision dumps and mapping files."""

import json
import math

import numpy as np
import pytest

from tb_plugin_msinsight.backend.store import open_logdir
from tb_plugin_msinsight.backend.store.dumps import Dumps
from tb_plugin_msinsight.formats.precision import dumps
from tb_plugin_msinsight.formats.precision.keys import parse_key
from tb_plugin_msinsight.formats.precision.mapping import read_mapping
from tb_plugin_msinsight.model import FormatError
from tb_plugin_msinsight.model.dump import Frame, Slot
from tests.support.dump_files import forward, layers, tensor, write_dump

KEY = "Module.fc.Linear.forward.0"


def read(path):
    return dumps.read_dump(str(path))


@pytest.mark.parametrize(
    ("key", "parsed"),
    [
        ("Module.blocks.0.fc1.Linear.forward.2", (True, "blocks.0.fc1", "Linear", "forward", 2)),
        ("Cell.forward.0.Dense.backward.1", (True, "forward.0", "Dense", "backward", 1)),
        ("Cell.编码 器.Dense.parameters_grad.0", (True, "编码 器", "Dense", "parameters_grad", 0)),
        ("Module.fc.Linear.parameters_grad", (True, "fc", "Linear", "parameters_grad", 0)),
        ("Module.Net.forward.0", (True, "", "Net", "forward", 0)),
        ("Tensor.__mul__.11.backward", (False, "Tensor.__mul__", "__mul__", "backward", 11)),
        ("Primitive.mm.MatMul.0.forward", (False, "Primitive.mm.MatMul", "MatMul", "forward", 0)),
        ("odd", (False, "odd", "odd", "forward", 0)),
    ],
)
def test_keys_are_parsed_from_the_right(key, parsed):
    assert parse_key(key) == parsed


@pytest.mark.parametrize("indent", [1, None])
@pytest.mark.parametrize("text", ["NaN", 'say": NaN, or'])
def test_every_form_of_value(tmp_path, indent, text):
    nothing = dict.fromkeys(("Max", "Min", "Mean", "Norm"))
    entry = {
        "input_args": [
            tensor(math.inf, Min=-math.inf, Mean=math.nan, md5="AB", Fingerprint=[0.5, math.nan]),
            tensor(dtype="Bool") | nothing | {"Max": True, "Min": False},
            tensor(dtype="BFloat16", shape=[0]) | nothing,
            None,
            {},
            {"type": "slice", "value": [1, None]},
        ],
        "input_kwargs": {
            "value": {"type": "float", "value": -math.inf},
            "type": {"type": "str", "value": text},
            "dtype": {"type": "mindspore.dtype", "value": "Float32"},
            "api_key": {"type": "str", "value": "hunter22"},
        },
        "output": [{"logits": [tensor(3.0)]}],
        "parameters": {"gamma": tensor(4.0)},
    }
    data = {KEY: entry, "Module.fc.Linear.parameters_grad.0": {"gamma": [tensor(5.0)]}}
    dump = read(write_dump(tmp_path, data, "step3/rank2", indent))
    assert (dump.step, dump.rank, dump.notes) == (3, 2, [])
    first, second = dump.entries
    assert [slot[1:] for slot in first.slots] == [
        ("0", "float32", (2, 3), None),
        ("1", "bool", (2, 3), None),
        ("2", "bfloat16", (0,), None),
        ("3", "", (), None),
        ("5.0", "", (), 1),
        ("5.1", "", (), None),
        ("value", "", (), -math.inf),
        ("type", "", (), text),
        ("dtype", "", (), "float32"),
        ("api_key", "", (), "********"),
        ("0.logits.0", "float32", (2, 3), None),
        ("gamma", "float32", (2, 3), None),
    ]
    assert [slot.role for slot in first.slots[-3:]] == ["input", "output", "parameter"]
    assert second.slots == (Slot("output", "gamma", "float32", (2, 3)),)
    assert dump.statistics[second.row, 0] == 5
    np.testing.assert_equal(dump.statistics[0], [math.inf, -math.inf, math.nan, 2])
    assert dump.known[:4].sum(axis=1).tolist() == [4, 2, 0, 0]
    np.testing.assert_equal(dump.fingerprints[:2], [[0.5, math.nan], [math.nan, math.nan]])
    assert dump.checksums == {0: "ab"}
    assert dump.stacks[KEY] == (Frame("/job/train.py", 7, "forward", "x = self.fc(x)"),)


def test_a_dump_cut_anywhere_gives_its_complete_entries(tmp_path):
    path = write_dump(tmp_path, layers(), indent=None)
    text = path.read_text()
    for size in range(text.index('"level"'), len(text) - 1, 7):
        path.write_text(text[:size] + "\0" * (size % 2))
        dump = read(path)
        assert len(dump.entries) == text[:size].count("}]}")
        assert dump.cut_short
        assert "cut short" in dump.notes[0]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_dump_saved_by_an_editor(tmp_path, encoding):
    path = write_dump(tmp_path, layers())
    for file in path.parent.iterdir():
        file.write_bytes(file.read_text().replace("\n", "\r\n").encode(encoding))
    dump = read(path)
    assert (len(dump.entries), dump.notes) == (3, [])
    assert dump.entries[0].slots is dump.entries[1].slots


def test_damage_costs_only_what_needs_it(tmp_path):
    deep = json.loads("[" * 60 + "]" * 60)
    data = {"a.0.forward": 5, "b.0.forward": forward(tensor(md5="1"), tensor(shape=[[1]]))}
    path = write_dump(tmp_path, data | {KEY: forward(deep, tensor("high"))})
    path.with_name("construct.json").write_text("[" * 5000)
    path.with_name("stack.json").unlink()
    dump = read(path)
    assert [entry.key for entry in dump.entries] == [KEY]
    assert (dump.known.tolist(), dump.checksums) == ([[False, True, True, True]], {})
    for note, word in zip(dump.notes, ("Malformed", "nested", "construct", "stack"), strict=True):
        assert word in note


def test_an_empty_and_an_overlong_dump_say_so(tmp_path, monkeypatch):
    assert "no entries" in read(write_dump(tmp_path, {})).notes[0]
    path = write_dump(tmp_path, layers())
    monkeypatch.setattr(dumps, "MAX_BYTES", path.stat().st_size - 50)
    assert "first 2 entries" in read(path).notes[0]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("[" * 5000, "not a precision dump"),
        ('{"data": [1]}', "not a precision dump"),
        ('{"data": {"a": 1}}', "none of its entries"),
        ('{"insight": {"version": 2}, "data": {}}', "upgrade"),
    ],
    ids=range(5),
)
def test_what_cannot_be_read_is_named(tmp_path, text, cause):
    (tmp_path / "dump.json").write_text(text)
    with pytest.raises(FormatError, match=rf"dump\.json: .*{cause}"):
        read(tmp_path / "dump.json")


def test_tensor_files_lie_in_the_dumps_own_folder(tmp_path):
    names = ["x.pt", "../dump.json", str(tmp_path / "y.pt"), "/stale/x.pt"]
    path = write_dump(tmp_path, {KEY: {"output": [tensor(data_name=name) for name in names]}})
    (folder := path.with_name("dump_tensor_data")).mkdir()
    (folder / "x.pt").touch()
    (tmp_path / "y.pt").touch()
    dump = read(path)
    assert dump.tensor_files == dict.fromkeys((0, 3), str(folder / "x.pt"))
    assert "2 of 4" in dump.notes[0]


def test_any_part_of_a_dump_can_be_opened(tmp_path):
    for place in ("step10/proc7", "step2/proc7"):
        path = write_dump(tmp_path / "dump", layers(), place)
    (tmp_path / "dump.json").write_text('{"task": "backup", "data": {"users": []}}')
    runs = open_logdir(tmp_path).runs
    assert list(runs) == ["dump"]
    assert list(Dumps(runs["dump"])) == [(2, 0), (10, 0)]
    for part in (path, *path.parents[:2]):
        (dump,) = Dumps(open_logdir(part).runs["."]).values()
        assert (dump.step, dump.rank, len(dump.stacks)) == (2, None, 3)


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("m.yaml", "\ufeffnet.dense: fc\r\n0: ' stem '", {"net.dense": "fc", "0": "stem"}),
        ("m.json", '{"Cell.d": "Module.fc"}', {"d": "fc"}),
        ("m.yaml", "d.Dense: fc.Linear", {"d": "fc", "d.Dense": "fc.Linear"}),
        ("m.yaml", "- {ms_api: Mint.abs, pt_api: Torch.abs}", {"Mint.abs": "Torch.abs"}),
        ("m.yaml", f"Cell.d.Dense.forward.0.input.0: {KEY}.input.0", {"d": "fc"}),
        ("m.yaml", "# nothing yet", {}),
    ],
)
def test_mapping_files(tmp_path, name, text, expected):
    (tmp_path / name).write_bytes(text.encode())
    assert read_mapping(tmp_path / name) == expected


@pytest.mark.parametrize("text", ["words", "a:", "a: [b]", "a: [", "a: b\nCell.a: c"])
def test_a_wrong_mapping_is_refused(tmp_path, text):
    (tmp_path / "m.yaml").write_text(text)
    with pytest.raises(FormatError, match=r"m\.yaml: "):
        read_mapping(tmp_path / "m.yaml")


def test_entries_that_look_alike_keep_their_own_slots_and_numbers(tmp_path):
    one, true = {"type": "int", "value": 1}, {"type": "bool", "value": True}
    shapes = [
        lambda t: {"input_args": [t, one], "output": [t]},
        lambda t: {"input_args": [t, true], "output": [t]},
        lambda t: {"input_args": [[t, one]], "output": [t]},
        lambda t: {"input_args": [[t], one], "output": [t, None]},
        lambda t: {"output": [t], "input_kwargs": {"w": t}},
        lambda t: {"output": [t], "parameters": {"w": t}},
        lambda t: {"input": [t], "output": [{"type": "slice", "value": [1, 2]}]},
    ]
    data = {
        f"Torch.f.{n}.forward": shape(tensor(n, Fingerprint=[n, -math.inf], md5=str(n)))
        for n, shape in enumerate(shapes * 2)
    }
    path = write_dump(tmp_path, data, indent=None)
    whole = read(path)
    path.write_text(path.read_text()[:-2])
    salvaged = read(path)
    assert repr(whole.entries) == repr(salvaged.entries)
    assert len({id(entry.slots) for entry in whole.entries}) == len(shapes)
    for column in ("statistics", "known", "fingerprints", "checksums"):
        np.testing.assert_equal(getattr(whole, column), getattr(salvaged, column))
