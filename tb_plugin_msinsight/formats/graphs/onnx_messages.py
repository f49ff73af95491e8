"""The parts of ONNX's messages that a picture needs, under their own names."""

from tb_plugin_msinsight.formats.graphs.values import tensor_text
from tb_plugin_msinsight.formats.graphs.weightless import WEIGHTS, Container
from tb_plugin_msinsight.formats.protoschema import Message, Schema
from tb_plugin_msinsight.model.graph import TensorType

SCHEMA = Schema(
    "ONNX",
    """
    Model
        7 graph Graph
        25 functions Function[]
    Graph
        1 node Node[]
        2 name bytes
        5 initializer Tensor[]
        11 input ValueInfo[]
        12 output ValueInfo[]
        13 value_info ValueInfo[]
        15 sparse_initializer SparseTensor[]
    Function
        1 name bytes
        4 input bytes[]
        5 output bytes[]
        7 node Node[]
        10 domain bytes
        12 value_info ValueInfo[]
        13 overload bytes
    Node
        1 input bytes[]
        2 output bytes[]
        3 name bytes
        4 op_type bytes
        5 attribute Attribute[]
        7 domain bytes
        8 overload bytes
        9 metadata_props Property[]
    Property
        1 key bytes
        2 value bytes
    Attribute
        1 name bytes
        2 f float
        3 i int64
        4 s bytes
        5 t Tensor
        6 g Graph
        7 floats float[]
        8 ints int64[]
        9 strings bytes[]
        11 graphs Graph[]
    Tensor
        1 dims int64[]
        2 data_type int32
        4 float_data float[]
        7 int64_data int64[]
        8 name bytes
        9 raw_data bytes
        10 double_data double[]
    SparseTensor
        1 values Tensor
        3 dims int64[]
    ValueInfo
        1 name bytes
        2 type Type
    Type
        1 tensor_type TensorType
    TensorType
        1 elem_type int32
        2 shape Shape
    Shape
        1 dim Dim[]
    Dim
        1 dim_value int64
    """,
)
_ROUTES = {
    "Model": {7: "Graph", 20: WEIGHTS, 25: "Function"},
    "Graph": {1: "Node", 5: "Tensor", 15: "SparseTensor"},
    "Function": {7: "Node", 11: WEIGHTS},
    "Node": {5: "Attribute", 6: WEIGHTS},
    "Attribute": {
        5: "Tensor",
        6: "Graph",
        11: "Graph",
        **dict.fromkeys((4, 7, 8, 10, 22, 23), WEIGHTS),
    },
    "SparseTensor": {1: "Tensor", 2: WEIGHTS},
    "Tensor": dict.fromkeys((4, 5, 6, 7, 9, 10, 11), WEIGHTS),
}
FILE = Container(SCHEMA, "Model", _ROUTES, graph_field=7)

_TYPES = """
    float32 uint8 int8 uint16 int16 int32 int64 string bool float16 float64 uint32 uint64
    complex64 complex128 bfloat16 float8_e4m3fn float8_e4m3fnuz float8_e5m2 float8_e5m2fnuz
    uint4 int4 float4_e2m1fn float8_e8m0fnu uint2 int2
    """
TYPE_NAMES = dict(enumerate(_TYPES.split(), 1))
"""MindIR shares the first 16."""


def stored_tensor_text(tensor_type: TensorType, tensor: Message) -> str:
    lists = (values for field, values in tensor.ListFields() if field.name.endswith("_data"))
    return tensor_text(tensor_type, tensor.raw_data, next(lists, ()))
