"""Which of MindSpore's functions are API calls, and the stand-ins through which they are seen."""

import functools
import importlib
import inspect
from collections.abc import Callable, Iterable, Iterator
from types import MethodDescriptorType
from typing import Any, ClassVar, NamedTuple

import mindspore as ms

Around = Callable[[str, Callable[..., Any], tuple[Any, ...], dict[str, Any]], Any]
"""Takes the name (`Mint.add`), the real function and the arguments. It must make the call."""

PRIMITIVE = "Primitive.__call__"
"""The name of every call to a primitive, which is itself the first argument."""

_PREFIXES = {
    "mindspore.ops": "Functional",
    "mindspore.ops.functional": "Functional",
    "mindspore.mint": "Mint",
    "mindspore.mint.linalg": "Mint",
    "mindspore.mint.special": "Mint",
    "mindspore.mint.nn.functional": "MintFunctional",
    "mindspore.mint.distributed": "MintDistributed",
    "mindspore.communication.comm_func": "Distributed",
}
_NOT_COMPUTING = (
    # These build or transform functions, and would hide every call inside as a nested one.
    "mindspore.ops.function.grad",
    "mindspore.ops.function.vmap_func",
    "mindspore.ops.function.debug_func",
    "mindspore.ops.function._add_attr_func",
    "mindspore.ops.composite.base",
    "mindspore.ops.primitive",
    "mindspore.ops.op_info_register",
    "mindspore.ops.vm_impl_registry",
    "mindspore.ops.operations._ms_kernel",
    "mindspore.ops.operations.custom_ops",
)
_OPERATORS = """abs add and eq floordiv ge getitem gt iadd ifloordiv imod imul invert isub itruediv
    le lt matmul mod mul ne neg or pow radd rfloordiv rmatmul rmod rmul rpow rsub rtruediv setitem
    sub truediv xor"""
_BOOKKEEPING = """asnumpy assign_value assign_value_cpp data_ptr data_sync delete_ dim empty
    empty_like flush_from_cache get_bytes hooks init_data is_complex is_contiguous is_floating_point
    is_init is_pinned is_shared is_signed is_tensor item move_to ndimension nelement new_empty numel
    numpy offload offload_file_path pin_memory register_hook remove_hook requires_grad_ set_
    set_cast_dtype set_const_arg set_device_address set_dtype set_init_flag set_param_info storage
    storage_offset stride to_dlpack tolist untyped_storage value wait_pipeline"""
"""Some only ask about a tensor, and the `empty` ones return memory that differs between runs."""
_ALIASES = ("astype",)
"""msprobe records the method that these call."""
_COLLECTIVES = ("all_", "reduce", "broadcast", "gather", "scatter", "send", "recv")

_ABSENT: Any = object()


class _Site(NamedTuple):
    """A name in a module or class, with what it holds by itself and what it holds for us."""

    owner: Any
    name: str
    own: Any
    stand_in: Any


class ApiPatches:
    """The stand-ins are made once for a process, as they are put in and taken out at every step."""

    listener: ClassVar[Around | None] = None

    def __init__(self, around: Around, namespaces: Iterable[dict[str, Any]]) -> None:
        """`namespaces` are where users' code may hold functions under names of its own."""
        self._around = around
        self._placed: list[_Site] = []
        self._imported = [
            (names, name, value, _by_function()[id(value)])
            for names in namespaces
            for name, value in list(names.items())
            if id(value) in _by_function()
        ]

    def put_in(self) -> None:
        ApiPatches.listener = self._around
        # What another tool has replaced meanwhile stays as it is.
        self._placed = [s for s in _sites() if vars(s.owner).get(s.name, _ABSENT) is s.own]
        for owner, name, _, stand_in in self._placed:
            setattr(owner, name, stand_in)
        for names, name, own, stand_in in self._imported:
            if names.get(name) is own:
                names[name] = stand_in

    def take_out(self) -> None:
        ApiPatches.listener = None
        for owner, name, own, stand_in in self._placed:
            if vars(owner).get(name) is not stand_in:
                continue
            if own is _ABSENT:
                delattr(owner, name)
            else:
                setattr(owner, name, own)
        self._placed = []
        for names, name, own, stand_in in self._imported:
            if names.get(name) is stand_in:
                names[name] = own


@functools.cache
def _sites() -> list[_Site]:
    skipped = {*_BOOKKEEPING.split(), *_ALIASES}
    return [
        _Site(owner, name, vars(owner).get(name, _ABSENT), _stand_in(f"{prefix}.{name}", function))
        for owner, prefix, name, function in (*_functions(), *_methods(), *_primitives())
        if name not in skipped
    ]


@functools.cache
def _by_function() -> dict[int, Any]:
    """Stand-ins by the function's id. Of several names, the one that it calls itself wins."""
    sites = [site for site in _sites() if inspect.ismodule(site.owner)]
    sites.sort(key=lambda site: site.name != site.own.__name__)
    return {id(site.own): site.stand_in for site in reversed(sites)}


def _functions() -> Iterator[tuple[Any, str, str, Any]]:
    for path, prefix in _PREFIXES.items():
        try:
            module = importlib.import_module(path)
        except ImportError:
            continue
        for name, value in vars(module).items():
            if name.startswith("_") or not inspect.isfunction(value):
                continue
            home = value.__module__ or ""
            if "Distributed" in prefix:
                if home.startswith(path) and name.startswith(_COLLECTIVES):
                    yield module, prefix, name, value
            elif home.startswith("mindspore.") and not home.startswith(_NOT_COMPUTING):
                yield module, prefix, name, value


def _methods() -> Iterator[tuple[Any, str, str, Any]]:
    operators = {f"__{name}__" for name in _OPERATORS.split()}
    for name in dir(ms.Tensor):
        if name in operators or not name.startswith("_"):
            method = inspect.getattr_static(ms.Tensor, name)
            if inspect.isfunction(method) or isinstance(method, MethodDescriptorType):
                yield ms.Tensor, "Tensor", name, method


def _primitives() -> Iterator[tuple[Any, str, str, Any]]:
    exported = (value for value in vars(ms.ops).values() if isinstance(value, type))
    classes = {base for cls in exported for base in cls.__mro__}
    for cls in classes:
        if issubclass(cls, ms.ops.Primitive) and "__call__" in vars(cls):
            yield cls, "Primitive", "__call__", vars(cls)["__call__"]


def _stand_in(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        # A stand-in that someone has kept stays harmless after the recording.
        if (listener := ApiPatches.listener) is None:
            return function(*args, **kwargs)
        return listener(name, function, args, kwargs)

    return call
