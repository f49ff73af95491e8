"""Compares two runs' dumps, over all their steps and ranks."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import groupby

from tb_plugin_msinsight.backend.analysis.precision.findings import coarseness, verdict_on
from tb_plugin_msinsight.backend.analysis.precision.nonfinite import first_nonfinite_index
from tb_plugin_msinsight.backend.analysis.precision.pairs import StepComparison, TensorLoader
from tb_plugin_msinsight.backend.analysis.precision.places import place_of
from tb_plugin_msinsight.backend.analysis.precision.step import compare_step
from tb_plugin_msinsight.model.divergence import Divergence, Noise, Outcome, Place
from tb_plugin_msinsight.model.dump import Dump, Tolerances
from tb_plugin_msinsight.model.errors import InsightError
from tb_plugin_msinsight.model.phrases import paragraph, say

Position = tuple[int, int]
"""A step and a rank."""


def compare_dumps(
    a: Mapping[Position, Dump],
    b: Mapping[Position, Dump],
    tolerances: Tolerances | None = None,
    mapping: Mapping[str, str] | None = None,
    load_tensor: TensorLoader | None = None,
) -> Outcome:
    """Steps after the first divergence are only searched for non-finite values."""
    return _Walk(a, b, tolerances, mapping, load_tensor).outcome()


class _Walk:
    def __init__(
        self,
        a: Mapping[Position, Dump],
        b: Mapping[Position, Dump],
        tolerances: Tolerances | None,
        mapping: Mapping[str, str] | None,
        load_tensor: TensorLoader | None,
    ) -> None:
        self.runs = {"A": a, "B": b}
        self.options = tolerances, mapping, load_tensor
        self.mapping = mapping
        self.notes: dict[str, None] = {}
        self.only: dict[str, dict[str, Place]] = {"A": {}, "B": {}}
        self.nonfinite: dict[str, tuple[tuple[int, int], Place]] = {}
        self.noise: Noise | None = None
        self.noise_before: dict[int, Noise] = {}
        self.divergence: Divergence | None = None
        self.compared = 0
        self.unrelated = False
        self.levels = "", ""
        self.incomplete: int | None = None
        """The first step that a dump cut short or unreadable kept from being compared whole."""

    def outcome(self) -> Outcome:
        a, b = self.runs.values()
        if len(a) == len(b) == 1 and set(a) != set(b):
            self._note(say("The dumps are of different steps or ranks, and were compared anyway."))
            self._step([(next(iter(a)), next(iter(b)))])
        else:
            self._note_unshared("A", set(a), set(b))
            self._note_unshared("B", set(b), set(a))
            for _, positions in groupby(sorted({*a, *b}), key=lambda position: position[0]):
                self._step([(position, position) for position in positions])
                if "B" in self.nonfinite and (self.divergence or self.unrelated):
                    break
        side = next((side for side in "BA" if side in self.nonfinite), None)
        nonfinite = self.nonfinite[side][1] if side else None
        unrelated = self.unrelated or not self.compared
        if not self.divergence and not unrelated and any(self.only.values()):
            self._note(
                say("Entries that one run alone has change nothing that was recorded after them.")
            )
        return Outcome(
            verdict=verdict_on(
                self.divergence,
                nonfinite,
                side,
                self.compared,
                self.unrelated,
                self.levels,
                self.noise.level if self.noise else 0.0,
            ),
            first_divergence=self.divergence,
            first_nonfinite=nonfinite,
            nonfinite_in_a=side == "A",
            unrelated=unrelated,
            compared=self.compared,
            only_in_a=[] if unrelated else list(self.only["A"].values()),
            only_in_b=[] if unrelated else list(self.only["B"].values()),
            notes=list(self.notes),
            noise_before=self.noise_before,
        )

    def _note(self, *notes: str) -> None:
        self.notes.update(dict.fromkeys(notes))

    def _note_unshared(self, run: str, own: set[Position], other: set[Position]) -> None:
        shared_steps = {step for step, _ in other}
        if steps := {step for step, _ in own} - shared_steps:
            self._note(say("Only run {run} has step {steps}.", run=run, steps=_listed(steps)))
        if ranks := {rank for step, rank in own - other if step in shared_steps}:
            self._note(say("Only run {run} has rank {ranks}.", run=run, ranks=_listed(ranks)))

    def _read(self, run: str, position: Position) -> Dump | None:
        if position not in self.runs[run]:
            return None
        where = {"run": run, "step": position[0], "rank": position[1]}
        try:
            dump = self.runs[run][position]
        except InsightError as error:
            self._note(
                say(
                    "Step {step}, rank {rank} of run {run} could not be read: {reason}",
                    reason=str(error),
                    **where,
                )
            )
            return None
        notes = dump.notes or [say("The dump is cut short.")] * dump.cut_short
        if dump.cut_short or not dump.entries:
            # Unlike the other notes, these are of one step alone.
            prefix = say("Step {step}, rank {rank} of run {run}:", **where)
            notes = [paragraph(prefix, note) for note in notes]
        self._note(*notes)
        return dump

    def _step(self, positions: list[tuple[Position, Position]]) -> None:
        found: list[tuple[tuple[bool, int], Divergence, list[str]]] = []
        noise, incomplete = self.noise, self.incomplete
        for in_a, in_b in positions:
            a, b = self._read("A", in_a), self._read("B", in_b)
            self._find_nonfinite("B", b, a)
            self._find_nonfinite("A", a, None)
            shared = in_a in self.runs["A"] and in_b in self.runs["B"]
            whole = a and b and not (a.cut_short or b.cut_short)
            if shared and not whole and self.incomplete is None:
                self.incomplete = in_b[0]
            if self.divergence or self.unrelated or not (a and b and a.entries and b.entries):
                continue
            if self.noise:
                self.noise_before[b.step] = self.noise
            self.levels = a.level, b.level
            step = compare_step(a, b, *self.options, before=self.noise)
            if step.unrelated and (self.compared or found):
                self._note(
                    say(
                        "At step {step}, rank {rank} too few entries match to compare them.",
                        step=in_b[0],
                        rank=in_b[1],
                    )
                )
            elif step.unrelated:
                self.unrelated = True
            elif step.compared:
                self.compared += step.compared
                self._list_one_sided(step)
                noise = step.noise.joined(noise or Noise())
                notes = step.notes + coarseness(a, b, step.first_divergence)
                if step.first_divergence:
                    found.append((_precedence(step), step.first_divergence, notes))
                else:
                    self._note(*notes)
        self.noise = noise
        if found:
            _, self.divergence, notes = min(found, key=lambda each: each[0])
            self._note(*notes)
            if incomplete is not None:
                message = say(
                    "Step {step} could not be compared whole, so the difference may have entered "
                    "there. Otherwise: {message}",
                    step=incomplete,
                    message=self.divergence.message,
                )
                self.divergence = replace(self.divergence, message=message)

    def _find_nonfinite(self, run: str, dump: Dump | None, other: Dump | None) -> None:
        earliest = self.nonfinite.get(run)
        if dump is None or (earliest and earliest[0][0] < dump.step):
            return
        index = first_nonfinite_index(dump, other, self.mapping)
        if index is not None and (earliest is None or (dump.step, index) < earliest[0]):
            self.nonfinite[run] = (dump.step, index), place_of(dump, dump.entries[index])

    def _list_one_sided(self, step: StepComparison) -> None:
        """But for what lies beyond the end of a dump that is cut short."""
        end = max(index for index, pair in enumerate(step.pairs) if pair.a and pair.b)
        for index, (a, b, *_) in enumerate(step.pairs):
            entry = None if a and b else a or b
            run, own, other = ("A", step.a, step.b) if a else ("B", step.b, step.a)
            if entry and entry.key not in self.only[run] and not (other.cut_short and index > end):
                self.only[run][entry.key] = place_of(own, entry, a.key if a else None)


def _precedence(step: StepComparison) -> tuple[bool, int]:
    """One rank's fault reaches the others through communication and averaged gradients."""
    pair = step.pairs[step.first_index or 0]
    entry = pair.b or pair.a
    assert entry
    received = entry.phase == "parameters_grad" or "Distributed." in entry.key
    return received, step.first_seen or 0


def _listed(numbers: Iterable[int]) -> str:
    """Such as `0, 2–5`."""
    runs = groupby(enumerate(sorted(numbers)), key=lambda item: item[1] - item[0])
    spans = [[number for _, number in run] for _, run in runs]
    names = [f"{span[0]}–{span[-1]}" if len(span) > 1 else str(span[0]) for span in spans]
    return ", ".join(names if len(names) <= 8 else [*names[:7], "…", names[-1]])
