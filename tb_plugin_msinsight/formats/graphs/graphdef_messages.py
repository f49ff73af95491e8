"""TensorFlow's GraphDef, for reading. Attributes stay bytes until they are needed."""

from tb_plugin_msinsight.formats.graphs.weightless import WEIGHTS, Container
from tb_plugin_msinsight.formats.protoschema import Schema
from tb_plugin_msinsight.model.phrases import say

SCHEMA = Schema(
    "TensorFlow",
    """
    GraphDef
        1 node NodeDef[]
        2 library Library
    NodeDef
        1 name bytes
        2 op bytes
        3 input bytes[]
        4 device bytes
        5 attr bytes[]  # each a serialised Attribute
    Library
        1 function FunctionDef[]
    FunctionDef
        1 signature Signature
        3 node_def NodeDef[]
        4 ret Result[]
    Signature
        1 name bytes
        2 input_arg Argument[]
        3 output_arg Argument[]
    Argument
        1 name bytes
        3 type int32
    Result
        1 key bytes
        2 value bytes
    Attribute
        1 key bytes
        2 value AttrValue
    AttrValue
        1 list AttrList oneof=value
        2 s bytes oneof=value
        3 i int64 oneof=value
        4 f float oneof=value
        5 b bool oneof=value
        6 type int32 oneof=value
        7 shape Shape oneof=value
        8 tensor Tensor oneof=value
        10 func Function oneof=value
    AttrList
        2 s bytes[]
        3 i int64[]
        4 f float[]
        5 b bool[]
        6 type int32[]
        7 shape Shape[]
        8 tensor Tensor[]
        9 func Function[]
    Function
        1 name bytes
    Shape
        2 dim Dim[]
        3 unknown_rank bool
    Dim
        1 size int64
    Tensor
        1 dtype int32
        2 tensor_shape Shape
        4 tensor_content bytes
        5 float_val float[]
        6 double_val double[]
        7 int_val int32[]
        8 string_val bytes[]
        10 int64_val int64[]
        11 bool_val bool[]
    """,
)
_ROUTES = {
    "GraphDef": {1: "NodeDef", 2: "Library"},
    "Library": {1: "FunctionDef"},
    "FunctionDef": {3: "NodeDef"},
    "NodeDef": {5: "Attribute"},
    "Attribute": {2: "AttrValue"},
    "AttrValue": {1: "AttrList", 8: "Tensor"},
    "AttrList": {8: "Tensor"},
    "Tensor": dict.fromkeys(range(4, 19), WEIGHTS),
}
GRAPH = Container(SCHEMA, "GraphDef", _ROUTES, advice=say("record the graph again"))
ATTRIBUTE = Container(SCHEMA, "Attribute", _ROUTES, graph_field=2, advice=GRAPH.advice)


def canonical(content: bytes) -> bytes:
    """The graph's nodes, with their attributes in one order."""
    graph = GRAPH.parse(content)
    functions = sorted(graph.library.function, key=lambda function: function.signature.name)
    nodes = [*graph.node, *(node for function in functions for node in function.node_def)]
    for node in nodes:
        node.attr.sort()
    return b"".join([node.SerializeToString() for node in nodes])
