"""Saved tensors: `torch.save`'s zip and NumPy's `.npy`, with no framework and no code run."""

import math
import tokenize
import zipfile
import zlib
from typing import Any, BinaryIO

import numpy as np
from numpy.lib import format as npy
from numpy.lib.stride_tricks import as_strided

from tb_plugin_msinsight.formats.arrays import (
    ELEMENT_TYPES,
    Array,
    ElementType,
    Shape,
    checked_shape,
)
from tb_plugin_msinsight.formats.files import open_binary
from tb_plugin_msinsight.formats.precision.inertpickle import Call, Named, Reference, describe
from tb_plugin_msinsight.formats.precision.keys import plain_dtype
from tb_plugin_msinsight.formats.registry import explain_wrapped
from tb_plugin_msinsight.model import FormatError
from tb_plugin_msinsight.model.errors import in_file
from tb_plugin_msinsight.model.phrases import say

MAX_BYTES = 1 << 30
"""Of the values in memory."""
_MAX_DESCRIPTION = 1 << 16
_DAMAGED = say("it is cut short or damaged; copy it again")
_PLAIN = say("save one dense tensor in each file")

_STORAGES = {
    "torch.CharStorage": "int8",
    "torch.ShortStorage": "int16",
    "torch.IntStorage": "int32",
    "torch.LongStorage": "int64",
    "torch.ByteStorage": "uint8",
    "torch.BoolStorage": "bool",
    "torch.BFloat16Storage": "bfloat16",
    "torch.HalfStorage": "float16",
    "torch.FloatStorage": "float32",
    "torch.DoubleStorage": "float64",
    "torch.ComplexFloatStorage": "complex64",
    "torch.ComplexDoubleStorage": "complex128",
}
_PARAMETERS = ("torch._utils._rebuild_parameter", "torch._utils._rebuild_parameter_with_state")
_SUBCLASS = "torch._tensor._rebuild_from_type_v2"
_TYPED_BY_STORAGE = ("torch._utils._rebuild_tensor", "torch._utils._rebuild_tensor_v2")
_TYPED_APART = "torch._utils._rebuild_tensor_v3"


def read_tensor(path: str) -> Array:
    """Read-only. bfloat16 and 8-bit floats come as float32. Raises FormatError, naming the file."""
    try:
        with open_binary(path) as file:
            head = file.read(64)
            file.seek(0)
            if head.startswith(npy.MAGIC_PREFIX):
                values = _read_npy(file)
            elif head.startswith(b"PK\x03\x04"):
                values = _read_torch(file)
            else:
                raise FormatError(_explain_foreign(head))
    except FormatError as error:
        raise FormatError(in_file(path, str(error))) from None
    except OSError as error:
        cause = error.strerror or str(error)
        raise FormatError(
            in_file(path, say("cannot be read ({cause}); copy it again", cause=cause))
        ) from None
    values.flags.writeable = False
    return values


def _explain_foreign(head: bytes) -> str:
    if head.startswith(b"\x80"):
        return say(
            "it is a bare pickle, which is not read; save it with torch.save of 1.6 or later"
        )
    return explain_wrapped(head) or say("it is neither a .pt nor a .npy file; copy it again")


def _check_size(count: int, element: ElementType) -> None:
    widened = element.from_storage(np.empty(0, element.storage))
    if count * widened.itemsize > MAX_BYTES:
        raise FormatError(
            say("it holds over {limit:,} MiB; dump a smaller batch", limit=MAX_BYTES >> 20)
        )


def _read_npy(file: BinaryIO) -> Array:
    try:
        first = npy.read_magic(file) == (1, 0)
        read_header = npy.read_array_header_1_0 if first else npy.read_array_header_2_0
        if not first and int.from_bytes(file.read(4), "little") > _MAX_DESCRIPTION:
            raise FormatError(_DAMAGED)
        file.seek(npy.MAGIC_LEN)
        dims, by_columns, dtype = read_header(file)
    except (ValueError, TypeError, LookupError, SyntaxError, RecursionError, tokenize.TokenError):
        raise FormatError(_DAMAGED) from None
    if dtype.kind in "biufc":
        element = ElementType(dtype.name, dtype.str)
    elif dtype == np.dtype("V2"):  # NumPy's spelling of a type that it does not know.
        element = ELEMENT_TYPES["bfloat16"]
    else:
        raise FormatError(
            say("it holds objects or text, which are not read; {advice}", advice=_PLAIN)
        )
    shape = checked_shape([int(extent) for extent in dims])
    _check_size(math.prod(shape), element)
    raw = file.read(size := math.prod(shape) * dtype.itemsize)
    if len(raw) < size:
        raise FormatError(_DAMAGED)
    values = element.from_bytes(raw).reshape(shape, order="F" if by_columns else "C")
    return values.astype(values.dtype.newbyteorder("="), copy=False)


def _read_torch(file: BinaryIO) -> Array:
    try:
        with zipfile.ZipFile(file) as archive:
            members = {info.filename.partition("/")[2]: info for info in archive.infolist()}
            if "data.pkl" not in members:
                raise FormatError(
                    say(
                        "it is a zip archive that torch.save did not write; {advice}", advice=_PLAIN
                    )
                )
            pickled = _part(archive, members["data.pkl"], 0, _MAX_DESCRIPTION + 1)
            if len(pickled) > _MAX_DESCRIPTION:
                raise FormatError(say("it holds more than a tensor; {advice}", advice=_PLAIN))
            return _rebuild(archive, members, *_tensor_call(describe(pickled)))
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OverflowError):
        raise FormatError(_DAMAGED) from None
    except (LookupError, TypeError, ValueError):
        raise FormatError(say("its tensor is described wrongly; {advice}", advice=_PLAIN)) from None


def _part(archive: zipfile.ZipFile, info: zipfile.ZipInfo, start: int, size: int) -> bytes:
    # Other methods unpack a whole block at once, however little is asked for.
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise FormatError(say("it was packed anew in a way that is not read; copy the original"))
    with archive.open(info) as member:
        member.seek(start)
        return member.read(size)


def _name(thing: Any) -> str:
    return thing.name if isinstance(thing, Named) else ""


def _tensor_call(thing: Any) -> tuple[str, tuple[Any, ...]]:
    """Looks through a Parameter and a subclass to the call that makes the tensor."""
    name = ""
    for _ in range(4):
        if not isinstance(thing, Call):
            break
        name = _name(thing.function)
        if name in (*_TYPED_BY_STORAGE, _TYPED_APART):
            return name, tuple(thing.arguments)
        if name in _PARAMETERS:
            thing = thing.arguments[0]
        elif name == _SUBCLASS:
            thing = Call(thing.arguments[0], thing.arguments[2])
        else:
            break
    held = say("a call of {name}, which is not run", name=name[:80]) if name else say("no tensor")
    raise FormatError(say("it holds {held}; {advice}", held=held, advice=_PLAIN))


def _rebuild(
    archive: zipfile.ZipFile,
    members: dict[str, zipfile.ZipInfo],
    function: str,
    arguments: tuple[Any, ...],
) -> Array:
    storage, offset, dims, strides, *rest = arguments
    if not isinstance(storage, Reference):
        raise TypeError
    _, storage_class, key, *_ = storage.identity
    if type(key) is not str or any(type(n) is not int or n < 0 for n in (offset, *dims, *strides)):
        raise ValueError
    written = _name(rest[2] if function == _TYPED_APART else storage_class)
    element = ELEMENT_TYPES.get(_STORAGES.get(written) or plain_dtype(written))
    if element is None:
        raise FormatError(
            say("its type {dtype} is not read; save it as float32", dtype=written[:80])
        )
    shape = checked_shape(dims)
    count, stored_type = math.prod(shape), np.dtype(element.storage)
    span = _span(shape, strides) if count else 0
    _check_size(max(count, span), element)
    info, width = members[f"data/{key}"], stored_type.itemsize
    raw = _part(archive, info, offset * width, span * width)
    if len(raw) < span * width:
        raise FormatError(_DAMAGED)
    stored = np.frombuffer(raw, stored_type)
    if "byteorder" in members and _part(archive, members["byteorder"], 0, 8) == b"big":
        stored = stored.byteswap()
    steps = [s * width if count and n > 1 else 0 for n, s in zip(shape, strides, strict=True)]
    values = element.from_storage(np.asarray(as_strided(stored, shape, steps), order="C"))
    # A conjugate or a negation that PyTorch has put off.
    pending = rest[-1] if rest and isinstance(rest[-1], dict) else {}
    values = values.conj() if pending.get("conj") else values
    return np.asarray(-values if pending.get("neg") else values)


def _span(shape: Shape, strides: Shape) -> int:
    """How many stored elements lie between a view's first and last, both included."""
    return 1 + sum((extent - 1) * stride for extent, stride in zip(shape, strides, strict=True))
