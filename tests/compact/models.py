"""The models in samples/, which between them have every kind of record. Each takes INPUT."""

import torch
from torch import Tensor, nn

from tests.models import samples

INPUT = torch.tensor([[0.5, -2.0, 1.0], [3.0, 0.25, -1.5]])


class Rotation(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("turn", torch.polar(torch.ones(3), torch.arange(3.0)))

    def forward(self, x: Tensor) -> Tensor:
        return torch.view_as_real(x * self.turn * (1 + 2j))


def quantized():
    torch.backends.quantized.engine = "qnnpack"
    torch.manual_seed(0)
    return torch.ao.quantization.quantize_dynamic(nn.Sequential(nn.Linear(3, 4)))


def layers():
    torch.manual_seed(0)
    return nn.Sequential(nn.Linear(3, 4), nn.ReLU(), nn.Linear(4, 2))


# By name, how to make the model, and the optimizer's flags.
MODELS = {
    "branches": (samples.Branches, []),
    "containers": (samples.Containers, []),
    "layers": (layers, ["--checksum"]),
    "objects": (samples.Objects, []),
    "quantized": (quantized, []),
    "restored": (samples.Restored, ["--freeze=false"]),
    "rotation": (Rotation, []),
    "simple": (samples.Simple, []),
}
