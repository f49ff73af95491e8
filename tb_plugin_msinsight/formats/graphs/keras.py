"""A Keras model's layers, as its TensorBoard callback logs them in JSON."""

import json
from collections.abc import Iterator
from typing import Any

from tb_plugin_msinsight.formats.graphs.builder import Builder
from tb_plugin_msinsight.formats.graphs.values import text
from tb_plugin_msinsight.model import FormatError
from tb_plugin_msinsight.model.graph import Graph, Module, Node, Plumbing, Role, TensorType
from tb_plugin_msinsight.model.phrases import say

_NO_WEIGHTS = say("Keras logs a model's layers without their weights or output shapes.")


def decode(content: bytes) -> Graph:
    builder = Builder()
    try:
        model = json.loads(content)
        _add_model(builder, model, (), [])
        name = str(model["config"].get("name", "model"))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise FormatError(say("it is not a Keras model's JSON; record the graph again")) from None
    builder.link()
    graph = builder.graph(name, "Keras")
    graph.notes += (_NO_WEIGHTS,)
    return graph


def _add_model(builder: Builder, model: Any, outer: tuple[Module, ...], given: list[str]) -> str:
    """Returns the key of its last layer. A model written as a subclass lists none."""
    scope = tuple(level.name for level in outer)
    prefix = "".join(f"{name}/" for name in scope)
    sources, unused = given, iter(given)
    for layer in model["config"].get("layers", [model]):
        config, op = layer["config"], str(layer["class_name"])
        own = str(layer.get("name") or config.get("name", op))
        if "inbound_nodes" in layer:
            sources = [prefix + name for name in _producers(layer["inbound_nodes"])]
        node = Node(prefix + own, op, Role.OPERATOR, scope, outer)
        node.attributes = {k: text(v) for k, v in config.items() if not isinstance(v, dict)}
        if op == "InputLayer":
            shape = config.get("batch_shape") or config.get("batch_input_shape") or ()
            sizes = tuple(size if isinstance(size, int) else None for size in shape)
            node.outputs = (TensorType(str(config.get("dtype", "")), sizes or None),)
            sources = [key for key in [next(unused, None)] if key]
            node.role, node.plumbing = Role.INPUT, Plumbing.FIRST if sources else None
        elif config.get("layers"):
            sources = [_add_model(builder, layer, (*outer, Module(own, op)), sources)]
            node.attributes, node.plumbing = {}, Plumbing.FIRST
        builder.add(node, node.name, sources)
        sources = [node.name]
    return sources[0] if sources else prefix


def _producers(inbound: Any) -> Iterator[str]:
    """Keras 2 and 3 nest them differently, but both write [layer, call, output, ...]."""
    if isinstance(inbound, dict):
        inbound = list(inbound.values())
    if isinstance(inbound, list):
        if [type(item) for item in inbound[:3]] == [str, int, int]:
            yield inbound[0]
        else:
            for item in inbound:
                yield from _producers(item)
