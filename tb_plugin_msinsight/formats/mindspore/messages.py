"""MindSpore's messages, under its own field names. The numbers agree from 1.0 to 2.10.

MindSpore requires `wall_time`, `tag` and every field of `Image` and `Bucket`, so a writer must
set them. Here they are optional, so that a reader loses nothing when one is missing.
"""

from tb_plugin_msinsight.formats.protoschema import Schema

_SUMMARY = """
    Event
        1 wall_time double
        2 step int64
        3 version string oneof=what
        4 graph_def bytes oneof=what  # a serialised GraphProto
        5 summary Summary oneof=what
        6 explain bytes oneof=what
    Summary
        1 value Value[]
    Value
        1 tag bytes  # UTF-8: see decode_text
        3 scalar_value float oneof=value
        4 image Image oneof=value
        8 tensor TensorProto oneof=value
        9 histogram Histogram oneof=value
        10 loss_landscape LossLandscape oneof=value
    Image
        1 height int32
        2 width int32
        3 colorspace int32
        4 encoded_image bytes
    Histogram
        1 buckets Bucket[]
        2 nan_count int64
        3 pos_inf_count int64
        4 neg_inf_count int64
        5 max double
        6 min double
        7 sum double
        8 count int64
    Bucket
        1 left double
        2 width double
        3 count int64
    TensorProto
        1 dims int64[]
        2 data_type int32
        3 float_data float[] packed
        4 int32_data int32[] packed
        5 int64_data int64[] packed
        6 double_data double[] packed
        7 uint64_data uint64[] packed
        8 raw_data bytes
    LossLandscape
        1 landscape Point
        2 loss_path LossPath
        3 metadata LandscapeMetadata
        4 convergence_point Point
    Point
        1 x TensorProto
        2 y TensorProto
        3 z TensorProto
    LossPath
        1 intervals int32[]
        2 points Point
    LandscapeMetadata
        1 decomposition string
        2 unit string
        3 step_per_epoch int32
    """

SUMMARY = Schema("MindSpore", _SUMMARY)
SUMMARY_WITH_TEXT_TAGS = Schema("MindSpore", _SUMMARY.replace("tag bytes", "tag string"))
"""For users' own code, which expects a tag to be a `str`, as in MindSpore's classes."""

GRAPH_MODEL = Schema(
    "MindSpore",
    """
    ModelProto
        4 graph bytes  # a serialised GraphProto
    """,
)

LINEAGE = Schema(
    "MindSpore",
    """
    LineageEvent
        1 wall_time double
        2 step int64
        3 version string oneof=what
        6 train_lineage TrainLineage oneof=what
        7 evaluation_lineage EvaluationLineage oneof=what
        9 dataset_graph DatasetGraph oneof=what
        10 user_defined_info UserDefinedInfo oneof=what
    LineageOutline  # a LineageEvent with its content left undecoded, for the index
        1 wall_time double
        2 step int64
        6 train_lineage bytes oneof=what
        7 evaluation_lineage bytes oneof=what
        9 dataset_graph bytes oneof=what
        10 user_defined_info bytes oneof=what
    TrainLineage
        1 hyper_parameters HyperParameters
        2 train_dataset TrainDataset
        3 algorithm Algorithm
        4 model Model
    HyperParameters
        1 optimizer string
        2 learning_rate float
        3 loss_function string
        4 epoch int32
        5 parallel_mode string
        6 device_num int32
        8 batch_size int32
    TrainDataset
        1 train_dataset_path string
        2 train_dataset_size int32
    Algorithm
        1 network string
        2 loss float
    Model
        3 path string
        4 size int64
    EvaluationLineage
        2 metric string
        3 valid_dataset ValidDataset
    ValidDataset
        1 valid_dataset_path string
        2 valid_dataset_size int32
    UserDefinedInfo
        1 user_info UserDefinedInfo[]
        2 map_dict map<string,UserDefinedInfo>
        3 map_int32 map<string,int32>
        4 map_str map<string,string>
        5 map_double map<string,double>
    DatasetGraph
        1 children DatasetGraph[]
        2 parameter OperationParameter
        3 operations Operation[]
        4 sampler Operation
    Operation
        1 operationParam OperationParameter
        2 size int32[]
        3 weights float[]
    OperationParameter
        1 mapStr map<string,string>
        2 mapStrList map<string,StrList>
        3 mapBool map<string,bool>
        4 mapInt map<string,int32>
        5 mapDouble map<string,double>
    StrList
        1 strValue string[]
    """,
)
