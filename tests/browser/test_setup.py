from playwright.sync_api import expect

from tb_plugin_msinsight.collector import SummaryWriter
from tb_plugin_msinsight.formats.precision.pack_writing import Record, encode, store
from tb_plugin_msinsight.formats.secrets import Redactor


def test_set_ups_are_compared_filtered_and_browsed(open_tab, tmp_path):
    for name, rate in (("a", 0.1), ("b", 0.2)):
        env = {"PWD": f"/{name}", "EDITOR": f"<b>{name}</b>", "LANG": "C"}
        record = Record("pytorch", {"env": env, "script": {"lr": rate}})
        store(tmp_path / name / "pack.zip", encode(record, 0, Redactor()), 0, 1)
        with SummaryWriter(tmp_path / name) as writer:
            writer.log_hparams({"dropout": rate})
    frame = open_tab(tmp_path, "tab=precision&precisionView=setup").frame
    names = frame.get_by_role("rowheader")
    expect(frame.get_by_text("2 differences; 1 can change the numbers.")).to_be_visible()
    expect(names).to_have_text(["lr", "EDITOR"])
    frame.get_by_label("Filter settings").fill("<b>")
    expect(names).to_have_text(["EDITOR"])
    frame.get_by_label("Filter settings").fill("")
    frame.get_by_label("Good set-up (A)").select_option(label="None: browse B")
    expect(names).to_have_text(["lr", "EDITOR", "LANG", "PWD"])
    frame.get_by_role("radiogroup", name="Compare").get_by_text("Hyperparameters").click()
    expect(names).to_have_text(["dropout"])
