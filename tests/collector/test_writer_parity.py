"""The same calls, made on PyTorch's writer and on ours. As a script, this file makes them."""

import inspect
import io
import json
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from tensorboard.backend.event_processing.event_file_loader import LegacyEventFileLoader
from tensorboard.util.tensor_util import make_ndarray

from tb_plugin_msinsight import open_logdir

EXAMPLE = Path(__file__).parents[2] / "examples" / "pytorch_writer.py"


def record(torch, writer):
    from matplotlib.figure import Figure

    torch.manual_seed(0)
    values, batch = torch.randn(70_000), torch.rand(10, 3, 4, 5) * 1.2
    writer.add_scalar("plain", 0.1, 3)
    writer.add_scalar("tensor", torch.tensor([2.5], dtype=torch.bfloat16), np.int64(2**40))
    writer.add_scalar("new", 0.1, -1, new_style=True)
    writer.add_scalar("double", 0.1, 1.5, new_style=True, double_precision=True)
    writer.add_scalars("a/b", {"train": 1, "val": np.float16(2)}, 4)
    for index, bins in enumerate(["tensorflow", "auto", 7, [-1, 0, 0.5, 1]]):
        writer.add_histogram(f"bins{index}", values, 1, bins=bins)
    writer.add_histogram("merged", values, 1, max_bins=30)
    writer.add_histogram("same", torch.zeros(3, dtype=torch.int32))
    writer.add_histogram_raw("raw", 0, 2, 3, 4, 5, [1, 2], [1, 2], 6)
    writer.add_image("chw", batch[0], 1)
    writer.add_image("grey", batch[0, 0], 1, dataformats="WH")
    writer.add_image("bytes", (batch[0] * 200).byte().permute(1, 2, 0), dataformats="HWC")
    writer.add_images("grid", batch, 2)
    writer.add_image_with_boxes("boxes", torch.rand(3, 20, 20), torch.tensor([[2, 3, 12, 15]]))
    figure = Figure((1, 1))
    figure.subplots().plot([1, 2])
    writer.add_figure("figure", figure)
    writer.add_text("note", "<b>损失</b>", 2)
    writer.add_tensor("matrix", batch[0, 0], 2)
    writer.add_tensor("whole", torch.arange(3), 2)
    writer.add_audio("sound", values[:50], 1, 8000)
    writer.add_pr_curve("pr", values[:600] > 0, batch.flatten() / 1.2, 1, 11)
    writer.add_pr_curve_raw("pr_raw", *np.arange(18.0).reshape(6, 3), num_thresholds=3)
    writer.add_custom_scalars({"c": {"l": ["Multiline", ["a"]], "m": ["Margin", ["a", "b", "c"]]}})
    writer.add_mesh("mesh", batch[0, :1, :, :3])
    for step in (1, 2):
        writer.add_embedding(batch[0, 0], list("abcd"), batch[:4, :, :, :4], step)
    settings = {"lr": 0.1, "name": "adam", "none": None}
    writer.add_hparams(settings, {"best": 0.5}, {"name": ["adam", "sgd"]}, "trial", 7)


def main(out):
    import torch
    from torch.utils.tensorboard import SummaryWriter as Theirs

    from tb_plugin_msinsight.collector import SummaryWriter as Ours

    signatures = {}
    for side, kind in (("theirs", Theirs), ("ours", Ours)):
        with kind(str(out / side), purge_step=2) as writer:
            record(torch, writer)
        signatures[side] = {
            name: [
                (each.name, repr(each.default))
                for each in inspect.signature(method).parameters.values()
                if each.kind != each.KEYWORD_ONLY
            ]
            for name, method in inspect.getmembers(kind, inspect.isfunction)
            if name == "__init__" or not name.startswith("_")
        }
    (out / "signatures").write_text(json.dumps(signatures))
    sys.argv[1] = str(out / "example")
    runpy.run_path(str(EXAMPLE))


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    out = tmp_path_factory.mktemp("parity")
    subprocess.run([sys.executable, __file__, out], check=True, timeout=300)
    return out


def meaning(value):
    """Without what may differ: compression, the tensor's storage and the order of a sum."""
    from tensorboard.plugins.hparams.plugin_data_pb2 import HParamsPluginData

    if value.metadata.plugin_data.plugin_name == "hparams":
        return HParamsPluginData.FromString(value.metadata.plugin_data.content)
    if value.HasField("tensor"):
        array = make_ndarray(value.tensor)
        return value.metadata, array.dtype, array.tolist()
    if value.HasField("image"):
        image = value.image
        pixels = Image.open(io.BytesIO(image.encoded_image_string)).tobytes()
        return image.height, image.width, image.colorspace, pixels
    if value.HasField("histo"):
        value.histo.sum = round(value.histo.sum, 5)
        value.histo.sum_squares = round(value.histo.sum_squares, 5)
    return value


def contents(root):
    found = {}
    for path in filter(Path.is_file, root.rglob("*")):
        run = str(path.parent.relative_to(root))
        if "tfevents" not in path.name:
            found[run, path.name] = path.read_bytes()
            continue
        for event in LegacyEventFileLoader(str(path)).Load():
            if event.HasField("session_log"):
                found[run, "restart"] = event.step, event.session_log
            for value in event.summary.value:
                found[run, value.tag] = event.step, meaning(value)
    return found


def test_records_and_directories_are_pytorchs(out):
    ours, theirs = contents(out / "ours"), contents(out / "theirs")
    assert len(theirs) > 35
    assert ours.keys() == theirs.keys()
    assert [key for key in theirs if ours[key] != theirs[key]] == []


def test_every_method_has_pytorchs_signature(out):
    signatures = json.loads((out / "signatures").read_text())
    assert {name: signatures["ours"][name] for name in signatures["theirs"]} == signatures["theirs"]


def test_our_reader_has_no_problem_with_any_record(out):
    logs = open_logdir(out / "ours")
    assert not logs.problems
    assert logs.runs["."].histograms["bins0"][0].count == 70_000


def test_the_example_learns(out):
    loss = open_logdir(out / "example").runs["."].scalars["loss"].values
    assert len(loss) == 40
    assert loss[-1] < loss[0] / 2


if __name__ == "__main__":
    main(Path(sys.argv[1]))
