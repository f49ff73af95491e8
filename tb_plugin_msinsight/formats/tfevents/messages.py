"""The parts of TensorBoard's messages that Insight reads and writes, under their own names."""

from tb_plugin_msinsight.formats.protoschema import Schema

SESSION_START = 1
"""The `SessionLog.status` that marks a restart."""

EVENTS = Schema(
    "TensorBoard",
    """
    Event
        1 wall_time double
        2 step int64
        3 file_version string oneof=what
        4 graph_def bytes oneof=what
        5 summary Summary oneof=what
        7 session_log SessionLog oneof=what
        9 meta_graph_def bytes oneof=what
    SessionLog
        1 status int32
    Summary
        1 value Value[]
    Value
        1 tag bytes  # UTF-8: see decode_text
        7 node_name bytes  # in place of the tag, in the first tensor summaries of TensorFlow 1
        9 metadata SummaryMetadata
        2 simple_value float oneof=value
        4 image Image oneof=value
        5 histo HistogramProto oneof=value
        6 audio bytes oneof=value
        8 tensor TensorProto oneof=value
    SummaryMetadata
        1 plugin_data PluginData
        4 data_class int32
    PluginData
        1 plugin_name bytes
        2 content bytes
    Image
        1 height int32
        2 width int32
        3 colorspace int32
        4 encoded_image_string bytes
    HistogramProto
        1 min double
        2 max double
        3 num double
        4 sum double
        5 sum_squares double
        6 bucket_limit double[] packed
        7 bucket double[] packed
    TensorProto
        1 dtype int32
        2 tensor_shape TensorShapeProto
        4 tensor_content bytes
        5 float_val float[] packed
        6 double_val double[] packed
        7 int_val int32[] packed
        8 string_val bytes[]
        9 scomplex_val float[] packed
        10 int64_val int64[] packed
        11 bool_val bool[] packed
        12 dcomplex_val double[] packed
        13 half_val int32[] packed
        16 uint32_val uint32[] packed
        17 uint64_val uint64[] packed
        18 float8_val bytes
    TensorShapeProto
        2 dim Dim[]
    Dim
        1 size int64
    """,
)
