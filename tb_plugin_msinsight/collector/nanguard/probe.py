"""What the guard needs from a framework."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from typing import Any

Range = tuple[float, float]
"""A tensor's least and greatest value. The greatest is NaN if any value is."""


class Probe(ABC):
    home: str
    """The framework's directory: no line in it is the user's."""
    forward: str
    """The name of the method that holds a module's code."""
    hooks_parameters: bool
    """Whether parameters' gradients come by `on_gradient` rather than `stored_gradients`."""

    def __init__(self, model: Any) -> None:
        self.model = model
        self.loss_scale: Callable[[], float] | None = None
        """Set when a loss scaler is seen at work."""

    @abstractmethod
    def attach(self, backward_ended: Callable[[], None], undo: ExitStack) -> None: ...

    @abstractmethod
    def modules(self) -> Iterable[tuple[str, Any]]: ...

    @abstractmethod
    def parameters(self, module: Any) -> Iterable[tuple[str, Any]]:
        """Its children's too."""

    @abstractmethod
    def holds_floats(self, value: Any) -> bool: ...

    @abstractmethod
    def is_sound(self, tensor: Any) -> bool:
        """True if a quick look shows that all is finite. If not, `measure` decides."""

    @abstractmethod
    def measure(self, tensor: Any) -> Any:
        """Starts to find its range, without waiting for the device."""

    @abstractmethod
    def fetch(self, measured: Sequence[Any]) -> list[Range]:
        """Waits once for them all."""

    @abstractmethod
    def on_gradient(self, tensor: Any, hook: Callable[[Any], None]) -> Any:
        """For a parameter, a handle to `remove`, or None if it takes no gradient."""

    @abstractmethod
    def is_computed(self, tensor: Any) -> bool:
        """False for a tensor that outlives the pass, on which hooks would pile up."""

    def may_have_changed(self) -> bool:
        """Whether the last answer of `modules` may be out of date."""
        return True

    def stored_gradients(self) -> Iterable[tuple[Any, Any]]:
        """Parameters, with the gradients that a backward pass has left on them."""
        return ()

    def size(self, tensor: Any) -> float:
        """In bytes."""
        return int(tensor.nbytes)

    def version(self, tensor: Any) -> object:
        """Changes when the tensor is written in place."""
        return getattr(tensor, "_version", 0)

    def suspended(self) -> bool:
        """Whether modules are now being compiled, traced or recomputed."""
        return False

    def abandon_pass(self) -> None:  # noqa: B027
        """Leaves the framework fit for another step, though an error ends this one."""

    def expect_backward(self, outputs: Sequence[Any]) -> None:  # noqa: B027
        """For a framework in which the end of a backward pass is asked for from within it."""
