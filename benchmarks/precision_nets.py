"""Three small networks, each written once for PyTorch and MindSpore, with the same weights."""

import contextlib
import importlib
import multiprocessing
import zlib
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np

FRAMEWORKS = ("torch", "mindspore")
TOKENS, WORDS, CLASSES, HEADS = 12, 50, 10, 4
Batch = list[np.ndarray]
"""The model's arguments, and then the labels."""

_CANONICAL = {"gamma": "weight", "beta": "bias", "embedding_table": "weight"}


class Kit:
    """What the two frameworks spell differently."""

    def __init__(self, framework: str) -> None:
        self.name, self.is_torch = framework, framework == "torch"
        self.root: Any = importlib.import_module(framework)
        self.nn = self.root.nn
        self.functions = self.nn.functional if self.is_torch else self.root.ops
        self.forward = "forward" if self.is_torch else "construct"

    def prepare(self) -> None:
        """In the process that computes."""
        if self.is_torch:
            self.root.set_num_threads(1)
            return
        # Under NumPy 2 a process's first reshape can fail.
        with contextlib.suppress(SystemError):
            self.tensor(np.ones(2, np.float32)).reshape(1, 2)

    def tensor(self, array: np.ndarray) -> Any:
        return (self.root.tensor if self.is_torch else self.root.Tensor)(array.copy())

    def cast(self, x: Any, dtype: str) -> Any:
        return x.to(getattr(self.root, dtype))

    def detach(self, x: Any) -> Any:
        return x.detach() if self.is_torch else self.root.ops.stop_gradient(x)

    def block(self, name: str, forward: Callable[..., Any], **children: Any) -> Any:
        base = self.nn.Module if self.is_torch else self.nn.Cell
        block = type(name, (base,), {self.forward: forward})()
        for attribute, child in children.items():
            setattr(block, attribute, child)
        return block

    def chain(self, *layers: Any) -> Any:
        return (self.nn.Sequential if self.is_torch else self.nn.SequentialCell)(*layers)

    def linear(self, inputs: int, outputs: int, bias: bool = True) -> Any:
        if self.is_torch:
            return self.nn.Linear(inputs, outputs, bias)
        return self.nn.Dense(inputs, outputs, has_bias=bias)

    def conv(self, inputs: int, outputs: int) -> Any:
        more = {} if self.is_torch else {"pad_mode": "pad", "has_bias": True}
        return self.nn.Conv2d(inputs, outputs, 3, padding=1, **more)

    def layer_norm(self, width: int, eps: float = 1e-5) -> Any:
        if self.is_torch:
            return self.nn.LayerNorm(width, eps)
        return self.nn.LayerNorm((width,), epsilon=eps)

    def gelu(self, tanh: bool = False) -> Any:
        return self.nn.GELU(("tanh" if tanh else "none") if self.is_torch else tanh)

    def parameters(self, model: Any) -> dict[str, Any]:
        """Those that are trained, by PyTorch's names."""
        named = model.named_parameters() if self.is_torch else model.parameters_and_names()
        parts = ((*name.rpartition("."), each) for name, each in named if each.requires_grad)
        return {path + dot + _CANONICAL.get(last, last): each for path, dot, last, each in parts}

    def assign(self, parameter: Any, values: np.ndarray) -> None:
        tensor = self.tensor(np.ascontiguousarray(values, np.float32))
        if self.is_torch:
            parameter.data = tensor
        else:
            parameter.set_data(tensor)


def child(model: Any, path: str) -> Any:
    return reduce(
        lambda at, name: at[int(name)] if name.isdigit() else getattr(at, name),
        path.split("."),
        model,
    )


def first_weights(name: str, shape: tuple[int, ...]) -> np.ndarray:
    noise = np.random.default_rng(zlib.crc32(name.encode())).normal(size=shape)
    if len(shape) > 1:
        return np.asarray(noise / np.sqrt(np.prod(shape[1:])))
    return 0.1 * noise + name.endswith("weight")


def mlp(kit: Kit, width: int = 32) -> Any:
    return kit.block(
        "Mlp",
        lambda self, x: self.out(self.squash(self.mid(self.leak(self.norm(self.first(x)))))),
        first=kit.linear(20, width),
        norm=kit.layer_norm(width),
        leak=kit.nn.LeakyReLU(0.01),
        mid=kit.linear(width, width),
        squash=kit.nn.Tanh(),
        out=kit.linear(width, CLASSES),
    )


def cnn(kit: Kit, width: int = 8) -> Any:
    def stage(inputs: int) -> Any:
        return kit.block(
            "Stage",
            lambda self, x: self.pool(self.relu(self.bn(self.conv(x)))),
            conv=kit.conv(inputs, width),
            bn=kit.nn.BatchNorm2d(width, eps=1e-5),
            relu=kit.nn.ReLU(),
            pool=kit.nn.MaxPool2d(2, 2),
        )

    return kit.block(
        "Cnn",
        lambda self, x: self.classify(self.flatten(self.high(self.low(x)))),
        low=stage(3),
        high=stage(width),
        flatten=kit.nn.Flatten(),
        classify=kit.linear(width * 9, CLASSES),
    )


def attention(kit: Kit, width: int = 32, depth: int = 2) -> Any:
    def attend(self: Any, x: Any, mask: Any) -> Any:
        q, k, v = (
            part(x).reshape(x.shape[0], -1, HEADS, width // HEADS).swapaxes(1, 2)
            for part in (self.q, self.k, self.v)
        )
        weights = self.softmax(q @ k.swapaxes(2, 3) * self.scale + mask)
        return self.proj((weights @ v).swapaxes(1, 2).reshape(x.shape))

    def layer(self: Any, x: Any, mask: Any) -> Any:
        x = x + self.attn(self.ln1(x), mask)
        return x + self.down(self.gelu(self.up(self.ln2(x))))

    def encode(self: Any, tokens: Any, mask: Any) -> Any:
        x = self.words(tokens)
        for number in range(depth):
            x = getattr(self, f"layer{number}")(x, mask)
        return self.logits(self.final(x).mean(1))

    layers = {
        f"layer{number}": kit.block(
            "Layer",
            layer,
            ln1=kit.layer_norm(width),
            attn=kit.block(
                "Attention",
                attend,
                scale=(width // HEADS) ** -0.5,
                softmax=kit.nn.Softmax(-1),
                **{name: kit.linear(width, width) for name in ("q", "k", "v", "proj")},
            ),
            ln2=kit.layer_norm(width),
            up=kit.linear(width, 4 * width),
            gelu=kit.gelu(),
            down=kit.linear(4 * width, width),
        )
        for number in range(depth)
    }
    ends = {"final": kit.layer_norm(width), "logits": kit.linear(width, CLASSES)}
    return kit.block("Encoder", encode, words=kit.nn.Embedding(WORDS, width), **layers, **ends)


NETWORKS: dict[str, Callable[..., Any]] = {"mlp": mlp, "cnn": cnn, "attention": attention}


def initialise(kit: Kit, model: Any) -> Any:
    for name, parameter in kit.parameters(model).items():
        kit.assign(parameter, first_weights(name, tuple(parameter.shape)))
    (model.train if kit.is_torch else model.set_train)(True)
    return model


def batch_for(network: str, step: int, size: int = 8, tokens: int = TOKENS) -> Batch:
    rng = np.random.default_rng(step)
    labels = np.eye(CLASSES, dtype=np.float32)[rng.integers(CLASSES, size=size)]
    if network == "attention":
        mask = np.triu(np.full((tokens, tokens), -np.inf, np.float32), 1)
        return [rng.integers(WORDS, size=(size, tokens)), mask, labels]
    shape = (size, 20) if network == "mlp" else (size, 3, 12, 12)
    return [rng.normal(size=shape).astype(np.float32), labels]


def trainer(kit: Kit, model: Any) -> tuple[Callable[[Batch], Any], Callable[[Any], None]]:
    """Forward and backward on a batch, and the update that takes what they return."""

    def loss(*tensors: Any) -> Any:
        logs = kit.functions.log_softmax(model(*tensors[:-1]), -1)
        return -(logs * tensors[-1]).sum() / logs.shape[0]

    if kit.is_torch:

        def update(_: Any) -> None:
            for parameter in model.parameters():
                if parameter.grad is not None:
                    parameter.data -= 0.05 * parameter.grad
                    parameter.grad = None

        return lambda batch: loss(*map(kit.tensor, batch)).backward(), update
    weights = model.trainable_params()
    both = kit.root.value_and_grad(loss, None, weights)
    return lambda batch: both(*map(kit.tensor, batch))[1], kit.nn.SGD(weights, 0.05)


def debugger_class(kit: Kit, tool: str) -> Any:
    if tool == "insight":
        return importlib.import_module("tb_plugin_msinsight.collector").PrecisionDebugger
    if kit.is_torch:
        return importlib.import_module("msprobe.pytorch").PrecisionDebugger
    kit.root.mint.norm = kit.root.ops.norm  # msprobe needs it, and it has no kernel on a CPU.
    return importlib.import_module("msprobe.mindspore").PrecisionDebugger


def forked(task: Callable[..., None], *args: Any) -> None:
    """msprobe's debugger serves one model in a process, and a fork saves the imports."""
    process = multiprocessing.get_context("fork").Process(target=task, args=args)
    process.start()
    process.join()
