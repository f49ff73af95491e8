"""Noisy pictures of seven-segment digits, made up on the spot."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

SIZE = 12
CLASSES = 10

# Rows, then columns: top, upper right, lower right, bottom, lower left, upper left, middle.
_SEGMENTS: dict[str, tuple[int | slice, int | slice]] = {
    "a": np.s_[1, 3:9],
    "b": np.s_[1:6, 8],
    "c": np.s_[5:11, 8],
    "d": np.s_[10, 3:9],
    "e": np.s_[5:11, 3],
    "f": np.s_[1:6, 3],
    "g": np.s_[5, 3:9],
}
_LIT = ("abcdef", "bc", "abged", "abgcd", "fgbc", "afgcd", "afgecd", "abc", "abcdefg", "abcdfg")


class Digits(NamedTuple):
    pictures: NDArray[np.float32]
    """NCHW, with one channel."""
    labels: NDArray[np.int64]

    def batch(self, rng: np.random.Generator, size: int) -> "Digits":
        chosen = rng.integers(len(self.labels), size=size)
        return Digits(self.pictures[chosen], self.labels[chosen])

    def jittered(self, rng: np.random.Generator) -> "Digits":
        """Shifts and adds noise a picture at a time, as slowly as a careless loader would."""
        pictures = [
            np.roll(picture, rng.integers(-1, 2), axis=2) + rng.normal(0, 0.05, picture.shape)
            for picture in self.pictures
        ]
        return Digits(np.array(pictures, np.float32), self.labels)


def make_digits(count: int, seed: int) -> Digits:
    rng = np.random.default_rng(seed)
    glyphs = np.zeros((CLASSES, SIZE, SIZE))
    for glyph, segments in zip(glyphs, _LIT, strict=True):
        for segment in segments:
            glyph[_SEGMENTS[segment]] = 1
    shifts = [(down, right) for down in (-1, 0, 1) for right in (-2, -1, 0, 1, 2)]
    shifted = np.stack([np.roll(glyphs, shift, axis=(1, 2)) for shift in shifts])
    labels = rng.integers(CLASSES, size=count)
    clean = shifted[rng.integers(len(shifts), size=count), labels]
    pictures = clean * rng.uniform(0.6, 1, (count, 1, 1)) + rng.normal(0, 0.25, clean.shape)
    return Digits(pictures[:, None].astype(np.float32), labels)
