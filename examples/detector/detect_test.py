"""The program gives the boxes of transformers' own pre- and postprocessing, followed by torchvision's NMS."""

import os
import subprocess
from pathlib import Path

import pytest
import torch
from PIL import Image
from torchvision.ops import batched_nms
from transformers import DetrImageProcessor

from examples.detector.export import MAX_OVERLAP, MIN_SCORE, load

HERE = Path("examples/detector")
SOURCE = str(Path(os.environ["PRETRAINED_CONFIG"]).parent)
COMMAND = [HERE / "detect", HERE / "detr.ptl"]


@torch.no_grad()
def on_pytorch(image):
    detr, processor = load(SOURCE), DetrImageProcessor.from_pretrained(SOURCE, do_resize=False)
    outputs = detr(**processor(image, return_tensors="pt"))
    (found,) = processor.post_process_object_detection(outputs, MIN_SCORE, [(image.height, image.width)])
    kept = batched_nms(found["boxes"], found["scores"], found["labels"], MAX_OVERLAP)
    names = [detr.config.id2label[label] for label in found["labels"][kept].tolist()]
    return found["boxes"][kept], found["scores"][kept], names, len(found["boxes"]) - len(kept)


@pytest.mark.parametrize(
    ("part", "overlaps"), [((0, 0, 600, 400), 0), ((130, 0, 461, 397), 0), ((300, 100, 600, 400), 1)]
)
def test_boxes(part, overlaps, tmp_path):
    image = Image.open(os.environ["PHOTO"]).crop(part)
    image.save(tmp_path / "image.ppm")
    lines = subprocess.check_output([*COMMAND, tmp_path / "image.ppm"], text=True).splitlines()
    rows = [line.split(maxsplit=5) for line in lines]
    numbers = torch.tensor([[float(number) for number in row[:5]] for row in rows])
    boxes, scores, names, suppressed = on_pytorch(image)
    assert suppressed == overlaps
    assert [row[5] for row in rows] == names and {"cup", "spoon"} <= set(names)
    torch.testing.assert_close(numbers[:, :4], boxes, rtol=0, atol=0.05)
    torch.testing.assert_close(numbers[:, 4], scores, rtol=0, atol=1e-3)


def test_a_blank_image_has_no_boxes(tmp_path):
    Image.new("RGB", (64, 40), "white").save(tmp_path / "image.ppm")
    assert subprocess.check_output([*COMMAND, tmp_path / "image.ppm"]) == b""


def test_another_format_is_refused():
    done = subprocess.run([*COMMAND, os.environ["PHOTO"]], capture_output=True, text=True)
    assert done.returncode == 1 and "P6" in done.stderr
