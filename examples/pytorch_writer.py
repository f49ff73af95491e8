"""A PyTorch loop with SummaryWriter: python examples/pytorch_writer.py [LOGDIR]"""

import sys

import torch
from torch import nn

from tb_plugin_msinsight.collector import SummaryWriter  # was: from torch.utils.tensorboard

torch.manual_seed(0)
images = torch.rand(64, 1, 12, 12)
labels = (images[..., :6].mean((1, 2, 3)) > images[..., 6:].mean((1, 2, 3))).long()
model = nn.Sequential(nn.Conv2d(1, 4, 3), nn.ReLU(), nn.Flatten(), nn.Linear(400, 2))
optimizer = torch.optim.Adam(model.parameters(), lr=0.01)

with SummaryWriter(sys.argv[1] if len(sys.argv) > 1 else "runs/pytorch_writer") as writer:
    writer.add_graph(model, images)
    writer.add_images("inputs", images[:16])
    writer.add_text("task", "Which half of the picture is brighter?")
    for step in range(40):
        loss = nn.functional.cross_entropy(model(images), labels)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        writer.add_scalar("loss", loss, step)
        if step % 10 == 0:
            for name, parameter in model.named_parameters():
                writer.add_histogram(name, parameter, step)
    writer.add_hparams({"lr": 0.01, "optimizer": "Adam"}, {"final_loss": loss}, run_name=".")
