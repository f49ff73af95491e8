"""Writes records with TensorFlow's two writers: `with_tensorflow.py DIR`.

Also saves the tensors that were recorded, as `tensors.npz`.
"""

import sys
from pathlib import Path

import ml_dtypes
import numpy as np
import tensorflow as tf
from tensorboard.plugins.histogram import summary as histogram_summary
from tensorboard.plugins.hparams import api as hp
from tensorboard.plugins.image import summary as image_summary

v1 = tf.compat.v1

LOSSES = [0.5, 0.1, np.inf, np.nan]
WEIGHTS = np.linspace(-1.0, 3.0, 101)
PICTURES = np.arange(3 * 72, dtype=np.uint8).reshape(3, 4, 6, 3)
TEXT = "<b>naïve</b> 文本\nsecond line"
TABLE = [["a", "b"], ["c", "d"]]
NUMPY_TYPES = ["float16", "float32", "float64", "int8", "int16", "int32", "int64", "bool"]
NUMPY_TYPES += ["uint8", "uint16", "uint32", "uint64", "complex64", "complex128"]
FLOAT8_TYPES = ["e5m2", "e4m3fn", "e4m3fnuz", "e4m3b11fnuz", "e5m2fnuz"]
QUANTISED_TYPES = ["qint8", "quint8", "qint16", "quint16", "qint32"]


def sample_tensors():
    """Per type: the tensor, and its values in a type that plain NumPy has."""
    numbers = np.arange(-2, 4).reshape(2, 3)
    for name in NUMPY_TYPES:
        values = (numbers * (1 + 2j) if "complex" in name else numbers).astype(name)
        yield name, values, values
    yield "bfloat16", (numbers / 2).astype(ml_dtypes.bfloat16), (numbers / 2).astype(np.float32)
    for name in [f"float8_{layout}" for layout in FLOAT8_TYPES]:
        every_value = np.arange(256, dtype=np.uint8).view(getattr(ml_dtypes, name))
        yield name, every_value, every_value.astype(np.float32)
    for name, values in [("int4", np.int8([-8, -1, 7])), ("uint4", np.uint8([0, 8, 15]))]:
        yield name, values.astype(getattr(ml_dtypes, name)), values
    for name in QUANTISED_TYPES:
        values = numbers.astype(name[1:])
        yield name, values.view(getattr(tf, name).as_numpy_dtype), values
    yield "string", np.array(TABLE, object), np.array(TABLE)


def write_v2(directory):
    writer = tf.summary.create_file_writer(str(directory))
    with writer.as_default():
        for step, loss in enumerate(LOSSES):
            tf.summary.scalar("loss", loss, step)
            tf.summary.write("double", np.float64(loss), step)
            tf.summary.write("integer", np.int64(2**40 + step), step)
        for step in range(2):
            tf.summary.histogram("weights", WEIGHTS, step)
            tf.summary.image("pictures", PICTURES, step, max_outputs=3)
            tf.summary.text("notes", TEXT, step)
            tf.summary.text("table", TABLE, step)
            tf.summary.audio("sound", tf.zeros((1, 16, 1)), 8000, step)
        tf.summary.histogram("constant", np.full(7, 2.0), 0)
        tf.summary.histogram("empty", np.zeros(0), 0)
        tf.summary.histogram("diverged", [1.0, 2.0, np.nan, np.inf], 0)
        tf.summary.graph(tf.function(lambda: tf.constant(1) + 1).get_concrete_function().graph)
        hp.hparams_config([hp.HParam("lr")], [hp.Metric("integer")])
        hp.hparams({"lr": 0.1, "units": 8, "bias": False, "optimizer": "adam"})
        for name, values, _ in sample_tensors():
            tf.summary.write(f"tensor/{name}", tf.constant(values), 0)
    writer.close()


def write_v1(directory):
    """FileWriter keeps a tag's metadata in its first record only."""
    with tf.Graph().as_default(), v1.Session() as session:
        loss = v1.placeholder(tf.float32, ())
        scalar = v1.summary.scalar("loss", loss)
        others = v1.summary.merge(
            [
                v1.summary.histogram("weights", WEIGHTS),
                v1.summary.histogram("empty", np.zeros(0)),
                v1.summary.image("picture", PICTURES[:1], max_outputs=1),
                v1.summary.text("notes", tf.constant(TEXT)),
                v1.summary.text("table", tf.constant(TABLE)),
                v1.summary.audio("sound", tf.zeros((1, 16, 1)), 8000),
                histogram_summary.op("tensor_weights", WEIGHTS),
                image_summary.op("pictures", tf.constant(PICTURES)),
            ]
        )
        with v1.summary.FileWriter(str(directory), session.graph) as writer:
            for step, value in enumerate(LOSSES):
                writer.add_summary(session.run(scalar, {loss: value}), step)
            for step in range(2):
                writer.add_summary(session.run(others), step)
            writer.add_run_metadata(v1.RunMetadata(), "trace", 1)
            writer.add_session_log(v1.SessionLog(status=v1.SessionLog.CHECKPOINT), 3)
            writer.add_session_log(v1.SessionLog(status=v1.SessionLog.START), 2)
            protos = {f"tensor/{n}": tf.make_tensor_proto(t) for n, t, _ in sample_tensors()}
            protos["repeated"] = tf.make_tensor_proto([1.0, 2.0], shape=(2, 3))
            for tag, proto in protos.items():
                writer.add_summary(v1.Summary(value=[v1.Summary.Value(tag=tag, tensor=proto)]), 0)


if __name__ == "__main__":
    root = Path(sys.argv[1])
    write_v2(root / "v2")
    write_v1(root / "v1")
    np.savez(root / "tensors.npz", **{name: values for name, _, values in sample_tensors()})
