"""From the Overview's findings to the evidence and back, with thresholds and tag roles."""

import math

import numpy as np
from playwright.sync_api import expect

from tests.support.logs import ms_log, tf_log
from tests.support.servers import eventually

COUNT_RED = """(canvas) => {
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  return data.filter((red, i) => i % 4 === 0 && red === 198 && data[i + 1] === 40).length;
}"""


def test_findings_lead_to_their_evidence_and_follow_the_rules(open_tab, tmp_path):
    falling = np.linspace(2, 1, 300)
    tf_log(tmp_path / "fine").scalars("loss", range(300), falling)
    broken = tf_log(tmp_path / "lr=1,<b>")
    broken.scalars("loss", range(300), [*falling[:200], *[math.nan] * 100])
    tf_log(tmp_path / "warm").scalars("heat", range(300), np.linspace(60, 90, 300))

    tab = open_tab(tmp_path, "tags=heat&axis=wall&runs=none&sort=findings")
    frame = tab.frame
    attention = frame.get_by_role("region", name="Findings")
    expect(attention).to_contain_text("in 1 of 3 runs")
    expect(frame.get_by_role("row").nth(1)).to_contain_text("lr=1,<b>1 error")
    attention.locator("[data-kind=nonfinite]").get_by_role("button").click()
    card = frame.locator(".card-full")
    expect(card.get_by_label("Reset zoom")).to_be_visible()
    expect(card.locator(".card-finding")).to_contain_text("step 200")
    expect(card.locator(".chart-legend .run-name")).to_have_text(["lr=1,<b>"])
    card.locator(".u-over").hover()
    expect(frame.get_by_role("tooltip").locator(".chart-flag")).to_contain_text("step 200")
    tab.expect_state("tab=metrics")

    tab.page.go_back()
    tab.expect_state("axis=wall")
    frame.get_by_label("Search runs").fill("fine|warm")
    expect(attention).to_contain_text("Nothing needs attention")

    frame.get_by_role("row").filter(has_text="warm").click()
    card = tab.card("scalars:heat")
    assert card.locator("canvas").evaluate(COUNT_RED) == 0
    card.get_by_label("Thresholds").click()
    frame.get_by_label("Above").fill("80")
    frame.get_by_label("Above").press("Enter")
    expect(card.locator(".card-finding")).to_contain_text("above your threshold of 80 at step 200")
    eventually(lambda: card.locator("canvas").evaluate(COUNT_RED) > 50)
    card.get_by_label("Thresholds").click()
    frame.get_by_label("Remove this threshold").click()
    expect(card.locator(".card-finding")).to_have_count(0)
    frame.get_by_role("dialog").get_by_label("Close").click()

    tab.show("Overview")
    frame.get_by_label("Search runs").fill("")
    expect(attention).to_contain_text("1 error")
    attention.get_by_role("button", name="Tag roles").click()
    role = frame.get_by_label("Role of loss")
    expect(role.locator(":checked")).to_have_text("Training loss (recognised)")
    role.select_option("ignore")
    expect(attention).to_contain_text("Nothing needs attention")
    frame.get_by_role("dialog").get_by_label("Close").click()

    late = ms_log(tmp_path / "late")
    for step in range(30):
        late.histogram("fc.weight", np.linspace(-1, 1, 50) * 1.5**step, step)
    attention.locator("[data-kind=runaway_weights]").get_by_role("button").click()
    expect(frame.locator(".card-full .severity-badge")).to_be_visible()
    expect(frame.locator(".card-full .card-finding")).to_contain_text("fc.weight")
