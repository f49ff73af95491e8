import numpy as np
import pytest
from playwright.sync_api import expect

from tb_plugin_msinsight.collector import SummaryWriter
from tb_plugin_msinsight.formats.tfevents.graphs import Node, encode_graph
from tests.support.pipelines import lineage_log, zipped

NODES = [
    Node("x", "Placeholder", (), [(32, 1, 32, 32)], "float32"),
    Node("net/conv/kernel", "VariableV2", (), [(6, 1, 5, 5)], "float32"),
    Node("net/conv/read", "Identity", ["net/conv/kernel"], [(6, 1, 5, 5)]),
    Node("net/conv/op", "Conv2D", ["x", "net/conv/read"], [(32, 6, 28, 28)], None, {"pad": "<i>"}),
    Node("net/act/op", "Relu", ["net/conv/op"], [(32, 6, 28, 28)]),
    Node("net/head/op", "Mean", ["net/act/op"], [(32, 6)]),
]


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    directory = tmp_path_factory.mktemp("panels")
    with SummaryWriter(str(directory / "model")) as writer:
        writer.add_graph_def(encode_graph(NODES))
        for tag in ("weights/net/conv/kernel", "weights/other"):
            writer.add_histogram(tag, np.arange(9.0), 1)
    lineage_log(directory / "data only", zipped())
    return directory


def test_from_a_search_to_details_a_trace_and_histograms(open_tab, logs):
    tab = open_tab(logs, "tab=graph&panel=search")
    tab.allow_errors("400 .*api/graph/search")
    frame = tab.frame
    panel = frame.locator(".graph-panel")
    box = frame.get_by_label("Search the graph")
    box.fill("conv(")
    expect(panel.get_by_role("status")).to_contain_text("not a valid regular expression")
    box.fill("[32, 6, 28, 28]")
    expect(panel.get_by_role("status")).to_have_text("2 hits")
    box.press("ArrowDown")
    box.press("Enter")
    expect(panel.get_by_role("option", selected=True)).to_contain_text("Relu")

    panel.get_by_role("radio", name="Details").check()
    panel.get_by_role("region", name="Inputs").get_by_role("button", name="Conv2D").click()
    expect(panel.get_by_role("region", name="Attributes")).to_contain_text("<i>")
    expect(panel.get_by_role("region", name="Inputs")).to_contain_text("6×1×5×5")
    with tab.page.expect_response("**/overlay/trace?*") as traced:
        panel.get_by_role("radio", name="Downstream").check()
    assert traced.value.json()["channels"]["downstream"]
    panel.get_by_role("button", name="Histograms of").click()
    expect(tab.card("histograms:weights/net/conv/kernel")).to_be_visible()
    expect(frame.locator("[data-card]")).to_have_count(1)

    tab.show("Graph")
    panel.get_by_role("radio", name="Search").check()
    box.fill("identity")
    panel.get_by_role("option", name="hidden").click()
    expect(frame.get_by_label("As stored")).to_be_checked()
    expect(panel.get_by_role("option", selected=True)).to_contain_text("Identity")


def test_a_pipeline_shows_without_a_graph(open_tab, logs):
    frame = open_tab(logs, "tab=graph&panel=pipeline").frame
    expect(frame.get_by_text("This run records no data pipeline")).to_be_visible()
    frame.locator(".graph-toolbar").get_by_label("Run", exact=True).select_option("data only")
    pipeline = frame.get_by_role("region", name="Data pipeline")
    expect(pipeline.get_by_role("heading", level=3)).to_have_text(
        ["MnistDataset", "Map", "GeneratorDataset", "Map", "Zip", "Batch"]
    )
    for text in ("Branch 2 of 2 into Zip", "/data/<b>数字", "[32, 32]", "RandomSampler"):
        expect(pipeline).to_contain_text(text)
