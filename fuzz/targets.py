"""What is fuzzed. A target may raise InsightError; anything else is a fault.

Each imports only its own parser, since atheris takes long to instrument a module.
"""

import io
import json
import os
import tempfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from importlib import import_module
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from fuzz import mutators, parts
from tb_plugin_msinsight.formats.bundles import HEAD_SIZE, Bundle
from tb_plugin_msinsight.formats.framing import frame
from tb_plugin_msinsight.model import InsightError, Kind

_refusing = partial(suppress, InsightError)


class Target(NamedTuple):
    run: Callable[[bytes], object]
    mutate: mutators.Mutator | None = None
    """Takes turns with libFuzzer's own changes."""


def _formats(module: str) -> Any:
    return import_module(f"tb_plugin_msinsight.formats.{module}")


@contextmanager
def _written(files: Mapping[str, bytes]) -> Iterator[list[str]]:
    with tempfile.TemporaryDirectory() as folder:
        paths = []
        for name, content in files.items():
            path = Path(folder, name)
            with suppress(FileExistsError, NotADirectoryError, IsADirectoryError):
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content)
                paths.append(str(path))
        yield sorted(paths)


def _scalars(module: str, data: bytes) -> None:
    """The bulk decoders must agree with protobuf, on intact records and among damaged ones."""
    from tb_plugin_msinsight.formats.stream.reader import Batch, LogReader, read_events
    from tb_plugin_msinsight.formats.stream.scanner import Source

    log_format = _formats(module).FORMAT
    # They leave rare shapes to protobuf, hence the copies.
    log = b"".join(each[1:] if each[:1] == b"!" else frame(each) for each in parts.split(data)) * 14
    reader = LogReader(log_format, 2048 if len(data) % 4 == 0 else 1 << 20)
    found, located = [], []
    for batch in reader.read(Source(io.BytesIO(log), len(log))):
        if isinstance(batch, Batch):
            rows = zip(*(column.tolist() for column in batch.scalars), strict=True)
            found += [(reader.tags[tag], *rest) for tag, *rest in rows]
            for key, locations in batch.locations.items():
                located += [(*key, each.step, each.wall_time) for each in locations]
    scalars, others = [], []
    for event, _ in read_events(Source(io.BytesIO(log), len(log)), reader.format):
        for kind, tag, *_, value in event.entries:
            if kind is Kind.SCALAR:
                scalars.append((tag, event.step, event.wall_time, float(value)))
            else:
                others.append((kind, tag, event.step, event.wall_time))
    assert repr(found) == repr(scalars)
    assert sorted(map(repr, located)) == sorted(map(repr, others))


def _scanner(data: bytes) -> None:
    """Raw bytes, read in two instalments: whatever is handed on must be an intact record."""
    from tb_plugin_msinsight.formats.stream.scanner import Damage, Scanner, Source

    scanner = Scanner(256)
    for size in (len(data) // 2, len(data)):
        for item in scanner.scan(Source(io.BytesIO(data), size)):
            if not isinstance(item, Damage):
                for at, start in enumerate(item.starts.tolist()):
                    assert data.startswith(frame(item.payload(at)), item.offset + start)


def _records(module: str, data: bytes) -> None:
    from tb_plugin_msinsight.formats.plainvalues import Statement

    log_format = _formats(module).FORMAT
    indexer, said = log_format.new_indexer(), Statement()
    for payload in parts.split(data):
        for kind, _, position, part, _ in indexer(payload).entries:
            with _refusing():
                if kind is Kind.HPARAMS:
                    log_format.add_statement(said, payload, position)
                    json.dumps(vars(said))
                elif kind is Kind.GRAPH:
                    graph = log_format.find_graph(payload, position)
                    graph.decode()
                    graph.canonical()
                elif kind is not Kind.SCALAR:
                    log_format.load(payload, kind, position, part)


def _lineage(data: bytes) -> None:
    with _refusing():
        _records("mindspore.lineage", data)
    for payload in parts.split(data):
        _formats("mindspore.pipeline").decode_pipeline(payload)


def _graph(module: str, data: bytes) -> None:
    """All of these go through the weightless reader."""
    with _refusing():
        _formats(module).check(io.BytesIO(data))
    _formats(module).read(io.BytesIO(data))


def _configs(data: bytes) -> None:
    for name in ("config.json", "config.yaml"):
        with _refusing():
            _formats("configs").config_format(name).read(io.BytesIO(data))


def _settings(data: bytes) -> None:
    """Each file goes to the reader that its name asks for."""
    readers = {
        "rules.yaml": _formats("rules").read_rules,
        "mapping.yaml": _formats("precision.mapping").read_mapping,
        "tuning.yaml": lambda p: _formats("tuning").parse_tuning(
            _formats("configs").read_config(p)
        ),
        "train.sh": _formats("precision.commands").read_script,
    }
    with _written(parts.split_files(data)) as paths:
        for path in paths:
            if path.endswith("/ckpt_dir/train_metadata.json"):
                _formats("mindspore.landscape_plan").read_plan(str(Path(path).parents[1]))
            elif read := readers.get(os.path.basename(path)):
                read(path)


def _bundle(format_key: str, files: Mapping[str, bytes]) -> None:
    bundle_format = next(f for f in _formats("registry").BUNDLE_FORMATS if f.key == format_key)
    for data in files.values():
        bundle_format.confirm(data[:HEAD_SIZE])
    with _written(files) as paths:
        claims = {
            path: claim for path in paths if (claim := bundle_format.claim(PurePosixPath(path)))
        }
        if key := next((each.key or "." for each in claims.values() if not each.companion), None):
            own = (path for path, claim in claims.items() if (claim.key or ".") == key)
            content = bundle_format.read(Bundle(key, tuple(own)))
            if bundle_format.kind is Kind.PROFILE:
                from tb_plugin_msinsight.backend.analysis.steps.breakdown import complete

                complete(content)


def _files(format_key: str, data: bytes) -> None:
    _bundle(format_key, parts.split_files(data))


def _database(data: bytes) -> None:
    content = parts.database(parts.split_files(data))
    _bundle("ascend", {"a_ascend_pt/ascend_pytorch_profiler_0.db": content})


def _cached_summary(data: bytes) -> None:
    from tb_plugin_msinsight.backend.store.summary_codec import unpack

    unpack(zlib.compress(data, 0))


def _step_times(data: bytes) -> None:
    _bundle("steps", {"a.steptimes": b"".join(map(frame, parts.split(data)))})


def _zip(data: bytes) -> bytes:
    """A whole archive stays as it is, so that the zip's own structure is tried too."""
    return data if data.startswith((b"PK", b"\x93")) else parts.zipped(parts.split_files(data))


def _pack(data: bytes) -> None:
    _bundle("pack", {"pack.zip": _zip(data)})


def _tensor(data: bytes) -> None:
    with _written({"tensor.pt": _zip(data)}) as (path,):
        _formats("precision.tensors").read_tensor(path)


def _secrets(data: bytes) -> None:
    name, _, value = data.decode(errors="surrogateescape").partition("\n")
    redactor = _formats("secrets").Redactor({name: value})
    redactor.settings({name: value})
    assert "hunter2" not in redactor.setting("HF_TOKEN", f"hunter2{value}").text


def _expressions(data: bytes) -> None:
    import numpy as np

    from tb_plugin_msinsight.backend.analysis.precision.tolerances import parse_tolerances
    from tb_plugin_msinsight.backend.analysis.slicing import numpy_index, parse_slice

    text = data.decode(errors="replace")
    with _refusing():
        parse_tolerances(text)
    for shape in ((), (0, 3), (2, 3, 4)):
        with _refusing():
            np.empty(shape)[numpy_index(parse_slice(text, shape))]


TARGETS = {
    "scanner": Target(_scanner),
    "bulk-tfevents": Target(partial(_scalars, "tfevents.events"), mutators.protobuf),
    "bulk-mindspore": Target(partial(_scalars, "mindspore.summary"), mutators.protobuf),
    "tfevents": Target(partial(_records, "tfevents.events"), mutators.protobuf),
    "summary": Target(partial(_records, "mindspore.summary"), mutators.protobuf),
    "landscape": Target(partial(_records, "mindspore.summary"), mutators.protobuf),
    "lineage": Target(_lineage, mutators.protobuf),
    "mindir": Target(partial(_graph, "graphs.mindir"), mutators.protobuf),
    "onnx": Target(partial(_graph, "graphs.onnx"), mutators.protobuf),
    "anf": Target(partial(_graph, "graphs.anf"), mutators.protobuf),
    "graphdef": Target(partial(_graph, "graphs.protofile"), mutators.protobuf),
    "configs": Target(_configs, mutators.text),
    "settings": Target(_settings, mutators.text),
    "chrome": Target(partial(_files, "kineto"), mutators.text),
    "ascend": Target(partial(_files, "ascend"), mutators.text),
    "ascend-database": Target(_database, mutators.text),
    "legacy": Target(partial(_files, "legacy"), mutators.text),
    "steptimes": Target(_step_times, mutators.text),
    "dumps": Target(partial(_files, "msprobe"), mutators.text),
    "tensors": Target(_tensor, mutators.text),
    "packs": Target(_pack, mutators.text),
    "cache": Target(lambda data: import_module("fuzz.cached").run(data), mutators.text),
    "cached-summary": Target(_cached_summary),
    "secrets": Target(_secrets),
    "expressions": Target(_expressions, mutators.text),
}
