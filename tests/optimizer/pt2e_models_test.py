"""MobileNetV2 and all-MiniLM-L6-v2 after PT2E: PyTorch's answers, with every layer on an integer kernel.

If WHITTLE_EXPORTS names a folder, the exports are kept there and used again.
"""

import os
from pathlib import Path

import pytest
import safetensors.torch
import torch
import torchvision
import transformers
from PIL import Image
from torch import nn
from torchvision import transforms

from tests.optimizer import pt2e

pytestmark = pytest.mark.filterwarnings("ignore")
MOBILENET = Path(os.environ["MOBILENET_CONFIG"]).parent  # timm's has torchvision's layers, under other names.
PHOTO = os.environ["PHOTO"]
MINILM = Path(os.environ["MINILM_CONFIG"]).parent
SENTENCES = [
    "A small runtime starts quickly and leaves room for the model.",
    "The train to the coast leaves at seven, if the snow has been cleared by then.",
    "Integers take a quarter of the space.",
    "She planted beans along the wall, and by July they had reached the roof.",
    "Who won the match last night?",
    "Quantization trades a little accuracy for speed.",
]


def mobilenet():
    """With trained weights: a random network turns any rounding into a large difference, in PyTorch itself too."""
    model = torchvision.models.mobilenet_v2()
    trained = safetensors.torch.load_file(MOBILENET / "model.safetensors")
    stem, blocks = ["conv_stem", "bn1"], ["blocks.0.0." + part for part in ("conv_dw", "bn1", "conv_pw", "bn2")]
    for stage, count in enumerate((2, 3, 4, 3, 3, 1), 1):
        parts = "conv_pw", "bn1", "conv_dw", "bn2", "conv_pwl", "bn3"
        blocks += [f"blocks.{stage}.{i}.{part}" for i in range(count) for part in parts]
    layers = [layer for layer in model.modules() if isinstance(layer, nn.Conv2d | nn.BatchNorm2d | nn.Linear)]
    for layer, name in zip(layers, [*stem, *blocks, "conv_head", "bn2", "classifier"], strict=True):
        layer.load_state_dict({key: trained[f"{name}.{key}"] for key in layer.state_dict()})
    view = transforms.Compose(
        [
            transforms.RandomResizedCrop(224, scale=(0.3, 1)),
            transforms.ToTensor(),
            transforms.Normalize((0.485, 0.456, 0.406), (0.229, 0.224, 0.225)),
        ]
    )
    return model, [(view(Image.open(PHOTO))[None],) for _ in range(12)], None


class Embedder(nn.Module):
    def __init__(self):
        super().__init__()
        self.encoder = transformers.AutoModel.from_pretrained(MINILM, add_pooling_layer=False)

    def forward(self, tokens, mask):
        states = self.encoder(input_ids=tokens, attention_mask=mask).last_hidden_state
        return nn.functional.normalize((states * mask[..., None]).sum(1), dim=-1)


def minilm():
    tokenizer = transformers.AutoTokenizer.from_pretrained(MINILM)
    encoded = [tokenizer(sentence, return_tensors="pt") for sentence in SENTENCES]
    length = {1: torch.export.Dim("length", min=2, max=256)}
    return Embedder(), [(e.input_ids, e.attention_mask) for e in encoded], (length, length)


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
