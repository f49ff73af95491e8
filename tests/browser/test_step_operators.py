"""From the operator table to the flame graph and the comparison."""

from playwright.sync_api import expect

from tests.routes.test_step_operator_routes import write_trace


def test_operators_flame_and_compare(open_tab, tmp_path):
    write_trace(tmp_path / "a")
    write_trace(tmp_path / "b", gemm=200, last="gelu")
    tab = open_tab(tmp_path, "tab=steps&stepsView=operators&job=kineto:b")
    view = tab.frame.locator(".tab-view")
    expect(view.get_by_role("row")).to_contain_text(["Type", "gemm", "gelu"])
    view.get_by_role("radio", name="Module").check()
    expect(view.get_by_role("row")).to_contain_text(["Module", "fc1", "outside any module"])

    tab.frame.get_by_role("radio", name="Flame graph").check()
    view.get_by_role("button", name="aten::addmm").click()
    frames = view.locator(".flame button")
    expect(frames).to_have_text(["aten::addmm", "gemm"])
    tab.page.keyboard.press("Escape")
    expect(frames).to_have_count(3)
    view.get_by_label("Search").fill("gemm")
    expect(view).to_contain_text("Matches: 600 µs")

    tab.frame.get_by_role("radio", name="Compare").check()
    expect(view).to_contain_text("100 µs (11%) longer")
    changes = view.get_by_role("grid").last.get_by_role("row")
    expect(changes).to_contain_text(["Name", "gemm", "new", "vanished"])
