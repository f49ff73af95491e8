"""Measurements against peers. Run one with `python -m benchmarks.<name>`."""

import os
import tempfile

# Scratch logs must not push the user's own out of the cache.
if "MSINSIGHT_CACHE_DIR" not in os.environ:
    _cache = tempfile.TemporaryDirectory()
    os.environ["MSINSIGHT_CACHE_DIR"] = _cache.name
