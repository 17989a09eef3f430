"""Exports DETR with non-maximum suppression: an RGB image in, and boxes, scores and labels out.

Usage: export.py MODEL_NAME_OR_FOLDER OUTPUT_FOLDER EXAMPLE_PHOTO
"""

import sys
from pathlib import Path
from typing import Any

import numpy
import torch
from PIL import Image
from torch import Tensor, nn
from torchvision.ops import batched_nms, box_convert  # type: ignore[import-untyped]
from transformers import DetrForObjectDetection, ResNetConfig

MIN_SCORE = 0.5
MAX_OVERLAP = 0.5


def load(source: str) -> Any:
    """The checkpoint names its ResNet's layers as timm does. Renaming them spares that dependency."""
    layers = {
        r"model\.conv1": "model.embedder.embedder.convolution",
        r"model\.bn1": "model.embedder.embedder.normalization",
    }
    for stage in range(4):
        theirs, ours = rf"layer{stage + 1}\.(\d+)\.", rf"encoder.stages.{stage}.layers.\1."
        for i, (short, kind) in enumerate([("conv", "convolution"), ("bn", "normalization")]):
            layers[rf"{theirs}downsample\.{i}"] = f"{ours}shortcut.{kind}"
            layers |= {f"{theirs}{short}{j + 1}": f"{ours}layer.{j}.{kind}" for j in range(3)}
    backbone = ResNetConfig(out_features=["stage4"])
    return DetrForObjectDetection.from_pretrained(source, backbone_config=backbone, key_mapping=layers)


class Detector(nn.Module):
    def __init__(self, detr: nn.Module) -> None:
        super().__init__()
        self.detr = detr
        self.mean = nn.Buffer(255 * torch.tensor([0.485, 0.456, 0.406]))
        self.deviation = nn.Buffer(255 * torch.tensor([0.229, 0.224, 0.225]))

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        height, width, _ = image.shape
        found = self.detr(((image - self.mean) / self.deviation).permute(2, 0, 1)[None])
        scores, labels = found.logits[0].softmax(1)[:, :-1].max(1)  # The last class is "no object".
        left, top, right, bottom = box_convert(found.pred_boxes[0], "cxcywh", "xyxy").unbind(1)
        boxes = torch.stack([left * width, top * height, right * width, bottom * height], 1)
        kept = batched_nms(boxes, scores, labels, MAX_OVERLAP)
        kept = kept[scores[kept] > MIN_SCORE]
        return boxes[kept], scores[kept], labels[kept]


def main(source: str, folder: str, photo: str) -> None:
    detr = load(source)
    # The optimizer verifies its result on the example, so that should have something to detect.
    example = torch.tensor(numpy.array(Image.open(photo).convert("RGB").reduce(2)))
    any_size = {0: torch.export.Dim.DYNAMIC, 1: torch.export.Dim.DYNAMIC}
    program = torch.export.export(Detector(detr).eval(), (example,), dynamic_shapes=[any_size])
    labels = "\n".join(name for _, name in sorted(detr.config.id2label.items()))
    torch.export.save(program, Path(folder, "detr.pt2"), extra_files={"labels.txt": labels})


if __name__ == "__main__":
    main(*sys.argv[1:])
