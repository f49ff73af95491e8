"""The faults that `precision_faults` plants: slips that ports and upgrades really make."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from benchmarks.precision_nets import Batch, Kit, child, first_weights

Plant = Callable[[Kit, Any, str], None]


@dataclass(frozen=True)
class Fault:
    kind: str
    network: str
    module: str
    """Where it is planted. For data, the module that first meets them."""
    what: str
    plant: Plant = lambda *_: None
    """Applied to a model that has its weights."""
    spoil: Callable[[Batch], Batch] = lambda batch: batch
    step: int = 0
    phase: str = "forward"


def swap(make: Callable[[Kit], Any]) -> Plant:
    def plant(kit: Kit, model: Any, path: str) -> None:
        parent, _, name = path.rpartition(".")
        holder, new = child(model, parent) if parent else model, make(kit)
        if name.isdigit():
            holder[int(name)] = new
        else:
            setattr(holder, name, new)
        (new.train if kit.is_torch else new.set_train)(True)
        for own, parameter in kit.parameters(new).items():
            kit.assign(parameter, first_weights(f"{path}.{own}", tuple(parameter.shape)))

    return plant


def rewrite(code: Callable[..., Any]) -> Plant:
    """`code` takes the kit, the module's former code and the arguments."""

    def plant(kit: Kit, model: Any, path: str) -> None:
        module = child(model, path)
        former = getattr(module, kit.forward)
        vars(module)[kit.forward] = lambda *args: code(kit, former, *args)

    return plant


def edit(name: str, change: Callable[[np.ndarray], np.ndarray]) -> Plant:
    def plant(kit: Kit, model: Any, path: str) -> None:
        parameter = kit.parameters(model)[f"{path}.{name}"]
        values = first_weights(f"{path}.{name}", tuple(parameter.shape))
        kit.assign(parameter, change(values))

    return plant


def nudge(by: float) -> Callable[[np.ndarray], np.ndarray]:
    return lambda values: (
        values + np.where(np.arange(values.size) == 5, by, 0).reshape(values.shape)
    )


def gradient_times(factor: float) -> Plant:
    def code(kit: Kit, former: Any, x: Any) -> Any:
        # On the output, since a masked input less itself is NaN.
        y = former(x)
        return kit.detach(y) + (y - kit.detach(y)) * factor

    return rewrite(code)


def _straight_through(kit: Kit, former: Any, x: Any) -> Any:
    return kit.detach(former(x)) + (x - kit.detach(x))


def _in_half(kit: Kit, former: Any, x: Any) -> Any:
    return kit.cast(former(kit.cast(x, "float16")), "float32")


def _rounded(dtype: str) -> Plant:
    return rewrite(lambda kit, former, x: kit.cast(kit.cast(former(x), dtype), "float32"))


def _half_squares(kit: Kit, former: Any, x: Any) -> Any:
    large = kit.cast(x * 300, "float16")
    return former(x) * kit.cast(large * large, "float32")


def _evaluating(kit: Kit, model: Any, path: str) -> None:
    module = child(model, path)
    (module.train if kit.is_torch else module.set_train)(False)


def _scale(value: float) -> Plant:
    return lambda _, model, path: setattr(child(model, path), "scale", value)


def _first(change: Callable[[np.ndarray], np.ndarray]) -> Callable[[Batch], Batch]:
    return lambda batch: [change(batch[0]).astype(batch[0].dtype), *batch[1:]]


def _batch_norm(eps: float) -> Plant:
    return swap(lambda kit: kit.nn.BatchNorm2d(8, eps=eps))


def _layer_norm(eps: float) -> Plant:
    return swap(lambda kit: kit.layer_norm(32, eps))


def _backward(network: str, module: str, what: str, plant: Plant) -> Fault:
    return Fault("backward only", network, module, what, plant, phase="backward")


# fmt: off
FAULTS = [
    Fault("epsilon", "mlp", "norm", "1e-3 for 1e-5", _layer_norm(1e-3)),
    Fault("epsilon", "cnn", "low.bn", "1e-3 for 1e-5", _batch_norm(1e-3)),
    Fault("epsilon", "cnn", "high.bn", "1e-4 for 1e-5", _batch_norm(1e-4)),
    Fault("epsilon", "attention", "layer0.ln1", "1e-7 for 1e-5", _layer_norm(1e-7)),
    Fault("epsilon", "attention", "layer1.ln2", "1e-6 for 1e-5", _layer_norm(1e-6)),
    Fault("activation", "mlp", "leak", "slope 0.2", swap(lambda kit: kit.nn.LeakyReLU(0.2))),
    Fault("activation", "mlp", "squash", "sigmoid for tanh", swap(lambda kit: kit.nn.Sigmoid())),
    Fault("activation", "cnn", "high.relu", "ELU for ReLU", swap(lambda kit: kit.nn.ELU())),
    Fault("activation", "attention", "layer0.gelu", "tanh form", swap(lambda kit: kit.gelu(True))),
    Fault("activation", "attention", "layer1.gelu", "SiLU", swap(lambda kit: kit.nn.SiLU())),
    Fault("weight", "mlp", "mid", "one weight + 0.01", edit("weight", nudge(0.01))),
    Fault("weight", "mlp", "out", "bias left at zero", edit("bias", np.zeros_like)),
    Fault("weight", "cnn", "high.conv", "one weight + 0.001", edit("weight", nudge(0.001))),
    Fault("weight", "attention", "layer1.attn.v", "0.1% larger",
          edit("weight", lambda w: w * 1.001)),
    Fault("weight", "attention", "layer0.up", "no bias", swap(lambda k: k.linear(32, 128, False))),
    Fault("transposition", "mlp", "mid", "weight", edit("weight", np.transpose)),
    Fault("transposition", "cnn", "low.conv", "kernel", edit("weight", lambda w: w.swapaxes(2, 3))),
    Fault("transposition", "cnn", "flatten", "channels last",
          rewrite(lambda _, former, x: former(x.swapaxes(1, 3)))),
    Fault("transposition", "attention", "layer0.attn.k", "weight", edit("weight", np.transpose)),
    Fault("transposition", "attention", "layer1.attn", "mask",
          rewrite(lambda _, former, x, mask: former(x, mask.swapaxes(0, 1)))),
    Fault("dtype", "mlp", "squash", "computed in float16", rewrite(_in_half)),
    Fault("dtype", "mlp", "first", "output through bfloat16", _rounded("bfloat16")),
    Fault("dtype", "cnn", "high.conv", "output through float16", _rounded("float16")),
    Fault("dtype", "attention", "layer0.attn.softmax", "computed in float16", rewrite(_in_half)),
    Fault("dtype", "attention", "layer1.down", "weight saved as float16",
          edit("weight", lambda w: w.astype(np.float16))),
    _backward("mlp", "squash", "straight-through", rewrite(_straight_through)),
    _backward("mlp", "leak", "gradient 1% larger", gradient_times(1.01)),
    _backward("cnn", "high.relu", "gradient's sign", gradient_times(-1)),
    _backward("attention", "layer1.attn.softmax", "gradient halved", gradient_times(0.5)),
    _backward("attention", "layer0.gelu", "gradient cut", gradient_times(0)),
    Fault("data", "mlp", "first", "rows reversed", spoil=_first(lambda x: x[::-1]), step=1),
    Fault("data", "cnn", "low.conv", "BGR for RGB", spoil=_first(lambda x: x[:, ::-1])),
    Fault("data", "cnn", "low.conv", "/ 256 for / 255", spoil=_first(lambda x: x * 255 / 256)),
    Fault("data", "attention", "words", "tokens rolled", spoil=_first(lambda x: np.roll(x, 1, 1))),
    Fault("data", "mlp", "out", "labels shifted", step=1, phase="backward",
          spoil=lambda batch: [batch[0], np.roll(batch[1], 1, 1)]),
    Fault("overflow", "mlp", "mid", "exp", rewrite(lambda _, f, x: (f(x) * 200).exp()), step=1),
    Fault("overflow", "cnn", "high.bn", "squares in float16", rewrite(_half_squares)),
    Fault("overflow", "cnn", "classify", "a NaN weight", edit("weight", nudge(np.nan))),
    Fault("overflow", "attention", "layer1.attn.softmax", "no maximum taken off", step=1,
          plant=rewrite(lambda _, f, x: (x * 90).exp() / (x * 90).exp().sum(-1).unsqueeze(-1))),
    Fault("logic", "cnn", "low.pool", "mean for max", swap(lambda kit: kit.nn.AvgPool2d(2, 2))),
    Fault("logic", "cnn", "low.bn", "left in evaluation mode", _evaluating),
    Fault("logic", "attention", "layer0.attn", "scale by width, not head", _scale(32**-0.5)),
    Fault("logic", "attention", "layer1", "residual added twice",
          rewrite(lambda _, former, x, mask: former(x, mask) + x)),
]
# fmt: on
