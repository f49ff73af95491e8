"""Notes, tags and stars."""

from typing import Any

from werkzeug import Request, Response
from werkzeug.exceptions import MethodNotAllowed

from tb_plugin_msinsight.backend.routes.edits import MAX_EDIT_BYTES as MAX_EDIT_BYTES
from tb_plugin_msinsight.backend.routes.edits import has_only, posted_change
from tb_plugin_msinsight.backend.routes.http import Handler, find_run, json_reply
from tb_plugin_msinsight.backend.store import LogDir
from tb_plugin_msinsight.backend.store.notes import Edit, Note, edit_note, read_notes
from tb_plugin_msinsight.model import InsightError
from tb_plugin_msinsight.model.phrases import say

_FIELDS = {"star": bool, "add_tags": list, "remove_tags": list, "text": str, "base": str}


def notes(logs: LogDir, request: Request) -> Response:
    if request.method == "POST":
        body = posted_change(request, say("Notes"))
        return json_reply(edit_note(find_run(logs, request).path, _edit(body)))
    if request.method not in ("GET", "HEAD"):
        raise MethodNotAllowed(description=say("Read notes with GET, and change one with POST."))
    runs = logs.runs
    found = zip(runs, read_notes([run.path for run in runs.values()]), strict=True)
    return json_reply({"notes": {name: note for name, note in found if note and note != Note()}})


def _edit(body: Any) -> Edit:
    fits = has_only(body, _FIELDS)
    tags = [*body.get("add_tags", ()), *body.get("remove_tags", ())] if fits else []
    if not fits or not all(isinstance(tag, str) and tag for tag in tags):
        raise InsightError(
            say(
                "A change is an object with any of star (a boolean), add_tags and remove_tags "
                "(lists of names), and text and base (strings)."
            )
        )
    return Edit(**body)


ROUTES: dict[str, Handler] = {"/api/notes": notes}
