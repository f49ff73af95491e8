"""What all commands share: usage, pipes, signals and terminals."""

import os
import pty
import signal
import subprocess
import sys
from contextlib import suppress

import pytest

from tb_plugin_msinsight import __version__
from tb_plugin_msinsight.cli.main import COMMANDS
from tests.support.logs import ms_log

MSINSIGHT = [sys.executable, "-m", "tb_plugin_msinsight"]


@pytest.fixture
def long_export(logdir):
    """An export that has filled its pipe and waits for the reader."""
    ms_log(logdir).scalars("loss", range(10_000), [0.1] * 10_000)
    command = [*MSINSIGHT, "export", logdir]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"run,tag,step,wall_time,value\n"
        yield process


def on_a_terminal(*argv):
    reader, writer = pty.openpty()
    shown = b""
    with subprocess.Popen([*MSINSIGHT, *argv], stdout=writer, stderr=writer):
        os.close(writer)
        with suppress(OSError):  # How Linux says that the other end is closed.
            while chunk := os.read(reader, 4096):
                shown += chunk
    os.close(reader)
    return shown.decode()


def test_version_imports_no_command_and_no_numpy():
    command = [sys.executable, "-X", "importtime", *MSINSIGHT[1:], "--version"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert done.stdout == f"msinsight {__version__}\n"
    assert "cli.main" in done.stderr
    assert "numpy" not in done.stderr


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help(cli, command):
    status, out, _ = cli(command, "--help")
    assert status == 0
    assert out.startswith(f"usage: msinsight {command}")


@pytest.mark.parametrize("argv", [[], ["fly"], ["runs"], ["runs", ".", "--\x1b[2J"]])
def test_bad_usage_exits_2(cli, argv):
    status, out, err = cli(*argv)
    assert (status, out) == (2, "")
    assert "usage:" in err
    assert "\x1b[2J" not in err


def test_no_command_lists_the_commands(cli):
    assert all(command in cli().err for command in COMMANDS)


def test_a_closed_pipe_ends_quietly(long_export):
    long_export.stdout.close()
    assert (long_export.stderr.read(), long_export.wait()) == (b"", 141)


def test_ctrl_c_ends_without_a_traceback(long_export):
    long_export.send_signal(signal.SIGINT)
    assert (long_export.communicate()[1], long_export.wait()) == (b"Interrupted.\n", 130)


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_disk_behind_stdout_is_an_error(logdir):
    with open("/dev/full", "wb") as full:
        command = [*MSINSIGHT, "export", logdir]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True, check=False)
    assert done.returncode == 2
    assert done.stderr.endswith("standard output: No space left on device.\n")


def test_an_ascii_terminal_gets_escapes_and_csv_stays_utf8(logdir):
    ms_log(logdir / "训练").scalar("损失", 1.0, 1)
    ascii_only = {**os.environ, "PYTHONIOENCODING": "ascii"}
    assert rb"\u8bad\u7ec3" in subprocess.check_output([*MSINSIGHT, "runs", logdir], env=ascii_only)
    table = subprocess.check_output([*MSINSIGHT, "export", logdir], env=ascii_only)
    assert "训练,损失,1," in table.decode()


@pytest.mark.parametrize("command", ["runs", "export"])
def test_a_terminal_shows_progress_and_no_control_characters(logdir, command):
    ms_log(logdir / "a\x1b[2Jb").scalar("bell\a", 1.0, 1)
    shown = on_a_terminal(command, logdir)
    assert "\rReading" in shown
    assert r"a\x1b[2Jb" in shown
    assert not {"\x1b", "\a"} & set(shown)
