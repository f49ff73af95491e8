import errno
import os
import pickle
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import fsspec
import numpy as np
import psutil
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tb_plugin_msinsight import InsightError, open_logdir
from tb_plugin_msinsight.backend.store import cache
from tb_plugin_msinsight.backend.store.cache import entry, folder, manifest, segments
from tb_plugin_msinsight.backend.store.logfile import LogFile
from tb_plugin_msinsight.formats import registry
from tb_plugin_msinsight.formats.stream.scanner import Source
from tests.support.logs import ms_log, tf_log, tf_tensor


@pytest.fixture(autouse=True)
def root(tmp_path, monkeypatch):
    """A cache of its own, which takes and maps even the smallest files."""
    monkeypatch.setenv("MSINSIGHT_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(entry, "MIN_BYTES", 1)
    monkeypatch.setattr(entry, "PAUSE_SECONDS", 0)
    monkeypatch.setattr(segments, "_MAPPED_FROM_BYTES", 1)
    return cache.cache_directory()


@pytest.fixture
def log(tmp_path):
    return filled(tmp_path / "logs")


def filled(directory, count=200):
    log = tf_log(directory)
    log.scalars("loss", range(count), range(count))
    log.text("note", "hello", 3)
    return log


def read(path, file=None):
    file = file or LogFile(str(path), registry.log_format(path.name), "run")
    file.update(lambda count: None)
    return file


def held(file):
    contents = file.contents
    columns = {
        (kind, tag): (len(c), repr(c.last()), [(a.dtype, a.tobytes()) for a in c.snapshot()])
        for kind, tags in contents.columns.items()
        for tag, c in tags.items()
    }
    problems = [(p, p.message.template, p.message.values.keys()) for p in file.problems]
    return columns, contents.restarts, contents.oldest, contents.newest, problems, file.format.name


def uncached(path, file=None):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MSINSIGHT_CACHE_SIZE", "off")
        return read(path, file)


def reopened(path):
    file = read(path)
    assert held(file) == held(uncached(path))
    return file


def stored(root, pattern="*.columns"):
    return sorted(root.glob(f"*/{pattern}"))


ACTIONS = {
    "scalars": lambda log, n: log.scalars(f"t{n % 3}", range(n), np.linspace(-1, 1, n)),
    "nan": lambda log, n: log.scalar("t0", np.nan, n),
    "double": lambda log, n: log.tensor("t1", n / 7, n),
    "histogram": lambda log, n: log.histogram("h", np.arange(n + 1), n),
    "image": lambda log, n: log.image("图", np.zeros((2, 2, 3)), n),
    "text": lambda log, n: log.text("said", "first", n),
    "bare text": lambda log, n: log.value("said", tf_tensor(np.array("x", object), None), n),
    "restart": lambda log, n: log.restart(n),
    "garbage": lambda log, n: log.append_raw(b"\xff" * n),
    "faulty": lambda log, n: log.append(b"\xff\xff"),
}


@settings(max_examples=40, suppress_health_check=list(HealthCheck))
@given(
    st.lists(st.tuples(st.sampled_from(list(ACTIONS)), st.integers(1, 40)), min_size=4),
    st.lists(st.tuples(st.integers(1, 99), st.sampled_from(["follow", "open", "use"])), max_size=6),
)
def test_any_history_equals_an_uncached_reading(tmp_path, actions, stops):
    log = tf_log(Path(tempfile.mkdtemp(dir=tmp_path)))
    for action, count in actions:
        ACTIONS[action](log, count)
    data, file, plain = log.path.read_bytes(), None, None
    log.path.write_bytes(b"")
    for share, how in [*sorted(stops), (100, "use")]:
        log.append_raw(data[log.path.stat().st_size : len(data) * share // 100])
        file, plain = read(log.path, file if how == "follow" else None), uncached(log.path, plain)
        if how == "use":
            assert held(file) == held(plain)
    again = read(log.path)
    assert again.cache.restored_bytes
    assert held(again) == held(plain)


def test_only_appended_bytes_are_parsed(log):
    size = log.path.stat().st_size
    first = pickle.loads(pickle.dumps(cache.index_file(str(log.path), "run")))
    assert first[2:] == ("written", size, size, 200, 1, ())
    assert cache.index_file(str(log.path), "run").parsed == 0
    log.value("note", tf_tensor(np.array("no metadata", object), None), 4)
    assert cache.index_file(str(log.path), "run").parsed == log.path.stat().st_size - size
    assert len(open_logdir(log.path.parent).runs["."].texts["note"]) == 2


def test_an_unchanged_file_is_not_read(log, monkeypatch):
    monkeypatch.setattr(entry, "_is_settled", lambda identity: True)
    read(log.path)
    counts, original = [], Source.read
    monkeypatch.setattr(Source, "read", lambda s, at, n: counts.append(n) or original(s, at, n))
    assert read(log.path).cache.outcome == "current"
    assert sum(counts) <= 256


def test_the_format_that_the_file_declares_is_kept(tmp_path):
    log = ms_log(tmp_path / "logs", "events.out.tfevents.1.host")
    log.scalar("loss", 1, 0)
    read(log.path)
    log.scalar("loss", 2, 1)
    assert reopened(log.path).cache.restored_bytes


@pytest.mark.parametrize("how", ["in place", "in place and longer", "replaced", "shorter"])
def test_a_changed_log_never_shows_old_values(log, tmp_path, how):
    read(log.path)
    before = log.path.stat()
    other = tf_log(tmp_path / "other")
    other.scalars("loss", range(200), np.where(np.arange(200) == 100, -1, np.arange(200)))
    if how != "shorter":
        other.text("note", "hello", 3)
    if how == "in place and longer":
        other.scalar("loss", 1, 200)
    (os.replace if how == "replaced" else shutil.copyfile)(other.path, log.path)
    os.utime(log.path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert open_logdir(log.path.parent).runs["."].scalars["loss"].values[100] == -1


@pytest.mark.parametrize("sampled_from", [1, 1 << 30])
@pytest.mark.parametrize("is_copy", [True, False])
def test_a_longer_file_is_not_parsed_again(log, monkeypatch, is_copy, sampled_from):
    monkeypatch.setattr(entry, "SAMPLED_FROM_BYTES", sampled_from)
    size = log.path.stat().st_size
    read(log.path)
    log.scalar("loss", 1, 200)
    if is_copy:
        os.replace(shutil.copy(log.path, log.path.with_name("copy")), log.path)
    assert reopened(log.path).cache.restored_bytes == size


@pytest.mark.parametrize("pattern", ["manifest", "*.columns"])
def test_damage_only_costs_time_and_is_mended(log, root, pattern):
    rng, expected = random.Random(0), held(read(log.path))
    for turn in range(40):
        (path,) = stored(root, pattern)
        data = bytearray(path.read_bytes())
        at = rng.randrange(len(data))
        data[at] ^= 1 << rng.randrange(8)
        path.write_bytes(data if turn % 4 else data[:at])
        assert held(read(log.path)) == expected
        assert stored(root, pattern)[0].read_bytes() != data


@pytest.mark.parametrize("fault", ["rows", "offset", "damage"])
def test_a_sealed_manifest_with_a_wrong_type_only_costs_time(log, root, fault):
    log.append_raw(b"damage" * 4)
    log.scalar("loss", 1, 200)
    expected = held(read(log.path))
    (path,) = stored(root, "manifest")
    contents = manifest.read_manifest(path)
    pieces, _ = next(iter(contents.columns.values()))
    if fault == "damage":
        contents.state["damage"][0][1] = "end"
    else:
        pieces[0] = pieces[0]._replace(**{fault: float(getattr(pieces[0], fault))})
    path.write_bytes(contents.encode())
    assert held(read(log.path)) == expected
    assert reopened(log.path).cache.restored_bytes


def test_a_remote_log_is_known_without_an_inode(log):
    memory, url = fsspec.filesystem("memory"), f"memory://cached/logs/{log.path.name}"

    def opened(data=None):
        if data:
            memory.pipe(url, data)
        (file,) = open_logdir("memory://cached/logs").runs["."].files
        return file.cache.restored_bytes, held(file)[0]

    size = log.path.stat().st_size
    assert opened(log.path.read_bytes())[0] == 0
    assert opened() == (size, held(uncached(log.path))[0])
    log.scalar("loss", 1, 200)
    data = bytearray(log.path.read_bytes())
    assert opened(bytes(data)) == (size, held(uncached(log.path))[0])
    data[size // 2] ^= 1
    assert opened(bytes(data))[0] == 0
    memory.rm("memory://cached", recursive=True)


def test_another_version_is_ignored(log, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(manifest, "_MAGIC", b"Insight column cache 9\n")
        read(log.path)
    assert not reopened(log.path).cache.restored_bytes


@pytest.mark.parametrize("mapped", [0, 64])
@pytest.mark.parametrize("how", ["deleted", "truncated"])
def test_the_cache_may_go_while_it_is_in_use(log, root, monkeypatch, mapped, how):
    monkeypatch.setattr(segments, "_MAX_MAPPED", mapped)
    expected, file = held(read(log.path)), read(log.path)
    log.scalar("loss", 1, 200)
    if how == "deleted":
        shutil.rmtree(root)
    else:
        stored(root)[0].write_bytes(b"")
    assert held(file) == expected


def test_rows_lost_from_both_places_are_an_error_until_the_next_refresh(log, root, monkeypatch):
    monkeypatch.setattr(segments, "_MAX_MAPPED", 0)
    read(log.path)
    logs = open_logdir(log.path.parent)
    shutil.rmtree(root)
    log.path.unlink()
    filled(log.path.parent, 5)
    with pytest.raises(InsightError, match="has changed"):
        logs.runs["."].scalars["loss"]
    logs.refresh()
    assert len(logs.runs["."].scalars["loss"]) == 5


def test_a_full_or_unwritable_cache_only_costs_time(log, root, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "full")

    with monkeypatch.context() as patch:
        patch.setattr(segments.SegmentWriter, "add", full)
        assert reopened(log.path).cache.outcome == "failed"
    assert [path.name for path in stored(root, "*")] == ["lock"]
    monkeypatch.setenv("MSINSIGHT_CACHE_DIR", str(log.path))
    assert reopened(log.path).cache.outcome == "failed"


def test_small_files_are_left_out_and_the_cache_is_private(log, root, monkeypatch):
    uncached(log.path)
    with monkeypatch.context() as patch:
        patch.setattr(entry, "MIN_BYTES", 1 << 18)
        assert read(log.path).cache.outcome == "skipped"
    assert not root.parent.exists()
    read(log.path)
    assert root.stat().st_mode & 0o777 == 0o700


@pytest.mark.parametrize(
    ("text", "bound"),
    [("0", 0), (" Off", 0), ("1.5 gb", 15 * 10**8), ("2MiB", 2 << 20), ("lots", 10**10)],
)
def test_bounds(monkeypatch, text, bound):
    monkeypatch.setenv("MSINSIGHT_CACHE_SIZE", text)
    assert cache.cache_bound() == bound


def test_the_least_recently_used_go_first(tmp_path, root, monkeypatch):
    monkeypatch.setenv("MSINSIGHT_CACHE_SIZE", "19kB")
    monkeypatch.setattr(folder, "_SWEEP_SHARE", 1e-9)  # It then goes by its own count alone.
    paths = [filled(tmp_path / name).path for name in "abcd"]
    for path in paths[:3]:
        read(path)
    for path in stored(root, "manifest"):
        os.utime(path, (1, 1))
    read(paths[0]), read(paths[2]), read(paths[3])
    assert sum(path.stat().st_size for path in stored(root, "*")) <= 19_000
    assert [bool(read(paths[i]).cache.restored_bytes) for i in (0, 2, 3, 1)] == [1, 1, 1, 0]
    assert read(filled(tmp_path / "huge", 1000).path).cache.outcome == "failed"


def test_two_followers_share_an_entry_and_never_rewrite_it(log, root, monkeypatch):
    monkeypatch.setattr(segments, "_MAX_MAPPED", 0)
    first = read(log.path)
    (large,) = stored(root)
    log.scalar("loss", 1, 0)
    read(log.path)
    second = read(log.path)
    for step in range(40):
        log.scalar("loss", step, step)
        read(log.path, second if step % 3 else first)
    assert large.exists()
    assert len(stored(root)) <= 6
    assert held(first) == held(read(log.path, second)) == held(reopened(log.path))
    assert large.exists()


def test_a_live_file_is_stored_at_intervals(log, root, monkeypatch):
    monkeypatch.setattr(entry, "PAUSE_SECONDS", 1000)
    file, before = read(log.path), stored(root)
    log.scalars("loss", range(500), range(500))
    read(log.path, file)
    assert stored(root) == before


def test_a_busy_entry_is_not_waited_for(log, root):
    read(log.path)
    log.scalar("loss", 1, 0)
    with folder.locked(stored(root)[0].parent):
        reopened(log.path)
    assert len(stored(root)) == 1


def test_an_append_loads_no_column(log, monkeypatch):
    read(log.path)
    log.scalar("loss", 7, 200)
    monkeypatch.setattr(segments.Segment, "load", lambda *_: pytest.fail("a column was loaded"))
    run = open_logdir(log.path.parent).runs["."]
    assert (run.last_step, run.last_value("loss")) == (200, 7)


def test_open_files_are_bounded(tmp_path, monkeypatch):
    monkeypatch.setattr(segments, "_MAX_MAPPED", len(segments._mapped) + 3)
    for index in range(20):
        read(filled(tmp_path / "logs" / str(index), 5).path)
    before = psutil.Process().num_fds()
    series = [run.scalars["loss"] for run in open_logdir(tmp_path / "logs").runs.values()]
    assert sum(map(len, series)) == 100
    assert psutil.Process().num_fds() - before <= segments._MAX_MAPPED


REWRITER = """
import os, shutil, sys
from tb_plugin_msinsight.backend.store import cache
cache.entry.MIN_BYTES = 1
record = open(sys.argv[1], "rb").read()
while sys.stdin.readline():
    if not os.fork():
        print(os.getpid(), flush=True)
        while True:
            with open(sys.argv[1], "ab") as file:
                file.write(record)
            cache.index_file(sys.argv[1], "run")
    os.wait()
    print(flush=True)
"""


def test_a_kill_at_any_moment_leaves_nothing_wrong(tmp_path, root):
    log, rng = filled(tmp_path / "logs", 2), random.Random(0)
    command = [sys.executable, "-c", REWRITER, str(log.path)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as p:
        for _ in range(15):
            p.stdin.write(b"\n")
            pid = int(p.stdout.readline())
            time.sleep(rng.uniform(0.01, 0.05))
            os.kill(pid, signal.SIGKILL)
            p.stdout.readline()
            reopened(log.path)
    (root / ("0" * 32)).mkdir()
    (root / ("0" * 32) / "left.columns").write_bytes(b"over")
    (root / "foreign").mkdir()
    folder._Ledger().make_room(stored(root, "manifest")[0].parent, 0)
    log.scalar("loss", 1, 0)
    read(log.path)
    named = manifest.read_manifest(*stored(root, "manifest")).segments
    assert {path.name for path in stored(root, "*")} == {"manifest", "lock", *named}
    assert (root / "foreign").exists()
