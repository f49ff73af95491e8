"""Times the Hyperparameters sub-tab in Chromium, beside TensorBoard's HParams tab.

The server has read the logs before the first click. A tab's time runs from that click to the frame
after its table shows scored runs. A brush's time is taken in the page, from a move of the pointer
to the frame after both the table and the plot have changed. The plot draws the best runs first, so
the time until its last line is given too.
"""

import argparse
import json
import statistics
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from playwright.sync_api import TimeoutError as BrowserTimeoutError

from benchmarks import measure
from benchmarks.browser import chromium, present, timed, visiting
from tb_plugin_msinsight.collector import SummaryWriter
from tests.browser.harness import Server, Tab
from tests.support.servers import eventually, fetch, loaded_runs

SUB_TAB = "Hyperparameters"
PARAMETERS = 50
MOVES = 12
PEER_PATIENCE_S = 30
SETTLE_MS = 500

SCORED_ROW = present(".sweep-table [aria-rowindex='2'] [aria-colindex='2'] span:not(.muted)")
PEER_DREW = """() => ["tf-hparams-dashboard", "tf-hparams-main", "tf-hparams-sessions-pane",
    "tf-hparams-table-view"]
    .reduce((root, name) => root?.querySelector(name)?.shadowRoot, document)
    ?.querySelector("vaadin-grid")?.textContent.match(/adam|sgd|lion/)"""
WATCH_BRUSH = """() => {
    let waiting = false;
    const changed = (what) => {
        window.brush?.changed.add(what);
        if (waiting) return;
        waiting = true;
        requestAnimationFrame(() => setTimeout(() => {
            waiting = false;
            if (window.brush?.changed.size !== 2) return;
            brush.end = performance.now();
            brush.answer ??= brush.end;
        }));
    };
    addEventListener("pointermove", (event) => {
        window.brush = {start: event.timeStamp, changed: new Set()};
    }, true);
    new MutationObserver(() => changed("table")).observe(
        document.querySelector(".sweep-table"),
        {subtree: true, childList: true, characterData: true},
    );
    for (const name of ["stroke", "drawImage", "putImageData"]) {
        const draw = CanvasRenderingContext2D.prototype[name];
        CanvasRenderingContext2D.prototype[name] = function (...args) {
            changed("plot");
            return draw.apply(this, args);
        };
    }
}"""
BRUSH_MS = f"""() => performance.now() > window.brush?.end + {SETTLE_MS}
    && [brush.answer - brush.start, brush.end - brush.start]"""


def write_sweep(logdir: Path, runs: int) -> None:
    """Numbers, integers, categories and switches; the loss depends on the learning rate."""
    random = np.random.default_rng(0)
    for run in range(runs):
        exponent = random.uniform(-5, -1)
        settings = {
            "a_lr": 10**exponent,
            "a_optimizer": str(random.choice(["adam", "sgd", "lion"])),
        }
        for index in range(PARAMETERS - len(settings)):
            draw = random.random()
            kinds = (draw, int(draw * 512), f"kind_{int(draw * 5)}", draw < 0.5)
            settings[f"setting_{index:02}"] = kinds[index % len(kinds)]
        floor = (exponent + 3) ** 2 + random.random()
        with SummaryWriter(logdir / f"trial_{run:04}") as writer:
            writer.log_hparams(settings)
            for step in range(5):
                writer.add_scalar("loss", floor + 1 / (step + 1), step)


@contextmanager
def serving(runs: int) -> Iterator[Server]:
    with tempfile.TemporaryDirectory() as logdir:
        write_sweep(Path(logdir), runs)
        server = Server(logdir, ["--reload_interval=600"])
        try:
            loaded_runs(server.url)
            # TensorBoard's own loader must be done too, or it would compete for the processor.
            eventually(lambda: len(json.loads(fetch(f"{server.url}data/runs"))) == runs)
            yield server
        finally:
            server.stop()


def brush_times(tab: Tab) -> list[list[float]]:
    """Milliseconds to the answer and to the last line, as a brush grows over nearly all runs."""
    frame, mouse = tab.frame, tab.page.mouse
    box = frame.locator('[data-axis="p:a_lr"]').bounding_box()
    if box is None:
        raise RuntimeError("The learning rate's axis is not on show.")
    x = box["x"] + box["width"] / 2
    start, *stops = box["y"] + box["height"] * np.linspace(0.05, 0.95, MOVES + 1)
    tab.page.wait_for_timeout(2 * SETTLE_MS)
    mouse.move(x, start)
    mouse.down()
    frame.evaluate(WATCH_BRUSH)
    times = []
    for y in stops:
        mouse.move(x, y)
        times.append(frame.wait_for_function(BRUSH_MS, polling=100, timeout=15_000).json_value())
        frame.evaluate("window.brush = undefined")
    mouse.up()
    return times


def peer_table(tab: Tab) -> tuple[str, str]:
    button = tab.page.locator("plugin-selector-component [data-plugin-id=hparams]").first
    try:
        seconds, longest = timed(tab, button.click, tab.page.main_frame, PEER_DREW, PEER_PATIENCE_S)
    except BrowserTimeoutError:
        return f"none within {PEER_PATIENCE_S} s", ""
    return f"{seconds:.2f} s", longest


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5000)
    parser.add_argument("--no-peer", action="store_true", help="leave out TensorBoard's tab")
    options = parser.parse_args()
    measure.compile_package()
    with serving(options.runs) as server, chromium() as browser:
        with visiting(browser, server, SUB_TAB) as tab:
            seconds, longest = timed(tab, lambda: tab.show(SUB_TAB), tab.frame, SCORED_ROW)
            answers, ends = zip(*brush_times(tab), strict=True)
        rows = [
            ("A usable table", "3 s", f"{seconds:.2f} s", longest),
            ("Brush, median move", "100 ms", f"{statistics.median(answers):.0f} ms", ""),
            ("Brush, slowest move", "100 ms", f"{max(answers):.0f} ms", ""),
            ("Brush until every line is drawn, slowest move", "", f"{max(ends):.0f} ms", ""),
        ]
        if not options.no_peer:
            with visiting(browser, server, SUB_TAB) as tab:
                rows.append(("A table in TensorBoard's HParams tab", "", *peer_table(tab)))
        measure.print_machine()
        print(f"Chromium {browser.version}, {options.runs:,} runs, {PARAMETERS} parameters")
    measure.print_table(["Action", "Target", "Time", "Longest task of the page"], rows)


if __name__ == "__main__":
    main()
