from typing import NamedTuple

import pytest

from tb_plugin_msinsight.cli.main import main


class Result(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """Keeps workspaces and state files out of the real home directory."""
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("XDG_STATE_HOME", str(folder / "state"))
    monkeypatch.delenv("MSINSIGHT_DATA_DIR", raising=False)
    return folder


@pytest.fixture
def cli(capsys):
    """Runs a command in this process."""

    def run(*argv):
        try:
            status = main([str(argument) for argument in argv])
        except SystemExit as request:
            status = request.code
        return Result(status, *capsys.readouterr())

    return run


@pytest.fixture
def logdir(tmp_path):
    (tmp_path / "logs").mkdir()
    return tmp_path / "logs"
