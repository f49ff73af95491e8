"""A `.pb` file of any name: MindSpore's from `save_graphs`, or TensorFlow's frozen GraphDef."""

from typing import BinaryIO

from tb_plugin_msinsight.formats.graphs import anf, graphdef
from tb_plugin_msinsight.formats.graphs.graphdef_messages import GRAPH
from tb_plugin_msinsight.model.graph import Graph

_FIRST_NODE = b"\x0a"
"""How a GraphDef begins. MindSpore's model begins with its version number."""


def check(file: BinaryIO) -> None:
    (GRAPH.check if _is_graphdef(file) else anf.check)(file)


def read(file: BinaryIO) -> Graph:
    return graphdef.build(GRAPH.read(file)) if _is_graphdef(file) else anf.read(file)


def _is_graphdef(file: BinaryIO) -> bool:
    return file.read(1) == _FIRST_NODE
