"""Graphs, one module per format. A module is imported only when a graph of its format is met."""

import zlib
from collections.abc import Callable
from importlib import import_module
from typing import BinaryIO, NamedTuple

from tb_plugin_msinsight.formats.documents import DocumentFormat
from tb_plugin_msinsight.model import Kind
from tb_plugin_msinsight.model.building import gc_paused


class GraphId(NamedTuple):
    """What a log's index knows of a graph, kept there as the record's tag."""

    size: int
    checksum: int
    label: str = ""

    @classmethod
    def of(cls, content: bytes, label: str = "") -> "GraphId":
        return cls(len(content), zlib.crc32(content), label)

    @classmethod
    def from_tag(cls, tag: str) -> "GraphId":
        size, checksum, label = tag.split(":", 2)
        return cls(int(size), int(checksum), label)

    @property
    def tag(self) -> str:
        return f"{self.size}:{self.checksum}:{self.label}"


class StoredGraph(NamedTuple):
    """A graph as a log's record holds it."""

    format: str
    """The name of the module here that decodes it."""
    content: bytes

    def decode(self) -> object:
        return _call(self.format, "decode", self.content)

    def canonical(self) -> bytes:
        """Equal for equal graphs, which protobuf may write with their maps in any order."""
        from tb_plugin_msinsight.formats.graphs.graphdef_messages import canonical

        return canonical(self.content) if self.format == "graphdef" else self.content


def model_file(name: str, module: str, claims: Callable[[str], bool]) -> DocumentFormat:
    """A format whose module has `check` and `read`."""

    def check(file: BinaryIO) -> object:
        return _call(module, "check", file)

    return DocumentFormat(name, Kind.GRAPH, claims, check, lambda file: _call(module, "read", file))


def _call(module: str, function: str, argument: object) -> object:
    work = getattr(import_module(f"{__name__}.{module}"), function)
    with gc_paused():
        return work(argument)
