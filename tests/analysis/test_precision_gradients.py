"""What rounding does to large gradients, where a gradient is cut, and masks' fingerprints."""

from dataclasses import replace

import numpy as np
import pytest

from tb_plugin_msinsight.backend.analysis.precision.step import compare_step
from tb_plugin_msinsight.formats.precision.encode import mask_fingerprint
from tb_plugin_msinsight.model.dump import Tolerances
from tests.analysis.test_precision_compare import Tape, W, X, compared
from tests.analysis.test_precision_transformers import trained

LARGE = np.random.default_rng(3).normal(size=(256, 256))


def rectified(noise=0.0, flip=False, gain=1.0, summed=1.0, bias=1e-7):
    tape, gradient = Tape(noise), LARGE.T.copy()
    tape.add("Module.conv.Conv2d.forward.0", [LARGE], LARGE)
    tape.add("Module.act.ReLU.forward.0", [LARGE], np.maximum(LARGE, 0))
    passed = gradient * (LARGE > 0) * gain
    passed[7, 7] += flip
    passed = tape.add("Module.act.ReLU.backward.0", [gradient], passed)
    tape.add("Module.conv.Conv2d.backward.0", [passed], passed)
    tape.add("Module.conv.Conv2d.parameters_grad.0", [], W * summed, bias=bias * X[0])
    last = tape.entries[-1]
    tape.entries[-1] = last._replace(slots=tuple(s._replace(role="output") for s in last.slots))
    return tape.dump()


def test_an_element_that_rounding_moves_across_a_kink_is_no_divergence():
    outcome = compared(rectified(), rectified(3e-7, flip=True))
    assert not outcome.differs
    assert any("Module.act.ReLU.backward.0" in note for note in outcome.notes)
    assert compare_step(rectified(), rectified(3e-7, True), Tolerances({}, 1e-4)).first_divergence


@pytest.mark.parametrize("fault", [{"flip": True}, {"noise": 3e-7, "gain": 1.001}])
def test_a_flip_needs_rounding_before_it_and_few_elements(fault):
    assert compared(rectified(), rectified(**fault)).first_divergence.module == "act"


def test_a_gradient_summed_over_a_large_batch_may_round_further():
    assert not compared(rectified(), rectified(summed=1 + 5e-5)).differs
    assert not compared(rectified(), rectified(bias=2e-4)).differs
    assert compared(rectified(), rectified(summed=1.001)).first_divergence.module == "conv"


def test_the_call_that_detaches_is_named_and_not_the_next():
    def flagged(dump, *rows):
        return replace(dump, untracked=np.isin(np.arange(len(dump.known)), rows))

    # Each call has a row for its input and one for its output.
    a, b = flagged(trained(), 0), flagged(trained(["last"]), 0, 1, 2, 3, 4)
    assert compared(a, b).first_divergence.module == "first"
    assert compared(a, flagged(b, 0, 2, 3, 4)).first_divergence.module == "act"


def test_a_port_that_stops_a_gradient_and_reports_zeros():
    tape = Tape()
    for name in ("first", "act", "last"):
        tape.add(f"Cell.{name}.Layer.forward.0", [X], X)
    tape.add("Cell.first.Layer.parameters_grad.0", [], W * 0)
    tape.add("Cell.last.Layer.backward.0", [X], X)
    tape.add("Cell.last.Layer.parameters_grad.0", [], W)
    found = compared(trained(), tape.dump(framework="mindspore")).first_divergence
    assert (found.module, found.phase) == ("act", "backward")


@pytest.mark.parametrize("fill", [-np.inf, float(np.finfo(np.float32).min)])
def test_masks_with_the_same_statistics_are_told_apart(fill):
    def made(masked):
        tape = Tape()
        tape.add("Module.masker.Mask.forward.0", [X], np.where(masked, fill, 0))
        dump = tape.dump()
        dump.fingerprints[1] = mask_fingerprint(masked)
        return dump

    assert compared(made(X > 0), made(X.T > 0)).first_divergence.module == "masker"
    assert not compared(made(X > 0), made(X > 0)).differs
