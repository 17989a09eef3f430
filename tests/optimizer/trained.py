"""Networks with trained weights, and real inputs for them."""

import os
from pathlib import Path

import safetensors.torch
import torch
import torchvision
import transformers
from PIL import Image
from torch import nn
from torchvision import transforms

MOBILENET = Path(os.environ["MOBILENET_CONFIG"]).parent  # timm's has torchvision's layers, under other names.
RESNET = Path(os.environ["RESNET_CONFIG"]).parent
PHOTOS = Path(os.environ["PHOTO"]).parent
MINILM = Path(os.environ["MINILM_CONFIG"]).parent
SENTENCES = [
    "A small runtime starts quickly and leaves room for the model.",
    "The train to the coast leaves at seven, if the snow has been cleared by then.",
    "Integers take a quarter of the space.",
    "She planted beans along the wall, and by July they had reached the roof.",
    "Who won the match last night?",
    "Quantization trades a little accuracy for speed.",
]


def crops(photos):
    view = transforms.Compose(
        [
            transforms.RandomResizedCrop(224, scale=(0.3, 1)),
            transforms.ToTensor(),
            transforms.Normalize((0.485, 0.456, 0.406), (0.229, 0.224, 0.225)),
        ]
    )
    return [(view(Image.open(PHOTOS / photo).convert("RGB"))[None],) for photo in photos]


def resnet():
    model = torchvision.models.resnet18()
    model.load_state_dict(safetensors.torch.load_file(RESNET / "model.safetensors"))
    return model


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
    return model, crops(["coffee.png"] * 12), None


class Embedder(nn.Module):
    def __init__(self):
        super().__init__()
        self.encoder = transformers.AutoModel.from_pretrained(MINILM, add_pooling_layer=False)

    def forward(self, tokens, mask):
        states = self.encoder(input_ids=tokens, attention_mask=mask).last_hidden_state
        return nn.functional.normalize((states * mask[..., None]).sum(1), dim=-1)


def minilm(sentences=SENTENCES):
    tokenizer = transformers.AutoTokenizer.from_pretrained(MINILM)
    encoded = [tokenizer(sentence, return_tensors="pt") for sentence in sentences]
    length = {1: torch.export.Dim("length", min=2, max=256)}
    return Embedder(), [(e.input_ids, e.attention_mask) for e in encoded], (length, length)
