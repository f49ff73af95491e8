"""A report, opened from a file with no network; and the tab as a notebook nests it."""

import html
import json
from contextlib import ExitStack

import numpy as np
from playwright.sync_api import expect

from tb_plugin_msinsight.cli.main import main
from tests.browser.harness import FRAME, Server, Tab, insight_hash
from tests.support.logs import ms_log
from tests.support.timed_jobs import write_ranks

MARKUP = "<!--<script></script><img src=x onerror=alert(1)>"


def test_a_report_opens_offline_and_leads_from_findings_to_evidence(browser, tmp_path):
    logs, path = tmp_path / "<b>logs", tmp_path / "report.html"
    log = ms_log(logs / "<i>run")
    log.scalars("loss", range(300), np.where(np.arange(300) < 200, np.linspace(2, 1, 300), np.nan))
    log.scalars(MARKUP, range(3), [1, 2, 3])
    (log.path.parent / "config.json").write_text(json.dumps({"note": MARKUP}))
    (logs / "events.out.tfevents.1.host").write_bytes(b"\x1f\x8b" + bytes(range(99)))
    write_ranks(logs / "ddp", steps=50)
    assert main(["report", str(logs), "-o", str(path)]) == 0

    with browser.new_context(offline=True, color_scheme="dark", locale="zh-CN") as context:
        page, errors, requests = context.new_page(), [], []
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.on("pageerror", lambda error: errors.append(error.message))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(path.as_uri())
        expect(page.locator("h1")).to_have_text("<b>logs")
        expect(page.locator("html")).to_have_class("dark")
        expect(page.get_by_role("heading", name=MARKUP)).to_be_visible()
        expect(page.locator("#settings dd")).to_have_text(MARKUP)
        expect(page.locator("canvas")).to_have_count(2)
        expect(page.locator(".problems")).to_contain_text("gzip")

        chart = page.locator("#chart-0")
        for _ in range(2):
            page.locator(".finding[data-kind=nonfinite] button").click()
            expect(chart).to_be_focused()
            chart.get_by_role("button", name="Reset zoom").click()
        expect(chart.locator(".card-findings")).to_contain_text("200")
        page.locator(".finding", has_text="ddp").first.get_by_role("button").click()
        expect(page.locator("#job-0")).to_be_in_viewport()
        expect(page.locator("#job-0")).to_contain_text("Median step20 ms")
        assert requests == [path.as_uri()]

        # As viewers of attachments show it: with no origin, and so with no storage or history.
        assert main(["report", str(logs), "-o", str(path), "--lang=zh"]) == 0
        source = html.escape(path.read_text(encoding="utf-8"))
        page.goto("about:blank")
        page.set_content(f'<iframe sandbox="allow-scripts" srcdoc="{source}"></iframe>')
        expect(page.frame_locator("iframe").locator("nav")).to_contain_text("曲线")
    assert errors == []


def test_the_tab_works_in_a_tensorboard_that_is_itself_in_a_frame(browser, tmp_path):
    ms_log(tmp_path / "logs").scalars("loss", range(3), [3, 2, 1])
    with ExitStack() as stack:
        server = Server(tmp_path / "logs")
        stack.callback(server.stop)
        tab = Tab(stack.enter_context(browser.new_context()).new_page(), server)
        notebook, source = tmp_path / "notebook.html", server.url + insight_hash("tab=overview")
        notebook.write_text(f'<iframe width="1000" height="700" src="{source}"></iframe>')
        tab.page.goto(notebook.as_uri())
        inner = tab.page.frame_locator("iframe").frame_locator(FRAME)
        expect(inner.get_by_role("tab", name="Metrics")).to_be_visible()
        inner.get_by_role("tab", name="Metrics").click()
        expect(inner.locator(".chart canvas")).to_be_visible()
        assert tab.page.url == notebook.as_uri()
        assert tab.unexpected_errors() == []
