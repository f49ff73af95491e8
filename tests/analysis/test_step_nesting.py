"""Nesting and merged stacks, against a plain stack machine."""

import numpy as np
import pytest

from tb_plugin_msinsight.backend.analysis.steps.flame import MAX_DEPTH, MAX_FRAMES, flame_of_trace
from tb_plugin_msinsight.backend.analysis.steps.nesting import parents
from tb_plugin_msinsight.backend.analysis.steps.operators import totals
from tb_plugin_msinsight.model.trace import Label, Role, Trace, Track


def trace_of(starts, durations, names=1, tracks=1):
    places = np.arange(len(starts), dtype=np.int32)
    return Trace(
        origin_ns=0,
        starts=np.array(starts, float),
        durations=np.array(durations, float),
        label_ids=places % names,
        track_ids=places % tracks,
        correlations=np.full(len(starts), -1),
        labels=[Label(f"op{n}", Role.OPERATOR, f"op{n}") for n in range(names)],
        tracks=[Track("host", str(n)) for n in range(tracks)],
    )


def test_parents_are_those_of_a_stack():
    random = np.random.default_rng(0)
    starts, durations = np.sort(random.uniform(0, 7e4, 70_000)), random.pareto(1, 70_000)
    stacks, expected = ([], []), []
    for row, (start, duration) in enumerate(zip(starts.tolist(), durations.tolist(), strict=True)):
        stack = stacks[row % 2]
        while stack and stack[-1][1] <= start + duration / 2:
            stack.pop()
        expected.append(stack[-1][0] if stack else -1)
        stack.append((row, start + duration))
    assert parents(trace_of(starts, durations, tracks=2)).tolist() == expected


def test_rounding_neither_orphans_a_child_nor_nests_neighbours():
    assert parents(trace_of([0, 1, 5, 10], [10, 4.25, 5.25, 3])).tolist() == [-1, 0, 0, -1]


def test_a_very_deep_stack_keeps_its_time():
    trace = trace_of([*range(500), 1500], [2000, *(1000 - 2 * n for n in range(1, 500)), 10])
    assert parents(trace)[-1] == 0
    assert totals(trace)[0].self_us == 2000
    flame = flame_of_trace(trace, device=False)
    assert flame.frames[0].total_us == 2000
    assert max(frame.depth for frame in flame.frames) == MAX_DEPTH


def test_a_flame_graph_is_bounded_and_search_counts_what_is_left_out():
    flame = flame_of_trace(trace_of(range(5000), [0.5] * 5000, names=5000), device=False)
    assert len(flame.widest(0)) <= MAX_FRAMES
    assert flame.matching("OP499")[1][0] == pytest.approx(5.5)


def test_an_empty_trace():
    assert totals(trace_of([], [])) == []
