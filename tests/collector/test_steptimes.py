"""The step timer on a clock that the test moves, and a stand-in for an accelerator."""

import os
import random
import threading

import pytest
from pytest import approx  # noqa: PT013

from tb_plugin_msinsight import open_logdir
from tb_plugin_msinsight.backend.store.profiles import jobs_of
from tb_plugin_msinsight.collector import steptimes, steptimes_device
from tb_plugin_msinsight.collector.notices import Notices
from tb_plugin_msinsight.collector.steptimes_device import Device
from tb_plugin_msinsight.formats.framing import OVERHEAD, frame
from tb_plugin_msinsight.formats.profiles.steprows import ROW, Phase, encode_header, encode_row
from tb_plugin_msinsight.model import FormatError
from tests.support.steptimes import phases, recorded


class Machine:
    """A host, and a device that works through its queue. Times are seconds."""

    def __init__(self):
        self.host = self.queued_until = 0
        self.events = 0
        self.broken = self.capturing = False

    def wait(self, seconds):
        self.host += seconds

    def launch(self, seconds):
        self.queued_until = max(self.host, self.queued_until) + seconds

    def device(self):
        return Device("gpu", lambda: Event(self), lambda: self.capturing)


class Event:
    def __init__(self, machine):
        self.machine = machine
        machine.events += 1

    def record(self):
        assert not self.machine.capturing
        if self.machine.broken:
            raise RuntimeError("device-side assert")
        self.at = max(self.machine.host, self.machine.queued_until)

    def query(self):
        return self.at <= self.machine.host

    def elapsed_time(self, end):
        assert end.query()
        return (end.at - self.at) * 1000


@pytest.fixture
def machine(monkeypatch):
    machine = Machine()
    monkeypatch.setattr(steptimes, "perf_counter_ns", lambda: machine.host * 10**9)
    monkeypatch.setattr(steptimes_device, "PATIENCE_SECONDS", 0)
    return machine


def timer_in(directory, done=0, device=None):
    notices = Notices()
    log = steptimes.open_step_log(directory, notices, device=(device or Device()).kind)
    return steptimes.StepTimer(log, notices, done, device)


def step(timer, machine, work=None, batches=1):
    work = work or machine.wait
    for _ in timer.batches(machine.wait(1) for _ in range(batches)):
        timer.forward()
        work(2)
        timer.backward(work, None, (3,), {})
    timer.enter(Phase.OPTIMIZER)
    work(4)
    timer.end_step(timer.done + 1)


def listed(directory):
    return {name: approx(column.tolist()) for name, column in phases(directory).items()}


def test_accumulation_evaluation_and_checkpoints_land_where_they_belong(tmp_path, machine):
    timer = timer_in(tmp_path)
    machine.wait(1000)
    step(timer, machine)
    for _ in timer.batches(machine.wait(50) for _ in range(2)):
        timer.evaluate(machine.wait, None, (25,), {})
    machine.wait(7)
    step(timer, machine, batches=2)
    timer.close()
    assert listed(tmp_path) == {
        "data": [1, 2],
        "forward": [2, 4],
        "backward": [3, 6],
        "optimizer": [4, 4],
        "other": [0, 7],
    }
    assert recorded(tmp_path).notes == ["Evaluation took 150.000 s, which is in no step."]


def test_logging_and_a_background_loader_are_not_blamed_on_the_training(tmp_path, machine):
    timer = timer_in(tmp_path)
    timer.forward()
    thread = threading.Thread(target=timer.fetch, args=(machine.wait, None, (2,), {}))
    thread.start()
    thread.join()
    timer.aside(machine.wait, 5)
    machine.wait(6)
    timer.end_step(4)
    timer.close()
    assert listed(tmp_path) == {"train": [8 / 4], "other": [5 / 4]}
    assert "run.batches" in recorded(tmp_path).notes[0]


def test_a_device_is_read_late_and_only_its_idle_time_is_data(tmp_path, machine):
    timer = timer_in(tmp_path, device=machine.device())
    for _ in range(3):
        step(timer, machine, machine.launch)
    timer.log.flush()
    assert not list(tmp_path.iterdir())
    machine.wait(100)
    timer.close()
    found = listed(tmp_path)
    assert (found["data"], found["forward"], found["backward"]) == ([1, 0, 0], [2] * 3, [3] * 3)
    assert recorded(tmp_path).notes == []


def test_events_are_used_again(tmp_path, machine):
    timer = timer_in(tmp_path, device=machine.device())
    for _ in range(200):
        step(timer, machine)
    timer.close()
    assert machine.events < 30
    assert listed(tmp_path)["optimizer"] == [4] * 200


@pytest.mark.parametrize("trouble", ["broken", "capturing", "queued_until"])
def test_no_step_is_lost_to_a_device_that_cannot_be_asked(tmp_path, machine, caplog, trouble):
    timer = timer_in(tmp_path, device=machine.device())
    step(timer, machine)
    setattr(machine, trouble, 10**6)
    step(timer, machine)
    step(timer, machine)
    timer.close()
    assert listed(tmp_path)["backward"] == [3, 3, 3]
    assert "taken on the host" in recorded(tmp_path).notes[0]
    assert len(caplog.records) == (trouble == "broken")


def test_restarts_and_ranks_make_one_job(tmp_path, machine, monkeypatch):
    monkeypatch.setenv("WORLD_SIZE", "2")
    for rank, done in ((0, 0), (1, 0), (1, 1)):
        monkeypatch.setenv("RANK", str(rank))
        timer = timer_in(tmp_path, done)
        step(timer, machine)
        step(timer, machine)
        timer.close()
    (stored,) = jobs_of(open_logdir(tmp_path)).values()
    ranks = stored.job().ranks
    assert [each.steps.numbers.tolist() for each in ranks.values()] == [[1, 2], [1, 2, 2, 3]]
    assert ranks[1].world_size == 2
    assert "Restarts" in ranks[1].notes[0]


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_worker_repeats_no_step_and_leaves_the_device_alone(tmp_path, machine):
    timer = timer_in(tmp_path, device=machine.device())
    step(timer, machine, machine.launch)
    if (child := os.fork()) == 0:
        before = machine.events
        list(timer.batches(range(3)))
        timer.close()
        os._exit(machine.events - before)
    assert os.waitpid(child, 0)[1] == 0
    timer.close()
    assert recorded(tmp_path).steps.numbers.tolist() == [1]


def rows(count, **header):
    records = [encode_header(**header), *(encode_row(n, 1, 0, *[1] * 6) for n in range(count))]
    return b"".join(map(frame, records))


def test_a_cut_or_damaged_file_gives_its_whole_steps(tmp_path):
    path, whole, size = tmp_path / "a.steptimes", rows(5), ROW.itemsize + OVERHEAD
    for cut in range(1, size + 1):
        path.write_bytes(whole[:-cut])
        assert (len(recorded(tmp_path).steps), recorded(tmp_path).notes[1:]) == (4, [])
    path.write_bytes(whole[: -2 * size - 9] + b"\xff" + whole[-2 * size - 8 :])
    assert recorded(tmp_path).steps.numbers.tolist() == [0, 1, 3, 4]
    assert "a.steptimes is damaged" in recorded(tmp_path).notes[0]
    path.write_bytes(b"")
    assert recorded(tmp_path).missing["steps"] == "No step has ended yet."


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (rows(1, version=2), "upgrade Insight"),
        (frame(b"[]"), "no step times"),
        (random.Random(0).randbytes(500), "no intact record"),
    ],
    ids=["newer", "foreign", "noise"],
)
def test_an_unreadable_file_is_named_and_spares_the_others(tmp_path, content, cause):
    (tmp_path / "a.steptimes").write_bytes(content)
    with pytest.raises(FormatError, match=f"a.steptimes.*{cause}"):
        recorded(tmp_path)
    (tmp_path / "b.steptimes").write_bytes(rows(2))
    assert len(recorded(tmp_path).steps) == 2
    assert cause in recorded(tmp_path).notes[0]
