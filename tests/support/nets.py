"""Runs that hold the graph of a small network."""

from tb_plugin_msinsight.collector import SummaryWriter
from tb_plugin_msinsight.formats.tfevents.graphs import Node, encode_graph


def write_mlp(run, hidden=16, dropout=False):
    """fc1, act, perhaps drop, and fc2, on a batch of 4×8, as the PyTorch collector names them."""
    nodes = [Node("input/x", "Input", (), [(4, 8)], "float32")]

    def add(module, op, width, weight=None):
        inputs = [nodes[-1].name]
        if weight:
            inputs.append(f"Net/{module}/weight")
            nodes.append(Node(inputs[-1], "Parameter", (), [weight], "float32"))
        nodes.append(Node(f"Net/{module}/{op}", op, inputs, [(4, width)], "float32"))

    add("Linear[fc1]", "linear", hidden, (hidden, 8))
    add("ReLU[act]", "relu", hidden)
    if dropout:
        add("Dropout[drop]", "dropout", hidden)
    add("Linear[fc2]", "linear", 2, (2, hidden))
    with SummaryWriter(run) as writer:
        writer.add_graph_def(encode_graph(nodes))
    return run
