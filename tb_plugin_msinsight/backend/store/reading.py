"""One pass through a log file, which goes on for as long as the file only grows."""

from collections.abc import Callable

from tb_plugin_msinsight.backend.store.contents import Contents
from tb_plugin_msinsight.formats.logformat import LogFormat
from tb_plugin_msinsight.formats.plainvalues import Statement
from tb_plugin_msinsight.formats.stream.reader import LogReader
from tb_plugin_msinsight.formats.stream.scanner import Damage, Source
from tb_plugin_msinsight.model import Problem
from tb_plugin_msinsight.model.phrases import say

CHANGED = say("the file has changed since it was read; refresh and retry")
_FINGERPRINT_SIZE = 128


class Reading:
    def __init__(self, log_format: LogFormat) -> None:
        self.reader = LogReader(log_format)
        self.contents = Contents(self.reader.tags)
        self.damage: dict[int, Damage] = {}
        self.fingerprint = (b"", b"")
        self.statement = 0, Statement()
        """With the number of records that it was made of."""
        self.statement_problems: list[Problem] = []

    def can_continue(self, source: Source) -> bool:
        """A quick test of whether `source` begins with what was read."""
        same_ends = self._take_fingerprint(source) == self.fingerprint
        return same_ends and not self.reader.scanner.misjudged(source)

    def read(self, source: Source, advance: Callable[[int], None]) -> int:
        """Takes in what is new. Returns how many bytes `advance` has yet to be told of."""
        scanner = self.reader.scanner
        reported = scanner.offset
        try:
            for item in self.reader.read(source):
                if isinstance(item, Damage):
                    self.damage[item.start] = item
                    advance(0)
                    continue
                done = scanner.offset
                self.contents.add(item, 1.1 * source.size / done if done < source.size else 1.0)
                advance(done - reported)
                reported = done
        finally:
            # What was read before a disk's error still shows.
            self.contents.flush()
        self.fingerprint = self._take_fingerprint(source)
        return max(source.size - reported, 0)

    def _take_fingerprint(self, source: Source) -> tuple[bytes, bytes]:
        """The first and the last bytes that were read."""
        end = self.reader.scanner.offset
        size = min(end, _FINGERPRINT_SIZE)
        return source.read(0, size), source.read(end - size, size)
