"""What stands in for the routes, and for the page, when Insight cannot start."""

import json

from werkzeug import Request, Response

from tb_plugin_msinsight.backend.translation import LANGUAGES, language_of, translate
from tb_plugin_msinsight.model.phrases import Phrase, say

_PAGE = """export function render() {
  for (const [lang, textContent] of Object.entries(%s)) {
    const line = Object.assign(document.createElement("p"), { lang, textContent, role: "alert" });
    line.style.cssText = "margin:0;padding:16px;font:15px sans-serif;color:#222;background:#fee";
    document.body.append(line);
  }
}
"""


def reason_for(error: Exception) -> Phrase:
    return say(
        "Insight could not start ({error}). Reinstall it, and run `pip check`.", error=repr(error)
    )


def refuse(reason: Phrase, request: Request) -> Response:
    """The page that would choose a language is not there, so its stand-in speaks them all."""
    headers = {"X-Content-Type-Options": "nosniff"}
    wordings = {language: translate(reason, language) for language in LANGUAGES}
    if request.path.endswith("/index.js"):
        return Response(_PAGE % json.dumps(wordings), 200, headers, mimetype="text/javascript")
    error = wordings[language_of(request.args.get("lang", ""))]
    return Response(json.dumps({"error": error}), 500, headers, mimetype="application/json")
