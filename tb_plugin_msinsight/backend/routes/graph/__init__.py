"""The routes of the Graph sub-tab."""

from tb_plugin_msinsight.backend.routes.graph import (
    compare,
    dtypes,
    inspect,
    layers,
    overlays,
    picture,
    pipeline,
)
from tb_plugin_msinsight.backend.routes.http import Handler

ROUTES: dict[str, Handler] = {
    **picture.ROUTES,
    **overlays.ROUTES,
    **inspect.ROUTES,
    **pipeline.ROUTES,
    **layers.ROUTES,
    **dtypes.ROUTES,
    **compare.ROUTES,
}
