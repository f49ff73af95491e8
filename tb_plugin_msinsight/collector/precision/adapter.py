"""What the debugger needs from a framework."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any, ClassVar

from tb_plugin_msinsight.formats.precision.encode import Described

if TYPE_CHECKING:
    from tb_plugin_msinsight.collector.precision.recording import Recording


class Adapter(ABC):
    """Made without arguments, once for each debugger."""

    framework: ClassVar[str]
    """As dump.json names it: `pytorch` or `mindspore`."""
    module_prefix: ClassVar[str]
    """`Module` or `Cell`."""
    tensor_suffix: ClassVar[str]
    """`.pt` or `.npy`."""
    model_type: ClassVar[type]
    tensor_types: ClassVar[tuple[type, ...]]
    plumbing: ClassVar[tuple[str, ...]] = ()
    """How the paths of the files end that only pass calls on. Stacks leave them out."""

    @abstractmethod
    def attach(
        self, models: Sequence[tuple[str, Any]], recording: "Recording", undo: ExitStack
    ) -> None:
        """Reports calls to `recording`, and leaves nothing behind once `undo` closes.

        Each model comes with what its modules' paths begin with: nothing, or `0.` in a list.
        """

    @abstractmethod
    def describe(self, tensor: Any) -> Described:
        """A new record of the tensor as it is now. Its numbers may wait for `settle`."""

    def settle(self) -> None:  # noqa: B027 - optional
        """Fills in the numbers of every record that still lacks them."""

    def literal(self, value: Any) -> Any:
        """The record of a framework's own kind of argument, such as a dtype. None if unknown."""
        return None

    @abstractmethod
    def contents(self, tensor: Any) -> Any:
        """The elements in row-major order, as bytes or another buffer, for the checksum."""

    @abstractmethod
    def save(self, tensor: Any, path: str) -> None:
        """Writes the tensor to exactly this path."""

    @abstractmethod
    def seed(self, seed: int, deterministic: bool) -> None:
        """Seeds the framework's generators. Python's and NumPy's are seeded already."""

    @abstractmethod
    def remove_dropout(self) -> None:
        """Makes dropout pass its input on unchanged, for the rest of the process."""
