"""Logs in a real S3 server on the loopback address, and behind other protocols."""

import json
import logging
import os
import re
import socket
import subprocess
import sys
import threading

import numpy as np
import pytest

from tb_plugin_msinsight import open_logdir
from tb_plugin_msinsight.backend.store import LogDir, Root, parse_logdir_spec
from tb_plugin_msinsight.backend.store.dumps import Dumps
from tb_plugin_msinsight.cli.main import main
from tb_plugin_msinsight.formats import files, urls
from tb_plugin_msinsight.formats.remote import access, s3, store
from tb_plugin_msinsight.model import InsightError
from tests.support.buckets import SECRET, Bucket, Proxy, confine
from tests.support.dump_files import layers, write_dump
from tests.support.logs import ms_log, tf_log
from tests.support.routes import client
from tests.support.servers import PATIENCE_S, fetch, loaded_runs, tensorboard

LOG = "events.out.tfevents.1700000000.host"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    proxy = Proxy()
    with proxy, pytest.MonkeyPatch.context() as patch:
        confine(patch, proxy.endpoint, tmp_path_factory.mktemp("settings"))
        patch.setattr(store, "PAUSES", (0.001,) * 5)
        patch.setattr(store, "_REST_SECONDS", PATIENCE_S)
        patch.setattr(logging.getLogger("werkzeug"), "disabled", True)
        from moto.server import ThreadedMotoServer

        moto = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
        moto.start()
        proxy.upstream = moto.get_host_and_port()[1]
        yield proxy, Bucket("team")
        moto.stop()
        proxy.shutdown()


@pytest.fixture(autouse=True)
def proxy(server, monkeypatch):
    """Every test is confined to the server, and starts without listings."""
    monkeypatch.setenv("MSINSIGHT_URL_LOGINS", "")
    monkeypatch.setattr(access.REMOTE, "_listed", {})
    monkeypatch.setattr(access.REMOTE, "_unanswered", {})
    for each in access.REMOTE._stores.values():
        each.wake()
    server[0].reset()
    return server[0]


@pytest.fixture
def bucket(server):
    server[1].empty()
    return server[1]


@pytest.fixture
def cli(capsys):
    return lambda *argv: (main([str(each) for each in argv]), *capsys.readouterr())


def curve(directory, count, value=1.0):
    log = tf_log(directory)
    log.scalars("loss", range(count), np.full(count, value))
    return log


def values(logs, run="a"):
    return logs.runs[run].scalars["loss"].values.tolist()


def test_only_new_bytes_are_fetched_and_other_content_is_noticed(bucket, proxy, tmp_path):
    log = curve(tmp_path / "a", 8000)
    curve(tmp_path / "b", 10)
    logs = open_logdir(bucket.upload(tmp_path))
    assert len(values(logs)) == 8000

    bucket.upload(tmp_path)
    proxy.reset()
    logs.refresh()
    assert [each.is_listing for each in proxy.seen] == [True]

    for more in (100, 8000):
        size, count = log.path.stat().st_size, len(values(logs))
        log.scalars("loss", range(count, count + more), np.full(more, 2.0))
        bucket.upload(tmp_path)
        proxy.reset()
        logs.refresh()
        assert values(logs)[count - 1 :][-more:] == [2.0] * more
        assert len(values(logs)) == count + more
        assert sum(each.size for each in proxy.fetches) < log.path.stat().st_size - size + 4096

    for count, value in [(17_000, 3.0), (17_000, 4.0), (5, 5.0)]:
        log.path.unlink()
        curve(tmp_path / "a", count, value)
        bucket.upload(tmp_path)
        logs.refresh()
        assert values(logs) == [value] * count
    bucket.empty("logs/b/")
    logs.refresh()
    assert (list(logs.runs), logs.problems) == (["a"], [])


def test_a_file_never_mixes_two_contents(bucket):
    data = np.random.default_rng(0).bytes(100_000)
    for successor in (data + b"more", data[::-1], data[::-1] + b"more", data[:2000]):
        bucket.put("file", data)
        with files.open_binary(bucket.url("file")) as file:
            head = file.read(5000)
            bucket.put("file", successor)
            if successor.startswith(data):
                assert head + file.read() == data
            else:
                with pytest.raises(OSError, match="replaced while"):
                    file.read()


def test_listings_are_paged_and_odd_keys_do_no_harm(bucket, proxy, tmp_path):
    data = curve(tmp_path, 3).path.read_bytes()
    for number in range(1005):
        bucket.put(f"logs/checkpoints/{number}", b"x")
    for folder in ("a", "z 损失+%41#?", "..", "x/../..", "x/"):
        bucket.put(f"logs/{folder}/{LOG}", data)
    bucket.put("logs/a/", b"")
    bucket.put(f"logs2/{LOG}", data)
    logs = open_logdir(bucket.url("logs") + "/")
    assert (list(logs.runs), logs.problems) == (["a", "z 损失+%41#?"], [])
    assert [each.is_listing for each in proxy.seen] == [True, True, False, False]
    assert list(open_logdir(bucket.url(f"logs2/{LOG}")).runs) == ["."]


def test_small_files_are_fetched_side_by_side(bucket, proxy, tmp_path):
    for number in range(8):
        curve(tmp_path / str(number), 5)
    together = threading.Barrier(8, timeout=PATIENCE_S)
    proxy.fault = lambda path: LOG in path and together.wait() and None
    assert len(open_logdir(bucket.upload(tmp_path)).runs) == 8
    assert (together.broken, len(proxy.fetches)) == (False, 8)


def test_throttling_broken_replies_and_timeouts_are_retried(bucket, proxy, tmp_path, monkeypatch):
    monkeypatch.setitem(s3.TIMEOUTS, "read_timeout", 1.0)
    monkeypatch.setattr(store, "PAUSES", (0.001,) * 30)  # A sound reply may be that late too.
    monkeypatch.setattr(access.REMOTE, "_stores", {})
    curve(tmp_path / "a", 50)
    faults = iter(["busy", "cut", "drop", None, "busy", "cut", "stall"])
    proxy.fault = lambda path: next(faults, None)
    logs = open_logdir(bucket.upload(tmp_path))
    assert (len(values(logs)), logs.problems, list(faults)) == (50, [], [])


@pytest.mark.parametrize(
    "fault", [lambda path: "drop", lambda path: "list-type" not in path and "busy"]
)
def test_an_outage_is_one_problem_and_heals(bucket, proxy, tmp_path, fault):
    written = [curve(tmp_path / name, 5) for name in "abc"]
    (tmp_path / "insight.yaml").write_text("version: 1\nthresholds:\n- {tag: loss, above: 9}\n")
    url = bucket.upload(tmp_path)
    logs = open_logdir(url)
    for log in written:
        log.scalar("loss", 2, 5)
    (tmp_path / "insight.yaml").write_text("version: 1\nthresholds:\n- {tag: loss, above: 8}\n")
    bucket.upload(tmp_path)
    proxy.fault = fault
    logs.refresh()
    (problem,) = logs.problems
    assert problem.path == url
    assert "the store is unavailable" in problem.message
    assert [len(values(logs, name)) for name in "abc"] == [5, 5, 5]
    assert logs.rulebook.rules.thresholds[0].above == 9
    proxy.reset()
    logs.refresh()
    assert ([len(values(logs, name)) for name in "abc"], logs.problems) == ([6, 6, 6], [])
    assert logs.rulebook.rules.thresholds[0].above == 8


def test_roots_in_one_bucket_wait_for_an_outage_once(bucket, proxy, tmp_path):
    for name in "abc":
        curve(tmp_path / name, 5)
    url = bucket.upload(tmp_path)
    logs = LogDir([Root(f"{url}/{name}", name) for name in "abc"])
    proxy.fault = lambda path: "busy"
    logs.refresh()
    assert (len(proxy.seen), len(logs.problems)) == (len(store.PAUSES) + 1, 3)
    proxy.reset()
    logs.refresh()
    assert (list(logs.runs), logs.problems) == (["a", "b", "c"], [])


def test_a_trace_that_cannot_be_looked_at_is_not_passed_over_in_silence(bucket, proxy):
    bucket.put("logs/trace.json", b'{"traceEvents": []}')
    proxy.fault = lambda path: "trace.json" in path and "busy"
    with pytest.raises(InsightError, match="unavailable"):
        open_logdir(bucket.url("logs"))


def test_a_dump_is_not_fetched_until_it_is_read(bucket, proxy, tmp_path):
    write_dump(tmp_path, layers())
    curve(tmp_path / "z", 5)
    assert len(open_logdir(bucket.upload(tmp_path)).runs) == 2
    assert [LOG in each.path for each in proxy.fetches] == [True]


def test_what_an_outage_left_incomplete_is_not_kept(bucket, proxy, tmp_path):
    write_dump(tmp_path, layers())
    logs = open_logdir(bucket.upload(tmp_path))
    proxy.fault = lambda path: "stack.json" in path and "busy"
    with pytest.raises(InsightError, match="unavailable"):
        Dumps(logs.runs["."])[0, 0]
    proxy.reset()
    logs.refresh()
    assert logs.problems == []
    assert Dumps(logs.runs["."])[0, 0].notes == Dumps(open_logdir(tmp_path).runs["."])[0, 0].notes


def test_mistakes_get_clear_messages(bucket, cli, monkeypatch):
    from botocore.exceptions import NoCredentialsError
    from moto import settings

    for argv, words in [
        (["runs", "s3://absent/logs"], "there is no bucket absent"),
        (["diff", "s3://absent/a", "s3://absent/b"], "there is no bucket absent"),
        (["start", "--summary-base-dir", "s3://absent/a"], "there is no bucket absent"),
        (["runs", bucket.url("nothing")], "no such directory"),
        (["runs", "nonsense://a/b"], "no driver knows nonsense://"),
    ]:
        status, _, err = cli(*argv)
        assert (status, words in err) == (2, True), err
    assert "AWS_ACCESS_KEY_ID" in s3.S3Store("s3://b")._explain(NoCredentialsError()).advice
    monkeypatch.setattr(settings, "INITIAL_NO_AUTH_ACTION_COUNT", 0)
    assert "InvalidAccessKeyId); check the credentials" in cli("runs", bucket.url("logs"))[2]


@pytest.mark.parametrize(
    ("scheme", "module", "extra"),
    [("s3", "s3fs", "s3"), ("gs", "gcsfs", "gcs"), ("hdfs", "pyarrow", "hdfs")],
)
def test_a_missing_driver_names_its_extra(scheme, module, extra, monkeypatch):
    for name in (module, f"{module}.fs"):
        monkeypatch.setitem(sys.modules, name, None)
    with pytest.raises(InsightError, match=re.escape(f'"tb-plugin-msinsight[{extra}]"')):
        open_logdir(f"{scheme}://127.0.0.1/logs")


def test_credentials_in_a_url_are_used_and_never_shown(bucket, proxy, cli, tmp_path):
    curve(tmp_path / "a", 5)
    plain = bucket.upload(tmp_path)
    url = plain.replace("://", f"://someone:{SECRET}@")
    logs = open_logdir(url)
    assert "Credential=someone/" in proxy.seen[-1].authorization
    assert parse_logdir_spec(f"x:{url}") == [Root(plain, "x")]
    bucket.put("logs/empty/readme", b"")
    shown = [repr(logs), logs.roots, logs.runs["a"].path, client(logs).get("/api/status").text]
    shown += [cli("runs", f"{url}/empty"), cli("diff", f"{url}/none", url)]
    assert plain in str(shown)
    assert not re.search("someone|secret", str(shown))
    assert client(logs).post("/api/notes?run=a", json={"star": True}).status_code == 200
    assert client(f"{plain}/a/").get("/api/notes").json["notes"]["."]["star"]
    for same in ("s3://b/run@2", "hdfs://node:8020/a@b"):
        assert urls.settle(same) == same
    assert urls.settle("S3://name:12/3@b//a@b/") == "s3://b/a@b"


def test_endpoints_come_from_each_usual_place(bucket, proxy, tmp_path, monkeypatch):
    curve(tmp_path / "a", 5)
    assert len(values(open_logdir(bucket.upload(tmp_path).replace("s3:", "obs:")))) == 5
    # No client is made from here on.
    huawei = s3.options("s3://b", {"endpoint_url": "obs.example.invalid"})
    assert huawei["endpoint_url"] == "https://obs.example.invalid"
    assert huawei["config_kwargs"]["s3"] == {"addressing_style": "virtual"}
    monkeypatch.delenv("AWS_ENDPOINT_URL")
    monkeypatch.setenv("S3_ENDPOINT", proxy.endpoint.removeprefix("http://"))
    monkeypatch.setenv("S3_USE_HTTPS", "0")
    assert s3.options("s3://b", {})["endpoint_url"] == proxy.endpoint
    monkeypatch.delenv("S3_ENDPOINT")
    with pytest.raises(OSError, match="needs an endpoint"):
        s3.options("obs://b", {})


def test_other_protocols_work(tmp_path):
    import fsspec

    log = curve(tmp_path / "a b", 5)
    assert len(values(open_logdir(tmp_path.as_uri()), "a b")) == 5
    memory = fsspec.filesystem("memory")
    for root in ("memory://one", "memory:///two/logs"):
        logs = LogDir([Root(root)])
        for _ in range(2):
            log.scalar("loss", 2, 9)
            memory.pipe(f"{root}/x/a/{LOG}", log.path.read_bytes())
            logs.refresh()
            assert values(logs, "x/a") == values(open_logdir(tmp_path), "a b")
        memory.rm(root, recursive=True)


def test_local_logs_need_no_fsspec(tmp_path):
    curve(tmp_path, 5)
    code = "import sys, tb_plugin_msinsight as i; i.open_logdir(sys.argv[1]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code, tmp_path], text=True).split()
    assert "fsspec" not in loaded


def assert_alike(cli, directory, url, *argv):
    local = cli(*(each.format(directory) for each in argv))
    status, out, _ = cli(*(each.format(url) for each in argv))
    assert local[0] in (0, 1), local
    assert (status, out.replace(url, str(directory))) == local[:2]
    assert out


def test_commands_and_images_equal_the_local_ones(bucket, cli, tmp_path):
    folder = tmp_path / "logs"
    log = ms_log(folder / "run")
    log.scalars("loss", range(30), [*range(29), np.nan])
    log.image("input", np.zeros((4, 4, 3), np.uint8), 1)
    (folder / "run" / "hparams.yaml").write_text("lr: 0.125\n")
    write_dump(folder / "good", layers())
    write_dump(folder / "bad", layers(wrong_from=1))
    url = bucket.upload(folder)
    for argv in (["runs"], ["export"], ["hparams"], ["check"], ["diff", "{}/good"]):
        assert_alike(cli, folder, url, *argv, "{}/bad" if argv[1:] else "{}")
    remote, local = (open_logdir(each).runs["run"] for each in (url, folder))
    assert remote.hparams == {"lr": 0.125}
    assert remote.images["input"][0].encoded == local.images["input"][0].encoded
    assert cli("report", url, "--output", tmp_path / "report.html")[0] == 0
    assert cli("parse_summary", "--summary-dir", f"{url}/run", "--output", tmp_path / "out")[0] == 0
    assert [path.name for path in tmp_path.glob("out/*/image/*")] == ["input_1.png"]
    assert f"such as {url}/run" in cli("parse_summary", "--summary-dir", url)[2]


@pytest.mark.parametrize(
    ("sample", "argv"),
    [
        ("mindspore/ms2.10_resume", ["export", "{}"]),
        ("mindspore/ms2.10_mindir/convnet", ["graph", "{}"]),
        ("profiler/ascend_db_only", ["steps", "{}"]),
        ("profiler/ascend_ms_derived", ["steps", "{}"]),
        ("profiler/kineto_nccl_2rank", ["steps", "{}"]),
        ("profiler/legacy_pipeline_4rank", ["steps", "{}"]),
        ("precision/torch_tensor_task", ["diff", "{}/a", "{}/b"]),
        ("precision/config_torch", ["diff", "{}/a.zip", "{}/b.zip"]),
    ],
)
def test_samples_equal_their_local_reading(bucket, cli, samples, sample, argv):
    url = bucket.upload(samples / sample, sample)
    assert_alike(cli, samples / sample, url, *argv)


def test_a_local_copy_is_bounded_and_removed(bucket, monkeypatch):
    bucket.put("a.db", b"12345")
    with files.local_path(bucket.url("a.db")) as path, open(path, "rb") as copy:
        assert copy.read() == b"12345"
    assert not os.path.exists(path)
    monkeypatch.setattr(access, "MAX_COPY_BYTES", 4)
    with pytest.raises(OSError, match="the limit is 4"), files.local_path(bucket.url("a.db")):
        pass


def test_tensorboard_and_start_serve_a_bucket(bucket, cli, tmp_path):
    curve(tmp_path / "logs" / "a", 5)
    url = bucket.upload(tmp_path / "logs")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with tensorboard("--logdir", url) as address:
        login = url.replace("://", f"://someone:{SECRET}@")
        flags = ["--summary-base-dir", login, "--workspace", tmp_path, "--port", port]
        try:
            assert f"Summary base dir: {url}\n" in cli("start", *flags)[1]
            for each in (address, f"http://127.0.0.1:{port}/"):
                assert [run["name"] for run in loaded_runs(each)] == ["a"]
                assert json.loads(fetch(f"{each}data/logdir"))["logdir"] == url
        finally:
            cli("stop", "--port", port)
