"""Keeps what was read from large logs on disk, so that they reopen without being parsed.

A log's `entry` is a `manifest` and the immutable `segments` that it names, in a `folder` of
bounded size. A `witness` ties it to the log's bytes, and `restored` columns load on first use.
"""

from tb_plugin_msinsight.backend.store.cache.folder import cache_bound, cache_directory
from tb_plugin_msinsight.backend.store.cache.indexing import Indexed, index_file

__all__ = ["Indexed", "cache_bound", "cache_directory", "index_file"]
