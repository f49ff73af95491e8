"""The routes of the Hyperparameters sub-tab."""

from tb_plugin_msinsight.backend.routes.hparams import advice, notes, table
from tb_plugin_msinsight.backend.routes.http import Handler

ROUTES: dict[str, Handler] = {
    **advice.ROUTES,
    **notes.ROUTES,
    **table.ROUTES,
}
