"""Writes a full TorchScript file, with a bundled input and a second method."""

import sys

import torch
from torch.utils import bundled_inputs


class Scale(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.gain = torch.nn.Parameter(torch.tensor([2.0, 3.0]))

    def forward(self, x):
        return torch.relu(x * self.gain)

    @torch.jit.export
    def size(self) -> int:
        return self.gain.numel()


if __name__ == "__main__":
    bundled = bundled_inputs.bundle_inputs(torch.jit.script(Scale().eval()), [(torch.ones(2),)])
    bundled.save(f"{sys.argv[1]}/full_script.pt")
