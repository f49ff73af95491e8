"""SummaryReader: the events of one file, one at a time."""

import os
from collections.abc import Iterator

from tb_plugin_msinsight.collector.notices import Notices
from tb_plugin_msinsight.formats.mindspore.messages import LINEAGE, SUMMARY_WITH_TEXT_TAGS
from tb_plugin_msinsight.formats.protoschema import Message
from tb_plugin_msinsight.formats.stream.scanner import Damage, Scanner, Source
from tb_plugin_msinsight.model import FormatError


class SummaryReader:
    """Reads a summary or `_lineage` file, into messages with MindSpore's field names.

    A damaged stretch is skipped with a warning. An unfinished last record is read once complete.
    """

    def __init__(self, path: str | os.PathLike[str], ignore_version_event: bool = True) -> None:
        self._path = os.fspath(path)
        self._ignore_version_event = ignore_version_event
        self._file = open(self._path, "rb")  # noqa: SIM115 - closed by `close`
        self._scanner = Scanner()
        self._notices = Notices()
        self._events = self._read_on()

    def __enter__(self) -> "SummaryReader":
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def __iter__(self) -> Iterator[Message]:
        while (event := self.read_event()) is not None:
            yield event

    def read_event(self) -> Message | None:
        """The next event, or None at the end. A file that grows may have more later."""
        event = next(self._events, None)
        if event is None:
            self._events = self._read_on()
            event = next(self._events, None)
        return event

    def close(self) -> None:
        self._file.close()

    def _read_on(self) -> Iterator[Message]:
        lineage = self._path.endswith("_lineage")
        schema, name = (LINEAGE, "LineageEvent") if lineage else (SUMMARY_WITH_TEXT_TAGS, "Event")
        for offset, payload in self._payloads():
            try:
                event = schema.parse(name, payload)
            except FormatError as error:
                self._skipped(offset, str(error))
                continue
            if not (self._ignore_version_event and event.HasField("version")):
                yield event

    def _payloads(self) -> Iterator[tuple[int, bytes]]:
        source = Source(self._file, os.fstat(self._file.fileno()).st_size)
        for found in self._scanner.scan(source):
            if isinstance(found, Damage):
                self._skipped(found.start, found.cause)
            else:
                for index, start in enumerate(found.starts.tolist()):
                    yield found.offset + start, found.payload(index)

    def _skipped(self, offset: int, cause: str) -> None:
        self._notices.warn(str(offset), f"{self._path}: skipped data at byte {offset}: {cause}.")
