"""Fixtures that open Insight in Chromium inside TensorBoard. Build the page first."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.harness import Server, Tab
from tests.support.servers import PATIENCE_S

CHROMIUM_NAMES = ("chromium", "chromium-browser", "google-chrome")
CHROMIUM_FLAGS = (
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    # Chromium's own toolbar pages cost a third of each test. This list replaces Playwright's.
    (
        "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,InitialWebUI,WebUIReloadButton,"
        "PreloadTopChromeWebUI,SpareRendererForSitePerProcess,AutofillServerCommunication,"
        "DialMediaRouteProvider,HttpsUpgrades,MediaRouter,OptimizationHints,PaintHolding,Translate"
    ),
)
TIMEOUT_MS = 1000 * PATIENCE_S
IDLE_SERVERS = 2

expect.set_options(timeout=TIMEOUT_MS)


@pytest.fixture(scope="session")
def browser():
    """The Chromium on PATH, or else the one that Playwright installed."""
    path = next(filter(None, map(shutil.which, CHROMIUM_NAMES)), None)
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=path, args=CHROMIUM_FLAGS)
        yield chromium
        chromium.close()


@pytest.fixture(scope="session")
def servers():
    """The servers by log directory and flags, the last used last."""
    started = {}
    yield started
    for server in started.values():
        server.stop()


@pytest.fixture
def open_tab(browser, servers):
    """`open_tab(logdir, hash="tab=metrics&tags=loss", dark=False, flags=())` gives a Tab.

    The server has read the logs before the page opens, and the page has its first replies.
    Tests that name the same directory share a server, so make logs that no test changes in a
    fixture of module scope. A console error or an uncaught exception fails the test.
    """
    tabs = []

    def open_one(logdir, hash="", dark=False, flags=()):  # noqa: A002
        key = (str(logdir), tuple(flags))
        server = servers.pop(key, None)
        if server is None or not server.running:
            server = Server(logdir, flags)
        servers[key] = server
        server.settle()
        context = browser.new_context(
            viewport={"width": 1600, "height": 1000}, color_scheme="dark" if dark else "light"
        )
        context.set_default_timeout(TIMEOUT_MS)
        tabs.append(Tab(context.new_page(), server))
        tabs[-1].open(hash)
        tabs[-1].settle()
        return tabs[-1]

    yield open_one

    for tab in tabs:
        tab.page.context.close()
    for key in list(servers)[:-IDLE_SERVERS]:
        servers.pop(key).stop()
    assert [error for tab in tabs for error in tab.unexpected_errors()] == []
