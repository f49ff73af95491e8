"""A mapping file: what the suspect run's modules and functions are called in the good one."""

import os
import re
from collections.abc import Iterator
from typing import Any

from tb_plugin_msinsight.formats.configs import read_config
from tb_plugin_msinsight.formats.precision.keys import parse_key
from tb_plugin_msinsight.model import FormatError
from tb_plugin_msinsight.model.errors import in_file
from tb_plugin_msinsight.model.phrases import say

_FORM = say("write one `name in B: name in A` on each line")
_PREFIX = re.compile(r"^(?:Module|Cell)\.")
_FUNCTION = re.compile(r"(?:Functional|Torch|Tensor|Mint|MintFunctional|Primitive|NPU|Jit)\.")
_KEY = re.compile(
    r"(.+\.(?:(?:forward|backward|parameters_grad)\.\d+|\d+\.(?:forward|backward)))"
    r"(?:\.(?:input|output|parameters)\..+)?"
)


def read_mapping(path: str | os.PathLike[str]) -> dict[str, str]:
    """Names in b to names in a, both as `Entry.name` has them."""
    try:
        mapping: dict[str, str] = {}
        implied: dict[str, str] = {}
        for pair in _pairs(read_config(path)):
            if pair[1] is None:
                raise FormatError(
                    say("{name} is mapped to nothing; {form}", name=pair[0], form=_FORM)
                )
            b, a = map(_name, pair)
            if mapping.setdefault(b, a) != a:
                raise FormatError(
                    say(
                        "{name} is mapped to both {first} and {second}; keep one",
                        name=b,
                        first=mapping[b],
                        second=a,
                    )
                )
            # msprobe ends a cell's name with its class. A path may end in a capital too,
            # so both readings are kept.
            if (path_b := _without_class(b)) and (path_a := _without_class(a)):
                implied[path_b] = path_a
        return {b: a for b, a in (implied | mapping).items() if b != a or b in mapping}
    except FormatError as error:
        raise FormatError(in_file(os.fspath(path), str(error))) from None
    except OSError as error:
        cause = error.strerror or str(error)
        raise FormatError(
            in_file(os.fspath(path), say("cannot be read ({cause}); check the path", cause=cause))
        ) from None


def _pairs(content: Any) -> Iterator[tuple[Any, Any]]:
    for item in content if isinstance(content, list) else [content]:
        if item is None:
            continue
        if not isinstance(item, dict):
            raise FormatError(say("it must map names to names; {form}", form=_FORM))
        if "ms_api" in item or "pt_api" in item:
            yield item.get("ms_api"), item.get("pt_api")
        else:
            yield from item.items()


def _name(written: Any) -> str:
    name = str(written).strip() if type(written) in (str, int) else ""
    if not name:
        shown = say("an empty value") if written in (None, "") else repr(written)[:60]
        raise FormatError(
            say(
                "{shown} is no name; {form}, in quotes if it looks like a number",
                shown=shown,
                form=_FORM,
            )
        )
    key = _KEY.fullmatch(name[:4096])
    if key and (_PREFIX.match(name) or _FUNCTION.match(name)):
        return parse_key(key[1])[1]
    return _PREFIX.sub("", name)


def _without_class(name: str) -> str:
    path, _, last = name.rpartition(".")
    return path if last.lstrip("_")[:1].isupper() and not _FUNCTION.match(name) else ""
