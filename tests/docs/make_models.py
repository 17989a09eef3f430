"""Writes the files that the manual's examples name.  Usage: make_models.py FOLDER"""

import sys
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from tests.models.support import save


@torch.library.custom_op("my::scale", mutates_args=(), schema="(Tensor x, float by=2.) -> Tensor")
def scale(x, by=2.0):
    return x * by


scale.register_fake(lambda x, by=2.0: torch.empty_like(x))


class Scaled(nn.Module):
    def forward(self, x: Tensor):
        return torch.ops.my.scale(x, 3.0)


class Top(nn.Module):
    def forward(self, x: Tensor):
        return x

    @torch.jit.export
    def top(self, x: Tensor, count: int, weights: dict[str, float]):
        return (x.flatten() * weights["cat"]).topk(count)


class Shipped(nn.Module):
    def forward(self, x: Tensor):
        return x * x


class New(nn.Module):
    def forward(self, x: Tensor):
        return (x * x).tanh()


class Endless(nn.Module):
    def forward(self):
        count = 1
        while count > 0:
            count = count % 7 + 1
        return count


class Float8(nn.Module):
    def __init__(self):
        super().__init__()
        self.weight = torch.ones(4).to(torch.float8_e4m3fn)

    def forward(self):
        return self.weight


folder = Path(sys.argv[1])
image = (torch.zeros(1, 3, 224, 224),)
net = nn.Sequential(nn.Conv2d(3, 4, 4, stride=4), nn.BatchNorm2d(4), nn.ReLU(), nn.AdaptiveAvgPool2d(1)).eval()
save(net, folder / "detector.ptl")
save(net, folder / "net.ptl", image)
torch.jit.script(net).save(folder / "net.pt")
torch.export.save(torch.export.export(net, image), folder / "net.pt2")
np.save(folder / "photos.npy", torch.rand(4, 3, 224, 224).numpy())
torch.onnx.export(net, image, folder / "net.onnx", dynamo=False)
torch.export.save(torch.export.export(Scaled(), (torch.ones(3),)), folder / "scaled.pt2")
save(Endless(), folder / "endless.ptl")
save(Float8(), folder / "float8.ptl")
save(Top(), folder / "model.ptl")
save(Shipped(), folder / "shipped.ptl", (torch.ones(1, 8),))
save(New(), folder / "new.ptl")
