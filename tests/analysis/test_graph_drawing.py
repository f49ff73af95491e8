import random
from itertools import pairwise

import numpy as np
import pytest

from tb_plugin_msinsight import open_logdir
from tb_plugin_msinsight.backend.analysis.graph.drawing import Drawing, item_id
from tb_plugin_msinsight.backend.analysis.graph.nesting import MAX_CHILDREN
from tb_plugin_msinsight.backend.analysis.graph.scopes import describe_scope
from tb_plugin_msinsight.model.graph import Input, Phase, Plumbing, Role
from tests.support.graphs import chain, graph, node, parameter


def first_picture(drawing):
    """The innermost scope that is open at first."""
    return describe_scope(drawing, [drawing.root, *drawing.first_open()][-1])


def labels(scope):
    return [item["label"] for item in scope.items]


def edges(scope):
    names = {item["id"]: item["label"] for item in scope.items}
    return [(names[edge["from"]], names[edge["to"]]) for edge in scope.edges]


def test_bookkeeping_is_bridged_and_parameters_are_attached():
    drawing = Drawing(
        graph(
            parameter("w", 8, 3),
            node("a", "A"),
            node("b", "B"),
            node("state", "UpdateState", 1, 2, plumbing=Plumbing.NOTHING),
            node("load", "Load", 0, 3, plumbing=Plumbing.FIRST),
            node("pack", "MakeTuple", 1, 2, plumbing=Plumbing.PACK),
            node("depend", "Depend", 5, 1, plumbing=Plumbing.FIRST),
            node("pick", "TupleGetItem", 6, plumbing=Plumbing.PICK, pick=1),
            node("c", "C", 7, 4, 3, Input(1, control=True)),
        )
    )
    scope = first_picture(drawing)
    assert (labels(scope), edges(scope)) == (["a", "b", "c"], [("b", "c")])
    assert scope.edges[0]["shape"] == "4×8"
    assert scope.items[2]["attached"] == [{"id": "n0", "label": "w", "shape": "8×3"}]
    assert [item["parameters"] for item in scope.items] == [0, 0, 24]
    assert (drawing.drawn_as(0), drawing.drawn_as(4)) == (8, None)
    assert len(first_picture(Drawing(drawing.graph, simplify=False)).items) == 9


def test_gradients_and_optimizer_fold_and_a_weight_counts_once_in_the_forward_pass():
    drawing = Drawing(
        graph(
            parameter("w", 5),
            parameter("moment", 5, trainable=False),
            node("opt/apply", "Apply", 0, 1, 4, phase=Phase.OPTIMIZER),
            node("fc", "MatMul", 0),
            node("fc/grad", "Grad", 3, 0, phase=Phase.BACKWARD),
        )
    )
    items = first_picture(drawing).items
    assert [(item["label"], item["kind"], item["parameters"]) for item in items] == [
        ("fc", "operator", 5),
        ("backward", "phase", 0),
        ("optimizer", "phase", 0),
    ]


def test_a_shared_module_is_drawn_once_for_each_use():
    paths = ["fc1/m", "act/a", "act/b", "fc2/m", "act/a2", "act/b2"]
    scope = describe_scope(drawing := Drawing(chain(paths)), drawing.root)
    assert [(item["label"], item["call"]) for item in scope.items] == [
        ("fc1", 0), ("act", 1), ("fc2", 0), ("act", 2)
    ]  # fmt: skip


def test_twins_are_marked_but_not_a_block_with_other_weights():
    nodes = []
    for block, width in enumerate([8, 8, 16, 8]):
        nodes.append(parameter(f"w{block}", width))
        nodes.append(node(f"net/b{block}/matmul", "MatMul", len(nodes) - 1))
        nodes.append(node(f"net/b{block}/relu", "ReLU", len(nodes) - 1))
    drawing = Drawing(graph(*nodes))
    (net,) = describe_scope(drawing, drawing.root).items
    assert net["holds"] == {"type": "b0", "count": 3}
    inside = describe_scope(drawing, drawing.find(net["id"]))
    assert [item["repeat"] for item in inside.items] == [3, 3, 1, 3]


def test_wide_scopes_are_paged_and_deep_ones_open():
    wide = Drawing(chain([f"op{n}" for n in range(2000)]))
    pages = describe_scope(wide, wide.root)
    assert labels(pages)[:2] == ["1–200", "201–400"]
    assert edges(pages)[0] == ("1–200", "201–400")
    assert max(len(group.children) for group in wide.groups) <= MAX_CHILDREN

    deep = Drawing(chain(["s/" * depth + "op" for depth in range(1200)]), simplify=False)
    assert len(deep.ancestors(1199)) == 1200


@pytest.mark.parametrize("simplify", [True, False])
@pytest.mark.parametrize("seed", range(40))
def test_any_wiring_draws_each_node_once_and_sums_add_up(seed, simplify):
    rng = random.Random(seed)
    count = rng.randint(0, 60)
    nodes = [
        node(
            "/".join(rng.choices(["a", "b", ""], k=rng.randint(1, 4))),
            "Op",
            *rng.choices(range(count), k=rng.randint(0, 3)),
            role=rng.choice([*Role, Role.OPERATOR, Role.OPERATOR]),
            phase=rng.choice([*Phase, Phase.FORWARD, Phase.FORWARD]),
        )
        for _ in range(count)
    ]
    for each in nodes:
        if each.role is Role.OPERATOR and rng.random() < 0.4:
            each.plumbing, each.pick = rng.choice(list(Plumbing)), rng.randint(-2, 3)
    drawing = Drawing(graph(*nodes), simplify)

    scopes = [describe_scope(drawing, group) for group in drawing.groups]
    drawn = [item["id"] for scope in scopes for item in scope.items if item["id"][0] == "n"]
    assert sorted(drawn) == sorted(map(item_id, drawing.wiring.order))
    wanted = [i for i, n in enumerate(nodes) if n.role is Role.OPERATOR and not n.plumbing]
    assert set(map(item_id, wanted)) <= set(drawn)
    assert sum(item["parameters"] for item in scopes[0].items) == np.sum(drawing.parameters)


@pytest.mark.parametrize("case", ["ms1.0_lenet", "ms2.0_lenet", "ms2.10_lenet"])
def test_lenet_reads_as_its_author_wrote_it(samples, case):
    scope = first_picture(Drawing(open_logdir(samples / "mindspore" / case).runs["."].graph))
    layers = "conv1 relu pool conv2 relu pool flatten fc1 relu fc2 relu fc3".split()  # noqa: SIM905
    assert labels(scope)[:12] == layers
    assert edges(scope)[:11] == list(pairwise(layers))


def test_resnet_reads_as_its_stages(samples):
    drawing = Drawing(open_logdir(samples / "mindspore" / "ms2.10_resnet50").runs["."].graph)
    scope = first_picture(drawing)
    assert labels(scope)[:5] == ["stem", "layer1", "layer2", "layer3", "layer4"]
    assert [item["holds"]["count"] for item in scope.items[1:5]] == [2, 3, 5, 2]
    assert 23e6 < drawing.parameters.sum() < 26e6
    norm = next(each for each in drawing.graph.nodes if each.op == "BatchNorm")
    assert norm.output().shape_text == "2×64×32×32"
