"""Takes out of a report what should not travel with it: secrets and absolute paths."""

import os
import re
from functools import lru_cache
from typing import Any

from tb_plugin_msinsight.backend.analysis.findings.neighbours import Quote
from tb_plugin_msinsight.backend.store import LogDir
from tb_plugin_msinsight.backend.store.places import printable
from tb_plugin_msinsight.backend.store.sweep import read_sweep
from tb_plugin_msinsight.formats.files import isfile, realpath
from tb_plugin_msinsight.formats.secrets import Redactor, as_text, is_secret
from tb_plugin_msinsight.model.phrases import Phrase
from tb_plugin_msinsight.model.setup import MASK

LONGEST_VALUE = 200
_LONGEST_TEXT = 1500
_OUR_WORDS = {"kind", "severity", "status", "key"}
"""Fields that the page acts on, and that hold nothing of a user's."""

_START = r"(?:file://|(?<![\w/.…)\]*<}]))(?:[A-Za-z]:(?!//)[\\/]+|\\{2,}|~[\w.-]*/|/(?![/\s]))"
_NAME = r"[^\s\\/'\"`,;:()\[\]{}<>|，。；：（）“”]+"
_PATH = re.compile(rf"{_START}(?:{_NAME}(?: (?![-~]){_NAME})?[\\/]+)+(?:{_NAME})?|~/{_NAME}")
_ONE_PATH = re.compile(rf"{_START}(?!.* [-/])[^\n,;:]*[\\/][^\n,;:]*")
_HOMES = {"home", "Users"}
_USUAL_ROOTS = {*_HOMES, "root", "mnt", "scratch", "workspace", "data", "nfs", "gpfs", "lustre"}


class Censor:
    """Knows the secrets of all runs, so that one is found wherever it is repeated."""

    def __init__(self, logs: LogDir) -> None:
        runs = logs.runs.values()
        settings = [*(run.hparams for run in runs), *(t.hparams for t in read_sweep(logs).trials)]
        pairs = {(name, as_text(value)) for each in settings for name, value in each.items()}
        self._redactor = Redactor(*({name: text} for name, text in pairs))
        places = {place for root in logs.roots for place in _places(root.location)}
        roots = "|".join(map(re.escape, sorted(places, key=len, reverse=True)))
        self._root = re.compile(rf"(?<![\w/.])(?:{roots})(?:([\\/])|(?![\w.-]))")
        tags = (tag for run in runs for tag in (*run.scalars, *run.histograms))
        self._tags = {tag for tag in tags if tag.startswith("/") and not _is_on_a_disk(tag)}
        self.text = lru_cache(maxsize=4096)(self._text)

    def setting(self, name: str, value: Any) -> str:
        text = as_text(value)
        return MASK if is_secret(name, text) else self._value(text)

    def quoting(self, message: Any) -> Any:
        """The settings that a finding quotes may hold paths, and other runs' secrets."""
        if isinstance(message, Quote):
            return Quote(self._value(message))
        if not isinstance(message, Phrase):
            return message
        return message.with_values({k: self.quoting(v) for k, v in message.values.items()})

    def everything(self, plain: Any) -> Any:
        """Every string among nested dicts and lists."""
        if isinstance(plain, str):
            return self.text(plain)
        if isinstance(plain, dict):
            return {k: v if k in _OUR_WORDS else self.everything(v) for k, v in plain.items()}
        if isinstance(plain, list | tuple):
            return [self.everything(item) for item in plain]
        return plain

    def _value(self, text: str) -> str:
        text = self._relative(self._redactor.text(text))
        shown = _last_part(text) if _ONE_PATH.fullmatch(text) else self.text(text)
        return _clipped(shown, LONGEST_VALUE)

    def _text(self, text: str) -> str:
        text = _PATH.sub(self._shortened, self._relative(self._redactor.text(text)))
        return _clipped(text, _LONGEST_TEXT)

    def _relative(self, text: str) -> str:
        return self._root.sub(lambda found: "" if found[1] else ".", text)

    def _shortened(self, path: re.Match[str]) -> str:
        return path[0] if path[0].rstrip(".") in self._tags else _last_part(path[0])


def _places(location: str) -> set[str]:
    places = {location, realpath(location)}
    return {printable(os.path.dirname(p) if isfile(p) else p) for p in places}


def _is_on_a_disk(tag: str) -> bool:
    """`/train/loss` is only a name; `/home/me/set.csv/loss` was made from a path."""
    first = tag.split("/")[1]
    return first in _USUAL_ROOTS or os.path.isdir(f"/{first}")


def _last_part(path: str) -> str:
    *before, last = re.split(r"[\\/]+", path.rstrip("\\/"))
    return "~" if before and before[-1] in _HOMES else f"…/{last}"


def _clipped(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"
