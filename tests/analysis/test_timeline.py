import gc
import weakref

import numpy as np
import pytest

from tb_plugin_msinsight.backend.analysis.steps.timeline import index_of
from tb_plugin_msinsight.backend.analysis.steps.timeline_events import (
    excerpt,
    search,
    with_host_step,
)
from tb_plugin_msinsight.backend.analysis.steps.timeline_rows import depths_of
from tb_plugin_msinsight.backend.analysis.steps.timeline_slices import slices_of
from tb_plugin_msinsight.formats.profiles.kineto.export import chrome_trace
from tb_plugin_msinsight.formats.profiles.kineto.reader import read_kineto
from tb_plugin_msinsight.formats.profiles.tracebuilder import TraceBuilder, sorted_trace
from tb_plugin_msinsight.model.profile import Profile, Steps
from tb_plugin_msinsight.model.trace import Label, Role, Track

LABELS = [Label(f'{role.name} "é"\n', role, "T", "[2, 3]", "a/b", "AI_CPU") for role in Role]


def random_trace(seed, count=1500, tracks=3):
    rng = np.random.default_rng(seed)
    columns = {
        "starts": rng.integers(0, 10**6, count) // 50 * 50,
        "durations": np.round(rng.lognormal(-2, 1 + seed % 4, count), 3),
        "label_ids": rng.integers(0, len(LABELS), count, np.int32),
        "track_ids": rng.integers(0, tracks, count, np.int32),
        "correlations": np.full(count, -1),
    }
    return sorted_trace(columns, LABELS, [Track("p", f"t{n}", True) for n in range(tracks)])


@pytest.mark.parametrize(
    ("spans", "rows"),
    [
        ([(0, 10), (0, 4), (1, 1), (4, 6), (10, 1)], [0, 1, 2, 1, 0]),
        ([(0.1, 0.2), (0.3, 1)], [0, 0]),
        ([(0, 3), (2, 3), (4, 3), (6, 3)], [0, 1, 0, 1]),
        ([(0, 3), (2, 10), (5, 1)], [0, 1, 2]),
        ([(n, 100) for n in range(300)], [*range(100)] * 3),
    ],
)
def test_callees_lie_below_callers_and_overlaps_reuse_rows(spans, rows):
    assert depths_of(*np.array(spans, float).T).tolist() == rows


@pytest.mark.parametrize("seed", range(16))
def test_nothing_visible_is_lost(seed):
    trace, rng = random_trace(seed), np.random.default_rng(seed)
    index, ends = index_of(trace), trace.starts + trace.durations
    start = rng.uniform(-50, 900)
    end, pixels = start + 10 ** rng.uniform(0, 3), int(rng.integers(1, 400))
    matches, seen = search(trace, "kernel"), []
    for row in slices_of(trace, range(index.first_rows[-1]), (start, end), pixels):
        assert row.pixel_us == (end - start) / pixels
        assert (row.starts[1:] >= row.ends[:-1] - 1e-6).all()
        found = matches.within(row.firsts, row.counts)
        for box, (first, count) in enumerate(zip(row.firsts, row.counts, strict=True)):
            events = index.order[first : first + count]
            seen += events.tolist()
            assert row.events[box] in events
            assert (row.starts[box], row.ends[box]) == (trace.starts[events[0]], ends[events[-1]])
            assert abs(row.busy[box] - trace.durations[events].sum()) < 1e-6
            assert found[box] == (trace.label_ids[events] == Role.KERNEL).sum()
            if count > 1:
                assert trace.durations[events].max() < row.pixel_us
                assert (trace.starts[events[1:]] - ends[events[:-1]]).max() < row.pixel_us
    assert sorted(seen) == np.flatnonzero((trace.starts <= end) & (ends > start)).tolist()


def test_a_crowded_reply_gets_coarser_and_still_holds_every_event():
    trace = random_trace(0, count=20_000, tracks=40)
    rows = slices_of(trace, range(index_of(trace).first_rows[-1]), (0, 1000), 2000, most=2000)
    assert sum(len(row.counts) for row in rows) <= 2000
    assert sum(row.counts.sum() for row in rows) == len(trace)


def test_the_index_is_built_once_and_goes_with_its_trace():
    trace = random_trace(1)
    index = weakref.ref(index_of(trace))
    search(trace, "step")
    assert index() is index_of(trace)
    del trace
    gc.collect()
    assert index() is None


def test_any_producers_events_survive_the_export(tmp_path):
    def events(trace):
        labels = [trace.labels[each] for each in trace.label_ids]
        tracks = [trace.tracks[each] for each in trace.track_ids]
        return list(zip(trace.starts, trace.durations, labels, tracks, strict=True))

    trace, path = random_trace(2), tmp_path / "a.json"
    columns = {"start_us": np.array([5.0, 400]), "duration_us": np.array([395, np.nan])}
    profile = Profile(
        steps=Steps(np.array([50, 51]), columns), rank=3, framework="mindspore", device="npu"
    )
    path.write_bytes(b"".join(chrome_trace(profile, trace, *excerpt(trace, None))))
    read = read_kineto(str(path))
    assert events(read.trace) == events(trace)
    assert read.steps.numbers.tolist() == [50, 51]
    np.testing.assert_equal(read.steps.columns, columns)
    assert read.trace.origin_ns == trace.origin_ns
    assert (read.rank, read.framework, read.device) == (3, "mindspore", "npu")


def test_a_step_timed_on_the_device_is_widened_to_the_hosts_marker():
    builder = TraceBuilder()
    for name, start in (("Step#5", 0), ("Step#15", 100_000), ("Step#5", 900_000)):
        builder.add(Label(name, Role.STEP, name), Track("p", "t"), start, 100)
    assert with_host_step(builder.build(), 5, (20, 110)) == (0, 110)
