"""Profiles a few steps of a MindSpore loop. Usage: python mindspore_profile.py [LOGDIR]"""

import sys

import mindspore as ms
import numpy as np
from mindspore import dataset, mint, nn

from tb_plugin_msinsight.collector import profiler  # in place of: from mindspore import profiler


class Net(nn.Cell):
    def __init__(self):
        super().__init__()
        self.fc = nn.Dense(2, 2)

    def construct(self, x):
        return mint.add(self.fc(x), x)


logdir = sys.argv[1] if len(sys.argv) > 1 else "logs/mindspore_profile"
ms.set_seed(0)
points = np.random.default_rng(0).normal(size=(10, 32, 2)).astype(np.float32)
batches = dataset.GeneratorDataset([(x, -x) for x in points], ["x", "y"], shuffle=False)

net, criterion = Net(), nn.MSELoss()
optimizer = nn.Momentum(net.trainable_params(), learning_rate=0.1, momentum=0.9)
loss_and_grads = ms.value_and_grad(lambda x, y: criterion(net(x), y), None, optimizer.parameters)

with profiler.profile(
    activities=[profiler.ProfilerActivity.CPU],
    schedule=profiler.schedule(wait=1, warmup=1, active=5, repeat=1),
    on_trace_ready=profiler.tensorboard_trace_handler(logdir),
    profile_memory=True,
) as prof:
    for x, y in batches.create_tuple_iterator(num_epochs=1):
        with profiler.span("gradients"):
            loss, grads = loss_and_grads(x, y)
        optimizer(grads)
        prof.step()

print(f"See it with: tensorboard --logdir {logdir}, or: msinsight steps {logdir}")
