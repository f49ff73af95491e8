"""Writes logs for tests by spelling out the wire format, without the product's encoders."""

import io
import struct
from pathlib import Path

import numpy as np
import PIL.Image

from tb_plugin_msinsight.formats.framing import frame

START = 1_700_000_000.0

MS_DTYPES = "- bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 float32 float64"
TF_DTYPES = {
    "float32": 1, "float64": 2, "int32": 3, "uint8": 4, "int16": 5, "int8": 6, "complex64": 8,
    "int64": 9, "bool": 10, "uint16": 17, "complex128": 18, "float16": 19, "uint32": 22,
    "uint64": 23,
}  # fmt: skip


def varint(value):
    value &= 2**64 - 1
    out = bytearray()
    while value > 0x7F:
        out.append(value & 0x7F | 0x80)
        value >>= 7
    return bytes(out) + bytes([value])


def number(field, value):
    return varint(field << 3) + varint(int(value))


def double(field, value):
    return varint(field << 3 | 1) + struct.pack("<d", value)


def single(field, value):
    return varint(field << 3 | 5) + struct.pack("<f", value)


def nested(field, *parts):
    body = b"".join(part.encode() if isinstance(part, str) else part for part in parts)
    return varint(field << 3 | 2) + varint(len(body)) + body


def event(step, wall_time, *values):
    """An event whose summary holds these encoded values."""
    summary = nested(5, *(nested(1, value) for value in values))
    return double(1, wall_time) + (number(2, step) if step else b"") + summary


def png(pixels):
    out = io.BytesIO()
    pixels = np.asarray(pixels, np.uint8)
    PIL.Image.fromarray(pixels[..., 0] if pixels.shape[2:] == (1,) else pixels).save(out, "PNG")
    return out.getvalue()


class Log:
    """Each call appends to the file at once. Unless told, the clock ticks a second a record."""

    version = ""
    scalar_field = 0

    def __init__(self, path):
        self.path = Path(path)
        self.path.parent.mkdir(parents=True, exist_ok=True)
        # A later file in a directory is written later.
        self.clock = START + 100_000 * len(list(self.path.parent.glob("events*")))
        self.append(double(1, self.clock) + nested(3, self.version))

    def append(self, *payloads):
        self.append_raw(b"".join(map(frame, payloads)))

    def append_raw(self, data):
        with self.path.open("ab") as file:
            file.write(data)

    def tick(self, wall_time=None):
        self.clock = self.clock + 1 if wall_time is None else wall_time
        return self.clock

    def value(self, tag, body, step, wall_time=None):
        self.append(event(step, self.tick(wall_time), nested(1, tag) + body))

    def scalar(self, tag, value, step, wall_time=None):
        self.value(tag, single(self.scalar_field, value), step, wall_time)

    def scalars(self, tag, steps, values):
        name = nested(1, tag)
        self.append(
            *(
                event(int(step), self.tick(), name + single(self.scalar_field, value))
                for step, value in zip(steps, values, strict=True)
            )
        )

    def image(self, tag, pixels, step):
        height, width = np.shape(pixels)[:2]
        sizes = number(1, height) + number(2, width) + number(3, 3)
        self.value(tag, nested(4, sizes, nested(4, png(pixels))), step)


class MindSporeLog(Log):
    version = "MindSpore.Event:1"
    scalar_field = 3

    def histogram(self, tag, values, step):
        values = np.ravel(values).astype(float)
        finite = values[np.isfinite(values)]
        body = number(2, np.isnan(values).sum()) + number(8, values.size)
        body += number(3, np.isposinf(values).sum()) + number(4, np.isneginf(values).sum())
        if finite.size:
            counts, edges = np.histogram(finite, min(90, finite.size // 10 + 2))
            for left, width, count in zip(edges[:-1], np.diff(edges), counts, strict=True):
                body += nested(1, double(1, left), double(2, width), number(3, count))
            body += double(5, finite.max()) + double(6, finite.min()) + double(7, finite.sum())
        self.value(tag, nested(9, body), step)

    def tensor(self, tag, array, step):
        array = np.asarray(array)
        body = b"".join(number(1, size) for size in array.shape)
        body += number(2, MS_DTYPES.split().index(array.dtype.name))
        self.value(tag, nested(8, body, nested(3, array.astype("<f4").tobytes())), step)


class TensorBoardLog(Log):
    version = "brain.Event:2"
    scalar_field = 2

    def histogram(self, tag, values, step):
        values = np.ravel(values).astype(float)
        counts, edges = np.histogram(values, 30)
        figures = (values.min(), values.max(), values.size, values.sum(), values @ values)
        body = b"".join(double(field, figure) for field, figure in enumerate(figures, 1))
        body += nested(6, edges[1:].tobytes()) + nested(7, counts.astype("<f8").tobytes())
        self.value(tag, nested(5, body), step)

    def tensor(self, tag, array, step):
        self.value(tag, tf_tensor(np.asarray(array), "tensor"), step)

    def text(self, tag, text, step):
        self.value(tag, tf_tensor(np.array(text, object), "text"), step)

    def restart(self, step):
        self.append(double(1, self.tick()) + number(2, step) + nested(7, number(1, 1)))


def tf_tensor(array, plugin):
    """The body of a tensor-valued summary; `plugin` None leaves the metadata out."""
    shape = nested(2, *(nested(2, number(1, size)) for size in array.shape))
    if array.dtype.kind in "OSU":
        body = number(1, 7) + shape + b"".join(nested(8, item) for item in array.ravel().tolist())
    else:
        body = number(1, TF_DTYPES[array.dtype.name]) + shape + nested(4, array.tobytes())
    return nested(8, body) + (nested(9, nested(1, nested(1, plugin))) if plugin else b"")


def ms_log(directory, name=None):
    return MindSporeLog(Path(directory, name or "events.out.events.summary.1700000000.0.host_MS"))


def tf_log(directory, name=None):
    return TensorBoardLog(Path(directory, name or "events.out.tfevents.1700000000.host"))
