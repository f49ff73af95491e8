"""Estimates an operator's floating-point operations from its type and shapes.

A multiply-add counts as two. An unknown leading size, the batch, counts as one.
"""

import math
import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tb_plugin_msinsight.backend.analysis.graph.drawing import Drawing
from tb_plugin_msinsight.model.graph import Phase, Role, TensorType

Shape = tuple[int, ...]


class _Call(NamedTuple):
    operands: list[TensorType]
    result: TensorType
    attributes: Mapping[str, str]

    def given(self, index: int) -> Shape:
        return _shape(self.operands[index])

    @property
    def out(self) -> Shape:
        return _shape(self.result)


_Rule = Callable[[_Call], float]
"""Raises LookupError or ArithmeticError where the shapes that it needs are missing or absurd."""


def forward_flops(drawing: Drawing) -> NDArray[np.float64]:
    """For each node of the graph: NaN if unknown, and 0 outside the forward pass."""
    nodes = drawing.graph.nodes
    flops = np.zeros(len(nodes))
    for index in drawing.wiring.order:
        node = nodes[index]
        if node.role is not Role.OPERATOR or node.phase is not Phase.FORWARD or node.plumbing:
            continue
        inputs = drawing.wiring.inputs[index]
        operands = [nodes[i.node].output(i.output) for i in inputs if not i.control]
        try:
            flops[index] = _RULES[_family(node.op)](_Call(operands, node.output(), node.attributes))
        except (LookupError, ArithmeticError):
            flops[index] = math.nan
    return flops


def only_moves_data(op: str) -> bool:
    return _RULES.get(_family(op)) is _free


@lru_cache(maxsize=4096)
def _family(op: str) -> str:
    """One spelling for all frameworks: `aten::max_pool2d` and `MaxPoolV2` are both `maxpool`."""
    name = op.rpartition("::")[2].removeprefix("PrimFunc_").replace("_", "").lower()
    return name if name in _RULES else re.sub(r"[123]d|(ext|v\d|view|scalar)+$|^inplace", "", name)


def _shape(tensor: TensorType) -> Shape:
    if tensor.shape is None or None in tensor.shape[1:]:
        raise LookupError
    return tuple(1 if size is None else size for size in tensor.shape)


def _free(_: _Call) -> float:
    return 0


def _per_output(cost: int) -> _Rule:
    return lambda call: cost * math.prod(call.out)


def _per_input(cost: int) -> _Rule:
    return lambda call: cost * math.prod(call.given(0))


def _convolution(call: _Call) -> float:
    """Each output value uses one filter, whose size already allows for groups."""
    weight = call.given(1)
    filters = weight[-1] if "strides" in call.attributes else weight[0]  # TensorFlow's come last.
    return 2 * math.prod(call.out) * math.prod(weight) / filters


def _filters_first(call: _Call) -> float:
    return 2 * math.prod(call.out) * math.prod(call.given(1)[1:])


def _transposed(call: _Call) -> float:
    if "strides" in call.attributes and len(call.given(0)) == 1:  # TensorFlow: sizes, filter, data
        return 2 * math.prod(call.given(2)) * math.prod(call.given(1)[:-1])
    return 2 * math.prod(call.given(0)) * math.prod(call.given(1)[1:])


def _either_convolution(call: _Call) -> float:
    """TorchScript has one operator for both directions."""
    data, weight, out = call.given(0), call.given(1), call.out
    enlarges = weight[0] == data[1] and out[-1] >= 2 * data[-1] - 1 > 1
    return _transposed(call) if weight[0] != out[1] or enlarges else _filters_first(call)


def _depthwise(call: _Call) -> float:
    weight = call.given(1)
    window = weight[:2] if "strides" in call.attributes else weight[2:]
    return 2 * math.prod(call.out) * math.prod(window)


def _product(call: _Call, first: int = 0) -> float:
    """The summed size follows from the shapes, whichever operand is transposed."""
    left, out = call.given(first), call.out
    right = call.operands[first + 1].shape
    if len(left) == 1 or (right is not None and len(right) == 1):
        return 2 * math.prod(out) * left[-1]
    return 2 * math.prod(out) * left[-1] * left[-2] / out[-2]


def _einsum(call: _Call) -> float:
    left, _, right = call.attributes["equation"].strip("'\"").partition("->")[0].partition(",")
    terms = left.strip(), right.strip()
    if not all(term.isalpha() and len(term) == len(call.given(i)) for i, term in enumerate(terms)):
        raise LookupError
    sizes = dict(zip("".join(terms), call.given(0) + call.given(1), strict=True))
    return 2 * math.prod(sizes.values())


def _attention(call: _Call) -> float:
    return 2 * (math.prod(call.given(0)) + math.prod(call.out)) * call.given(1)[-2]


def _projected_attention(call: _Call) -> float:
    """PyTorch's whole layer, on sequence-first operands: four projections and the attention."""
    query, key, value = (math.prod(call.given(index)) for index in range(3))
    return 2 * call.given(0)[-1] * (2 * query + key + value) + 4 * query * call.given(1)[0]


def _pooling(call: _Call) -> float:
    """The window if it is an attribute; else each input value is taken to be read once."""
    for key in ("kernel_size", "kernel_shape", "ksize"):
        if window := [int(size) for size in re.findall(r"\d{1,9}", call.attributes.get(key, ""))]:
            sides = window * (len(call.out) - 2) if len(window) == 1 else window
            return math.prod(call.out) * math.prod(sides)
    return math.prod(call.given(0))


_FAMILIES: list[tuple[_Rule, str]] = [
    (_convolution, "conv2d conv3d"),
    (_filters_first, "conv convinteger"),
    (_either_convolution, "convolution convolutionmode"),
    (_transposed, "convtranspose convbackpropinput"),
    (_depthwise, "depthwiseconvnative"),
    (_product, "matmul batchmatmul mm bmm mv dot gemm matmulinteger"),
    (lambda call: _product(call, 1), "addmm baddbmm addmv"),
    (lambda call: 2 * math.prod(call.out) * call.given(0)[-1], "linear dense"),
    (_einsum, "einsum"),
    (_attention, "scaleddotproductattention"),
    (_projected_attention, "multiheadattentionforward"),
    (_pooling, "maxpool avgpool averagepool maxpoolwithindices maxpoolwithargmax"),
    (
        _per_input(1),
        (
            "adaptiveavgpool adaptivemaxpool globalaveragepool globalmaxpool sum mean prod max "
            "min amax amin argmax argmin cumsum reducesum reducemean reducemax reducemin "
            "reduceprod"
        ),
    ),
    (
        _per_input(5),
        (
            "batchnorm fusedbatchnorm fusedbatchnormex batchnormalization nativebatchnorm "
            "layernorm layernormalization nativelayernorm groupnorm groupnormalization "
            "instancenorm rmsnorm instancenormalization softmax logsoftmax crossentropy "
            "crossentropyloss softmaxcrossentropywithlogits sparsesoftmaxcrossentropywithlogits"
        ),
    ),
    (
        _per_output(1),
        (
            "add radd iadd biasadd sub rsub isub mul muls rmul imul div truediv rtruediv realdiv "
            "neg abs pow square squareddifference sqrt rsqrt reciprocal exp log erf sin cos "
            "maximum minimum clip clamp clipbyvalue relu relu6 leakyrelu prelu elu selu gelu "
            "fastgelu silu swish mish sigmoid tanh softplus hardtanh hardswish hswish hardsigmoid "
            "hsigmoid dropout where select maskedfill equal notequal greater greaterequal less "
            "lessequal"
        ),
    ),
    (
        _free,
        (
            "reshape view flatten unflatten squeeze unsqueeze expanddims expand broadcastto tile "
            "repeat transpose permute t contiguous clone detach identity stopgradient cast to "
            "float concat cat stack pack unstack unpack unbind split chunk slice stridedslice "
            "getitem narrow gather resourcegather embedding pad shape size onehot zeros ones "
            "zeroslike oneslike fill constantofshape range arange numtotensor int output return"
        ),
    ),
]
_RULES = {name: rule for rule, names in _FAMILIES for name in names.split()}
