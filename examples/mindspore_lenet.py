"""Trains LeNet5 on made-up pictures with `Model.fit`, and records it.

python examples/mindspore_lenet.py [LOG_DIRECTORY]
"""

import sys

import mindspore as ms
import numpy as np
from mindspore import nn, ops

from tb_plugin_msinsight.collector import LossMonitor, SummaryCollector, TimeMonitor


class LeNet5(nn.Cell):
    def __init__(self):
        super().__init__()
        self.features = nn.SequentialCell(
            nn.Conv2d(1, 6, 5, pad_mode="valid"),
            nn.ReLU(),
            nn.MaxPool2d(2, 2),
            nn.Conv2d(6, 16, 5, pad_mode="valid"),
            nn.ReLU(),
            nn.MaxPool2d(2, 2),
            nn.Flatten(),
        )
        self.classifier = nn.SequentialCell(
            nn.Dense(400, 120), nn.ReLU(), nn.Dense(120, 84), nn.ReLU(), nn.Dense(84, 10)
        )
        self.histogram = ops.HistogramSummary()

    def construct(self, pictures):
        features = self.features(pictures)
        self.histogram("features", features)
        return self.classifier(features)


def stripes(count, seed):
    """Noisy pictures whose class is the height of a bright stripe."""
    rng = np.random.default_rng(seed)
    rows = []
    for label in rng.integers(10, size=count):
        picture = rng.random((1, 32, 32), np.float32) / 2
        picture[0, 3 * label : 3 * label + 3] += 0.5
        rows.append((picture, np.eye(10, dtype=np.float32)[label]))
    return ms.dataset.GeneratorDataset(rows, ["picture", "label"]).batch(16)


def main(log_dir):
    ms.set_seed(0)
    network = LeNet5()
    optimizer = nn.Adam(network.trainable_params(), nn.CosineDecayLR(1e-4, 3e-3, 40))
    loss = nn.SoftmaxCrossEntropyWithLogits(reduction="mean")
    model = ms.Model(network, loss, optimizer, metrics={"accuracy"})
    collector = SummaryCollector(log_dir, collect_freq=5, custom_lineage_data={"data": "stripes"})
    callbacks = [collector, LossMonitor(10), TimeMonitor()]
    model.fit(2, stripes(320, seed=0), stripes(64, seed=1), callbacks=callbacks)
    print(f"To see it: msinsight start --summary-base-dir {log_dir}")


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else "summary_dir/lenet")
