"""What every route shares: reading the request, finding its subject and encoding the reply."""

import math
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextvars import ContextVar
from functools import partial
from operator import attrgetter
from typing import Any, TypeVar
from urllib.parse import quote

from werkzeug import Request, Response

from tb_plugin_msinsight.backend.store import LogDir, Run
from tb_plugin_msinsight.backend.translation import ENGLISH, translate_all
from tb_plugin_msinsight.formats.jsontext import encode_json
from tb_plugin_msinsight.model import InsightError, NotFoundError
from tb_plugin_msinsight.model.phrases import say

Handler = Callable[[LogDir, Request], Response]
"""A route. An InsightError that it raises becomes `{"error": message}` with a 4xx status."""

T = TypeVar("T")
Number = TypeVar("Number", int, float)

SAFE_HEADERS = {"X-Content-Type-Options": "nosniff", "Cache-Control": "no-cache"}

reply_language: ContextVar[str] = ContextVar("reply_language", default=ENGLISH)
"""What the request that is being answered asked for with `lang`."""


def text_arg(request: Request, name: str) -> str:
    value = request.args.get(name)
    if value is None:
        raise InsightError(
            say("The parameter '{name}' is missing; add it to the address.", name=name)
        )
    return value


def number_arg(
    request: Request,
    name: str,
    kind: type[Number],
    *,
    low: float = -math.inf,
    high: float = math.inf,
) -> Number | None:
    """An optional number from `low` to `high`. An empty parameter counts as absent."""
    text = request.args.get(name, "")
    if not text:
        return None
    try:
        value = kind(text)
    except ValueError:
        expected = say("a whole number") if kind is int else say("a number")
        raise InsightError(
            say(
                "The parameter '{name}' must be {expected}, not {text!r}.",
                name=name,
                expected=expected,
                text=text,
            )
        ) from None
    if not low <= value <= high:
        raise InsightError(
            say(
                "The parameter '{name}' must lie from {low} to {high}, not {text!r}.",
                name=name,
                low=low,
                high=high,
                text=text,
            )
        )
    return value


def choice_arg(request: Request, name: str, choices: Collection[str], default: str = "") -> str:
    value = request.args.get(name)
    if value and value not in choices:
        raise InsightError(
            say(
                "The parameter '{name}' must be one of {choices}.",
                name=name,
                choices=", ".join(choices),
            )
        )
    return value or default


def sorted_rows(rows: Sequence[T], sort: str) -> list[T]:
    """By the attribute `sort`, descending after a `-`. Rows where it is None come last."""
    value = attrgetter(sort.removeprefix("-"))
    known = sorted((r for r in rows if value(r) is not None), key=value, reverse=sort[0] == "-")
    return [*known, *(row for row in rows if value(row) is None)]


def no_such_run(name: str) -> NotFoundError:
    return NotFoundError(say("There is no run {name!r}; api/runs lists the runs.", name=name))


def find_run(logs: LogDir, request: Request, argument: str = "run") -> Run:
    name = text_arg(request, argument)
    run = logs.runs.get(name)
    if run is None:
        raise no_such_run(name)
    return run


def find_tag(tags: Mapping[str, T], request: Request) -> T:
    tag = text_arg(request, "tag")
    found = tags.get(tag)
    if found is None:
        raise NotFoundError(
            say("The run has no such tag as {tag!r}; api/runs lists its tags.", tag=tag)
        )
    return found


def encode_reply(body: Any) -> str:
    """JSON, with its phrases in the language of the request."""
    language = reply_language.get()
    reword = None if language == ENGLISH else partial(translate_all, language=language)
    return encode_json(body, reword=reword)


def json_reply(body: Any, status: int = 200) -> Response:
    return Response(encode_reply(body), status, SAFE_HEADERS, content_type="application/json")


def download(body: bytes | Iterable[bytes], filename: str, content_type: str) -> Response:
    """An attachment. `filename` may hold users' text: it cannot name a folder or end the header."""
    name = re.sub(r'[\x00-\x1f\x7f/\\:*?"<>|]', "_", filename).lstrip(". ")[-150:]
    plain = re.sub(r"[^A-Za-z0-9._-]", "_", name)
    disposition = f"attachment; filename=\"{plain}\"; filename*=UTF-8''{quote(name, safe='')}"
    headers = {**SAFE_HEADERS, "Content-Disposition": disposition}
    return Response(body, headers=headers, content_type=content_type)
