"""Seeds in JSON, YAML and CSV."""

import gzip
import json
from collections.abc import Iterator
from typing import Any

from fuzz.parts import join_files
from tb_plugin_msinsight.formats.precision.pack_writing import Record, encode
from tb_plugin_msinsight.formats.secrets import Redactor
from tests.support import dump_files

_CONFIG = """\
base: &base {lr: 1e-3, layers: [1, 2], day: 2024-01-02, mask: 0x1f}
model:
  <<: *base
  size: !!python/tuple [3, 4.5]
  note: |
    two lines
"""
_RULES = """\
version: 1
roles: {objective: loss, "probe/*": ignore}
thresholds:
  - {tag: "grad*", above: 100, below: 0.5, severity: error, run: baseline}
"""
_TUNING = """\
command: python train.py --data "a b"
summary_base_dir: ./out
tuner: {name: gp, args: {method: ucb}}
target: {name: Accuracy, group: metric, goal: maximize}
parameters:
  learning_rate: {bounds: [1e-5, 1e-1], type: float}
  batch_size: {choice: [32, 64]}
  depth: {bounds: [2, 7], type: int}
"""
_SCRIPT = 'LR=0.1\nexport A="--x $LR ${B:-2}"\ntorchrun --nproc 2 train.py $A \\\n --lr=$LR a.b=1\n'
_PIPELINE = (
    "op_id,op_type,num_workers,output_queue_size,output_queue_average_size,output_queue_length,"
    "output_queue_usage_rate,sample_interval,parent_id,children_id\n"
    '0,Batch,4,,,,,10,,[1]\n1,Map,4,"[1, 2]",1.5,64,0.1,10,0,\n'
)
_CPU_TYPES = (
    "op_type,type_occurrences,execution_frequency(per-step),total_compute_time,avg_time,percent\n"
    "Add,2,1,0.5,0.25,100\n"
)
_CPU_DETAILS = (
    "op_side,op_type,op_name,full_op_name,op_occurrences,op_total_time(ms),"
    "op_avg_time(ms),total_proportion,subgraph,pid\ncpu,Add,Add-op0,Default/Add-op0,2,0.5,0.25,1,Default,7\n"
)


def configs() -> list[bytes]:
    return [_CONFIG.encode(), b'{"a": {"b": [1, 2.5, null, {"c": "d"}]}}', "a: 1".encode("utf-16")]


def settings() -> list[bytes]:
    plan = {"epoch_group": {0: [1, 2]}, "model_params_file_map": {1: "a.ckpt"}, "step_per_epoch": 5}
    files = {
        "rules.yaml": _RULES,
        "tuning.yaml": _TUNING,
        "mapping.yaml": 'Cell.fc.Dense.forward.0: "Module.fc.Linear.forward.0"\nblocks: 1\n',
        "train.sh": _SCRIPT,
        "ckpt_dir/train_metadata.json": json.dumps(plan),
    }
    return [join_files({name: text}) for name, text in files.items()]


def _events() -> list[dict[str, Any]]:
    def span(cat: str, name: str, ts: int, dur: int, args: dict[str, Any]) -> dict[str, Any]:
        place = {"pid": int(cat == "kernel"), "tid": 1, "ts": ts, "dur": dur}
        return {"ph": "X", "cat": cat, "name": name, **place, "args": args}

    memory = {"Bytes": 8, "Addr": 1, "Total Allocated": 8, "Total Reserved": 9, "Device Type": 1}
    marks = ({"ph": ph, "ts": 20 + at} for at, ph in enumerate("BEsf"))
    return [
        {"ph": "M", "name": "process_name", "pid": 1, "args": {"name": "Ascend Hardware"}},
        span("user_annotation", "ProfilerStep#1", 0, 100, {}),
        span("cpu_op", "aten::mm", 5, 30, {"Input Dims": [[2, 3]], "Input type": ["float"]}),
        span("cuda_runtime", "cudaLaunchKernel", 6, 3, {"correlation": 1, "External id": 2}),
        span("kernel", "ncclAllReduce", 40, 20, {"correlation": 1, "In msg nelems": 4}),
        {"ph": "i", "name": "[memory]", "pid": 0, "tid": 1, "ts": 7, "args": memory},
        *({"name": "a", "cat": "ac2g", "id": 1, "pid": 0, "tid": 1, **mark} for mark in marks),
    ]


def chrome() -> list[bytes]:
    head = {"schemaVersion": 1, "distributedInfo": {"rank": 0, "world_size": 2}}
    head |= {"baseTimeNanoseconds": 1, "deviceProperties": [{"id": 0, "totalGlobalMem": 9}]}
    trace = json.dumps({**head, "traceEvents": _events()}).encode()
    forms = (trace, gzip.compress(trace, mtime=0), json.dumps(_events()))
    return [join_files({"a.pt.trace.json": form}) for form in forms]


def ascend() -> Iterator[bytes]:
    times = {"Start Timestamp(us)": 5.5, "Elapse Time(ms)": 2, "Transit Time(ms)": 1}
    link = {"Transport Type": "HCCS", "Transit Size(MB)": 8, "Transit Time(ms)": 1}
    call = {"Communication Time Info": times, "Communication Bandwidth Info": {"HCCS": link}}
    files = {
        "kernel_details.csv": "Step Id,Stream ID,Name,Type,Accelerator Core,Start Time(us),"
        'Duration(us),Input Shapes\n1,2,Add_1,Add,AI_CORE,17000.640\t,18.9,"""3,4;5"""\n',
        "op_statistic.csv": "OP Type;Core Type;Count;Total Time(us)\nAdd;AI_CORE;28;631,5\n",
        "memory_record.csv": "Component,Timestamp(us),Total Allocated(MB),Total Reserved(MB),"
        "Device Type\nPTA,17000.440,5,9,NPU:0\n",
        "operator_memory.csv": "Name,Size(KB),Allocation Time(us),Release Time(us)\nAdd,0.5,3,4\n",
        "communication.json": json.dumps({"step1": {"collective": {"hcom_allReduce@1": call}}}),
        "communication_matrix.json": json.dumps({"step1": {"p2p": {"send-top1@1": {"0-1": link}}}}),
        "trace_view.json": json.dumps(_events()),
        "minddata_pipeline_raw_0.csv": _PIPELINE,
        "cpu_op_type_info_0.csv": _CPU_TYPES,
        "cpu_op_execute_timestamp_0.txt": "Default/Add-op0;HostCpuOps;17000,0.5,0 19000,0.1,0\n",
        "profiler_info_0.json": json.dumps({"rank_id": 0, "config": {"common_config": {}}}),
    }
    steps = (
        "Step,Computing,Communication(Not Overlapped),Overlapped,Free,Stage,Bubble\n"
        "1,9,4,0,2,15,0\n"
    )
    for name, text in files.items():
        both = {"step_trace_time.csv": steps, name: text}
        yield join_files({f"a_ascend_ms/{each}": content for each, content in both.items()})


def ascend_database() -> list[bytes]:
    span = "startNs endNs connectionId"
    tables = {
        "STRING_IDS": ("id value", [1, "aten::mm"], [2, "hcom_allReduce_1"], [3, "PTA"]),
        "PYTORCH_API": (f"{span} globalTid name type inputShapes", ["10", "90", 1, 7, 1, 50001, 3]),
        "CANN_API": (f"{span} globalTid name", [20, 30, 2, 7, 1]),
        "CONNECTION_IDS": ("id connectionId", [1, 2]),
        "TASK": (f"{span} globalTaskId taskType streamId", [40, 60, 2, 5, 3, 2]),
        "COMPUTE_TASK_INFO": ("globalTaskId name opType taskType inputShapes", [5, 1, 1, 3, 3]),
        "COMMUNICATION_OP": (f"{span} opName", [50, 80, 2, 2]),
        "STEP_TIME": ("startNs endNs id", [0, 100, 1]),
        "MEMORY_RECORD": ("component deviceId timestamp totalAllocated", [3, 0, 15, 512]),
        "OP_MEMORY": ("name size allocationTime releaseTime", [1, 512, 15, 70]),
        "StepTraceTime": ("step computing communication_not_overlapped free", [1, 5, 2, 1]),
        "CommAnalyzerTime": ("hccl_op_name step start_timestamp elapse_time", ["a", "step1", 5, 1]),
    }
    listed = {name: [columns.split(), *rows] for name, (columns, *rows) in tables.items()}
    return [join_files({name: json.dumps(rows) for name, rows in listed.items()})]


def legacy() -> Iterator[bytes]:
    link = '{""1-0"": {""SDMA"": [5.1, 955.1, 916.3]}}'
    files = {
        "hccl_raw_0.csv": "step_num,communication_cost,wait_cost,link_info,communication_operator_"
        f'cost\n1,7.9,20.8,"{link}","{{""AllReduce-op1"": [""1"", 0.3, 0.2, {link}]}}"\n',
        "framework_raw_0.csv": "full_op_name,op_name,op_type,op_info\nDefault/Add-op1,Add-op1,Add,"
        '"{""input_0"": {""data_type"": ""NUMBER_TYPE_INT32"", ""shape"": ""1,2""}}"\n',
        "aicore_intermediate_0_type.csv": "op_type,execution_time,execution_frequency\nAdd,0.1,1\n",
        "flops_summary_0.json": '{"FLOPs": 329.4, "FLOPS": 48.6, "FLOPS_Utilization": 0.7}',
        "minddata_pipeline_raw_0.csv": _PIPELINE,
        "cpu_op_detail_info_0.csv": _CPU_DETAILS,
        "ascend_timeline_display_0.json": json.dumps(_events()),
    }
    usual = {
        "step_trace_raw_0_detail_time.csv": "step_num,start_point,end_point,total,fp_point,"
        "bp_point,iteration_interval,fp_and_bp,tail\n1,100,900,800,200,700,100,500,200\n",
        "aicore_intermediate_0_detail.csv": "full_op_name,execution_time\nDefault/Add-op1,0.1\n",
    }
    return (join_files({**usual, name: text}) for name, text in files.items())


def dumps() -> Iterator[bytes]:
    data = dump_files.layers(("fc1", "fc2"))
    saved = dump_files.tensor(data_name="a.pt", md5="0a1b2c3d", fingerprint=[1, 2, 3, 4])
    data["Torch.add.0.forward"] = dump_files.forward([saved, {"type": "int", "value": 1}], saved)
    head = {"task": "statistics", "level": "mix", "insight": {"version": 1}}
    for indent in (None, 1):
        files = {
            "dump.json": json.dumps({**head, "data": data}, indent=indent),
            "construct.json": json.dumps({"Torch.add.0.forward": next(iter(data))}),
            "stack.json": json.dumps({"0": [list(data), ["File a.py, line 7, in f, \n g('x')"]]}),
        }
        yield join_files({f"step0/rank0/{name}": text for name, text in files.items()})


def pack() -> bytes:
    given = {"env": {"HF_TOKEN": "hunter2", "A": "1"}, "script": {"lr": 0.1}, "seeds": {"s": 1}}
    record = Record("pytorch", given, {"numpy": "2.0"}, {"random.random": {("a.py:1",): 2}})
    weights = json.dumps({"w": {"max": 1, "min": 0, "mean": 0.5, "norm": 2}})
    return join_files({**encode(record, 0, Redactor()), "weights/step0/rank0/weight.json": weights})


def secrets() -> list[bytes]:
    return [
        b"INDEX\nhttps://me:p@ss@example.org/x?access_token=abc&a=1",
        b"COMMAND\nrun(['tool', '--api-key', 'abc']) --password \"a b\" Authorization: Bearer abc",
        b'db_password\n{"db": {"password": "abc"}} -----BEGIN RSA PRIVATE KEY-----\nabc',
    ]
