"""What a landscape needs of a model. Each framework has its own subclass."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tb_plugin_msinsight.collector.landscape.planes import Weights
from tb_plugin_msinsight.collector.values import as_array, framework_of

Source = Mapping[str, Any] | str | os.PathLike[str]
"""Weights by name, or a checkpoint that holds them."""

_NESTED_UNDER = ("state_dict", "model_state_dict", "model")


class Subject(ABC):
    suffix: str
    """Of the framework's checkpoints."""

    def __init__(self, model: Any) -> None:
        self.model = model

    @abstractmethod
    def tensors(self) -> dict[str, Any]:
        """The parameters and buffers that hold floats."""

    @abstractmethod
    def trained(self) -> list[str]:
        """The names of those that a plane moves."""

    @abstractmethod
    def assign(self, tensor: Any, values: NDArray[Any]) -> None: ...

    @abstractmethod
    def borrow(self, undo: ExitStack, data: Any, training: bool) -> None:
        """Sets the mode, and leaves in `undo` how to make the model what it was."""

    @abstractmethod
    def random_rewinder(self) -> Callable[[], None]:
        """What sets the framework's generators back to where they are now."""

    @abstractmethod
    def place(self, array: Any) -> Any:
        """A part of a batch as a tensor on the model's device, which the model may overwrite."""

    @abstractmethod
    def save(self, path: str) -> None:
        """Writes `changing` as a checkpoint."""

    @abstractmethod
    def load(self, path: str) -> Any: ...

    def batches(self, data: Any) -> Iterable[Any]:
        return data  # type: ignore[no-any-return]

    def changing(self) -> dict[str, Any]:
        """The tensors that training may alter."""
        return self.tensors()

    def copy(self) -> Weights:
        return {name: np.array(as_array(each, name)) for name, each in self.changing().items()}

    def read(self, source: Source) -> Weights:
        """Under the model's own names. Only the trained weights have to be there."""
        what = "A snapshot" if isinstance(source, Mapping) else os.fsdecode(source)
        try:
            saved = source if isinstance(source, Mapping) else self.load(what)
        except Exception as error:
            cause = str(error).strip().partition("\n")[0]
            raise ValueError(f"{what} cannot be read as a checkpoint: {cause}") from error
        if not isinstance(saved, Mapping):
            raise ValueError(f"{what} must hold weights by name, not a {type(saved).__name__}.")
        inner = (saved.get(key) for key in _NESTED_UNDER)
        saved = next((each for each in inner if isinstance(each, Mapping)), saved)
        weights, (ours, theirs) = {}, _prefixes(self.trained(), saved)
        for name, tensor in self.tensors().items():
            if (key := theirs + name.removeprefix(ours)) in saved:
                weights[name] = as_array(saved[key], f"{key!r} of {what}")
                if weights[name].shape != tuple(tensor.shape):
                    raise ValueError(
                        f"{what} is of another model: {key!r} has the shape "
                        f"{weights[name].shape}, not {tuple(tensor.shape)}."
                    )
        if missing := [name for name in self.trained() if name not in weights]:
            raise ValueError(
                f"{what} is of another model: it lacks {len(missing)} of the trained weights, "
                f"such as {missing[0]!r}. Build the model as it was built for the training."
            )
        return weights


def subject_of(model: Any) -> Subject:
    framework = framework_of(model)
    if framework == "torch" and hasattr(model, "named_parameters"):
        from tb_plugin_msinsight.collector.landscape.pytorch import TorchSubject

        return TorchSubject(model)
    if framework == "mindspore" and hasattr(model, "get_parameters"):
        from tb_plugin_msinsight.collector.landscape.mindspore import MindSporeSubject

        return MindSporeSubject(model)
    raise TypeError(
        f"model must be a torch.nn.Module or a mindspore.nn.Cell, not a {type(model).__name__}."
    )


def _prefixes(names: list[str], saved: Mapping[str, Any]) -> tuple[str, str]:
    """What wrappers, such as `module.`, put before all of the model's names and the saved ones."""
    keys = [key for key in saved if isinstance(key, str)]
    pairs = [("", "")]
    for first in names[:1]:
        pairs += [("", key.removesuffix(first)) for key in keys if key.endswith(f".{first}")]
        pairs += [(first.removesuffix(key), "") for key in keys if first.endswith(f".{key}")]
    return max(pairs, key=lambda p: sum(p[1] + n.removeprefix(p[0]) in saved for n in names))
