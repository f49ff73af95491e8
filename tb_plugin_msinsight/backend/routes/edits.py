"""What the routes that store something share."""

import json
from collections.abc import Mapping
from typing import Any

from werkzeug import Request
from werkzeug.exceptions import Forbidden, UnsupportedMediaType

from tb_plugin_msinsight.model import InsightError
from tb_plugin_msinsight.model.phrases import say

MAX_EDIT_BYTES = 256 << 10


def posted_change(request: Request, subject: str) -> Any:
    """The JSON that Insight's own page, or a script, sent to change `subject`."""
    _refuse_other_origins(request, subject)
    data = request.stream.read(MAX_EDIT_BYTES + 1)
    if len(data) > MAX_EDIT_BYTES:
        raise InsightError(
            say("The change is larger than {limit} KiB; shorten it.", limit=MAX_EDIT_BYTES >> 10)
        )
    try:
        body = json.loads(data)
        json.dumps(body, ensure_ascii=False).encode()
    except (ValueError, RecursionError):
        raise InsightError(say("The change is not valid JSON text.")) from None
    return body


def has_only(body: object, fields: Mapping[str, type]) -> bool:
    """Whether it is an object of some of these fields, each of exactly its type."""
    return isinstance(body, dict) and all(type(v) is fields.get(k) for k, v in body.items())


def _refuse_other_origins(request: Request, subject: str) -> None:
    """A browser says where a request comes from; a script says nothing, and is let in.

    `Sec-Fetch-Site` also holds behind a proxy that rewrites the host. And no other site can send
    JSON without a preflight, which is never granted.
    """
    site, origin = request.headers.get("Sec-Fetch-Site"), request.headers.get("Origin")
    hosts = request.host, request.headers.get("X-Forwarded-Host")
    if site != "same-origin" if site else origin and origin.partition("://")[2] not in hosts:
        raise Forbidden(
            say("{subject} can only be changed from Insight's own page.", subject=subject)
        )
    if request.mimetype != "application/json":
        raise UnsupportedMediaType(say("Send the change as application/json."))
