"""Times the page in Chromium on many tags, lines and runs, beside TensorBoard's Time Series tab.

Both tabs come from one server, which has read the logs before the first click. A frame is the time
between two animation frames while the wheel turns, the pointer moves or a chart is zoomed. The live
delay runs from a writer's flush to the frame in which the chart's legend shows the value.
The same drag zooms the steps in Insight, and a box of steps and values in TensorBoard.
"""

import argparse
import json
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from playwright.sync_api import Browser, Frame, Locator
from playwright.sync_api import TimeoutError as BrowserTimeoutError

from benchmarks import measure
from benchmarks.browser import chromium, present, timed, visiting
from tb_plugin_msinsight.collector import SummaryWriter
from tests.browser.harness import Server, Tab
from tests.support.logs import tf_log
from tests.support.servers import eventually, fetch, loaded_runs

PEER_PATIENCE_S = 20
TURNS = 20
ZOOMS = 3
FLUSHES = 6

WATCH_FRAMES = """() => {
    const gaps = (window.gaps = []);
    let last;
    const tick = (now) => {
        if (last) gaps.push(now - last);
        last = now;
        if (window.gaps === gaps) requestAnimationFrame(tick);
    };
    window.longest = 0;
    requestAnimationFrame(tick);
}"""
WATCH_SCROLL = """() => {
    window.scrolled = false;
    addEventListener("scroll", () => (window.scrolled = true), {capture: true, once: true});
}"""
READ_FRAMES = "() => [window.gaps, window.longest, (window.gaps = undefined)]"
DRAWN = """() => document.querySelector(".chart canvas")
    && !document.querySelector(".scalar-body[aria-busy=true] canvas")"""
PEER_DRAWN = """() => document.querySelector("scalar-card line-chart canvas, scalar-card path")
    && !document.querySelector("scalar-card mat-spinner")"""

Row = tuple[str, str, str, str]
"""What was done, the time it took, its frames and its longest task."""
Rows = Iterator[Row]


def write_tags(logdir: Path, tags: int) -> None:
    log = tf_log(logdir / "run")
    for tag in range(tags):
        log.scalars(f"block{tag % 8}/layer{tag // 8}", range(20), 1 / np.arange(1, 21) + tag)


def write_runs(logdir: Path, runs: int, steps: int) -> None:
    random = np.random.default_rng(0)
    for run in range(runs):
        curve = np.exp(-np.arange(steps) / steps * random.uniform(1, 5))
        values = curve + 0.1 + random.normal(0, 0.01, steps)
        tf_log(logdir / f"run{run}").scalars("loss", range(steps), values)


@contextmanager
def serving(logdir: Path, *flags: str) -> Iterator[Server]:
    server = Server(logdir, flags)
    try:
        yield server
    finally:
        server.stop()


def rest(server: Server) -> None:
    runs = len(loaded_runs(server.url))
    # TensorBoard's own loader must be done too, or it would compete for the processor.
    eventually(lambda: len(json.loads(fetch(f"{server.url}data/runs"))) == runs)


def watched(tab: Tab, name: str, act: Callable[[], object]) -> Row:
    tab.page.evaluate(WATCH_FRAMES)
    act()
    tab.page.wait_for_timeout(100)
    gaps, longest, _ = tab.page.evaluate(READ_FRAMES)
    frames = " / ".join(f"{gap:,.0f}" for gap in np.percentile(gaps or [np.nan], [50, 95]))
    return name, "", f"{frames} ms", f"{longest:,.0f} ms" if longest else "under 50 ms"


def until(tab: Tab, name: str, act: Callable[[], None], frame: Frame, done: str) -> Row:
    patience = PEER_PATIENCE_S if frame == tab.page.main_frame else 120
    seconds, longest = timed(tab, act, frame, done, patience)
    return name, f"{seconds:.2f} s", "", longest


def spot(area: Locator, share: float = 0.5) -> tuple[float, float]:
    box = area.first.bounding_box()
    if box is None:
        raise RuntimeError(f"{area} is not on show.")
    return box["x"] + share * box["width"], box["y"] + min(box["height"] / 2, 300)


def scroll(tab: Tab, area: Locator) -> None:
    area.first.evaluate(WATCH_SCROLL)
    tab.page.mouse.move(*spot(area))
    for _ in range(TURNS):
        tab.page.mouse.wheel(0, 120)
        tab.page.wait_for_timeout(30)
    if not area.first.evaluate("() => window.scrolled"):
        raise RuntimeError(f"The wheel moved nothing in {area}.")


def work_chart(tab: Tab, area: Locator) -> Rows:
    mouse = tab.page.mouse
    start, end = spot(area, 0.25), spot(area, 0.75)

    def zoom() -> None:
        for _ in range(ZOOMS):
            mouse.move(*start)
            mouse.down()
            mouse.move(end[0], end[1] + 35, steps=3)
            mouse.up()
            tab.page.wait_for_timeout(500)

    mouse.move(*start)
    yield watched(tab, "point", lambda: mouse.move(*end, steps=TURNS))
    yield watched(tab, "zoom", zoom)


def open_metrics(tab: Tab) -> Row:
    return until(tab, "open", lambda: tab.show("Metrics"), tab.frame, DRAWN)


def open_peer(tab: Tab, done: str = PEER_DRAWN) -> Row:
    tab.page.context.set_default_timeout(PEER_PATIENCE_S * 1000)
    button = tab.page.locator("plugin-selector-component [data-plugin-id=timeseries]").first
    return until(tab, "open", button.click, tab.page.main_frame, done)


def type_into(tab: Tab, box: Locator, text: str) -> Row:
    return watched(tab, "filter", lambda: box.first.press_sequentially(text, delay=100))


def many_tags(tab: Tab) -> Rows:
    yield open_metrics(tab)
    yield from work_chart(tab, tab.frame.locator(".u-over"))
    yield watched(tab, "scroll", lambda: scroll(tab, tab.frame.locator(".metrics-cards")))
    yield type_into(tab, tab.frame.get_by_label("Filter tags"), "3/layer12")


def peer_tags(tab: Tab) -> Rows:
    yield from peer_lines(tab)
    yield watched(tab, "scroll", lambda: scroll(tab, tab.page.locator("metrics-main-view .main")))
    yield type_into(tab, tab.page.locator("metrics-tag-filter input"), "3/layer12")


def many_lines(tab: Tab) -> Rows:
    tab.frame.get_by_role("button", name="All", exact=True).click()
    yield open_metrics(tab)
    yield from work_chart(tab, tab.frame.locator(".u-over"))
    chart = tab.frame.get_by_role("application")
    yield until(tab, "zoom out to new points", lambda: chart.press("0"), tab.frame, DRAWN)


def peer_lines(tab: Tab) -> Rows:
    yield open_peer(tab)
    yield from work_chart(tab, tab.page.locator("line-chart-interactive-view"))


def many_runs(tab: Tab) -> Rows:
    frame = tab.frame
    yield watched(tab, "scroll the runs", lambda: scroll(tab, frame.get_by_role("listbox")))
    yield watched(tab, "scroll the Overview", lambda: scroll(tab, frame.get_by_role("grid")))
    yield watched(tab, "sort", frame.get_by_role("button", name="Last update").click)
    yield type_into(tab, frame.get_by_label("Filter runs"), "run123")


def peer_runs(tab: Tab) -> Rows:
    yield open_peer(tab, present("runs-data-table tb-data-table-content-row"))
    yield watched(tab, "scroll the runs", lambda: scroll(tab, tab.page.locator("runs-table")))
    yield type_into(tab, tab.page.locator("runs-data-table tb-filter-input input"), "run123")


def while_loading(tab: Tab) -> Rows:
    grid = tab.frame.get_by_role("grid")
    grid.wait_for()
    if tab.frame.locator(".shell-progress").count():
        yield watched(tab, "scroll while they load", lambda: scroll(tab, grid))
        read = present(".table-row.cursor .sparkline")
        yield until(tab, "jump to the last runs", lambda: grid.press("End"), tab.frame, read)


def compare(
    browser: Browser,
    server: Server,
    own: Callable[[Tab], Rows],
    peer: Callable[[Tab], Rows] | None,
) -> list[tuple[str, str, str, str, str]]:
    with visiting(browser, server, "Metrics") as tab:
        rows = [("Insight", *row) for row in own(tab)]
    if peer:
        with visiting(browser, server, "Metrics") as tab:
            try:
                for row in peer(tab):
                    rows.append(("Time Series", *row))  # noqa: PERF401 - kept if patience ends
            except BrowserTimeoutError:
                rows.append(("Time Series", "the rest", f"over {PEER_PATIENCE_S} s", "", ""))
    return rows


def live_delays(browser: Browser, logdir: Path) -> list[float]:
    random, delays = np.random.default_rng(0), []
    with SummaryWriter(logdir / "run") as writer:
        writer.add_scalar("loss", 0, 0)
        writer.flush()
        with serving(logdir) as server, visiting(browser, server, "Metrics") as tab:
            open_metrics(tab)
            for step in range(1, FLUSHES + 1):
                time.sleep(random.random())
                writer.add_scalar("loss", step, step)
                shown = f"() => document.querySelector('.chart-value').textContent === '{step}'"
                delays.append(timed(tab, writer.flush, tab.frame, shown)[0])
    return delays


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tags", type=int, default=20_000)
    parser.add_argument("--lines", type=int, default=200)
    parser.add_argument("--runs", type=int, default=10_000)
    parser.add_argument("--only", choices=["tags", "lines", "runs", "live"], action="append")
    parser.add_argument("--no-peer", action="store_true", help="leave out TensorBoard's tab")
    options = parser.parse_args()
    cases = {
        "tags": (lambda path: write_tags(path, options.tags), many_tags, peer_tags),
        "lines": (lambda path: write_runs(path, options.lines, 2000), many_lines, peer_lines),
        "runs": (lambda path: write_runs(path, options.runs, 20), many_runs, peer_runs),
    }
    measure.compile_package()
    measure.print_machine()
    with tempfile.TemporaryDirectory() as root, chromium() as browser:
        print(f"Chromium {browser.version}, without a GPU")
        for name in options.only or [*cases, "live"]:
            logdir = Path(root, name)
            if name == "live":
                delays = live_delays(browser, logdir)
                median, slowest = statistics.median(delays), max(delays)
                print(f"\nFrom flush to chart: median {median:.1f} s, slowest {slowest:.1f} s")
                continue
            write, own, peer = cases[name]
            write(logdir)
            with serving(logdir, "--reload_interval=600") as server:
                rows = compare(browser, server, while_loading, None) if name == "runs" else []
                rest(server)
                rows += compare(browser, server, own, None if options.no_peer else peer)
            title = f"{getattr(options, name):,} {name}"
            columns = [title, "Action", "Time", "Frame, median / 95th percentile", "Longest task"]
            measure.print_table(columns, rows)


if __name__ == "__main__":
    main()
