"""Small, sound inputs for each target to start from."""

import random
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

import numpy as np

from fuzz import cached, parts, text_seeds
from fuzz.parts import join, join_files
from tb_plugin_msinsight.backend.analysis.steps.windows import Window
from tb_plugin_msinsight.backend.store import summary_codec
from tb_plugin_msinsight.formats import framing
from tb_plugin_msinsight.formats.mindspore import encode_lineage
from tb_plugin_msinsight.formats.profiles import steprows
from tb_plugin_msinsight.formats.tfevents.encode import graph_def_event
from tb_plugin_msinsight.formats.tfevents.graphs import Node, encode_graph
from tests.formats import test_bulk, test_graph_files, test_mutations, test_saved_tensors
from tests.support import captures, landscapes, logs, pipelines, timelines
from tests.support.logs import event, nested

_LARGEST = 30_000
_MOST_REAL = 40


def seeds_of(name: str, real: Path | None) -> list[bytes]:
    seeds = list(_MADE[name]())
    patterns, adopt = _REAL.get(name, ("", _whole))
    paths = [p for p in _files_in(real) if any(map(p.match, patterns.split()))] if real else []
    found = {each for path in paths for each in adopt(path) if len(each) <= _LARGEST}
    return seeds + random.Random(0).sample(sorted(found), min(len(found), _MOST_REAL))


@cache
def _files_in(directory: Path) -> list[Path]:
    return [p for p in directory.rglob("*") if p.is_file() and p.stat().st_size < 1 << 20]


def _whole(path: Path) -> list[bytes]:
    return [path.read_bytes()]


def _payloads(path: Path) -> Iterator[bytes]:
    data, at = path.read_bytes(), 0
    while (length := framing.payload_length(data, at)) is not None:
        yield data[at + framing.HEADER_SIZE :][:length]
        at += length + framing.OVERHEAD


def _named(path: Path) -> list[bytes]:
    return [join_files({"/".join(path.parts[-2:]): path.read_bytes()})]


def _members(path: Path) -> list[bytes]:
    if not zipfile.is_zipfile(path):
        return _whole(path)
    with zipfile.ZipFile(path) as archive:
        return [join_files({name: archive.read(name) for name in archive.namelist()})]


def _scalars(bodies: Callable[[float], list[bytes]]) -> Iterator[bytes]:
    for body in bodies(1.5):
        one, other = nested(1, "loss") + body, nested(1, "lr") + body
        yield join([event(127, 1.0, one), event(128, 2.0, other, one)])
    yield join([event(0, 3.0, one)] * 12 + [b"!junk"])


def _media(rng: random.Random) -> bytes:
    """Enough records to be indexed in bulk, once the target has copied them."""
    values = (test_bulk.media_value(rng) for _ in range(100))
    return join([event(7, 1.0, value) for value in values if len(value) < 600][:5])


def _drawn(make: Callable[[random.Random], bytes]) -> list[bytes]:
    return [make(random.Random(seed)) for seed in range(30)]


def _graph_def() -> bytes:
    nodes = [Node("x", "Placeholder"), Node("Net/Linear[fc]/7", "aten::linear", ["x:0", "^w"])]
    shape = nested(7, nested(2, logs.number(1, 4)))
    attributes = {"_output_shapes": nested(1, shape), "shape": shape, "T": logs.number(6, 1)}
    attributes["value"] = logs.tf_tensor(np.ones(2, "f4"), None)
    described = (nested(5, nested(1, key), nested(2, body)) for key, body in attributes.items())
    return encode_graph(nodes) + nested(1, nested(1, "w"), nested(2, "Const"), *described)


def _tfevents() -> Iterator[bytes]:
    from tensorboard.plugins.hparams import summary_v2

    yield from _drawn(test_mutations.tfevents_payload)
    yield graph_def_event(_graph_def(), 1.0)
    settings = summary_v2.hparams_pb({"lr": 0.1, "name": "a", "on": True}, start_time_secs=1)
    yield nested(5, settings.SerializeToString())
    layers = '{"class_name": "Sequential", "config": {"name": "m", "layers": [{"class_name": '
    layers += (
        '"Dense", "config": {"name": "d", "dtype": "float32"}, "inbound_nodes": [[["a", 0]]]}]}}'
    )
    yield event(
        0, 1, nested(1, "keras") + logs.tf_tensor(np.array(layers, object), "graph_keras_model")
    )


def _branching_onnx() -> bytes:
    from onnx import helper

    x, y = map(test_graph_files.info, "xy")
    branch = helper.make_graph([helper.make_node("Relu", ["x"], ["y"])], "then", [], [y])
    choice = helper.make_node("If", ["x"], ["z"], "if", then_branch=branch, f=[0.5], s=["a"])
    call = helper.make_node("Block", ["z"], ["y"], domain="own", t=x.type)
    hints = {"name_scopes": "['', 'body', 'body.0']", "class_hierarchy": "['a.Net', 'a.B', 'a.c']"}
    helper.set_metadata_props(call, {f"pkg.torch.onnx.{key}": text for key, text in hints.items()})
    body = [helper.make_node("Tanh", ["a"], ["b"])]
    functions = [helper.make_function("own", "Block", ["a"], ["b"], body, [])]
    graph = helper.make_graph([choice, call], "net", [x], [y])
    return helper.make_model(graph, functions=functions).SerializeToString()


def _cached_summary() -> list[bytes]:
    with tempfile.TemporaryDirectory() as folder:
        timelines.write_gpu_trace(Path(folder))
        (capture,) = captures.captures(Path(folder))
    return [zlib.decompress(summary_codec.pack(Window.of(capture.profile)))]


def _landscape() -> list[bytes]:
    with tempfile.TemporaryDirectory() as folder:
        log, grid = logs.ms_log(folder), [*np.meshgrid([0, 1], [0, 1, 2]), np.ones((3, 2))]
        landscapes.write_landscape(
            log, "landscape_[1, 2]", grid, np.ones((3, 2)), [1, 2], [0, 0, 1]
        )
        return list(_payloads(log.path))


def _lineage() -> Iterator[bytes]:
    yield encode_lineage.lineage_event(encode_lineage.dataset_graph(pipelines.zipped()), 1.0)
    yield encode_lineage.lineage_event(
        encode_lineage.user_info({"a": 1, "b": 0.5, "c": "[1]"}), 1.0
    )
    yield test_mutations.lineage_payload(random.Random(0))


def _tensors() -> Iterator[bytes]:
    saved = test_saved_tensors
    yield from map(saved.npy, (np.arange(6.0).reshape(2, 3).T, np.array(True), np.ones(2, ">i2")))
    for opcodes in (saved.described((2, 2), (1, 4), 5), saved.described((2,), (1,), dtype=b"int8")):
        yield saved.pt(opcodes)
        yield join_files({"t/data.pkl": b"\x80\x02" + opcodes + b".", "t/data/0": saved.FLOATS})


def _step_times() -> list[bytes]:
    header = steprows.encode_header(rank=0, world_size=2, framework="pytorch", device="gpu")
    return [join([header, *(steprows.encode_row(n, 1, 0, 1, 2, 3, 4, 5, 0) for n in range(3))])]


def _packs() -> list[bytes]:
    members = text_seeds.pack()
    return [members, parts.zipped(parts.split_files(members), zipfile.ZIP_DEFLATED)]


_MADE = {
    "scanner": lambda: [
        b"".join(framing.frame(b"x" * n) for n in (0, 9, 9, 9, 300, 9)) * 2,
        framing.frame(framing.frame(b"inner") * 3),
    ],
    "bulk-tfevents": lambda: [*_scalars(test_bulk.tf_bodies), *_drawn(_media)],
    "bulk-mindspore": lambda: _scalars(test_bulk.ms_bodies),
    "tfevents": _tfevents,
    "summary": lambda: _drawn(test_mutations.mindspore_payload),
    "landscape": _landscape,
    "lineage": _lineage,
    "mindir": lambda: [test_graph_files.mindir_model()],
    "onnx": lambda: [test_graph_files.onnx_model(), _branching_onnx()],
    "anf": lambda: [test_graph_files.mindspore_model()],
    "graphdef": lambda: [_graph_def()],
    "configs": text_seeds.configs,
    "settings": text_seeds.settings,
    "chrome": text_seeds.chrome,
    "ascend": text_seeds.ascend,
    "ascend-database": text_seeds.ascend_database,
    "legacy": text_seeds.legacy,
    "steptimes": _step_times,
    "dumps": text_seeds.dumps,
    "tensors": _tensors,
    "packs": _packs,
    "cache": cached.seeds,
    "cached-summary": _cached_summary,
    "secrets": text_seeds.secrets,
    "expressions": lambda: [b"[0, -1, 0:4:2]", b"..., ::-1", b"1e-4", b"float32=1e-4,bf16=0.05"],
}
_REAL = {
    "tfevents": ("*tfevents*", _payloads),
    "summary": ("*_MS", _payloads),
    "lineage": ("*_lineage", _payloads),
    "mindir": ("*.mindir", _whole),
    "onnx": ("*.onnx", _whole),
    "anf": ("ms_output*.pb", _whole),
    "configs": ("config.* hparams.y*ml", _whole),
    "settings": ("train_metadata.json", _named),
    "chrome": ("*.pt.trace.json*", _named),
    "ascend": ("ASCEND_PROFILER_OUTPUT/* FRAMEWORK/*", _named),
    "legacy": ("profiler/*.csv profiler/*.json", _named),
    "dumps": ("dump.json", _named),
    "tensors": ("*.pt *.npy", _members),
    "packs": ("*.zip", _members),
}
