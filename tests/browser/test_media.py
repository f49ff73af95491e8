"""Histograms, images and text in the Metrics tab."""

import re

import numpy as np
import PIL.Image
import pytest
from playwright.sync_api import expect

from tests.support.logs import ms_log, nested, tf_log

LONG_TEXT = "损失 " * 2000 + "the end"


def square(side):
    return np.full((side, side, 3), 200, np.uint8)


@pytest.fixture(scope="module")
def logdir(tmp_path_factory):
    root = tmp_path_factory.mktemp("media")
    diverging, healthy = ms_log(root / "a"), tf_log(root / "b")
    values = np.linspace(-1, 1, 200)
    for step in range(98):
        diverging.histogram("w", values, step)
    diverging.histogram("w", values * 1e30, 98)
    diverging.histogram("w", values * np.nan, 99)
    for step in [1, 2, 3, 2, 3]:
        healthy.histogram("w", values, step)
    for tag, odd in {"odd/empty": [], "odd/nan": [np.nan], "odd/constant": [3.0] * 9}.items():
        diverging.histogram(tag, odd, 1)
    for step in (10, 30):
        diverging.image("picture", square(step), step)
    for side in (4, 5):
        healthy.image("picture", square(side), 20)
    healthy.value("broken", nested(4, nested(4, b"\x89PNG\r\n\x1a\n cut off")), 1)
    for step in range(7):
        healthy.text("notes", f"  <b>{step}</b>\n\tnext", step)
    healthy.text("long", LONG_TEXT, 1)
    return root


def test_histograms_say_what_they_leave_out_and_a_range_reaches_it(open_tab, logdir):
    tab = open_tab(logdir, "tab=metrics&tags=^w$")
    card = tab.card("histograms:w")
    diverging, healthy = card.locator('[data-run="a"]'), card.locator('[data-run="b"]')
    expect(diverging).to_contain_text("60 of 100 steps")
    expect(healthy).to_contain_text("2 replaced by a restart")
    expect(healthy.locator("polyline.replaced")).to_have_count(2)
    assert diverging.bounding_box()["y"] == healthy.bounding_box()["y"]

    card.get_by_label("First step").fill("95")
    card.get_by_label("First step").press("Enter")
    expect(diverging.locator("polyline.current")).to_have_count(5)
    expect(diverging).to_contain_text("NaN or Inf at step 99")
    expect(diverging.locator(".beyond")).to_have_count(2)
    expect(healthy).to_contain_text("No histogram in this range")

    chart = diverging.get_by_role("application")
    chart.press("ArrowUp")
    expect(card.get_by_role("tooltip")).to_contain_text(re.compile("Step 99.*NaN200"))
    chart.press("PageUp")
    expect(card.get_by_role("tooltip")).to_contain_text(
        re.compile("Step 95.*Bucket0 to 0.05.*Min-1")
    )

    tab.frame.get_by_label("Ignore outlier steps").uncheck()
    expect(diverging.locator(".beyond")).to_have_count(0)
    tab.expect_state("histograms.ignoreOutliers=0")
    tab.reload()
    expect(tab.card("histograms:w").get_by_label("First step")).to_have_value("95")


def test_odd_histograms_draw_in_every_mode(open_tab, logdir):
    tab = open_tab(logdir, "tab=metrics&tags=odd&histograms.axis=wall", dark=True)
    constant = tab.card("histograms:odd/constant")
    for label, shapes in [("Overlay", "overlay"), ("Percentiles", "bands"), ("Ridges", "ridges")]:
        tab.frame.get_by_role("radio", name=label).check()
        expect(constant.locator(f".histogram-{shapes} polyline")).to_have_count(1)
        constant.get_by_role("application").hover()
        expect(constant.get_by_role("tooltip")).to_contain_text("Mean3")
        expect(tab.card("histograms:odd/nan").locator(".non-finite")).to_have_count(1)
        expect(tab.card("histograms:odd/empty")).to_contain_text("No finite values")


def test_each_run_shows_its_latest_images_at_the_sliders_step(open_tab, logdir):
    tab = open_tab(logdir, "tab=metrics&tags=picture|broken")
    expect(tab.card("images:broken")).to_contain_text("cannot be decoded")
    card = tab.card("images:picture")
    expect(card.locator(".step-stamp")).to_have_text(["Step 30", "Step 20"])
    expect(card.locator("figcaption")).to_have_text(["30 × 30", "4 × 4", "5 × 5"])
    card.get_by_role("slider", name="Step").press("Home")
    expect(card.locator('[data-run="b"]')).to_contain_text("Nothing up to step 10")
    expect(card.locator("figcaption")).to_have_text(["10 × 10"])
    with tab.page.expect_download() as download:
        card.get_by_label("Download image").click()
    assert download.value.suggested_filename == "a-picture-step10.png"
    assert PIL.Image.open(download.value.path()).size == (10, 10)

    image = card.locator("img")
    expect(image).to_have_css("image-rendering", "pixelated")
    tab.frame.get_by_role("checkbox", name="Actual size").check()
    expect(image).to_have_css("width", "10px")
    tab.frame.get_by_role("slider", name="Brightness").press("End")
    expect(image).to_have_css("filter", "brightness(5) contrast(1)")


def test_text_is_plain_paged_and_folded(open_tab, logdir):
    tab = open_tab(logdir, "tab=metrics&kind=texts")
    notes = tab.card("texts:notes")
    expect(notes.locator("pre")).to_have_text([f"<b>{step}</b> next" for step in range(6, 1, -1)])
    assert notes.locator("pre").first.inner_text() == "  <b>6</b>\n\tnext"
    notes.get_by_label("Older entries").click()
    expect(notes.locator("pre")).to_have_text(["<b>1</b> next", "<b>0</b> next"])
    long = tab.card("texts:long")
    unfold = long.get_by_role("button", name="Show all 6,007 characters")
    expect(unfold).to_be_attached()
    expect(long).not_to_contain_text("the end")
    unfold.click()
    expect(long.locator("pre")).to_have_text(LONG_TEXT)


def test_the_slider_follows_new_steps_until_it_is_moved(open_tab, tmp_path):
    log = tf_log(tmp_path)

    def train(step):
        log.image("picture", square(step), step)
        log.histogram("w", np.arange(9), step)

    train(1)
    tab = open_tab(tmp_path, "tab=metrics")
    card = tab.card("images:picture")
    stamp, slider = card.locator(".step-stamp"), card.get_by_role("slider", name="Step")
    expect(stamp).to_have_text("Step 1")
    train(2)
    expect(stamp).to_have_text("Step 2")
    slider.press("ArrowLeft")
    train(3)
    expect(slider).to_have_attribute("max", "2")
    expect(stamp).to_have_text("Step 1")
    card.get_by_label("Follow the newest step").click()
    expect(stamp).to_have_text("Step 3")
    expect(tab.card("histograms:w").locator("polyline.current")).to_have_count(3)
