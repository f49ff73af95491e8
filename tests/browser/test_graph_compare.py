"""The layer table and the comparison, beside the picture."""

import re

from playwright.sync_api import expect

from tests.support.nets import write_mlp


def test_layers_and_comparison(open_tab, tmp_path):
    write_mlp(tmp_path / "base")
    write_mlp(tmp_path / "edited", hidden=32, dropout=True)
    tab = open_tab(tmp_path, "tab=graph&panel=layers")
    panel = tab.frame.locator(".graph-panel")
    expect(panel).to_contain_text("3 layers · 160 parameters · 1.34K FLOPs")
    panel.get_by_role("button", name="FLOPs").click()
    expect(panel.get_by_role("row")).to_contain_text(["Layer", "fc1", "fc2", "act"])
    panel.get_by_role("row").last.click()
    expect(tab.page).to_have_url(re.compile(r"insight\.node=n\d"))

    panel.get_by_role("radio", name="Compare").check()
    panel.get_by_label("Compare with").select_option("edited")
    causes = panel.get_by_role("list").first.get_by_role("button")
    expect(causes).to_contain_text(["Changed fc1", "Removed drop"])
    expect(causes.first).to_contain_text("weights: 32×8 → 16×8")
    panel.get_by_role("button", name="Swap").click()
    expect(causes).to_contain_text(["Changed fc1", "Added drop"])
    tab.expect_state("compareRun=base")
    tab.expect_state("graphRun=edited")
