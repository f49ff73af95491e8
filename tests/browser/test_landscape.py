"""The Landscape sub-tab."""

import numpy as np
import PIL.Image
from playwright.sync_api import expect

from tests.support.landscapes import write_landscape
from tests.support.logs import ms_log

AXIS = np.linspace(-2, 2, 5)
SLOPE = 10 + AXIS[None] + 2 * AXIS[:, None]
PATH = ([-2, -1, 0], [1, 1, 0], [10, 11, 10])


def test_views_readout_path_and_overlay(open_tab, tmp_path):
    log = ms_log(tmp_path / "a")
    write_landscape(log, "landscape_[4, 6]", (AXIS, AXIS, SLOPE), PATH, [4, 5, 6], (0, 0, 10))
    write_landscape(log, "landscape_[6]", (AXIS, AXIS, SLOPE * np.nan))
    write_landscape(ms_log(tmp_path / "b"), "landscape_[1, 9]", (AXIS, AXIS, SLOPE - 20))
    write_landscape(ms_log(tmp_path / "c"), "landscape_[1, 9]", (AXIS, AXIS, SLOPE[1:]))
    tab = open_tab(tmp_path, "tab=landscape&landLog=1")
    tab.allow_errors("400.*run=c")
    frame, card = tab.frame, tab.card("landscapes:a")
    plot, readout = card.get_by_role("application"), frame.get_by_role("tooltip")
    expect(tab.card("landscapes:c").get_by_role("alert")).to_contain_text("do not fit")

    tab.settle()  # Until it is painted, a surface ignores keys and the pointer.
    plot.press("ArrowUp")
    expect(readout).to_have_text("Loss 100, 0")
    plot.press("ArrowUp")
    expect(readout).to_have_text("Loss 120, 1")

    point = frame.get_by_role("slider", name="Point on the path")
    point.press("Home")
    expect(point).to_have_attribute("aria-valuetext", "Epoch 4")
    frame.get_by_label("Play the path").click()
    expect(point).to_have_attribute("aria-valuetext", "Epoch 6")

    frame.get_by_role("radio", name="Overlaid").check()
    both = tab.card("landscapes:a / b")
    plot = both.get_by_role("application")
    frame.get_by_role("radio", name="Heat map").check()
    tab.settle()
    plot.hover()
    expect(readout.locator(".run-name")).to_have_text(["a", "b"])

    frame.get_by_role("radio", name="3-D").check()
    plot.press("ArrowRight")
    tab.expect_state("landTurn=335")
    box = plot.bounding_box()
    x, y = int(box["x"] + box["width"] / 2), int(box["y"] + box["height"] / 2)
    tab.page.mouse.move(x, y)
    tab.page.mouse.down()
    tab.page.mouse.move(x, y + 50)
    tab.page.mouse.up()
    tab.expect_state("landTilt=65")
    with tab.page.expect_download() as download:
        both.get_by_label("Download as PNG").click()
    assert download.value.suggested_filename == "landscape-a-b.png"
    with PIL.Image.open(download.value.path()) as image:
        covered = np.asarray(image.convert("L")) < 225
    assert covered.mean() > 0.1

    frame.get_by_label("Interval").select_option("result")
    expect(card).to_contain_text("Every loss here is NaN")
    expect(frame.get_by_text("2 selected runs have no landscape")).to_be_visible()
