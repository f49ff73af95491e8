"""Writes the same records with PyTorch's writer and tensorboardX's: `with_pytorch.py DIR`."""

import sys
from pathlib import Path

import numpy as np
import tensorboardX
import torch
import torch.utils.tensorboard

TENSOR_TYPES = ["float16", "bfloat16", "float32", "float64", "int8", "int16", "int32", "int64"]
TENSOR_TYPES += ["uint8", "bool", "complex64", "complex128"]


def write_common(writer):
    for step, loss in enumerate([0.5, 0.1, np.inf, np.nan]):
        writer.add_scalar("损失/loss", loss, step, walltime=100.0 + step)
    writer.add_histogram("weights", np.linspace(-1.0, 3.0, 101), 2)
    writer.add_histogram("few_bins", np.array([0.0, 1.0, 1.5, 4.0]), 2, bins=4)
    writer.add_histogram("constant", np.zeros(7), 2)
    writer.add_histogram("with_nan", np.array([1.0, 2.0, np.nan, np.nan]), 2)
    writer.add_histogram("with_inf", np.array([1.0, 2.0, np.inf]), 2)
    writer.add_image("picture", np.arange(72, dtype=np.uint8).reshape(3, 4, 6), 3)
    writer.add_text("notes", "<b>naïve</b> 文本\nsecond line", 4)
    writer.add_pr_curve("pr", np.array([0, 1, 1]), np.array([0.2, 0.6, 0.9]), 5, num_thresholds=11)
    writer.add_custom_scalars({"group": {"chart": ["Multiline", ["损失/loss"]]}})


def write_pytorch_only(writer):
    writer.add_scalar("new_style", 0.25, 1, new_style=True)
    writer.add_scalar("double", 0.1, 1, new_style=True, double_precision=True)
    writer.add_audio("sound", torch.zeros(1, 16), 1)
    writer.add_graph(torch.nn.Linear(2, 2), torch.ones(1, 2))
    writer.add_mesh("mesh", torch.ones(1, 4, 3), global_step=1)
    writer.add_tensor("rank0", torch.tensor(2.5), 1)
    writer.add_tensor("negative_half", torch.tensor([-1.5, np.inf], dtype=torch.float16), 1)
    for name in TENSOR_TYPES:
        writer.add_tensor(f"tensor/{name}", torch.arange(6).reshape(2, 3).to(getattr(torch, name)))


def main(root):
    with torch.utils.tensorboard.SummaryWriter(str(root / "pytorch")) as writer:
        write_common(writer)
        write_pytorch_only(writer)
        writer.add_hparams({"lr": 0.1}, {"accuracy": 0.75}, run_name="trial")
    with tensorboardX.SummaryWriter(str(root / "tensorboardX")) as writer:
        write_common(writer)
        writer.add_hparams({"lr": 0.1}, {"accuracy": 0.75}, name="trial")
    for module in (torch.utils.tensorboard, tensorboardX):
        with module.SummaryWriter(str(root / "joined" / module.__name__)) as writer:
            writer.add_hparams({"lr": 0.01, "size": 8, "name": "文", "bias": True}, {"f1": 0.5})
    for suffix, purge_step, steps in [(".a", None, range(5)), (".b", 3, range(3, 6))]:
        with torch.utils.tensorboard.SummaryWriter(
            str(root / "resumed"), purge_step=purge_step, filename_suffix=suffix
        ) as writer:
            for step in steps:
                writer.add_scalar("loss", step, step)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
