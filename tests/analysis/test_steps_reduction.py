"""Many steps, ranks and memory samples become few, and the extremes survive."""

import numpy as np

from tb_plugin_msinsight.backend.analysis.steps.bars import step_bars
from tb_plugin_msinsight.backend.analysis.steps.rank_grid import rank_grid, rank_rows
from tb_plugin_msinsight.backend.analysis.steps.resources import memory_curve
from tb_plugin_msinsight.model.profile import Collective, Job, Memory, Profile, Steps


def steps_of(numbers, **columns):
    return Steps(np.array(numbers), {name: np.array(v, float) for name, v in columns.items()})


def test_one_stall_in_a_million_steps_is_kept():
    durations = np.random.default_rng(0).normal(10_000, 50, 1_000_000)
    durations[654_321] = 70_000
    bars = step_bars(Steps(np.arange(1_000_000), {"duration_us": durations}), 300)
    assert len(bars.counts) <= 300
    assert bars.slowest[bars.outliers > 0].tolist() == [654_321]
    assert bars.longest_us.max() == 70_000
    assert np.isclose(bars.duration_us @ bars.counts, durations.sum())


def test_a_step_with_unknown_layers_still_adds_up():
    steps = steps_of(
        range(4),
        duration_us=[10, 10, 12, np.nan],
        compute_us=[6, 6, 7, 1],
        communication_us=[1, 1, np.nan, 1],
        free_us=[3, 3, np.nan, 1],
        data_us=[2, np.nan, 2, 2],
    )
    bars = step_bars(steps, 300)
    assert sum(layer.values for layer in bars.layers).tolist() == [10, 10, 12, 0]
    assert (bars.layers[-1].key, bars.layers[-1].values.tolist()) == ("unsplit_us", [0, 0, 5, 0])
    assert [(each.key, each.values) for each in bars.beside] == [("data_us", [2, None, 2, None])]


def test_ranks_are_aligned_by_step_number():
    ranks = {
        0: Profile(steps=steps_of([1, 2], duration_us=[5, 6])),
        1: Profile(),
        7: Profile(steps=steps_of([2, 3], duration_us=[7, 8])),
    }
    grid = rank_grid(Job(id="a", name="a", format="a", ranks=ranks), "duration_us")
    assert (grid.ranks, grid.first.tolist(), grid.steps) == ([0, 7], [1, 2, 3], None)
    assert grid.values == [5, 6, None, None, 7, 8]


def test_memory_keeps_its_peak_and_what_was_held_as_a_window_opens():
    allocated = np.random.default_rng(0).uniform(100, 200, 100_000)
    allocated[54_321] = 999
    times = np.arange(100_000) * 10.0
    memory = Memory(device="GPU 0", times_us=times, allocated=allocated, reserved=times * np.nan)
    whole = memory_curve(memory, None, None, 100)
    assert len(whole.times_us) <= 402
    assert (max(whole.allocated), whole.peak.time_us, whole.peak_reserved) == (999, 543_210, None)
    between = memory_curve(memory, None, (543_212, 543_218), 100)
    assert (between.times_us.tolist(), between.allocated) == ([543_212], [999])
    assert memory_curve(memory, None, (-9, -1), 100).peak is None


def test_memory_opens_on_the_recording_that_holds_the_peak():
    steps = steps_of([1, 2, 50, 51], start_us=[0, 10, 5000, 5010], duration_us=[10] * 4)
    times, sizes = np.array([1.0, 11, 5001, 5011]), np.array([1.0, 2, 3, 9])
    memory = Memory(device="GPU 0", times_us=times, allocated=sizes, reserved=sizes)
    curve = memory_curve(memory, steps, None, 100)
    assert [(each.first, each.last) for each in curve.stretches] == [(1, 2), (50, 51)]
    assert (curve.range, curve.peak.step) == ((5000, 5020), 51)
    assert memory_curve(memory, steps, (2, 15), 100).extent == (0, 20)


def test_a_chosen_step_has_the_waits_of_its_own_collectives():
    calls = [
        Collective(name="allreduce", step=step, elapsed_us=9, wait_us=wait, transfer_us=1)
        for step, wait in ((1, 8), (2, 3), (2, 4))
    ]
    profile = Profile(steps=steps_of([1, 2], duration_us=[50, 60]), collectives=calls)
    (row,) = rank_rows(Job(id="a", name="a", format="a", ranks={0: profile}), 2).ranks
    assert row.times == {"duration_us": 60, "wait_us": 7, "transfer_us": 2}
