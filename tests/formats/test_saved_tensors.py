"""Reading .pt and .npy files."""

import io
import pickle
import random
import zipfile
from contextlib import suppress

import numpy as np
import pytest

from tb_plugin_msinsight.formats.precision.tensors import read_tensor
from tb_plugin_msinsight.model import FormatError

FLOATS = np.arange(12, dtype="<f4").tobytes()


def plain(*values):
    return b"".join(pickle.dumps(value, 2)[2:-1] for value in values)


def described(shape, strides, offset=0, storage=b"FloatStorage", dtype=b""):
    """The opcodes that torch.save writes."""
    stored = b"(%sctorch\n%s\n%stQ" % (plain("storage"), storage, plain("0", "cpu", 12))
    arguments = stored + plain(offset, shape, strides, False) + b"ccollections\nOrderedDict\n)R"
    version, last = (3, b"ctorch\n%s\n" % dtype) if dtype else (2, b"")
    return b"ctorch._utils\n_rebuild_tensor_v%d\n(%s%stR" % (version, arguments, last)


def pt(opcodes, raw=FLOATS):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("t/data.pkl", b"\x80\x02" + opcodes + b".")
        archive.writestr("t/data/0", raw)
    return buffer.getvalue()


def npy(array):
    np.save(buffer := io.BytesIO(), array)
    return buffer.getvalue()


@pytest.fixture
def read(tmp_path):
    def run(data):
        (tmp_path / "t.pt").write_bytes(data)
        return read_tensor(str(tmp_path / "t.pt"))

    return run


def test_views_parameters_and_narrow_types(read):
    assert read(pt(described((2, 2), (1, 4), 5))).tolist() == [[5, 9], [6, 10]]
    assert read(pt(described((3,), (0,), 2))).tolist() == [2, 2, 2]
    assert read(pt(described((), (), 7))).tolist() == 7
    assert read(pt(described((0, 3), (3, 1)))).shape == (0, 3)
    parameter = b"ctorch._utils\n_rebuild_parameter\n(%s\x88NtR" % described((2,), (1,))
    assert read(pt(parameter)).tolist() == [0, 1]
    halves = described((2,), (1,), storage=b"BFloat16Storage")
    assert read(pt(halves, b"\xc0\x3f\x80\xff")).tolist() == [1.5, -np.inf]
    assert read(pt(described((2,), (1,), dtype=b"float8_e4m3fn"), b"\x38\xc0")).tolist() == [1, -2]


@pytest.mark.parametrize(
    "array", [np.arange(6.0).reshape(2, 3).T, np.array(True), np.ones(2, ">i2"), np.ones((0, 2))]
)
def test_npy(read, array):
    values = read(npy(array))
    assert (values.shape, values.tolist()) == (array.shape, array.tolist())


def test_no_code_is_run(read, tmp_path):
    with pytest.raises(FormatError, match=r"os\.mkdir, which is not run"):
        read(pt(b"cos\nmkdir\n(%stR" % plain(str(tmp_path / "made"))))
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (pt(described((13,), (1,))), "cut short"),
        (pt(described((2,), (-1,))), "described wrongly"),
        (pt(described((2**20, 2**20), (0, 0))), "MiB"),
        (pt(plain({"weight": 1})), "no tensor"),
        (pickle.dumps(1), "bare pickle"),
        (npy(np.array([{}])), "objects"),
        (npy(np.ones(9))[:-1], "cut short"),
        (b"", "neither"),
    ],
    ids=range(8),
)
def test_refusals_name_the_file_and_the_cause(read, data, cause):
    with pytest.raises(FormatError, match=rf"t\.pt: .*{cause}"):
        read(data)


@pytest.mark.filterwarnings("ignore")
def test_damage_raises_nothing_else(read):
    chance = random.Random(0)
    opcodes = described((2, 3), (3, 1))
    for original, wrap in ((opcodes, pt), (pt(opcodes), bytes), (npy(np.ones(3)), bytes)):
        for _ in range(100):
            data = bytearray(original)
            data[chance.randrange(len(data))] = chance.randrange(256)
            with suppress(FormatError):
                assert isinstance(read(wrap(bytes(data))), np.ndarray)
