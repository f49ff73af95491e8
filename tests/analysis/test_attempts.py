import random
from itertools import pairwise

import numpy as np
import pytest

from tb_plugin_msinsight.backend.analysis.attempts import TURN_TAKING, split_attempts
from tb_plugin_msinsight.model import RestartMarker, Timeline


def timeline(steps, times=None, starts=(0,), markers=()):
    return Timeline(
        steps=np.array(steps, np.int64),
        wall_times=np.array(range(len(steps)) if times is None else times, np.float64),
        file_starts=starts,
        markers=tuple(RestartMarker(*marker) for marker in markers),
    )


def lines(line):
    attempts = split_attempts(line)
    return (
        np.arange(len(line))[attempts.current].tolist(),
        [part.tolist() for part in attempts.replaced],
        [restart.step for restart in attempts.restarts],
    )


@pytest.mark.parametrize("steps", [[], [7], [1, 2, 2, 3], [5, 5, 5]])
def test_rising_and_repeated_steps_are_one_line_without_a_copy(steps):
    attempts = split_attempts(timeline(steps))
    assert attempts.current == slice(0, len(steps))
    assert (attempts.replaced, attempts.restarts) == ([], ())


def test_a_step_going_back_replaces_from_that_step_on():
    assert lines(timeline([1, 2, 3, 4, 3, 4, 5])) == ([0, 1, 4, 5, 6], [[2, 3]], [3])


def test_a_short_crash_loop_is_not_taken_for_two_writers():
    assert lines(timeline([*range(1, 6), *range(3, 8), *range(5, 10)]))[2] == [3, 5]


@pytest.mark.parametrize("burst", [1, 2, 3, 8, 10])
def test_writers_taking_turns_in_one_file_are_merged(burst):
    steps = [
        lead + turn * burst + k for turn in range(6) for lead in (100, 0) for k in range(burst)
    ]
    current, replaced, restarts = lines(timeline(steps))
    assert [steps[i] for i in current] == sorted(steps)
    assert (replaced, restarts) == ([], [])


def test_training_and_validation_counters_under_one_tag_are_no_restarts():
    turns = [(range(e * 500, e * 500 + 500), range(e * 50, e * 50 + 50)) for e in range(4)]
    steps = [step for training, validation in turns for step in (*training, *validation)]
    current, replaced, restarts = lines(timeline(steps))
    assert (len(current), replaced, restarts) == (len(steps), [], [])


def test_long_attempts_that_redo_their_steps_are_restarts():
    assert lines(timeline([*range(500), *range(100, 600), *range(400, 700)]))[2] == [100, 400]


def test_files_written_at_the_same_time_are_merged():
    both = timeline([0, 2, 4, 1, 3, 5], [0, 2, 4, 1, 3, 5], starts=(0, 3))
    assert lines(both) == ([0, 3, 1, 4, 2, 5], [], [])


def test_files_follow_each_other_by_time_not_name():
    assert lines(timeline([3, 4, 1, 2], [30, 40, 1, 2], (0, 2))) == ([2, 3, 0, 1], [], [])
    assert lines(timeline([2, 3, 1, 2, 3], [30, 40, 1, 2, 3], (0, 2))) == ([2, 0, 1], [[3, 4]], [2])
    assert lines(timeline([1, 2, 3, 4], [30, 40, 1, 2], (0, 2))) == ([0, 1], [[2, 3]], [1])


def test_a_marker_replaces_a_tag_that_is_never_written_again():
    assert lines(timeline([1, 2, 3], markers=[(3, 2, 9.0)])) == ([0], [[1, 2]], [2])
    assert lines(timeline([1, 2], markers=[(2, 0, 9.0)])) == ([], [[0, 1]], [0])


def test_a_marker_that_replaces_nothing_is_no_restart():
    assert lines(timeline([1, 2, 3], markers=[(0, 0, 0.0), (2, 3, 1.5)])) == ([0, 1, 2], [], [])


def test_two_ranks_that_resume_with_a_marker_each_keep_their_new_records():
    resumed = timeline(
        [1, 2, 3, 2, 3, 2, 3],
        [1, 2, 3, 20, 22, 21, 23],
        starts=(0, 3, 5),
        markers=[(3, 2, 10.0), (5, 2, 11.0)],
    )
    assert lines(resumed) == ([0, 3, 5, 4, 6], [[1, 2]], [2])


def test_a_hundred_thousand_restarts():
    attempts = split_attempts(timeline(np.tile([0, 1, 2], 100_001)))
    assert attempts.current.tolist() == [300_000, 300_001, 300_002]
    assert len(attempts.restarts) == attempts.replaced_lines[-1] == 100_000


def taking_turns(steps):
    backs = [i for i in range(1, len(steps)) if steps[i] < steps[i - 1]]
    turns = set()
    for gap, count in TURN_TAKING:
        chain = []
        for back in backs:
            linked = chain and back - chain[-1] <= gap and steps[back] > steps[chain[-1]]
            chain = [*chain, back] if linked else [back]
            if len(chain) >= count:
                turns.update(chain)
    for back, following in pairwise(backs):
        peak, landing, between = steps[back - 1], steps[following], steps[back:following]
        leaps = not any(landing <= step <= peak for step in between)
        if leaps and steps[back] < landing <= peak < between[-1]:
            turns.update((back, following))
    return turns


@pytest.mark.parametrize("seed", range(150))
def test_agrees_with_replaying_the_records_one_by_one(seed):
    rng = random.Random(seed)
    steps = [0]
    for _ in range(rng.randrange(60)):
        steps.append(steps[-1] + rng.choice([0, 1, 1, 1, 2, 5, -rng.randrange(9)]))
    markers = sorted(
        (rng.randint(0, len(steps)), rng.choice(steps), 0.0) for _ in range(rng.randrange(3))
    )
    turns, alive = taking_turns(steps), []
    for i in range(len(steps) + 1):
        cuts = [step for position, step, _ in markers if position == i]
        if 0 < i < len(steps) and steps[i] < steps[i - 1] and i not in turns:
            cuts.append(steps[i])
        alive = [j for j in alive if all(steps[j] < cut for cut in cuts)]
        alive += [i] if i < len(steps) else []

    current, replaced, _ = lines(timeline(steps, markers=markers))
    assert current == sorted(alive, key=steps.__getitem__)
    assert sorted(current + [i for part in replaced for i in part]) == list(range(len(steps)))
    assert all(part == sorted(part, key=steps.__getitem__) for part in replaced)
