import logging
from types import SimpleNamespace

import pytest

from tb_plugin_msinsight import open_logdir
from tb_plugin_msinsight.collector import FileWriter, Speedometer
from tb_plugin_msinsight.collector.tfevents import speedometer


class BatchesSinceReset:
    count = 0

    def get_name_value(self):
        return [("batches", self.count)]

    def reset(self):
        self.count = 0


@pytest.fixture
def train(monkeypatch):
    """Each batch takes half a second, and a minute passes between epochs."""
    clock = SimpleNamespace(now=0.0, perf_counter=lambda: clock.now)
    monkeypatch.setattr(speedometer, "time", clock)

    def run(callback, batches, metric=None):
        for epoch in range(2):
            clock.now += 60
            for nbatch in batches:
                clock.now += 0.5
                if metric:
                    metric.count += 1
                callback(SimpleNamespace(epoch=epoch, nbatch=nbatch, eval_metric=metric))

    return run


@pytest.mark.parametrize(("first", "counts"), [(0, [4, 3, 4, 3]), (1, [3, 3, 3, 3])])
def test_steps_count_the_reports_across_epochs(tmp_path, train, first, counts):
    with FileWriter(tmp_path) as writer:
        train(Speedometer(8, 3, writer), range(first, 7), BatchesSinceReset())
    scalars = open_logdir(tmp_path).runs["."].scalars
    assert scalars["Training-Speed"].steps.tolist() == [1, 2, 3, 4]
    assert scalars["Training-Speed"].values.tolist() == [16] * 4
    assert scalars["Training-batches"].values.tolist() == counts


def test_it_logs_without_a_writer_or_a_metric(train, caplog):
    with caplog.at_level(logging.INFO):
        train(Speedometer(8), range(51))
    assert caplog.messages == [f"Epoch[{n}] Batch [50]\tSpeed: 16.00 samples/sec" for n in (0, 1)]


@pytest.mark.parametrize("arguments", [(0,), (8, 0), (8, 1.5), (8, 1, "logs")])
def test_wrong_arguments_fail_at_once(arguments):
    with pytest.raises((TypeError, ValueError), match="must be"):
        Speedometer(*arguments)
