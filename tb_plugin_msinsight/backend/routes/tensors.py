"""One tensor record, or a slice of it: its description, a heat map, cells and a `.npy` file."""

import io
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from werkzeug import Request, Response

from tb_plugin_msinsight.backend.analysis import tensors
from tb_plugin_msinsight.backend.analysis.slicing import Index, default_slice, parse_slice
from tb_plugin_msinsight.backend.routes.http import (
    Handler,
    download,
    find_run,
    find_tag,
    json_reply,
    number_arg,
    text_arg,
)
from tb_plugin_msinsight.backend.routes.media import file_stem, find_index
from tb_plugin_msinsight.backend.routes.tensorcache import DecodedTensor, TensorCache
from tb_plugin_msinsight.backend.store import LogDir
from tb_plugin_msinsight.model import InsightError

_CACHES: WeakKeyDictionary[LogDir, TensorCache] = WeakKeyDictionary()


class _Selection(NamedTuple):
    tensor: DecodedTensor
    text: str
    axes: Index
    array: tensors.Array


def _find_tensor(logs: LogDir, request: Request) -> DecodedTensor:
    run = find_run(logs, request)
    version = run.version
    records = find_tag(run.tensors, request)
    index = find_index(records, request)
    key = run.name, version, text_arg(request, "tag"), index, records.wall_times[index]
    return _CACHES.setdefault(logs, TensorCache()).get(key, lambda: records[index])


def _select(tensor: DecodedTensor, text: str | None) -> _Selection:
    array = tensor.record.array
    text = (text or "").strip() or default_slice(array.shape)
    axes = parse_slice(text, array.shape)
    return _Selection(tensor, text, axes, tensors.take(array, axes))


def _find_slice(logs: LogDir, request: Request) -> tensors.Array:
    return _select(_find_tensor(logs, request), request.args.get("slice")).array


def describe(logs: LogDir, request: Request) -> Response:
    """A slice that does not fit gives way to the default: the shape is needed to correct it."""
    tensor = _find_tensor(logs, request)
    try:
        part, slice_error = _select(tensor, request.args.get("slice")), None
    except InsightError as error:
        part, slice_error = _select(tensor, None), str(error)
    record = tensor.record
    is_whole = part.axes == parse_slice("...", record.array.shape)
    rows, columns = tensors.table_shape(part.array)
    return json_reply(
        {
            "step": record.step,
            "wall_time": record.wall_time,
            "dtype": record.dtype,
            "shape": record.array.shape,
            "numeric": tensors.is_numeric(record.array),
            "statistics": tensor.statistics,
            "slice_error": slice_error,
            "slice": {
                "text": part.text,
                "shape": part.array.shape,
                "axes": [describe_axis(axis) for axis in part.axes],
                "rows": rows,
                "columns": columns,
                "statistics": tensor.statistics if is_whole else tensors.statistics(part.array),
            },
        }
    )


def describe_axis(axis: int | range) -> dict[str, int | None]:
    if isinstance(axis, int):
        return {"start": axis, "step": 0, "length": None}
    return {"start": axis.start, "step": axis.step, "length": len(axis)}


def heat_map(logs: LogDir, request: Request) -> Response:
    rows = number_arg(request, "rows", int, low=1, high=1024) or 128
    columns = number_arg(request, "columns", int, low=1, high=1024) or 128
    return json_reply(tensors.heat_map(_find_slice(logs, request), rows, columns))


def cells(logs: LogDir, request: Request) -> Response:
    row = number_arg(request, "row", int, low=0) or 0
    column = number_arg(request, "column", int, low=0) or 0
    rows = number_arg(request, "rows", int, low=1, high=500) or 50
    columns = number_arg(request, "columns", int, low=1, high=200) or 20
    window = tensors.window(_find_slice(logs, request), row, column, rows, columns)
    return json_reply({"row": row, "column": column, "cells": window})


def npy(logs: LogDir, request: Request) -> Response:
    part = _select(_find_tensor(logs, request), request.args.get("slice") or "...")
    suffix = "" if part.text == "..." else "-slice"
    content = io.BytesIO()
    np.save(content, tensors.without_objects(part.array), allow_pickle=False)
    name = f"{file_stem(request, part.tensor.record)}{suffix}.npy"
    return download(content.getvalue(), name, "application/octet-stream")


ROUTES: dict[str, Handler] = {
    "/api/tensor": describe,
    "/api/tensor/heatmap": heat_map,
    "/api/tensor/cells": cells,
    "/api/tensor/npy": npy,
}
