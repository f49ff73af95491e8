"""The table of contents of a log directory, for the command line and the page alike."""

from typing import Any
from weakref import WeakKeyDictionary

from tb_plugin_msinsight.backend.store.logdir import LogDir
from tb_plugin_msinsight.backend.store.run import Run
from tb_plugin_msinsight.model import Kind
from tb_plugin_msinsight.model.tags import loss_tag

TAG_KINDS = ("scalars", "histograms", "images", "tensors", "texts")

_described: WeakKeyDictionary[Run, tuple[int, dict[str, Any]]] = WeakKeyDictionary()


def describe(logs: LogDir) -> dict[str, Any]:
    return {
        "runs": [describe_run(run) for run in logs.runs.values()],
        "problems": [dict(vars(problem)) for problem in logs.problems],
    }


def describe_run(run: Run) -> dict[str, Any]:
    """Costs nothing for a run that has not changed since it was last described."""
    version = run.version
    known = _described.get(run)
    if known is None or known[0] != version:
        kinds, before = run.kinds, known[1] if known else {}
        tags = {name: list(getattr(run, name)) if Kind(name) in kinds else [] for name in TAG_KINDS}
        is_same = tags["scalars"] == before.get("scalars")
        description = {
            "name": run.name,
            **tags,
            "kinds": [kind.value for kind in Kind if kind in kinds],
            "last_step": run.last_step,
            "created": run.created,
            "last_update": run.last_update,
            "loss_tag": before["loss_tag"] if is_same else loss_tag(tags["scalars"]),
        }
        known = _described[run] = version, description
    return dict(known[1])
