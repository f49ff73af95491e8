"""Runs a user's regular expression over many names, within a time limit."""

import math
import re
import time
from collections.abc import Sequence

import numpy as np
import regex
from numpy.typing import NDArray

from tb_plugin_msinsight.model import InsightError
from tb_plugin_msinsight.model.phrases import say

_SECONDS_IN_ALL, _SECONDS_PER_CALL = 5.0, 0.5
_MAX_REPEATS = 10_000
"""Compiling unrolls counted repeats, and no timeout covers that."""
_BATCH = 1000
_STAYS_IN_A_LINE = re.compile(
    r"(?:[^\\\[(\x00-\x1f]|\\[dwb!-/:-@\[-`{-~]|\[(?![\^:])|\((?![?*])|\(\?:)*"
)
"""Syntax that can neither match a line break nor see past one."""
_TOO_SLOW = say("The regular expression takes too long; simplify it, above all repeats of repeats.")


class Pattern:
    """Ignores case. Its clock starts when it is made; a bad or slow one raises InsightError."""

    def __init__(self, text: str) -> None:
        self._single = _compile(text)
        # A call with a timeout costs more than most matches, so names share one where they can.
        self._lines = _compile(f"(?m)(?:{text}).*") if _STAYS_IN_A_LINE.fullmatch(text) else None
        self._deadline = time.monotonic() + _SECONDS_IN_ALL

    def matches(self, names: Sequence[str]) -> NDArray[np.bool_]:
        found = np.zeros(len(names), np.bool_)
        try:
            for start in range(0, len(names), _BATCH):
                found[start:][self._positions(names[start : start + _BATCH])] = True
        except (TimeoutError, MemoryError):
            raise InsightError(_TOO_SLOW) from None
        return found

    def _positions(self, names: Sequence[str]) -> NDArray[np.intp]:
        # concurrent=False: giving up the interpreter's lock at each match would cost more still.
        text = "\n".join(names)
        if self._lines and text.count("\n") == len(names) - 1:
            hits = self._lines.finditer(text, concurrent=False, timeout=self._allowance())
            ends = np.cumsum([len(name) + 1 for name in names])
            return ends.searchsorted([hit.start() for hit in hits], side="right")
        search = self._single.search
        return np.flatnonzero(
            [bool(search(n, None, None, False, False, self._allowance())) for n in names]
        )

    def _allowance(self) -> float:
        if time.monotonic() > self._deadline:
            raise TimeoutError
        return _SECONDS_PER_CALL


def _compile(pattern: str) -> "regex.Pattern[str]":
    counts = re.findall(r"\{(\d+)", re.sub(r"\s|#.*\n", "", pattern))
    if math.prod(max(int(count), 1) for count in counts) > _MAX_REPEATS:
        raise InsightError(
            say("The regular expression repeats too often; use + in place of {{n}}.")
        )
    try:
        return regex.compile(pattern, regex.IGNORECASE, cache_pattern=False)
    except (regex.error, RecursionError, OverflowError, ValueError, KeyError) as error:
        raise InsightError(
            say(
                "This is not a valid regular expression ({error}). Put \\ before a character to "
                "match it as it is.",
                error=str(error),
            )
        ) from None
