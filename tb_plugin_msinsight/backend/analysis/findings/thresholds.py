"""The limits that users set on their scalars."""

from collections.abc import Collection, Iterable, Mapping
from fnmatch import fnmatchcase

import numpy as np

from tb_plugin_msinsight.backend.analysis.attempts import split_attempts
from tb_plugin_msinsight.model import Series
from tb_plugin_msinsight.model.finding import Finding
from tb_plugin_msinsight.model.phrases import say
from tb_plugin_msinsight.model.rules import Threshold


def tags_under(threshold: Threshold, tags: Collection[str]) -> list[str]:
    return [tag for tag in tags if tag == threshold.tag or fnmatchcase(tag, threshold.tag)]


def threshold_findings(
    scalars: Mapping[str, Series], thresholds: Iterable[Threshold]
) -> list[Finding]:
    """One for each limit that a tag's last attempt crosses. Pass only the run's own thresholds."""
    return [
        finding
        for threshold in thresholds
        for tag in tags_under(threshold, scalars)
        for limit, above in ((threshold.above, True), (threshold.below, False))
        if limit is not None and (finding := _crossing(tag, scalars[tag], threshold, limit, above))
    ]


def _crossing(
    tag: str, series: Series, threshold: Threshold, limit: float, above: bool
) -> Finding | None:
    current = split_attempts(series).current
    steps, values = series.steps[current], series.values[current]
    # Rounded as the values were, so that a logged 0.1 does not lie above 0.1.
    with np.errstate(over="ignore"):
        rounded = values.dtype.type(limit)
    bound = rounded if np.isfinite(rounded) else np.float64(limit)
    beyond = np.flatnonzero(values > bound if above else values < bound)
    if not len(beyond):
        return None
    first, last = int(steps[beyond[0]]), int(steps[beyond[-1]])
    breaks = np.flatnonzero(np.diff(beyond) > 1)
    stretch_end = int(steps[beyond[breaks[0]]]) if len(breaks) else last
    worst = float(values[beyond].max() if above else values[beyond].min())
    crossed = (
        say("{tag} went above your threshold of {limit:g}", tag=tag, limit=limit)
        if above
        else say("{tag} went below your threshold of {limit:g}", tag=tag, limit=limit)
    )
    since = (
        say("It has not come back.")
        if beyond[-1] == len(values) - 1
        else say("It was last beyond it at step {last:,}.", last=last)
    )
    return Finding(
        kind="threshold",
        severity=threshold.severity,
        message=say(
            "{crossed} at step {first:,} and reached {worst:.4g} ({count:,} of {total:,} values). "
            "{since}",
            crossed=crossed,
            first=first,
            worst=worst,
            count=len(beyond),
            total=len(values),
            since=since,
        ),
        remedy=say("See what changed at that step, or move the threshold if this is expected."),
        evidence={
            "above" if above else "below": limit,
            "worst": worst,
            "count": len(beyond),
            "last_step": last,
        },
        tag=tag,
        step=first,
        end_step=stretch_end if stretch_end > first else None,
    )
