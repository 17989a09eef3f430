"""Small language models with a cache of keys and values, in the spellings that exported models have."""

from dataclasses import dataclass

import torch
from torch import nn
from torch.nn import functional

VOCABULARY, WIDTH, HEADS, HEAD_WIDTH, LAYERS, LENGTH = 200, 96, 6, 16, 2, 40


@dataclass(frozen=True)
class Style:
    # index_copy, index_put or slice. A slice takes the first position with item().
    update: str = "index_copy"
    # enable_gqa, expand, repeat_interleave or none.
    heads: str = "expand"
    # sdpa, add or masked_fill.
    attention: str = "sdpa"
    # halves or pairs.
    rotary: str = "halves"
    # Whether attention gets only the filled part of the cache, in place of a mask that hides the rest.
    sliced: bool = False


class RmsNorm(nn.Module):
    def __init__(self):
        super().__init__()
        self.weight = nn.Parameter(torch.rand(WIDTH) + 0.5)

    def forward(self, x):
        wide = x.to(torch.float32)
        return self.weight * (wide * torch.rsqrt(wide.pow(2).mean(-1, keepdim=True) + 1e-5)).to(x.dtype)


class Block(nn.Module):
    def __init__(self, style):
        super().__init__()
        self.style, self.own_heads = style, HEADS if style.heads == "none" else 2
        self.norms = nn.ModuleList([RmsNorm(), RmsNorm()])
        self.query, self.out = nn.Linear(WIDTH, WIDTH, bias=False), nn.Linear(WIDTH, WIDTH, bias=False)
        self.key, self.value = (nn.Linear(WIDTH, self.own_heads * HEAD_WIDTH) for _ in range(2))
        self.gate, self.up = (nn.Linear(WIDTH, 160, bias=False) for _ in range(2))
        self.down = nn.Linear(160, WIDTH, bias=False)
        for name in ("keys", "values"):
            self.register_buffer(name, torch.zeros(1, self.own_heads, LENGTH, HEAD_WIDTH))

    def rotated(self, x, cos, sin):
        if self.style.rotary == "halves":
            turned = torch.cat([-x[..., HEAD_WIDTH // 2 :], x[..., : HEAD_WIDTH // 2]], -1)
            return x * torch.cat([cos, cos], -1) + turned * torch.cat([sin, sin], -1)
        pairs = x.reshape(*x.shape[:-1], -1, 2)
        real, imaginary = pairs[..., 0], pairs[..., 1]
        return torch.stack([real * cos - imaginary * sin, imaginary * cos + real * sin], -1).flatten(3)

    def stored(self, cache, new, positions, start):
        if self.style.update == "index_copy":
            cache.index_copy_(2, positions, new)
        elif self.style.update == "index_put":
            cache[:, :, positions] = new
        else:
            cache[:, :, start : start + new.size(2)] = new
        if self.style.sliced:
            cache = cache[:, :, : start + new.size(2)]
        sharing = HEADS // self.own_heads
        if self.style.heads == "expand":
            return cache[:, :, None].expand(-1, -1, sharing, -1, -1).reshape(1, HEADS, -1, HEAD_WIDTH)
        return cache.repeat_interleave(sharing, 1) if self.style.heads == "repeat_interleave" else cache

    def attended(self, query, keys, values, seen):
        if self.style.attention == "sdpa":
            return functional.scaled_dot_product_attention(
                query, keys, values, seen, enable_gqa=self.style.heads == "enable_gqa"
            )
        scores = query @ keys.transpose(2, 3) / HEAD_WIDTH**0.5
        if self.style.attention == "add":
            scores = scores + torch.where(seen, 0, torch.finfo(query.dtype).min).to(query.dtype)
        else:
            scores = scores.masked_fill(~seen, -torch.inf)
        return functional.softmax(scores, -1, dtype=torch.float32).to(query.dtype) @ values

    def forward(self, x, place, cos, sin, seen):
        normed = self.norms[0](x)
        query, key, value = (
            layer(normed).view(1, x.size(1), -1, HEAD_WIDTH).transpose(1, 2)
            for layer in (self.query, self.key, self.value)
        )
        keys = self.stored(self.keys, self.rotated(key, cos, sin), *place)
        mixed = self.attended(self.rotated(query, cos, sin), keys, self.stored(self.values, value, *place), seen)
        x = x + self.out(mixed.transpose(1, 2).reshape(1, -1, WIDTH))
        normed = self.norms[1](x)
        return x + self.down(functional.silu(self.gate(normed)) * self.up(normed))


class Decoder(nn.Module):
    """Takes tokens and their positions, and gives the scores of the next tokens. Its embedding is tied."""

    def __init__(self, style):
        super().__init__()
        torch.manual_seed(0)
        self.style = style
        self.embedding, self.norm = nn.Embedding(VOCABULARY, WIDTH), RmsNorm()
        self.blocks = nn.ModuleList(Block(style) for _ in range(LAYERS))
        angles = torch.arange(LENGTH)[:, None] * 100 ** -torch.linspace(0, 1, HEAD_WIDTH // 2)
        self.register_buffer("cos", angles.cos())
        self.register_buffer("sin", angles.sin())
        self.eval().requires_grad_(False)

    def forward(self, tokens, positions):
        x = self.embedding(tokens)
        start = None
        if self.style.update == "slice":
            start = positions[0].item()
            torch._check(start >= 0)
            torch._check(start + tokens.size(1) <= LENGTH)
        seen = torch.arange(start + tokens.size(1) if self.style.sliced else LENGTH) <= positions[:, None]
        for block in self.blocks:
            x = block(x, (positions, start), self.cos[positions], self.sin[positions], seen)
        return functional.linear(self.norm(x), self.embedding.weight)


def export(model, decomposed=False, tokens=3):
    """One token gives fixed shapes."""
    count = torch.export.Dim("count", max=LENGTH - 1)
    program = torch.export.export(
        model,
        (torch.arange(tokens)[None] + 5, torch.arange(tokens)),
        dynamic_shapes=({1: count}, {0: count}) if tokens > 1 else None,
    )
    return program.run_decompositions() if decomposed else program


def calls(*counts):
    """The inputs of successive calls, with so many tokens each."""
    tokens = torch.randint(VOCABULARY, (1, sum(counts)), generator=torch.Generator().manual_seed(1))
    return list(zip(tokens.split(counts, 1), torch.arange(sum(counts)).split(counts), strict=True))
