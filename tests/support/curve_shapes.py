"""Made-up training curves: healthy but awkward ones, and ones with a fault at a known step."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tb_plugin_msinsight.model import Series

Floats = NDArray[np.float64]
Curves = dict[str, Floats]
Shape = Callable[[np.random.Generator, Floats], Curves]
"""From the share of the run that is done at each point."""
FAULT_AT = 0.6


def series(values: ArrayLike, steps: ArrayLike | None = None, **more: Any) -> Series:
    values = np.asarray(values, float)
    steps = np.arange(len(values)) if steps is None else np.asarray(steps)
    more.setdefault("wall_times", np.arange(len(values), dtype=float))
    return Series(steps=steps.astype(np.int64), values=values, **more)


def drawn(shape: Shape, points: int, seed: int = 0) -> dict[str, Series]:
    curves = shape(np.random.default_rng(seed), np.arange(points) / points)
    return {tag: series(values) for tag, values in curves.items()}


def jitter(rng: np.random.Generator, t: Floats, spread: float = 0.05) -> Floats:
    return rng.lognormal(0, spread, len(t))


def falling(
    rng: np.random.Generator, t: Floats, spread: float = 0.05, floor: float = 0.3
) -> Floats:
    return np.asarray((floor + 2 * np.exp(-8 * t)) * jitter(rng, t, spread))


def after(t: Floats) -> Floats:
    return np.maximum(t - FAULT_AT, 0)


def _cosine_restarts(rng: np.random.Generator, t: Floats) -> Curves:
    rate = (1 + np.cos(np.pi * (4 * t % 1))) / 2
    return {"loss": falling(rng, t, 0.03, 0.1) + 0.5 * rate, "lr": rate}


def _spike(rng: np.random.Generator, t: Floats) -> Curves:
    return {"loss": falling(rng, t) + (t >= FAULT_AT) * 3 * np.exp(-after(t) * len(t) / 2)}


def _blow_up(rng: np.random.Generator, t: Floats) -> Curves:
    loss = falling(rng, t) * np.where(t >= FAULT_AT, 5 * np.exp(30 * after(t)), 1)
    return {"loss": loss, "lr": np.where(t >= FAULT_AT, 1.0, 0.01), "grad_norm": loss**2}


HEALTHY: dict[str, Shape] = {
    "small batches": lambda r, t: {"loss": falling(r, t) * r.gamma(3, 1 / 3, len(t))},
    "warm-up": lambda r, t: {"loss": falling(r, after(t)), "lr": np.minimum(t, FAULT_AT)},
    "cosine restarts": _cosine_restarts,
    "cosine restarts, no rate": lambda r, t: {"loss": _cosine_restarts(r, t)["loss"]},
    "step decay": lambda r, t: {
        "loss": falling(r, t) / 2 ** (3 * t // 1),
        "lr": 0.1 ** (3 * t // 1),
    },
    "heavy tail near zero": lambda r, t: {
        "loss": 2.3 * np.exp(-40 * t) + np.minimum(0.003 * jitter(r, t, 2), 2)
    },
    "converged at once": lambda r, t: {"loss": falling(r, 20 * t), "val_loss": falling(r, 20 * t)},
    "rising reward": lambda r, t: {"loss": (0.1 + 5 * t) * jitter(r, t, 0.5), "reward": 200 * t},
    "negative loss": lambda r, t: {"loss": falling(r, t) - 4},
    "loss through zero": lambda r, t: {"loss": falling(r, t) - 0.3},
    "adversaries": lambda r, t: {
        "loss_G": (0.7 + 4 * t) * jitter(r, t, 0.4),
        "loss_D": 0.69 * jitter(r, t, 0.2),
    },
    "rising side term": lambda r, t: {"loss": falling(r, t), "kl_loss": 20 * t},
    "epoch saw-tooth": lambda r, t: {"loss": falling(r, t, 0.01) + 0.4 * (1 - 8 * t % 1)},
    "memory that settles": lambda r, t: {"memory_mb": 900 - 500 * np.exp(-10 * t)},
    "collected garbage": lambda r, t: {"memory_mb": 900 + 300 * (3.9 * t % 1)},
    "uneven speed": lambda r, t: {"samples_per_second": 100 * jitter(r, t, 0.2)},
}
SUDDEN: dict[str, Shape] = {
    "nonfinite": lambda r, t: {"loss": np.where(t >= FAULT_AT, np.nan, falling(r, t))},
    "loss_spike": _spike,
    "divergence": _blow_up,
    "falling_throughput": lambda r, t: {"step_time": (1 + (t >= FAULT_AT)) * jitter(r, t)},
}
GRADUAL: dict[str, Shape] = {
    "divergence": lambda r, t: {"loss": falling(r, t) + 20 * after(t)},
    "plateau": lambda r, t: {"loss": (2.3 + 0.1 * np.exp(-50 * t)) * jitter(r, t, 0.02)},
    "overfitting": lambda r, t: {
        "loss": falling(r, t, floor=0),
        "val_loss": falling(r, t) + 2 * after(t),
    },
    "falling_throughput": lambda r, t: {"train/tokens_per_sec": jitter(r, t) / (1 + 2 * t)},
    "growing_memory": lambda r, t: {"system/memory_mb": 900 + 400 * t + jitter(r, t, 1)},
}
