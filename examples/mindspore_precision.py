"""Records two runs that differ in one layer's epsilon, for the Precision tab.

python examples/mindspore_precision.py
msinsight diff runs/precision/good runs/precision/suspect
"""

import mindspore as ms
import numpy as np
from mindspore import mint, nn

from tb_plugin_msinsight.collector import PrecisionDebugger, seed_all


class Net(nn.Cell):
    def __init__(self, epsilon: float) -> None:
        super().__init__()
        self.hidden = nn.Dense(8, 8)
        self.norm = nn.LayerNorm((8,), epsilon=epsilon)
        self.head = nn.Dense(8, 1)

    def construct(self, x: ms.Tensor) -> ms.Tensor:
        return self.head(mint.add(x, self.norm(self.hidden(x))))


def train(name: str, epsilon: float) -> None:
    seed_all(0)
    debugger = PrecisionDebugger(dump_path=f"runs/precision/{name}", level="mix")
    net, loss = Net(epsilon), nn.MSELoss()
    optimizer = nn.Momentum(net.trainable_params(), 0.01, 0.9)
    gradients_of = ms.value_and_grad(lambda x, y: loss(net(x), y), None, optimizer.parameters)
    for batch in np.random.default_rng(0).normal(size=(3, 16, 8)).astype(np.float32):
        debugger.start(net)
        _, gradients = gradients_of(ms.Tensor(batch), ms.Tensor(batch.sum(1, keepdims=True)))
        optimizer(gradients)
        debugger.stop()
        debugger.step()


train("good", epsilon=1e-5)
train("suspect", epsilon=1e-3)
