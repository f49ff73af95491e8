"""Reads a protobuf message from a file, seeking past the weights in it."""

import io
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import BinaryIO

from tb_plugin_msinsight.formats.graphs import limits
from tb_plugin_msinsight.formats.protoschema import Message, Schema
from tb_plugin_msinsight.formats.scalarwire import length_delimited, read_varint
from tb_plugin_msinsight.model import FormatError
from tb_plugin_msinsight.model.phrases import say

Routes = Mapping[str, Mapping[int, str]]
"""For each sort of message, the sorts of its fields that lead to weights, or `WEIGHTS`."""
WEIGHTS = "weights"

_SMALL_FIELD = 1024
"""A field up to this size is taken whole, which keeps small constants and saves walking nodes."""
_SMALL_FILE = 256 << 10
"""A file up to this size is parsed in full when it is checked."""
_SMALL_RECORD = 16 << 20
_MAX_DEPTH = 100
_MAX_FIELDS = 10 * limits.MAX_NODES
_CHECKED_FIELDS = 10_000
_NODES = 1
"""The field of a graph that lists its nodes, in every format."""
_FIXED_SIZES = {1: 8, 5: 4}


@dataclass(frozen=True)
class Container:
    """A message that holds a graph."""

    schema: Schema
    message: str
    routes: Routes
    graph_field: int = _NODES
    advice: str = say("export or copy it again")

    def check(self, file: BinaryIO) -> None:
        """Of a large file, sees only that it holds a graph and that its parts end where it does."""
        size = file.seek(0, io.SEEK_END)
        if size <= _SMALL_FILE:
            self.read(file)
            return
        fields = zip(range(_CHECKED_FIELDS), _Walk(self, file).fields(0, size), strict=False)
        numbers = [field[0] for _, field in fields]
        if self.graph_field not in numbers and len(numbers) < _CHECKED_FIELDS:
            raise self.damaged(say("it holds no graph"))

    def read(self, file: BinaryIO) -> Message:
        size = file.seek(0, io.SEEK_END)
        message = self._parse(_Walk(self, file).strip(self.message, 0, size))
        if all(field.number != self.graph_field for field, _ in message.ListFields()):
            raise self.damaged(say("it holds no graph") if size else say("it is empty"))
        return message

    def parse(self, content: bytes) -> Message:
        """For a record that is in memory already."""
        if len(content) > _SMALL_RECORD:
            content = _Walk(self, io.BytesIO(content)).strip(self.message, 0, len(content))
        return self._parse(content)

    def damaged(self, cause: str) -> FormatError:
        return FormatError(say("{cause}; {advice}", cause=cause, advice=self.advice))

    def _parse(self, content: bytes) -> Message:
        try:
            return self.schema.parse(self.message, content)
        except FormatError:
            raise self.damaged(say("its graph is damaged")) from None


class _Walk:
    def __init__(self, container: Container, file: BinaryIO) -> None:
        self._container, self._file = container, file
        self._kept = self._seen = 0

    def strip(self, sort: str, start: int, end: int, depth: int = 0) -> bytes:
        """The message between these offsets, without its weights."""
        if depth > _MAX_DEPTH:
            raise self._container.damaged(say("its graphs are nested too deeply"))
        routes = self._container.routes.get(sort, {})
        parts = []
        nodes = 0
        for number, head, body, stop in self.fields(start, end):
            inner = routes.get(number)
            if number == _NODES and inner:
                nodes += 1
                limits.check_nodes(nodes)
            if inner is None or stop - body <= _SMALL_FIELD:
                self._kept += stop - head
                limits.check_bytes(self._kept)
                self._file.seek(head)
                parts.append(self._file.read(stop - head))
            elif inner != WEIGHTS:
                parts.append(length_delimited(number, self.strip(inner, body, stop, depth + 1)))
        return b"".join(parts)

    def fields(self, start: int, end: int) -> Iterator[tuple[int, int, int, int]]:
        """Each field's number, and where it begins, where its content does, and where it ends."""
        while start < end:
            self._seen += 1
            if self._seen > _MAX_FIELDS:
                raise self._container.damaged(
                    say("it has more than {limit:,} parts", limit=_MAX_FIELDS)
                )
            self._file.seek(start)
            try:
                number, header, size = _header(self._file.read(20))
            except (KeyError, ValueError):
                raise self._container.damaged(
                    say("it is damaged at byte {start:,}", start=start)
                ) from None
            stop = start + header + size
            if stop > end:
                raise self._container.damaged(
                    say("it is cut short or damaged after byte {start:,}", start=start)
                )
            yield number, start, start + header, stop
            start = stop


def _header(data: bytes) -> tuple[int, int, int]:
    """A field's number, and the sizes of its header and its content."""
    key, place = read_varint(data, 0, len(data))
    number, wire_type = key >> 3, key & 7
    if not number:
        raise KeyError(number)
    if wire_type in (0, 2):
        value, place = read_varint(data, place, len(data))
        return number, place, value if wire_type else 0
    return number, place, _FIXED_SIZES[wire_type]
