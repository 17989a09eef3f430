"""MobileNetV2 and all-MiniLM-L6-v2 after PT2E: PyTorch's answers, with every layer on an integer kernel.

If WHITTLE_EXPORTS names a folder, the exports are kept there and used again.
"""

import os
from pathlib import Path

import pytest
import torch

from tests.optimizer import pt2e
from tests.optimizer.trained import minilm, mobilenet

pytestmark = pytest.mark.filterwarnings("ignore")


def export(make_model, quantizer, path):
    torch.manual_seed(0)
    model, calls, shapes = make_model()
    module = pt2e.quantized(model, quantizer, calls[:4], dynamic_shapes=shapes)
    torch.export.save(torch.export.export(module, calls[0], dynamic_shapes=shapes), path)
    with torch.no_grad():
        torch.save((calls[2:], [module(*call) for call in calls[2:]]), path.with_suffix(".answers"))


@pytest.mark.parametrize(
    ("name", "make_model", "quantizer", "layers"),
    [
        ("mobilenet_static", mobilenet, pt2e.xnnpack_quantizer(is_per_channel=True), 53),
        # The XNNPACK quantizer makes floats of the encoder's indices, and then PyTorch cannot run it.
        ("minilm_static", minilm, pt2e.x86_quantizer(), 36),
        ("minilm_dynamic", minilm, pt2e.x86_quantizer(is_dynamic=True), 36),
    ],
)
def test_model(name, make_model, quantizer, layers, tmp_path):
    path = Path(os.environ.get("WHITTLE_EXPORTS", tmp_path)) / f"{name}.pt2"
    if not path.with_suffix(".answers").exists():
        export(make_model, quantizer, path)
    report, counts = pt2e.optimize(path, tmp_path / "model.ptl")
    error = pt2e.largest_error(tmp_path / "model.ptl", *torch.load(path.with_suffix(".answers")))
    print(report, f"  error against PyTorch: {error:.2g}")
    assert pt2e.integer_layers(counts) == layers
    assert error <= pt2e.INT8_TOLERANCE
