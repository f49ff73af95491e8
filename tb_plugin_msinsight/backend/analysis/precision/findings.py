"""What a comparison of dumps comes to, in words and as findings."""

from tb_plugin_msinsight.model.divergence import Divergence, Outcome, Place
from tb_plugin_msinsight.model.dump import Dump
from tb_plugin_msinsight.model.finding import Finding
from tb_plugin_msinsight.model.phrases import paragraph, say


def verdict_on(
    divergence: Divergence | None,
    nonfinite: Place | None,
    nonfinite_run: str | None,
    compared: int,
    unrelated: bool,
    levels: tuple[str, str],
    noise: float,
) -> str:
    if not compared and set(levels) == {"L0", "L1"}:
        return say(
            "One dump holds modules (L0) and the other functions (L1), so nothing matches. "
            "Record both at the same level."
        )
    if unrelated:
        return say(
            "These dumps seem to be of unrelated models: too few entries match. If they are one "
            "model under other names, give a mapping file."
        )
    if not compared:
        return say(
            "Nothing could be compared: the runs share no step and rank with entries on both "
            "sides. Record the same steps in both."
        )
    if divergence:
        verdict = say(
            "The runs first part at {place}. {message}",
            place=_where(divergence),
            message=divergence.message,
        )
    elif noise:
        verdict = say(
            "No divergence: {count} entries agree within rounding, the farthest by {error}.",
            count=compared,
            error=f"{noise:.2g}",
        )
    else:
        verdict = say("No divergence: {count} entries agree.", count=compared)
    if nonfinite and not divergence:
        return paragraph(verdict, _nonfinite(nonfinite, nonfinite_run))
    return verdict


def coarseness(a: Dump, b: Dump, divergence: Divergence | None) -> list[str]:
    """What the dumps' levels keep from view."""
    notes: list[str] = []
    if a.level != b.level:
        notes.append(
            say(
                "Run A is at level {a} and run B at {b}. Only what both hold is compared.",
                a=a.level,
                b=b.level,
            )
        )
    if "L0" in (a.level, b.level) and divergence and divergence.cause not in ("parameter", "data"):
        notes.append(
            say(
                "Level L0 shows neither the functions inside a module, nor code between modules, "
                "nor the loss. Record at level mix to find the call."
            )
        )
    if b.level == "L1" and divergence:
        notes.append(say("Level L1 has no modules. Record at level mix to learn the module."))
    if not divergence and not all(
        any(entry.phase != "forward" for entry in reversed(dump.entries)) for dump in (a, b)
    ):
        notes.append(say("A dump has no backward pass, so its gradients were not compared."))
    return notes


def outcome_findings(outcome: Outcome, a_name: str, b_name: str) -> list[Finding]:
    link = {
        "tab": "precision",
        "dumpA": a_name or "/",
        "dumpB": b_name or "/",
        "precisionView": "divergence",
    }

    def at(place: Place) -> dict[str, str]:
        rank = "" if place.rank is None else str(place.rank)
        return link | {"dumpStep": str(place.step), "dumpRank": rank, "entry": place.name}

    findings = []
    if outcome.unrelated:
        findings.append(
            Finding(
                kind="unrelated_dumps",
                severity="warning",
                message=outcome.verdict,
                run=b_name,
                link=link,
            )
        )
    if first := outcome.first_divergence:
        findings.append(
            Finding(
                kind="first_divergence",
                severity="error",
                message=outcome.verdict,
                remedy=remedy_for(first),
                evidence={
                    "entry": first.name,
                    "module": first.module,
                    "cause": first.cause,
                    "relative_error": first.error,
                    "tolerance": first.tolerance,
                },
                run=b_name,
                step=first.step,
                rank=first.rank,
                link=at(first),
            )
        )
    if place := outcome.first_nonfinite:
        findings.append(
            Finding(
                kind="nonfinite",
                severity="error",
                message=_nonfinite(place, "A" if outcome.nonfinite_in_a else "B"),
                remedy=say(
                    "Look at the size of this entry's inputs: the cause usually lies before it."
                ),
                evidence={"entry": place.name, "module": place.module},
                run=a_name if outcome.nonfinite_in_a else b_name,
                step=place.step,
                rank=place.rank,
                link=at(place),
            )
        )
    return findings


def remedy_for(divergence: Divergence) -> str:
    return {
        "parameter": say(
            "At the first step, check the checkpoint, its conversion and the seed. At a later one, "
            "check the optimizer, the learning rate, weight decay and gradient clipping."
        ),
        "argument": say("Pass the same value in both runs; defaults differ between frameworks."),
        "operation": say(
            "Compare this call's settings, such as epsilon, approximation, dropout and dtype."
        ),
        "backward": say("Check custom gradients, hooks and detached tensors here."),
        "between": say("Compare the code that runs just before the value named, in both runs."),
        "data": say("Check the data's order, seed, sharding and preprocessing."),
    }[divergence.cause]


def _nonfinite(place: Place, run: str | None) -> str:
    return say("Run {run} first yields NaN or infinity at {place}.", run=run, place=_where(place))


def _where(place: Place) -> str:
    name = place.name
    if place.module and name.startswith(("Module.", "Cell.")):
        # A bare index into a Sequential would not read as a place.
        name = name if place.module.isdigit() else place.module
    elif place.module:
        name = say("{call} in {module}", call=name, module=place.module)
    if place.in_root and place.module:
        name = say("the root module's own code, next to {name}", name=name)
    elif place.in_root:
        name = say("{call} in the root module's own code", call=name)
    phase = say("forward") if place.phase == "forward" else say("backward")
    if place.rank is None:
        return say("{name} ({phase}, step {step})", name=name, phase=phase, step=place.step)
    return say(
        "{name} ({phase}, step {step}, rank {rank})",
        name=name,
        phase=phase,
        step=place.step,
        rank=place.rank,
    )
