"""The graph's legend has a place of its own."""

from playwright.sync_api import expect

from tb_plugin_msinsight.collector import SummaryWriter
from tb_plugin_msinsight.formats.tfevents.graphs import Node, encode_graph


def test_the_legend_lies_outside_the_picture(open_tab, tmp_path):
    nodes = [
        Node("x", "Placeholder", (), [(8,)], "float32"),
        Node("y", "Relu", ("x",), [], "float32"),
    ]
    with SummaryWriter(tmp_path) as writer:
        writer.add_graph_def(encode_graph(nodes))
    frame = open_tab(tmp_path, "tab=graph").frame
    legend = frame.locator(".picture-legend")
    expect(legend).to_contain_text("Activation")
    picture = frame.locator(".picture-canvas").bounding_box()
    assert legend.bounding_box()["y"] >= picture["y"] + picture["height"] - 0.5
