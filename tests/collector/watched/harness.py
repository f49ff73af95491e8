"""Runs a script's `check_*` functions in one process, since importing a framework is slow."""

import json
import logging
import runpy
import sys
import traceback
from pathlib import Path
from unittest import mock

import pytest

from tb_plugin_msinsight import open_logdir

notices = []


class _Keep(logging.Handler):
    def emit(self, record):
        notices.append(record.getMessage())


def read(logdir, name="."):
    logs = open_logdir(logdir)
    assert not logs.problems
    return logs.runs[name]


def steps(run, tag):
    return run.scalars[tag].steps.tolist()


def values(run, tag):
    return run.scalars[tag].values.tolist()


def run_example(name, logdir):
    with mock.patch.object(sys, "argv", [name, str(logdir)]):
        runpy.run_path(str(Path(__file__).parents[3] / "examples" / name))
    return read(logdir)


def main(scope):
    """A notice that a check leaves in `notices` fails it, so nothing is swallowed unseen."""
    logging.getLogger("tb_plugin_msinsight").addHandler(_Keep())
    root, chosen, failures = Path(sys.argv[1]), sys.argv[2:], {}
    for name in chosen or [name for name in scope if name.startswith("check_")]:
        notices.clear()
        try:
            scope[name](root / name)
            assert not notices
            failures[name] = None
        except (Exception, pytest.fail.Exception):  # noqa: BLE001 - reported by the check's test
            failures[name] = f"{traceback.format_exc()}{notices}"
    (root / "failures.json").write_text(json.dumps(failures))
