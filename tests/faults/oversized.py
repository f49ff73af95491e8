"""Files that each pass one limit, and a capped process that reads them all.

python -m tests.faults.oversized DIRECTORY
"""

import gzip
import io
import json
import sys
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tb_plugin_msinsight import open_logdir
from tb_plugin_msinsight.formats import registry
from tb_plugin_msinsight.formats.bundles import Bundle
from tb_plugin_msinsight.formats.framing import frame, header
from tb_plugin_msinsight.formats.mindspore.landscape_plan import read_plan
from tb_plugin_msinsight.formats.precision.commands import read_script
from tb_plugin_msinsight.formats.precision.mapping import read_mapping
from tb_plugin_msinsight.formats.precision.tensors import read_tensor
from tb_plugin_msinsight.formats.rules import read_rules
from tb_plugin_msinsight.model import InsightError
from tests.support import dump_files, landscapes
from tests.support.logs import event, nested, number, single, varint

MEMORY_CAP = 1 << 30
"""Of address space, Python's and NumPy's own included."""
CPU_CAP_S = 40
"""For all the files together."""

_EVENTS, _SUMMARY = "events.out.tfevents.1", "events.out.events.summary.1.0.host_MS"
_TRACE, _DUMP = "a.pt.trace.json", "step0/rank0/dump.json"
_LOSS = nested(1, "loss") + single(2, 1.0)


class Case(NamedTuple):
    file: str
    make: Callable[[], bytes]
    read: Callable[[Path], object]
    """Raises InsightError, or returns the problems or notes."""
    words: str
    size: int = 0
    """Zeros fill the file up to this size, and take no room on the disk."""

    def write(self, folder):
        path = folder / self.file
        path.parent.mkdir(parents=True)
        with path.open("wb") as file:
            file.truncate(max(file.write(self.make()), self.size))


def _problems(path):
    logs = open_logdir(path.parent)
    for run in logs.runs.values():
        _ = run.graph, run.hparams
        for records in (*run.tensors.values(), *run.landscapes.values()):
            list(records)
    return list(map(str, logs.problems))


def _beside_a_log(path):
    path.with_name(_EVENTS).write_bytes(_log(_LOSS))
    return _problems(path)


def _notes(path):
    bundle_format, claim = registry.bundle_claims(str(path))[0]
    return bundle_format.read(Bundle(claim.key, (str(path),))).notes


def _beside_a_dump(path):
    dump = dump_files.write_dump(path.parent, dump_files.layers(), place="made")
    return _notes(dump.replace(path.with_name("dump.json")))


def _by_name(read):
    return lambda path: read(str(path))


def _log(*values):
    """The sound record makes it a log with a fault, rather than no log."""
    return frame(event(1, 1.0, _LOSS)) + frame(event(2, 2.0, *values))


def _claiming(length):
    sound = frame(event(1, 1.0, _LOSS))
    return sound + header(length) + sound * 3


def _many_tags():
    value = nested(1, "000000") + single(2, 1.0)
    record = event(1, 1.0, *[value] * 1000).replace(b"%", b"%%").replace(b"000000", b"%06d")
    return b"".join(frame(record % tuple(range(n, n + 1000))) for n in range(0, 201_000, 1000))


def _problems_of_many_tags(path):
    logs = open_logdir(path.parent)
    assert len(logs.runs["."].scalars) == 200_000
    return list(map(str, logs.problems))


def _tensor(dtype, dims, *values, plugin="tensor"):
    shape = nested(2, *(nested(2, number(1, size)) for size in dims))
    metadata = nested(9, nested(1, nested(1, plugin)))
    return _log(nested(1, "t") + nested(8, number(1, dtype), shape, *values) + metadata)


def _landscape():
    axis = np.arange(2049)
    grid = landscapes.points(axis, axis, np.zeros((2049, 2049), "f4"))
    return _log(nested(1, "landscape") + nested(10, nested(1, grid)))


def _nested_onnx():
    graph = nested(2, "n" * 2000)
    for _ in range(101):
        graph = nested(1, nested(5, nested(6, graph)))
    return nested(7, graph)


def _aliases():
    lines = (f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))
    return f"a0: &a0 x\n{''.join(lines)}".encode()


def _zip(members):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def _npy(shape):
    described = {"descr": "<f4", "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(buffer := io.BytesIO(), described)
    return buffer.getvalue()


def _deep_dump():
    value = dump_files.tensor()
    for _ in range(40):
        value = [value]
    return json.dumps({"data": {"Torch.add.0.forward": dump_files.forward(value, 1)}}).encode()


def _doubling():
    return b"A=abcdefgh\n" + b"A=$A$A\n" * 13 + b"B=" + b"$A" * 500_000


_read_tensor, _read_script = _by_name(read_tensor), _by_name(read_script)
_HUGE = 8 << 30
_OPEN = b'{"traceEvents": ['

# fmt: off
CASES = {
    "record-length": Case(_EVENTS, lambda: _claiming(2**62), _problems, "header is corrupt"),
    "record-past-the-end": Case(_EVENTS, lambda: _claiming(2**31 - 1), _problems, "cut short"),
    "tag-length": Case(_EVENTS, lambda: _log(nested(1, "t" * 4097) + single(2, 1)) * 99,
                       lambda path: _problems(path)[0], "longer than 4,096"),
    "tags": Case(_EVENTS, _many_tags, _problems_of_many_tags, "200,000 tags"),
    "record-values": Case(_EVENTS, lambda: _log(*[_LOSS] * 100_001), _problems, "100,000 values"),
    "record-images": Case(_EVENTS, lambda: _tensor(7, [10**6], nested(8) * 10**6, plugin="images"),
                          _problems, "100,000 values or images"),
    "dimensions": Case(_EVENTS, lambda: _tensor(1, [1] * 33), _problems, "at most 32"),
    "extent": Case(_EVENTS, lambda: _tensor(1, [0, 2**62]), _problems, "impossible"),
    "repeats": Case(_EVENTS, lambda: _tensor(1, [2**40], single(5, 1)), _problems, "16,777,216"),
    "strings": Case(_EVENTS, lambda: _tensor(7, [10**5], nested(8, "a" * 10**5), nested(8, "b")),
                    _problems, "67,108,864 characters"),
    "landscape": Case(_SUMMARY, _landscape, _problems, "4,194,304"),
    "graph-nodes": Case("a.onnx", lambda: nested(7, nested(1) * 500_001), _problems, "500,000"),
    "graph-bytes": Case("a.onnx", lambda: nested(7) + b"\x12" + varint(2**32), _problems,
                        "256 MiB", size=8 + 2**32),
    "graph-nesting": Case("a.onnx", _nested_onnx, _problems, "nested too deeply"),
    "config-size": Case("config.yaml", bytes, read_rules, "2 MiB", size=_HUGE),
    "json-depth": Case("a.json", lambda: b"[" * 10**6, read_mapping, "64 levels"),
    "yaml-depth": Case("a.yaml", lambda: b"- " * 10**6, read_mapping, "64 levels"),
    "yaml-aliases": Case("a.yaml", _aliases, read_mapping, "200,000 values"),
    "yaml-keys": Case("a.yaml", lambda: b"{" * 60 + b"a" + b": 1}" * 60, read_mapping, "too long"),
    "config-names": Case("config.json", lambda: json.dumps(dict.fromkeys(range(10_001))).encode(),
                         _beside_a_log, "10,000 values"),
    "config-name": Case("config.json", lambda: b'{"%s": 1}' % (b"n" * 1001),
                        _beside_a_log, "too long"),
    "plan-size": Case("ckpt_dir/train_metadata.json", bytes,
                      lambda path: read_plan(str(path.parents[1])), "2 MiB", size=_HUGE),
    "script-size": Case("a.sh", bytes, _read_script, "2 MiB", size=_HUGE),
    "script-variables": Case("a.sh", _doubling, _read_script, "1,048,576 characters"),
    "trace-expansion": Case(f"{_TRACE}.gz", lambda: gzip.compress(bytes(1 << 20)) * 8000, _notes,
                            "200 times"),
    "trace-depth": Case(_TRACE, lambda: _OPEN + b"[" * 10**6, _notes, "64 levels"),
    "trace-event": Case(_TRACE, lambda: _OPEN + b'{"name": "' + b"n" * (17 << 20), _notes, "16 MB"),
    "trace-damage": Case(_TRACE, lambda: _OPEN + b'{"ph": 1},' * 10**5 + b"{}]}", _notes, "1,000"),
    "table-line": Case("kernel_details.csv", bytes, _notes, "16 MiB", size=_HUGE),
    "profile-json": Case("communication.json", bytes, _notes, "512 MiB", size=_HUGE),
    "dump-nesting": Case(_DUMP, _deep_dump, _notes, "32 deep"),
    "dump-companion": Case("step0/rank0/stack.json", bytes, _beside_a_dump, "stack.json", _HUGE),
    "tensor-size": Case("a.npy", lambda: _npy((2**31,)), _read_tensor, "1,024 MiB", size=_HUGE),
    "tensor-dimensions": Case("a.npy", lambda: _npy((1,) * 33), _read_tensor, "at most 32"),
    "tensor-pickle": Case("a.pt", lambda: _zip({"t/data.pkl": b"N" * 2**20}), _read_tensor,
                          "more than a tensor"),
    "pack-ratio": Case("a.zip", lambda: _zip({"env": "{}", "pip": bytes(2 << 20)}), _notes,
                       "unpacks too large"),
}
# fmt: on


def main(folder):
    import resource

    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_CAP_S, CPU_CAP_S))
    for name, case in CASES.items():
        try:
            said = case.read(folder / name / case.file)
        except InsightError as error:
            said = error
        print(json.dumps([name, str(said)]), flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
