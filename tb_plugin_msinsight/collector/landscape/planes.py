"""Planes through a model's weights, whatever the framework."""

import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Weights = Mapping[str, NDArray[Any]]

_BLOCK = 1 << 21
"""How many numbers of a path are in memory at once."""
_MARGIN = 0.2
_NEGLIGIBLE = 1e-10
"""A share of the path's squared length that rounding alone can account for."""


@dataclass(frozen=True)
class Plane:
    centre: Weights
    across: Weights
    """The direction of x. Weights that are not named here stay as they are at the centre."""
    up: Weights
    x_range: tuple[float, float]
    y_range: tuple[float, float]
    path: NDArray[np.float64]
    """Rows of x and y."""

    def at(self, x: float, y: float) -> Iterator[tuple[str, NDArray[Any]]]:
        """One tensor at a time."""
        for name, across in self.across.items():
            with np.errstate(over="ignore", invalid="ignore"):
                moved = self.centre[name] + (x * across + y * self.up[name])
            yield name, np.asarray(moved)


def random_plane(centre: Weights, names: Sequence[str], span: float, seed: int) -> Plane:
    """Each filter of a direction is as long as that filter of the weights (Li et al., 2018).

    Biases and norms' scales have no filters and stay put, unless the model has nothing else.
    """
    generator = np.random.default_rng(seed)
    names = [name for name in names if centre[name].size]
    names = [name for name in names if centre[name].ndim > 1] or names
    across, up = ({name: _like(centre[name], generator) for name in names} for _ in range(2))
    return Plane(centre, across, up, (-span, span), (-span, span), np.empty((0, 2)))


def principal_plane(
    centre: Weights, names: Sequence[str], earlier: Iterable[Weights], scratch: str
) -> Plane | None:
    """The plane through `centre` that is nearest to the `earlier` weights; None if none differs.

    Its axes are distances between weights. `earlier` is read once, one at a time, into a file
    under `scratch`; the directions come from the small matrix of their dot products.
    """
    sizes = [centre[name].size for name in names]
    with tempfile.TemporaryFile(dir=scratch) as file:
        count = 0
        for weights in earlier:
            count += 1
            for name in names:
                wide = np.result_type(centre[name], np.float32)
                file.write(np.subtract(weights[name], centre[name], dtype=wide).astype("f4").data)

        def blocks() -> Iterator[tuple[slice, NDArray[np.float64]]]:
            total, width = sum(sizes), max(_BLOCK // max(count, 1), 1)
            for start in range(0, total, width):
                block = np.empty((count, min(width, total - start)))
                for index, row in enumerate(block):
                    file.seek(4 * (index * total + start))
                    row[:] = np.frombuffer(file.read(4 * row.size), "f4")
                yield slice(start, start + width), block

        gram = sum((block @ block.T for _, block in blocks()), np.zeros((count, count)))
        if not 0 < gram.trace() < np.inf:
            return None
        squares, vectors = np.linalg.eigh(gram)
        rank = 2 if count > 1 and squares[-2] > _NEGLIGIBLE * squares[-1] else 1
        lengths, vectors = np.sqrt(squares[::-1][:rank]), vectors[:, ::-1][:, :rank]
        vectors = vectors * np.where(vectors[0] > 0, -1, 1)  # The path starts at the lower left.
        directions = np.zeros((2, sum(sizes)), np.float32)
        for columns, block in blocks():
            directions[:rank, columns] = (vectors / lengths).T @ block

    path = np.zeros((count + 1, 2))
    path[:-1, :rank] = vectors * lengths
    x_range, y_range = _around(path[:, 0]), _around(path[:, 1])
    if rank == 1:
        directions[1] = _at_right_angles(directions[0])
        half = (x_range[1] - x_range[0]) / 2
        y_range = -half, half
    across, up = (
        {
            name: part.reshape(centre[name].shape)
            for name, part in zip(names, np.split(flat, np.cumsum(sizes)[:-1]), strict=True)
        }
        for flat in directions
    )
    return Plane(centre, across, up, x_range, y_range, path)


def _like(weights: NDArray[Any], generator: np.random.Generator) -> NDArray[Any]:
    filters = weights.reshape(len(weights) if weights.ndim > 1 else 1, -1)
    drawn = generator.standard_normal(filters.shape, np.float32)
    with np.errstate(over="ignore"):
        drawn *= (_lengths(filters) / np.maximum(_lengths(drawn), 1e-30))[:, None]
    return drawn.reshape(weights.shape)


def _lengths(rows: NDArray[Any]) -> NDArray[Any]:
    return np.sqrt(np.einsum("ij,ij->i", rows, rows, dtype=np.float64))  # type: ignore[no-any-return]


def _at_right_angles(direction: NDArray[Any]) -> NDArray[Any]:
    """A straight path fixes one direction only, so any other will do. One weight has none."""
    drawn = np.random.default_rng(0).standard_normal(direction.size, np.float32)
    drawn -= (drawn @ direction) * direction
    return drawn / np.linalg.norm(drawn) if direction.size > 1 else np.zeros(1)


def _around(values: NDArray[np.float64]) -> tuple[float, float]:
    low, high = float(values.min()), float(values.max())
    return low - _MARGIN * (high - low), high + _MARGIN * (high - low)
