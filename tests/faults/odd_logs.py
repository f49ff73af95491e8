"""A log directory with something for every view, and an odd name wherever users choose one."""

import json

import numpy as np

from tb_plugin_msinsight.collector import SummaryWriter
from tb_plugin_msinsight.formats.precision import pack_writing
from tb_plugin_msinsight.formats.secrets import Redactor
from tb_plugin_msinsight.formats.tfevents.graphs import Node, encode_graph
from tests.support.dump_files import forward, tensor, write_dump
from tests.support.landscapes import write_landscape
from tests.support.logs import ms_log
from tests.support.pipelines import lineage_log, stage, transform
from tests.support.timed_jobs import write_memory, write_ranks
from tests.support.timelines import write_gpu_trace

MARK = "<u data-odd>"
"""Taken for HTML, it would leave an element that `[data-odd]` finds."""
NAME = f"""=1+1,{MARK}"q';&amp;{{0}}%s\\"""
"""It can be a folder's."""
TAG = f"{NAME}</script>/../../x\r\nX-Odd: 1"
GOOD, BAD = f"{NAME} good", f"{NAME} bad"
ENTRY = f"Module.{NAME}.Linear.forward.0"
PACK = f"{NAME}.zip"


def write_odd_logs(root):
    for name, wrong in ((GOOD, 0), (BAD, 1)):
        run = root / name
        _write_records(run, wrong)
        _write_profiles(run)
        write_saved_tensors(run, "in.npy", "out.npy", wrong)
        setup = pack_writing.Record("pytorch", {"script": {NAME: f"{TAG}{wrong}"}})
        pack_writing.store(run / PACK, pack_writing.encode(setup, 0, Redactor()), 0, 1)
    write_memory(root / NAME)
    write_ranks(root / f"{NAME} ranks", steps=20)
    for trial in range(12):
        with SummaryWriter(root / f"trial {trial}") as writer:
            writer.log_hparams({"lr": 0.1 + trial, NAME: f"{TAG}{trial % 2}"})
            writer.add_scalar("loss", 1 + trial % 2, 1)
    (root / NAME / f"events.out.tfevents.1.{NAME}").write_bytes(b"not a log" * 9)
    return root


def write_saved_tensors(run, given, made, wrong=0):
    """A dump of one call, which gives these as the names of its tensors' files."""
    call = forward(tensor(data_name=given), tensor(1.0 + wrong, data_name=made))
    folder = write_dump(run, {ENTRY: call}, task="tensor").with_name("dump_tensor_data")
    folder.mkdir(exist_ok=True)
    np.save(folder / "in.npy", np.ones((2, 3), np.float32))
    np.save(folder / "out.npy", np.full((2, 3), 1 + wrong, np.float32))


def _write_records(run, wrong):
    weight = Node(f"{NAME}/weight", "Parameter", (), [(8, 8)], "float32")
    nodes = [Node("input/x", "Input", (), [(4, 8)], "float32"), weight]
    for op in ("linear", NAME)[wrong:]:
        inputs = ["input/x", weight.name]
        nodes.append(Node(f"{NAME}/{op}", op, inputs, [(4, 8)], "float16", {NAME: TAG}))
    with SummaryWriter(run) as writer:
        writer.add_graph_def(encode_graph(nodes))
        writer.log_hparams({"lr": 0.5 + wrong, NAME: TAG})
        writer.add_text(TAG, TAG, 1)
        for step in range(40):
            writer.add_scalar("loss", np.nan if wrong and step > 30 else 2 - step / 40, step)
            writer.add_scalar(TAG, step, step)
    log = ms_log(run)
    for step in range(3):
        log.histogram(TAG, np.arange(20) + step, step)
        log.image(TAG, np.zeros((2, 2, 3)), step)
        log.tensor(TAG, np.ones((2, 3), np.float32), step)
    write_landscape(log, TAG, ([0, 1], [0, 1], [[1, 2], [3, 4]]))
    lineage_log(run, stage("Map", stage(NAME, dataset_dir=TAG), operations=[transform(NAME)]))


def _write_profiles(run):
    write_gpu_trace(run)
    (path,) = run.glob("*.pt.trace.json")
    text = path.read_text()
    names = {"aten::mm": f"{NAME} op", "sgemm": f"{NAME} kernel"}
    for name, odd in (names | {"module: <b>编码</b>": f"module: {NAME}"}).items():
        text = text.replace(json.dumps(name), json.dumps(odd))
    path.write_text(text)
