"""Who made a call, found cheaply enough to ask at every call."""

import linecache
import os
import sys
from types import CodeType, FrameType

from tb_plugin_msinsight.formats.precision.encode import frame_text
from tb_plugin_msinsight.model.dump import Frame

_COLLECTOR = os.path.dirname(os.path.dirname(__file__)) + os.sep


class Stacks:
    """Numbers the stacks that it meets, and reads the source of each only once."""

    def __init__(self, plumbing: tuple[str, ...]) -> None:
        self.frames: list[tuple[str, ...]] = []
        """By number, the innermost frame first."""
        self._plumbing = tuple(ending.replace("/", os.sep) for ending in plumbing)
        self._by_place: dict[tuple[int, ...], int] = {}
        self._by_text: dict[tuple[str, ...], int] = {}
        self._codes: dict[int, CodeType] = {}

    def current(self) -> int:
        # Hashing a code object and finding a line number both take far longer than this.
        places: list[int] = []
        frame: FrameType | None = sys._getframe(1)
        while frame is not None:
            places += (id(frame.f_code), frame.f_lasti)
            frame = frame.f_back
        key = tuple(places)
        number = self._by_place.get(key)
        if number is None:
            number = self._by_place[key] = self._read(sys._getframe(1))
        return number

    def _read(self, frame: FrameType | None) -> int:
        texts = []
        while frame is not None:
            code, line = frame.f_code, frame.f_lineno or 0
            # Kept, so that no other code takes its id.
            self._codes[id(code)] = code
            file = code.co_filename
            if not file.startswith(_COLLECTOR) and not file.endswith(self._plumbing):
                source = linecache.getline(file, line).strip()
                path = file if file.startswith("<") else os.path.abspath(file)
                texts.append(frame_text(Frame(path, line, code.co_name, source)))
            frame = frame.f_back
        number = self._by_text.setdefault(tuple(texts), len(self.frames))
        if number == len(self.frames):
            self.frames.append(tuple(texts))
        return number
