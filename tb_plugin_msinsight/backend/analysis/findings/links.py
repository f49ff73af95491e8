"""The page's state that shows a finding about a tag."""

from dataclasses import replace

from tb_plugin_msinsight.model.finding import Finding

_MARGIN_RECORDS = 20


def linked(finding: Finding, run: str, stride: int = 1, last_step: int | None = None) -> Finding:
    """Opens the tag's card on this run alone. `stride` is the steps from a record to the next."""
    if finding.link or finding.tag is None:
        return replace(finding, run=run)
    kind = "histograms" if finding.evidence.get("source") == "histograms" else "scalars"
    card = f"{kind}:{finding.tag}"
    link = {"tab": "metrics", "full": card, "runFilter": "", "runs": "none", "hide": ""}
    link["show"] = _listed(run)
    if kind == "scalars" and finding.step is not None:
        start, end = finding.step, max(finding.step, finding.end_step or finding.step)
        rise = finding.evidence.get("rising_since_step")
        if isinstance(rise, int):
            start = min(start, rise)
        # The last values of a blow-up would flatten the rise that led to it.
        cut_off = "0" if rise is None else "1"
        margin = max(_MARGIN_RECORDS * stride, (end - start) // 2)
        low, high = max(start - margin, min(start, 0)), end + margin
        if last_step is not None:
            high = min(high, max(end, last_step) + stride)
        link |= {"axis": "step", "linkZoom": "0", f"zoom.step.{card}": f"{low},{high}"}
        link |= {f"zoom.y.{card}": "", f"ignoreOutliers.{card}": cut_off}
    elif kind == "histograms":
        link |= {f"histograms.{end}:{finding.tag}": "" for end in ("from", "to")}
    return replace(finding, run=run, link=link)


def beside(finding: Finding, other_run: str) -> Finding:
    """Shows another run in the same chart."""
    if "show" not in finding.link:
        return finding
    shown = f"{finding.link['show']},{_listed(other_run)}"
    return replace(finding, link={**finding.link, "show": shown})


def _listed(name: str) -> str:
    """As the page's `listCodec` spells an item."""
    return name.replace("~", "~0").replace(",", "~1") or "~"
