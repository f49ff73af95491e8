"""The store follows the disk."""

import errno
import os
import shutil
import threading

import numpy as np
import psutil
import pytest

from tb_plugin_msinsight import InsightError, open_logdir
from tb_plugin_msinsight.backend.store import LogDir, Root, follow
from tb_plugin_msinsight.formats.framing import frame
from tb_plugin_msinsight.formats.stream.scanner import Source
from tb_plugin_msinsight.model import RestartMarker
from tests.support.logs import event, ms_log, nested, single, tf_log, tf_tensor


def values(logs, run=".", tag="loss"):
    return logs.runs[run].scalars[tag].values.tolist()


@pytest.fixture
def bytes_read(monkeypatch):
    counts, read = [], Source.read

    def counting(self, offset, count):
        data = read(self, offset, count)
        counts.append(len(data))
        return data

    monkeypatch.setattr(Source, "read", counting)
    return counts


@pytest.mark.parametrize("new_log", [ms_log, tf_log])
def test_a_refresh_reads_only_what_was_appended(tmp_path, new_log, bytes_read):
    log = new_log(tmp_path)
    log.scalars("loss", range(5000), range(5000))
    logs = open_logdir(tmp_path)
    run, before, version = logs.runs["."], logs.runs["."].scalars["loss"], logs.version

    bytes_read.clear()
    logs.refresh()
    assert (bytes_read, logs.version) == ([], version)

    log.scalar("loss", -1, 5000)
    logs.refresh()
    assert sum(bytes_read) < 1000
    assert run.scalars["loss"].values.tolist() == [*range(5000), -1]
    assert len(before) == 5000
    assert logs.version > version


def test_an_unfinished_record_shows_once_it_is_complete(tmp_path):
    log = tf_log(tmp_path)
    log.scalar("loss", 1, 1)
    record = frame(event(2, 2.0, nested(1, "loss") + single(2, 2.0)))
    logs = open_logdir(tmp_path)
    for byte in record:
        assert (values(logs), logs.problems) == ([1], [])
        log.append_raw(bytes([byte]))
        logs.refresh()
    assert values(logs) == [1, 2]


@pytest.mark.parametrize("start", range(1000, 1045, 11))
def test_zeros_that_a_network_file_system_fills_in_later_are_read_again(tmp_path, start):
    log = tf_log(tmp_path)
    log.scalars("loss", range(100), range(100))
    whole = log.path.read_bytes()
    log.path.write_bytes(whole[:start] + bytes(500) + whole[start + 500 :])
    logs = open_logdir(tmp_path)
    assert len(logs.problems) == 1
    log.path.write_bytes(whole)
    log.scalar("loss", 100, 100)
    logs.refresh()
    assert (values(logs), logs.problems) == (list(range(101)), [])


def test_records_before_a_read_error_show_and_the_rest_follow(tmp_path, monkeypatch):
    log = tf_log(tmp_path)
    log.scalars("loss", range(3), range(3))
    bad_sector, read = log.path.stat().st_size, Source.read
    log.image("large", np.random.default_rng(0).integers(0, 256, (900, 900, 3)), 3)
    log.scalar("loss", 3, 3)

    def failing(self, offset, count):
        if offset >= bad_sector:
            raise OSError(errno.EIO, "Input/output error")
        return read(self, offset, count)

    with monkeypatch.context() as patch:
        patch.setattr(Source, "read", failing)
        logs = open_logdir(tmp_path)
    assert values(logs) == [0, 1, 2]
    assert "Input/output error" in logs.problems[0].message
    logs.refresh()
    assert (values(logs), logs.problems) == ([0, 1, 2, 3], [])


def test_runs_and_files_come_and_go(tmp_path):
    tf_log(tmp_path / "a").scalar("loss", 1, 1)
    logs = open_logdir(tmp_path)
    tf_log(tmp_path / "deep" / "b").scalar("loss", 2, 1)
    second = ms_log(tmp_path / "a")
    second.scalar("loss", 3, 2)
    logs.refresh()
    assert list(logs.runs) == ["a", "deep/b"]
    assert values(logs, "a") == [3, 1], "files are joined in name order"

    second.path.unlink()
    shutil.rmtree(tmp_path / "deep")
    logs.refresh()
    assert (list(logs.runs), values(logs, "a")) == (["a"], [1])


def test_all_writers_of_a_directory_are_followed(tmp_path):
    writers = [tf_log(tmp_path, f"events.out.tfevents.1.rank{rank}") for rank in range(3)]
    logs = open_logdir(tmp_path)
    for step in range(2):
        for rank, writer in enumerate(writers):
            writer.scalar("loss", 10 * rank + step, step)
            logs.refresh()
    assert values(logs) == [0, 1, 10, 11, 20, 21]
    assert logs.runs["."].scalars["loss"].file_starts == (0, 2, 4)


@pytest.mark.parametrize("in_place", [False, True])
@pytest.mark.parametrize("new", [[5], [5, 6, 7], [1, 2, 3, 4], [9, 8, 7, 6]])
def test_a_replaced_file_is_read_afresh(tmp_path, new, in_place):
    log = tf_log(tmp_path / "logs")
    log.scalars("loss", [1, 2, 3], [1, 2, 3])
    os.utime(log.path, (1, 1))
    logs = open_logdir(tmp_path / "logs")
    successor = tf_log(tmp_path / "elsewhere")
    successor.scalars("loss", range(1, len(new) + 1), new)
    if in_place:
        log.path.write_bytes(successor.path.read_bytes())
    else:
        partial = shutil.copy(successor.path, log.path.with_name(f".{log.path.name}.Xy12Zq"))
        logs.refresh()
        assert values(logs) == [1, 2, 3], "rsync's temporary file is not a log"
        os.replace(partial, log.path)
    logs.refresh()
    assert (values(logs), logs.problems) == (new, [])


def test_a_record_of_a_file_that_changed_is_refused_not_misread(tmp_path):
    log = ms_log(tmp_path)
    log.histogram("w", [1, 2, 3], 1)
    records = open_logdir(tmp_path).runs["."].histograms["w"]
    log.path.unlink()
    with pytest.raises(InsightError, match=r"_MS: cannot be read"):
        records[0]
    ms_log(tmp_path).histogram("w", [4, 5, 6], 2)
    with pytest.raises(InsightError, match="has changed"):
        records[0]


def test_a_restart_marker_reaches_every_tag_of_the_run(tmp_path):
    first = tf_log(tmp_path, "events.out.tfevents.1")
    first.scalars("loss", range(100), range(100))
    first.histogram("w", [1, 2], 70)
    second = tf_log(tmp_path, "events.out.tfevents.2")
    second.scalars("loss", range(100, 120), range(20))
    second.restart(50)
    when = second.clock
    second.scalars("loss", range(50, 80), range(30))
    run = open_logdir(tmp_path).runs["."]
    assert run.scalars["loss"].markers == (RestartMarker(120, 50, when),)
    assert run.histograms["w"].timeline.markers == (RestartMarker(1, 50, when),)
    assert (run.last_step, run.last_update) == (79, second.clock)


def test_a_series_widens_for_a_value_that_float32_cannot_hold(tmp_path):
    log = tf_log(tmp_path)
    log.scalar("loss", 0.5, 1)
    logs = open_logdir(tmp_path)
    assert logs.runs["."].scalars["loss"].values.dtype == np.float32
    log.value("loss", tf_tensor(np.array(1e300), "scalars"), 2)
    logs.refresh()
    assert values(logs) == [0.5, 1e300]


def test_many_runs_and_tags_are_all_kept_and_no_file_stays_open(tmp_path):
    for run in range(1100):
        ms_log(tmp_path / str(run)).scalar("loss", run, 1)
    wide = [event(s, 1.0, nested(1, f"t{t}") + single(2, t)) for s in (1, 2) for t in range(3000)]
    tf_log(tmp_path / "wide").append(*wide)
    logs = open_logdir(tmp_path)
    assert [values(logs, str(run)) for run in range(1100)] == [[run] for run in range(1100)]
    assert [values(logs, "wide", f"t{t}") for t in range(3000)] == [[t, t] for t in range(3000)]
    assert not [f for f in psutil.Process().open_files() if f.path.startswith(str(tmp_path))]


def test_a_large_run_shows_while_it_loads(tmp_path):
    tf_log(tmp_path).scalars("loss", range(120_000), range(120_000))
    logs = LogDir([Root(str(tmp_path))])
    seen = []
    logs.refresh(lambda progress: seen.append((logs.loading, progress, len(values(logs)))))
    loading, progress, count = seen[0]
    assert loading
    assert 0 < count < 120_000
    assert 0 < progress.bytes_done < progress.bytes_total
    assert not logs.loading
    assert logs.progress.bytes_done == logs.progress.bytes_total
    assert values(logs) == list(range(120_000))


def test_a_follower_without_an_interval_refreshes_when_woken(tmp_path):
    log = tf_log(tmp_path)
    log.scalar("loss", 1, 1)
    logs = LogDir([Root(str(tmp_path))])
    refreshed, refresh = threading.Semaphore(0), logs.refresh
    logs.refresh = lambda: (refresh(), refreshed.release())
    follower = follow(logs, 0)
    assert refreshed.acquire(timeout=60)
    log.scalar("loss", 2, 2)
    assert values(logs) == [1]
    follower.wake()
    assert refreshed.acquire(timeout=60)
    follower.stop()
    assert values(logs) == [1, 2]
