"""One name for what two frameworks, or two versions of a model, call differently."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from functools import lru_cache

_PARAMETERS = {"gamma": "weight", "beta": "bias", "embedding_table": "weight", "w": "weight"}
_OPERATIONS = {
    "dense": "linear",
    "sequentialcell": "sequential",
    "celllist": "modulelist",
    "swish": "silu",
    "hswish": "hardswish",
    "hsigmoid": "hardsigmoid",
    "conv1dtranspose": "convtranspose1d",
    "conv2dtranspose": "convtranspose2d",
    "conv3dtranspose": "convtranspose3d",
    "batchmatmul": "matmul",
    "bmm": "matmul",
    "mm": "matmul",
    "multiply": "mul",
    "subtract": "sub",
    "truediv": "div",
    "truedivide": "div",
    "divide": "div",
    "realdiv": "div",
    "negative": "neg",
    "concat": "cat",
    "concatenate": "cat",
    "view": "reshape",
    "expanddims": "unsqueeze",
    "swapaxes": "transpose",
    "reducemean": "mean",
    "reducesum": "sum",
    "clip": "clamp",
    "astype": "to",
    "cast": "to",
}
_WRAPPERS = re.compile(r"(^|\.)_(orig_mod|backbone|(fsdp|checkpoint)_wrapped_module)(?=\.|$)")
_WEIGHTED = ("linear", "conv", "norm", "embedding", "gather", "biasadd", "addmm", "prelu")
_OVERWRITING = re.compile(
    r"((index_|masked_)?(copy|fill|put|scatter)|zero|normal|uniform|bernoulli|random)_"
    r"|__setitem__|\w+_like|new_(zeros|ones|full)"
)
_DEEPEST_PREFIX = 4


@lru_cache(maxsize=4096)
def operation_name(name: str) -> str:
    """Of a class or function: `Dense` is `linear`, and `__iadd__` and `AddExt` are `add`."""
    name = re.sub(r"^__[ir]?(add|sub|mul|truediv|matmul|pow)__$", r"\1", name.rpartition(".")[2])
    name = re.sub(r"(_ext|Ext|V2)$", "", name).replace("_", "").lower()
    return _OPERATIONS.get(name, name)


@lru_cache(maxsize=4096)
def normalises(name: str) -> bool:
    return bool(re.search(r"(layer|batch|group|instance|rms)norm", operation_name(name)))


@lru_cache(maxsize=4096)
def takes_weights(name: str) -> bool:
    return any(word in operation_name(name) for word in _WEIGHTED)


@lru_cache(maxsize=4096)
def unread_role(function: str) -> str:
    """`input` if it overwrites its first tensor or takes only the shape, `output` if it leaves its
    result unwritten, and else nothing. Such a tensor may hold whatever was in memory."""
    if "empty" in function:
        return "output"
    return "input" if _OVERWRITING.fullmatch(function) else ""


def parameter_name(name: str) -> str:
    name = name.removesuffix(".0")
    return _PARAMETERS.get(name, name)


def common_paths(
    in_a: Collection[str], in_b: Collection[str], mapping: Mapping[str, str]
) -> tuple[dict[str, str], dict[str, str]]:
    """Each side's module paths as both know them: mapped, and without wrappers' prefixes."""
    rename = _renamer(mapping, in_b)
    a = {path: _unwrapped(path) for path in in_a}
    b = {path: _unwrapped(rename(path)) for path in in_b}
    if set(a.values()) == set(b.values()):
        return a, b
    choices_b = [(each, set(each.values())) for each in _without_prefixes(b)]
    return max(
        (
            (len(paths.intersection(each.values())), each, other)
            for each in _without_prefixes(a)
            for other, paths in choices_b
        ),
        key=lambda choice: choice[0],
    )[1:]


def _unwrapped(path: str) -> str:
    return _WRAPPERS.sub("", path).lstrip(".") if "_" in path else path


def _without_prefixes(paths: dict[str, str]) -> list[dict[str, str]]:
    """The paths as they are, then less one more of the leading names that most of them share."""
    choices = [paths]
    while paths and len(choices) <= _DEEPEST_PREFIX:
        heads = Counter(path.partition(".")[0] for path in paths.values())
        head, count = heads.most_common(1)[0]
        if 2 * count <= len(paths):
            break
        paths = {name: path.removeprefix(f"{head}.") for name, path in paths.items()}
        choices.append(paths)
    return choices


def _renamer(mapping: Mapping[str, str], paths: Collection[str]) -> Callable[[str], str]:
    """Replaces whole runs of a path's names, the longest first, so children follow their parent.

    A name that some path begins with is replaced only there: `0: stem` leaves `blocks.0` alone.
    """
    if not mapping:
        return str
    longest = max(name.count(".") + 1 for name in mapping)
    leading = {".".join(path.split(".")[:n]) for path in paths for n in range(1, longest + 1)}
    inner = mapping.keys() - leading

    def rename(path: str) -> str:
        parts, renamed, at = path.split("."), [], 0
        while at < len(parts):
            ends = range(min(len(parts), at + longest), at, -1)
            names = inner if at else mapping
            end = next((end for end in ends if ".".join(parts[at:end]) in names), None)
            renamed.append(mapping[".".join(parts[at:end])] if end else parts[at])
            at = end or at + 1
        return ".".join(filter(None, renamed))

    return rename
