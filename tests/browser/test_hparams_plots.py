"""The plots of the Hyperparameters tab, and the selection that links them."""

import json
import math
import re
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from tb_plugin_msinsight.collector import SummaryWriter

RUNS = {
    "tiny": (1e-5, "adam", 0.9, 10),
    "small": (1e-4, "adam", 0.5, 20),
    "best": (1e-3, "adam", 0.1, 50),
    "beaten": (1e-3, "<b>sgd</b>", 0.6, 60),
    "large": (1e-2, "<b>sgd</b>", 0.3, 30),
    "huge": (1e-1, "adam", 1e30, 70),
    "nan": (1e-1, "<b>sgd</b>", math.nan, 1),
    "bare": (1e-2, None, 0.7, 40),
}
LOSS = {"name": "loss", "goal": "min", "summary": "last", "last": 10}
STATE = "tab=hparams&metrics=" + quote(json.dumps([LOSS]))


@pytest.fixture(scope="module")
def logdir(tmp_path_factory):
    root = tmp_path_factory.mktemp("plots")
    for name, (lr, optimizer, loss, latency) in RUNS.items():
        with SummaryWriter(root / name) as writer:
            writer.log_hparams({"lr": lr, **({"optimizer": optimizer} if optimizer else {})})
            for step, value in enumerate([1.0, loss]):
                writer.add_scalar("loss", value, step)
                writer.add_scalar("latency", latency, step)
    return root


def point(locator, across, up):
    """The point at these shares of an element's width and height, from its bottom left."""
    box = locator.bounding_box()
    return box["x"] + across * box["width"], box["y"] + (1 - up) * box["height"]


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=3)
    page.mouse.up()


def expect_best(frame, run):
    expect(frame.locator(".hparams-best")).to_contain_text(f"Best: {run},")


def test_parallel_axes_brush_by_pointer_and_keys_and_lines_pick(open_tab, logdir):
    tab = open_tab(logdir, STATE)
    frame, page = tab.frame, tab.page
    lr, optimizer, loss = (
        frame.locator(f'[data-axis="{key}"]') for key in ("p:lr", "p:optimizer", "m:loss")
    )
    labels = frame.locator(".parallel-axis").locator(".parallel-label")
    expect_best(frame, "best")
    for text in ("missing", "<b>sgd</b>", "NaN", "1e30"):
        expect(labels.get_by_text(text, exact=True)).to_be_visible()

    # The outlier leaves the axis to the rest: its middle holds the middling losses.
    drag(page, point(loss, 0.5, 0.45), point(loss, 0.5, 0.7))
    expect_best(frame, "small")
    loss.click()
    expect_best(frame, "best")

    # The top third holds 0.01 and 0.1 on a logarithmic axis, but only 0.1 on a linear one.
    drag(page, point(lr, 0.5, 0.67), point(lr, 0.5, 1.05))
    expect_best(frame, "large")
    frame.get_by_role("button", name="Logarithmic scale for lr").click()
    tab.expect_state("sweepFlipped=p:lr")
    assert lr.locator("i").bounding_box()["height"] > 0.8 * lr.bounding_box()["height"]
    lr.press("Escape")

    optimizer.press("ArrowUp")
    expect_best(frame, "bare")
    optimizer.press("ArrowUp")
    expect_best(frame, "large")
    optimizer.press("ArrowDown")
    expect_best(frame, "bare")

    x, y = point(optimizer, 0.5, 1 / 6)
    page.mouse.move(x + 14, y - 3)
    expect(frame.get_by_role("tooltip")).to_contain_text("bare")
    page.mouse.click(x + 14, y - 3)
    tab.expect_state("picked=bare")


def test_heat_map_scatter_and_front_share_the_selection(open_tab, logdir):
    tab = open_tab(logdir, f"{STATE}&view=heatmap&sweepHeatX=p:lr")
    frame, page = tab.frame, tab.page
    expect_best(frame, "best")
    expect(frame.locator(".heat-cell")).to_have_count(8)
    expect(frame.locator(".heat-empty")).to_have_count(7)
    failed = frame.get_by_role("button", name="lr 0.1, optimizer <b>sgd</b>: no score, 1 run")
    expect(failed).to_have_class(re.compile("heat-failed"))
    cell = frame.get_by_role("button", name="lr 0.001, optimizer <b>sgd</b>: 0.6, 1 run")
    cell.click()
    expect_best(frame, "beaten")
    expect(frame.locator(".heat-cell")).to_have_count(8)
    cell.click()
    expect_best(frame, "best")

    frame.get_by_role("radio", name="Pareto").check()
    frame.get_by_label("Against", exact=True).select_option("latency")
    front = frame.locator(".pareto-list button")
    expect(front).to_have_text(["best", "large", "small", "tiny"])
    front.nth(1).click()
    tab.expect_state("picked=large")
    frame.get_by_label("Direction of latency").select_option("max")
    expect(front.first).to_have_text("best")
    expect(front.nth(1)).to_have_text("beaten")

    frame.get_by_role("radio", name="Scatter").check()
    expect(frame.locator(".scatter")).to_have_count(2)
    plot = frame.get_by_role("figure", name="loss against lr")
    area = plot.locator(".scatter-surface")
    plot.locator('circle[data-run="large"]').hover(force=True)
    expect(frame.get_by_role("tooltip")).to_contain_text("large")
    drag(page, point(area, 0.01, 0.1), point(area, 0.4, 0.9))
    expect_best(frame, "small")
    page.mouse.click(*point(area, 0.4, 0.95))
    expect_best(frame, "best")
