"""The server's sentences in the page's language.

A language is a folder of JSON files beside this one. Each maps English `say` templates to
templates with the same fields.
"""

import functools
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tb_plugin_msinsight.backend.translation.spacing import fill
from tb_plugin_msinsight.model import InsightError, Problem
from tb_plugin_msinsight.model.phrases import Phrase

ENGLISH = "en"
LANGUAGES = (ENGLISH, "zh")

_MAY_HOLD_PHRASES = {Phrase, dict, list, tuple}


def language_of(tag: str) -> str:
    """The language for a tag such as `zh-CN`. English stands in for those that are not offered."""
    primary = tag.strip().lower().replace("_", "-").partition("-")[0]
    return primary if primary in LANGUAGES else ENGLISH


def catalogue_files(language: str) -> list[Path]:
    return sorted((Path(__file__).parent / language).glob("*.json"))


@functools.cache
def catalogue(language: str) -> Mapping[str, str]:
    merged: dict[str, str] = {}
    for path in catalogue_files(language):
        merged |= json.loads(path.read_bytes())
    return merged


def translate(phrase: Phrase, language: str) -> str:
    """A template that the catalogue lacks, or whose translation cannot be filled, stays English."""
    values = {name: _value(value, language) for name, value in phrase.values.items()}
    try:
        return fill(catalogue(language).get(phrase.template, phrase.template), values)
    except (LookupError, ValueError, AttributeError, TypeError):
        return phrase


def translate_all(plain: Any, language: str) -> Any:
    """Every phrase among nested dicts and lists. Keys and other strings are names, and stay."""
    if isinstance(plain, Phrase):
        return translate(plain, language)
    if isinstance(plain, dict):
        return {key: translate_all(item, language) for key, item in plain.items()}
    if isinstance(plain, list | tuple) and not _MAY_HOLD_PHRASES.isdisjoint(map(type, plain)):
        return [translate_all(item, language) for item in plain]
    return plain


def _value(value: Any, language: str) -> Any:
    if isinstance(value, InsightError | Problem):
        value = str(value)
    return translate(value, language) if isinstance(value, Phrase) else value
