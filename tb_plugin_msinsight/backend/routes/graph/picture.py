"""The picture of a graph, a scope at a time."""

from werkzeug import Request, Response

from tb_plugin_msinsight.backend.analysis.graph.drawing import Drawing, item_id
from tb_plugin_msinsight.backend.analysis.graph.nesting import Group
from tb_plugin_msinsight.backend.analysis.graph.scopes import describe_scope, label
from tb_plugin_msinsight.backend.routes.graph.subject import find_drawing
from tb_plugin_msinsight.backend.routes.http import Handler, find_run, json_reply, text_arg
from tb_plugin_msinsight.backend.store import LogDir
from tb_plugin_msinsight.model import InsightError
from tb_plugin_msinsight.model.building import gc_paused
from tb_plugin_msinsight.model.phrases import say


def graphs(logs: LogDir, request: Request) -> Response:
    return json_reply({"graphs": list(find_run(logs, request).graphs)})


@gc_paused()
def outline(logs: LogDir, request: Request) -> Response:
    """All that the first picture needs."""
    drawing = find_drawing(logs, request)
    graph, opened = drawing.graph, drawing.first_open()
    return json_reply(
        {
            "name": graph.name,
            "source": graph.source,
            "nodes": graph.node_count,
            "drawn": int(drawing.operators[drawing.leaves].sum()),
            "parameters": int(drawing.parameters.sum()),
            "notes": graph.notes,
            "root": item_id(drawing.root),
            "open": [item_id(group) for group in opened],
            "scopes": [describe_scope(drawing, group) for group in (drawing.root, *opened)],
        }
    )


def scopes(logs: LogDir, request: Request) -> Response:
    drawing = find_drawing(logs, request)
    return json_reply(
        {"scopes": [describe_scope(drawing, g) for g in asked_groups(drawing, request)]}
    )


def locate(logs: LogDir, request: Request) -> Response:
    drawing = find_drawing(logs, request)
    item = drawing.drawn_as(drawing.find(text_arg(request, "id")))
    path = [] if item is None else [*drawing.ancestors(item), item]
    return json_reply({"path": [label(drawing, step) for step in path]})


def asked_groups(drawing: Drawing, request: Request) -> list[Group]:
    """Those in `scopes`, a list of ids with commas between them."""
    items = [drawing.find(name) for name in dict.fromkeys(text_arg(request, "scopes").split(","))]
    groups = [item for item in items if isinstance(item, Group)]
    if len(groups) < len(items):
        raise InsightError(
            say("The parameter 'scopes' names a node; give ids that begin with 's'.")
        )
    return groups


ROUTES: dict[str, Handler] = {
    "/api/graphs": graphs,
    "/api/graph": outline,
    "/api/graph/scopes": scopes,
    "/api/graph/locate": locate,
}
