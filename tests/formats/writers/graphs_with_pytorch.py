"""Writes one small network's graph in every way that PyTorch offers, into the given directory."""

import sys
from pathlib import Path

import tensorboardX
import torch
from torch import nn
from torch.utils.tensorboard import SummaryWriter

from tb_plugin_msinsight import collector


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.features = nn.Sequential(nn.Conv2d(1, 4, 3), nn.BatchNorm2d(4), nn.ReLU())
        self.fc = nn.Linear(144, 10)

    def forward(self, x):
        return self.fc(torch.flatten(self.features(x), 1))


root, net, batch = Path(sys.argv[1]), Net().eval(), torch.ones(2, 1, 8, 8)
for name, writer_class in {
    "pytorch": SummaryWriter,
    "tensorboardx": tensorboardX.SummaryWriter,
    "collector": collector.SummaryWriter,
}.items():
    with writer_class(str(root / name)) as writer:
        writer.add_graph(net, batch)
(root / "onnx").mkdir()
torch.onnx.export(net, (batch,), root / "onnx/net.onnx", dynamo=False, do_constant_folding=False)
