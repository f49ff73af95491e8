"""The routes of the Step timing tab."""

from tb_plugin_msinsight.backend.routes.steps import (
    compare,
    jobs,
    operators,
    overlay,
    ranks,
    resources,
    summary,
    timeline,
)

_MODULES = (compare, operators, overlay, jobs, ranks, resources, summary, timeline)

ROUTES = {path: handler for module in _MODULES for path, handler in module.ROUTES.items()}
