"""FLOPs, worked out by hand, and the layer table."""

import math

import pytest

from tb_plugin_msinsight.backend.analysis.graph.drawing import Drawing
from tb_plugin_msinsight.backend.analysis.graph.flops import forward_flops
from tb_plugin_msinsight.backend.analysis.graph.layers import layer_table
from tb_plugin_msinsight.model.graph import Phase, Role
from tests.support.graphs import graph, node, parameter

GROUPED = 2 * (2 * 8 * 6 * 6) * (2 * 3 * 3)
PRODUCT = 2 * 3 * 5 * 7
STRIDES = {"strides": "[1, 1, 1, 1]"}


def flops(op, operands, out, attributes):
    given = [node("x", "Input", shape=shape, role=Role.INPUT) for shape in operands]
    call = node("y", op, *range(len(given)), shape=out, attributes=attributes)
    return forward_flops(Drawing(graph(*given, call)))[-1]


@pytest.mark.parametrize(
    ("ops", "operands", "out", "attributes", "expected"),
    [
        (
            "Conv2D conv2d aten::_convolution",
            [(2, 4, 8, 8), (8, 2, 3, 3)],
            (2, 8, 6, 6),
            {},
            GROUPED,
        ),
        ("Conv", [(2, 4, 8, 8), (8, 2, 3, 3)], (2, 8, 6, 6), STRIDES, GROUPED),
        ("Conv2D", [(2, 8, 8, 4), (3, 3, 2, 8)], (2, 6, 6, 8), STRIDES, GROUPED),
        ("DepthwiseConv2dNative", [(1, 3, 3, 4), (3, 3, 4, 2)], (1, 1, 1, 8), STRIDES, 2 * 8 * 9),
        (
            "conv_transpose2d aten::_convolution",
            [(1, 4, 3, 3), (4, 4, 2, 2)],
            (1, 4, 6, 6),
            {},
            1152,
        ),
        ("MatMul MatMulExt Gemm aten::mm", [(3, 5), (5, 7)], (3, 7), {}, PRODUCT),
        ("MatMul Gemm", [(5, 3), (7, 5)], (3, 7), {}, PRODUCT),
        ("BatchMatMulV2 bmm matmul", [(2, 3, 5), (2, 5, 7)], (2, 3, 7), {}, 2 * PRODUCT),
        ("aten::addmm", [(7,), (3, 5), (5, 7)], (3, 7), {}, PRODUCT),
        ("linear aten::linear Dense", [(3, 5), None], (3, 7), {}, PRODUCT),
        ("MatMul", [(None, 5), (5, 7)], (None, 7), {}, 2 * 5 * 7),
        ("einsum", [(3, 5), (5, 7)], (3, 7), {"equation": "ij,jk->ik"}, PRODUCT),
        ("scaled_dot_product_attention", [(3, 5), (7, 5), (7, 5)], (3, 5), {}, 2 * PRODUCT),
        ("MaxPool max_pool2d", [(1, 2, 7, 7)], (1, 2, 3, 3), {"kernel_size": "3"}, 18 * 9),
        ("FusedBatchNormV3 aten::layer_norm", [(3, 5)], (3, 5), {}, 75),
        ("ReLU aten::relu_ AddV2 __add__", [(3, 5)], (3, 5), {}, 15),
        ("Reshape aten::view ConcatV2", [None], None, {}, 0),
    ],
)
def test_flops(ops, operands, out, attributes, expected):
    assert {flops(op, operands, out, attributes) for op in ops.split()} == {expected}


@pytest.mark.parametrize(
    ("op", "operands", "out"),
    [
        ("Mystery", [(3, 5)], (3, 5)),
        ("ReLU", [(3, 5)], None),
        ("ReLU", [(3, 5)], (3, None)),
        ("Conv2D", [(1, 1, 4, 4)], (1, 1, 2, 2)),
        ("MatMul", [(), ()], ()),
        ("MatMul", [(0, 5), (5, 7)], (0, 7)),
    ],
)
def test_unknown_stays_unknown(op, operands, out):
    assert math.isnan(flops(op, operands, out, {}))


def test_layers_are_the_innermost_modules_of_the_forward_pass():
    model = graph(
        node("x", "Input", role=Role.INPUT),
        parameter("w", 8, 8),
        node("Net/block/fc/mm", "MatMul", 0, 1),
        node("Net/block/fc/odd", "Mystery", 2),
        node("Net/block/add", "Add", 3, 0),
        node("Net/head/odd", "Mystery", 4),
        node("Net/head/grad", "MatMul", 5, 1, phase=Phase.BACKWARD),
    )
    layers, totals = layer_table(Drawing(model))
    assert [(row.name, row.type, row.parameters, row.flops, row.unknown) for row in layers] == [
        ("block.fc", "MatMul", 64, 512, 1),
        ("block.add", "Add", 0, 32, 0),
        ("head", "Mystery", 0, None, 1),
    ]
    assert (totals.parameters, totals.flops, totals.unknown) == (64, 544, 2)
