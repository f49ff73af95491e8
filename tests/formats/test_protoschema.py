"""Message classes built from a description."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tb_plugin_msinsight.formats.protoschema import Schema
from tb_plugin_msinsight.model import FormatError

SCHEMA = Schema(
    "Test",
    """
    Outer
        1 packed int32[] packed
        2 plain int32[]  # a comment
        3 by_name map<string,Outer>
        4 number float oneof=choice
        5 text string oneof=choice
    """,
)


def test_numbers_are_written_as_declared_and_read_either_way():
    payload = SCHEMA["Outer"](packed=[1, 2], plain=[3, 4]).SerializeToString()
    assert payload == b"\x0a\x02\x01\x02" + b"\x10\x03\x10\x04"
    swapped = SCHEMA.parse("Outer", b"\x08\x01\x08\x02" + b"\x12\x02\x03\x04")
    assert (list(swapped.packed), list(swapped.plain)) == ([1, 2], [3, 4])


def test_maps_and_oneofs():
    outer = SCHEMA["Outer"]()
    outer.by_name["k"].text = "replaced"
    outer.by_name["k"].number = 0
    parsed = SCHEMA.parse("Outer", outer.SerializeToString())
    assert parsed.by_name["k"].WhichOneof("choice") == "number"


def test_malformed_payload():
    with pytest.raises(FormatError, match="not a valid Test Outer"):
        SCHEMA.parse("Outer", b"\x0a\x7f")


def test_malformed_description():
    with pytest.raises(ValueError, match=r"Test\.Outer: cannot read the field '1 nameless'"):
        Schema("Test", "Outer\n 1 nameless")["Outer"]


def test_importing_the_formats_leaves_protobuf_unloaded():
    code = (
        "import sys, tb_plugin_msinsight.formats.registry; print('google.protobuf' in sys.modules)"
    )
    root = Path(__file__).parents[2]
    assert subprocess.check_output([sys.executable, "-c", code], cwd=root).strip() == b"False"


def test_decoders_work_on_pure_python_protobuf():
    """Importing MindSpore selects that backend."""
    names = ["test_mindspore.py", "test_tfevents.py"]
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *names],
        cwd=Path(__file__).parent,
        env={**os.environ, "PROTOCOL_BUFFERS_PYTHON_IMPLEMENTATION": "python"},
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stdout
