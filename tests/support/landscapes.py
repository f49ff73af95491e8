"""Landscape records with any contents, well-formed or not."""

import numpy as np

from tests.support.logs import nested, number

FLOAT64 = 12


def tensor(values, dims=None):
    array = np.asarray(values, "<f4")
    sizes = b"".join(number(1, size) for size in (array.shape if dims is None else dims))
    return sizes + number(2, FLOAT64) + nested(3, array.tobytes())


def points(*axes):
    """Each of x, y and the loss is an array, or a tensor already encoded."""
    encoded = (axis if isinstance(axis, bytes) else tensor(axis) for axis in axes)
    return b"".join(nested(field, body) for field, body in enumerate(encoded, 1))


def write_landscape(log, tag, grid, path=None, intervals=(), end=None):
    body = nested(1, points(*grid)) + nested(3, nested(1, "PCA"), nested(2, "epoch"), number(3, 5))
    if path is not None:
        body += nested(2, *(number(1, each) for each in intervals), nested(2, points(*path)))
    if end is not None:
        body += nested(4, points(*([each] for each in end)))
    log.value(tag, nested(10, body), 0)
