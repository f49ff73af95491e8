"""`collector.intercept`, for programs that import it from here."""

from tb_plugin_msinsight.collector.intercept import Around, intercept

__all__ = ["Around", "intercept"]
