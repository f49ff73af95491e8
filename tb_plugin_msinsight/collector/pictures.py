"""Arrays as PNG pictures."""

import io

import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]


def tile(batch: Pixels, columns: int = 8) -> Pixels:
    """An NHWC batch as one HWC picture, row by row."""
    count, height, width, channels = batch.shape
    columns = max(min(columns, count), 1)
    rows = -(-count // columns)
    padded = np.zeros((rows * columns, height, width, channels), np.uint8)
    padded[:count] = batch
    grid = padded.reshape(rows, columns, height, width, channels).swapaxes(1, 2)
    return grid.reshape(rows * height, columns * width, channels)


def encode_png(pixels: Pixels) -> bytes:
    """Of an HWC picture with one to four channels. Speed counts for more than size."""
    from PIL import Image

    out = io.BytesIO()
    picture = Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels)
    picture.save(out, "PNG", compress_level=1)
    return out.getvalue()
