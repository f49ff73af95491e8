"""What real architectures add: masks, fused attention, checkpointing and a root with code."""

from dataclasses import replace

import numpy as np
import pytest

from tb_plugin_msinsight.backend.analysis.precision.callers import source_of
from tb_plugin_msinsight.backend.analysis.precision.step import compare_step
from tb_plugin_msinsight.model.dump import Frame
from tests.analysis.test_precision_compare import Tape, W, X, compared

BODY, ATTENTION = "Module.body.Body.forward.0", "Module.body.attn.Attention.forward.0"
LOOP = (Frame("/job/train.py", 9, "main", "loss = loss_of(model(x))"),)
ROOT = (Frame("/job/net.py", 5, "forward", "y = self.last(y * scale)"), *LOOP)
AGAIN = (*ROOT, Frame("/site-packages/torch/utils/checkpoint.py", 1, "recompute_fn", ""))


def retype(tape, name, dtype):
    """Of an input of the latest entry."""
    entry = tape.entries[-1]
    slots = (s._replace(dtype=dtype) if s[:2] == ("input", name) else s for s in entry.slots)
    tape.entries[-1] = entry._replace(slots=tuple(slots))


def keeping(dump, level, entries):
    rows, kept = [], []
    for entry in entries:
        kept.append(entry._replace(row=len(rows)))
        rows += range(entry.row, entry.row + len(entry.slots))
    columns = {name: getattr(dump, name)[rows] for name in ("statistics", "known", "fingerprints")}
    return replace(dump, level=level, entries=kept, **columns)


def modules_of(dump):
    return keeping(dump, "L0", [each for each in dump.entries if each.is_module])


def functions_of(dump):
    entries = [each._replace(parent=None) for each in dump.entries if not each.is_module]
    return keeping(dump, "L1", entries)


def softmax(scores):
    return np.exp(scores) / np.exp(scores).sum(1, keepdims=True)


def attention(diagonal=1, padding=None, fused=False, inner=False, weight=W, gain=1):
    """The mask is made in `body`, from its padding if it is given any."""
    tape, kept = Tape(1e-7 * fused), np.arange(32) < (padding or 32)
    x = tape.add("Module.body.embed.Linear.forward.0", [X], X @ W, BODY, weight=W)
    full = np.full((32, 32), -np.inf)
    mask = tape.add("Torch.triu.0.forward", [full, diagonal], np.triu(full, diagonal), BODY)
    mask = np.where(kept, mask, -np.inf)
    scores = np.minimum(x @ x.T / 32, 0.5) + mask
    if fused:
        y = softmax(scores) @ x
        y = tape.add("Functional.sdpa.0.forward", [x, x, x], y, ATTENTION)
    else:
        tape.add("Torch.matmul.0.forward", [x, x.T], x @ x.T, ATTENTION)
        key = "Module.body.attn.softmax.Softmax" if inner else "Functional.softmax.0"
        y = tape.add(f"{key}.forward{'.0' * inner}", [scores], softmax(scores) * gain, ATTENTION)
        y = tape.add("Torch.matmul.1.forward", [y, x], y @ x, ATTENTION)
    projection = "Module.body.attn.out.Linear.forward.0"
    z = tape.add("Functional.linear.0.forward", [y, weight], y @ weight, projection)
    z = tape.add(projection, [y], z, ATTENTION, weight=weight)
    z = tape.add(ATTENTION, [x] if inner else [x, 1.0 * (mask == 0) if fused else mask], z)
    tape.entries[-1] = tape.entries[-1]._replace(parent=BODY)
    retype(tape, "1", "bool" if fused else "float32")
    tape.add(BODY, [X, 1.0 * kept], z)
    retype(tape, "1", "int64")
    return tape.dump()


def test_another_mask_is_not_blamed_on_the_softmax():
    a, b = attention(inner=True), attention(2, inner=True)
    found = compared(modules_of(a), modules_of(b)).first_divergence
    assert (found.module, found.cause) == ("body.attn", "between")
    assert "mask" in found.message
    found = compared(a, b).first_divergence
    assert (found.name, found.cause) == ("Torch.triu.0.forward", "argument")


@pytest.mark.parametrize("gain", [1.001, np.nan])
def test_a_coarse_or_overflowing_softmax_is_itself_at_fault(gain):
    a, b = (modules_of(attention(inner=True, gain=each)) for each in (1, gain))
    assert compared(a, b).first_divergence.module == "body.attn.softmax"


def test_a_mask_that_may_differ_unseen_is_noted():
    outcome = compared(modules_of(attention()), modules_of(attention(2)))
    assert outcome.first_divergence.module == "body.attn"
    assert any("is a mask" in note for note in outcome.notes)


@pytest.mark.parametrize("options", [{}, {"inner": True}, {"fused": True}])
def test_other_padding_is_other_data_for_the_module_that_is_given_it(options):
    a, b = (modules_of(attention(padding=padding, **options)) for padding in (30, 20))
    step = compare_step(a, b)
    assert (step.first_divergence.module, step.first_divergence.cause) == ("body", "data")
    assert [pair.status for pair in step.pairs[-3:]] == ["inherited", "inherited", "origin"]


@pytest.mark.parametrize("level", [modules_of, functions_of, lambda mix: mix])
def test_fused_attention_is_no_difference_and_hides_none(level):
    a = level(attention())
    assert not compared(a, level(attention(fused=True))).differs
    found = compared(a, level(attention(fused=True, weight=W * 1.0001))).first_divergence
    assert found.cause == "parameter"
    assert found.module == "body.attn.out" or found.name == "Functional.linear.0.forward"


def with_stacks(tape, stack_of=lambda key: ROOT):
    return tape.dump(stacks={entry.key: stack_of(entry.key) for entry in tape.entries})


def rooted(scale=0.5, loss=1.0):
    tape = Tape()
    y = tape.add("Module.first.Tanh.forward.0", [X], np.tanh(X))
    y = tape.add("Tensor.__mul__.0.forward", [y, scale], y * scale)
    y = tape.add("Module.last.Tanh.forward.0", [y], np.tanh(y))
    tape.add("Tensor.__truediv__.0.forward", [y, loss], y / loss)
    return with_stacks(tape, lambda key: LOOP if "truediv" in key else ROOT)


def test_the_root_modules_own_code_is_named_and_told_from_the_loop():
    outcome = compared(rooted(), rooted(0.6))
    assert (outcome.first_divergence.in_root, outcome.first_divergence.module) == (True, None)
    assert "Tensor.__mul__.0.forward in the root module's own code" in outcome.verdict
    outcome = compared(modules_of(rooted()), modules_of(rooted(0.6)))
    assert "the root module's own code, next to last" in outcome.verdict
    assert not compared(rooted(), rooted(loss=2.0)).first_divergence.in_root
    assert not compared(functions_of(rooted()), functions_of(rooted(0.6))).first_divergence.in_root


def trained(names=("last", "act", "first"), *more):
    """Only the named modules get a gradient."""
    tape = Tape()
    for name in ("first", "act", "last", *more):
        tape.add(f"Module.{name}.Layer.forward.0", [X], X)
    for name in names:
        tape.add(f"Module.{name}.Layer.backward.0", [X], X)
        if name in ("first", "last"):
            tape.add(f"Module.{name}.Layer.parameters_grad.0", [], W)
    return tape.dump()


def test_a_detached_tensor_is_a_divergence_though_no_value_differs():
    for a, b in ((trained(), trained(["last"])), (trained(["last"]), trained())):
        found = compared(a, b).first_divergence
        assert (found.module, found.phase, found.cause) == ("act", "backward", "backward")
    a, b = (
        trained(["last", "act", "x", "first", "y"], "x", "y"),
        trained(["y", "last", "x"], "x", "y"),
    )
    assert compared(a, b).first_divergence.module == "act"
    assert not compared(trained(), trained([])).differs
    assert not compared(trained(), replace(trained(["last"]), cut_short=True)).differs


def accumulated(checkpointing=None, skew=1.0):
    """Two micro-batches. A reentrant checkpoint takes the gradient through its repeated call."""
    tape, again = Tape(), set()
    for batch, x in enumerate((X, W)):
        call = batch * (2 if checkpointing else 1)
        tape.add(f"Module.block.Block.forward.{call}", [x], x @ W)
        if checkpointing:
            tape.add(f"Module.block.Block.forward.{call + 1}", [x], x @ W)
            again.add(tape.entries[-1].key)
        call += checkpointing == "reentrant"
        tape.add(f"Module.block.Block.backward.{call}", [x], x @ W.T * skew)
    return with_stacks(tape, lambda key: AGAIN if key in again else ROOT)


@pytest.mark.parametrize("kind", ["reentrant", "plain"])
def test_checkpointing_in_one_run_shifts_no_call(kind):
    outcome = compared(accumulated(), accumulated(kind))
    assert (outcome.differs, outcome.compared, len(outcome.only_in_b)) == (False, 4, 2)
    assert compared(accumulated(), accumulated(kind, 1.01)).first_divergence.phase == "backward"


def test_a_gradient_that_is_all_bfloat16_rounding_raises_no_alarm():
    def dump(noise):
        tape = Tape()
        tape.add("Module.key.Linear.forward.0", [X], X @ W)
        retype(tape, "0", "bfloat16")
        tape.add("Module.key.Linear.parameters_grad.0", [W], noise * 2e-3)
        return tape.dump()

    assert not compared(dump(X[0]), dump(X[1])).differs


def test_the_source_is_the_models_line_even_in_a_library():
    library = "/venv/site-packages/transformers"
    stack = (
        Frame("/venv/site-packages/torch/nn/modules/linear.py", 1, "forward", ""),
        Frame(f"{library}/modeling_layers.py", 2, "__call__", ""),
        Frame(f"{library}/models/llama/modeling_llama.py", 3, "forward", ""),
        *LOOP,
    )
    assert source_of(stack).line == 3


def test_models_that_only_share_functions_are_unrelated():
    def dump(weight, own, width):
        tape = Tape()
        y = tape.add("Functional.linear.0.forward", [X, weight], X @ weight)
        tape.add("Tensor.__add__.0.forward", [y, X], y + X)
        for call in range(2):
            tape.add(f"Torch.{own}.{call}.forward", [y], y[:, :width])
        return tape.dump(level="L1")

    assert compared(dump(W, "tanh", 8), dump(W @ W, "sum", 1)).unrelated
    assert not compared(dump(W, "tanh", 8), dump(W, "sum", 1)).unrelated


def test_a_function_may_end_in_another_operation():
    def dump(passed_on):
        tape = Tape()
        tape.add("Functional.adaptive_avg_pool2d.0.backward", [X[0]], passed_on)
        return tape.dump(level="L1")

    assert not compared(dump(X), dump(X[0])).differs


@pytest.mark.parametrize("garbage", [W, W * np.nan])
def test_memory_that_was_never_written_is_passed_over(garbage):
    def dump(memory, written=X):
        tape = Tape()
        tape.add("Torch.empty_like.0.forward", [X], memory)
        tape.add("Tensor.index_copy_.0.forward", [memory, written], written)
        return tape.dump(level="L1")

    outcome = compared(dump(X), dump(garbage))
    assert (outcome.differs, outcome.first_nonfinite) == (False, None)
    assert compared(dump(X), dump(garbage, W)).differs


def test_one_frozen_parameter_of_two_is_named():
    a = Tape()
    a.add("Module.fc.Linear.parameters_grad.0", [], W, bias=X[0])
    (entry,) = a.entries
    a.entries = [entry._replace(slots=tuple(s._replace(role="output") for s in entry.slots))]
    b = keeping(a.dump(), "mix", [entry._replace(slots=entry.slots[:1])])
    assert "Only run A has its gradient of bias" in compared(a.dump(), b).verdict


def test_a_choice_that_rounding_may_flip_is_noted():
    def dump(noise, choice):
        tape = Tape()
        tape.add("Torch.topk.0.forward", [X * (1 + noise)], np.arange(4.0) + choice)
        *inputs, output = (entry := tape.entries[0]).slots
        tape.entries = [entry._replace(slots=(*inputs, output._replace(dtype="int64")))]
        return tape.dump()

    for noise in (0, 1e-7):
        notes = compared(dump(0, 0), dump(noise, 1)).notes
        assert any("nearly tie" in note for note in notes) == bool(noise)


def test_a_lost_branch_is_named_though_the_module_around_it_ends_first():
    def dump(names, passed_on):
        tape = Tape()
        for name in ("block.branch.act", "next", "block"):
            tape.add(f"Module.{name}.Layer.forward.0", [X], X)
        for name in names:
            tape.add(f"Module.{name}.Layer.backward.0", [X], passed_on if name == "block" else X)
        return tape.dump()

    a, b = dump(["block.branch.act", "next", "block"], X), dump(["block", "next"], W)
    assert compared(a, b).first_divergence.module == "block.branch.act"
