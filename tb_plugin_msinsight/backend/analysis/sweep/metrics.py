"""What a metric's name says about it, and one number from its curve."""

import math
import re
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from tb_plugin_msinsight.model.sweep import Goal, Metric


def _words(alternatives: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z])(?:{alternatives})(?![a-z])")


_COST = _words(
    "[a-z]*loss(?:es)?|err|errors?|cost|nll|(?:cross)?entropy|ce|mse|rmse|mae|mape|msle|wer|cer|"
    "ppl|perplexity|fid|lpips|bpc|bpb|bpd|regret|ece|eer|brier|kl|损失|误差"
)
_QUALITY = _words(
    "acc|accuracy|top|f|fbeta|auc|auroc|auprc|ap|map|m?iou|dice|precision|recall|bleu|rouge[a-z]*|"
    "meteor|psnr|ssim|ndcg|mrr|hits?|r|em|match|mcc|pearson|spearmanr?|correlation|score|rewards?|"
    "returns?|success|win|likelihood|elbo|hp metric|准确率|精度"
)
_SPEED = _words("throughput|speed|fps|qps|mfu|t?flops|utili[sz]ation|per (?:s|sec|second)")
_EXPENSE = _words("time|runtime|latency|duration|seconds|ms|memory|mem|bytes|norms?|size|params")
_MACHINE = _words(
    "time|timing|timer|runtime|walltime|timestamp|latency|duration|elapsed|eta|secs?|seconds|ms|"
    "memory|mem|[gm]i?b|util|[sit]ps|it s|(?:samples|tokens|steps|images) s|耗时|吞吐量?"
)
_SYSTEM = re.compile(r"(?:system|sys|perf|[cgn]pu|device ?stats ?monitor)(?![a-z])")
_BOOKKEEPING = _words(
    "lr|learning rate|momentum|grad|grads|gradients?|weights?|bias|scale|coef|lambda|flos"
)
_COUNTER = re.compile(r"(?:(?:train|global) )?(?:epoch|step|iteration)s?")
_VALIDATION = _words("val|valid|validation|eval|evaluation|dev|验证")
_TEST = _words("test|hparams?|hp|final|best")
_TRAINING = _words("train|training|batch|step|训练")


def _spaced(name: str) -> str:
    """`valTop1_acc` as `val top1 acc`."""
    return re.sub(r"[\W_]+", " ", re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", " ", name)).lower().strip()


def guess_goal(name: str) -> Goal:
    """A cost outranks a quality, as in `top1_error` and `dice_loss`. The unknown is maximised."""
    words = _spaced(name)
    if _COST.search(words):
        return "min"
    if _QUALITY.search(words) or _SPEED.search(words):
        return "max"
    return "min" if _EXPENSE.search(words) else "max"


def measures_the_machine(name: str) -> bool:
    """Times, speeds and loads, as opposed to what the training computes."""
    words = _spaced(name)
    timed = _SPEED.search(words) or _MACHINE.search(words) or _SYSTEM.match(words)
    return bool(timed) and not _names_a_result(name.rpartition("/")[2], words)


def _names_a_result(leaf: str, words: str) -> bool:
    """`time_series_loss` does, while `loss_time` and `time/loss` do not."""
    last = _spaced(leaf).rpartition(" ")[2]
    in_timing_group = _MACHINE.fullmatch(words.removesuffix(_spaced(leaf)).strip())
    return bool(_COST.fullmatch(last) or _QUALITY.fullmatch(last)) and not (
        in_timing_group or last == "cost"
    )


def likely_targets(counts: Mapping[str, int]) -> list[str]:
    """Orders names, given how many runs have each. What few runs have comes after its like."""
    most = max(counts.values(), default=0)

    def order(name: str) -> tuple[int, bool, int, bool, int, int, str]:
        words = _spaced(name)
        is_cost = bool(_COST.search(words))
        rare = 2 * counts[name] < most
        return _relevance(words), rare, _split(name, words), is_cost, -counts[name], len(name), name

    return sorted(counts, key=order)


def _relevance(words: str) -> int:
    if _COUNTER.fullmatch(words) or any(p.search(words) for p in (_BOOKKEEPING, _SPEED, _EXPENSE)):
        return 2
    return 0 if _COST.search(words) or _QUALITY.search(words) else 1


def _split(name: str, words: str) -> int:
    """A plain `loss` is the training's, while MindSpore calls the evaluation's `Loss`."""
    if _VALIDATION.search(words):
        return 0
    if _TEST.search(words):
        return 1
    return 3 if _TRAINING.search(words) or name.removesuffix("/auto") == "loss" else 2


def summarise(values: NDArray[np.floating], metric: Metric) -> float:
    """Of a curve that is not empty. `best` passes over values that are not finite."""
    if metric.summary == "mean":
        with np.errstate(all="ignore"):
            return float(values[-metric.last :].mean(dtype=np.float64))
    if metric.summary == "best" and len(finite := values[np.isfinite(values)]):
        return float(finite.min() if metric.goal == "min" else finite.max())
    return float(values[-1])


def best_first(scores: NDArray[np.float64], sound: list[bool], goal: Goal) -> list[int]:
    """Positions. Trials that are not `sound`, then those without a finite score, come last."""
    signed = (scores if goal == "min" else -scores).tolist()
    keys = [
        (False, not ok, score) if math.isfinite(score) else (True, not ok, 0.0)
        for ok, score in zip(sound, signed, strict=True)
    ]
    return sorted(range(len(keys)), key=keys.__getitem__)
