"""Finds passwords, tokens and keys, by their names and by their looks, and masks them."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from tb_plugin_msinsight.model.setup import MASK, Setting

Sealer = Callable[[str], tuple[str, str] | None]
"""Gives a secret's `Setting.seal`."""

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_ALWAYS = re.compile(
    r"passw(?:or)?d|passphrase|secret(?!ar)|credential|"
    r"(?:api|access|private|auth) ?(?:key|token)\b|"
    r"authorization|cookie\b|webhook|\bcreds?\b|\bbearer\b|\bjwt\b|connection string|"
    r"\b(?:auth|pat|ak|sk|dsn|sas|pw|psk)$|. pwd$"
)
_PLACE = re.compile(r" (?:file|path|dir|sock|helper|env|name|timeout|len|length|size)$")
_OF_MODELS = re.compile(
    r"\b(?:[be]os|eo[dt]|pad|unk|mask|sep|cls|class|special|start|end|stop|image|video|audio|next|"
    r"first|last|new|per|max|min|num|n|dim|ids?|index|limit|budget|count|type|drop|dropout|level|"
    r"loss|mixer|dispatcher|embedding|pattern|placeholder|forward|backward|single|multi|low|high)\b"
)
_OF_LOCKS = re.compile(
    r"\b(?:api|access|private|priv|licen[cs]e|ssh|auth|encrypt(?:ion)?|signing|master|account|app|"
    r"client|service|subscription|deploy|session|wandb|openai|aws|hf|hub|comet)\b"
)
_HARMLESS = {"", "true", "false", "none", "null", "yes", "no", "on", "off", "0", "1", MASK}
_RANDOM = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[\w+/=-]{16,}")
_SHAPES = re.compile(
    r"-----BEGIN [A-Z ]*PRIVATE KEY[\s\S]*?(?:-----END [A-Z ]*-----|\Z)|(?<![A-Za-z0-9])(?:"
    r"(?:gh[pousr]|hf|npm|[sr]k_live|[sr]k_test|gsk)_[A-Za-z0-9]{16,}|"
    r"(?:github_pat_|glpat-|pypi-Ag|sk-|xox[a-z]-|wandb_v1_|AIza|ya29\.)[\w-]{16,}|"
    r"(?:AKIA|ASIA)[A-Z0-9]{16}|(?<![_-])eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)|"
    r"(?<=hooks\.slack\.com/services/)[\w/]+|(?<=/api/webhooks/)[\w/-]+"
)
_AFTER_A_LEAD = re.compile(
    r"(://[^\s/:@]{0,200}:)(?!\d+/)[^\s'\"]{1,500}(?=@)|(://)(?!git@)[^\s/:@]{1,500}(?=:?@)|"
    r"(\b(?:Bearer|Authorization: ?(?:Basic|[Tt]oken)) +)[\w.~+/=-]{6,}|"
    r"([?&](?:sig|key|[\w-]{0,20}[Ss]ignature)=)[^\s&'\"]+|"
    r"((?:\s-u|--user)[ =]['\"]?[^\s:]{1,99}:)[^\s'\"]+|"
    r"(\b(?:wandb login|sshpass -p) +)[^\s-]\S*|(\blogin\((?:\w+=)?['\"])[^'\"]+"
)
_NAMED = re.compile(
    r"(?<![\w.-])(?:(--?[A-Za-z][\w.-]{0,80})(?:['\"], *|\s+)(?!-)|"
    r"([\w.-]{2,80})['\"]?\]? *[=:] *|(?<=['\"])([\w-]{2,80})['\"], *(?=['\"]))"
)
_VALUE = re.compile(r"\"((?:\\.|[^\"\\])*)\"?|'([^']*)'?|([^\s'\"]+)")
_SHORTEST_SOUGHT = 6
_JUDGED = 100


def is_secret(name: str, value: str) -> bool:
    """Whether the name says that the whole value is one: `HF_TOKEN` does, `eos_token` does not."""
    if value.strip().lower() in _HARMLESS:
        return False
    words = " ".join(_WORD.findall(name)).lower()
    if _PLACE.search(words):
        return False
    if _ALWAYS.search(words) or name in ("Pwd", "pwd"):
        return True
    leaf = " ".join(_WORD.findall(name.rpartition(".")[2])).lower()
    if re.search(r"token\b|\bpass$", leaf):
        is_figure = "pass" not in leaf and re.fullmatch(r"[\d.e-]{1,5}", value)
        guards = _OF_LOCKS.search(leaf) and leaf.endswith("token")
        return bool(guards) or not (_OF_MODELS.search(leaf) or is_figure)
    if re.search(r"\b(?:keys?|tokens)\b", leaf):
        in_capitals = name.isupper() and leaf.endswith("key") and not _OF_MODELS.search(leaf)
        locks = _OF_LOCKS.search(words) and not _OF_MODELS.search(leaf)
        return bool(in_capitals or locks or _RANDOM.fullmatch(value))
    return False


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


class Redactor:
    """Masks secrets. Those among `known` are also found where another value repeats them."""

    def __init__(self, *known: Mapping[str, Any], seal: Sealer = lambda _: None) -> None:
        self._seal = seal
        found = set()
        for name, value in (item for values in known for item in values.items()):
            text = as_text(value)
            spans = [(0, len(text))] if is_secret(name, text) else _spans(text)
            found |= {text[start:end] for start, end in spans if end - start >= _SHORTEST_SOUGHT}
        self._known = sorted(found - {MASK}, key=len, reverse=True)

    def text(self, text: str) -> str:
        """Free text, such as a command or a line of source."""
        pieces, done = [], 0
        for start, end in sorted(_spans(text)):
            if start >= done:
                pieces += [text[done:start], MASK]
            done = max(done, end)
        text = "".join([*pieces, text[done:]])
        for secret in self._known:
            text = text.replace(secret, MASK)
        return text

    def setting(self, name: str, value: Any) -> Setting:
        text = as_text(value)
        shown = MASK if is_secret(name, text) else self.text(text)
        return Setting(shown, MASK in shown, self._seal(text) if shown != text else None)

    def settings(self, values: Mapping[str, Any]) -> dict[str, Setting]:
        return {self.text(name): self.setting(name, value) for name, value in values.items()}


def _spans(text: str) -> Iterator[tuple[int, int]]:
    for found in _SHAPES.finditer(text):
        yield found.span()
    for found in _AFTER_A_LEAD.finditer(text):
        yield found.end(found.lastindex or 0), found.end()
    done = 0
    for found in _NAMED.finditer(text):
        name, start = found[found.lastindex or 0], found.end()
        # A value is judged by its beginning and passed once, which keeps long texts linear.
        if start >= done and (value := _VALUE.match(text, start, start + _JUDGED)):
            beginning = value[value.lastindex or 0].rstrip(",)}")
            if is_secret(name, beginning) and (value := _VALUE.match(text, start)):
                done = value.end()
                yield value.span(value.lastindex or 0)
