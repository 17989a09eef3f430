"""Writes models that have state, and what PyTorch gives for a few calls of each."""

import sys
from pathlib import Path

import torch
from torch import nn

from tests.optimizer import decoders
from tests.optimizer.decoders import Decoder, Style

STEPS = 30


class Stream(nn.Module):
    """Keeps its state as scripted models do: it assigns attributes, one of them the other's old tensor."""

    def __init__(self):
        super().__init__()
        self.cell = nn.GRUCell(4, 8)
        self.hidden, self.earlier = torch.randn(1, 8), torch.zeros(1, 8)

    def forward(self, x):
        hidden = self.cell(x, self.hidden)
        result = hidden - 2 * self.earlier
        self.earlier = self.hidden
        self.hidden = hidden
        return result


def write_answers(path, results):
    torch.cat([result.flatten() for result in results]).numpy().tofile(path)


@torch.no_grad()
def main(folder):
    for name, style in [("fixed", Style()), ("growing", Style("slice", "enable_gqa", sliced=True))]:
        model = Decoder(style)
        torch.export.save(decoders.export(model, decomposed=name == "fixed", tokens=1), folder / f"{name}.pt2")
        write_answers(folder / f"{name}.bin", [model(torch.tensor([[3 * i]]), torch.tensor([i])) for i in range(STEPS)])
    stream = Stream().eval()
    torch.jit.script(stream)._save_for_lite_interpreter(str(folder / "stream.ptl"))
    write_answers(folder / "stream.bin", [stream(torch.full((1, 4), i / 8)) for i in range(STEPS)])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
