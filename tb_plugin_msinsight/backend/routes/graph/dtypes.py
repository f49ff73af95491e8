"""The operators' data types, as a table and as CSV."""

from functools import lru_cache
from operator import attrgetter

from werkzeug import Request, Response

from tb_plugin_msinsight.backend.analysis.graph.dtypes import TypedOperator, typed_operators
from tb_plugin_msinsight.backend.routes.graph.subject import find_drawing
from tb_plugin_msinsight.backend.routes.http import (
    Handler,
    choice_arg,
    download,
    json_reply,
    number_arg,
    text_arg,
)
from tb_plugin_msinsight.backend.store import LogDir
from tb_plugin_msinsight.formats.csvtext import csv_row

PAGE_SIZE = 2000
_MARKS = ("reduced", "narrows", "dynamic")
_COLUMNS = ("name", "type", "precision_flag", *_MARKS, "inputs", "outputs")

_operators = lru_cache(maxsize=2)(typed_operators)


def _chosen(operators: list[TypedOperator], request: Request) -> list[TypedOperator]:
    words = request.args.get("q", "").lower().split()
    only = choice_arg(request, "only", _MARKS)
    return [each for each in operators if (not only or getattr(each, only)) and each.matches(words)]


def dtypes(logs: LogDir, request: Request) -> Response:
    start = number_arg(request, "start", int, low=0) or 0
    operators = _operators(find_drawing(logs, request))
    chosen = _chosen(operators, request)
    counts = {mark: sum(map(attrgetter(mark), operators)) for mark in _MARKS}
    return json_reply(
        {
            "operators": chosen[start : start + PAGE_SIZE],
            "start": start,
            "page_size": PAGE_SIZE,
            "total": len(chosen),
            "counts": {"all": len(operators), **counts},
        }
    )


def dtypes_csv(logs: LogDir, request: Request) -> Response:
    chosen = _chosen(_operators(find_drawing(logs, request)), request)
    rows = [_COLUMNS, *map(attrgetter(*_COLUMNS), chosen)]
    text = "".join(csv_row(row) + "\r\n" for row in rows)
    name = f"{text_arg(request, 'run')} operator precision.csv"
    # Without a byte order mark, Excel reads the names in the system's code page.
    return download(text.encode("utf-8-sig", "replace"), name, "text/csv; charset=utf-8")


ROUTES: dict[str, Handler] = {
    "/api/graph/dtypes": dtypes,
    "/api/graph/dtypes.csv": dtypes_csv,
}
