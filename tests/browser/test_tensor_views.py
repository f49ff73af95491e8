"""Tensors in the Metrics tab."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.support.logs import tf_log

CUBE = np.arange(24, dtype=np.float32).reshape(2, 3, 4)
LENGTH = 10_000_000


@pytest.fixture(scope="module")
def logdir(tmp_path_factory):
    root = tmp_path_factory.mktemp("tensors")
    log = tf_log(root / "a")
    log.tensor("cube", -CUBE, 1)
    log.tensor("cube", CUBE, 2)
    tf_log(root / "b").tensor("cube", CUBE + 100, 1)
    log.tensor("long", (np.arange(LENGTH) % 251).astype(np.uint8), 1)
    wide = np.zeros((600, 900), np.float32)
    wide[500, 800] = np.nan
    log.tensor("wide", wide, 1)
    log.tensor("odd/single", np.array(2**53 + 1), 1)
    log.tensor("odd/empty", np.zeros((0, 3)), 1)
    log.tensor("odd/words", np.array(["<i>", "损失"], object), 1)
    return root


def test_slices_steps_and_runs_choose_the_values(open_tab, logdir):
    tab = open_tab(logdir, "tab=metrics&tags=cube")
    card = tab.card("tensors:cube")
    card.get_by_role("application").hover(position={"x": 3, "y": 3})
    expect(card.get_by_role("tooltip")).to_have_text("[0, 0, 0]0")

    box = card.get_by_role("textbox", name="Slice")
    box.fill("5")
    box.press("Enter")
    expect(card.get_by_role("alert")).to_contain_text("Index 5 lies outside axis 0")
    box.fill("-1, ::-2, 1")
    box.press("Enter")
    card.get_by_role("radio", name="Table").check()
    values = card.get_by_role("grid").locator("td")
    expect(values).to_have_text(["21.0", "13.0"])
    expect(card.get_by_role("grid").get_by_role("rowheader")).to_have_text(["2", "0"])
    expect(card.get_by_role("row", name="Mean")).to_have_text("Mean11.517")
    with tab.page.expect_download() as download:
        card.get_by_label("Download the slice").click()
    np.testing.assert_array_equal(np.load(download.value.path()), CUBE[-1, ::-2, 1])

    card.get_by_role("slider").press("ArrowLeft")
    expect(values).to_have_text(["-21.0", "-13.0"])
    card.get_by_role("combobox", name="Run").select_option("b")
    expect(tab.page).to_have_url(re.compile(r"tensors\.run[^=]*=b"))
    tab.reload()
    expect(tab.card("tensors:cube").get_by_role("grid").locator("td")).to_have_text(
        ["121.0", "113.0"]
    )


def test_a_reduced_heat_map_keeps_a_lone_nan_and_leads_to_it(open_tab, logdir):
    card = open_tab(logdir, "tab=metrics&tags=wide", dark=True).card("tensors:wide")
    expect(card).to_contain_text("Each cell shows the extreme of")
    marked = card.locator("canvas").evaluate(
        """canvas => {
            const { width, height } = canvas;
            const { data } = canvas.getContext("2d").getImageData(0, 0, width, height);
            return data.filter((value, at) => at % 4 === 0 && value === 255).length;
        }"""
    )
    assert marked == 1
    card.get_by_role("button", name="First non-finite: [500, 800]").click()
    cursor = card.locator('[aria-selected="true"]')
    expect(cursor).to_have_text("NaN")
    expect(cursor).to_be_in_viewport(ratio=0.9)
    expect(card.get_by_role("grid")).to_be_focused()
    card.get_by_role("grid").press("Control+End")
    expect(card.locator(".tensor-cursor")).to_have_text("[599, 899] 0.0")


def test_every_row_of_ten_million_can_be_reached(open_tab, logdir):
    card = open_tab(logdir, "tab=metrics&tags=long").card("tensors:long")
    card.get_by_role("radio", name="Table").check()
    grid = card.get_by_role("grid")
    rows = grid.locator("tbody tr")
    expect(rows.first.locator("td")).to_have_text("0")
    grid.hover()
    card.page.mouse.wheel(0, 63)
    expect(rows.first.locator("td")).to_have_text("3")
    card.locator(".tensor-table").evaluate("box => { box.scrollTop = box.scrollHeight }")
    expect(rows.last).to_have_text(f"{LENGTH - 1}{(LENGTH - 1) % 251}")
    assert rows.count() < 20
    grid.press("End")
    grid.press("ArrowUp")
    expect(card.locator(".tensor-cursor")).to_have_text(f"[{LENGTH - 2}] {(LENGTH - 2) % 251}")


def test_rank_zero_empty_and_string_tensors(open_tab, logdir):
    tab = open_tab(logdir, "tab=metrics&tags=odd&settings=0")
    expect(tab.card("tensors:odd/empty")).to_contain_text("no values")
    for tag, cells in {"single": ["9007199254740993"], "words": ["<i>", "损失"]}.items():
        card = tab.card(f"tensors:odd/{tag}")
        expect(card.get_by_role("grid").locator("td")).to_have_text(cells)
