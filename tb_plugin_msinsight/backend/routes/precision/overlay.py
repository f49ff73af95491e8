"""The origin of a difference, and what inherits it, as an overlay on the Graph tab."""

from werkzeug import Request

from tb_plugin_msinsight.backend.analysis.graph.drawing import Drawing
from tb_plugin_msinsight.backend.analysis.precision.graph_marks import node_marks
from tb_plugin_msinsight.backend.routes.graph.overlays import Channels, overlay_route
from tb_plugin_msinsight.backend.routes.graph.subject import find_graph
from tb_plugin_msinsight.backend.routes.http import Handler
from tb_plugin_msinsight.backend.routes.precision.subject import find_sides
from tb_plugin_msinsight.backend.store import LogDir
from tb_plugin_msinsight.model import InsightError, NotFoundError
from tb_plugin_msinsight.model.phrases import say


def _divergence(logs: LogDir, request: Request, _: Drawing) -> Channels:
    if not (request.args.get("a") and request.args.get("b")):
        raise InsightError(
            say("This needs the dumps of two runs. The Precision tab tells how to record them.")
        )
    sides = find_sides(logs, request)
    if sides.outcome().unrelated:
        raise InsightError(sides.outcome().verdict)
    marks = node_marks(find_graph(logs, request), sides.tree(sides.position(request)))
    if not any(nodes.any() for nodes in marks.values()):
        raise NotFoundError(
            say(
                "No module of these dumps is in this graph. Choose the graph of the same model, "
                "and record the dumps at level L0 or mix."
            )
        )
    return marks


ROUTES: dict[str, Handler] = {"/api/graph/overlay/divergence": overlay_route(_divergence)}
