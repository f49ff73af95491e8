"""Replies in the language that the request names."""

import json

import pytest
from werkzeug import Client

from tb_plugin_msinsight.backend import translation
from tb_plugin_msinsight.backend.analysis.precision.tolerances import parse_tolerances
from tb_plugin_msinsight.backend.analysis.slicing import parse_slice
from tb_plugin_msinsight.backend.routes import applications, runs
from tb_plugin_msinsight.backend.routes.http import json_reply
from tb_plugin_msinsight.backend.store import LogDir
from tb_plugin_msinsight.backend.translation.spacing import fill
from tb_plugin_msinsight.model import InsightError, NotFoundError, Problem
from tb_plugin_msinsight.model.finding import Finding
from tb_plugin_msinsight.model.phrases import say

CATALOGUE = {
    "{path}: {message}": "{path}：{message}",
    "Step {step:,} of {run} is slow. {cause}": "{run} 的第 {step:,} 步较慢。{cause}",
    "It waits.": "它在等待。",
    "Ill-translated {name}.": "{other}",
}
WAITS = say("It waits.")
SLOW = say("Step {step:,} of {run} is slow. {cause}", step=1200, run="{a}<b>", cause=WAITS)
SLOW_IN_CHINESE = "{a}<b> 的第 1,200 步较慢。它在等待。"


@pytest.fixture
def ask(monkeypatch):
    """The reply of a route that sends or raises `body`."""
    monkeypatch.setattr(translation, "catalogue", lambda _language: CATALOGUE)

    def reply(body, lang):
        def route(_logs, _request):
            if isinstance(body, Exception):
                raise body
            return json_reply(body)

        monkeypatch.setitem(runs.ROUTES, "/api/runs", route)
        return Client(applications(LogDir([]))["/api/runs"]).get(query_string={"lang": lang})

    return reply


@pytest.mark.parametrize("lang", ["zh", "zh-CN", " ZH_tw"])
def test_phrases_are_translated_wherever_they_lie(ask, lang):
    finding = Finding(kind="slow", severity="note", message=SLOW, remedy=WAITS)
    body = {"findings": [finding], "notes": ([1.5, "a", WAITS],), "tag": "It waits."}
    reply = ask(body, lang).json
    assert reply["findings"][0]["message"] == SLOW_IN_CHINESE
    assert reply["findings"][0]["remedy"] == "它在等待。"
    assert reply["notes"] == [[1.5, "a", "它在等待。"]]
    assert reply["tag"] == "It waits."


@pytest.mark.parametrize("lang", ["", "en", "fr", "../zh"])
def test_other_languages_get_english(ask, lang):
    assert ask([SLOW], lang).json == ["Step 1,200 of {a}<b> is slow. It waits."]


def test_errors_and_problems_are_translated_inside_each_other(ask):
    reply = ask(NotFoundError(str(Problem("a.log", SLOW))), "zh")
    assert (reply.status_code, reply.json) == (404, {"error": f"a.log：{SLOW_IN_CHINESE}"})
    nested = say("Unknown: {cause}", cause=InsightError(WAITS))
    assert ask(InsightError(nested), "zh").json == {"error": "Unknown: 它在等待。"}
    assert ask(InsightError("Plain."), "zh").json == {"error": "Plain."}


def test_a_translation_that_cannot_be_filled_stays_english(ask):
    assert ask([say("Ill-translated {name}.", name="x")], "zh").json == ["Ill-translated x."]


@pytest.mark.parametrize(
    ("template", "a", "filled"),
    [
        ("参数{a}不同", "weight", "参数 weight 不同"),
        ("参数 {a} 不同", "权重", "参数权重不同"),
        ("参数 {a} 不同", " 权 重a ", "参数  权 重a  不同"),
        ("{a} {a}", "好。", "好。好。"),
        ("{a} {a}", "Good.", "Good. Good."),
        ("{a}{a}", "Good.", "Good. Good."),
        ("占{a:.0%}的{{{a!r}}}", 0.5, "占 50% 的{0.5}"),
    ],
)
def test_spaces_around_a_field_suit_its_script(template, a, filled):
    assert fill(template, {"a": a}) == filled


def test_punctuation_typed_with_a_chinese_input_method_is_understood():
    assert parse_slice("【0，1：3】", (4, 4)) == parse_slice("[0,1:3]", (4, 4))
    assert parse_tolerances("1e-4，bf16：0.05") == parse_tolerances("1e-4,bf16=0.05")


def test_the_language_ends_with_its_request(ask):
    ask([WAITS], "zh")
    assert json.loads(json_reply([WAITS]).data) == ["It waits."]
