"""Loss landscapes of MindSpore cells."""

import json

import mindspore as ms
import numpy as np
import pytest
from mindspore import nn
from mindspore.train import Loss, Model

from tb_plugin_msinsight.collector import (
    Snapshots,
    SummaryCollector,
    SummaryLandscape,
    loss_landscape,
)
from tests.collector.watched import bowl
from tests.collector.watched.harness import main, notices, read


def dataset(size):
    return ms.dataset.NumpySlicesDataset((bowl.X, bowl.Y), ["x", "y"], shuffle=False).batch(size)


def linear():
    return nn.Dense(2, 1, weight_init="ones", has_bias=False)


def with_optimizer(network):
    return Model(network, nn.MSELoss(), nn.SGD(network.trainable_params(), 0.1))


def train(logdir, landscape, epochs=1, collector=SummaryCollector):
    data = {"collect_specified_data": {"collect_landscape": landscape}}
    callback = collector(str(logdir), keep_default_action=False, **data)
    with_optimizer(linear()).train(epochs, dataset(1), [callback], dataset_sink_mode=False)


def saved(logdir, numbers, unit):
    paths = [str(logdir / "ckpt_dir" / f"Dense_{number}_{unit}.ckpt") for number in numbers]
    return [ms.load_checkpoint(path)["weight"].asnumpy() for path in paths]


def build():
    network, metrics = linear(), {"Loss": Loss()}
    return Model(network, nn.MSELoss(), metrics=metrics), network, dataset(4), metrics


def check_a_script_of_mindspore_s_gives_the_closed_form(logdir):
    train(logdir, {"landscape_size": 4, "intervals": [[1, 2, 5], [3, 4, 9]]})
    weights = saved(logdir, (1, 2, 5, 4), "step")
    built, tool = build(), SummaryLandscape(logdir)
    ms.set_context(mode=ms.GRAPH_MODE)
    try:
        tool.gen_landscapes_with_multi_process(lambda: built, device_ids=[0])
    finally:
        ms.set_context(mode=ms.PYNATIVE_MODE)
    assert "not [9]" in notices.pop()
    assert len(built[0].train_network.compile_cache) == 1
    assert built[1].weight.asnumpy().tolist() == [[1, 1]]
    with pytest.raises(ValueError, match=r"not \[6\]"):
        tool.gen_landscapes_with_multi_process(build, {"intervals": [[1, 2, 6]]})
    tool.clean_ckpt()
    assert not (logdir / "ckpt_dir").exists()
    found = bowl.landscapes(read(logdir))
    assert set(found) == {"landscape_[1, 5]", "landscape_[3, 4]", "landscape_[4]"}
    bowl.assert_principal(found["landscape_[1, 5]"], weights[:3])
    bowl.assert_random(found["landscape_[4]"], weights[3])


def check_the_checkpoints_are_those_of_mindspore_s_collector(logdir):
    options = {"unit": "epoch", "intervals": [[1, 2, 3]]}
    train(logdir / "ours", options, 3)
    train(logdir / "theirs", options, 3, ms.SummaryCollector)
    ours, theirs = (
        json.loads((logdir / name / "ckpt_dir/train_metadata.json").read_text().replace(name, ""))
        for name in ("ours", "theirs")
    )
    assert ours["model_params_file_map"].keys() == theirs["model_params_file_map"].keys()
    assert {**ours, "model_params_file_map": 0} == {**theirs, "model_params_file_map": 0}
    weights = saved(logdir / "ours", (1, 2, 3), "epoch")
    moved, network = (logdir / "theirs").rename(logdir / "moved"), linear()
    SummaryLandscape(moved).gen_landscapes_with_multi_process(
        lambda: (with_optimizer(network), network, dataset(8), {}),
        collect_landscape={"landscape_size": 3, "create_landscape": {"result": False}},
        output=logdir / "out",
    )
    (landscape,) = bowl.landscapes(read(logdir / "out")).values()
    assert (landscape.unit, landscape.steps_per_epoch) == ("epoch", 8)
    losses = [((each - bowl.BEST) ** 2).sum() for each in weights]
    assert landscape.path[:, 2] == pytest.approx(losses, abs=1e-4)


def check_a_resumed_fit_carries_on_its_path(logdir):
    options = {"collect_landscape": {"unit": "epoch", "intervals": [[1, 2, 3]]}}
    network = linear()
    optimizer = nn.SGD(network.trainable_params(), 0.1)
    model = Model(network, nn.MSELoss(), optimizer, metrics={"Loss": Loss()})
    for done, epochs in (0, 2), (2, 3):
        callbacks = [SummaryCollector(logdir, 10, 1, options, keep_default_action=False)]
        model.fit(epochs, dataset(8), dataset(8), callbacks=callbacks, initial_epoch=done)
    plan = json.loads((logdir / "ckpt_dir/train_metadata.json").read_text())
    assert list(plan["model_params_file_map"]) == ["1", "2", "3"]


def check_without_the_option_nothing_is_saved(logdir):
    with_optimizer(linear()).train(1, dataset(4), [SummaryCollector(logdir)])
    assert not (logdir / "ckpt_dir").exists()


def check_a_cell_is_left_unchanged(logdir):
    network = nn.SequentialCell(
        nn.Dense(2, 4), nn.BatchNorm1d(4), nn.Dropout(p=0.5), nn.Dense(4, 1)
    )
    network.set_train()
    network[1].set_train(False)
    snapshots = Snapshots(network)
    snapshots.take()
    network[0].weight.set_data(network[0].weight * 2)

    def state():
        modes = [(cell.training, cell.phase) for _, cell in network.cells_and_names()]
        tensors = [*network.get_parameters(), ms.get_rng_state()]
        return modes, [each.asnumpy().tobytes() for each in tensors]

    def interrupt(model, batch):
        raise KeyboardInterrupt(model(batch[0]), ms.manual_seed(7))

    before, options = state(), {"size": 3, "training": True, "snapshots": snapshots}
    found = loss_landscape(network, dataset(8), logdir, nn.MSELoss(), **options)
    assert found["landscape_[0, 1]"].end_point == found["landscape_[1]"].end_point
    assert np.ptp(found["landscape_[1]"].loss) > 0
    with pytest.raises(KeyboardInterrupt):
        loss_landscape(network, dataset(8), logdir, batch_loss=interrupt, **options)
    assert state() == before


if __name__ == "__main__":
    main(globals())
