"""The frame of Metrics: groups, filters, pins, paging and full screen."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.support.logs import event, ms_log, nested, single, tf_log

HOSTILE = "<i>a,b&c=%</i> 损失"
METRICS = "tab=metrics"


@pytest.fixture(scope="module")
def logdir(tmp_path_factory):
    root = tmp_path_factory.mktemp("metrics")
    mindspore = ms_log(root / "mindspore")
    mindspore.histogram("conv1.weight/auto", np.arange(40), 1)
    mindspore.image("input_data/auto", np.zeros((4, 4, 3)), 1)
    for tag in ("accuracy/auto", "loss/auto"):
        mindspore.scalars(tag, range(3), [3, 2, 1])
    torch = tf_log(root / "torch")
    for tag in ("eval/top10", "eval/top5", "train/accuracy", "train/loss", HOSTILE):
        torch.scalars(tag, range(3), [3, 2, 1])
    return root


def group(tab, name):
    return tab.frame.get_by_role("region", name=name, exact=True)


def expect_titles(scope, titles):
    expect(scope.locator(".card-title")).to_have_text(titles)


def test_mindspore_tags_share_one_grid_with_the_loss_first(open_tab, logdir):
    tab = open_tab(logdir, f"{METRICS}&hide=torch")
    expect(tab.frame.locator(".card-group-title")).to_have_text(["General"])
    expect_titles(tab.frame, ["loss/auto", "accuracy/auto", "conv1.weight/auto", "input_data/auto"])


def test_real_lenet_shows_every_kind_in_one_group(open_tab, samples):
    tab = open_tab(samples / "mindspore" / "ms2.10_lenet", METRICS)
    expect(tab.frame.locator(".card-title").first).to_have_text("loss/auto")
    expect(tab.frame.locator(".card-group-title")).to_have_text(["General"])
    for slot in tab.frame.locator(".card-slot").all():
        slot.scroll_into_view_if_needed()
        expect(slot.locator(".card")).to_be_visible()
    ids = tab.frame.locator(".card").evaluate_all("(all) => all.map((card) => card.dataset.card)")
    assert {each.split(":")[0] for each in ids} == {"scalars", "histograms", "images", "tensors"}


def test_groups_follow_prefixes_and_collapse(open_tab, logdir):
    tab = open_tab(logdir, f"{METRICS}&hide=mindspore")
    expect(tab.frame.locator(".card-group-title")).to_have_text(["train", "General", "eval"])
    expect_titles(tab.frame, ["train/loss", "train/accuracy", HOSTILE, "eval/top5", "eval/top10"])
    group(tab, "train").get_by_role("button", name="train 2 cards").press("Enter")
    tab.expect_state("closed=train/")
    tab.reload()
    expect_titles(tab.frame, [HOSTILE, "eval/top5", "eval/top10"])


def test_filters_by_tag_and_kind(open_tab, logdir):
    tab = open_tab(logdir, METRICS)
    box = tab.frame.get_by_label("Filter tags")
    box.fill("^(loss|conv)")
    expect_titles(tab.frame, ["loss/auto", "conv1.weight/auto"])
    tab.frame.get_by_role("radio", name="Histograms").check()
    tab.expect_state("kind=histograms")
    tab.reload()
    expect_titles(tab.frame, ["conv1.weight/auto"])

    box = tab.frame.get_by_label("Filter tags")  # The reload made a new frame.
    box.fill("[")
    expect(box).to_have_attribute("aria-invalid", "true")
    expect(tab.frame.get_by_text("No tag matches")).to_be_visible()
    tab.frame.get_by_role("button", name="None").click()
    expect(tab.frame.get_by_text("No run is selected")).to_be_visible()


def test_pins_stay_on_top_whatever_the_filter(open_tab, logdir):
    tab = open_tab(logdir, f"{METRICS}&hide=mindspore")
    tab.card(f"scalars:{HOSTILE}").get_by_role("button", name="Pin", exact=True).click()
    tab.frame.get_by_label("Filter tags").fill("top5")
    tab.expect_state("tags=top5")
    tab.reload()
    expect_titles(tab.frame, [HOSTILE, "eval/top5"])
    expect_titles(group(tab, "Pinned"), [HOSTILE])

    tab.frame.get_by_role("option", name="torch").click()
    expect(group(tab, "Pinned")).to_contain_text("1 pinned card not in the selected runs")
    tab.frame.get_by_role("button", name="Unpin all").click()
    expect(group(tab, "Pinned")).to_have_count(0)


def test_full_screen_holds_the_focus_and_gives_it_back(open_tab, logdir):
    tab = open_tab(logdir, f"{METRICS}&pins=scalars:loss/auto")
    card = group(tab, "General").locator("[data-card='scalars:loss/auto']")
    button = card.get_by_role("button", name="Full screen", exact=True)
    button.press("Enter")
    dialog = tab.frame.get_by_role("dialog")
    expect(dialog).to_have_accessible_name("loss/auto")
    assert dialog.bounding_box()["width"] == tab.page.viewport_size["width"]
    tab.expect_state("full=scalars:loss/auto")
    tab.frame.locator("#tab-overview").focus()
    expect(dialog.get_by_role("button", name="Exit full screen")).to_be_focused()

    tab.page.keyboard.press("Escape")
    expect(dialog).to_have_count(0)
    expect(button).to_be_focused()
    expect(tab.frame.locator("[inert]")).to_have_count(0)
    expect(tab.page).not_to_have_url(re.compile("full="))


def test_a_link_opens_a_card_that_the_filter_hides(open_tab, logdir):
    tab = open_tab(logdir, f"{METRICS}&tags=top5&full=scalars:train/loss")
    expect(tab.frame.get_by_role("dialog", name="train/loss")).to_be_focused()
    tab.page.keyboard.press("Escape")
    expect_titles(tab.frame, ["eval/top5"])
    expect(tab.frame.locator("[inert]")).to_have_count(0)


def test_settings_panel_sets_the_card_width_and_closes(open_tab, logdir):
    tab = open_tab(logdir, METRICS)
    card = tab.card("scalars:loss/auto")
    narrow = card.evaluate("(card) => getComputedStyle(card).width")
    panel = tab.frame.get_by_role("complementary", name="Settings")
    panel.get_by_label("Card width").fill("1000")
    expect(card).not_to_have_css("width", narrow)
    assert card.bounding_box()["width"] >= 1000
    tab.frame.get_by_role("button", name="Settings", exact=True).click()
    expect(panel).to_have_count(0)
    tab.expect_state("settings=0")


def test_a_lone_card_stretches_to_its_row(open_tab, logdir):
    tab = open_tab(logdir, f"{METRICS}&hide=torch&tags=loss")
    card = tab.card("scalars:loss/auto")
    expect(card).to_be_visible()
    assert (
        card.bounding_box()["width"] > 0.9 * tab.frame.locator(".card-grid").bounding_box()["width"]
    )


def test_a_card_that_throws_leaves_the_others(open_tab, logdir):
    tab = open_tab(logdir, f"{METRICS}&hide=torch&kind=scalars")
    tab.allow_errors("TypeError")
    tab.page.route(re.compile(r"api/histograms\?"), lambda route: route.fulfill(json={}))
    tab.frame.get_by_role("radio", name="All", exact=True).check()
    alert = tab.frame.get_by_role("alert")
    expect(alert).to_contain_text("conv1.weight/auto could not be shown")
    expect_titles(tab.frame, ["loss/auto", "accuracy/auto", "input_data/auto"])

    tab.page.unroute_all(behavior="wait")
    alert.get_by_role("button", name="Try again").click()
    expect(tab.card("histograms:conv1.weight/auto")).to_be_visible()


def test_twenty_thousand_tags_are_paged_and_mounted_lazily(open_tab, tmp_path):
    tags = [f"layer{index // 100}/unit{index % 100}" for index in range(20_000)]
    log = ms_log(tmp_path)
    log.append(event(1, log.tick(), *(nested(1, tag) + single(3, 1) for tag in tags)))
    tab = open_tab(tmp_path, METRICS)
    expect(tab.card("scalars:layer0/unit0")).to_be_visible()
    expect(tab.frame.locator(".card-slot")).to_have_count(48)
    assert tab.frame.locator(".card").count() < 24

    group(tab, "layer0").get_by_role("button", name="Next page").click()
    expect(group(tab, "layer0").locator(".card-title").first).to_have_text("layer0/unit24")
    pages = tab.frame.get_by_role("navigation", name="Pages of groups")
    pages.get_by_role("button", name="Next page").click()
    expect(pages).to_contain_text("51–100 of 200")
    expect(tab.card("scalars:layer50/unit0")).to_be_visible()

    tab.frame.get_by_label("Filter tags").fill("layer199/unit99")
    expect_titles(tab.frame, ["layer199/unit99"])
