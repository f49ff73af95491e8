"""The frame around every sub-tab: URL state, theme, the run selector and the server's health."""

import re
import shutil

import pytest
from playwright.sync_api import expect

from tests.browser.harness import LOST_SERVER, insight_hash
from tests.support.logs import START, ms_log, tf_log

HOSTILE = "<img src=x onerror=alert(1)> a&b=c,d~1%20#训练"
NAMES = [HOSTILE, "base", "run2", "run10"]
# The page's own write of the URL falls due between a navigation and its hashchange.
CLICK_THEN_GO = """(hash) => {
    const [realTimeout, due] = [setTimeout, []];
    window.setTimeout = (call) => due.push(call);
    document.getElementById("tab-graph").click();
    window.setTimeout = realTimeout;
    parent.location.hash = hash;
    for (const call of due) call();
}"""


@pytest.fixture(scope="module")
def logdir(tmp_path_factory):
    root = tmp_path_factory.mktemp("shell")
    for name in NAMES:
        tf_log(root / name).scalars("loss", range(5), [5, 4, 3, 2, 1])
    return root


def option(tab, name):
    return tab.frame.get_by_role("listbox").get_by_role("option", name=name, exact=True)


def expect_selected(tab, names):
    selected = tab.frame.get_by_role("listbox").get_by_role("option", selected=True)
    expect(selected.locator(".run-name")).to_have_text(names)


def expect_tab(tab, name):
    expect(tab.frame.get_by_role("tab", selected=True)).to_have_text(name)


def style(locator, name):
    return locator.evaluate("(element, name) => getComputedStyle(element)[name]", name)


def color(tab, name):
    return style(option(tab, name).locator(".swatch"), "backgroundColor")


def contrast(*colors):
    """WCAG's ratio between two `rgb(r, g, b)` colours."""

    def luminance(css):
        channels = [int(part) / 255 for part in re.findall(r"\d+", css)]
        r, g, b = (c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels)
        return 0.2126 * r + 0.7152 * g + 0.0722 * b

    darker, lighter = sorted(map(luminance, colors))
    return (lighter + 0.05) / (darker + 0.05)


def test_runs_are_selected_by_mouse_and_filter(open_tab, logdir):
    tab = open_tab(logdir)
    expect(tab.frame.get_by_role("tab")).to_have_text(
        ["Overview", "Metrics", "Graph", "Hyperparameters", "Step timing", "Precision", "Landscape"]
    )
    expect_selected(tab, NAMES)
    expect(tab.frame.locator("img")).to_have_count(0)

    option(tab, "base").click()
    expect_selected(tab, [HOSTILE, "run2", "run10"])
    tab.expect_state("hide=base")
    option(tab, "run2").hover()
    option(tab, "run2").get_by_text("only").click()
    expect_selected(tab, ["run2"])
    tab.frame.get_by_role("button", name="None").click()
    expect_selected(tab, [])
    tab.frame.get_by_role("button", name="All", exact=True).click()

    box = tab.frame.get_by_label("Filter runs")
    box.fill(r"^RUN\d+$")
    expect_selected(tab, ["run2", "run10"])
    box.fill("alert(")
    expect(box).to_have_accessible_description(re.compile("Not a regular expression"))
    expect_selected(tab, [HOSTILE])

    tab.frame.get_by_role("button", name="Run selector").click()
    expect(box).to_have_count(0)


def test_everything_works_by_keyboard_with_visible_focus(open_tab, logdir):
    tab = open_tab(logdir)
    expect_selected(tab, NAMES)
    keys = tab.page.keyboard
    tab.frame.get_by_role("tab", name="Overview").focus()
    keys.press("ArrowRight")
    expect_tab(tab, "Metrics")
    expect(tab.frame.get_by_role("tab", name="Metrics")).to_be_focused()
    expect(tab.frame.get_by_role("tab", name="Metrics")).to_have_css("outline-style", "solid")

    for key in ["Tab"] * 5 + ["ArrowDown", "Space"]:
        keys.press(key)
    expect_selected(tab, [HOSTILE, "run2", "run10"])
    expect(option(tab, "base")).to_have_css("outline-style", "solid")
    before = color(tab, "base")
    keys.press("c")
    expect(option(tab, "base").locator(".swatch")).not_to_have_css("background-color", before)
    assert len({color(tab, name) for name in NAMES}) == len(NAMES)
    keys.press("End")
    keys.press("Enter")
    expect_selected(tab, ["run10"])


def test_state_survives_reload_sharing_and_a_pasted_link(open_tab, logdir):
    tab = open_tab(logdir)
    option(tab, HOSTILE).click()
    tab.show("Metrics")
    tab.expect_state("tab=metrics")
    link = "#" + tab.page.url.split("#", 1)[1]
    tab.reload()
    for view in (tab, open_tab(logdir, link)):
        expect_tab(view, "Metrics")
        expect_selected(view, NAMES[1:])

    tab.open("runs=none&show=run2")
    expect_tab(tab, "Overview")
    expect_selected(tab, ["run2"])
    tab.page.go_back()
    expect_tab(tab, "Metrics")
    expect_selected(tab, NAMES[1:])


def test_nonsense_in_a_link_falls_back_to_defaults(open_tab, logdir):
    tab = open_tab(logdir, "tab=nope&runs=7&sort=nope&sidebar=maybe&cardWidth=-1&full=scalars:no")
    expect_tab(tab, "Overview")
    expect_selected(tab, NAMES)
    tab.show("Metrics")
    expect(tab.card("scalars:loss")).to_be_visible()


def test_a_link_wins_over_a_change_that_is_not_in_the_url_yet(open_tab, logdir):
    tab = open_tab(logdir)
    tab.frame.evaluate(CLICK_THEN_GO, insight_hash("tab=metrics"))
    expect_tab(tab, "Metrics")
    tab.expect_state("tab=metrics")


def test_state_survives_another_tensorboard_tab(open_tab, logdir):
    tab = open_tab(logdir, "tab=metrics")
    option(tab, "base").click()
    tab.expect_state("hide=base")
    tab.page.locator(".plugin-name[data-plugin-id=scalars]").click()
    expect(tab.page).to_have_url(re.compile("#scalars"))
    tab.page.locator(".plugin-name[data-plugin-id=insight]").click()
    expect(tab.page).to_have_url(re.compile("#insight"))
    tab.expect_state("hide=base")
    expect_tab(tab, "Metrics")
    expect_selected(tab, [HOSTILE, "run2", "run10"])


def test_path_prefix_with_styles_and_tensorboards_font(open_tab, logdir):
    tab = open_tab(logdir, "tab=metrics", flags=["--path_prefix=/a/b"])
    expect(tab.card("scalars:loss")).to_have_css("display", "flex")
    fonts = tab.frame.evaluate("document.fonts.load('13px Roboto').then((found) => found.length)")
    assert fonts > 0
    option(tab, "base").click()
    expect(tab.page).to_have_url(re.compile(r"/a/b/.*#insight&.*p\.insight\.hide=base"))


def test_colours_are_distinct_legible_and_follow_the_theme(open_tab, tmp_path):
    names = [f"run{index}" for index in range(30)]
    for name in names:
        ms_log(tmp_path / name).scalar("loss/auto", 1, 1)
    tab = open_tab(tmp_path)
    tab.page.set_viewport_size({"width": 1600, "height": 1200})
    expect_selected(tab, names)
    for theme, background in (("Dark", "rgb(48, 48, 48)"), ("Light", "rgb(255, 255, 255)")):
        tab.page.locator("app-header-dark-mode-toggle button").click()
        tab.page.get_by_role("menuitem", name=theme).click()
        expect(tab.frame.locator("body")).to_have_css("background-color", background)
        swatches = tab.frame.get_by_role("listbox").locator(".swatch")
        colors = set(swatches.evaluate_all("(all) => all.map((one) => one.style.background)"))
        assert len(colors) == len(names)
        assert min(contrast(background, each) for each in colors) >= 3


def test_new_runs_are_selected_and_old_ones_keep_their_colours(open_tab, tmp_path):
    for name in "bcd":
        ms_log(tmp_path / name).scalar("loss/auto", 1, 1)
    tab = open_tab(tmp_path)
    before = {name: color(tab, name) for name in "cd"}
    option(tab, "d").click()

    shutil.rmtree(tmp_path / "b")
    for name in ("a1", "a2"):
        ms_log(tmp_path / name).scalar("loss/auto", 1, 1)
    expect_selected(tab, ["a1", "a2", "c"])
    after = {name: color(tab, name) for name in ("a1", "a2", "c", "d")}
    assert before.items() <= after.items()
    assert len(set(after.values())) == 4
    tab.reload()
    assert {name: color(tab, name) for name in after} == after


def test_reload_button_looks_at_the_disk(open_tab, tmp_path):
    ms_log(tmp_path / "old").scalar("loss/auto", 1, 1)
    tab = open_tab(tmp_path, flags=["--reload_interval=3600"])
    expect_selected(tab, ["old"])
    ms_log(tmp_path / "new").scalar("loss/auto", 1, 1)
    tab.page.locator("app-header-reload button").click()
    expect_selected(tab, ["new", "old"])


def test_lost_server_keeps_the_data_and_recovers(open_tab, tmp_path):
    log = ms_log(tmp_path)
    log.scalar("loss/auto", 0.5, 1)
    tab = open_tab(tmp_path)
    tab.allow_errors(LOST_SERVER)
    banner, loss = tab.frame.locator(".shell-banner"), tab.frame.locator(".sparkline")
    expect(loss).to_have_text("0.5")

    tab.server.stop()
    expect(banner).to_contain_text("The server does not answer")
    expect(loss).to_have_text("0.5")
    log.scalar("loss/auto", 0.25, 2)
    tab.server.start()
    expect(banner).to_be_empty()
    expect(loss).to_have_text("0.25")


def test_polling_pauses_behind_another_tab(open_tab, logdir):
    tab = open_tab(logdir)
    expect_selected(tab, NAMES)
    tab.page.locator(".plugin-name[data-plugin-id=scalars]").click()
    expect(tab.page.locator("iframe[src*='name=insight']")).to_be_hidden()
    # Its own timer goes round twice; in that time a polling page would have asked.
    asked = tab.frame.evaluate(
        """async () => {
            const [realFetch, realTimeout] = [fetch, setTimeout];
            let asked = [], rounds = 0;
            window.fetch = (...args) => (asked.push(`${args[0]}`), realFetch(...args));
            await new Promise((done) => {
                window.setTimeout = (call, ms) => {
                    if (ms >= 1000 && ++rounds === 3) done();
                    return realTimeout(call, ms);
                };
            });
            return asked;
        }"""
    )
    # What was under way may still ask once, but no round begins.
    assert not [url for url in asked if re.search("api/(status|findings)", url)]
    assert len(asked) == len(set(asked))
    with tab.page.expect_request(re.compile("api/status")):
        tab.page.locator(".plugin-name[data-plugin-id=insight]").click()


def test_thousands_of_runs_stay_light(open_tab, tmp_path):
    for index in range(3000):
        ms_log(tmp_path / f"run{index}").scalar("loss/auto", index, 1, wall_time=START + index)
    tab = open_tab(tmp_path)
    selector = tab.frame.get_by_role("complementary", name="Run selector")
    expect(selector).to_contain_text("50 of 3,000")
    expect(selector).to_contain_text("The 50 most recently updated runs are selected")

    tab.frame.get_by_role("listbox").press("End")
    expect(option(tab, "run2999")).to_have_attribute("aria-selected", "true")
    with tab.page.expect_request(re.compile(r"api/scalars\?run=run2999&")):
        tab.frame.get_by_role("grid").press("End")
    assert tab.frame.get_by_role("option").count() < 60
    assert tab.frame.get_by_role("row").count() < 60
    sparklines = tab.frame.evaluate(
        "performance.getEntriesByType('resource').filter((e) => e.name.includes('scalars')).length"
    )
    assert sparklines < 200

    tab.frame.get_by_role("button", name="All", exact=True).click()
    option(tab, "run2999").click()
    expect(selector).to_contain_text("2,999 of 3,000")
    expect(tab.page).to_have_url(re.compile(r"#insight&p.insight.runs=all&p.insight.hide=run2999$"))
