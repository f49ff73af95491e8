"""The picture of a graph: opening, moving, colouring, exporting, and awkward graphs."""

import io
import itertools
import re
from xml.etree import ElementTree

import pytest
from PIL import Image
from playwright.sync_api import expect

from tb_plugin_msinsight.collector import SummaryWriter
from tb_plugin_msinsight.formats.tfevents.graphs import Node, encode_graph

ODD = '<b>&"名\x01'
RECTS = (
    """(boxes) => boxes.map((box) => box.querySelector("rect").getBoundingClientRect().toJSON())"""
)


def node(name, op, *inputs, shape=(8, 16)):
    return Node(name, op, inputs, [shape], "float32")


def model():
    yield node("x", "Placeholder")
    last = "x"
    for block in (f"net/block{index}" for index in range(6)):
        yield node(f"{block}/kernel", "VariableV2", shape=(16, 16))
        yield node(f"{block}/product", "MatMul", last, f"{block}/kernel")
        yield node(f"{block}/act", "Relu", f"{block}/product")
        yield node(f"{block}/sum", "AddV2", f"{block}/act", f"{block}/product")
        last = f"{block}/sum"
    yield node(ODD, "Softmax", last)
    yield node("gradients/a", "ReluGrad", last, "net/block0/sum")
    yield node("gradients/b", "MatMul", "gradients/a")


def awkward():
    yield node("ring/a", "Add", "ring/c", "nowhere")
    yield node("ring/b", "Add", "ring/a")
    yield node("ring/c", "Add", "ring/b", "ring/a")
    deep = "/".join(["d"] * 200)
    yield node(f"{deep}/inner", "Relu", "ring/c")
    yield node(f"{deep}/innermost", "Relu", f"{deep}/inner")
    yield from (node(f"loose/op{index}", "Neg") for index in range(400))
    yield node("fan/hub", "Abs")
    yield from (node(f"fan/op{index}", "Neg", "fan/hub") for index in range(400))


@pytest.fixture(scope="module")
def logdir(tmp_path_factory):
    root = tmp_path_factory.mktemp("pictures")
    for nodes in (model, awkward):
        with SummaryWriter(root / nodes.__name__) as writer:
            writer.add_graph_def(encode_graph(nodes()))
    return root


def box(tab, title):
    titled = tab.frame.locator(".picture-title", has_text=re.compile(f"^{re.escape(title)}$"))
    return tab.frame.locator(".picture-box", has=titled)


def rects(boxes):
    return boxes.evaluate_all(RECTS)


def top_middle(boxes):
    [rect] = rects(boxes)
    return rect["x"] + rect["width"] / 2, rect["y"]


def assert_apart(placed):
    for a, b in itertools.combinations(placed, 2):
        across = min(a["right"], b["right"]) > max(a["left"], b["left"])
        assert not (across and min(a["bottom"], b["bottom"]) > max(a["top"], b["top"]))


def download(tab, button):
    with tab.page.expect_download() as saved:
        tab.frame.get_by_role("button", name=button).click()
    return saved.value.path().read_bytes()


def test_a_model_is_explored_coloured_and_saved(open_tab, logdir):
    tab = open_tab(logdir, "tab=graph&graphRun=model")
    block = box(tab, "block2")
    expect(block).to_contain_text("×6")
    expect(block).to_contain_text("3 ops · 256 params")
    expect(tab.frame.locator(".picture-shapes")).to_contain_text("8×16")
    tops = [rects(box(tab, f"block{index}"))[0]["top"] for index in range(6)]
    assert tops == sorted(set(tops))
    assert rects(box(tab, "Gradients"))[0]["left"] > rects(box(tab, "net"))[0]["right"]

    before = top_middle(block)
    block.dblclick()
    expect(box(tab, "product")).to_contain_text("kernel 16×16")
    assert top_middle(block) == pytest.approx(before, abs=1)
    assert_apart(rects(tab.frame.locator(".picture-box:not([data-open=true])")))
    tab.page.keyboard.press("ArrowDown")
    expect(tab.frame.locator(".picture-breadcrumbs")).to_have_text("net›block2›product")
    tab.page.keyboard.press("Escape")
    expect(block).to_have_attribute("data-open", "false")
    tab.page.keyboard.press("Enter")
    expect(block).to_have_attribute("data-open", "true")

    x, y = top_middle(block)
    corner = tab.frame.locator(".picture-canvas").bounding_box()
    tab.page.mouse.move(corner["x"] + 20, corner["y"] + 20)
    tab.page.mouse.down()
    tab.page.mouse.move(corner["x"] + 60, corner["y"] + 50, steps=2)
    tab.page.mouse.up()
    assert top_middle(block) == pytest.approx((x + 40, y + 30), abs=1)

    tab.frame.get_by_label("Colour by").select_option("parameters")
    expect(box(tab, "net").locator(".picture-tag")).to_have_text("1.54K")
    tab.expect_state("color=parameters")
    tab.reload()
    expect(box(tab, "product").locator(".picture-tag")).to_have_text("256")

    svg = ElementTree.fromstring(download(tab, "Download as SVG"))
    texts = {text.text for text in svg.iter("{http://www.w3.org/2000/svg}text")}
    assert {"block5", "product", ODD.replace("\x01", "\ufffd")} <= texts
    png = Image.open(io.BytesIO(download(tab, "Download as PNG")))
    assert png.size == (2 * int(svg.get("width")), 2 * int(svg.get("height")))
    assert png.convert("L").getextrema()[0] < 80


def test_cycles_gaps_depth_and_width_all_draw(open_tab, logdir):
    tab = open_tab(logdir, "tab=graph&graphRun=awkward&stored=1&scopes=-")
    expect(box(tab, "nowhere")).to_contain_text("not in the file")
    box(tab, "ring").locator(".picture-toggle").click()
    expect(box(tab, "c")).to_be_visible()
    folded = tab.frame.locator(".picture-box:not([data-open=true])")
    for name in ("loose", "fan"):
        box(tab, name).dblclick()
        expect(box(tab, name)).to_have_attribute("data-open", "true")
        tab.page.keyboard.press("0")
        expect(folded.nth(400)).to_be_attached()
        assert_apart(rects(folded))
        [frame] = rects(tab.frame.locator("[data-selected]"))
        assert frame["width"] < 4 * frame["height"]
        tab.page.keyboard.press("Escape")
        expect(folded.nth(20)).not_to_be_attached()
        tab.page.keyboard.press("0")

    tab.frame.locator(".graph-panel").get_by_text("Search", exact=True).click()
    tab.frame.get_by_label("Search the graph").fill("innermost")
    tab.page.keyboard.press("Enter")
    expect(box(tab, "innermost")).to_be_in_viewport()
    expect(tab.frame.locator(".picture-breadcrumbs")).to_contain_text("d› … ›d")
    assert tab.frame.locator(".picture-box[data-open=true]").count() >= 200
