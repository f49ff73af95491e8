"""What a scalar means, by the user's word or else by its usual names."""

import re
from fnmatch import fnmatchcase
from functools import lru_cache

from tb_plugin_msinsight.model.rules import Rules, TagRole
from tb_plugin_msinsight.model.tags import is_held_out, is_loss

_CAMEL = re.compile(r"(?<=[a-z]{2})(?=[A-Z][a-z])")
_GAPS = re.compile(r"[\W_]+")
_UNIT = "(?:s|sec|secs|second|seconds|min|minute)"
_WORK = "(?:steps?|it|iters?|iterations?|batch|batches|samples?|examples?|tokens?|images?|imgs?)"

# Searched in a tag's words, in this order. Norms come first: a layer may be called anything.
_NAMES: tuple[tuple[TagRole | None, str], ...] = (
    ("gradient_norm", r"(?:grad|grads|gradient|gradients) ?(?:\w+ ){0,3}norms?|gnorm|global norm"),
    ("gradient_norm", r"梯度范数"),
    ("weight_norm", r"(?:weights?|params?|parameters?) ?(?:\w+ )?norms?|pnorm|权重范数"),
    (None, r"momentum|weight decay|total flos|runtime"),
    ("learning_rate", r"lr\d*|lrs|learning ?rate|学习率"),
    ("throughput", rf"throughput\w*|{_WORK} (?:per )?{_UNIT}|per {_UNIT}|[fistw]ps|吞吐量?"),
    ("throughput", r"mfu|tflops|^(?:train |perf )?speed"),
    ("step_time", rf"(?:{_WORK}|epoch) ?(?:time|timing|duration)"),
    ("step_time", rf"(?:time|ms|{_UNIT}) per (?:{_WORK}|epoch)|(?:ms|{_UNIT}) (?:step|it|iter)"),
    ("memory", r"mem|memory|rss|v?ram|hbm|(?:allocated|reserved|peak) [kmg]i?b|内存|显存"),
    ("memory", r"(?:allocated|reserved|active) bytes"),
)
_SCORE = (
    r"acc\d*|accuracy|top ?\d|f1|fbeta|auc|auroc|m?ap\d*|m?iou|dice|bleu|rouge\w*|precision"
    r"|recall|psnr|ssim|r2|exact match|准确率"
)
_BOTH_SIDES = re.compile(r"train(?:ing)? (?:vs|versus|and) \w+")
"""A title for `add_scalars`, whose folders say which line is which."""
_ADVERSARY = r"err ?[gd]"
_ERROR = r"ppl|perplexity|r?mse|mae|[wc]er|error"
_NOT_IN_USE = r"free|available|avail|limit|capacity|freed|bandwidth|all allocated|count|bank"


def role_of(tag: str, rules: Rules) -> TagRole | None:
    """Any loss is a `loss`, and any layer's norm a norm: a run may have many of each."""
    for pattern, role in rules.roles:
        if tag == pattern or fnmatchcase(tag, pattern):
            return role
    return _usual_role(tag)


def is_overridden(tag: str, rules: Rules) -> bool:
    return any(tag == pattern or fnmatchcase(tag, pattern) for pattern, _ in rules.roles)


def is_better_lower(tag: str) -> bool:
    """Whether a validation score is an error, such as a perplexity."""
    return mentions(tag, _ERROR)


def mentions(tag: str, pattern: str) -> bool:
    """Whether whole words of the tag, in lower case and joined by spaces, match."""
    return re.search(rf"(?<![a-z0-9])(?:{pattern})(?![a-z])", _words(tag)) is not None


@lru_cache(maxsize=1 << 14)
def _words(tag: str) -> str:
    return _GAPS.sub(" ", _CAMEL.sub(" ", tag).lower()).strip()


@lru_cache(maxsize=1 << 14)
def _usual_role(tag: str) -> TagRole | None:
    held_out = is_held_out(_BOTH_SIDES.sub("", _words(tag)))
    if (is_loss(tag) or mentions(tag, _ADVERSARY)) and not mentions(tag, "norm|time|count"):
        return "validation_loss" if held_out else "loss"
    for role, pattern in _NAMES:
        if mentions(tag, pattern):
            if role == "memory" and mentions(tag, _NOT_IN_USE):
                return None
            return None if held_out and role in ("throughput", "step_time") else role
    if held_out and (mentions(tag, _SCORE) or is_better_lower(tag)):
        return "validation_score"
    return None
