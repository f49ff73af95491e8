"""`--scheduler`, against a real scheduler and worker processes."""

import json
import os
import shutil
import signal
import socket
import sys
import threading
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import pytest
from distributed import Client

from tb_plugin_msinsight import __version__
from tb_plugin_msinsight.backend.store import cluster as clusters
from tb_plugin_msinsight.backend.store import profiles
from tb_plugin_msinsight.backend.store.workers import ClusterError, outcomes
from tests.support.clusters import loopback_cluster, write_rank
from tests.support.logs import ms_log
from tests.support.servers import PATIENCE_S, eventually


@pytest.fixture(scope="module")
def dask(tmp_path_factory):
    scratch = tmp_path_factory.mktemp("dask")
    with loopback_cluster(scratch) as cluster, pytest.MonkeyPatch.context() as patch:
        cluster.cache = scratch / "cache"
        patch.setenv("MSINSIGHT_CACHE_DIR", str(cluster.cache))
        patch.setattr(clusters, "_CONNECT_SECONDS", PATIENCE_S)
        cluster.workers = cluster.add_workers(1)
        with Client(cluster.address, set_as_default=False) as cluster.client:
            yield cluster


@pytest.fixture
def job(logdir, dask, monkeypatch):
    """Eight ranks, one that is no trace, and four logs, with an empty cache that all share."""
    monkeypatch.setenv("MSINSIGHT_CACHE_DIR", str(dask.cache))
    shutil.rmtree(dask.cache, ignore_errors=True)
    for rank in range(8):
        write_rank(logdir, rank, slowed=5)
    (logdir / "host_9.1700000000000.pt.trace.json").write_bytes(b"\0 no trace")
    for run in range(4):
        log = ms_log(logdir / f"run{run}")
        log.scalars("loss", range(8000), range(8000))
    return logdir


@contextmanager
def doomed_worker(dask):
    """One more worker, which is killed as it ends its first file."""

    def doom():
        from tb_plugin_msinsight.backend.store import cluster

        def work(needs, call, real=cluster._work):
            reply = real(needs, call)
            if call is not int:
                os.kill(os.getpid(), signal.SIGKILL)
            return reply

        cluster._work = work

    ((address, process),) = dask.add_workers(1).items()
    dask.client.run(doom, workers=[address])
    yield
    assert process.wait(PATIENCE_S) == -signal.SIGKILL


def test_steps_equals_the_local_result_though_a_worker_is_killed(cli, job, dask, monkeypatch):
    variants = (["--json"], ["--json", "--step=2"], [job, "--rank=5"])
    with monkeypatch.context() as patch, doomed_worker(dask):
        patch.setattr(profiles, "complete", None)  # No trace may be read here.
        patch.setattr(profiles.StoredJob, "trace", None)
        remote = [cli("steps", job, *flags, "--scheduler", dask.address) for flags in variants]
    shutil.rmtree(dask.cache, ignore_errors=True)
    assert remote == [cli("steps", job, *flags) for flags in variants]
    assert json.loads(remote[0].out)["verdict"]["message"].startswith("Rank 5 holds up")
    assert "host_9.1700000000000.pt.trace.json" in remote[0].err


def test_index_equals_the_local_result_though_a_worker_is_killed(cli, job, dask):
    with doomed_worker(dask):
        remote = cli("index", job, "--json", "--scheduler", dask.address)
    assert json.loads(cli("index", job, "--json").out)["logs"]["parsed_bytes"] == 0
    assert json.loads(remote.out)["logs"]["points"] == 32_000
    assert json.loads(cli("index", job, "--json").out)["captures"]["current"] == 8
    shutil.rmtree(dask.cache)
    replies = [json.loads(each.out) for each in (remote, cli("index", job, "--json"))]
    for logs in (reply["logs"] for reply in replies):
        # What the killed worker wrote is current when its task runs again.
        logs["written"] += logs.pop("current")
        del logs["parsed_bytes"]
    assert replies[0] == replies[1]


def refused(result):
    assert (result.status, result.out) == (2, "")
    assert "Traceback" not in result.err
    return result.err


def test_workers_need_this_version_of_insight(cli, job, dask):
    def swap(version):
        import tb_plugin_msinsight

        tb_plugin_msinsight.__version__ = version

    def hide(names=("tb_plugin_msinsight", "hidden")):
        sys.modules[names[1]], sys.modules[names[0]] = sys.modules[names[0]], None

    dask.client.run(swap, "0.0.1")
    other = cli("steps", job, "--scheduler", dask.address)
    dask.client.run(swap, __version__)
    dask.client.run(hide)
    lacking = cli("index", job, "--scheduler", dask.address)
    dask.client.run(hide, ("hidden", "tb_plugin_msinsight"))
    assert f"{next(iter(dask.workers))} has Insight 0.0.1, not {__version__}" in refused(other)
    assert "lacks Insight" in refused(lacking)


@pytest.mark.skipif(not Path("/proc/self/cwd").exists(), reason="needs /proc")
@pytest.mark.parametrize("command", ["steps", "index"])
def test_workers_must_see_the_files(cli, job, dask, monkeypatch, command):
    monkeypatch.chdir(job.parent)
    only_here = f"/proc/self/cwd/{job.name}"
    error = refused(cli(command, only_here, "--scheduler", dask.address))
    assert f"cannot read {only_here}/" in error


def test_only_index_needs_a_shared_cache(cli, job, dask, monkeypatch, tmp_path):
    monkeypatch.setenv("MSINSIGHT_CACHE_DIR", str(tmp_path / "mine"))
    assert "MSINSIGHT_CACHE_DIR" in refused(cli("index", job, "--scheduler", dask.address))
    assert not list((tmp_path / "mine").rglob("probe*"))
    assert cli("steps", job, "--scheduler", dask.address).status == 0


def test_an_interrupt_leaves_no_task_behind(cli, job, dask, monkeypatch):
    def tasks():
        return dask.client.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.tasks))

    def interrupt():
        eventually(lambda: tasks() == 9)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    def hold(_, gate=str(job / "gate")):
        while not os.path.exists(gate):
            time.sleep(0.02)

    busy = dask.client.submit(hold, 0)
    eventually(lambda: tasks() == 1 and any(dask.client.processing().values()))
    (job / "host_9.1700000000000.pt.trace.json").unlink()
    threading.Thread(target=interrupt).start()
    status = cli("steps", job, "--scheduler", dask.address).status
    eventually(lambda: tasks() == 1)
    (job / "gate").touch()
    busy.result()
    assert status == 130


def test_a_cluster_that_has_or_keeps_no_workers_or_scheduler(cli, job, tmp_path, monkeypatch):
    monkeypatch.setattr(clusters, "_FIRST_WORKER_SECONDS", 0.2)
    with loopback_cluster(tmp_path) as dask:
        assert "has no workers" in refused(cli("steps", job, "--scheduler", dask.address))
        (worker,) = dask.add_workers(1).values()
        with clusters.connect(dask.address) as first, clusters.connect(dask.address) as second:
            with monkeypatch.context() as patch:
                patch.setattr(first, "_patience", 0)
                worker.kill()
                with pytest.raises(ClusterError, match="has no workers"):
                    list(outcomes(first, [(0, partial(time.sleep, 60))]))
            waiting = second.submit(int)
            dask.processes[0].kill()
            with pytest.raises(ClusterError, match="went away"):
                waiting.result(PATIENCE_S)


@pytest.mark.parametrize("mute", [False, True], ids=["refusing", "mute"])
def test_a_scheduler_that_does_not_answer(cli, logdir, monkeypatch, mute):
    monkeypatch.setattr(clusters, "_CONNECT_SECONDS", 0.3)
    write_rank(logdir, 0)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        if mute:
            ours.listen()
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        error = refused(cli("steps", logdir, "--scheduler", address))
    assert f"No Dask scheduler answers at {address}" in error


def test_a_client_that_fails_is_not_left_to_the_garbage_collector(monkeypatch):
    made, start = [], Client.start
    monkeypatch.setattr(
        Client, "start", lambda self, **how: made.append(self) or start(self, **how)
    )
    with pytest.raises(ClusterError), clusters.connect("tcp://127.0.0.1:x"):
        pass
    assert [client.status for client in made] == ["closed"]


def test_without_dask_or_an_address(cli, logdir, monkeypatch):
    write_rank(logdir, 0)
    assert "it is empty" in refused(cli("index", logdir, "--scheduler", ""))
    assert "No Dask scheduler" in refused(cli("index", logdir, "--scheduler", "tcp://127.0.0.1:x"))
    monkeypatch.setitem(sys.modules, "distributed", None)
    error = refused(cli("index", logdir, "--scheduler", "tcp://127.0.0.1:x"))
    assert "tb-plugin-msinsight[dask]" in error


def test_a_result_that_never_comes_holds_up_no_later_cluster(dask, monkeypatch):
    asked, released = threading.Event(), threading.Event()

    def hang(remote):
        asked.set()
        released.wait()

    try:
        with monkeypatch.context() as patch, clusters.connect(dask.address) as first:
            patch.setattr("distributed.Future.result", hang)
            first.submit(abs, -1)
            assert asked.wait(PATIENCE_S)
        with clusters.connect(dask.address) as second:
            assert second.submit(abs, -2).result(PATIENCE_S) == 2
    finally:
        released.set()
