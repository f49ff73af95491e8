"""Which of PyTorch's functions are recorded, and the stand-ins that see their calls.

A function mode would see more, but it turns off fused attention, which changes the numbers, and
it hides how a call was spelt, which msprobe's keys depend on.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import cache
from types import BuiltinFunctionType, FunctionType, MethodType
from typing import Any

import torch

Around = Callable[[str, Callable[..., Any], tuple[Any, ...], dict[str, Any]], Any]
"""Takes the function's name with its prefix, the function, and the arguments."""

_ARITHMETIC = "add sub mul div truediv floordiv mod pow matmul and or xor lshift rshift"
_OPERATORS = {f"__{side}{name}__" for name in _ARITHMETIC.split() for side in ("", "r", "i")}
_OPERATORS |= {f"__{name}__" for name in ("eq", "ne", "lt", "le", "gt", "ge", "setitem")}
_MOVING = """
    align_as align_to atleast_1d atleast_2d atleast_3d bfloat16 bool byte cat cfloat char chunk
    clamp clone column_stack concat concatenate diag diag_embed diagflat double dsplit dstack
    expand expand_as flatten float half hsplit hstack int long moveaxis movedim permute ravel repeat
    repeat_interleave reshape reshape_as row_stack split split_with_sizes squeeze stack swapaxes
    swapdims tensor_split tile to transpose tril triu type_as unbind unflatten unfold unsafe_chunk
    unsafe_split unsafe_split_with_sizes unsqueeze view_as vsplit vstack
"""
"""Recorded only at `risk_level` ALL, as in msprobe."""
_NEVER = """
    as_strided as_strided_ as_tensor asarray backward coalesce contiguous copy_ cpu cuda data detach
    detach_ dim element_size get_device has_names item manual_seed names numel output_nr pin_memory
    random_ record_stream refine_names rename rename_ requires_grad_ result_type retain_grad
    retains_grad save seed set_ size storage_offset stride tensor type uniform_ values indices view
    zero_ can_cast promote_types dense_dim sparse_dim qscheme to_dense resolve_conj
"""
"""Bookkeeping, which computes nothing that a run could get wrong."""
_MAKERS = ("is_", "sym_", "set_", "get_", "new_", "from_", "empty", "zeros", "ones", "full", "rand")


class StandIn:
    """Equal to the function that it replaces, so tables of tensor subclasses still find it."""

    def __init__(self, owner: Any, attribute: str, name: str) -> None:
        self.owner, self.attribute, self.name = owner, attribute, name
        self.__wrapped__ = getattr(owner, attribute)
        self.around: Around | None = None

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        if self.around is None:
            return self.__wrapped__(*args, **kwargs)
        return self.around(self.name, self.__wrapped__, args, kwargs)

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        binds = instance is not None and not isinstance(self.__wrapped__, BuiltinFunctionType)
        return MethodType(self, instance) if binds else self

    def __getattr__(self, name: str) -> Any:
        return getattr(self.__wrapped__, name)

    def __eq__(self, other: object) -> bool:
        return other is self or other is self.__wrapped__

    def __hash__(self) -> int:
        return hash(self.__wrapped__)

    def __reduce__(self) -> tuple[Any, ...]:
        """A model that was built during a recording may hold one, and is saved without it."""
        return next, (iter([self.__wrapped__]),)


def patch_functions(around: Around, moving_too: bool, undo: ExitStack) -> None:
    placed: list[tuple[StandIn, bool]] = []
    # Pickle and TorchScript know a function by its identity, so these two see the real ones.
    pausing = [StandIn(torch, "save", ""), StandIn(torch.jit, "script", "")]

    def place() -> None:
        for stand_ins, handler in ((_stand_ins(moving_too), around), (pausing, unpatched)):
            for at, kept in enumerate(stand_ins):
                owner, attribute = kept.owner, kept.attribute
                # Someone else may have replaced the function since the last step.
                if getattr(owner, attribute) is not kept.__wrapped__:
                    stand_ins[at] = StandIn(owner, attribute, kept.name)
                each = stand_ins[at]
                each.around = handler
                placed.append((each, attribute in vars(owner)))
                setattr(owner, attribute, each)

    def restore() -> None:
        while placed:
            each, was_own = placed.pop()
            each.around = None
            if vars(each.owner).get(each.attribute) is not each:
                continue
            if was_own:
                setattr(each.owner, each.attribute, each.__wrapped__)
            else:
                delattr(each.owner, each.attribute)

    def unpatched(_: str, function: Callable[..., Any], args: Any, kwargs: Any) -> Any:
        # A thread that saves in the background could outlast the recording.
        if threading.get_ident() != thread:
            return function(*args, **kwargs)
        restore()
        try:
            return function(*args, **kwargs)
        finally:
            place()

    thread = threading.get_ident()
    undo.callback(restore)
    place()


@cache
def _stand_ins(moving_too: bool) -> list[StandIn]:
    moving = set(_MOVING.split())
    left_out = set(_NEVER.split()) | (set() if moving_too else moving)
    return [
        StandIn(owner, attribute, f"{prefix}{attribute}")
        for prefix, owner, attribute in _candidates(moving)
        if attribute not in left_out and not attribute.startswith(_MAKERS)
    ]


def _candidates(moving: set[str]) -> Iterator[tuple[str, Any, str]]:
    """Found by rule, so that the functions of later versions are covered too."""
    schemas = [each for each in torch._C._jit_get_all_schemas() if each.name.startswith("aten::")]
    on_tensors = (each for each in schemas if any("Tensor" in str(a.type) for a in each.arguments))
    operators = {each.name[6:] for each in on_tensors} | {"unique", "lu", "short"} | moving
    operators = {name for name in operators if not name.startswith("_")}
    functions = (FunctionType, BuiltinFunctionType)
    for name, value in list(vars(torch.nn.functional).items()):
        if isinstance(value, functions) and not name.startswith("_") and _is_layer(name, value):
            yield "Functional.", torch.nn.functional, name
    for name in sorted(operators):
        if isinstance(vars(torch).get(name), functions):
            yield "Torch.", torch, name
        home, _, short = name.partition("_")
        if home in ("linalg", "fft", "special") and hasattr(getattr(torch, home), short):
            yield "Torch.", getattr(torch, home), short
    for name in ("lstm", "gru", "rnn_tanh", "rnn_relu"):
        for each in (name, f"{name}_cell"):
            yield "VF.", torch._VF, each
    for name in sorted(operators | _OPERATORS):
        if callable(getattr(torch.Tensor, name, None)):
            yield "Tensor.", torch.Tensor, name


def _is_layer(name: str, function: Any) -> bool:
    helpers = ("torch_function", "assert_", "boolean_dispatch")
    from_torch = str(function.__module__).startswith("torch")
    return from_torch and not any(each in name for each in helpers)
