"""Graphs of real PyTorch models. Run as a script, this file is the process that has PyTorch."""

import pickle
import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest


def build_models(torch):
    nn = torch.nn

    class Net(nn.Module):
        def __init__(self):
            super().__init__()
            self.features = nn.Sequential(
                nn.Conv2d(1, 4, 3, stride=2), nn.BatchNorm2d(4), nn.ReLU(True), nn.Dropout()
            )
            self.heads = nn.ModuleDict({"a/b": nn.Linear(36, 2), "spare": nn.Linear(1, 1)})

        def forward(self, image, *, scale=None):
            hidden = self.features(image).view(-1, 36)
            if hidden.sum() >= 0 and scale is not None:
                hidden = hidden * scale
            left, right = self.heads["a/b"](hidden).chunk(2, 1)
            return {"logits": right, "rest": (left, None)}

    class Restless(nn.Module):
        def __init__(self):
            super().__init__()
            self.table = nn.Embedding(4, 8, max_norm=0.1)
            self.gain, self.shift = nn.Parameter(torch.ones(8)), nn.Parameter(torch.ones(8))
            self.register_buffer("mean", torch.zeros(8))
            self.register_buffer("variance", torch.ones(8))
            self.calls, self.history = 0, []

        def forward(self, ids):
            self.calls += 1
            self.history.append(random.random() + np.random.rand())  # noqa: NPY002
            self.gain.data.mul_(2)
            self.shift.data = self.shift.data + 1
            ids += 1
            hidden = self.table(ids) * self.gain + self.shift + torch.randn(8)
            return nn.functional.batch_norm(hidden, self.mean, self.variance, training=True)

    return Net, Restless


def state_of(torch, model, *inputs):
    return pickle.dumps(
        (
            [each.tolist() for each in (*model.state_dict().values(), *inputs)],
            [
                (m.training, len(m._forward_hooks), len(m._forward_pre_hooks))
                for m in model.modules()
            ],
            [getattr(model, name, None) for name in ("calls", "history")],
            torch.get_rng_state().tolist(),
            random.getstate(),
            np.random.get_state()[1:],  # noqa: NPY002
        )
    )


def observe(out):
    import torch
    from transformers import BertConfig, BertModel

    from tb_plugin_msinsight.collector import SummaryWriter
    from tb_plugin_msinsight.collector.pytorch.graphs import graph_def, observe_graph

    nn, found = torch.nn, {}
    net_class, restless_class = build_models(torch)
    net, image = net_class(), torch.ones(2, 1, 8, 8)
    for name, model, args, kwargs in [
        ("net", net, (image,), {"scale": torch.ones(1)}),
        ("restless", restless_class(), (torch.tensor([0, 1, 2]),), {}),
        ("script", torch.jit.script(nn.Sequential(nn.BatchNorm1d(3))), (torch.rand(4, 3),), {}),
    ]:
        before = state_of(torch, model, *args)
        found[name] = graph_def(model, args, kwargs)
        found[f"{name} untouched"] = state_of(torch, model, *args) == before

    found["plain"] = graph_def(net, (image,))
    found["compiled"] = graph_def(torch.compile(net, backend="eager"), (image,))
    torch.distributed.init_process_group("gloo", f"file://{out}/group", rank=0, world_size=1)
    found["ddp"] = graph_def(nn.parallel.DistributedDataParallel(net), (image,))
    torch.distributed.destroy_process_group()

    lazy = nn.Sequential(nn.LazyLinear(3), nn.LazyBatchNorm1d())
    found["lazy"] = graph_def(lazy, torch.ones(1, 5))
    found["lazy untouched"] = lazy[0].has_uninitialized_params()

    layer = nn.Linear(3, 3)
    with torch.autocast("cpu"):
        graph_def(layer, torch.ones(1, 3))
        layer(torch.ones(1, 3, requires_grad=True)).sum().backward()
    found["autocast untouched"] = layer.weight.grad is not None

    torch.manual_seed(0)
    expected = net(image)["logits"]
    torch.manual_seed(0)
    with observe_graph(net) as seen:
        logits = net(image)["logits"]
        logits.sum().backward()
        net(image)
    found["observed"], found["observed untouched"] = seen.graph_def(), logits.equal(expected)

    sizes = {"hidden_size": 8, "num_attention_heads": 2, "intermediate_size": 8}
    bert = BertModel(BertConfig(vocab_size=9, num_hidden_layers=2, **sizes))
    found["bert parameters"] = {name: list(p.shape) for name, p in bert.named_parameters()}
    with SummaryWriter(out / "bert") as writer:
        writer.add_graph(bert, {"input_ids": torch.ones(1, 4, dtype=torch.long)})
        try:
            writer.add_graph(net, torch.ones(3))
        except ValueError as error:
            found["refusal"] = str(error)
    (out / "found").write_bytes(pickle.dumps(found))


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    out = tmp_path_factory.mktemp("graphs")
    subprocess.run([sys.executable, __file__, out], check=True, timeout=300)
    bert = EventAccumulator(str(out / "bert")).Reload().Graph().SerializeToString()
    return {**pickle.loads((out / "found").read_bytes()), "bert": bert}


def nodes_of(serialized):
    from tensorboard.compat.proto.graph_pb2 import GraphDef

    return {node.name: node for node in GraphDef.FromString(serialized).node}


def shapes_of(node):
    return [[dim.size for dim in shape.dim] for shape in node.attr["_output_shapes"].list.shape]


def test_a_layer_has_its_scope_inputs_shape_and_settings(found):
    scope = "Net/Sequential[features]/Conv2d[0]"
    conv = nodes_of(found["net"])[f"{scope}/conv2d"]
    assert conv.input == ["input/image", f"{scope}/weight", f"{scope}/bias"]
    assert (conv.op, shapes_of(conv), conv.attr["dtype"].type) == ("conv2d", [[2, 4, 3, 3]], 1)
    assert (conv.attr["kernel_size"].list.i, conv.attr["stride"].list.i) == ([3, 3], [2, 2])


def test_keywords_branches_and_nested_outputs_are_followed(found):
    nodes = nodes_of(found["net"])
    assert nodes["Net/mul"].input == ["Net/view", "input/scale"]
    assert nodes["Net/view"].attr["size"].list.i == [-1, 36]
    assert nodes["output/logits"].input == ["Net/chunk:1"]
    assert nodes["output/rest.0"].input == ["Net/chunk"]
    assert "Net/ModuleDict[heads]/Linear[a_b]/linear" in nodes
    assert "Net/ModuleDict[heads]/Linear[spare]/weight" in nodes


@pytest.mark.parametrize("name", ["net", "restless", "script", "lazy", "autocast", "observed"])
def test_the_training_cannot_tell(found, name):
    assert found[f"{name} untouched"]


@pytest.mark.parametrize("name", ["compiled", "ddp", "observed"])
def test_wrappers_and_the_trainings_own_pass_give_the_same_graph(found, name):
    assert found[name] == found["plain"]


@pytest.mark.parametrize("name", ["net", "restless", "script", "lazy", "bert"])
def test_every_output_is_connected_to_an_input(found, name):
    nodes, reached = nodes_of(found[name]), set()
    for node in nodes.values():
        producers = {source.partition(":")[0] for source in node.input}
        assert producers <= nodes.keys()
        if node.op == "Input" or producers & reached:
            reached.add(node.name)
    outputs = {node.name for node in nodes.values() if node.op == "Output"}
    assert outputs
    assert outputs <= reached


def test_a_hugging_face_model_has_all_its_parameters(found):
    parameters = [node for node in nodes_of(found["bert"]).values() if node.op == "Parameter"]
    named = {node.attr["parameter"].s.decode(): shapes_of(node)[0] for node in parameters}
    assert named == found["bert parameters"]


def test_a_wrong_input_is_explained(found):
    assert "Net failed on the example input" in found["refusal"]


if __name__ == "__main__":
    observe(Path(sys.argv[1]))
