import dataclasses
import socket
import subprocess
import sys

import pytest

from tb_plugin_msinsight.cli import servers, start
from tests.support.logs import ms_log, tf_log
from tests.support.servers import eventually, fetch, loaded_runs


@pytest.fixture
def port():
    """A free port. A server that a test leaves there is killed."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        number = probe.getsockname()[1]
    yield number
    if server := servers.find_server(number):
        server.process().kill()


def test_a_server_from_start_to_stop(cli, logdir, home, port, monkeypatch):
    ms_log(logdir / "ms").scalar("loss", 1.0, 1)
    tf_log(logdir / "tf").scalar("loss", 1.0, 1)
    (logdir / "random.py").write_text("raise SystemExit('a training script, not the library')")
    monkeypatch.chdir(logdir)
    monkeypatch.delenv("PYTHONPATH", raising=False)
    url = f"http://127.0.0.1:{port}/"
    status, out, err = cli("start", "--port", port)
    assert (status, err) == (0, "")
    assert out.splitlines() == [
        f"Workspace: {home / 'mindinsight'}",
        f"Summary base dir: {logdir}",
        f"Web address: {url}#insight",
        "service start state: success",
    ]
    assert b"TensorBoard" in fetch(url)
    assert [run["name"] for run in loaded_runs(url)] == ["ms", "tf"]
    assert url in (home / "mindinsight" / "log" / f"insight.{port}.log").read_text()

    process = servers.find_server(port).process()
    assert {connection.laddr.ip for connection in process.net_connections()} == {"127.0.0.1"}
    assert (fetch(f"{url}data/runs"), process.children()) == (b"[]", []), "TensorBoard's loader ran"

    assert cli("start", "--port", port).status == 2
    status, _, err = cli("start", "--port", port, "--summary-base-dir=ms")
    assert status == 1
    assert f"already serves {logdir}" in err

    assert cli("stop", "--port", port) == (0, "Stop mindinsight service successfully\n", "")
    socket.create_server(("127.0.0.1", port)).close()
    assert not servers.state_file(port).exists()
    assert cli("stop", "--port", port).status == 1


def test_flags_and_a_start_after_a_crash(cli, tmp_path, port):
    flags = ["--port", port, "--summary-base-dir", tmp_path / "later"]
    assert cli("start", *flags).status == 0
    crashed = servers.find_server(port).process()
    crashed.kill()
    crashed.wait()

    flags += ["--url-path-prefix=team/a/", "--reload-interval=1", "--enable-debugger", "True"]
    status, out, err = cli("start", *flags, "--workspace", tmp_path / "work")
    url = f"http://127.0.0.1:{port}/team/a/"
    assert status == 0
    assert f"Web address: {url}#insight\n" in out
    assert "--enable-debugger is ignored" in err
    assert "does not exist yet" in err
    assert (tmp_path / "work" / "log" / f"insight.{port}.log").exists()
    ms_log(tmp_path / "later").scalar("loss", 1.0, 1)
    assert [run["name"] for run in eventually(lambda: loaded_runs(url))] == ["."]
    assert cli("stop", "--port", port).status == 0


def test_another_programs_port_is_an_error_and_is_left_alone(cli, logdir, port, monkeypatch):
    with socket.create_server(("127.0.0.1", port)):
        status, _, err = cli("start", "--port", port, "--summary-base-dir", logdir)
        assert status == 1
        assert f"Port {port} is not available (Address already in use)" in err

        # As if the port were taken between the check and the server's own attempt.
        monkeypatch.setattr(start, "_check_port", lambda port: None)
        status, out, err = cli("start", "--port", port, "--summary-base-dir", logdir)
        assert (status, out) == (1, "service start state: failed\n")
        assert "already in use" in err

        status, _, err = cli("stop", "--port", port)
        assert status == 1
        assert f"No mindinsight service found for port {port}" in err


def test_stop_trusts_no_stale_or_foreign_state(cli, port):
    waiting = [sys.executable, "-c", "input()", "--token=mine"]
    with subprocess.Popen(waiting, stdin=subprocess.PIPE) as bystander:
        server = servers.Server(port, bystander.pid, "mine", "/logs", "")
        state = servers.encode_state(server)
        servers.state_directory().mkdir(parents=True)
        for stale in [
            servers.encode_state(dataclasses.replace(server, token="an earlier process's")),
            servers.encode_state(dataclasses.replace(server, pid=-1)),
            state.replace(b'"version": 1', b'"version": 2'),
            state[:20],
            b"[]",
            b'{"version": 1}',
        ]:
            servers.state_file(port).write_bytes(stale)
            assert cli("stop", "--port", port).status == 1
            assert bystander.poll() is None
        servers.state_file(port).write_bytes(state)
        assert cli("stop", "--port", port).status == 0
        assert bystander.poll() is not None


@pytest.mark.parametrize(
    "flag",
    [
        "--port=0",
        "--port=65536",
        "--port=http",
        "--reload-interval=301",
        "--reload-interval=-1",
        "--url-path-prefix=/a/../b",
        "--url-path-prefix=/a b",
        f"--summary-base-dir={__file__}",
    ],
    ids=lambda flag: flag[:26],
)
def test_bad_values_exit_2(cli, port, flag):
    status, _, err = cli("start", "--port", port, flag)
    assert status == 2
    assert flag.partition("=")[0] in err.splitlines()[-1]


def test_an_unusable_workspace_is_named(cli, logdir, port):
    (logdir / "file").touch()
    status, _, err = cli("start", "--port", port, "--workspace", logdir / "file")
    assert status == 1
    assert "Choose another --workspace" in err
