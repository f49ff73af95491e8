"""Notes, tags and stars: the only route that stores anything."""

import json
from typing import Any
from urllib.parse import urlsplit

from werkzeug import Request, Response
from werkzeug.exceptions import Forbidden, MethodNotAllowed, UnsupportedMediaType

from tb_plugin_msinsight.backend.routes.http import Handler, find_run, json_reply
from tb_plugin_msinsight.backend.store import LogDir
from tb_plugin_msinsight.backend.store.notes import Edit, Note, edit_note, read_notes
from tb_plugin_msinsight.model import InsightError

MAX_EDIT_BYTES = 256 << 10
_FIELDS = {"star": bool, "add_tags": list, "remove_tags": list, "text": str, "base": str}


def notes(logs: LogDir, request: Request) -> Response:
    if request.method == "POST":
        _refuse_other_origins(request)
        return json_reply(edit_note(find_run(logs, request).path, _edit(request)))
    if request.method not in ("GET", "HEAD"):
        raise MethodNotAllowed(description="Read notes with GET, and change one with POST.")
    runs = logs.runs
    found = zip(runs, read_notes([run.path for run in runs.values()]), strict=True)
    return json_reply({"notes": {name: note for name, note in found if note and note != Note()}})


def _refuse_other_origins(request: Request) -> None:
    """A browser says where a request comes from; a script says nothing, and is let in.

    `Sec-Fetch-Site` also holds behind a proxy that rewrites the host. And no other site can send
    JSON without a preflight, which is never granted.
    """
    site, origin = request.headers.get("Sec-Fetch-Site"), request.headers.get("Origin")
    hosts = request.host, request.headers.get("X-Forwarded-Host")
    if site != "same-origin" if site else origin and urlsplit(origin).netloc not in hosts:
        raise Forbidden("Notes can only be changed from Insight's own page.")
    if request.mimetype != "application/json":
        raise UnsupportedMediaType("Send the change as application/json.")


def _edit(request: Request) -> Edit:
    data = request.stream.read(MAX_EDIT_BYTES + 1)
    if len(data) > MAX_EDIT_BYTES:
        raise InsightError(f"The change is larger than {MAX_EDIT_BYTES >> 10} KiB; shorten it.")
    try:
        body: Any = json.loads(data)
        json.dumps(body, ensure_ascii=False).encode()
    except (ValueError, RecursionError):
        raise InsightError("The change is not valid JSON text.") from None
    fits = isinstance(body, dict) and all(type(v) is _FIELDS.get(k) for k, v in body.items())
    tags = [*body.get("add_tags", ()), *body.get("remove_tags", ())] if fits else []
    if not fits or not all(isinstance(tag, str) and tag for tag in tags):
        raise InsightError(
            "A change is an object with any of star (a boolean), add_tags and remove_tags "
            "(lists of names), and text and base (strings)."
        )
    return Edit(**body)


ROUTES: dict[str, Handler] = {"/api/notes": notes}
