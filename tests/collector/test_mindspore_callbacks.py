"""The callbacks, driven as MindSpore drives them, in cases that a CPU job cannot reach quickly."""

import pickle
import sys
from types import SimpleNamespace

import numpy as np
import pytest

from tb_plugin_msinsight import open_logdir
from tb_plugin_msinsight.collector import LossMonitor, SummaryCollector, TimeMonitor
from tb_plugin_msinsight.collector.mindspore.rates import LearningRates
from tests.support.steptimes import recorded

LOSS_ONLY = {"collect_specified_data": {"collect_metric": True}, "keep_default_action": False}


def context(**arguments):
    return SimpleNamespace(original_args=lambda: arguments)


@pytest.fixture
def operator_calls(monkeypatch):
    """Stands in for the list that MindSpore's summary operators fill in PyNative mode."""
    calls = []
    modules = {
        "mindspore": {},
        "mindspore.ops.operations.debug_ops": {"SUMMARY_TENSOR_CACHE": calls},
        "mindspore.train.summary.summary_record": {"_get_summary_tensor_data": dict},
    }
    for name, content in modules.items():
        monkeypatch.setitem(sys.modules, name, SimpleNamespace(**content))
    return calls


def train(collector, calls, epochs, batches, sink=False, batch=None):
    run = context(mode="train", epoch_num=epochs, batch_num=batches, dataset_sink_mode=sink)
    arguments = run.original_args()
    arguments.update(cur_step_num=0, train_dataset_element=[batch])
    with collector:
        collector.on_train_begin(run)
        for arguments["cur_epoch_num"] in range(1, epochs + 1):
            collector.on_train_epoch_begin(run)
            for _ in range(1 if sink else batches):
                arguments["cur_step_num"] += batches if sink else 1
                arguments["net_outputs"] = np.float32(arguments["cur_step_num"])
                calls.append(["TensorSummary", "t", np.array([arguments["cur_step_num"]])])
                collector.on_train_step_end(run)
                assert not calls
            collector.on_train_epoch_end(run)
        collector.on_train_end(run)


def test_with_sinking_the_frequency_counts_epochs(tmp_path, operator_calls):
    train(SummaryCollector(tmp_path, 2, **LOSS_ONLY), operator_calls, 5, 100, sink=True)
    loss = open_logdir(tmp_path).runs["."].scalars["loss/auto"]
    assert loss.steps.tolist() == loss.values.tolist() == [100, 200, 400]
    assert [path.name[-3:] for path in tmp_path.iterdir()] == ["_MS"]


@pytest.mark.parametrize(
    ("frequency", "expected"), [(None, [1, *range(21, 400, 21)]), (150, [1, 150, 300])]
)
def test_tensors_have_their_own_frequency(tmp_path, operator_calls, frequency, expected):
    options = {"collect_tensor_freq": frequency, "export_options": {"tensor_format": "npy"}}
    train(SummaryCollector(tmp_path, **LOSS_ONLY, **options), operator_calls, 2, 200)
    run = open_logdir(tmp_path).runs["."]
    assert [(t.step, t.array.item()) for t in run.tensors["t"]] == [(s, s) for s in expected]
    assert run.scalars["loss/auto"].steps.tolist() == [1, *range(10, 401, 10)]
    assert sorted(np.load(path).item() for path in tmp_path.glob("export_*/tensor/*")) == expected


def test_with_sinking_a_step_time_is_the_mean_of_its_sink(tmp_path, operator_calls):
    only = {"collect_step_time": True}
    collector = SummaryCollector(tmp_path, collect_specified_data=only, keep_default_action=False)
    train(collector, operator_calls, 3, 100, sink=True)
    profile = recorded(tmp_path)
    assert profile.steps.numbers.tolist() == [100, 200, 300]
    assert "data_us" not in profile.steps.columns
    assert "sinking" in profile.notes[0]
    assert "their mean" in profile.notes[-1]


def test_of_a_large_batch_the_first_images_are_pictured(tmp_path, operator_calls):
    only = {"collect_input_data": True}
    collector = SummaryCollector(tmp_path, collect_specified_data=only, keep_default_action=False)
    train(collector, operator_calls, 1, 1, batch=np.zeros((64, 3, 224, 224), np.uint8))
    (image,) = open_logdir(tmp_path).runs["."].images["input_data/auto"]
    assert (image.width, image.height) == (8 * 224, 224)


@pytest.mark.parametrize(
    ("error", "name", "value"),
    [
        (ValueError, "collect_freq", 0),
        (TypeError, "collect_freq", True),
        (ValueError, "max_file_size", -1),
        (TypeError, "keep_default_action", 1),
        (ValueError, "collect_specified_data", {"collect_loss": True}),
        (TypeError, "collect_specified_data", {"collect_graph": None}),
        (ValueError, "collect_specified_data", {"histogram_regular": "*"}),
        (TypeError, "custom_lineage_data", {"flag": True}),
        (TypeError, "custom_lineage_data", {1: 2}),
        (ValueError, "export_options", {"tensor_format": "csv"}),
    ],
)
def test_wrong_options_fail_before_anything_is_created(tmp_path, error, name, value):
    with pytest.raises(error):
        SummaryCollector(tmp_path / "logs", **{name: value})
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("landscape", "notices"), [({"unit": "step"}, 0), ({"unit": "day"}, 1)])
def test_a_wrong_landscape_setting_costs_only_a_notice(tmp_path, caplog, landscape, notices):
    SummaryCollector(tmp_path, collect_specified_data={"collect_landscape": landscape})
    assert len(caplog.records) == notices


def show(monitor, step, loss=0.25):
    monitor.step_end(context(cur_step_num=step, cur_epoch_num=1, batch_num=50, net_outputs=loss))


def test_the_monitor_prints_the_mean_of_the_first_output(capsys):
    show(pickle.loads(pickle.dumps(LossMonitor())), 5, (np.array([0, 0.5]), True))
    assert capsys.readouterr().out == "epoch: 1 step: 5, loss is 0.25\n"


def test_the_monitor_takes_hand_made_arguments_and_tensors(capsys):
    class Arguments:
        cur_step_num, batch_num = 5, 50

        @property
        def net_outputs(self):
            return SimpleNamespace(asnumpy=lambda: np.array([0, 0.5]))

    LossMonitor().step_end(SimpleNamespace(original_args=Arguments))
    assert capsys.readouterr().out == "epoch: 1 step: 5, loss is 0.25\n"


def test_a_private_function_that_fails_costs_one_warning(tmp_path, operator_calls, caplog):
    module = sys.modules["mindspore.train.summary.summary_record"]
    module._get_summary_tensor_data = lambda new_argument: {}
    train(SummaryCollector(tmp_path, 1, **LOSS_ONLY), operator_calls, 1, 3)
    run = open_logdir(tmp_path).runs["."]
    assert (run.scalars["loss/auto"].steps.tolist(), len(run.tensors["t"])) == ([1, 2, 3], 3)
    assert len(caplog.records) == 1


def test_a_schedule_survives_the_failure_of_a_first_operator(monkeypatch):
    class Schedule:
        construct = None
        parameters_dict = dict
        failed = False

        def __call__(self, step):
            if not self.failed:
                self.failed = True
                raise SystemError("returned a result with an exception set")
            return step / 8

    monkeypatch.setitem(sys.modules, "mindspore", SimpleNamespace(Tensor=np.asarray))
    optimizer = SimpleNamespace(learning_rate=Schedule(), global_step=np.array([3]))
    assert LearningRates(optimizer).latest() == [0.25]


def test_the_monitor_keeps_printing_after_a_roll_back(capsys):
    monitor = LossMonitor(2)
    for step in 1, 2, 3, 4, 5, 6, 3, 4, 5, 6:
        show(monitor, step)
    printed = [line.split()[3] for line in capsys.readouterr().out.splitlines()]
    assert printed == ["2,", "4,", "6,", "4,", "6,"]


@pytest.mark.parametrize("loss", [np.nan, (np.array([1, np.inf]), False)])
def test_the_monitor_stops_a_diverged_job(loss):
    with pytest.raises(ValueError, match="epoch: 1 step: 3"):
        show(LossMonitor(0), 53, loss)


@pytest.mark.parametrize("period", [-1, 1.5, "1", True, None])
def test_the_monitor_refuses_a_wrong_period(period):
    with pytest.raises(ValueError, match="per_print_times"):
        LossMonitor(period)


def test_the_time_monitor_divides_by_the_data_size_if_the_job_states_none(capsys):
    monitor, run = TimeMonitor(data_size=4), context(mode="train")
    monitor.on_train_epoch_begin(run)
    monitor.on_train_epoch_end(run)
    words = capsys.readouterr().out.split()
    assert float(words[8]) == pytest.approx(float(words[3]) / 4, abs=0.001)
