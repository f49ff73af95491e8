"""MindSpore's loss landscapes: a grid of losses, the path that training took, and its end."""

import math
import re
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from tb_plugin_msinsight.formats.mindspore.tensors import checked_layout, decode_tensor
from tb_plugin_msinsight.formats.protoschema import Message, decode_text
from tb_plugin_msinsight.formats.summaries import field_of
from tb_plugin_msinsight.model import FormatError
from tb_plugin_msinsight.model.landscape import Landscape
from tb_plugin_msinsight.model.phrases import say

Floats = NDArray[np.float64]

MAX_POINTS = 2048 * 2048
"""MindSpore itself stops at 256 by 256."""

_TAG = re.compile(r"landscape_\[ *(\d{1,18}) *(?:,[\d, ]*?\b(\d{1,18}) *)?\]")


def span_of(tag: str) -> tuple[int, ...]:
    """The first and last epoch or step that a tag names; one, for a landscape of the result."""
    found = _TAG.fullmatch(tag) if len(tag) < 1000 else None
    return tuple(int(number) for number in found.groups() if number) if found else ()


def load_landscape(event: Message, value: Message, part: int) -> Landscape:
    """A malformed path or end point is left out, and does not cost the grid."""
    stored = field_of(value, "loss_landscape")
    x, y, loss = _grid(stored.landscape)
    path, end_point = np.empty((0, 3)), None
    with suppress(FormatError):
        path = _points(stored.loss_path.points)
    with suppress(FormatError):
        for end_x, end_y, end_loss in _points(stored.convergence_point)[-1:].tolist():
            end_point = end_x, end_y, end_loss
    intervals = tuple(stored.loss_path.intervals)
    return Landscape(
        step=event.step,
        wall_time=event.wall_time,
        x=x,
        y=y,
        loss=loss,
        path=path,
        intervals=intervals if len(intervals) == len(path) else (),
        end_point=end_point,
        decomposition=decode_text(stored.metadata.decomposition),
        unit=decode_text(stored.metadata.unit) or "step",
        steps_per_epoch=stored.metadata.step_per_epoch,
        path_damaged=bool(intervals) and not len(path),
    )


def _grid(points: Message) -> tuple[Floats, Floats, Floats]:
    try:
        x, y, loss = _numbers(points.x), _numbers(points.y), _numbers(points.z)
    except FormatError as error:
        raise _unusable(
            say("a tensor of its grid is malformed: {error}", error=str(error))
        ) from None
    if x.ndim == 2 and x.size and x.shape == y.shape == loss.shape:
        x, y = x[0], y[:, 0]  # They were stored as `numpy.meshgrid` makes them.
    x, y = x.ravel(), y.ravel()
    if loss.shape not in ((len(y), len(x)), (len(y) * len(x),)):
        raise _unusable(
            say(
                "its {rows} rows and {columns} columns do not fit losses of shape {shape}",
                rows=len(y),
                columns=len(x),
                shape=list(loss.shape),
            )
        )
    columns, rows = _ascending(x, "x"), _ascending(y, "y")
    return x[columns], y[rows], loss.reshape(len(y), len(x))[np.ix_(rows, columns)]


def _ascending(axis: Floats, name: str) -> NDArray[np.intp]:
    """The indices of its distinct finite values, in their order."""
    values, indices = np.unique(axis, return_index=True)
    indices = indices[np.isfinite(values)]
    if len(indices) < 2:
        raise _unusable(
            say(
                "its {name} axis has fewer than two distinct finite values, as when the weights "
                "did not change or were NaN",
                name=name,
            )
        )
    return indices


def _points(points: Message) -> Floats:
    """Rows of x, y and loss."""
    columns = [_numbers(tensor).ravel() for tensor in (points.x, points.y, points.z)]
    if len({len(column) for column in columns}) > 1:
        raise FormatError(say("its coordinates differ in number"))
    return np.column_stack(columns)


def _numbers(tensor: Message) -> Floats:
    element, shape, _ = checked_layout(tensor)
    if math.prod(shape) > MAX_POINTS:
        raise FormatError(
            say(
                "it has {count:,} values; at most {limit:,} are read",
                count=math.prod(shape),
                limit=MAX_POINTS,
            )
        )
    if element.name.startswith("complex"):
        raise FormatError(say("it holds complex numbers"))
    with np.errstate(invalid="ignore"):
        return decode_tensor(tensor)[0].astype(np.float64)


def _unusable(reason: str) -> FormatError:
    return FormatError(
        say("the landscape cannot be drawn: {reason}. Compute it again", reason=reason)
    )
