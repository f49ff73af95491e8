"""Protobuf message classes from a short description, with no `protoc` and no generated code.

The classes live in a private descriptor pool: MindSpore and TensorBoard register the same names
in the default one. A description lists messages, each followed by its indented fields:

    Value
        1 tag bytes
        2 dims int64[]
        3 data float[] packed
        4 labels map<string,int32>
        5 image Image oneof=value

Everything is proto2, so presence can be tested. Enums are declared as `int32`, which keeps
values that a later writer adds. Repeated numbers are read packed or not; `packed` only says
how they are written. `#` starts a comment.
"""

import re
import threading
from typing import Any

from tb_plugin_msinsight.model import FormatError
from tb_plugin_msinsight.model.phrases import say

Message = Any
"""An instance of a class built at run time, whose fields no type checker can know."""

_FIELD = re.compile(
    r"(?P<number>\d+) (?P<name>\w+) "
    r"(?:map<(?P<key>\w+),(?P<value>\w+)>|(?P<type>\w+)(?P<repeated>\[\])?)"
    r"(?P<packed> packed)?(?: oneof=(?P<oneof>\w+))?"
)


class Schema:
    """A set of messages. Protobuf is imported, and the classes are built, on first use."""

    def __init__(self, package: str, description: str) -> None:
        self._package = package
        self._description = description
        self._classes: dict[str, type[Message]] = {}
        self._lock = threading.Lock()

    def __getitem__(self, name: str) -> type[Message]:
        if not self._classes:
            with self._lock:
                self._classes = self._classes or _build_classes(self._package, self._description)
        return self._classes[name]

    def parse(self, name: str, payload: bytes) -> Message:
        """Decodes one message, or raises FormatError."""
        message_class = self[name]
        try:
            return message_class.FromString(payload)
        except Exception as error:
            # Besides DecodeError, the pure-Python backend lets Unicode, recursion and other
            # errors through, and which ones depends on its version.
            raise FormatError(
                say("the record is not a valid {package} {name}", package=self._package, name=name)
            ) from error


def decode_text(raw: bytes | str) -> str:
    """Users' text, declared as `bytes` so that invalid UTF-8 cannot cost a whole record.

    Invalid bytes become `\\xNN`, which keeps different tags different. Protobuf hands over a
    `string` as bytes too, if it is not UTF-8.
    """
    return raw if isinstance(raw, str) else raw.decode("utf-8", "backslashreplace")


def named_values(field: Message) -> dict[str, Any]:
    """A `map<string,...>`, or FormatError: protobuf parses bad keys, but cannot hand them over."""
    try:
        return {decode_text(key): value for key, value in field.items()}
    except UnicodeDecodeError:
        raise FormatError(say("a name in it is not UTF-8")) from None


def _build_classes(package: str, description: str) -> dict[str, type[Message]]:
    from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

    file = descriptor_pb2.FileDescriptorProto(name=f"{package}.proto", package=package)
    for line in description.splitlines():
        content = line.partition("#")[0].strip()
        if content.isidentifier():
            file.message_type.add(name=content)
        elif content:
            _describe_field(package, file.message_type[-1], content)

    pool = descriptor_pool.DescriptorPool()
    pool.AddSerializedFile(file.SerializeToString())
    factory: Any = message_factory
    # GetMessageClass came with protobuf 4.22; GetPrototype left with 6.
    class_of = getattr(factory, "GetMessageClass", None)
    class_of = class_of or factory.MessageFactory(pool).GetPrototype
    return {
        message.name: class_of(pool.FindMessageTypeByName(f"{package}.{message.name}"))
        for message in file.message_type
    }


def _describe_field(package: str, message: Message, line: str) -> None:
    spec = _FIELD.fullmatch(line)
    if spec is None:
        raise ValueError(f"{package}.{message.name}: cannot read the field {line!r}")
    type_name = spec["type"] or _describe_map_entry(package, message, spec)
    field = _add_field(package, message, int(spec["number"]), spec["name"], type_name)
    if spec["repeated"] or spec["key"]:
        field.label = field.LABEL_REPEATED
    if spec["packed"]:
        field.options.packed = True
    if spec["oneof"]:
        if spec["oneof"] not in [oneof.name for oneof in message.oneof_decl]:
            message.oneof_decl.add(name=spec["oneof"])
        field.oneof_index = [oneof.name for oneof in message.oneof_decl].index(spec["oneof"])


def _describe_map_entry(package: str, message: Message, spec: re.Match[str]) -> str:
    """Adds the nested message that a map is made of, named as protobuf demands."""
    camel_case = "".join(word[:1].upper() + word[1:] for word in spec["name"].split("_"))
    entry = message.nested_type.add(name=f"{camel_case}Entry")
    entry.options.map_entry = True
    _add_field(package, entry, 1, "key", spec["key"])
    _add_field(package, entry, 2, "value", spec["value"])
    return f"{message.name}.{entry.name}"


def _add_field(package: str, message: Message, number: int, name: str, type_name: str) -> Message:
    field = message.field.add(name=name, number=number)
    field.label = field.LABEL_OPTIONAL
    if type_name[0].isupper():
        field.type = field.TYPE_MESSAGE
        field.type_name = f".{package}.{type_name}"
    else:
        field.type = getattr(field, f"TYPE_{type_name.upper()}")
    return field
