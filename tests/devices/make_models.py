"""Writes models that take every path through the kernels for the least memory, and PyTorch's answers."""

import sys
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from tests.optimizer import pt2e


class Integers(nn.Module):
    """Odd sizes, a planar input, groups, dilation, a tail of depthwise channels, and each kind of average."""

    def __init__(self):
        super().__init__()
        self.first = nn.Conv2d(3, 3, (3, 2), stride=(2, 1), padding=(2, 1), groups=3)
        self.dense = nn.Conv2d(3, 14, 3, padding=2, dilation=2)
        self.depthwise = nn.Conv2d(14, 14, 3, stride=2, padding=1, groups=14)
        self.grouped = nn.Conv2d(14, 10, (1, 3), padding=(0, 1), groups=2)
        self.line = nn.Conv1d(10, 21, 2)
        self.head = nn.Linear(31, 7)

    def forward(self, x):
        x = self.grouped(functional.relu(self.depthwise(functional.relu(self.dense(self.first(x))))))
        pooled = functional.adaptive_avg_pool2d(functional.avg_pool2d(x, (3, 1), 1), 1).flatten(1)
        return self.head(torch.cat([pooled, self.line(x.flatten(2)).amax(2)], 1))


class Floats(nn.Module):
    def __init__(self):
        super().__init__()
        self.volume = nn.Conv3d(2, 6, (2, 3, 2), stride=(1, 2, 1), padding=1, dilation=(1, 1, 2), groups=2)
        self.plane = nn.Conv2d(6, 5, 3, padding=(0, 2), bias=False)
        self.head = nn.Linear(7, 9)

    def forward(self, x):
        x = self.plane(functional.relu6(self.volume(x)).sum(2))
        return functional.relu(self.head(x)) @ self.head(x[:1]).transpose(2, 3)


class Variety(nn.Module):
    """Many of the ordinary kernels, for the depth of their stacks."""

    def __init__(self):
        super().__init__()
        self.image = nn.Sequential(
            nn.Conv2d(3, 32, 3, padding=1),
            nn.Conv2d(32, 32, 3, padding=1),
            nn.Conv2d(32, 32, 5, padding=2, groups=32),
            nn.GroupNorm(4, 32),
            nn.MaxPool2d(2),
            nn.Upsample(scale_factor=2, mode="bilinear"),
            nn.ConvTranspose2d(32, 16, 2, 2),
            nn.AvgPool2d(4),
            nn.Flatten(2),
        )
        self.text = nn.TransformerEncoderLayer(16, 2, 32, activation="gelu", batch_first=True)
        self.memory = nn.GRU(16, 8, batch_first=True)

    def forward(self, x):
        x = self.memory(self.text(self.image(x)))[0]
        return x.softmax(-1).cumsum(1).sort(1).values.var(2).topk(3).values


def skewed(module):
    """Gives the weights zero points, as ONNX Runtime's quantizer may."""
    for node in module.graph.nodes:
        if "dequantize_per_tensor" in str(node.target) and node.args[0].op == "get_attr":
            node.update_arg(2, 5)
    module.recompile()
    return module


def save(folder, name, module, example):
    torch.export.save(torch.export.export(module, example), folder / f"{name}.pt2")
    np.save(folder / f"{name}.npy", module(*example).detach().numpy())


def main(folder):
    torch.manual_seed(0)
    calls = [(torch.randn(3, 3, 11, 8),) for _ in range(4)]
    save(folder, "unsigned", pt2e.quantized(Integers(), pt2e.x86_quantizer(), calls), calls[0])
    save(folder, "signed", pt2e.quantized(Integers(), pt2e.xnnpack_quantizer(), calls), calls[0])
    save(folder, "skewed", skewed(pt2e.quantized(Integers(), pt2e.xnnpack_quantizer(), calls)), calls[0])
    save(folder, "floats", Floats().eval(), (torch.randn(2, 2, 3, 9, 5),))
    save(folder, "variety", Variety().eval(), (torch.randn(1, 3, 8, 8),))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
