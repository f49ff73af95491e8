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
    MetaGraphDef
        2 graph_def bytes
    RunMetadata
        4 function_graphs FunctionGraphs[]
    FunctionGraphs
        2 pre_optimization_graph bytes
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
        1001 nan_count int64  # Insight's own three, which other readers skip. Not part of `num`.
        1002 pos_inf_count int64
        1003 neg_inf_count int64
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

CONTENTS = Schema(
    "TensorBoard",
    """
    Audio
        1 sample_rate float
        2 num_channels int64
        3 length_frames int64
        4 encoded_audio_string bytes
        5 content_type string
    PrCurvePluginData
        2 num_thresholds uint32

    Layout
        2 category Category[]
    Category
        1 title bytes
        2 chart Chart[]
    Chart
        1 title bytes
        2 multiline MultilineChartContent oneof=content
        3 margin MarginChartContent oneof=content
    MultilineChartContent
        1 tag bytes[]
    MarginChartContent
        1 series MarginSeries[]
    MarginSeries
        1 value bytes
        2 lower bytes
        3 upper bytes

    HParamsPluginData
        2 experiment Experiment oneof=data
        3 session_start_info SessionStartInfo oneof=data
        4 session_end_info SessionEndInfo oneof=data
    Experiment
        4 hparam_infos HParamInfo[]
        5 metric_infos MetricInfo[]
    HParamInfo
        1 name bytes
        4 type int32
        5 domain_discrete Settings
    MetricInfo
        1 name MetricName
    MetricName
        2 tag bytes
    SessionStartInfo
        1 hparams map<string,Setting>
        5 start_time_secs double
    SessionEndInfo
        1 status int32
        2 end_time_secs double
    Settings  # google.protobuf.ListValue
        1 values Setting[]
    Setting  # google.protobuf.Value
        2 number_value double oneof=kind
        3 string_value bytes oneof=kind
        4 bool_value bool oneof=kind
        6 list_value Settings oneof=kind

    GraphDef
        1 node NodeDef[]
        4 versions VersionDef
    VersionDef
        1 producer int32
    NodeDef
        1 name bytes
        2 op bytes
        3 input bytes[]
        5 attr map<string,AttrValue>
    AttrValue
        1 list AttrList oneof=value
        2 s bytes oneof=value
        3 i int64 oneof=value
        4 f float oneof=value
        5 b bool oneof=value
        6 type int32 oneof=value
    AttrList
        3 i int64[] packed
        7 shape Shape[]
    Shape
        2 dim Extent[]
    Extent
        1 size int64
    """,
)
"""What events carry as bytes: sounds, graphs and the data of TensorBoard's plugins."""
