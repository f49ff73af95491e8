from playwright.sync_api import expect

from tb_plugin_msinsight.backend.store.notes import Edit, edit_note
from tb_plugin_msinsight.collector import SummaryWriter
from tests.browser.harness import LOST_SERVER


def test_notes_are_saved_merged_and_outlive_the_server(open_tab, tmp_path):
    for name, rate in (("a", 0.1), ("b", 0.2)):
        with SummaryWriter(tmp_path / name) as writer:
            writer.log_hparams({"lr": rate})
            writer.add_scalar("loss", rate, 1)
    tab = open_tab(tmp_path, "tab=hparams")
    tab.frame.get_by_role("button", name="Star b").click()
    tab.frame.get_by_role("button", name="Note on b").click()
    editor = tab.frame.get_by_role("dialog")
    editor.get_by_role("textbox").first.fill("<b>mine</b>")
    editor.get_by_label("Tags").fill("keep, 好")
    edit_note(str(tmp_path / "b"), Edit(text="theirs"))
    editor.get_by_role("button", name="Save").click()
    expect(editor.get_by_role("alert")).to_contain_text("Both versions")

    tab.allow_errors(LOST_SERVER)
    tab.server.stop()
    tab.server.start()
    tab.reload()
    expect(tab.frame.get_by_role("button", name="Star b")).to_have_attribute("aria-pressed", "true")
    expect(tab.frame.get_by_role("button", name="Note on b")).to_have_text(
        "keep好theirs <b>mine</b>"
    )
