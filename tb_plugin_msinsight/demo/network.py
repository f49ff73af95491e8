"""A multilayer perceptron and its optimizers."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from tb_plugin_msinsight.demo.digits import CLASSES, SIZE, Digits
from tb_plugin_msinsight.demo.tracing import Tracer

Array = NDArray[np.floating]
Weights = dict[str, Array]


class Network:
    """Dense layers `fc1`, `fc2`, ... with ReLU between them."""

    def __init__(self, hidden: tuple[int, ...], rng: np.random.Generator) -> None:
        self.tracer = Tracer()
        self.layers = [f"fc{number + 1}" for number in range(len(hidden) + 1)]
        self.weights: Weights = {}
        sizes = pairwise((SIZE * SIZE, *hidden, CLASSES))
        for layer, (inputs, outputs) in zip(self.layers, sizes, strict=True):
            start = rng.normal(0, np.sqrt(2 / inputs), (inputs, outputs))
            self.weights[f"{layer}.weight"] = start.astype(np.float32)
            self.weights[f"{layer}.bias"] = np.zeros(outputs, np.float32)

    def forward(self, batch: Digits) -> list[Array]:
        """Each layer's input, and then the logits."""
        values: list[Array] = [batch.pictures.reshape(len(batch.labels), -1)]
        span, operator = self.tracer.span, self.tracer.operator
        for layer in self.layers:
            weight, bias = self.weights[f"{layer}.weight"], self.weights[f"{layer}.bias"]
            with span(f"module: {layer}"), operator("linear", values[-1], weight, bias):
                output = values[-1] @ weight + bias
            if layer != self.layers[-1]:
                with span(f"module: {layer}_relu"), operator("relu", output):
                    output = np.maximum(output, 0)
            values.append(output)
        return values

    def loss_and_gradients(self, batch: Digits) -> tuple[float, Weights]:
        *inputs, logits = self.forward(batch)
        loss, error = cross_entropy(logits, batch.labels)
        return loss, self.backward(inputs, error)

    def backward(self, inputs: list[Array], error: Array) -> Weights:
        """From each layer's input, and the gradient of the logits."""
        operator = self.tracer.operator
        gradients: Weights = {}
        for layer, given in reversed(list(zip(self.layers, inputs, strict=True))):
            weight = self.weights[f"{layer}.weight"]
            with operator("linear_backward", error, given, weight):
                gradients[f"{layer}.weight"] = given.T @ error
                gradients[f"{layer}.bias"] = error.sum(axis=0)
                error = error @ weight.T
            with operator("relu_backward", error, given):
                error = error * (given > 0)
        return gradients


def cross_entropy(logits: Array, labels: NDArray[np.int64]) -> tuple[float, Array]:
    """The mean loss, and its gradient."""
    shifted = logits - logits.max(axis=1, keepdims=True)
    logs = shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))
    truth = np.eye(CLASSES, dtype=np.float32)[labels]
    return float(-(logs * truth).sum() / len(labels)), (np.exp(logs) - truth) / len(labels)


class Optimizer:
    """`Momentum` or `RMSProp`."""

    def __init__(self, name: str, weight_decay: float) -> None:
        self._name, self._decay = name, weight_decay
        self._memory: Weights = {}

    def step(self, weights: Weights, gradients: Weights, rate: float) -> None:
        for name, weight in weights.items():
            gradient = gradients[name] + self._decay * weight
            memory = self._memory.get(name, np.zeros_like(weight))
            if self._name == "Momentum":
                change = self._memory[name] = 0.9 * memory + gradient
            else:
                self._memory[name] = 0.9 * memory + 0.1 * gradient**2
                change = gradient / (np.sqrt(self._memory[name]) + 1e-4)
            weights[name] = weight - rate * change
