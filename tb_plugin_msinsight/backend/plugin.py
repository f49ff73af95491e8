"""The TensorBoard entry point.

TensorBoard imports this module unguarded on every start, so the rest of Insight is imported
only inside `InsightLoader.load`, whose errors it survives.
"""

from collections.abc import Mapping
from typing import Any

from tensorboard.plugins import base_plugin


class InsightPlugin(base_plugin.TBPlugin):  # type: ignore[misc]
    plugin_name = "insight"

    def __init__(self, applications: Mapping[str, Any]) -> None:
        self._applications = applications

    def get_plugin_apps(self) -> Mapping[str, Any]:
        return self._applications

    def is_active(self) -> bool:
        """True even with no data: the page then says where it looked and how to record some."""
        return True

    def frontend_metadata(self) -> base_plugin.FrontendMetadata:
        return base_plugin.FrontendMetadata(es_module_path="/index.js", tab_name="Insight")


class InsightLoader(base_plugin.TBLoader):  # type: ignore[misc]
    def load(self, context: base_plugin.TBContext) -> InsightPlugin | None:
        """Starts reading in the background. Without a log directory there is no tab."""
        spec = getattr(context.flags, "logdir_spec", "")
        if not context.logdir and not spec:
            return None

        from tb_plugin_msinsight.backend.routes import applications
        from tb_plugin_msinsight.backend.store import LogDir, Root, follow, parse_logdir_spec

        logs = LogDir([Root(context.logdir)] if context.logdir else parse_logdir_spec(spec))
        follow(logs, getattr(context.flags, "reload_interval", 5.0))
        return InsightPlugin(applications(logs))
