"""Checksums of a log's bytes, taken as they are read, to tell later whether they are the same."""

from dataclasses import dataclass, field

import numpy as np
from google_crc32c import extend
from google_crc32c import value as crc32c

from tb_plugin_msinsight.formats.stream.scanner import CHUNK_SIZE, Source

_SAMPLE_SIZE = 4096
_SAMPLE_EVERY = 4 << 20


@dataclass
class Witness:
    size: int = 0
    checksum: int = 0
    """Of the first `size` bytes."""
    samples: list[tuple[int, int, int]] = field(default_factory=list)
    """The offset, size and checksum of short stretches among them."""

    def see(self, offset: int, data: bytes) -> None:
        """Takes in whatever part of `data` carries on from the bytes seen so far."""
        if not offset <= self.size < offset + len(data):
            return
        new = np.frombuffer(data, np.uint8, offset=self.size - offset)
        if not self.samples or self.size >= self.samples[-1][0] + _SAMPLE_EVERY:
            sample = new[:_SAMPLE_SIZE]
            self.samples.append((self.size, len(sample), crc32c(sample)))
        self.size, self.checksum = self.size + len(new), extend(self.checksum, new)

    def catch_up(self, source: Source, end: int) -> None:
        while self.size < end:
            offset = self.size
            data = source.read(offset, min(end - offset, CHUNK_SIZE))
            if not data:
                return
            self.see(offset, data)

    def agrees(self, source: Source) -> bool:
        """Whether `source` begins with the bytes seen. Reads them all."""
        other = Witness()
        other.catch_up(source, self.size)
        return (other.size, other.checksum) == (self.size, self.checksum)

    def samples_agree(self, source: Source, count: int) -> bool:
        chosen = self.samples[:: len(self.samples) // count + 1]
        return all(crc32c(source.read(offset, size)) == crc for offset, size, crc in chosen)
