"""Puts a report's data, script and styles into one HTML file."""

import base64
import hashlib
import html
import re
from pathlib import Path

from tb_plugin_msinsight.backend.report.contents import Report
from tb_plugin_msinsight.model import NotFoundError

_BUNDLE = Path(__file__).parents[2] / "static"

_PAGE = """<!doctype html>
<html lang="{language}">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title} · Insight</title>
<link rel="icon" href="data:,">
<style>{styles}</style>
</head>
<body>
<noscript>This report draws its charts with JavaScript. Save it and open it in a browser.</noscript>
<script type="application/json" id="report-data">{data}</script>
<script type="module">{script}</script>
<template id="licences">{licences}</template>
</body>
</html>
"""


def render(report: Report, language: str) -> bytes:
    # Inside a script, only these can change where the parser takes it to end.
    script = re.sub(r"<(?=!--|/script)", r"\\x3c", _built("report.js"), flags=re.IGNORECASE)
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    licences = _BUNDLE / "THIRD_PARTY_LICENSES.txt"
    return _PAGE.format(
        language=language,
        policy=f"default-src 'none'; script-src 'sha256-{digest}'; "
        "style-src 'unsafe-inline'; img-src data:",
        title=html.escape(report.title),
        styles=_built("report.css"),
        data=report.json.replace("<", "\\u003c"),
        script=script,
        licences=html.escape(licences.read_text(encoding="utf-8")) if licences.exists() else "",
    ).encode(errors="replace")


def _built(name: str) -> str:
    try:
        return (_BUNDLE / name).read_text(encoding="utf-8")
    except FileNotFoundError:
        raise NotFoundError(
            f"Insight's page has no file {name!r}. In a checkout, build it with `npm run build`."
        ) from None
