"""Trains under PrecisionDebugger in one process, and leaves dumps and facts for the tests."""

import copy
import dataclasses
import io
import json
import sys
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn import functional
from torch.utils import checkpoint

from tb_plugin_msinsight.collector import PrecisionDebugger, seed_all


class Halve(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        return x * 0.5

    @staticmethod
    def backward(ctx, gradient):
        return gradient * 0.5


class Gate(nn.Module):
    def forward(self, x):
        return Halve.apply(x)


class Exp(nn.Module):
    def forward(self, x):
        return torch.exp(x)


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.norm, self.fc1, self.act = nn.LayerNorm(8), nn.Linear(8, 12), nn.GELU()
        self.fc2, self.gate = nn.Linear(12, 8), Gate()

    def forward(self, x):
        return x + self.gate(self.fc2(self.act(self.fc1(self.norm(x)))))


class Plain(nn.Module):
    """The network of msprobe's samples."""

    def __init__(self):
        super().__init__()
        self.embed, self.blocks = nn.Embedding(16, 8), nn.ModuleList([Block(), Block()])
        self.head, self.rate = nn.Linear(8, 3), Exp()

    def forward(self, tokens):
        x = self.embed(tokens)
        for block in self.blocks:
            x = block(x)
        return self.rate(self.head(x))


@dataclasses.dataclass
class Pair:
    used: torch.Tensor
    more: dict


class Split(nn.Module):
    def forward(self, x, *, scale):
        return Pair(x * scale, {"unused": x.sin()})


class Awkward(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed, self.first, self.relu = nn.Embedding(16, 8), nn.Linear(8, 8), nn.ReLU(True)
        self.drop, self.same, self.norm = nn.Dropout(0.3), nn.Identity(), nn.BatchNorm1d(5)
        self.shared, self.split, self.rnn = Block(), Split(), nn.LSTM(8, 8, batch_first=True)
        self.layer = nn.TransformerEncoderLayer(8, 2, 16, batch_first=True)
        self.cast, self.head = nn.Linear(8, 8), nn.Linear(8, 16, bias=False)
        self.head.weight = self.embed.weight

    def forward(self, tokens):
        x = self.norm(self.same(self.drop(self.relu(self.first(self.embed(tokens))))))
        x = self.shared(x) + x * x
        if self.training:
            x = checkpoint.checkpoint(self.shared, x, use_reentrant=False)
            x = checkpoint.checkpoint(self.shared, x, use_reentrant=True)
        x = self.layer(self.rnn(self.split(x, scale=2.0).used)[0])
        with torch.autocast("cpu", torch.bfloat16):
            x = self.cast(x)
        return self.head(x.float())[..., :3]


def train(kind, debugger=None, steps=2):
    """Everything that must not depend on the recording, as bytes."""
    seed_all(7)
    model = kind()
    for step in range(steps):
        tokens, target = torch.randint(16, (4, 5)), torch.rand(4, 5, 3)
        if debugger:
            debugger.start(model)
        loss = functional.mse_loss(model(tokens), target)
        loss.backward()
        results = [loss]
        if kind is not Plain and step:
            with torch.no_grad():
                results.append(model.eval()(tokens))
        if debugger:
            debugger.stop()
            debugger.step()
        for parameter in model.parameters():
            parameter.data -= 0.01 * parameter.grad
    results += [*model.state_dict().values(), *(p.grad for p in model.parameters())]
    return [each.detach().numpy().tobytes() for each in (*results, torch.get_rng_state())]


def patchable():
    owners = (torch, functional, torch.Tensor, nn.Module, torch.linalg, torch._VF)
    members = ((owner, *item) for owner in owners for item in vars(owner).items())
    return {
        (f"{owner.__name__}.{name}", id(each)) for owner, name, each in members if callable(each)
    }


def values(root):
    """Each goes through an identity module, in a call of its own."""
    wide = torch.randn(137, 1000)
    given = [wide, wide.T, wide[:9], wide.double(), wide.bfloat16(), torch.arange(6), wide > 0]
    given += [torch.empty(0), torch.tensor([1, torch.nan]), torch.eye(3).to_sparse()]
    given += [torch.ones(2, device="meta"), object()]
    model = nn.Sequential(nn.Identity())
    PrecisionDebugger(dump_path=root / "values", level="L0")
    PrecisionDebugger.set_init_step(40)
    PrecisionDebugger.start([model])
    for each in given:
        model(each)
    PrecisionDebugger.stop()
    PrecisionDebugger.start(model=[model])
    changing = torch.ones(5000)
    for change in (lambda: None, lambda: changing[2500].add_(1), lambda: changing.data.mul_(3)):
        change()
        model[0](changing)
    torch.save(copy.deepcopy(model), io.BytesIO())
    PrecisionDebugger.step()
    np.save(root / "wide.npy", wide.numpy())


def masks(root):
    """The custom backward pass lies in a module that ends two others."""
    model = nn.Sequential(nn.Identity(), nn.Sequential(nn.Sequential(Gate())))
    debugger = PrecisionDebugger(dump_path=root / "masks", level="mix")
    lowest = torch.full((40, 40), torch.finfo(torch.bfloat16).min, dtype=torch.bfloat16).triu(1)
    infinite = torch.full((40, 40), -torch.inf).tril(-1).T.requires_grad_()
    debugger.start(model)
    model[0](lowest)
    model(infinite).sum().backward()
    debugger.step()


def accumulates(root):
    model = nn.Sequential(nn.Linear(300, 500))
    debugger = PrecisionDebugger(dump_path=root / "accumulated", level="L0")
    for _ in range(2):
        debugger.start(model)
        model(torch.ones(300)).sum().backward()
        debugger.stop()


def fails(root):
    model, debugger = Plain(), PrecisionDebugger(dump_path=root / "failed", level="mix")
    debugger.start(model)
    torch.save(nn.TransformerEncoderLayer(8, 2, 8), io.BytesIO())
    try:
        model.head = nn.Linear(9, 3)
        model(torch.zeros(1, 2, dtype=torch.long))
    except RuntimeError:
        debugger.stop()
    return sum(len(p._backward_hooks or ()) for p in model.parameters())


def distributed(root):
    store = torch.distributed.FileStore(str(root / "store"), 1)
    torch.distributed.init_process_group("gloo", store=store, rank=0, world_size=1)

    def wrapped():
        return nn.parallel.DistributedDataParallel(Plain())

    debugger = PrecisionDebugger(dump_path=root / "ddp", level="mix", rank=[0])
    same = train(wrapped) == train(wrapped, debugger)
    train(Plain, PrecisionDebugger(dump_path=root / "other_rank", rank=["1-3"]))
    torch.distributed.destroy_process_group()
    return same


def main(root):
    torch.set_num_threads(1)
    expected = train(Awkward)
    before, facts = patchable(), {}
    for level in ("L0", "L1", "mix"):
        train(Plain, PrecisionDebugger(dump_path=root / level, level=level))
        debugger = PrecisionDebugger(dump_path=root / f"awkward_{level}", level=level)
        facts[f"same_{level}"] = train(Awkward, debugger) == expected
    scope = ["Module.blocks.1.fc1.Linear.forward.0", "Module.blocks.1.fc2.Linear.forward.0"]
    for name, options in {
        "tensor": {"task": "tensor", "list": ["blocks.1."], "summary_mode": "md5"},
        "scope": {"scope": scope, "tensor_list": ["act"], "step": ["1-2"]},
        "modes": {"data_mode": ["backward", "output"]},
        "inside": {"level": "mix", "list": ["blocks.0.fc1"]},
    }.items():
        train(Plain, PrecisionDebugger(**{"dump_path": root / name, "level": "L0", **options}))
    values(root)
    masks(root)
    accumulates(root)
    facts["hooks_left"] = fails(root)
    facts["patches_left"] = sorted(patchable() ^ before)
    facts["same_ddp"] = distributed(root)
    seed_all(1, rm_dropout=True)
    facts["dropout_removed"] = bool(nn.Dropout(0.9)(torch.ones(99)).eq(1).all())
    (root / "facts.json").write_text(json.dumps(facts))
    PrecisionDebugger(dump_path=root / "never_stopped").start()
    torch.exp(torch.ones(2))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
