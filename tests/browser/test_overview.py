"""The table of runs, the problems, and what shows before there is anything."""

import math
import re

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.support.logs import START, ms_log, tf_log

DAMAGED = "<b>damaged"


@pytest.fixture(scope="module")
def logdir(tmp_path_factory):
    root = tmp_path_factory.mktemp("overview")
    healthy = ms_log(root / "healthy")
    healthy.scalars("loss/auto", range(1, 1201), np.linspace(2, 0.125, 1200))
    healthy.histogram("fc.weight/auto", np.arange(50), 1200)
    healthy.image("input_data/auto", np.zeros((4, 4, 3)), 1200)

    diverged = tf_log(root / "diverged")
    diverged.scalars("train/loss", range(900), [1.0] * 777 + [math.nan] * 123)

    resumed = tf_log(root / "resumed")
    resumed.scalars("loss", [1, 2, 3, 4], [4, 3, math.inf, math.nan])
    resumed.scalars("loss", [2, 3, 4, 5], [3, 2, 1, 0.5])

    damaged = ms_log(root / DAMAGED)
    damaged.scalar("loss/auto", 3, 1)
    damaged.append_raw(b"\xff" * 40)
    damaged.scalar("loss/auto", 2, 2, wall_time=START + 1e6)
    return root


def row(tab, name):
    return tab.frame.get_by_role("row").filter(has=tab.frame.get_by_text(name, exact=True))


def expect_order(tab, names):
    expect(tab.frame.get_by_role("grid").locator(".run-name")).to_have_text(names)


def test_rows_say_what_each_run_holds_and_how_its_loss_went(open_tab, logdir):
    tab = open_tab(logdir)
    cells = row(tab, "healthy").get_by_role("gridcell")
    day = re.compile(r"2023-11-1\d")
    expect(cells).to_have_text(
        ["healthy", "", "0.125", "1,200", day, day, "1 scalar1 histogram1 image"]
    )
    expect(row(tab, "diverged").get_by_role("img")).to_have_accessible_name(
        "train/loss, last value NaN; first NaN or Inf at step 777"
    )
    expect(row(tab, "resumed").get_by_role("img")).to_have_accessible_name("loss, last value 0.5")
    expect(tab.frame.locator(".sparkline-marks")).to_have_count(1)


def test_sorting_and_searching_are_kept_in_the_url(open_tab, logdir):
    tab = open_tab(logdir)
    expect_order(tab, [DAMAGED, "diverged", "healthy", "resumed"])
    header = tab.frame.get_by_role("columnheader", name="Last step")
    header.get_by_role("button").click()
    expect_order(tab, [DAMAGED, "resumed", "diverged", "healthy"])
    header.get_by_role("button").press("Enter")
    expect(header).to_have_attribute("aria-sort", "descending")
    tab.frame.get_by_label("Search runs").fill("^(h|r)")
    tab.expect_state("search=%5E(h%7Cr)")
    tab.reload()
    expect_order(tab, ["healthy", "resumed"])
    expect(tab.frame.get_by_text("2 of 4 runs")).to_be_visible()
    tab.frame.get_by_label("Search runs").fill("nothing")
    expect(tab.frame.get_by_text("No run matches")).to_be_visible()


def test_a_run_opens_its_metrics_by_click_and_by_keyboard(open_tab, logdir):
    tab = open_tab(logdir)
    row(tab, "diverged").click()
    expect(tab.frame.locator(".card-title")).to_have_text(["train/loss"])

    tab.show("Overview")
    for key in ("End", "Enter"):
        tab.frame.get_by_role("grid").press(key)
    expect(tab.frame.locator(".card-title")).to_have_text(["loss"])
    tab.expect_state("show=resumed")


def test_problems_show_from_any_sub_tab(open_tab, logdir):
    tab = open_tab(logdir, "tab=metrics")
    tab.frame.get_by_role("button", name="1 problem").click()
    problems = tab.frame.get_by_role("region", name="Problems")
    expect(problems).to_be_focused()
    (path,) = (logdir / DAMAGED).iterdir()
    offset = path.read_bytes().index(b"\xff" * 40)
    expect(problems.get_by_role("listitem")).to_contain_text(f"{path} at byte {offset}")
    expect(problems.get_by_role("paragraph")).to_contain_text("corrupt")
    expect(row(tab, DAMAGED).locator(".sparkline")).to_have_text("2")


def test_empty_directory_explains_itself_and_then_fills(open_tab, tmp_path):
    tab = open_tab(tmp_path)
    panel = tab.frame.get_by_role("tabpanel")
    for text in ("No runs found", str(tmp_path), "SummaryCollector(", "SummaryWriter("):
        expect(panel).to_contain_text(text)

    log = ms_log(tmp_path / "first")
    log.scalar("loss/auto", 3, 1)
    expect(row(tab, "first").locator(".sparkline")).to_have_text("3")
    log.scalar("loss/auto", 1.5, 2)
    expect(row(tab, "first").locator(".sparkline")).to_have_text("1.5")


def test_progress_shows_beside_the_runs_read_so_far(open_tab, logdir):
    """Real loading is over too soon to watch, so the real replies are marked as partial."""
    tab = open_tab(logdir)
    partial = {"loading": True, "progress": {"bytes_done": 2_500_000, "bytes_total": 10**9}}
    replies = re.compile(r"api/(status|runs)(\?|$)")
    tab.page.route(replies, lambda route: route.fulfill(json=route.fetch().json() | partial))
    bar = tab.frame.get_by_role("progressbar", name="Reading logs: 2.5 MB of 1 GB")
    expect(bar).to_have_attribute("value", "2500000")
    expect(row(tab, "healthy")).to_be_visible()
    tab.page.unroute_all(behavior="wait")
    expect(tab.frame.get_by_role("progressbar")).to_have_count(0)
