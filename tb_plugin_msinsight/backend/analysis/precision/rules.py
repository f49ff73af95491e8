"""The watch rules, with their defaults and their advice."""

from collections.abc import Callable
from dataclasses import dataclass, field

from tb_plugin_msinsight.backend.analysis.precision.checks import Checks, Found, Limits
from tb_plugin_msinsight.model.phrases import Phrase, say


@dataclass(frozen=True)
class Rule:
    check: Callable[[Checks, Limits], Found]
    cause: str
    """Rules that share one see the same fault from different sides."""
    describe: Callable[[str, float], Phrase]
    """Says what a value, with its figure, did."""
    advice: Phrase
    limits: Limits = field(default_factory=dict)
    on: bool = True

    @property
    def name(self) -> str:
        return self.check.__name__


def _unchanged(value: str, gradient: float) -> Phrase:
    if gradient:
        return say("{value} did not change, although it had a gradient.", value=value)
    return say("{value} did not change, and had no gradient.", value=value)


_RULES = (
    Rule(
        Checks.overflow,
        "growth",
        lambda value, figure: say(
            "{value} holds {what}.", value=value, what="Inf" if abs(figure) > 0 else "NaN"
        ),
        say(
            "Look at the first hit; later ones inherit it. Guard exp, log, sqrt and divisions "
            "there, compute it in float32, or lower the learning rate or the loss scale."
        ),
    ),
    Rule(
        Checks.too_large,
        "growth",
        lambda value, figure: say("{value} reaches {peak:.4g} in size.", value=value, peak=figure),
        say(
            "float16 ends at 65,504. Check the scaling of the data, the initialisation and the "
            "normalisation before the first hit."
        ),
        {"above": 1e4},
    ),
    Rule(
        Checks.too_small,
        "decay",
        lambda value, figure: say(
            "{value} is at most {peak:.4g} in size.", value=value, peak=figure
        ),
        say(
            "float16 rounds values below 3e-8 to zero. Check the initialisation and any scale "
            "factor at the first hit."
        ),
        {"below": 1e-8},
    ),
    Rule(
        Checks.all_zero,
        "decay",
        lambda value, _: say("{value} is all zero.", value=value),
        say(
            "Look for a dead ReLU, a mask or dropout that removes everything, a factor of zero, "
            "or underflow in float16."
        ),
    ),
    Rule(
        Checks.out_of_range,
        "range",
        lambda value, figure: say(
            "{value} reaches {extreme:.4g}, outside the range.", value=value, extreme=figure
        ),
        say("Check what feeds the first hit, or clamp its values."),
        {"below": -100.0, "above": 100.0},
        on=False,
    ),
    Rule(
        Checks.vanishing_gradient,
        "decay",
        lambda value, figure: say(
            "{value} has a norm of only {norm:.4g}.", value=value, norm=figure
        ),
        say(
            "Look for a saturated sigmoid, tanh or softmax at the first hit. Residual connections, "
            "normalisation and, in float16, a larger loss scale keep gradients alive."
        ),
        {"below": 1e-8},
    ),
    Rule(
        Checks.exploding_gradient,
        "growth",
        lambda value, figure: say("{value} has a norm of {norm:.4g}.", value=value, norm=figure),
        say(
            "Clip the gradients, lower the learning rate or add a warm-up. Gradients are recorded "
            "with any loss scale still in them."
        ),
        {"above": 1e4},
    ),
    Rule(
        Checks.weight_unchanged,
        "stuck",
        _unchanged,
        say(
            "Unless it is frozen or gradients are being accumulated, check that the optimizer "
            "holds this weight, that nothing detaches it and that the learning rate is above zero."
        ),
    ),
    Rule(
        Checks.weight_change_large,
        "growth",
        lambda value, figure: say(
            "{value} changed by {share:.4g} times its norm in a step.", value=value, share=figure
        ),
        say("Lower the learning rate, add a warm-up or clip the gradients."),
        {"above": 0.5},
    ),
    Rule(
        Checks.weight_change_small,
        "stuck",
        lambda value, figure: say(
            "{value} changed by only {share:.4g} of its norm in a step.", value=value, share=figure
        ),
        say("Raise the learning rate, or keep the weights in float32 so that small steps count."),
        {"below": 1e-6},
        on=False,
    ),
)

RULES = {rule.name: rule for rule in _RULES}
