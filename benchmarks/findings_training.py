"""Trains one case. Faults act on the data, the model or the optimizer, never on the log."""

import copy
import math
import statistics
import time
from collections import defaultdict
from pathlib import Path

import psutil
import torch
from torch import Tensor
from torch.nn import functional

from benchmarks.findings_cases import LAYER, Case
from benchmarks.findings_dialects import DIALECTS, Recorder
from benchmarks.findings_tasks import Net, Task

Curves = dict[str, dict[int, float]]
_HELD_OUT = 400
_LOST_STEPS = 60


class Training:
    def __init__(self, case: Case, task: Task, dialect: str, seed: int, *, other_way: bool) -> None:
        """Some faults can come about in two ways."""
        torch.manual_seed(seed)
        self.case, self.dialect, self.other_way = case, dialect, other_way
        self.at = 10 * int(torch.randint(15, 24, ()))
        self.every = {"three_points": 130, "epoch_means": 20}.get(
            case.name, DIALECTS[dialect].every
        )
        self.curves: Curves = defaultdict(dict)
        """All that happened, whether or not the dialect logs it."""
        self._step = 0
        self._x, self._y = task.data()
        self._classes = not self._y.is_floating_point()
        residual = case.name == "residual" or (case.name == "dead" and other_way)
        self._net = Net(task, case.depth, residual=residual, saturating=case.name == "vanishing")
        self._net.after = self._after_layer
        kind = case.optimizer or task.optimizer
        self._rate = task.rate if kind == task.optimizer else 0.003
        trained = [
            weight
            for name, weight in self._net.named_parameters()
            if not (case.name == "frozen" and name.startswith(LAYER))
        ]
        options = {"momentum": 0.9} if kind == "SGD" else {}
        self._optimizer = getattr(torch.optim, kind)(trained, self._rate, **options)
        self._kept: list[Tensor] = []

    def run(self, directory: Path) -> None:
        if self.case.name == "restart":
            self._job(directory, self.at)
            weights, state = copy.deepcopy((self._net.state_dict(), self._optimizer.state_dict()))
            self._job(directory, self.at + _LOST_STEPS)
            self._net.load_state_dict(weights)
            self._optimizer.load_state_dict(state)
            self.curves["lost"][self._step] = self._step - self.at
            self._step = self.at
        self._job(directory, self.case.steps)

    def _job(self, directory: Path, until: int) -> None:
        sparse = self.case.name == "three_points"
        recorder = Recorder(
            self.dialect, directory, self._net, self._optimizer, start=self._step, layers=not sparse
        )
        self.curves["held_out"].setdefault(0, self._held_out())
        losses, nonfinite, busy = [], 0, 0.0
        first, timed = self._step + 1, self._step
        while self._step < until and nonfinite < 20:
            self._step = step = self._step + 1
            # Processor time, so that other work on the machine plants no slowdown of its own.
            started = time.thread_time()
            values = self._gradients()
            busy += time.thread_time() - started
            losses.append(values["loss"])
            nonfinite += not math.isfinite(values["loss"])
            if self.dialect == "huggingface" or self.case.name == "epoch_means":
                values["loss"] = statistics.fmean(losses[-self.every :])
            if step % self.every == 0 or step % 10 == 0:
                values["gradient"] = self._norms(recorder)
            if step % self.every == 0:
                self._note(recorder, **values)
            if step == first or step % 10 == 0:
                pace, busy, timed = (step - timed) / busy, 0.0, step
                usage = {"speed": pace * self.case.batch, "pace": pace, "memory": _megabytes()}
                self._note(None if sparse else recorder, **usage)
            self._optimizer.step()
            if step % (self.every if sparse else 20) == 0:
                self._note(recorder, held_out=self._held_out())
        recorder.close()

    def _note(self, recorder: Recorder | None, **values: float) -> None:
        for name, value in values.items():
            self.curves[name][self._step] = value
        if recorder:
            recorder.scalars(self._step, **values)

    def _norms(self, recorder: Recorder) -> float:
        named = dict(self._net.named_parameters())
        norms = {name: float(w.grad.norm()) for name, w in named.items() if w.grad is not None}
        if self._step % 10 == 0:
            recorder.layers(self._step, norms)
            self._note(
                None,
                first_gradient=norms["layers.0.weight"],
                last_gradient=norms[f"layers.{self.case.depth - 1}.weight"],
                layer_gradient=norms[f"{LAYER}.weight"],
                layer_weight=float(named[f"{LAYER}.weight"].detach().norm()),
            )
        return math.hypot(*norms.values())

    def _gradients(self) -> dict[str, float]:
        rate = self._rate * self._rate_factor()
        self._optimizer.param_groups[0]["lr"] = rate
        with torch.no_grad():
            self._plant()
        x, y = self._batch()
        output, values = self._net(x), {"rate": rate}
        if self.case.name == "rising_reward":
            loss, values["reward"] = self._reinforce(output, y)
        else:
            loss = self._loss(output, y)
        self._net.zero_grad()
        torch.autograd.backward(loss)
        if self.case.name == "clipped":
            torch.nn.utils.clip_grad_norm_(self._net.parameters(), 0.3)
        return values | {"loss": loss.item()}

    def _rate_factor(self) -> float:
        if self.case.name == "divergence":
            return float(600 ** self._progress())
        if self.case.name == "plateau" and self.other_way:
            return 0.3**self._step  # A scheduler that is stepped by batch, not by epoch.
        return self.case.schedule(self._step, self.at)

    def _progress(self) -> float:
        """From 0 at the fault to 1 at the end."""
        return max(self._step - self.at, 0) / (self.case.steps - self.at)

    def _batch(self) -> tuple[Tensor, Tensor]:
        chosen = torch.randint(self.case.samples, (self.case.batch,))
        x, y, now = self._x[chosen], self._y[chosen], self._step == self.at
        match self.case.name:
            case "bad_data" if now:
                x[0] = math.nan
            case "corrupt_batch" if now:
                x, y = 12 * x, y.roll(1, 0)
            case "plateau" if not self.other_way:
                y = self._y[torch.randint(self.case.samples, chosen.shape)]
        return x, y

    def _plant(self) -> None:
        match self.case.name:
            case "dead" if self._step == self.at:
                self._net.get_parameter(f"{LAYER}.bias").fill_(-100)
            case "runaway" if self._step > self.at // 2:  # Weight decay with the wrong sign.
                self._net.get_parameter(f"{LAYER}.weight").mul_(1.02)
            case "leak":
                self._kept.append(torch.ones(200_000))
            case "filled_cache" if self._step <= 40:
                self._kept.append(torch.ones(500_000))
            case "slowdown" if self._step > self.at:  # A history that is sorted at every step.
                self._kept.append(torch.randn(3000 if self.other_way else 150))
                torch.cat(self._kept[: 8 if self.other_way else None]).sort()

    def _after_layer(self, number: int, x: Tensor) -> Tensor:
        match self.case.name:
            case "dropout":
                return functional.dropout(x, 0.2, self._net.training)
            case "runaway" if f"layers.{number}" == LAYER:
                return functional.layer_norm(x, x.shape[1:])
            case "exploding":
                gain = 40 ** self._progress()
                # In a regression only the backward pass is amplified, and the loss hides it.
                return gain * x if self._classes else gain * x - (gain - 1) * x.detach()
        return x

    def _loss(self, output: Tensor, y: Tensor) -> Tensor:
        if self.case.name == "negative_loss":
            if self._classes:
                return functional.nll_loss(output.softmax(1), y)
            return (functional.mse_loss(output, y) / self._y.var()).log() / 2
        return (functional.cross_entropy if self._classes else functional.mse_loss)(output, y)

    def _reinforce(self, output: Tensor, y: Tensor) -> tuple[Tensor, float]:
        if self._classes:
            action = torch.multinomial(output.softmax(1), 1)[:, 0]
            reward = (action == y).float()
            surprise = functional.cross_entropy(output, action, reduction="none")
        else:
            action = output.detach() + torch.randn_like(output)
            reward = (output.detach() - y).square().mean(1) - (action - y).square().mean(1)
            surprise = (action - output).square().sum(1) / 2
        loss = (surprise * (reward - reward.mean())).mean()
        return loss, float(reward.mean() if self._classes else -(action - y).square().mean())

    def _held_out(self) -> float:
        self._net.eval()
        with torch.no_grad():
            output, y = self._net(self._x[-_HELD_OUT:]), self._y[-_HELD_OUT:]
        self._net.train()
        if self.case.name == "rising_reward" and self._classes:
            return float((output.argmax(1) != y).float().mean())
        return float(self._loss(output, y))


def _megabytes() -> float:
    return float(psutil.Process().memory_info().rss / 2**20)
