"""Names that hold HTML, quotes, slashes and formulas stay text in every view and in the report."""

from urllib.parse import quote

from playwright.sync_api import expect

from tb_plugin_msinsight.backend.store.notes import Edit, edit_note
from tb_plugin_msinsight.cli.main import main
from tests.faults.odd_logs import BAD, GOOD, MARK, NAME, TAG, write_odd_logs
from tests.faults.sheets import assert_only_text

# Kept up from the first moment, so that markup counts even if its view has gone again.
WATCH_FOR_MARKUP = """new MutationObserver(() => {
  if (document.querySelector("[data-odd]")) console.error("a name was taken for HTML");
}).observe(document, { childList: true, subtree: true })"""

GRAPH = f"tab=graph&graphRun={quote(GOOD)}&compareRun={quote(BAD)}&find=odd&panel="
STEPS = f"tab=steps&job=kineto:{quote(BAD)}&stepsView="
VIEWS = {
    "tab=metrics&runs=all&tags=odd": ("",),
    GRAPH: ("layers", "dtypes", "compare", "pipeline"),
    "tab=hparams&view=": ("parallel", "scatter", "heatmap", "pareto", "curves", "compare"),
    STEPS: ("summary", "operators", "timeline", "flame", "compare"),
    f"tab=steps&job=kineto:{quote(NAME)}&stepsView=": ("memory", "pipeline", "ranks"),
    "tab=precision&precisionView=": ("divergence", "explore", "tensors", "setup"),
    "tab=": ("landscape", "overview"),
}


def test_every_view_and_the_report_show_odd_names_as_text(open_tab, tmp_path):
    logs = write_odd_logs(tmp_path / "logs")
    edit_note(str(logs / BAD), Edit(add_tags=[NAME], text=TAG))
    tab = open_tab(logs, "tab=overview")
    page, frame = tab.page, tab.frame
    frame.evaluate(WATCH_FOR_MARKUP)

    def show(view, place="#panel"):
        tab.open(view)
        tab.settle()
        expect(frame.locator(place)).to_contain_text(MARK)
        expect(frame.locator("[data-odd]")).to_have_count(0)

    for start, views in VIEWS.items():
        for view in views:
            show(start + view)
    for view in ("importance", "next"):
        show(f"tab=hparams&view={view}", ".advice")

    show(GRAPH + "search", ".graph-panel")
    frame.get_by_label("Search the graph").fill("linear")
    frame.get_by_role("option", name="linear").first.click()
    frame.get_by_role("radio", name="Details").check()
    expect(frame.get_by_role("region", name="Attributes")).to_contain_text("</script>")

    show("tab=hparams")
    expect(frame.get_by_role("button", name=f"Note on {BAD}")).to_contain_text("</script>")
    with page.expect_download() as download:
        frame.get_by_role("button", name="Download the table as CSV").click()
    assert_only_text(download.value.path().read_bytes())

    assert main(["report", str(logs), "-o", str(tmp_path / "report.html")]) == 0
    page.goto((tmp_path / "report.html").as_uri())
    expect(page.get_by_role("heading", name=MARK).first).to_be_visible()
    expect(page.locator("[data-odd]")).to_have_count(0)
