"""YAML and JSON configuration files."""

import json
import math

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from tb_plugin_msinsight.formats.configs import MAX_BYTES, read_config
from tb_plugin_msinsight.formats.plainvalues import as_typed, flatten
from tb_plugin_msinsight.formats.yamltext import parse_yaml
from tb_plugin_msinsight.model import FormatError

WORDS = st.text("abc é文:#'\n", max_size=6)
DATA = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**70), 2**70) | st.floats(allow_nan=False) | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=8,
)


@given(DATA, st.booleans())
def test_what_pyyaml_writes_reads_back(data, flow):
    assert parse_yaml(yaml.safe_dump(data, default_flow_style=flow)) == data


@given(st.lists(st.sampled_from([*"[]{}:,-?|'\n a1\0", "&a ", "*a", "<<: ", "!!int ", "%"])))
def test_any_text_is_data_or_a_fault_with_its_line(pieces):
    try:
        result = json.dumps(parse_yaml("".join(pieces)))
    except FormatError as error:
        result = str(error)
        assert result.startswith("line ")
    assert result


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("1e-3", 0.001),
        ("'1e-3'", "1e-3"),
        ("!!str 5", "5"),
        ("10_000", 10_000),
        ("0x10", 16),
        ("-.inf", -math.inf),
        ("Yes", True),
        ("~", None),
        ("2024-02-30", "2024-02-30"),
        ("12:30", "12:30"),
        ("${model.lr}", "${model.lr}"),
        ("9" * 5000, "9" * 5000),
        ("!!python/tuple [1, 2]", [1, 2]),
        ("!!python/name:torch.nn.ReLU ''", "torch.nn.ReLU"),
        ("!!python/object:argparse.Namespace {lr: 1e-2}", {"lr": 0.01}),
        ("&o !!python/object:a.B {owner: *o}", {"owner": None}),
        ("{on: 1, 2: 3}", {"on": 1, "2": 3}),
        ("[&b {x: 1, y: 1}, {y: 2, <<: *b}]", [{"x": 1, "y": 1}, {"x": 1, "y": 2}]),
        ("1\n---\nkey: the help text", 1),
    ],
    ids=lambda given: str(given)[:20],
)
def test_values(text, value):
    assert repr(parse_yaml(f"key: {text}")) == repr({"key": value})


def test_tags_construct_nothing(tmp_path):
    target = tmp_path / "made"
    assert parse_yaml(f"a: !!python/object/apply:os.mkdir ['{target}']") == {"a": [str(target)]}
    assert not target.exists()


DOUBLING = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(30))
CHAIN = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(99))


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.yaml", "a: 1\r\nb: c: d\r\n", "line 2, column 5"),
        ("a.yaml", "a: [1,\nb: 2\n", "begins on line 1"),
        ("a.yaml", "a: 1\nb: *c", r"line 2: the alias \*c has no anchor"),
        ("a.yaml", "a: &a [*a]", "line 1: .* contains itself"),
        ("a.yaml", DOUBLING, r"line \d+: with its aliases expanded"),
        ("a.yaml", CHAIN, "levels deep"),
        ("a.yaml", "[" * 100, "levels deep"),
        ("a.yaml", "#" * (MAX_BYTES + 1), "larger than 2 MiB"),
        ("a.JSON", '{\n"a": 1\n"b": 2}', "line 3, column 1"),
        ("a.json", "[" * 100_000, "levels deep"),
    ],
    ids=lambda given: given[:20],
)
def test_faults(tmp_path, name, text, message):
    (tmp_path / name).write_bytes(text.encode())
    with pytest.raises(FormatError, match=message):
        read_config(tmp_path / name)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252"])
@pytest.mark.parametrize("name", ["config.json", "config.yaml"])
def test_encodings(tmp_path, name, encoding):
    (tmp_path / name).write_bytes('{\r\n"name": "café"\r\n}\r\n'.encode(encoding))
    assert read_config(tmp_path / name) == {"name": "café"}


def test_flattening():
    nested = {"a": {"b": {"c": None}}, "list": [1, [2], {"k": 3}]}
    assert flatten(nested) == {"a.b.c": None, "list": [1, [2], '{"k": 3}']}
    with pytest.raises(FormatError, match="10,000 values"):
        flatten({str(n): n for n in range(10_001)})


def test_only_a_widened_float32_is_shortened():
    assert as_typed(0.009999999776482582) == 0.01
    kept = [2.0**-20, 0.1 + 0.2, 0.0, 1e300, math.inf, 16777216.0]
    assert list(map(as_typed, kept)) == kept
