"""A MindSpore loop, recorded by one line. Usage: python mindspore_watch.py [LOGDIR]"""

import sys

import mindspore as ms
import numpy as np
from mindspore import nn

from tb_plugin_msinsight.collector import watch

logdir = sys.argv[1] if len(sys.argv) > 1 else "logs/mindspore_watch"
ms.set_seed(0)
points = np.random.default_rng(0).normal(size=(8, 64, 2)).astype(np.float32)
inside = (np.linalg.norm(points, axis=2) < 1.2).astype(np.int32)

net = nn.SequentialCell(nn.Dense(2, 32), nn.ReLU(), nn.Dense(32, 2))
optimizer = nn.Adam(net.trainable_params(), learning_rate=0.03)
criterion = nn.CrossEntropyLoss()
loss_and_grads = ms.value_and_grad(lambda x, y: criterion(net(x), y), None, optimizer.parameters)

with watch(net, optimizer, logdir, hparams={"width": 32, "batch_size": 64}) as run:
    for _ in range(5):
        for x, y in zip(points, inside, strict=True):
            loss, grads = loss_and_grads(ms.Tensor(x), ms.Tensor(y))
            optimizer(grads)
            run.log(loss=loss)

print(f"See it with: tensorboard --logdir {logdir}")
