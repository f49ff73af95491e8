"""The nodes of a TorchScript trace, as `add_graph` of PyTorch and tensorboardX stores them."""

import re

from tb_plugin_msinsight.model.graph import Node, Role
from tb_plugin_msinsight.model.phrases import say

SPECIAL = ("IO Node", "prim::Constant", "prim::GetAttr")
NO_SHAPES = say(
    "PyTorch's add_graph stores no shapes of weights, so parameters cannot be counted. The "
    "add_graph of Insight's SummaryWriter stores them."
)

_ONLY_ATTRIBUTE = re.compile(r"\{ *\w+ *: *(.*?) *\}?", re.DOTALL)


def adapt(node: Node, sources: list[str]) -> list[str]:
    """Completes a node whose operator is one of `SPECIAL`, and returns its true inputs."""
    if node.op == "IO Node":
        node.role, node.module = Role.OPERATOR if sources else Role.INPUT, ()
        return sources
    stored = _ONLY_ATTRIBUTE.fullmatch(node.attributes.get("attr", ""))
    if node.op == "prim::Constant":
        node.attributes = {"value": stored[1] if stored else "None"}
        return sources
    # A weight's scope is its module's, and then its own name. Its input is that module, which is
    # no node.
    path = [level.name for level in node.module if level.kind]
    own = stored[1] if stored else node.name.rpartition("/")[2]
    node.attributes = {"node": node.name}
    node.name = ".".join([*path, own])
    if node.module and node.module[-1].name == own:
        node.module = node.module[:-1]
    return []
