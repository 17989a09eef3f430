"""Writes torch_VERSION.pt2 and torch_VERSION_decomposed.pt2 beside itself.

Run it with each new release of PyTorch. The tests compare every file here with the eager model.
"""

from pathlib import Path

import torch
from torch import nn


def ramp(*shape):
    """Random numbers might differ between releases."""
    return (torch.arange(torch.Size(shape).numel()) % 7 - 3).reshape(shape) / 4


class Sample(nn.Module):
    def __init__(self):
        super().__init__()
        self.weight = nn.Parameter(ramp(4, 6))
        self.register_buffer("calls", torch.zeros(()))
        self.register_buffer("shift", ramp(6)[2:], persistent=False)

    def forward(self, x, extra, *, gain):
        self.calls.add_(1)
        y = nn.functional.linear(x, self.weight) + self.shift
        y = torch.cond(extra["sign"] > 0, torch.sin, torch.cos, (y,))
        return {"y": y * gain + self.calls, "halves": [y.reshape(x.size(0) * 2, 2), x.size(0) + 1]}


def inputs(batch, sign):
    return ramp(batch, 6), {"sign": torch.tensor(sign)}


def forget_sources(program):
    for module in program.graph_module.modules():
        for node in module.graph.nodes:
            for key in ("stack_trace", "from_node"):  # They name folders of this machine.
                node.meta.pop(key, None)
    return program


if __name__ == "__main__":
    shapes = {"x": {0: torch.export.Dim("batch", max=8)}, "extra": {"sign": None}, "gain": None}
    exported = torch.export.export(Sample(), inputs(3, 1), {"gain": 2}, dynamic_shapes=shapes)
    stem = "torch_" + "_".join(torch.__version__.split(".")[:2])
    torch.export.save(forget_sources(exported), Path(__file__).with_name(f"{stem}.pt2"))
    torch.export.save(forget_sources(exported.run_decompositions()), Path(__file__).with_name(f"{stem}_decomposed.pt2"))
