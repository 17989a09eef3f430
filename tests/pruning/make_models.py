"""Writes the models that this package prunes for.  Usage: make_models.py FOLDER"""

import sys
from pathlib import Path

import torch

from tests.models import forms, samples
from tests.models.support import save


class Picky(torch.nn.Module):
    """Takes only a square matrix, and has a way to fail for several error codes."""

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        if x.dim() != 2:
            raise ValueError("not a matrix")
        return x.view([x.size(0), x.size(0)]) * x

    @torch.jit.export
    def twice(self, text: str) -> tuple[str, str]:
        return text, text

    @torch.jit.export
    def nine_dimensions(self, x: torch.Tensor) -> torch.Tensor:
        return x.view([-1, 1, 1, 1, 1, 1, 1, 1, 1])


folder = Path(sys.argv[1])
save(samples.Branches(), folder / "branches.ptl", (torch.ones(1, 3),))
save(samples.Containers(), folder / "containers.ptl", (torch.ones(2, 3), 0.25, torch.ones(3)))
save(samples.Mixed(), folder / "mixed.ptl", (torch.arange(4),))
save(samples.Objects(), folder / "objects.ptl", (torch.ones(2, 3),))
save(Picky(), folder / "picky.ptl", (torch.ones(2, 2),))
save(samples.convolutional(), folder / "mobile.ptl", mobile=True)
EXTRA = {"labels.txt": "cat\0dog"}
save(samples.Branches(), folder / "flat.ptl", (torch.ones(1, 3),), flatbuffer=True, extra_files=EXTRA)
division = save(samples.Division(), folder / "division.ptl", (torch.tensor([7, -7]),), extra_files=EXTRA)
forms.with_operator_version(division, folder / "old_division.ptl", 3)
forms.deflated(division, folder / "deflated.ptl")
forms.zip64(division, folder / "zip64.ptl")
for dtype in ("int16", "int32", "int64"):
    save(samples.Product(), folder / f"product_{dtype}.ptl", (torch.ones(2, dtype=getattr(torch, dtype)),))
