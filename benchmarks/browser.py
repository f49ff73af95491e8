"""Opens Insight in Chromium and times what happens in the page."""

import json
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from playwright.sync_api import Browser, Frame, sync_playwright

from tests.browser.conftest import CHROMIUM_FLAGS
from tests.browser.harness import Server, Tab

NEXT_FRAME = "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"
WATCH_TASKS = """window.longest = 0;
    new PerformanceObserver((tasks) => {
        window.longest = Math.max(window.longest, ...tasks.getEntries().map((t) => t.duration));
    }).observe({type: "longtask"})"""


@contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        path = shutil.which("chromium")
        yield playwright.chromium.launch(executable_path=path, args=CHROMIUM_FLAGS)


@contextmanager
def visiting(browser: Browser, server: Server, sub_tab: str) -> Iterator[Tab]:
    """A new page, at rest on Insight's overview, which offers `sub_tab`."""
    with browser.new_context(viewport={"width": 1440, "height": 900}) as context:
        context.set_default_timeout(120_000)
        tab = Tab(context.new_page(), server)
        tab.open()
        tab.frame.get_by_role("tab", name=sub_tab).wait_for()
        tab.page.evaluate(WATCH_TASKS)
        tab.page.wait_for_timeout(1000)
        yield tab


def timed(
    tab: Tab, act: Callable[[], None], frame: Frame, done: str, patience: float = 120
) -> tuple[float, str]:
    """The seconds until `done` holds in `frame`, and the main thread's longest task meanwhile."""
    tab.page.evaluate("window.longest = 0")
    started = time.perf_counter()
    act()
    frame.wait_for_function(done, polling=20, timeout=patience * 1000)
    frame.evaluate(NEXT_FRAME)
    seconds = time.perf_counter() - started
    tab.page.wait_for_timeout(200)
    longest = tab.page.evaluate("window.longest")
    return seconds, f"{longest:,.0f} ms" if longest else "under 50 ms"


def present(selector: str) -> str:
    return f"() => document.querySelector({json.dumps(selector)})"
