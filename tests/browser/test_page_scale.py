"""Many lines and tags on the page, and runs that the server has yet to read."""

from urllib.parse import parse_qs, urlsplit

import numpy as np
from playwright.sync_api import expect

from tests.support.logs import tf_log

RUNS = 110
ALL_INSIDE = """(cell) => [...cell.children].every((chip) => {
    const [inner, outer] = [chip.getBoundingClientRect(), cell.getBoundingClientRect()];
    return inner.right <= outer.right && inner.bottom <= outer.bottom;
})"""
# Holds the first batch back until the chart has been redrawn without it. Effects follow a redraw
# on a timer or a frame, and the reply comes before either.
LATE_BATCH = """() => {
    const [realFetch, realInterval] = [fetch, setInterval];
    let release, held;
    window.setInterval = (call, ms) => realInterval(() => (call(), release?.()), ms);
    window.fetch = async (...given) => {
        if (held || !`${given[0]}`.includes("/batch")) return realFetch(...given);
        held = true;
        const body = await (await realFetch(...given)).json();
        await new Promise((done) => { release = done; });
        return { ok: true, json: async () => body };
    };
}"""


def unread(route):
    """The real listing, as it is before the server has come to run1."""
    listing = route.fetch().json()
    for run in listing["runs"]:
        if run["name"] == "run1":
            run.update(pending=True, scalars=[], kinds=[], loss_tag=None)
    route.fulfill(json=listing)


def test_unread_runs_are_asked_for_and_many_lines_load_in_batches(open_tab, tmp_path):
    logs = [tf_log(tmp_path / f"run{index}") for index in range(RUNS)]
    for index, log in enumerate(logs):
        log.scalars("loss", range(3), [index] * 3)
    rich = logs[0]
    for index in range(400):
        rich.scalar(f"layers/{index}", 1, 1)
    rich.histogram("weights", np.arange(9), 1)
    rich.image("input", np.zeros((2, 2, 3), np.uint8), 1)
    rich.tensor("table", np.ones(2, np.float32), 1)
    rich.text("note", "text", 1)
    tab = open_tab(tmp_path, "runs=all&tags=^loss$")
    expect(tab.frame.locator(".overview-holdings").first).to_be_visible()
    tab.page.set_viewport_size({"width": 1440, "height": 900})

    tab.page.route("**/api/runs", unread, times=1)
    with tab.page.expect_request("**/api/runs/shown") as report:
        tab.frame.evaluate("location.reload()")
    assert report.value.post_data_json == {"runs": ["run1"]}
    expect(tab.frame.get_by_text("not read yet")).to_have_count(2)
    chips = tab.frame.locator(".overview-holdings").first
    expect(chips.locator(".badge")).to_have_count(5)
    assert chips.evaluate(ALL_INSIDE)
    logs[1].scalar("accuracy", 1, 1)
    expect(tab.frame.get_by_text("not read yet")).to_have_count(0)

    asked = []
    tab.page.on("request", lambda request: asked.append(urlsplit(request.url)))
    tab.frame.evaluate(LATE_BATCH)
    tab.show("Metrics")
    card = tab.card("scalars:loss")
    expect(card).to_contain_text(f"{3 * RUNS} records")
    expect(card.get_by_role("listitem").nth(37)).to_have_text("run3737")
    tab.settle()
    batches = [parse_qs(url.query)["run"] for url in asked if url.path.endswith("/batch")]
    assert sorted(map(len, batches)) == [10, 25, 25, 25, 25]

    with tab.page.expect_download() as download:
        card.get_by_role("button", name="CSV").click()
    assert len(download.value.path().read_text().splitlines()) == 1 + 3 * RUNS
    card.get_by_role("button", name="Show with other tags").click()
    expect(card.locator("option")).to_have_count(1 + 300)
    card.get_by_label("Narrow the tags").fill("/399")
    expect(card.locator("option").nth(1)).to_have_text("layers/399")
