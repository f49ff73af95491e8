"""The demo network's graph, named as the collector names a PyTorch model's."""

from tb_plugin_msinsight.demo.digits import SIZE
from tb_plugin_msinsight.demo.network import Network
from tb_plugin_msinsight.formats.tfevents.graphs import Node, encode_graph


def graph_def(network: Network, batch_size: int) -> bytes:
    nodes = [Node("input/pictures", "Input", (), [(batch_size, 1, SIZE, SIZE)], "float32")]

    def then(name: str, op: str, width: int, *others: Node) -> None:
        inputs = [node.name for node in (nodes[-1], *others)]
        nodes.extend([*others, Node(name, op, inputs, [(batch_size, width)], "float32")])

    then("MLP/flatten", "flatten", SIZE * SIZE)
    for layer in network.layers:
        scope = f"MLP/Linear[{layer}]"
        parameters = [
            Node(
                f"{scope}/{part}",
                "Parameter",
                output_shapes=[network.weights[f"{layer}.{part}"].shape],
                dtype="float32",
                attributes={"parameter": f"{layer}.{part}"},
            )
            for part in ("weight", "bias")
        ]
        width = len(network.weights[f"{layer}.bias"])
        then(f"{scope}/linear", "linear", width, *parameters)
        if layer != network.layers[-1]:
            then(f"MLP/ReLU[{layer}_relu]/relu", "relu", width)
    return encode_graph(nodes)
