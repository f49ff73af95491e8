"""Faults that fuzzing found, each at its smallest."""

import tracemalloc
import zlib

import msgspec
import pytest

from tb_plugin_msinsight.backend.store import summary_codec
from tb_plugin_msinsight.backend.store.cache.loading import Loader
from tb_plugin_msinsight.backend.store.cache.manifest import Identity, Manifest, read_manifest
from tb_plugin_msinsight.backend.store.cache.segments import Piece
from tb_plugin_msinsight.backend.store.cache.witness import Witness
from tb_plugin_msinsight.backend.store.contents import Contents
from tb_plugin_msinsight.formats.mindspore import lineage, summary
from tb_plugin_msinsight.formats.mindspore.landscape_plan import read_plan
from tb_plugin_msinsight.formats.mindspore.pipeline import decode_pipeline
from tb_plugin_msinsight.formats.plainvalues import Statement
from tb_plugin_msinsight.formats.tfevents import events
from tb_plugin_msinsight.formats.yamltext import line_finder
from tb_plugin_msinsight.model import FormatError, InsightError, Kind
from tests.support.landscapes import points
from tests.support.logs import event, nested, number

NOT_UTF8 = b"\xff"


def pair(field, key, value=b""):
    return nested(field, nested(1, key), nested(2, value))


def pipeline(*parameters):
    return nested(9, nested(2, *parameters))


def session(*settings):
    plugin = nested(1, nested(1, "hparams"), nested(2, nested(3, *settings)))
    return event(0, 1.0, nested(1, "start") + nested(9, plugin))


@pytest.mark.parametrize(
    ("log_format", "payload"),
    [
        (lineage.FORMAT, nested(10, pair(4, NOT_UTF8))),
        (lineage.FORMAT, nested(10, pair(2, NOT_UTF8))),
        *((lineage.FORMAT, pipeline(nested(n, nested(1, NOT_UTF8)))) for n in range(1, 6)),
        (events.FORMAT, session(pair(1, NOT_UTF8))),
    ],
)
def test_a_key_that_is_not_utf8_is_refused(log_format, payload):
    with pytest.raises(FormatError):
        log_format.add_statement(Statement(), payload, 0)


def test_a_pipelines_text_that_is_not_utf8_is_escaped():
    payload = pipeline(pair(1, "dir", NOT_UTF8), pair(2, "files", nested(1, NOT_UTF8)))
    (stage,) = decode_pipeline(payload).stages
    assert stage.arguments == {"dir": "\\xff", "files": ["\\xff"]}


def test_a_landscapes_text_that_is_not_utf8_is_escaped():
    grid = nested(1, points([0, 1], [0, 1], [[1, 2], [3, 4]]))
    metadata = nested(3, nested(1, NOT_UTF8), nested(2, NOT_UTF8))
    landscape = summary.FORMAT.load(event(0, 1.0, nested(10, grid, metadata)), Kind.LANDSCAPE, 0, 0)
    assert (landscape.decomposition, landscape.unit) == ("\\xff", "\\xff")


@pytest.mark.parametrize("steps", ["[" * 100_000, "Infinity"], ids=["deep", "infinite"])
def test_an_odd_landscape_plan_is_refused(tmp_path, steps):
    (tmp_path / "ckpt_dir").mkdir()
    text = f'{{"epoch_group": {{}}, "model_params_file_map": {{}}, "step_per_epoch": {steps}}}'
    (tmp_path / "ckpt_dir/train_metadata.json").write_text(text)
    with pytest.raises(FormatError, match="not as SummaryCollector writes it"):
        read_plan(str(tmp_path))


def test_a_cache_manifest_that_names_an_unlisted_segment_is_not_used(tmp_path):
    columns = {(Kind.SCALAR, "loss"): ([Piece("a.columns", 0, 1, ["<i8"], 0)], (1,))}
    for listed, is_used in (("a.columns", True), ("b.columns", False)):
        manifest = Manifest(Identity(1, 1, 1, 1), True, Witness(), {listed: 8}, columns, {})
        (tmp_path / "manifest").write_bytes(manifest.encode())
        assert bool(read_manifest(tmp_path / "manifest")) is is_used


def test_a_cached_summary_with_a_malformed_array_type_is_refused():
    packed = zlib.compress(msgspec.msgpack.encode([summary_codec.LAYOUT, ["array", ",", b""]]))
    with pytest.raises(FormatError, match="damaged"):
        summary_codec.unpack(packed)


def test_a_cached_tag_that_the_log_lacks_is_an_error(tmp_path):
    key, piece = (Kind.SCALAR, "loss"), Piece("a.columns", 0, 1, ["<i8"], 0)
    columns = {key: ([piece], (1,))}
    manifest = Manifest(Identity(1, 1, 1, 1), True, Witness(), {"a.columns": 8}, columns, {})
    with pytest.raises(InsightError, match="does not fit its log"):
        Loader(tmp_path, manifest, lambda: Contents([])).load(key, piece, 0)


def test_yaml_that_defines_an_anchor_twice_still_has_lines():
    assert line_finder("version: &a 1\nroles: &a {}")(["version"]) == 1


def test_a_repeated_string_is_converted_once():
    tensor = nested(8, number(1, 7), nested(2, nested(2, number(1, 1 << 20))), nested(8, b"a"))
    payload = event(1, 1e9, nested(1, "words") + tensor)
    events.load_record(payload, Kind.TENSOR, 0, 0)
    tracemalloc.start()
    array = events.load_record(payload, Kind.TENSOR, 0, 0).array
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (array.dtype, array.shape, set(array[::1000])) == ("<U1", (1 << 20,), {"a"})
    assert peak < 1.5 * array.nbytes
