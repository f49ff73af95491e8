"""The routes of the Precision tab."""

from tb_plugin_msinsight.backend.routes.precision import (
    divergence,
    explore,
    listing,
    overlay,
    setup,
    tensors,
)

_MODULES = (divergence, explore, listing, overlay, tensors, setup)

ROUTES = {path: handler for module in _MODULES for path, handler in module.ROUTES.items()}
