"""From a watch rule's hit to the tensor that it hit."""

import numpy as np
from playwright.sync_api import expect

from tests.routes.test_precision_explore_routes import save


def test_a_rule_is_tightened_and_its_hit_opened(open_tab, tmp_path):
    before = np.ones((2, 3, 4), np.float32)
    after = before.copy()
    after[1, 2, 0] = 500
    save(tmp_path / "b", before)
    save(tmp_path / "b", after, step=1)
    tab = open_tab(tmp_path, "tab=precision&precisionView=explore&dumpStep=1")
    view = tab.frame.locator(".tab-view")
    view.get_by_label("Too large: above").fill("100")
    view.get_by_role("button", name="1 hit").click()
    details = view.get_by_role("region", name="The chosen entry")
    expect(details).to_contain_text("Output 0 of fc reaches 500")
    expect(details).to_contain_text("train.py:7")
    tab.expect_state("watch.too_large.above=100")

    details.get_by_role("button", name="Tensor").click()
    expect(view.locator("figcaption")).to_contain_text(["step 0", "step 1", "Difference"])
    view.get_by_role("button", name="at [1, 2, 0]").first.click()
    expect(view.get_by_label("Slice", exact=True)).to_have_value("1, :, :")
    expect(view.locator(".heat-map-legend").last).to_contain_text("499")
