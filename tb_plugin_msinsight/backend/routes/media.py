"""Histograms, images and text. A record is named by its `index` in file order."""

import math
from collections.abc import Mapping
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from werkzeug import Request, Response

from tb_plugin_msinsight.backend.analysis import histograms
from tb_plugin_msinsight.backend.analysis.attempts import split_attempts
from tb_plugin_msinsight.backend.routes.http import (
    SAFE_HEADERS,
    Handler,
    download,
    find_run,
    find_tag,
    json_reply,
    number_arg,
    text_arg,
)
from tb_plugin_msinsight.backend.store import LogDir, Records
from tb_plugin_msinsight.model import Histogram, InsightError, NotFoundError, Record, Timeline
from tb_plugin_msinsight.model.phrases import say

R = TypeVar("R", bound=Record)

_EXTENSIONS = {f"image/{name}": name for name in ("png", "jpeg", "gif", "bmp", "webp")}


def find_index(records: Records[R], request: Request) -> int:
    """The record that the request names, or else the one written last."""
    index = number_arg(request, "index", int, low=0)
    if index is None:
        index = len(records) - 1
    if not 0 <= index < len(records):
        raise NotFoundError(
            say(
                "The tag has {count} records, so none has the index {index}; api/records lists "
                "them.",
                count=len(records),
                index=index,
            )
        )
    return index


def file_stem(request: Request, record: Record) -> str:
    return f"{text_arg(request, 'run')}-{text_arg(request, 'tag')}-step{record.step}".lstrip(".-")


def _replaced(timeline: Timeline) -> NDArray[np.bool_]:
    replaced = np.ones(len(timeline), np.bool_)
    replaced[split_attempts(timeline).current] = False
    return replaced


def list_records(logs: LogDir, request: Request) -> Response:
    run = find_run(logs, request)
    kinds: dict[str, Mapping[str, Records[Any]]] = {
        "histograms": run.histograms,
        "images": run.images,
        "tensors": run.tensors,
        "texts": run.texts,
    }
    kind = text_arg(request, "kind")
    if kind not in kinds:
        raise InsightError(
            say(
                "The parameter 'kind' must be one of {choices}, not {kind!r}.",
                choices=", ".join(kinds),
                kind=kind,
            )
        )
    timeline = find_tag(kinds[kind], request).timeline
    return json_reply(
        {
            "steps": timeline.steps,
            "wall_times": timeline.wall_times,
            "replaced": np.flatnonzero(_replaced(timeline)),
        }
    )


def histograms_over_time(logs: LogDir, request: Request) -> Response:
    records = find_tag(find_run(logs, request).histograms, request)
    limit = number_arg(request, "steps", int, low=2, high=1000) or 60
    timeline = records.timeline
    replaced = _replaced(timeline)
    in_range = _steps_in_range(timeline, request)
    current, earlier = in_range[~replaced[in_range]], in_range[replaced[in_range]]
    chosen = [
        *earlier[histograms.spread(len(earlier), max(2, limit // 3))],
        *current[histograms.spread(len(current), limit)],
    ]
    loaded: list[tuple[Histogram, histograms.Buckets, bool]] = []
    errors = []
    for index in map(int, chosen):
        try:
            record = records[index]
            loaded.append((record, histograms.filled_buckets(record), bool(replaced[index])))
        except InsightError as error:
            errors.append({"step": timeline.steps[index], "message": str(error)})
    ignore_outliers = number_arg(request, "outliers", int, low=0, high=1) != 1
    low, high = histograms.value_range(
        [buckets for _, buckets, old in loaded if not (old and ignore_outliers and len(current))],
        ignore_outliers=ignore_outliers,
    )
    buckets = number_arg(request, "buckets", int, low=1, high=500) or 40
    edges = histograms.even_edges(low, high, buckets)
    return json_reply(
        {
            "total": len(current),
            "replaced": len(earlier),
            "first_wall_time": timeline.wall_times.min(),
            "edges": edges,
            "percents": histograms.PERCENTS,
            "histograms": [_describe(*entry, edges) for entry in loaded],
            "errors": errors,
        }
    )


def _steps_in_range(timeline: Timeline, request: Request) -> NDArray[np.intp]:
    """The indices of the records from `from` to `to`, in step order."""
    low, high = number_arg(request, "from", float), number_arg(request, "to", float)
    order = np.argsort(timeline.steps, kind="stable")
    steps = timeline.steps[order]
    inside = steps >= (-math.inf if low is None else low)
    return order[inside & (steps <= (math.inf if high is None else high))]


def _describe(
    record: Histogram, buckets: histograms.Buckets, replaced: bool, edges: histograms.Floats
) -> dict[str, Any]:
    finite = len(buckets.counts) > 0
    return {
        "step": record.step,
        "wall_time": record.wall_time,
        "replaced": replaced,
        "count": record.count,
        "nan": record.nan_count,
        "pos_inf": record.pos_inf_count,
        "neg_inf": record.neg_inf_count,
        "min": record.min if finite else None,
        "max": record.max if finite else None,
        "mean": histograms.mean(record, buckets),
        "percentiles": histograms.percentiles(buckets),
        **histograms.rebucket(buckets, edges)._asdict(),
    }


def image(logs: LogDir, request: Request) -> Response:
    records = find_tag(find_run(logs, request).images, request)
    record = records[find_index(records, request)]
    extension = _EXTENSIONS.get(record.media_type)
    if extension is None:
        return download(
            record.encoded, f"{file_stem(request, record)}.bin", "application/octet-stream"
        )
    if number_arg(request, "download", int, low=0, high=1):
        name = f"{file_stem(request, record)}.{extension}"
        return download(record.encoded, name, record.media_type)
    return Response(record.encoded, headers=SAFE_HEADERS, content_type=record.media_type)


def text(logs: LogDir, request: Request) -> Response:
    records = find_tag(find_run(logs, request).texts, request)
    record = records[find_index(records, request)]
    limit = number_arg(request, "limit", int, low=1)
    return json_reply(
        {
            "step": record.step,
            "wall_time": record.wall_time,
            "text": record.text[:limit],
            "length": len(record.text),
        }
    )


ROUTES: dict[str, Handler] = {
    "/api/records": list_records,
    "/api/histograms": histograms_over_time,
    "/api/image": image,
    "/api/text": text,
}
