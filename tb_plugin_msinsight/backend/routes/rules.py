"""Users' tag roles and thresholds."""

from dataclasses import asdict
from typing import Any

from werkzeug import Request, Response
from werkzeug.exceptions import MethodNotAllowed

from tb_plugin_msinsight.backend.analysis.findings.roles import role_of
from tb_plugin_msinsight.backend.analysis.findings.thresholds import tags_under
from tb_plugin_msinsight.backend.routes.edits import has_only, posted_change
from tb_plugin_msinsight.backend.routes.http import Handler, json_reply
from tb_plugin_msinsight.backend.store import LogDir
from tb_plugin_msinsight.backend.store.rules import RulesEdit
from tb_plugin_msinsight.formats.rules import parse_role, parse_threshold
from tb_plugin_msinsight.model import FormatError, InsightError
from tb_plugin_msinsight.model.phrases import say

_FIELDS = {"roles": dict, "set_thresholds": list, "remove_thresholds": list}


def rules(logs: LogDir, request: Request) -> Response:
    book = logs.rulebook
    if request.method == "POST":
        book.edit(_edit(posted_change(request, say("Rules"))))
    elif request.method not in ("GET", "HEAD"):
        raise MethodNotAllowed(description=say("Read rules with GET, and change them with POST."))
    sources = ("page", book.saved), ("file", book.written)
    tags = _scalar_tags(logs) if book.rules.thresholds else []
    thresholds = [
        {**asdict(each), "source": source, "tags": tags_under(each, tags)}
        for source, part in sources
        for each in part.thresholds
    ]
    return json_reply({"thresholds": thresholds})


def roles(logs: LogDir, _request: Request) -> Response:
    book = logs.rulebook
    chosen = dict(book.saved.roles)
    tags = [
        {"tag": tag, "recognised": role_of(tag, book.written), "chosen": chosen.get(tag)}
        for tag in _scalar_tags(logs)
    ]
    return json_reply({"tags": tags})


def _scalar_tags(logs: LogDir) -> list[str]:
    return sorted({tag for run in logs.runs.values() for tag in run.scalars})


def _edit(body: Any) -> RulesEdit:
    fits = has_only(body, _FIELDS)
    if not fits or not all(map(_names_a_threshold, body.get("remove_thresholds", ()))):
        raise InsightError(
            say(
                "A change is an object with any of roles (a role or null for each tag), "
                "set_thresholds (a list of thresholds) and remove_thresholds (a list of objects "
                "with tag and run)."
            )
        )
    try:
        return RulesEdit(
            {
                tag: None if role is None else parse_role(role)
                for tag, role in body.get("roles", {}).items()
            },
            [(each["tag"], each.get("run")) for each in body.get("remove_thresholds", ())],
            [parse_threshold(each) for each in body.get("set_thresholds", ())],
        )
    except FormatError as error:
        raise InsightError(say("Nothing was changed: {error}.", error=str(error))) from None


def _names_a_threshold(entry: object) -> bool:
    return (
        isinstance(entry, dict)
        and isinstance(entry.get("tag"), str)
        and isinstance(entry.get("run"), str | None)
    )


ROUTES: dict[str, Handler] = {"/api/rules": rules, "/api/rules/roles": roles}
