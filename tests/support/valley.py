"""A small sweep on disk whose loss is least at an `lr` of 1e-3."""

import math

import numpy as np

from tb_plugin_msinsight.collector import SummaryWriter

ODD_TAG = "<b>it's</b>"


def write_valley_run(directory, lr, tag):
    with SummaryWriter(directory) as writer:
        writer.log_hparams({"lr": lr, "tag": tag})
        writer.add_scalar("loss", 1 + (math.log10(lr) + 3) ** 2, 1)


def write_valley(root):
    for row, lr in enumerate(np.logspace(-5, -1, 14).tolist()):
        write_valley_run(root / f"run{row:02}", lr, f"{ODD_TAG} {row % 2}")
    return root
