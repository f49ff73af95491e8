"""What a format provides whose files are one document each, such as an exported model."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import BinaryIO

from tb_plugin_msinsight.model import Kind


@dataclass(frozen=True)
class DocumentFormat:
    name: str
    """As users know it, such as `ONNX`."""
    kind: Kind
    claims: Callable[[str], bool]
    """Whether a file name, in lower case, is one of this format's."""
    check: Callable[[BinaryIO], object]
    """Raises FormatError for a file that is plainly damaged. Quick, whatever the file's size."""
    read: Callable[[BinaryIO], object]
    """Decodes a file, or raises FormatError."""
