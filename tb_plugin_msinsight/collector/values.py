"""Users' arguments as plain numbers and arrays. A wrong one fails here, at the call.

A framework is never imported for this: a value can only be its tensor if it already is.
"""

import math
import operator
import os
import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray


def framework_of(thing: object) -> str | None:
    """`"torch"` or `"mindspore"`, if `thing`'s class or one of its bases comes from there."""
    packages = {base.__module__.partition(".")[0] for base in type(thing).__mro__}
    return next((name for name in ("torch", "mindspore") if name in packages), None)


def as_array(value: Any, what: str) -> NDArray[Any]:
    """Real numbers on the host. Floats that NumPy lacks, such as bfloat16, become float32.

    The array may share the value's memory: encode it before the training goes on.
    """
    try:
        array = np.asarray(_on_host(value))
        if array.dtype.kind == "V" and array.dtype.names is None:
            array = array.astype(np.float32)
        elif array.dtype.kind == "O" and all(hasattr(x, "__float__") for x in array.flat):
            array = np.array([_float(item) for item in array.flat]).reshape(array.shape)
    except (TypeError, ValueError, RuntimeError) as error:
        raise TypeError(f"{what} must hold real numbers, but {_describe(value)}: {error}") from None
    if array.dtype.kind not in "biuf":
        raise TypeError(f"{what} must hold real numbers, but {_describe(value)}.")
    return array


def as_float(value: Any, what: str) -> float:
    """One real number, finite or not."""
    if isinstance(value, float | int | np.floating | np.integer):
        return _float(value)
    torch = sys.modules.get("torch")
    if torch and isinstance(value, torch.Tensor) and value.numel() == 1:
        number = value.item()
        if not isinstance(number, complex):
            return float(number)
    array = as_array(value, what)
    if array.size != 1:
        raise ValueError(f"{what} must be one number, but it has the shape {array.shape}.")
    return float(array.item())


def as_step(step: Any, what: str = "The step") -> int:
    """A whole number that fits 64 bits. `3.0` and a tensor of one element will do."""
    try:
        whole = operator.index(step)
    except TypeError:
        number = as_float(step, what)
        if not number.is_integer():
            raise ValueError(f"{what} must be a whole number, not {number}.") from None
        whole = int(number)
    if not -(2**63) <= whole < 2**63:
        raise ValueError(f"{what} must fit in 64 bits, which {whole} does not.")
    return whole


def as_tag(tag: Any, what: str = "The tag") -> str:
    if not isinstance(tag, str):
        raise TypeError(f"{what} must be a str, but {_describe(tag)}.")
    if not tag:
        raise ValueError(f"{what} must not be empty.")
    return tag


def as_count(value: Any, what: str, least: int = 1) -> int:
    """An option such as a frequency or a size."""
    if isinstance(value, bool) or not isinstance(value, int | np.integer):
        raise TypeError(f"{what} must be an int, but {_describe(value)}.")
    if value < least:
        raise ValueError(f"{what} must be at least {least}, not {value}.")
    return int(value)


def as_directory(path: Any, what: str) -> str:
    """A local directory, in full. It need not exist, but no file may be in its way."""
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"{what} must be a path, but {_describe(path)}.")
    text = os.fsdecode(path)
    if not text or "\0" in text or "://" in text:
        raise ValueError(f"{what} must name a local or mounted directory, not {text!r}.")
    directory = existing = os.path.abspath(os.path.expanduser(text))
    while not os.path.exists(existing) and existing != os.path.dirname(existing):
        existing = os.path.dirname(existing)
    if not os.path.isdir(existing):
        raise NotADirectoryError(f"{what} must be a directory, but {existing} is a file.")
    return directory


def _on_host(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return value
    if isinstance(value, list | tuple) and value and not isinstance(value[0], float | int):
        return [_on_host(item) for item in value]
    framework = framework_of(value)
    if framework == "torch" and hasattr(value, "detach"):
        tensor = value.detach()
        tensor = tensor.dequantize() if tensor.is_quantized else tensor.to_dense().cpu()
        narrow = tensor.is_floating_point() and tensor.element_size() < 4
        return (tensor.float() if narrow and _dtype(tensor) != "float16" else tensor).numpy(
            force=True
        )
    if hasattr(value, "asnumpy"):
        narrow = "float8" in _dtype(value) or _dtype(value) == "bfloat16"
        return (value.float() if narrow else value).asnumpy()
    return value


def _dtype(tensor: Any) -> str:
    return str(getattr(tensor, "dtype", "")).rpartition(".")[2].lower()


def _float(number: Any) -> float:
    try:
        return float(number)
    except OverflowError:
        return math.inf if number > 0 else -math.inf


def _describe(value: object) -> str:
    dtype = getattr(value, "dtype", None)
    return f"it is a {type(value).__name__}" + (f" of {dtype}" if dtype is not None else "")
