"""What a tag's name says about its meaning."""

import re
from collections.abc import Iterable

_LOSS = re.compile(r"loss|损失|(?<![a-z])(?:cost|nll|cross_?entropy)(?![a-z])")
_NOT_A_LOSS = re.compile(r"scale|weight|coef|lambda|grad")
_HELD_OUT = re.compile(r"(?<![a-z])(?:val|valid|validation|eval|evaluation|test|dev)(?![a-z])|验证")
_PLAIN_WORDS = re.compile(r"loss|train(?:ing)?|auto|total|step|batch|损失|训练|[\W_]")


def loss_tag(tags: Iterable[str]) -> str | None:
    """The tag that is most likely the training loss."""
    return plainest(filter(is_loss, tags))


def plainest(losses: Iterable[str]) -> str | None:
    """The loss with the fewest qualifiers, which is most likely the total."""
    return min(losses, key=_distance_from_training_loss, default=None)


def is_loss(tag: str) -> bool:
    return bool(_LOSS.search(tag.lower())) and not _NOT_A_LOSS.search(tag.lower())


def is_held_out(tag: str) -> bool:
    return bool(_HELD_OUT.search(tag.lower()))


def _distance_from_training_loss(tag: str) -> tuple[bool, int, bool, str]:
    name = tag.lower()
    return is_held_out(tag), len(_PLAIN_WORDS.sub("", name)), "loss" not in name, tag
