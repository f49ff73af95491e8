"""What is planted or made awkward, and what counts as finding it."""

import math
from collections.abc import Callable
from dataclasses import dataclass

LAYER = "layers.1"
"""Where a fault in one layer is planted."""


@dataclass(frozen=True)
class Case:
    name: str
    kinds: tuple[str, ...] = ()
    """The findings that count. A healthy case has none."""
    dialects: tuple[str, ...] = ("watch", "lightning", "huggingface", "keras", "mindspore")
    """Those that record what it takes to see the fault."""
    names_layer: bool = False
    schedule: Callable[[int, int], float] = lambda step, at: 1.0
    """The learning rate's factor, from the step and the step of the fault."""
    optimizer: str | None = None
    steps: int = 400
    batch: int = 32
    depth: int = 3
    samples: int = 19_000


_GRADIENTS = ("watch", "lightning")
_USAGE = ("watch", "huggingface", "lightning")

FAULTS = (
    Case("bad_data", ("nonfinite",)),
    Case("overflow", ("nonfinite",), schedule=lambda s, at: 2.0 ** min(max(s - at, 0), 120)),
    Case(
        "rate_jump",
        ("loss_spike", "divergence"),
        schedule=lambda s, at: 40 if at <= s < at + 6 else 1,
    ),
    Case("corrupt_batch", ("loss_spike",)),
    Case("divergence", ("divergence",), optimizer="Adam"),
    Case("plateau", ("plateau",)),
    Case("overfitting", ("overfitting",), samples=64, steps=600),
    Case("restart", ("restart",)),
    Case("slowdown", ("falling_throughput",), _USAGE),
    Case("leak", ("growing_memory",), _USAGE),
    Case("vanishing", ("vanishing_gradients",), _GRADIENTS, depth=10),
    # One cause gives one finding, so a divergence may stand for the gradients that go with it.
    Case("exploding", ("exploding_gradients", "divergence"), _GRADIENTS, optimizer="Adam"),
    Case("dead", ("dead_layer",), _GRADIENTS, names_layer=True),
    Case("frozen", ("frozen_layer",), ("watch", "mindspore", "keras"), names_layer=True),
    Case("runaway", ("runaway_weights",), ("watch", "keras", "mindspore"), names_layer=True),
)

HEALTHY = (
    Case("plain"),
    Case("noisy", batch=4, steps=600, schedule=lambda s, _: 0.25),
    Case("warm_up", schedule=lambda s, _: min(s / 200, 1) ** 2),
    Case("cosine_restarts", schedule=lambda s, _: 1 + math.cos(math.pi * (s % 100) / 100)),
    Case("step_decay", schedule=lambda s, _: 0.1 ** (s // 110)),
    Case("one_cycle", schedule=lambda s, _: 0.04 + 2 * math.sin(math.pi * s / 400) ** 2),
    Case("converged", steps=1200, schedule=lambda s, _: min(1, 200 / s)),
    Case("rising_reward", batch=64, steps=600),
    Case("negative_loss"),
    Case("three_points"),
    Case("epoch_means"),
    Case("dropout"),
    Case("clipped"),
    Case("residual", depth=6, schedule=lambda s, _: 0.4),
    Case("filled_cache", dialects=_USAGE),
)
