"""Whether a training went as planned, by plain rules that share nothing with the detectors."""

import math
from statistics import median

from benchmarks.findings_training import Curves, Training


def moments(training: Training) -> list[int]:
    """The steps at which a sudden fault showed. A slow one has none."""
    curves, at = training.curves, training.at
    match training.case.name:
        case "bad_data" | "overflow":
            firsts = (_first_nonfinite(curves[name]) for name in ("loss", "gradient"))
            return sorted({step for step in firsts if step is not None})
        case "rate_jump" | "corrupt_batch":
            before = max(v for step, v in curves["loss"].items() if at - 50 <= step < at)
            return [s for s, v in curves["loss"].items() if at <= s < at + 20 and v > 2 * before][
                :1
            ]
        case "restart":
            return [at + 1, *curves["lost"]]
    return []


def as_planned(training: Training) -> bool:
    curves, name = training.curves, training.case.name
    if name in ("bad_data", "overflow"):
        return _first_nonfinite(curves["loss"]) is not None
    if any(_first_nonfinite(curve) is not None for curve in curves.values()):
        return False
    if not training.case.kinds:
        return _healthy(curves)
    if name in ("rate_jump", "corrupt_batch", "restart"):
        return bool(moments(training))
    tenths = {key: _tenths(curve) for key, curve in curves.items()}
    loss, held_out, weight = (
        tenths["loss"],
        list(curves["held_out"].values()),
        tenths["layer_weight"],
    )
    return {
        "divergence": loss[-1] > 3 * min(loss),
        "plateau": min(held_out) > 0.85 * held_out[0] and loss[-1] > 0.9 * loss[1],
        "overfitting": tenths["held_out"][-1] > 1.2 * min(held_out) and loss[-1] < loss[1] / 2,
        "slowdown": tenths["speed"][-1] < 0.6 * median(tenths["speed"][:3]),
        "leak": tenths["memory"][-1] > 1.3 * tenths["memory"][1],
        "vanishing": median(tenths["first_gradient"]) < 1e-4 * median(tenths["last_gradient"]),
        "exploding": tenths["gradient"][-1] > 100 * median(tenths["gradient"][:3]),
        "dead": max(tenths["layer_gradient"][-3:]) == 0 < tenths["layer_gradient"][0],
        "frozen": min(weight) == max(weight),
        "runaway": weight[-1] > 30 * weight[0],
    }[name]


def _healthy(curves: Curves) -> bool:
    """It learnt, never gave much of that back, and kept its speed and its memory."""
    held_out = list(curves["held_out"].values())
    start, best = held_out[0], min(held_out)
    relapse = max(value - min(held_out[: at + 1]) for at, value in enumerate(held_out))
    speed, memory = _tenths(curves["speed"]), _tenths(curves["memory"])
    return (
        start - best > 0.3 * abs(start)
        and relapse < 0.25 * (start - best)
        and held_out[-1] - best < 0.08 * (start - best)
        and median(speed[-3:]) > 0.8 * median(speed[:5])
        and memory[-1] < 1.03 * memory[2]
    )


def _first_nonfinite(curve: dict[int, float]) -> int | None:
    return next((step for step, value in curve.items() if not math.isfinite(value)), None)


def _tenths(curve: dict[int, float]) -> list[float]:
    """The median of each tenth."""
    values, count = list(curve.values()), len(curve)
    return [median(values[n * count // 10 : math.ceil((n + 1) * count / 10)]) for n in range(10)]
