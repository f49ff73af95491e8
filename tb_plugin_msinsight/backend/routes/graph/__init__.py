"""The routes of the Graph sub-tab."""

from tb_plugin_msinsight.backend.routes.graph import compare, layers, overlays, picture
from tb_plugin_msinsight.backend.routes.http import Handler

ROUTES: dict[str, Handler] = {
    **picture.ROUTES,
    **overlays.ROUTES,
    **layers.ROUTES,
    **compare.ROUTES,
}
