"""Times the Graph sub-tab in Chromium, beside TensorBoard's Graphs tab on the same GraphDef.

Each graph gets a new server that has indexed the file but not decoded the graph. A time runs from
the click or key to the frame after the result is in the page.
"""

import argparse
import json
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count, islice

from playwright.sync_api import TimeoutError as BrowserTimeoutError

from benchmarks import measure
from benchmarks.browser import chromium, present, timed, visiting
from tb_plugin_msinsight.collector import SummaryWriter
from tb_plugin_msinsight.formats.tfevents.graphs import Node, encode_graph
from tests.browser.harness import Server, Tab
from tests.support.servers import eventually, fetch, loaded_runs

PEER_PATIENCE_S = 60
WIDE_SCOPE = 500
SHAPE = [(32, 128, 768)]
LAYER = ("MatMul", "BiasAdd", "Reshape", "Mul", "Softmax", "AddV2")
LAYERS = (
    "attention/query",
    "attention/key",
    "attention/value",
    "attention/out",
    "mlp/up",
    "mlp/down",
)

PEER_DREW = """() => ["tf-graph-dashboard", "tf-graph-board", "tf-graph", "tf-graph-scene"]
    .reduce((root, name) => root?.querySelector(name)?.shadowRoot, document)
    ?.querySelector("g.node")"""


def transformer() -> Iterator[Node]:
    """Without end: an input, a scope of 500 operators, then stages of 24 residual blocks."""
    yield Node("input", "Placeholder", (), SHAPE, "float32")
    names = ["input"]
    for index in range(WIDE_SCOPE):
        inputs = names[-1:] + (names[-5:-4] if index % 4 == 3 else [])
        names.append(f"model/frontend/op_{index}")
        yield Node(names[-1], LAYER[index % len(LAYER)], inputs, SHAPE, "float32")
    last = names[-1]
    for block in count():
        scope, skip = f"model/encoder/stage_{block // 24}/block_{block % 24}", last
        for layer in LAYERS:
            weight = f"{scope}/{layer}/kernel"
            yield Node(weight, "VariableV2", (), [(768, 768)], "float32")
            for op in LAYER:
                inputs = [last, weight] if op == "MatMul" else [last]
                last = f"{scope}/{layer}/{op}"
                yield Node(last, op, inputs, SHAPE, "float32")
        yield Node(f"{scope}/residual", "AddV2", [last, skip], SHAPE, "float32")
        last = f"{scope}/residual"


def flat() -> Iterator[Node]:
    """Without end and without scopes: a chain with skip connections."""
    for index in count():
        sources = [index - 1, index - 5] if index % 4 == 3 else [index - 1]
        inputs = [f"op_{source}" for source in sources if source >= 0]
        yield Node(f"op_{index}", LAYER[index % len(LAYER)], inputs, SHAPE, "float32")


@contextmanager
def serving(nodes: list[Node]) -> Iterator[Server]:
    with tempfile.TemporaryDirectory() as logdir:
        with SummaryWriter(logdir) as writer:
            writer.add_graph_def(encode_graph(nodes))
        server = Server(logdir, ["--reload_interval=600"])
        try:
            loaded_runs(server.url)
            # TensorBoard's own loader must be done too, or it would compete for the processor.
            eventually(lambda: json.loads(fetch(f"{server.url}data/plugin/graphs/info")))
            yield server
        finally:
            server.stop()


def first_picture(tab: Tab) -> tuple[float, str]:
    return timed(tab, lambda: tab.show("Graph"), tab.frame, present(".picture-box"))


def peer_picture(tab: Tab) -> tuple[float, str]:
    button = tab.page.locator("plugin-selector-component [data-plugin-id=graphs]").first
    return timed(tab, button.click, tab.page.main_frame, PEER_DREW, PEER_PATIENCE_S)


def open_wide_scope(tab: Tab) -> tuple[float, str]:
    box = tab.frame.locator(".picture-box[data-open=false]", has_text="frontend")
    opened = present(f"[data-id={box.get_attribute('data-id')}][data-open=true]")
    return timed(tab, box.locator(".picture-toggle").click, tab.frame, opened)


def search(tab: Tab, name: str) -> tuple[float, str]:
    """From opening the panel, which builds its index, until the hit is in the picture."""

    def ask() -> None:
        tab.frame.locator(".graph-panel").get_by_text("Search", exact=True).click()
        field = tab.frame.get_by_label("Search the graph")
        field.fill(name)
        field.press("Enter")

    return timed(tab, ask, tab.frame, present("[data-selected][data-id^=n]"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--nodes", type=int, default=50_000, help="the other graphs have 4 and 0.4 times as many"
    )
    size = parser.parse_args().nodes
    measure.compile_package()
    rows = []

    def report(what: str, result: tuple[float, str]) -> float:
        rows.append((what, f"{result[0]:.2f} s", result[1]))
        print(*rows[-1], sep=", ", file=sys.stderr)
        return result[0]

    with chromium() as browser:
        with serving(list(islice(transformer(), size))) as server:
            with visiting(browser, server, "Graph") as tab:
                ours = report(f"{size:,} nodes: first picture", first_picture(tab))
                report(f"Opening a scope of {WIDE_SCOPE} children", open_wide_scope(tab))
            with visiting(browser, server, "Graph") as tab:
                peer = f"{size:,} nodes: first picture in TensorBoard's Graphs tab"
                try:
                    ratio = f"{report(peer, peer_picture(tab)) / ours:.1f}"
                except BrowserTimeoutError:
                    rows.append((peer, f"none within {PEER_PATIENCE_S} s", ""))
                    ratio = f"more than {PEER_PATIENCE_S / ours:.1f}"
        for source, total, noun in (
            (transformer, size * 4, "nodes"),
            (flat, size * 2 // 5, "siblings"),
        ):
            nodes = list(islice(source(), total))
            wanted = next(node.name for node in reversed(nodes) if node.op == "Softmax")
            with serving(nodes) as server, visiting(browser, server, "Graph") as tab:
                report(f"{total:,} {noun}: first picture", first_picture(tab))
                report(f"{total:,} {noun}: search, and show the hit", search(tab, wanted))
        measure.print_machine()
        print(f"Chromium {browser.version}")
    measure.print_table(["Action", "Time", "Longest task of the page"], rows)
    print(f"\nInsight's first picture comes {ratio} times as soon as TensorBoard's.")


if __name__ == "__main__":
    main()
