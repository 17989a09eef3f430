"""Exports an int8 keyword spotter with the shape of MLPerf Tiny's DS-CNN. Its weights are random: load yours.

Usage: export.py OUTPUT_FOLDER
"""

import sys
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torchao.quantization.pt2e.quantize_pt2e import convert_pt2e, prepare_pt2e
from torchao.quantization.pt2e.quantizer import x86_inductor_quantizer as x86

FRAMES, COEFFICIENTS, CHANNELS, BLOCKS, WORDS = 49, 10, 64, 4, 12


def with_relu(convolution: nn.Conv2d) -> list[nn.Module]:
    return [convolution, nn.BatchNorm2d(CHANNELS, momentum=None), nn.ReLU()]


def network() -> nn.Module:
    layers = with_relu(nn.Conv2d(1, CHANNELS, (10, 4), stride=2, padding=(5, 1)))
    for _ in range(BLOCKS):
        layers += with_relu(nn.Conv2d(CHANNELS, CHANNELS, 3, padding=1, groups=CHANNELS))
        layers += with_relu(nn.Conv2d(CHANNELS, CHANNELS, 1))
    return nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(CHANNELS, WORDS))


@torch.no_grad()
def main(folder: Path) -> None:
    torch.manual_seed(0)
    clips = torch.randn(16, 1, FRAMES, COEFFICIENTS)
    model = network()
    model(clips)  # The batch norms need statistics.
    example = (clips[:1].clone(),)

    quantizer = x86.X86InductorQuantizer().set_global(x86.get_default_x86_inductor_quantization_config())
    prepared = prepare_pt2e(torch.export.export(model.eval(), example, strict=True).module(), quantizer)
    for clip in clips.split(1):
        prepared(clip)
    quantized = convert_pt2e(prepared)
    torch.export.save(torch.export.export(quantized, example), folder / "model.pt2")
    np.save(folder / "clip.npy", example[0].numpy())
    np.save(folder / "scores.npy", quantized(*example).numpy())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
