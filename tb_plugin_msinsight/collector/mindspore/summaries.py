"""Users' values as the Values of a summary. A wrong one raises TypeError or ValueError."""

import sys
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tb_plugin_msinsight.collector.pictures import Pixels, encode_png, tile
from tb_plugin_msinsight.collector.values import as_array, as_float
from tb_plugin_msinsight.formats.mindspore import encode

COLUMNS = 8


def _is_common_tensor(value: Any) -> bool:
    """Whether it is MindSpore's, with 32-bit elements. `Tensor.item` crashes on bfloat16."""
    return _is_tensor_class(value.__class__) and value.itemsize == 4


@lru_cache(maxsize=64)
def _is_tensor_class(kind: Any) -> bool:
    return issubclass(kind, getattr(sys.modules.get("mindspore"), "Tensor", ()))


def number_of(value: Any, tag: str) -> float:
    """`as_float`, with a short cut: `asnumpy` takes a hundred times as long as `item`."""
    if _is_tensor_class(value.__class__) and value.itemsize == 4 and value.size == 1:
        return float(value.item())
    return as_float(value, f"The scalar {tag!r}")


def loss_of(outputs: Any) -> float:
    """The mean of a network's first output."""
    while isinstance(outputs, list | tuple) and outputs:
        outputs = outputs[0]
    if _is_common_tensor(outputs) and outputs.size == 1:
        return float(outputs.item())
    losses = as_array(outputs, "The loss")
    if losses.size == 0:
        raise ValueError("The loss is empty.")
    if losses.size == 1:
        return float(losses.item())
    with np.errstate(over="ignore", invalid="ignore"):
        return float(losses.mean())


def encode_value(plugin: str, tag: str, value: Any) -> bytes:
    """`plugin` is `scalar`, `image`, `histogram` or `tensor`."""
    if plugin == "scalar":
        return encode.SCALARS.value(tag, number_of(value, tag))
    common = _is_common_tensor(value)
    array = value.asnumpy() if common else as_array(value, f"The {plugin} {tag!r}")
    if plugin == "histogram":
        return encode.histogram_value(tag, array)
    if plugin == "tensor":
        return encode.tensor_value(tag, array)
    if not is_image_batch(array.shape):
        raise ValueError(
            f"The image {tag!r} must have the shape (batch, 1 or 3 channels, height, width), "
            f"not {array.shape}."
        )
    pixels = _picture(array)
    return encode.image_value(tag, pixels.shape[0], pixels.shape[1], encode_png(pixels))


def is_image_batch(shape: tuple[int, ...]) -> bool:
    return len(shape) == 4 and shape[1] in (1, 3) and 0 not in shape


def _picture(batch: NDArray[Any]) -> Pixels:
    """One RGB picture. As in MindSpore, zeros fill the last row before the scale is chosen."""
    if len(batch) > COLUMNS and len(batch) % COLUMNS:
        batch = np.concatenate([batch, np.zeros_like(batch[: -len(batch) % COLUMNS])])
    pixels = batch if batch.dtype == np.uint8 else _scaled(batch)
    picture = tile(pixels.transpose(0, 2, 3, 1), COLUMNS)
    return picture.repeat(3, axis=2) if picture.shape[2] == 1 else picture


def _scaled(batch: NDArray[Any]) -> Pixels:
    """MindSpore's scale, from the finite values. NaN is black; infinities are the extremes."""
    with np.errstate(over="ignore", invalid="ignore"):
        values = batch.astype(np.float32, copy=False)
    finite = np.isfinite(values)
    usable = values if finite.all() else values[finite]
    low, high = (float(usable.min()), float(usable.max())) if usable.size else (0.0, 1.0)
    if low >= 0 and high <= 1:
        levels: NDArray[Any] = values * 255
    else:
        levels = (values.astype(np.float64) - low) * (255 / (high - low + 1))
    if usable is not values:
        levels = np.nan_to_num(levels, nan=0, posinf=255, neginf=0)
    return levels.astype(np.uint8)
