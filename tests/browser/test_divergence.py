"""From the verdict to an entry, the graph, and another pair of runs."""

import json

from playwright.sync_api import expect

from tests.support.dump_files import layers, write_dump
from tests.support.parted import ORIGIN, write_parted


def test_verdict_chart_tree_and_graph(open_tab, tmp_path):
    tab = open_tab(write_parted(tmp_path), "tab=precision")
    frame = tab.frame
    verdict = frame.get_by_role("region", name="Verdict")
    entry = frame.get_by_role("region", name="Chosen entry")
    tree = frame.get_by_role("tree")
    good, suspect = frame.get_by_label("Good run (A)"), frame.get_by_label("Suspect run (B)")
    expect(good).to_have_value("job/good")
    expect(verdict).to_contain_text("train.py:7")
    expect(entry).to_contain_text(ORIGIN)
    expect(tree.get_by_role("treeitem", selected=True)).to_contain_text("First divergence")

    chart = frame.get_by_role("application")
    chart.click(position={"x": chart.bounding_box()["width"] - 40, "y": 60})
    expect(tree.get_by_role("treeitem", selected=True)).to_contain_text("fc2")
    tab.settle()  # The tree's cursor follows the choice a frame later.
    for key in ("Home", "ArrowRight", "Enter"):
        tree.press(key)
    expect(entry).to_contain_text("Module.fc1")
    frame.get_by_label("Filter entries").fill("FC")
    expect(tree.get_by_role("treeitem")).to_have_count(2)

    frame.get_by_role("button", name="Show on the graph").click()
    # On the operator, on the open scope around it, and in the legend.
    expect(frame.locator(".graph-body").get_by_text("First divergence")).to_have_count(3)
    tab.show("Precision")
    frame.get_by_role("button", name="Swap the two runs").click()
    expect(suspect).to_have_value("job/good")
    good.select_option("other")
    expect(verdict).to_contain_text("unrelated")
    expect(tree).to_have_count(0)
    good.select_option("")
    expect(frame.get_by_role("radio", name="First divergence")).to_have_count(0)


def test_the_tree_names_a_module_within_its_parent(open_tab, tmp_path):
    for run, wrong_from in (("good", None), ("bad", 0)):
        data = layers(("encoder.layers.0.fc", "encoder"), wrong_from)
        inner, outer = data
        folder = write_dump(tmp_path / run, data).parent
        (folder / "construct.json").write_text(json.dumps({inner: outer, outer: None}))
    chosen = open_tab(tmp_path, "tab=precision").frame.get_by_role("treeitem", selected=True)
    expect(chosen.locator(".divergence-name")).to_have_text("layers.0.fc Linear")
