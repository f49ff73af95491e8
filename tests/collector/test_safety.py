"""Recording never ends or hangs the training, and loses nothing that it can keep."""

import errno
import gc
import os
import random
import shutil
import signal
import subprocess
import sys
import textwrap
import threading
import time

import psutil
import pytest

from tb_plugin_msinsight import open_logdir
from tb_plugin_msinsight.collector import appendfile, logwriter
from tb_plugin_msinsight.collector.logwriter import LogWriter
from tb_plugin_msinsight.formats.scalarwire import ScalarEncoder
from tests.support.servers import eventually

ENCODER = ScalarEncoder(2)

PRELUDE = """
import multiprocessing, os, signal, sys, threading, time
from tb_plugin_msinsight.collector import SummaryWriter
def record(writer, steps, tag="loss"):
    for step in steps:
        writer.add_scalar(tag, step, step)
logdir = sys.argv[1]
"""


def new_writer(directory, **options):
    return LogWriter(directory, lambda second: f"events.out.tfevents.{second}.host", **options)


def record(writer, steps, tag="loss"):
    for step in steps:
        writer.write(ENCODER.event(tag, step, 1.0, step))


def steps_in(directory, tag="loss"):
    logs = open_logdir(directory)
    assert logs.problems == []
    run = logs.runs.get(".")
    return run.scalars[tag].steps.tolist() if run and tag in run.scalars else []


def start(script, directory):
    command = [sys.executable, "-c", PRELUDE + textwrap.dedent(script), str(directory)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def run(script, directory):
    with start(script, directory) as process:
        out, errors = process.communicate(timeout=200)
    return process.returncode, out, errors


@pytest.mark.parametrize(
    ("ending", "status"),
    [
        ("pass", 0),
        ("raise RuntimeError('diverged')", 1),
        ("os.kill(os.getpid(), signal.SIGTERM); time.sleep(60)", -signal.SIGTERM),
        ("writer.flush(); os.kill(os.getpid(), signal.SIGKILL)", -signal.SIGKILL),
    ],
    ids=["exit", "exception", "sigterm", "kill-after-flush"],
)
def test_an_ending_without_close_loses_nothing(tmp_path, ending, status):
    script = f"writer = SummaryWriter(logdir); record(writer, range(3000)); {ending}"
    assert run(script, tmp_path)[0] == status
    assert steps_in(tmp_path) == list(range(3000))


def test_sigterm_in_mid_recording_keeps_all_and_reaches_the_users_handler(tmp_path):
    script = """
        def leave(*_):
            print(step, flush=True)
            os._exit(7)
        signal.signal(signal.SIGTERM, leave)
        writer = SummaryWriter(logdir)
        step = 0
        threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGTERM)).start()
        for step in range(10**8):
            writer.add_scalar("loss", step, step)
            if step % 100 == 0:
                writer.flush()
    """
    status, out, _ = run(script, tmp_path)
    assert status == 7
    assert steps_in(tmp_path) in (list(range(int(out))), list(range(int(out) + 1)))


def test_a_later_handler_that_calls_ours_still_decides_how_the_job_ends(tmp_path):
    script = """
        writer = SummaryWriter(logdir)
        earlier = signal.signal(signal.SIGTERM, lambda *a: callable(earlier) and earlier(*a))
        record(writer, range(50))
        signal.raise_signal(signal.SIGTERM)
        os._exit(7)
    """
    assert run(script, tmp_path)[0] == 7
    assert steps_in(tmp_path) == list(range(50))


def test_a_closed_writer_loses_nothing_in_a_late_exit_handler(tmp_path):
    script = """
        import atexit
        from tb_plugin_msinsight.collector import shutdown
        writer = SummaryWriter(logdir)
        writer.close()
        atexit.register(record, writer, range(50))
        # As if that handler were older than the import.
        atexit.unregister(shutdown._on_exit)
        atexit.register(shutdown._on_exit)
    """
    assert run(script, tmp_path)[0] == 0
    assert steps_in(tmp_path) == list(range(50))


def test_sigterm_is_given_back_by_the_last_close(tmp_path):
    script = """
        first, second = SummaryWriter(logdir), SummaryWriter(logdir)
        first.close()
        assert signal.getsignal(signal.SIGTERM) != signal.SIG_DFL
        second.close()
        assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL
    """
    assert run(script, tmp_path)[0] == 0


def test_a_writer_made_on_another_thread_survives_sigterm(tmp_path):
    script = """
        def train():
            writer = SummaryWriter(logdir)
            record(writer, range(50))
            os.kill(os.getpid(), signal.SIGTERM)
        threading.Thread(target=train).start()
        time.sleep(60)
    """
    assert run(script, tmp_path)[0] == -signal.SIGTERM
    assert steps_in(tmp_path) == list(range(50))


def test_forked_workers_neither_repeat_nor_lose_records(tmp_path):
    script = """
        writer = SummaryWriter(logdir)
        record(writer, range(100))
        def with_own_writer():
            global own
            own = SummaryWriter(logdir)
            record(own, range(10), "own")
        context = multiprocessing.get_context("fork")
        workers = [
            context.Process(target=record, args=(writer, range(10), "inherited")),
            context.Process(target=with_own_writer),
            context.Process(target=writer.close),
        ]
        for worker in workers:
            worker.start()
        for worker in workers:
            worker.join()
        record(writer, range(100, 200))
    """
    assert run(script, tmp_path)[0] == 0
    assert steps_in(tmp_path) == list(range(200))
    assert steps_in(tmp_path, "inherited") == steps_in(tmp_path, "own") == list(range(10))


def test_a_full_disk_warns_once_counts_and_recovers(tmp_path):
    script = """
        import resource
        writer = SummaryWriter(logdir)
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, -1))
        for first in range(0, 300, 100):
            record(writer, range(first, first + 100))
            writer.flush()
        resource.setrlimit(resource.RLIMIT_FSIZE, (-1, -1))
        record(writer, range(300, 400))
        writer.close()
        print(writer.dropped)
    """
    status, out, errors = run(script, tmp_path)
    dropped = int(out)
    assert (status, errors.count("cannot write")) == (0, 1)
    assert f"{dropped} records could not be written" in errors
    assert 200 < dropped < 300
    assert steps_in(tmp_path) == [*range(300 - dropped), *range(300, 400)]


def test_importing_loads_no_framework_and_no_viewer(tmp_path):
    script = """
        from tb_plugin_msinsight.collector import *
        heavy = {"torch", "mindspore", "tensorboard", "google.protobuf", "PIL", "werkzeug"}
        print(sorted(heavy & set(sys.modules)), "tb_plugin_msinsight.backend" in sys.modules)
    """
    assert run(script, tmp_path)[1] == "[] False\n"


def test_records_reach_the_disk_unasked_and_then_the_writer_sleeps(tmp_path):
    before = set(threading.enumerate())
    writer = new_writer(tmp_path)
    for count in (1, 2):
        record(writer, [count])
        eventually(lambda count=count: len(steps_in(tmp_path)) == count)
    (thread,) = set(threading.enumerate()) - before
    task = psutil.Process(thread.native_id)

    def slept_through():
        wakeups = task.num_ctx_switches()
        time.sleep(3 * logwriter.DELAY_SECONDS)
        return task.num_ctx_switches() == wakeups

    eventually(slept_through)
    writer.close()
    thread.join(60)
    assert not thread.is_alive()


def test_a_forgotten_writer_writes_out_and_closes(tmp_path):
    writer = new_writer(tmp_path)
    record(writer, range(5))
    path = writer.path
    del writer
    gc.collect()
    eventually(lambda: path not in [file.path for file in psutil.Process().open_files()])
    assert steps_in(tmp_path) == list(range(5))


def test_threads_that_write_flush_and_close_lose_nothing(tmp_path):
    writer = new_writer(tmp_path)

    def work(name):
        rng = random.Random(name)
        for first in range(0, 5000, 250):
            record(writer, range(first, first + 250), name)
            rng.choice([writer.flush, writer.close, int])()

    threads = [threading.Thread(target=work, args=(name,)) for name in "abcd"]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    writer.close()
    assert [steps_in(tmp_path, name) for name in "abcd"] == [list(range(5000))] * 4


def test_a_close_in_the_middle_of_a_write_leaves_later_records_a_thread(tmp_path, monkeypatch):
    before = set(threading.enumerate())
    writer = new_writer(tmp_path)
    start_thread = logwriter._Queue._start

    def overtaken(queue):
        monkeypatch.undo()
        started = start_thread(queue)
        (thread,) = set(threading.enumerate()) - before
        writer.close()
        thread.join(60)
        return started

    monkeypatch.setattr(logwriter._Queue, "_start", overtaken)
    record(writer, range(5))
    eventually(lambda: steps_in(tmp_path) == list(range(5)))
    writer.close()


def test_without_threads_the_caller_writes(tmp_path, monkeypatch):
    def refuse(_):
        raise RuntimeError("can't start new thread")

    writer = new_writer(tmp_path)
    with monkeypatch.context() as patch:
        patch.setattr(threading.Thread, "start", refuse)
        record(writer, range(5))
    assert steps_in(tmp_path) == list(range(5))
    writer.close()


def test_writers_of_one_second_get_a_file_each(tmp_path):
    writers = [new_writer(tmp_path) for _ in range(20)]
    for step, writer in enumerate(writers):
        record(writer, [step])
        writer.close()
    assert len(os.listdir(tmp_path)) == 20
    assert steps_in(tmp_path) == list(range(20))


def test_max_file_size_begins_new_files(tmp_path):
    writer = new_writer(tmp_path, max_file_size=1000)
    record(writer, range(100))
    record(writer, [0], "a tag that fits no file" * 100)
    record(writer, range(100, 200))
    writer.close()
    sizes = sorted(path.stat().st_size for path in tmp_path.iterdir())
    assert sizes[-2] <= 1000 < sizes[-1]
    assert (steps_in(tmp_path), writer.dropped) == (list(range(200)), 0)


def test_a_removed_directory_is_made_again(tmp_path, caplog):
    writer = new_writer(tmp_path / "run")
    for step in range(3):
        shutil.rmtree(tmp_path / "run")
        record(writer, [step])
        writer.flush()
        assert steps_in(tmp_path / "run") == [step]
    writer.close()
    assert ["removed" in message for message in caplog.messages] == [True]


def test_a_disk_that_hangs_holds_up_neither_training_nor_memory(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(logwriter, "STALL_SECONDS", 0.05)
    monkeypatch.setattr(logwriter, "MAX_HELD_BYTES", 10_000)
    answers, append = threading.Event(), appendfile.AppendFile.append
    writer = new_writer(tmp_path)
    monkeypatch.setattr(appendfile.AppendFile, "append", lambda *a: answers.wait() and append(*a))

    record(writer, range(5000))
    writer.flush()
    kept = 5000 - writer.dropped
    assert 0 < kept < 200
    assert ["does not answer" in message for message in caplog.messages] == [True]

    monkeypatch.setattr(logwriter, "STALL_SECONDS", 60)
    answers.set()
    eventually(lambda: len(steps_in(tmp_path)) == kept)
    record(writer, range(5000, 6000))
    writer.close()
    assert steps_in(tmp_path) == [*range(kept), *range(5000, 6000)]


def test_a_disk_that_is_full_from_the_start_is_no_exception(tmp_path, monkeypatch):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(appendfile.os, "makedirs", full)
        writer = new_writer(tmp_path)
        record(writer, [1])
        writer.flush()
    record(writer, [2])
    writer.close()
    assert (steps_in(tmp_path), writer.dropped) == ([2], 1)
