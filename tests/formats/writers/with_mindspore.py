"""Writes records with MindSpore's SummaryRecord: `with_mindspore.py DIR`.

Also saves the fields of MindSpore's own messages, as `fields.json`.
"""

import json
import sys
from pathlib import Path

import mindspore
import numpy as np
from mindspore.train import lineage_pb2, summary_pb2

TENSOR_TYPES = ["float16", "float32", "float64", "int8", "int16", "int32", "int64", "bool"]
TENSOR_TYPES += ["uint8", "uint16", "uint32", "uint64"]
HISTOGRAMS = {
    "weights": np.linspace(-1.0, 3.0, 101, dtype=np.float32),
    "diverged": np.array([1, 2, np.nan, np.nan, np.inf, -np.inf], np.float32),
    "all_nan": np.full(3, np.nan, np.float32),
    "wide_int8": np.array([-128, 0, 127], np.int8),
}


def write_records(record):
    def add(kind, tag, array):
        record.add_value(kind, tag, mindspore.Tensor(array))

    for step, loss in enumerate([0.5, 0.1, np.inf, np.nan]):
        add("scalar", "损失/loss", np.float32(loss))
        record.record(step)
    for tag, values in HISTOGRAMS.items():
        add("histogram", tag, values)
    add("image", "picture", np.ones((1, 3, 4, 6), np.float32))
    for name in TENSOR_TYPES:
        add("tensor", f"tensor/{name}", np.arange(6).reshape(2, 3).astype(name))
    for name in ["int32", "int64", "uint64"]:
        add("tensor", f"limits/{name}", np.array([np.iinfo(name).min, np.iinfo(name).max], name))
    lineage = lineage_pb2.TrainLineage()
    lineage.hyper_parameters.optimizer = "Adam"
    record.add_value("train_lineage", "train_lineage", lineage)
    record.record(4)


def describe(message, path, seen):
    """Each field's name and type, keyed by the numbers that lead to it."""
    for field in message.fields:
        key = f"{path}.{field.number}"
        yield key, (field.name, field.type)
        if field.message_type is not None and field.message_type not in seen:
            yield from describe(field.message_type, key, [*seen, field.message_type])


def main(root):
    options = {"tensor_format": "npy"}
    with mindspore.SummaryRecord(str(root / "default"), export_options=options) as record:
        write_records(record)
    with mindspore.SummaryRecord(str(root / "named"), "my_job", "_rank0") as record:
        write_records(record)
    fields = {}
    for message in (summary_pb2.Event.DESCRIPTOR, lineage_pb2.LineageEvent.DESCRIPTOR):
        fields.update(describe(message, message.name, [message]))
    (root / "fields.json").write_text(json.dumps(fields))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
