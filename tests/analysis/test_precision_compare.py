"""Dumps of a small NumPy network, with faults planted in it."""

from dataclasses import replace

import numpy as np
import pytest

from tb_plugin_msinsight.backend.analysis.precision.divergence import compare_dumps
from tb_plugin_msinsight.backend.analysis.precision.findings import outcome_findings
from tb_plugin_msinsight.backend.analysis.precision.nonfinite import first_nonfinite
from tb_plugin_msinsight.backend.analysis.precision.sequences import line_up
from tb_plugin_msinsight.backend.analysis.precision.step import compare_step
from tb_plugin_msinsight.backend.analysis.precision.tolerances import parse_tolerances
from tb_plugin_msinsight.formats.precision.dumps import read_dump
from tb_plugin_msinsight.formats.precision.encode import fingerprint_weights
from tb_plugin_msinsight.formats.precision.keys import parse_key
from tb_plugin_msinsight.model.dump import Dump, Entry, Slot, Tolerances
from tb_plugin_msinsight.model.errors import InsightError

X = np.random.default_rng(0).normal(size=(32, 32))
W = np.random.default_rng(1).normal(size=(32, 32)) / 6


class Tape:
    def __init__(self, noise=0.0):
        self.entries, self.arrays, self.noise = [], [], noise
        self.random = np.random.default_rng(2)

    def add(self, key, inputs, output, parent=None, **parameters):
        output = output * (1 + self.noise * self.random.normal(size=output.shape))
        named = [("input", str(at), value) for at, value in enumerate(inputs)]
        named += [("output", "0", output), *(("parameter", *item) for item in parameters.items())]
        slots = tuple(
            Slot(role, name, "float32", value.shape)
            if isinstance(value, np.ndarray)
            else Slot(role, name, literal=value)
            for role, name, value in named
        )
        self.entries.append(Entry(key, *parse_key(key), parent, slots, len(self.arrays)))
        self.arrays += [np.asarray(value, float) for *_, value in named]
        return output

    def dump(self, fingerprints=True, **fields):
        with np.errstate(all="ignore"):
            statistics = np.array(
                [[v.max(), v.min(), v.mean(), np.linalg.norm(v)] for v in self.arrays]
            )
            prints = np.array([fingerprint_weights(v.size) @ v.ravel() for v in self.arrays])
        usual = {"step": 0, "rank": None, "framework": "pytorch", "task": "tensor", "level": "mix"}
        return Dump(
            entries=self.entries,
            statistics=statistics,
            known=np.ones(statistics.shape, bool),
            fingerprints=prints if fingerprints else prints * np.nan,
            **(usual | fields),
        )


def run(prefix="", block="block", noise=0.0, port=False, **faults):
    """`faults` maps a point of the network to a function of the value there."""
    tape = Tape(noise)
    kind, dense, weight = ("Cell", "Dense", "gamma") if port else ("Module", "Linear", "weight")

    def at(point, value):
        return faults.get(point, lambda same: same)(value)

    def key(path, name, phase="forward"):
        return f"{kind}.{prefix}{path}.{name}.{phase}.0"

    x, w = at("data", X), at("weight", W)
    x = tape.add(key("first", dense), [x], x @ W, **{weight: W})
    outer, norm = key(block, "Block"), key(f"{block}.norm", "LayerNorm")
    eps = at("eps", 1e-5)
    y = x / np.sqrt(x.var(1, keepdims=True) + eps)
    y = tape.add("Functional.layer_norm.0.forward", [x, eps], y, norm)
    y = tape.add(norm, [x], y, outer)
    y = at("between", y)
    for call, factor in enumerate(at("factors", [0.5])):
        y = tape.add(f"Tensor.__mul__.{call}.forward", [y, factor], y * factor, outer)
    y = tape.add(key(f"{block}.fc", dense), [y], at("operation", y @ w), outer, **{weight: w})
    tape.add(outer, [x], y)
    tape.add(key("last", "Tanh"), [y], np.tanh(y))
    g = at("loss", X)
    g = tape.add(key("last", "Tanh", "backward"), [g], g * (1 - np.tanh(y) ** 2))
    tape.add(key(f"{block}.fc", dense, "backward"), [g], at("backward", g @ w.T))
    return tape


def compared(a, b, **options):
    return compare_dumps({(0, 0): a}, {(0, 0): b}, **options)


@pytest.mark.parametrize("port", [False, True])
@pytest.mark.parametrize(
    ("fault", "module", "phase", "cause"),
    [
        ({"data": lambda x: x[::-1]}, "first", "forward", "data"),
        ({"weight": np.transpose}, "block.fc", "forward", "parameter"),
        ({"operation": lambda y: y * 1.0001}, "block.fc", "forward", "operation"),
        ({"between": lambda y: y + 0.01}, "block", "forward", "between"),
        ({"loss": lambda g: g * 2}, "last", "backward", "between"),
        ({"backward": lambda g: g * 1.01}, "block.fc", "backward", "backward"),
    ],
)
def test_a_fault_is_named_with_its_cause(fault, module, phase, cause, port):
    b = run(port=port, noise=port * 1e-7, **fault)
    outcome = compared(run().dump(), b.dump(framework="mindspore" if port else "pytorch"))
    found = outcome.first_divergence
    assert (found.module, found.phase, found.cause) == (module, phase, cause)
    (finding,) = outcome_findings(outcome, "good", "bad")
    assert (finding.link["entry"], finding.run) == (found.name, "bad")


def test_an_argument_counts_though_its_effect_is_within_rounding():
    found = compared(run().dump(), run(eps=lambda _: 9e-6).dump()).first_divergence
    assert (found.name, found.cause) == ("Functional.layer_norm.0.forward", "argument")
    assert "1e-05 in run A and 9e-06 in run B" in found.message


def test_another_epsilon_shows_in_the_norm_though_single_elements_are_noisier():
    def port(**faults):
        return run(port=True, noise=5e-7, **faults).dump(framework="mindspore")

    a = run().dump(level="L0")
    a = replace(a, entries=[entry for entry in a.entries if entry.is_module])
    assert not compared(a, port()).differs
    assert compared(a, port(eps=lambda _: 1e-6)).first_divergence.module == "block.norm"


def test_an_extra_call_is_blamed_and_shifts_nothing():
    a, b = run().dump(), run(factors=lambda usual: [0.9, *usual]).dump()
    step = compare_step(a, b)
    assert [pair.status for pair in step.pairs[:5]] == [*["same"] * 3, "only_b", "inherited"]
    assert step.pairs[4].a.key == "Tensor.__mul__.0.forward"
    assert (step.first_divergence.name, step.first_divergence.name_in_a) == (
        step.pairs[3].b.key,
        None,
    )
    assert [place.name for place in compared(b, a).only_in_a] == ["Tensor.__mul__.0.forward"]


def test_other_calls_with_the_same_result_are_no_divergence():
    outcome = compared(run().dump(), run(factors=lambda _: [0.5, 1.0]).dump())
    assert not outcome.differs
    assert len(outcome.only_in_b) == 1


def test_the_origin_is_set_apart_from_what_inherits():
    step = compare_step(run().dump(), run(weight=lambda w: w + 0.01).dump())
    assert [pair.status for pair in step.pairs] == [*["same"] * 4, "origin", *["inherited"] * 4]
    assert [slot.differs for slot in step.slots(step.first_index)] == [False, True, True]


@pytest.mark.parametrize("prefix", ["module.", "_orig_mod.", "network._backbone."])
def test_wrappers_are_seen_through(prefix):
    outcome = compared(run().dump(), run(prefix, weight=np.transpose).dump())
    assert outcome.first_divergence.name_in_a == "Module.block.fc.Linear.forward.0"
    assert not outcome.only_in_a


def test_unrelated_names_need_a_mapping():
    a, b = run().dump(), run(block="unit", weight=np.transpose).dump()
    assert compared(a, b, mapping={"unit": "block"}).first_divergence.module == "unit.fc"
    entries = [entry._replace(name=f"{entry.name}x", key=f"x{entry.key}") for entry in b.entries]
    outcome = compared(a, replace(b, entries=entries))
    assert (outcome.unrelated, outcome.first_divergence, outcome.only_in_b) == (True, None, [])
    assert "unrelated" in outcome.verdict


def test_rounding_raises_no_alarm_unless_the_tolerance_says_so():
    a, b = run().dump(), run(noise=1e-7).dump()
    assert not compared(a, b).differs
    assert compared(a, b, tolerances=Tolerances(every=0)).first_divergence.module == "first"
    off = run(operation=lambda y: y * 1.0001).dump()
    assert not compared(a, off, tolerances=parse_tolerances("FP32 = 1e-2")).differs


def test_a_bit_identical_past_makes_it_stricter():
    fault = {"operation": lambda y: y * (1 + 4e-6)}
    assert compared(run().dump(), run(**fault).dump()).first_divergence.module == "block.fc"
    assert not compared(run().dump(), run(noise=1e-7, **fault).dump()).differs


def test_a_parameter_that_differs_later_is_the_optimizers_doing():
    a = {(step, 0): run().dump(step=step) for step in range(3)}
    b = {(0, 0): run().dump(), (1, 0): run(weight=lambda w: w * 0.999).dump(step=1)}
    outcome = compare_dumps(a, b)
    assert outcome.first_divergence.step == 1
    assert "optimizer" in outcome.verdict
    assert "Only run A has step 2." in outcome.notes


def test_a_bias_that_a_normalisation_cancels_may_drift():
    def dump(step, drift, gradient):
        tape, bias = Tape(1e-7 * (drift != 0)), X[0] / 20 + step * drift * X[1]
        y = tape.add("Module.fc.Linear.forward.0", [X], X @ W + bias, weight=W, bias=bias)
        tape.add("Module.bn.BatchNorm1d.forward.0", [y], y - y.mean(0))
        tape.add("Module.fc.Linear.parameters_grad.0", [W], gradient * (1 + drift) * X[2])
        return tape.dump(step=step)

    def outcome(gradient):
        a, b = ({(s, 0): dump(s, drift, gradient) for s in (0, 1)} for drift in (0, 5e-3))
        return compare_dumps(a, b)

    assert not outcome(1e-9).differs
    assert outcome(1.0).differs


def test_a_kernels_scratch_outputs_are_passed_over():
    def dump(scratch):
        tape = Tape()
        tape.add("Primitive.bn.BatchNorm.0.forward", [X], X)
        entry = tape.entries[0]
        slots = (*entry.slots, entry.slots[1]._replace(name="1"))
        tape.entries, tape.arrays = [entry._replace(slots=slots)], [X, X, scratch]
        return tape.dump()

    assert not compared(dump(X), dump(W)).differs


def test_the_rank_that_parts_earliest_is_named():
    a = {(0, rank): run().dump(rank=rank) for rank in range(3)}
    b = {(0, 0): run(loss=np.negative).dump(rank=0), (0, 1): run(weight=np.abs).dump(rank=1)}
    outcome = compare_dumps(a, b)
    assert (outcome.first_divergence.rank, outcome.first_divergence.module) == (1, "block.fc")
    assert "Only run A has rank 2." in outcome.notes


def test_short_and_unreadable_dumps_compare_as_far_as_they_go():
    class Broken(dict):
        def __getitem__(self, position):
            if position == (0, 0):
                raise InsightError("dump.json: no JSON")
            return super().__getitem__(position)

    a = {(step, 0): run().dump(step=step) for step in range(2)}
    short = replace(a[1, 0], entries=a[1, 0].entries[:4], cut_short=True)
    outcome = compare_dumps(a, Broken({(0, 0): None, (1, 0): short}))
    assert (outcome.differs, outcome.compared, outcome.only_in_a) == (False, 4, [])
    assert "no JSON" in outcome.notes[0]
    assert "cut short" in outcome.notes[1]
    assert "Nothing could be compared" in compared(a[0, 0], replace(short, entries=[])).verdict


def test_saved_tensors_show_what_statistics_hide():
    tapes = {"a": run(), "b": run(operation=lambda y: y[::-1])}
    a, b = (
        tape.dump(False, tensor_files={row: f"{side}{row}" for row in range(len(tape.arrays))})
        for side, tape in tapes.items()
    )
    blind = compared(a, b)
    assert blind.first_divergence.phase == "backward"
    assert "share no fingerprints" in blind.notes[0]
    seen = compared(a, b, load_tensor=lambda name: tapes[name[0]].arrays[int(name[1:])])
    assert (seen.first_divergence.module, seen.first_divergence.phase) == ("block.fc", "forward")
    assert "cosine" in seen.verdict


def test_a_mask_is_no_overflow():
    def dump(last):
        tape = Tape()
        scores = tape.add("Module.scores.Add.forward.0", [X], np.where(X > 1, -np.inf, X))
        y = tape.add("Module.softmax.Softmax.forward.0", [scores], np.exp(scores))
        tape.add("Module.last.Exp.forward.0", [y], y + last)
        return tape.dump()

    assert first_nonfinite(dump(0)) is None
    assert first_nonfinite(dump(np.inf)).module == "last"
    assert compared(dump(0), dump(0)).first_nonfinite is None
    assert compared(dump(0), dump(np.nan)).first_nonfinite.module == "last"
    assert compared(dump(np.nan), dump(0)).nonfinite_in_a


def test_a_nan_that_only_the_norm_shows_is_not_finite():
    a, b = run().dump(), run().dump()
    b.statistics[b.entries[0].row + 1, 3] = np.nan
    outcome = compared(a, b)
    assert outcome.first_nonfinite.module == outcome.first_divergence.module == "first"
    assert "NaN in run B" in outcome.verdict
    a.statistics[a.entries[0].row + 1] = np.nan
    assert compared(a, b).first_divergence is None
    b.statistics[b.entries[0].row + 1, 3] = np.inf
    assert first_nonfinite(b) is None


@pytest.mark.parametrize("cut", [False, True])
def test_a_verdict_after_a_step_cut_short_says_so(cut):
    a = {(step, 0): run().dump(step=step) for step in range(2)}
    b = {(0, 0): run().dump(cut_short=cut), (1, 0): run(weight=np.transpose).dump(step=1)}
    assert ("Step 0 could not be compared whole" in compare_dumps(a, b).verdict) == cut


def test_sequences_line_up_around_insertions_and_replacements():
    assert list(line_up(("abcab", "abxcab"))) == [(0, 0), (1, 1), (2, 3), (3, 4), (4, 5)]
    assert list(line_up(("aBc", "abc"), ("abc", "abc"))) == [(0, 0), (1, 1), (2, 2)]


def test_tolerances_are_read_or_refused():
    assert parse_tolerances(" 1e-4, torch.BFloat16=0.05") == Tolerances({"bfloat16": 0.05}, 1e-4)
    for text in ("-1", "nan", "tight", "int8=1", "float32="):
        with pytest.raises(InsightError, match="tolerance"):
            parse_tolerances(text)


@pytest.mark.parametrize(
    ("a", "b", "name"),
    [
        ("torch_mix/a", "ms_mix/a", None),
        ("torch_L1/a", "ms_mix/a", None),
        ("torch_mix/a", "ms_mix/b", "Primitive.layer_norm.LayerNorm.1.forward"),
        ("torch_L1/a", "torch_mix/b", "Tensor.__mul__.1.forward"),
        ("torch_eps/a", "torch_mix/b", "Module.blocks.0.Block.forward.0"),
        ("ms_eps/a", "torch_backward/b", "Module.blocks.0.gate.Gate.backward.0"),
    ],
)
def test_msprobes_dumps_compare_across_levels_and_frameworks(samples, a, b, name):
    files = (next(samples.glob(f"precision/{side}/step0/*/dump.json")) for side in (a, b))
    outcome = compared(*(read_dump(str(file)) for file in files))
    assert not outcome.unrelated
    assert (outcome.first_divergence and outcome.first_divergence.name) == name
