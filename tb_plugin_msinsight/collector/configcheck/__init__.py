"""`ConfigChecker`: how a run was set up, in one zip, with the interface of msprobe's."""

import importlib
import json
import os
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any, ClassVar

from tb_plugin_msinsight.collector.configcheck.patches import Patches
from tb_plugin_msinsight.collector.configcheck.recorder import Recorder
from tb_plugin_msinsight.collector.notices import Notices
from tb_plugin_msinsight.collector.values import as_count, as_directory, framework_of
from tb_plugin_msinsight.model import InsightError

AnyPath = str | os.PathLike[str]

_FRAMEWORKS = {"torch": "pytorch", "mindspore": "mindspore"}


class ConfigChecker:
    """Writes the pack at once, and again at each of the model's first `steps` calls.

    After those, no hook or patch is left. `shell_path` lists launch scripts and YAML or JSON
    files. Without `fmk`, the framework is the model's.
    """

    _patches: ClassVar[Patches | None] = None
    _recorder: ClassVar[Recorder | None] = None

    def __init__(
        self,
        model: Any = None,
        shell_path: AnyPath | Iterable[AnyPath] | None = None,
        output_zip_path: AnyPath = "./config_check_pack.zip",
        fmk: str | None = None,
        *,
        steps: int = 3,
    ) -> None:
        steps = as_count(steps, "steps")
        scripts, path = _as_scripts(shell_path), _as_zip(output_zip_path)
        if isinstance(model, list | tuple) and len(model) == 1:
            model = model[0]
        fmk = fmk or _FRAMEWORKS.get(framework_of(model) or "") or _framework_in_use()
        framework = _load(fmk)
        if model is not None and not isinstance(model, framework.MODEL):
            raise TypeError(
                f"With fmk={fmk!r}, model must be a {framework.MODEL.__name__}, "
                f"not a {type(model).__name__}."
            )
        if earlier := ConfigChecker._recorder:
            earlier.close()
        patches = ConfigChecker._patches
        recorder = Recorder(fmk, framework, patches if patches and patches.active else None, path)
        ConfigChecker._recorder = recorder
        recorder.start(model, scripts, steps)

    @staticmethod
    def apply_patches(fmk: str | None = None) -> None:
        """Call it first in the script, to have seeds, random calls and arguments recorded."""
        framework = _load(fmk or _framework_in_use())
        if ConfigChecker._patches and ConfigChecker._patches.active:
            return
        if ConfigChecker._recorder:
            ConfigChecker.undo_patches()
        notices = Notices()
        ConfigChecker._patches = Patches(framework, notices)
        with notices.guard("random calls"):
            ConfigChecker._patches.apply()

    @staticmethod
    def undo_patches() -> None:
        """Completes the pack with what has been seen, and removes every hook and patch now."""
        for ending in (
            ConfigChecker._recorder and ConfigChecker._recorder.close,
            ConfigChecker._patches and ConfigChecker._patches.remove,
        ):
            if ending:
                ending()
        ConfigChecker._recorder = ConfigChecker._patches = None

    @staticmethod
    def compare(
        bench_zip_path: AnyPath, cmp_zip_path: AnyPath, output_path: AnyPath | None = None
    ) -> list[dict[str, Any]]:
        """The `config` list of `msinsight diff --json`, also written to `output_path`/result.json.

        The command runs in a process of its own: a training process never loads the backend.
        """
        packs = [os.path.abspath(os.path.expanduser(p)) for p in (bench_zip_path, cmp_zip_path)]
        directory = None if output_path is None else Path(as_directory(output_path, "output_path"))
        command = [sys.executable, "-m", "tb_plugin_msinsight", "diff", *packs, "--json"]
        done = subprocess.run(command, capture_output=True, check=False)
        if done.returncode not in (0, 1) or not done.stdout:
            raise InsightError(done.stderr.decode(errors="replace").strip())
        if directory:
            directory.mkdir(parents=True, exist_ok=True)
            (directory / "result.json").write_bytes(done.stdout)
        return list(json.loads(done.stdout)["config"])


def _framework_in_use() -> str:
    return next((fmk for module, fmk in _FRAMEWORKS.items() if module in sys.modules), "pytorch")


def _load(fmk: str) -> Any:
    if fmk not in _FRAMEWORKS.values():
        raise ValueError(f"fmk must be 'pytorch' or 'mindspore', not {fmk!r}.")
    return importlib.import_module(f"{__name__}.{fmk}")


def _as_scripts(given: AnyPath | Iterable[AnyPath] | None) -> list[Path]:
    listed = [given] if isinstance(given, str | os.PathLike) else given or ()
    paths = [Path(each).expanduser() for each in listed]
    for path in paths:
        if not path.is_file():
            raise FileNotFoundError(f"shell_path must list files, but {path} is none.")
    return paths


def _as_zip(given: AnyPath) -> Path:
    path = Path(given).expanduser()
    if path.suffix.lower() != ".zip" or path.is_dir():
        raise ValueError(f"output_zip_path must name a file that ends in .zip, not {str(path)!r}.")
    return Path(as_directory(os.path.dirname(given) or ".", "output_zip_path's folder"), path.name)
