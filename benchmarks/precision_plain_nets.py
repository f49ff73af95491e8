"""Networks as people write them in plain PyTorch, some with a port to MindSpore."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from benchmarks.precision_nets import CLASSES, FRAMEWORKS, HEADS, TOKENS, WORDS, Kit

SIZE, _WIDTH = 8, 16


@dataclass(frozen=True)
class Network:
    """How to build and feed it, and the paths of the modules that take faults."""

    build: Callable[[Kit], Any]
    shape: tuple[int, ...]
    """Of one example. A single axis holds tokens."""
    first: str
    norm: str
    activation: str
    square: str
    """Its weight's last two axes can be swapped."""
    special: str
    """What sets this kind of network apart."""
    block: str
    frameworks: tuple[str, ...] = FRAMEWORKS


def _relu(kit: Kit) -> Any:
    return kit.nn.ReLU(inplace=True) if kit.is_torch else kit.nn.ReLU()


def _parameter(kit: Kit, *shape: int) -> Any:
    return kit.nn.Parameter(kit.tensor(np.zeros(shape, np.float32)))


def _unet(kit: Kit) -> Any:
    def double(inputs: int, width: int) -> Any:
        first, second = (
            (kit.conv(n, width), kit.nn.BatchNorm2d(width), _relu(kit)) for n in (inputs, width)
        )
        return kit.chain(*first, *second)

    def rise(self: Any, x: Any, skip: Any) -> Any:
        return self.conv(join([skip, self.grow(x)], 1))

    def segment(self: Any, x: Any) -> Any:
        top = self.enter(x)
        middle = self.down1(self.pool(top))
        x = self.up1(self.down2(self.pool(middle)), middle)
        return self.leave(self.up2(x, top)).mean((2, 3))

    def up(width: int) -> Any:
        if kit.is_torch:
            grow = kit.nn.ConvTranspose2d(8, width, 2, 2)
        else:
            grow = kit.nn.Conv2dTranspose(8, width, 2, 2, pad_mode="valid", has_bias=True)
        return kit.block("Up", rise, grow=grow, conv=double(2 * width, width))

    join = kit.root.cat if kit.is_torch else kit.functions.cat
    downs = {"enter": double(3, 4), "down1": double(4, 8), "down2": double(8, 8)}
    ups = {"up1": up(8), "up2": up(4), "leave": kit.conv(4, CLASSES)}
    return kit.block("UNet", segment, pool=kit.nn.MaxPool2d(2, 2), **downs, **ups)


def _tagger(kit: Kit) -> Any:
    def read(self: Any, x: Any) -> Any:
        if not kit.is_torch:
            return self.gru(self.lstm(x)[0])[0]
        rnn = kit.nn.utils.rnn
        packed = rnn.pack_padded_sequence(x, [TOKENS] * SIZE, True, enforce_sorted=False)
        return self.gru(rnn.pad_packed_sequence(self.lstm(packed)[0], True)[0])[0]

    def tag(self: Any, tokens: Any) -> Any:
        x = self.norm(self.reader(self.words(tokens)))
        return self.tags(self.act(self.mix(x))).mean(1)

    lstm = kit.nn.LSTM(_WIDTH, _WIDTH // 2, batch_first=True, bidirectional=True)
    gru = kit.nn.GRU(_WIDTH, _WIDTH, batch_first=True)
    return kit.block(
        "Tagger",
        tag,
        words=kit.nn.Embedding(WORDS, _WIDTH),
        reader=kit.block("Reader", read, lstm=lstm, gru=gru),
        norm=kit.layer_norm(_WIDTH),
        mix=kit.linear(_WIDTH, _WIDTH),
        act=kit.nn.Tanh(),
        tags=kit.linear(_WIDTH, CLASSES),
    )


def _encoder(kit: Kit) -> Any:
    def encode(self: Any, tokens: Any) -> Any:
        x = self.words(tokens) * _WIDTH**0.5
        causal = kit.nn.Transformer.generate_square_subsequent_mask(TOKENS)
        padding = kit.root.zeros(SIZE, TOKENS)
        padding[0, -3:] = -np.inf
        return self.out(self.stack(x, mask=causal, src_key_padding_mask=padding)[:, -4])

    layer = kit.nn.TransformerEncoderLayer(_WIDTH, HEADS, _WIDTH, 0.1, kit.gelu(), batch_first=True)
    ends = {"words": kit.nn.Embedding(WORDS, _WIDTH), "out": kit.linear(_WIDTH, CLASSES)}
    return kit.block("Encoder", encode, stack=kit.nn.TransformerEncoder(layer, 2), **ends)


def _vit(kit: Kit) -> Any:
    def attend(self: Any, x: Any) -> Any:
        q, k, v = self.qkv(x).unflatten(2, (3, HEADS, -1)).permute(2, 0, 3, 1, 4).unbind(0)
        mixed = kit.functions.scaled_dot_product_attention(q, k, v)
        return self.proj(mixed.transpose(1, 2).flatten(2))

    def layer(self: Any, x: Any) -> Any:
        x = x + self.skip(self.attn(self.norm1(x)) * self.gamma)
        return x + self.skip(self.mlp(self.norm2(x)))

    def see(self: Any, x: Any) -> Any:
        x = self.patches(x).flatten(2).transpose(1, 2)
        x = kit.root.cat([self.token.expand(SIZE, -1, -1), x], 1) + self.positions
        return self.head(self.norm(self.blocks(x))[:, 0])

    def block() -> Any:
        qkv, proj, up, down = (kit.linear(_WIDTH, n * _WIDTH) for n in (3, 1, 1, 1))
        return kit.block(
            "Block",
            layer,
            attn=kit.block("Attention", attend, qkv=qkv, proj=proj),
            mlp=kit.chain(up, kit.gelu(), kit.nn.Dropout(0.0), down),
            gamma=_parameter(kit, _WIDTH),
            skip=kit.nn.Identity(),
            **{name: kit.layer_norm(_WIDTH) for name in ("norm1", "norm2")},
        )

    return kit.block(
        "ViT",
        see,
        patches=kit.nn.Conv2d(3, _WIDTH, 4, 4),
        token=_parameter(kit, 1, 1, _WIDTH),
        positions=_parameter(kit, 1, 5, _WIDTH),
        blocks=kit.chain(block(), block()),
        norm=kit.layer_norm(_WIDTH),
        head=kit.linear(_WIDTH, CLASSES),
    )


def _recommender(kit: Kit) -> Any:
    def cross(self: Any, user: Any, item: Any) -> Any:
        return self.weigh(user * item) * user + item

    def recommend(self: Any, ids: Any) -> Any:
        user, item = self.users(ids[:, 0]), self.items(ids[:, 1])
        user = user + self.items(ids[:, 2:]).mean(1)
        return self.score(self.deep(user - item) + self.cross(user, item))

    deep = [kit.linear(_WIDTH, _WIDTH), kit.nn.BatchNorm1d(_WIDTH), _relu(kit)]
    return kit.block(
        "Recommender",
        recommend,
        users=kit.nn.Embedding(WORDS, _WIDTH),
        items=kit.nn.Embedding(WORDS, _WIDTH, **{"sparse": True} if kit.is_torch else {}),
        deep=kit.chain(*deep, kit.linear(_WIDTH, _WIDTH)),
        cross=kit.block("Cross", cross, weigh=kit.linear(_WIDTH, _WIDTH)),
        score=kit.linear(_WIDTH, CLASSES),
    )


def _shared(kit: Kit) -> Any:
    def refine(self: Any, x: Any) -> Any:
        y = self.bn2(self.conv2(self.relu(self.bn1(self.conv1(x)))))
        y += x
        return self.relu(y)

    def loop(self: Any, x: Any) -> Any:
        x = self.stem(x)
        for _ in range(3):
            x = self.cell(x)
        return self.out(x.mean((2, 3)))

    convs = {name: kit.conv(4, 4) for name in ("conv1", "conv2")}
    norms = {name: kit.nn.BatchNorm2d(4) for name in ("bn1", "bn2")}
    cell = kit.block("Residual", refine, relu=_relu(kit), **convs, **norms)
    return kit.block("Looped", loop, stem=kit.conv(3, 4), cell=cell, out=kit.linear(4, CLASSES))


def _conformer(kit: Kit) -> Any:
    def convolve(self: Any, x: Any) -> Any:
        x = self.depthwise(self.gate(self.widen(x.transpose(1, 2))))
        return self.drop(self.act(self.norm(x))).transpose(1, 2)

    def layer(self: Any, x: Any) -> Any:
        x = x + 0.5 * self.feed(x)
        x = x + self.attn(x, x, x)[0]
        return self.norm(x + self.conv(x))

    def block() -> Any:
        conv = kit.block(
            "Convolution",
            convolve,
            widen=kit.nn.Conv1d(_WIDTH, 2 * _WIDTH, 1),
            gate=kit.nn.GLU(1),
            depthwise=kit.nn.Conv1d(_WIDTH, _WIDTH, 3, padding=1, groups=_WIDTH),
            norm=kit.nn.GroupNorm(4, _WIDTH),
            act=kit.nn.SiLU(inplace=True),
            drop=kit.nn.Dropout(0.1),
        )
        feed = kit.chain(kit.nn.RMSNorm(_WIDTH), kit.linear(_WIDTH, _WIDTH), kit.nn.Hardswish(True))
        attn = kit.nn.MultiheadAttention(_WIDTH, HEADS, batch_first=True)
        return kit.block(
            "Conformer", layer, feed=feed, attn=attn, conv=conv, norm=kit.layer_norm(_WIDTH)
        )

    return kit.block(
        "Listener",
        lambda self, x: self.out(self.layers(self.frames(x)).amax(1)),
        frames=kit.linear(6, _WIDTH),
        layers=kit.chain(block(), block()),
        out=kit.linear(_WIDTH, CLASSES),
    )


def _graph(kit: Kit) -> Any:
    def gather(self: Any, x: Any, edges: Any) -> Any:
        heard = self.act(edges @ self.message(x))
        state = self.update(heard.reshape(-1, _WIDTH), x.reshape(-1, _WIDTH))
        return self.norm(state.reshape(x.shape))

    def classify(self: Any, x: Any) -> Any:
        x = self.nodes(x)
        edges = self.softmax(x @ x.swapaxes(1, 2) / _WIDTH)
        x = self.hop2(self.hop1(x, edges), edges)
        return self.out((self.keep(x) * x).sum(1))

    def hop() -> Any:
        parts = {"message": kit.linear(_WIDTH, _WIDTH), "update": kit.nn.GRUCell(_WIDTH, _WIDTH)}
        return kit.block("Hop", gather, act=_relu(kit), norm=kit.layer_norm(_WIDTH), **parts)

    ends = {"nodes": kit.linear(6, _WIDTH), "out": kit.linear(_WIDTH, CLASSES)}
    gates = {"softmax": kit.nn.Softmax(-1), "keep": kit.nn.Sigmoid()}
    return kit.block("GatedGraph", classify, hop1=hop(), hop2=hop(), **ends, **gates)


_IMAGE, _TEXT, _FRAMES, _TORCH = (3, 8, 8), (TOKENS,), (TOKENS, 6), ("torch",)

# fmt: off
TUNED = {
    "unet": Network(_unet, _IMAGE, "enter.0", "down1.4", "down1.5", "up1.conv.0", "up2.grow",
                    "up1"),
    "tagger": Network(_tagger, _TEXT, "words", "norm", "act", "mix", "reader.lstm", "reader"),
    "encoder": Network(_encoder, _TEXT, "words", "stack.layers.1.norm1",
                       "stack.layers.0.activation", "stack.layers.1.linear2",
                       "stack.layers.1.self_attn", "stack.layers.0", _TORCH),
    "vit": Network(_vit, _IMAGE, "patches", "blocks.1.norm2", "blocks.0.mlp.1",
                   "blocks.1.attn.proj", "blocks.1", "blocks.0.attn", _TORCH),
    "recommender": Network(_recommender, _TEXT, "users", "deep.1", "deep.2", "cross.weigh",
                           "items", "cross"),
    "shared": Network(_shared, _IMAGE, "stem", "cell.bn2", "cell.relu", "cell.conv2", "cell.bn1",
                      "cell"),
}
# Rounding behaves otherwise in tensors of this size.
TUNED["large unet"] = replace(TUNED["unet"], shape=(3, 64, 64), frameworks=_TORCH)
HELD_OUT = {
    "conformer": Network(_conformer, _FRAMES, "frames", "layers.1.conv.norm", "layers.0.conv.act",
                         "layers.1.feed.1", "layers.1.attn", "layers.0.conv", _TORCH),
    "graph": Network(_graph, _FRAMES, "nodes", "hop1.norm", "hop2.act", "hop2.message",
                     "hop1.update", "hop1"),
}
"""No rule of the comparison was written or changed with these in view."""
# fmt: on
