"""Writes int8.pt2, which needs each of the integer layers' kernels, into the folder that is its argument."""

import sys
from pathlib import Path

import torch
import torch.ao.quantization.fx._decomposed  # It defines the operators.
from torch import Tensor, nn

OPS = torch.ops.quantized_decomposed
INT8 = -128, 127, torch.int8


def rounded(x: Tensor, scale: float) -> Tensor:
    return OPS.dequantize_per_tensor(OPS.quantize_per_tensor(x, scale, 3, *INT8), scale, 3, *INT8)


class Net(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.filters = nn.Buffer(torch.randint(-127, 128, (4, 4, 3, 3), dtype=torch.int8))
        self.matrix = nn.Buffer(torch.randint(-127, 128, (5, 144), dtype=torch.int8))

    def forward(self, x: Tensor) -> Tensor:
        x = rounded(x, 0.03)
        y = rounded(torch.conv2d(x, OPS.dequantize_per_tensor(self.filters, 0.002, 0, *INT8), padding=1).relu(), 0.02)
        y = rounded(rounded(x + y, 0.05).tanh(), 0.01).flatten(1)
        scheme = OPS.choose_qparams.tensor(y, -128, 127, 1e-4, torch.int8)
        y = OPS.dequantize_per_tensor.tensor(OPS.quantize_per_tensor.tensor(y, *scheme, *INT8), *scheme, *INT8)
        return nn.functional.linear(y, OPS.dequantize_per_tensor(self.matrix, 0.002, 0, *INT8))


if __name__ == "__main__":
    torch.manual_seed(0)
    torch.export.save(torch.export.export(Net(), (torch.randn(2, 4, 6, 6),)), Path(sys.argv[1]) / "int8.pt2")
