"""Loss landscapes."""

import numpy as np
from werkzeug import Request, Response

from tb_plugin_msinsight.backend.analysis.histograms import spread
from tb_plugin_msinsight.backend.routes.http import (
    Handler,
    find_run,
    find_tag,
    json_reply,
    number_arg,
)
from tb_plugin_msinsight.backend.routes.media import find_index
from tb_plugin_msinsight.backend.store import LogDir
from tb_plugin_msinsight.formats.mindspore.landscape import span_of

_SIDE = 256
_PATH_POINTS = 5000


def list_landscapes(logs: LogDir, request: Request) -> Response:
    """Decodes none of them. `written` tells the page when one was computed again."""
    found = [
        {
            "run": run.name,
            "tag": tag,
            "span": span_of(tag),
            "records": len(records),
            "written": records.wall_times[-1],
        }
        for run in list(logs.runs.values())
        for tag, records in sorted(run.landscapes.items(), key=lambda item: span_of(item[0]))
    ]
    return json_reply({"landscapes": found})


def landscape(logs: LogDir, request: Request) -> Response:
    records = find_tag(find_run(logs, request).landscapes, request)
    record = records[find_index(records, request)]
    side = number_arg(request, "size", int, low=2, high=2048) or _SIDE
    rows, columns = spread(len(record.y), side), spread(len(record.x), side)
    points = spread(len(record.path), _PATH_POINTS)
    return json_reply(
        {
            "x": record.x[columns],
            "y": record.y[rows],
            "loss": record.loss[np.ix_(rows, columns)],
            "shape": record.loss.shape,
            "nonfinite": np.count_nonzero(~np.isfinite(record.loss)),
            "path": record.path[points],
            "intervals": np.take(record.intervals, points) if record.intervals else [],
            "path_damaged": record.path_damaged,
            "end_point": record.end_point,
            "decomposition": record.decomposition,
            "unit": record.unit,
            "steps_per_epoch": record.steps_per_epoch,
        }
    )


ROUTES: dict[str, Handler] = {"/api/landscapes": list_landscapes, "/api/landscape": landscape}
