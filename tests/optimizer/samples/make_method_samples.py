"""Writes loops.pt2 and scale.pt2 beside itself, for the rules' tests and the fuzzer. It needs PyTorch 2.16."""

from pathlib import Path

import torch
from torch import nn
from torch._higher_order_ops.associative_scan import associative_scan
from torch._higher_order_ops.map import map as map_rows
from torch._higher_order_ops.scan import scan
from torch.export.pt2_archive._package import package_pt2

from tests.optimizer.samples.make_samples import forget_sources, ramp


class Scale(nn.Module):
    def __init__(self):
        super().__init__()
        self.weight = nn.Parameter(ramp(3, 3), requires_grad=False)

    def forward(self, x):
        with torch.autocast("cpu"):
            y = x @ self.weight
        return y.float().t().contiguous().view(-1)


class Loops(Scale):
    def forward(self, x):
        last, states = scan(lambda state, row: (state @ self.weight + row, state + row), torch.zeros(3), x)
        sums = associative_scan(torch.add, states, 0)
        return last, map_rows(lambda row: row.softmax(0), sums), torch.vmap(torch.dot)(x, sums)


def loops_in_python(x):
    last, states = torch.zeros(3), []
    for row in x:
        states.append(last + row)
        last = last @ ramp(3, 3) + row
    sums = torch.stack(states).cumsum(0)
    return last, sums.softmax(1), (x * sums).sum(1)


if __name__ == "__main__":
    loops = forget_sources(torch.export.export(Loops(), (ramp(4, 3),)))
    scale = forget_sources(torch.export.export(Scale(), (ramp(3, 2).t(),), dynamic_shapes=[{0: torch.export.Dim.AUTO}]))
    programs = {"model": loops, "scale": scale}
    package_pt2(Path(__file__).with_name("loops.pt2"), exported_programs=programs, extra_files={"labels.txt": "cat"})
    torch.export.save(scale, Path(__file__).with_name("scale.pt2"))
