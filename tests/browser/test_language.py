"""The choice between English and Chinese."""

from playwright.sync_api import expect

from tests.browser.harness import FRAME
from tests.support.logs import tf_log

PREFERS_CHINESE = 'Object.defineProperty(navigator, "languages", {value: ["de", "zh-TW", "en"]})'


def test_the_browser_chooses_until_the_user_or_a_link_does(open_tab, tmp_path):
    tf_log(tmp_path / "base").scalars("loss", range(5), [5, 4, 3, 2, 1])
    tab = open_tab(tmp_path, "tab=metrics")
    frame = tab.page.frame_locator(FRAME)
    chosen = frame.get_by_role("tab", selected=True)
    expect(chosen).to_have_text("Metrics")

    tab.page.add_init_script(PREFERS_CHINESE)
    with tab.page.expect_request("**/api/runs?lang=zh"):
        tab.frame.evaluate("location.reload()")
    expect(chosen).to_have_text("指标")
    expect(frame.locator("html")).to_have_attribute("lang", "zh-CN")

    frame.get_by_label("筛选标签（正则表达式）").fill("los")
    frame.get_by_role("button", name="English").click()
    expect(frame.get_by_label("Filter tags (regex)")).to_have_value("los")
    expect(frame.locator("html")).to_have_attribute("lang", "en")
    assert "lang" not in tab.page.url

    tab.open("tab=metrics&lang=zh")
    tab.frame.evaluate("location.reload()")
    expect(chosen).to_have_text("指标")
    frame.get_by_role("button", name="English").click()
    expect(chosen).to_have_text("Metrics")
