"""The two forms of a histogram in an event file."""

import math
import sys

import numpy as np

from tb_plugin_msinsight.formats.arrays import from_field
from tb_plugin_msinsight.formats.buckets import Buckets, Floats
from tb_plugin_msinsight.formats.protoschema import Message
from tb_plugin_msinsight.formats.tfevents.tensors import Layout, decode_numbers
from tb_plugin_msinsight.formats.wirecolumns import Cursors
from tb_plugin_msinsight.model import FormatError, Histogram
from tb_plugin_msinsight.model.phrases import say


def check_histo(histo: Message) -> None:
    if len(histo.bucket_limit) != len(histo.bucket):
        raise FormatError(
            say(
                "its histogram has {counts} counts for {buckets} buckets",
                counts=len(histo.bucket),
                buckets=len(histo.bucket_limit),
            )
        )


def walk_histos(histos: Cursors) -> None:
    histos.skip_doubles(range(1, 6))
    limits, counts = histos.skip(6), histos.skip(7)
    histos.require((limits == counts) & (counts % 8 == 0))


def decode_histo(histo: Message, step: int, wall_time: float) -> Histogram:
    """PyTorch's, tensorboardX's and TensorFlow 1's form: right edges, counts and statistics."""
    check_histo(histo)
    buckets = _histo_buckets(histo)
    lowest, highest = buckets.extent()
    bucketed = _total(buckets.counts)
    count = max(round(histo.num), bucketed) if math.isfinite(histo.num) else bucketed
    # With no values, TensorFlow leaves min at the largest double and max at the smallest.
    stated = count > 0 and not histo.min > histo.max
    counted = max(histo.nan_count, 0), max(histo.pos_inf_count, 0), max(histo.neg_inf_count, 0)
    nan_count, pos_inf_count, neg_inf_count = (
        counted if any(counted) else _nonfinite_counts(histo, count - bucketed)
    )
    return Histogram(
        step=step,
        wall_time=wall_time,
        count=count + sum(counted),
        min=histo.min if stated and math.isfinite(histo.min) else lowest,
        max=histo.max if stated and math.isfinite(histo.max) else highest,
        sum=histo.sum if math.isfinite(histo.sum) else None,
        lefts=buckets.lefts,
        rights=buckets.rights,
        counts=buckets.counts,
        nan_count=nan_count,
        pos_inf_count=pos_inf_count,
        neg_inf_count=neg_inf_count,
    )


def _histo_buckets(histo: Message) -> Buckets:
    """The first bucket has no left edge and the last may end at 1.8e308: min and max bound them."""
    limits = from_field(histo.bucket_limit, "f8")
    counts = from_field(histo.bucket, "f8")
    lefts, rights, counts = Buckets(np.append(-np.inf, limits)[:-1], limits, counts).trimmed()
    edges = np.append(lefts, rights)
    edges = edges[np.abs(edges) < sys.float_info.max]
    low = histo.min if math.isfinite(histo.min) else edges.min(initial=np.inf)
    high = histo.max if math.isfinite(histo.max) else edges.max(initial=-np.inf)
    return Buckets(lefts.clip(low, high), rights.clip(low, high), counts).drawable()


def _nonfinite_counts(histo: Message, unbucketed: int) -> tuple[int, int, int]:
    """NaN, +Inf and -Inf, where uncounted: min and max tell why values have no bucket."""
    if math.isnan(histo.min) or math.isnan(histo.max):
        return unbucketed, 0, 0
    above, below = histo.max == math.inf, histo.min == -math.inf
    if above and below:
        at_least = min(unbucketed // 2, 1)
        return 0, at_least, at_least
    return 0, unbucketed * above, unbucketed * below


def check_bucket_table(layout: Layout) -> None:
    if not layout.is_real or (layout.size and layout.shape[1:] != (3,)):
        raise FormatError(
            say(
                "a histogram needs rows of 3 numbers, not {dtype} {shape}",
                dtype=layout.dtype,
                shape=list(layout.shape),
            )
        )


def decode_bucket_table(tensor: Message, layout: Layout, step: int, wall_time: float) -> Histogram:
    """TensorFlow 2's form: rows of left edge, right edge and count, and no statistics."""
    check_bucket_table(layout)
    with np.errstate(invalid="ignore"):
        table = Buckets(*decode_numbers(tensor, layout).astype(np.float64).reshape(-1, 3).T)
    buckets = table.drawable().trimmed()
    lowest, highest = buckets.extent()
    return Histogram(
        step=step,
        wall_time=wall_time,
        count=_total(table.counts),
        min=lowest,
        max=highest,
        sum=None,
        lefts=buckets.lefts,
        rights=buckets.rights,
        counts=buckets.counts,
    )


def _total(counts: Floats) -> int:
    return round(float(counts[counts > 0].clip(max=2.0**63).sum()))
