import csv
import math
import re

import pytest
from playwright.sync_api import expect

from tests.support.logs import ms_log, tf_log

ODD_TAG = '损失 <b>"a",b</b>'
COLOURED_PIXELS = """canvas => {
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  let count = 0;
  for (let i = 0; i < data.length; i += 4) {
    if (data[i + 3] > 200 && Math.abs(data[i] - data[i + 2]) > 60) count++;
  }
  return count;
}"""


def new_log(root, run, make=tf_log):
    (root / run).mkdir()
    return make(root / run)


@pytest.fixture(scope="module")
def logdir(tmp_path_factory):
    root = tmp_path_factory.mktemp("scalars")
    good, bad = new_log(root, "good"), new_log(root, "bad", ms_log)
    good.scalars("long", range(4001), [9.0 if step == 2001 else 1.0 for step in range(4001)])
    good.scalars("loss", range(6), [4, 2, 1, 0.5, 0, -1])
    bad.scalars("loss", range(6), [4, 3, 5, 1e30, math.inf, math.nan])
    good.scalar(ODD_TAG, 0.25, 3)
    for index, step in enumerate([1, 2, 3, 4, 3, 4, 5]):
        good.scalar("resumed", float(index), step, wall_time=1_700_000_000 + 60 * index)
    return root


def chart_of(card):
    expect(card.locator("canvas")).to_be_visible()
    expect(card.locator(".scalar-body")).to_have_attribute("aria-busy", "false")
    return card.get_by_role("application")


def press(chart, *keys):
    for key in keys:
        chart.press(key)


def spot(card, share, height=0.5):
    chart_of(card)
    box = card.locator(".u-over").bounding_box()
    return box["x"] + share * box["width"], box["y"] + height * box["height"]


def drag(tab, card, start, end):
    tab.page.mouse.move(*spot(card, start))
    tab.page.mouse.down()
    tab.page.mouse.move(*spot(card, end), steps=3)
    tab.page.mouse.up()


def cells(tab, row=0):
    return tab.frame.get_by_role("tooltip").locator("tbody tr").nth(row).locator("td")


def test_a_spike_can_be_pointed_at_and_zoom_fetches_every_record(open_tab, logdir):
    tab = open_tab(logdir, "tab=metrics&tags=^long$")
    card = tab.card("scalars:long")
    expect(card).to_contain_text("outline of 4,001 records")
    tab.page.mouse.move(*spot(card, 0.505, 0.1))
    expect(cells(tab)).to_contain_text(["good", "2,001", "9", "4.2"])

    drag(tab, card, 0.45, 0.55)
    exact = card.get_by_text(re.compile(r"^[34]\d\d records$"))
    expect(exact).to_be_visible()
    card.get_by_role("application").press("+")
    expect(exact).to_be_hidden()
    card.get_by_role("button", name="Undo zoom").click()
    expect(exact).to_be_visible()
    card.get_by_role("button", name="Reset zoom").click()
    expect(card).to_contain_text("outline of 4,001 records")


def test_a_run_that_blows_up_is_marked_and_read_by_keyboard(open_tab, logdir):
    tab = open_tab(logdir, "tab=metrics&tags=^loss$", dark=True)
    card = tab.card("scalars:loss")
    expect(card.locator(".scalar-notes p > *")).to_have_text(
        ["1 NaN", "1 Inf", "off scale to 1e30", "12 records"]
    )
    expect(card.get_by_role("listitem")).to_have_text(["badNaN", "good-1"])
    press(chart_of(card), "End", "ArrowLeft")
    expect(cells(tab)).to_contain_text(["bad", "4", "Inf"])

    card.get_by_role("button", name="off scale").click()
    expect(card.get_by_role("button", name="ignore outliers")).to_be_visible()
    card.get_by_role("button", name="Log scale").click()
    expect(card).to_contain_text("values ≤ 0")


def test_smoothing_is_of_the_whole_series_and_settings_survive_a_reload(open_tab, logdir):
    tab = open_tab(logdir, "tab=metrics&tags=^loss$&hide=bad&zoom.step.scalars:loss=2,4")
    tab.frame.get_by_role("slider", name="Smoothing").fill("0.5")
    tab.expect_state("smoothing=0.5")
    tab.reload()
    card = tab.card("scalars:loss")
    expect(card).to_contain_text("3 records")
    press(chart_of(card), "Home")
    expect(cells(tab)).to_contain_text(["good", "2", "1", f"{(1 + 2 / 2 + 4 / 4) / 1.75:.5f}"])
    press(chart_of(card), "0")
    expect(card).to_contain_text("6 records")


def test_the_cursor_and_a_linked_zoom_are_shared(open_tab, logdir):
    tab = open_tab(logdir, "tab=metrics&tags=^(loss|long)$&hide=bad&linkZoom=1")
    loss, long = tab.card("scalars:loss"), tab.card("scalars:long")
    chart_of(loss)
    press(chart_of(long), "Home")
    expect(loss.get_by_role("listitem")).to_have_text("good4")
    drag(tab, loss, 0.2, 0.6)
    expect(long.get_by_text("3 records", exact=True)).to_be_visible()


def test_a_restart_on_each_axis(open_tab, logdir):
    tab = open_tab(logdir, "tab=metrics&tags=resumed&smoothing=0")
    card = tab.card("scalars:resumed")
    expect(card).to_contain_text("1 restart")
    press(chart_of(card), "End", "ArrowLeft")
    expect(cells(tab, 0)).to_contain_text(["good", "4", "5"])
    expect(cells(tab, 1)).to_contain_text(["replaced", "4", "3"])
    for axis in ("Relative", "Wall"):
        tab.frame.get_by_role("radiogroup", name="Horizontal axis").get_by_label(axis).check()
        drag(tab, card, 0.6, 0.9)
        expect(card).to_contain_text("2 records")
        press(chart_of(card), "Home")
        expect(cells(tab).last).to_have_text("+4m")


def test_a_single_point_is_drawn_and_tags_combine_and_download(open_tab, logdir):
    tab = open_tab(logdir, "tab=metrics&tags=损失")
    single = tab.card(f"scalars:{ODD_TAG}")
    assert chart_of(single).locator("canvas").evaluate(COLOURED_PIXELS) > 10
    single.get_by_role("button", name="Show with other tags").click()
    single.get_by_role("combobox").select_option(label="loss")
    single.get_by_role("button", name="Add the tag").click()
    expect(tab.page).to_have_url(re.compile("p.insight.charts="))
    tab.reload()
    card = tab.card("combined:1")
    expect(card.get_by_role("listitem")).to_contain_text(["bad · loss", ODD_TAG, "good · loss"])

    with tab.page.expect_download() as download:
        card.get_by_role("button", name="CSV").click()
    with download.value.path().open(encoding="utf-8", newline="") as file:
        assert [row["tag"] for row in csv.DictReader(file)] == [
            *["loss"] * 6,
            ODD_TAG,
            *["loss"] * 6,
        ]
    with tab.page.expect_download() as download:
        card.get_by_role("button", name="PNG").click()
    picture = download.value.path().read_bytes()
    assert picture.startswith(b"\x89PNG")
    assert len(picture) > 15_000
    card.get_by_role("button", name="Remove this chart").click()
    expect(card).to_be_hidden()


def test_live_updates_keep_the_zoom_and_ask_only_for_the_changed_run(open_tab, tmp_path):
    growing, resting = new_log(tmp_path, "growing"), new_log(tmp_path, "resting")
    for log in (growing, resting):
        log.scalars("loss", range(10), range(10))
    tab = open_tab(tmp_path, "tab=metrics&zoom.step.scalars:loss=2,4")
    card = tab.card("scalars:loss")
    expect(card).to_contain_text("6 records")
    chart_of(card)
    asked = []
    tab.page.on("request", lambda request: asked.append(request.url))
    growing.scalar("loss", 77, 10)
    expect(card.get_by_role("listitem")).to_have_text(["growing77", "resting9"])
    expect(card).to_contain_text("6 records")
    assert {run for url in asked for run in re.findall(r"[?&]run=(\w+)", url)} == {"growing"}
