"""A plain PyTorch loop, recorded by one line. Usage: python pytorch_watch.py [LOGDIR]"""

import sys

import torch
from torch import nn

from tb_plugin_msinsight.collector import watch

logdir = sys.argv[1] if len(sys.argv) > 1 else "logs/pytorch_watch"
torch.manual_seed(0)
points = torch.randn(512, 2)
inside = (points.norm(dim=1) < 1.2).long()

model = nn.Sequential(nn.Linear(2, 32), nn.ReLU(), nn.Linear(32, 2))
optimizer = torch.optim.AdamW(model.parameters(), lr=0.03)
schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, 80)

with watch(model, optimizer, logdir, hparams={"width": 32, "batch_size": 64}) as run:
    for _ in range(10):
        for x, y in zip(points.split(64), inside.split(64), strict=True):
            loss = nn.functional.cross_entropy(model(x), y)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            schedule.step()
            run.log(loss=loss)
        with torch.no_grad():
            run.log(accuracy=(model(points).argmax(1) == inside).float().mean())

print(f"See it with: tensorboard --logdir {logdir}")
