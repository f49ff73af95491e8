"""Arrays as pictures, films, sounds, curves and tensors, read as PyTorch's writer reads them."""

import io
import sys
import wave
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tb_plugin_msinsight.collector.pictures import Pixels, encode_png, tile
from tb_plugin_msinsight.collector.values import as_array, as_count, as_float, framework_of
from tb_plugin_msinsight.formats.framing import MAX_PAYLOAD
from tb_plugin_msinsight.formats.tfevents import encode
from tb_plugin_msinsight.formats.tfevents.tensors import TYPE_CODES

MAX_THRESHOLDS = 127
_MAX_TENSOR_BYTES = MAX_PAYLOAD - (1 << 16)
_LAYOUTS = ("HW", "HWC", "NHW", "NHWC")


def picture(image: Any, dataformats: str, what: str) -> Pixels:
    """As HWC. A batch becomes a grid of eight columns."""
    array = as_array(image, what)
    axes = str(dataformats).upper()
    layout = next((each for each in _LAYOUTS if sorted(each) == sorted(axes)), None)
    if layout is None or array.ndim != len(axes):
        raise ValueError(
            f"{what} has the shape {array.shape}, which dataformats={dataformats!r} does not "
            "describe. Name each axis once, as in CHW, HWC, HW or NCHW."
        )
    array = array.transpose([axes.index(axis) for axis in layout])
    pixels = _pixels(array if "C" in layout else array[..., None], what)
    return tile(pixels) if "N" in layout else pixels


def picture_value(tag: str, pixels: Pixels) -> bytes:
    return encode.image_value(tag, encode_png(pixels), *pixels.shape)


def with_boxes(pixels: Pixels, boxes: Any, labels: Sequence[str] | None, rescale: Any) -> Pixels:
    """Boxes are rows of left, top, right and bottom. Labels count if there is one for each."""
    from PIL import Image, ImageDraw

    corners = as_array(boxes, "box_tensor").astype(np.float64)
    if corners.size and (corners.ndim != 2 or corners.shape[1] < 4):
        raise ValueError(f"box_tensor must have the shape (N, 4), not {corners.shape}.")
    names = [labels] if isinstance(labels, str) else list(() if labels is None else labels)
    canvas = Image.fromarray(pixels).convert("RGB")
    draw = ImageDraw.Draw(canvas)
    for index, box in enumerate(corners.clip(-1e5, 1e5) if corners.size else ()):
        if np.isnan(box[:4]).any():
            continue
        left, top, right, bottom = box[:4].tolist()
        outline = [(left, top), (left, bottom), (right, bottom), (right, top), (left, top)]
        draw.line(outline, fill="red", width=2)
        if len(names) == len(corners):
            name = str(names[index])
            corner = left, bottom - draw.textbbox((0, 0), name)[3]
            draw.rectangle(draw.textbbox(corner, name), fill="red")
            draw.text(corner, name, fill="black")
    width, height = (max(int(side * as_float(rescale, "rescale")), 1) for side in canvas.size)
    return np.asarray(canvas.resize((width, height), Image.Resampling.LANCZOS))


def rendered(figures: Any, close: bool) -> Pixels:
    """One Matplotlib figure, or a list of them as a grid."""
    from PIL import Image

    listed = figures if isinstance(figures, list | tuple) else [figures]
    if not listed or not all(hasattr(figure, "savefig") for figure in listed):
        raise TypeError("figure must be a Matplotlib figure, or a list of them.")
    pictures = []
    for figure in listed:
        out = io.BytesIO()
        figure.savefig(out, format="png", dpi="figure")
        pictures.append(np.asarray(Image.open(out).convert("RGB")))
        if close and (pyplot := sys.modules.get("matplotlib.pyplot")):
            pyplot.close(figure)
    batch = np.full((len(pictures), *np.max([each.shape for each in pictures], 0)), 255, np.uint8)
    for cell, each in zip(batch, pictures, strict=True):
        cell[: each.shape[0], : each.shape[1]] = each
    return tile(batch)


def film_value(tag: str, video: Any, fps: Any) -> bytes:
    """An NTCHW batch as an animated GIF, which is how TensorBoard shows films."""
    from PIL import Image

    what = f"The video {tag!r}"
    array, rate = as_array(video, what), as_float(fps, "fps")
    if array.ndim != 5:
        raise ValueError(f"{what} must have the axes N, T, C, H, W, not the shape {array.shape}.")
    if not rate > 0:
        raise ValueError(f"fps must be more than 0, not {fps}.")
    columns = int(np.ceil(np.sqrt(len(array))))
    frames = [tile(batch, columns) for batch in _pixels(array.transpose(1, 0, 3, 4, 2), what)]
    first, *rest = (Image.fromarray(frame).convert("RGB") for frame in frames)
    out = io.BytesIO()
    first.save(out, "GIF", save_all=True, append_images=rest, duration=1000 / rate, loop=0)
    return encode.image_value(tag, out.getvalue(), first.height, first.width, 3)


def sound_value(tag: str, sound: Any, sample_rate: Any) -> bytes:
    """One channel of samples from -1 to 1. Louder ones are clipped."""
    what = f"The sound {tag!r}"
    array = np.atleast_1d(as_array(sound, what).squeeze())
    if array.ndim != 1:
        raise ValueError(f"{what} must have one channel, but it has the shape {array.shape}.")
    rate = as_count(round(as_float(sample_rate, "sample_rate")), "sample_rate")
    levels = np.nan_to_num(array.astype(np.promote_types(array.dtype, np.float32))).clip(-1, 1)
    out = io.BytesIO()
    with wave.open(out, "wb") as file:
        file.setparams((1, 2, rate, len(levels), "NONE", ""))
        file.writeframes((levels * 32767).astype(np.int16).tobytes())
    return encode.audio_value(tag, out.getvalue(), rate, len(levels), 1)


def tensor_value(tag: str, tensor: Any) -> bytes:
    what = f"The tensor {tag!r}"
    if "complex" in str(getattr(tensor, "dtype", "")).lower():
        array = tensor.numpy(force=True) if framework_of(tensor) == "torch" else np.asarray(tensor)
    else:
        array = as_array(tensor, what)
    if array.dtype.name not in TYPE_CODES:
        array = array.astype(np.complex128 if array.dtype.kind == "c" else np.float64)
    if array.nbytes > _MAX_TENSOR_BYTES:
        raise ValueError(f"{what} exceeds the 2 GB of a record. Record a part, or a histogram.")
    return encode.tensor_value(tag, array)


def pr_curve(labels: Any, predictions: Any, thresholds: Any, weights: Any) -> NDArray[np.float64]:
    """The rows of `encode.pr_curve_value`. Predictions outside 0 to 1 are left out."""
    count = min(as_count(thresholds, "num_thresholds", least=2), MAX_THRESHOLDS)
    truth, scores = as_array(labels, "labels"), as_array(predictions, "predictions")
    if truth.size != scores.size:
        raise ValueError(f"There are {truth.size} labels for {scores.size} predictions.")
    weight = 1.0 if weights is None else as_array(weights, "weights")
    weight = np.broadcast_to(weight, truth.shape).ravel()
    truth = truth.ravel().astype(np.float64)
    with np.errstate(all="ignore"):
        level = np.floor(scores.ravel() * np.float32(count - 1))
    kept = (level >= 0) & (level < count)
    hits, false_alarms = (
        np.bincount(level[kept].astype(int), (share * weight)[kept], count)[::-1].cumsum()[::-1]
        for share in (truth, 1 - truth)
    )
    rejections, misses = false_alarms[0] - false_alarms, hits[0] - hits
    precision, recall = (hits / np.maximum(hits + wrong, 1e-7) for wrong in (false_alarms, misses))
    return np.stack((hits, false_alarms, rejections, misses, precision, recall))


def _pixels(array: NDArray[Any], what: str) -> Pixels:
    """Channels come last. Bytes stay as they are; other types run from 0 to 1, and NaN is 0."""
    if not array.size or array.shape[-1] > 4:
        raise ValueError(
            f"{what} must have pixels of 1 to 4 channels, but with the channels last its shape "
            f"is {array.shape}. Is the order of its axes stated rightly?"
        )
    if array.dtype != np.uint8:
        with np.errstate(over="ignore"):
            array = np.nan_to_num(array.astype(np.float32) * 255).clip(0, 255).astype(np.uint8)
    return array.repeat(3, axis=-1) if array.shape[-1] == 1 else array
