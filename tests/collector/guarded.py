"""The NaN guard's checks, for one framework: python -m tests.collector.guarded FRAMEWORK DIR"""

import copy
import logging
import pickle
import sys
import traceback
from types import SimpleNamespace
from unittest import mock

import numpy as np
import pytest

from benchmarks import precision_nets as nets
from tb_plugin_msinsight.collector import NanGuard, NonFiniteError, watch

ONES = np.ones((2, 4), np.float32)


def around(kit, function):
    """`function` as the module `odd`, between two dense layers."""

    def forward(self, x):
        x = self.odd(self.first(x))
        return self.last(x)

    odd = kit.block("Odd", lambda _, x: function(x))
    parts = {"first": kit.linear(4, 4), "odd": odd, "last": kit.linear(4, nets.CLASSES)}
    return nets.initialise(kit, kit.block("Net", forward, **parts))


def step(kit, model, x=ONES, labels=1.0):
    gradients, update = nets.trainer(kit, model)
    update(gradients([x, np.full((2, nets.CLASSES), labels, np.float32)]))


def caught(kit, model, *args):
    with NanGuard(model), pytest.raises(NonFiniteError) as error:
        step(kit, model, *args)
    return error.value.found


def steep(kit):
    return lambda x: (x - kit.detach(x)).sqrt()


def check_each_phase_is_named(kit):
    found = caught(kit, around(kit, lambda x: (x.abs() * 1e4).exp()))
    assert (found.module, found.phase, found.value) == ("odd", "forward", "+Inf")
    assert found.source.text == "x = self.odd(self.first(x))"
    found = caught(kit, around(kit, steep(kit)))
    assert (found.module, found.phase) == ("odd", "backward")
    model = around(kit, abs)
    found = caught(kit, model, ONES * np.nan)
    assert (found.module, found.phase, found.value) == ("", "input", "NaN")
    assert "from the loss" in caught(kit, model, ONES, np.nan).detail
    kit.assign(model.last.bias, np.full(nets.CLASSES, np.nan))
    found = caught(kit, model)
    assert (found.module, found.phase) == ("last", "parameter")
    assert "last.bias" in str(pickle.loads(pickle.dumps(NonFiniteError(found))))


def check_a_harmful_minus_infinity_is_traced_back(kit):
    found = caught(kit, around(kit, lambda x: (x * 0).log()))
    assert (found.module, found.value) == ("odd", "-Inf")


def check_code_between_modules_is_its_parents(kit):
    inner = kit.block("Inner", lambda self, x: self.act((-x).sqrt()), act=kit.nn.Tanh())
    model = kit.block("Net", lambda self, x: self.inner(x), inner=inner)
    with NanGuard(model), pytest.raises(NonFiniteError, match=r"NaN in inner .* to inner\.act"):
        model(kit.tensor(ONES))


def check_masks_pass_and_numbers_stay(kit):
    def train(guarded):
        model = nets.initialise(kit, nets.attention(kit, 8, depth=1))
        guard = NanGuard(model) if guarded else None
        gradients, update = nets.trainer(kit, model)
        for number in range(2):
            update(gradients(nets.batch_for("attention", number)))
        if guard:
            guard.close()
        return [each.tolist() for each in kit.parameters(model).values()]

    assert train(True) == train(False)
    for sign in (1, -1):
        mask = kit.tensor(np.triu(ONES * np.inf, 1) * sign)
        model = kit.block(
            "Net",
            lambda self, x, sign=sign: self.softmax(x - sign * self.mask(x)),
            mask=kit.block("Mask", lambda _, x, mask=mask: mask),
            softmax=kit.nn.Softmax(-1),
        )
        with NanGuard(model) as guard:
            model(kit.tensor(ONES))
        assert guard.first is None


def check_a_scalers_overflows_pass_until_it_gives_up(kit):
    model, x = around(kit, steep(kit)), kit.tensor(ONES)

    def scaled(scale):
        if kit.is_torch:
            kit.root.amp.GradScaler("cpu", scale).scale(model(x).sum()).backward()
        else:
            scaler = kit.root.amp.DynamicLossScaler(scale, 2, 100)
            kit.root.grad(lambda x: scaler.scale(model(x).sum()), None, model.trainable_params())(x)

    with NanGuard(model) as guard:
        scaled(1024.0)
        assert (guard.first, guard.overflows) == (None, 1)
        with pytest.raises(NonFiniteError, match="in odd"):
            scaled(1.0)


def check_ignoring_and_closing(kit):
    model = around(kit, steep(kit))
    before = dict(vars(type(model.first)))
    with pytest.raises(ValueError, match="matches 'od'"):
        NanGuard(model, ignore="od")
    with NanGuard(model, ignore="od*") as guard:
        step(kit, model)
    step(kit, model)
    assert guard.first is None
    assert dict(vars(type(model.first))) == before
    assert not (model.first.weight._backward_hooks if kit.is_torch else model.first.weight.hooks())


def check_gradients_are_blamed_alike_when_too_large_to_hold(kit):
    with mock.patch("tb_plugin_msinsight.collector.nanguard.guard._MOST_HELD", 40):
        found = caught(kit, around(kit, steep(kit)))
    assert (found.module, found.phase) == ("odd", "backward")


def check_sound_tensors_are_not_measured(kit):
    model = around(kit, abs)
    with NanGuard(model) as guard, mock.patch.object(guard._probe, "measure") as measure:
        step(kit, model)
    measure.assert_not_called()


def check_huge_values_pass_and_a_swallowed_infinity_does_not(kit):
    model = kit.block("Net", lambda self, x: self.act(x), act=kit.nn.Tanh())
    with NanGuard(model):
        model(kit.tensor(ONES * 3e38))
        model.act = kit.chain(kit.block("Odd", lambda _, x: x * 1e38), kit.nn.Tanh())
        with pytest.raises(NonFiniteError, match=r"Inf in act\.0 .*the largest is 7"):
            model(kit.tensor(ONES * np.float32([7, 1, 0, -1])))


def check_a_gradient_that_is_bad_only_in_a_parameter(kit):
    model = around(kit, abs)
    model.odd = kit.block("Odd", lambda self, x: x + steep(kit)(self.gain * 1))
    model.odd.gain = (kit.nn if kit.is_torch else kit.root).Parameter(kit.tensor(ONES[0]))
    found = caught(kit, model)
    assert (found.module, found.phase) == ("odd", "backward")
    assert "odd.gain" in found.detail


def check_pytorchs_other_ways_to_run(kit):
    if not kit.is_torch:
        return
    from torch.utils import checkpoint

    torch, model = kit.root, around(kit, steep(kit))
    with NanGuard(model), pytest.raises(NonFiniteError, match="in odd"):
        torch.autograd.grad(model(kit.tensor(ONES)).sum(), list(model.parameters()))
    boxed = kit.block("Net", lambda self, x: SimpleNamespace(y=self.inner(x)), inner=model)
    with NanGuard(boxed), pytest.raises(NonFiniteError, match=r"in inner\.odd"):
        boxed(kit.tensor(ONES)).y.sum().backward()
    # Its fast path hands nested tensors from layer to layer.
    layer = kit.nn.TransformerEncoderLayer(4, 2, 4, batch_first=True)
    encoder = kit.nn.TransformerEncoder(layer, 2).eval()
    with NanGuard(encoder), torch.no_grad():
        encoder(torch.ones(1, 2, 4), src_key_padding_mask=torch.tensor([[False, True]]))
    model = around(kit, abs).double()
    saved = [torch.ops.aten.sum.default, torch.ops.aten.aminmax.default]
    with NanGuard(model):
        checkpoint.checkpoint(
            lambda x: model(x).sum().exp(),
            kit.tensor(ONES).double(),
            use_reentrant=False,
            context_fn=lambda: checkpoint.create_selective_checkpoint_contexts(saved),
        ).backward()


def check_watch_warns(kit):
    model = around(kit, lambda x: (-1 - x.abs()).sqrt())
    with watch(model, logdir=sys.argv[2], graph=False, nan_guard="warn") as run:
        for _ in range(2):
            model(kit.tensor(ONES))
    assert (run.nan_guard.first.module, run.nan_guard.first.call) == ("odd", 1)
    assert len(SAID) == 1
    assert "NaN in odd (Odd), phase forward" in SAID.pop()


def check_what_is_special_to_the_framework(kit):
    if not kit.is_torch:
        model = around(kit, lambda x: (-1 - x.abs()).sqrt())
        with NanGuard(model) as guard:
            guard._probe.on_host = False  # As on an accelerator.
            with pytest.raises(NonFiniteError, match="NaN in odd"):
                step(kit, model)
        return
    from torch.utils.checkpoint import checkpoint

    model = kit.chain(
        kit.linear(4, 4), kit.nn.ReLU(inplace=True), kit.nn.Threshold(0, np.nan, True)
    )
    with NanGuard(model[:2]), kit.root.autocast("cpu"):
        checkpoint(model[:2], kit.tensor(ONES), use_reentrant=False).sum().backward()
        pickle.dumps(copy.deepcopy(model))
    kit.assign(model[0].weight, -np.ones((4, 4)))
    for mode in (kit.root.enable_grad, kit.root.inference_mode):
        with NanGuard(model), mode(), pytest.raises(NonFiniteError, match="NaN in 2 "):
            model(kit.tensor(ONES))


SAID = []

if __name__ == "__main__":
    handler = logging.Handler()
    handler.emit = lambda record: SAID.append(record.getMessage())
    logging.getLogger("tb_plugin_msinsight.collector").addHandler(handler)
    chosen = nets.Kit(sys.argv[1])
    chosen.prepare()
    failed = False
    for name, check in list(globals().items()):
        if name.startswith("check_"):
            try:
                check(chosen)
                assert not SAID, SAID
            except (Exception, pytest.fail.Exception):  # noqa: BLE001
                failed = True
                print(name, SAID, traceback.format_exc())
                SAID.clear()
    sys.exit(failed)
