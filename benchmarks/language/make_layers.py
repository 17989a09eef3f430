"""Sixteen linear layers of 2,048 by 2,048, for one row: all their time goes on reading the weights."""

import sys
from pathlib import Path

import torch
from torch import nn

WIDTH = 2048

if __name__ == "__main__":
    torch.manual_seed(0)
    model = nn.Sequential(*(nn.Linear(WIDTH, WIDTH) for _ in range(16))).eval()
    torch.export.save(torch.export.export(model, (torch.randn(1, WIDTH),)), Path(sys.argv[1], "layers.pt2"))
