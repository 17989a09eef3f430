"""Writes a model with each kind of value, and with state."""

import sys
from pathlib import Path

import torch
import torch.utils.bundled_inputs
from torch import Tensor, nn


class Kinds(nn.Module):
    def __init__(self):
        super().__init__()
        self.calls = 0
        self.table = torch.arange(3.0)

    def forward(self, x: Tensor):
        self.calls += 1
        return x * self.calls

    @torch.jit.export
    def echo(self, flag: bool, count: int, scale: float, text: str, ids: list[Tensor], named: dict[str, int]):
        return not flag, count + 1, scale * 2, text + "!", ids[0] + ids[1], named, None, self.table


if __name__ == "__main__":
    module = torch.jit.script(Kinds())
    ids = [torch.tensor([1, 2]), torch.tensor([3, 4])]
    torch.utils.bundled_inputs.augment_many_model_functions_with_bundled_inputs(
        module, {module.forward: [(torch.ones(2),)], module.echo: [(True, 1, 0.5, "a", ids, {"b": 2})]}
    )
    module._save_for_lite_interpreter(str(Path(sys.argv[1], "kinds.ptl")), {"labels.txt": "cat\ndog\n"})
