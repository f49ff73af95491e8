import io

import numpy as np
import pytest

from tb_plugin_msinsight.backend.routes.tensorcache import TensorCache
from tb_plugin_msinsight.model import Tensor
from tests.support.logs import tf_log
from tests.support.routes import client


@pytest.fixture
def serve(tmp_path):
    def with_array(array):
        tf_log(tmp_path).tensor("t", array, 5)
        server = client(tmp_path)
        return lambda route="", **params: server.get(
            f"/api/tensor{route}", query_string={"run": ".", "tag": "t", **params}
        )

    return with_array


@pytest.mark.parametrize(
    "array",
    [
        np.array([[True, False]]),
        np.array([2**63 - 1, -(2**53) - 1]),
        np.array([2**64 - 1], np.uint64),
        np.array([1 + 2j, np.nan], np.complex64),
        np.array([65504, -np.inf], np.float16),
        np.array(2.5),
        np.zeros((3, 0, 2), np.float32),
        np.arange(24, dtype=np.int8).reshape(2, 3, 4),
    ],
    ids=lambda array: f"{array.dtype}{list(array.shape)}",
)
def test_every_type_and_rank_is_described_and_downloaded(serve, array):
    get = serve(array)
    described = get(slice="...").json
    assert (described["dtype"], described["shape"]) == (array.dtype.name, list(array.shape))
    assert sum(map(len, get("/cells", slice="...").json["cells"])) == array.size
    assert get("/heatmap").status_code == (200 if array.size else 400)
    np.testing.assert_array_equal(np.load(io.BytesIO(get("/npy").data)), array, strict=True)


def test_strings_have_a_table_and_a_file_but_no_heat_map(serve):
    get = serve(np.array([[b"a", "损失".encode()]], object))
    assert get().json["numeric"] is False
    assert get("/cells").json["cells"] == [["a", "损失"]]
    assert np.load(io.BytesIO(get("/npy").data), allow_pickle=False).tolist() == [["a", "损失"]]
    assert "use the table" in get("/heatmap").json["error"]


def test_a_slice_has_its_own_statistics_axes_and_file(serve):
    array = np.arange(24.0).reshape(2, 3, 4)
    get = serve(array)
    reply = get(slice="-1, ::-2").json
    assert (reply["statistics"]["finite"]["min"], reply["slice"]["shape"]) == (0, [2, 4])
    assert reply["slice"]["statistics"]["finite"]["mean"] == array[-1, ::-2].mean()
    assert reply["slice"]["axes"][1] == {"start": 2, "step": -2, "length": 2}
    saved = np.load(io.BytesIO(get("/npy", slice="-1, ::-2").data))
    np.testing.assert_array_equal(saved, array[-1, ::-2])


def test_a_bad_slice_falls_back_in_the_description_and_fails_elsewhere(serve):
    get = serve(np.zeros((2, 3, 4)))
    reply = get(slice="7").json
    assert "outside axis 0" in reply["slice_error"]
    assert reply["slice"]["text"] == "0, :, :"
    assert get("/npy", slice="7").status_code == 400


def test_one_spike_and_one_nan_survive_in_a_large_tensor(serve):
    array = np.zeros((1000, 700), np.float32)
    array[333, 444], array[999, 699] = 9, np.nan
    get = serve(array)
    reduced = get("/heatmap", rows=10, columns=7).json
    assert (reduced["block_rows"], reduced["block_columns"]) == (100, 100)
    assert np.flatnonzero(reduced["high"]).tolist() == [3 * 7 + 4]
    assert np.flatnonzero(reduced["marks"]).tolist() == [69]
    assert get("/cells", row=999, column=698).json["cells"] == [["0.0", "NaN"]]


@pytest.mark.parametrize(
    ("limits", "decoded"),
    [({}, "abc"), ({"max_entries": 2}, "abcb"), ({"max_bytes": 1}, "abacb")],
)
def test_the_cache_decodes_again_only_what_it_had_to_drop(limits, decoded):
    cache, calls = TensorCache(**limits), []

    def decode():
        calls.append(key)
        return Tensor(step=0, wall_time=0, array=np.zeros(4), dtype="float64")

    for key in "aabacb":
        cache.get(key, decode)
    assert "".join(calls) == decoded
