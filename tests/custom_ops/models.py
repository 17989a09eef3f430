"""The same operators for PyTorch, and models that use them.  Usage: models.py FOLDER"""

import sys
from pathlib import Path

import torch
from torch import Tensor, nn

from tests.models.support import save


@torch.library.custom_op("demo::soft_clip", mutates_args=(), schema="(Tensor x, float limit=1.) -> Tensor")
def soft_clip(x, limit=1.0):
    return x / (1 + x.abs() / limit)


soft_clip.register_fake(lambda x, limit=1.0: torch.empty_like(x))


@torch.library.custom_op(
    "demo::histogram", mutates_args=(), schema="(Tensor x, int[] range, Tensor? weights=None) -> (Tensor, Tensor)"
)
def histogram(x, range, weights=None):
    first, end = range
    sums = torch.bincount(x.flatten() - first, None if weights is None else weights.flatten(), end - first).float()
    return sums, (sums.argmax() + first).to(x.dtype)


class Clipped(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("offset", torch.tensor([0.5, -4.0]))

    def forward(self, x: Tensor):
        return torch.ops.demo.soft_clip(x.t(), 2.5) + torch.ops.demo.soft_clip(self.offset)


class Counted(nn.Module):
    def forward(self, x: Tensor, weights: Tensor):
        counts, commonest = torch.ops.demo.histogram(x, [2, 7])
        sums, _ = torch.ops.demo.histogram(x, [0, 9], weights)
        return counts * counts, commonest * commonest, sums


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    save(Clipped(), folder / "clipped.ptl", (torch.ones(2, 3),))
    save(Counted(), folder / "counted.ptl", (torch.tensor([2, 3], dtype=torch.uint8), torch.ones(2)))
    torch.export.save(torch.export.export(Clipped(), (torch.ones(2, 3),)), folder / "clipped.pt2")
