"""Hugging Face architectures at a small size, and faults to plant in them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import torch
import transformers as hf
from torch import nn

Batch = dict[str, Any]
_WORDS, _WIDTH, _LENGTH = 128, 64, 16
_SIZES = {"vocab_size": _WORDS, "hidden_size": _WIDTH, "intermediate_size": 2 * _WIDTH}
_SIZES |= {"num_hidden_layers": 2, "num_attention_heads": 4}


@dataclass
class _Encoded:
    states: torch.Tensor
    mask: torch.Tensor


class _Pooler(nn.Module):
    def forward(self, *, encoded: _Encoded) -> dict[str, torch.Tensor]:
        weights = encoded.mask[..., None]
        return {"pooled": (encoded.states * weights).sum(1) / weights.sum(1)}


class _Siamese(nn.Module):
    """Calls its modules twice, passes a dataclass by keyword, and has code and a weight itself."""

    def __init__(self, config: Any) -> None:
        super().__init__()
        self.bert, self.pooler = hf.BertModel(config, add_pooling_layer=False), _Pooler()
        self.project, self.head = nn.Linear(_WIDTH, 32), nn.Linear(32, _WORDS)
        self.gain, self.scale = nn.Parameter(torch.ones(32)), 0.5

    def forward(self, input_ids: Any, attention_mask: Any, labels: Any) -> dict[str, Any]:
        both = []
        for ids in (input_ids, labels):
            states = self.bert(input_ids=ids, attention_mask=attention_mask).last_hidden_state
            pooled = self.pooler(encoded=_Encoded(states, attention_mask))["pooled"]
            both.append(self.project(pooled))
        logits = self.head((both[0] - both[1] * self.scale) * self.gain)
        return {"loss": nn.functional.cross_entropy(logits, labels[:, 0])}


def build(name: str, attention: str, dropout: float) -> nn.Module:
    torch.manual_seed(0)
    shared: dict[str, Any] = {"attn_implementation": attention, "use_cache": False}
    model: nn.Module
    if name == "gpt2":
        shared |= dict.fromkeys(("resid_pdrop", "embd_pdrop", "attn_pdrop"), dropout)
        shared |= {"bos_token_id": 0, "eos_token_id": 0, "n_positions": 32}
        sizes = {"vocab_size": _WORDS, "n_embd": _WIDTH, "n_layer": 2, "n_head": 4}
        model = hf.GPT2LMHeadModel(hf.GPT2Config(**sizes, **shared))
    elif name in ("bert", "siamese"):
        shared |= {"hidden_dropout_prob": dropout, "attention_probs_dropout_prob": dropout}
        config = hf.BertConfig(**_SIZES, max_position_embeddings=32, **shared)
        model = hf.BertForMaskedLM(config) if name == "bert" else _Siamese(config)
    elif name in ("llama", "checkpointed"):
        config = hf.LlamaConfig(**_SIZES, num_key_value_heads=2, **shared)
        model = hf.LlamaForCausalLM(config)
        if name == "checkpointed":
            model.gradient_checkpointing_enable()
    elif name == "t5":
        sizes = {"d_model": _WIDTH, "d_kv": 16, "d_ff": 128, "num_layers": 2, "num_heads": 4}
        shared |= {"dropout_rate": dropout, "decoder_start_token_id": 0}
        model = hf.T5ForConditionalGeneration(hf.T5Config(vocab_size=_WORDS, **sizes, **shared))
    else:
        config = hf.ResNetConfig(embedding_size=16, hidden_sizes=[32, 64], depths=[2, 2])
        config.num_labels = 10
        model = hf.ResNetForImageClassification(config)
    return model.train()


def batch_for(name: str, step: int) -> Batch:
    random = torch.Generator().manual_seed(step)
    if name == "resnet":
        images = torch.randn(4, 3, 32, 32, generator=random)
        return {"pixel_values": images, "labels": torch.arange(4) + step}
    ids, labels = torch.randint(1, _WORDS, (2, 4, _LENGTH), generator=random)
    mask = torch.ones_like(ids)
    mask[0, -3:] = 0
    return {"input_ids": ids, "attention_mask": mask, "labels": labels}


@dataclass(frozen=True)
class Case:
    kind: str
    right: tuple[str | None, ...] = ()
    """The modules that count as named; the root is "". None are, if nothing is planted."""
    plant: Callable[[Any], object] = id
    spoil: Callable[[Batch], Batch] = dict
    phase: str = "forward"
    step: int = 0
    both: dict[str, Any] = field(default_factory=dict)
    """Settings of both runs."""
    suspect: dict[str, Any] = field(default_factory=dict)
    """And of run B alone."""


@dataclass(frozen=True)
class _Parts:
    first: str
    norm: str
    activation: str
    weighted: str
    block: str
    attention: str = ""
    masking: str = ""
    """The module whose code makes the mask."""


def _parts(first: str, block: str, *inner: str, masking: str = "") -> _Parts:
    norm, activation, weighted, *attention = (f"{block}.{each}" for each in inner)
    return _Parts(first, norm, activation, weighted, block, *attention, masking=masking)


_BERT = _parts(
    "bert.embeddings.word_embeddings",
    "bert.encoder.layer.1",
    *("output.LayerNorm", "intermediate.intermediate_act_fn", "attention.self.value"),
    "attention.self",
    masking="bert",
)
_LLAMA = _parts(
    "model.embed_tokens",
    "model.layers.1",
    *("post_attention_layernorm", "mlp.act_fn", "self_attn.o_proj", "self_attn"),
    masking="model",
)
MODELS = {
    "gpt2": _parts(
        *("transformer.wte", "transformer.h.1", "ln_2", "mlp.act", "attn.c_proj", "attn"),
        masking="transformer",
    ),
    "bert": _BERT,
    "llama": _LLAMA,
    "checkpointed": _LLAMA,
    "t5": _parts(
        "encoder.embed_tokens",
        "decoder.block.1.layer",
        *("2.layer_norm", "2.DenseReluDense.act", "1.EncDecAttention.k", "1.EncDecAttention"),
        masking="encoder",
    ),
    "resnet": _parts(
        "resnet.embedder.embedder.convolution",
        "resnet.encoder.stages.1.layers.1",
        *("layer.0.normalization", "layer.0.activation", "layer.2.convolution"),
    ),
    "siamese": _BERT,
}


def _after(module: nn.Module, change: Callable[[Any], Any], call: int | None = None) -> None:
    """Changes the first result of the module's own code, in every call or in one."""
    forward, calls = module.forward, []

    def changed(*args: Any, **kwargs: Any) -> Any:
        result = forward(*args, **kwargs)
        calls.append(None)
        if call not in (None, len(calls) - 1):
            return result
        return (change(result[0]), *result[1:]) if type(result) is tuple else change(result)

    module.forward = changed


class _Skew(torch.autograd.Function):
    @staticmethod
    def forward(_: Any, x: torch.Tensor) -> torch.Tensor:
        return x.clone()

    @staticmethod
    def backward(_: Any, *gradients: torch.Tensor) -> torch.Tensor:
        return gradients[0] * 1.01


def _epsilon(module: nn.Module) -> None:
    setattr(module, "eps" if hasattr(module, "eps") else "variance_epsilon", 1e-3)


def _masked(batch: Batch) -> Batch:
    return batch | {"attention_mask": batch["attention_mask"].roll(1, 0)}


def _faults(name: str) -> Iterator[Case]:
    parts = MODELS[name]

    def at(kind: str, path: str, plant: Callable[[Any], object], **more: Any) -> Case:
        return Case(kind, (path,), lambda model: plant(model.get_submodule(path)), **more)

    def around(path: str) -> tuple[str, ...]:
        return tuple(path.rsplit(".", n)[0] for n in range(path.count(".") + 1))

    def scale(module: Any) -> None:
        module.weight.data.mul_(1.001)

    def swap(module: Any) -> None:
        module.weight.data = module.weight.data.flip(0)

    weighted, activation = parts.weighted, parts.activation
    yield at("epsilon", parts.norm, _epsilon)
    yield at("activation", activation, lambda m: setattr(m, "forward", nn.Mish().forward))
    yield at("weight", weighted, scale)
    yield at("weight, later", weighted, scale, step=1)
    yield at("weight, reordered", weighted, swap)
    yield at("embedding", parts.first, scale)
    yield at("dtype", weighted, lambda m: _after(m, lambda y: y.bfloat16().float()))
    yield at("overflow", activation, lambda m: _after(m, lambda y: y * 1e38 * 1e38))
    yield at("backward only", activation, lambda m: _after(m, _Skew.apply), phase="backward")
    yield at("detached", activation, lambda m: _after(m, torch.Tensor.detach), phase="backward")
    own = parts.attention if name == "t5" else parts.block
    yield at("own code", own, lambda m: _after(m, lambda y: y * 1.01))
    data = "pixel_values" if name == "resnet" else "input_ids"
    yield Case("data", around(parts.first), spoil=lambda b: b | {data: b[data].flip(0)})
    if parts.attention:
        for attention in ("eager", "sdpa"):
            both = {"attention": attention}
            yield Case(f"mask, {attention}", (parts.masking,), spoil=_masked, both=both)
        noisy = {"both": {"dropout": 0.0}, "suspect": {"attention": "sdpa"}}
        yield at("weight, under SDPA", weighted, scale, **noisy)
        yield at("epsilon, under SDPA", parts.norm, _epsilon, **noisy)
        yield at("own code, under SDPA", own, lambda m: _after(m, lambda y: y * 1.01), **noisy)
        yield at("attention's scale", parts.attention, lambda m: setattr(m, "scaling", 0.3))
    if name == "siamese":
        yield Case("root's code", ("",), lambda model: setattr(model, "scale", 0.6))
        yield Case("root's weight", ("",), lambda model: model.gain.data.mul_(1.01))
        yield at("second call", "project", lambda m: _after(m, lambda y: y * 1.01, call=1))


def cases(name: str) -> Iterator[Case]:
    yield Case("clean: again")
    yield Case("clean: threads", suspect={"threads": 2})
    if name == "resnet":
        yield Case("clean: channels last", plant=lambda m: m.to(memory_format=torch.channels_last))
    else:
        yield Case("clean: SDPA", both={"dropout": 0.0}, suspect={"attention": "sdpa"})
        half = {"dropout": 0.0, "autocast": True}
        yield Case("clean: SDPA, bfloat16", both=half, suspect={"attention": "sdpa"})
    if name in ("gpt2", "bert", "llama", "t5"):
        yield Case("clean: checkpointing", plant=lambda m: m.gradient_checkpointing_enable())
    yield from _faults(name)
