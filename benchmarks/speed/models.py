"""The models that the benchmark runs."""

import importlib
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import torch

from benchmarks.speed import networks


class Model(NamedTuple):
    module: torch.nn.Module
    inputs: tuple[torch.Tensor, ...]
    int8: str = ""  # "static" or "dynamic".


def image_model(name: str) -> Model:
    torchvision = importlib.import_module("torchvision")
    module = torchvision.models.get_model(name)
    # Without real statistics, a random network's activations fade to 0.
    for layer in module.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = None
    with torch.no_grad():
        module(torch.randn(4, 3, 224, 224))
    return Model(module, (torch.randn(1, 3, 224, 224),))


def trained_weights(repository: str) -> Any:
    path = importlib.import_module("huggingface_hub").hf_hub_download(repository, "model.safetensors")
    return importlib.import_module("safetensors.torch").load_file(path)


def trained_resnet18() -> Model:
    model = image_model("resnet18")
    model.module.load_state_dict(trained_weights("timm/resnet18.a1_in1k"))
    return model


def trained_mobilenet_v2() -> Model:
    """timm has the same layers as torchvision, in the same order, under other names."""
    model, weights = image_model("mobilenet_v2"), trained_weights("timm/mobilenetv2_100.ra_in1k")
    blocks = sorted({".".join(name.split(".")[:3]) for name in weights if name.startswith("blocks.")})
    inner = ["conv_pw", "bn1", "conv_dw", "bn2", "conv_pwl", "bn3"]
    layers = ["conv_stem", "bn1", *(f"{blocks[0]}.{name}" for name in ("conv_dw", "bn1", "conv_pw", "bn2"))]
    layers += [*(f"{block}.{name}" for block in blocks[1:] for name in inner), "conv_head", "bn2", "classifier"]
    own = [layer for layer in model.module.modules() if hasattr(layer, "weight")]
    for layer, name in zip(own, layers, strict=True):
        layer.load_state_dict({key: weights[f"{name}.{key}"] for key in layer.state_dict()})
    return model


class SentenceEncoder(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        loader = importlib.import_module("transformers").AutoModel
        self.bert = loader.from_pretrained("sentence-transformers/all-MiniLM-L6-v2", attn_implementation="eager")

    def forward(self, tokens: torch.Tensor) -> Any:
        return self.bert(tokens, return_dict=False)[0].mean(1)


def sentence_encoder() -> Model:
    return Model(SentenceEncoder(), (torch.randint(1000, 20000, (1, 64)),))


MODELS: dict[str, Callable[[], Model]] = {
    "recommender": lambda: Model(networks.Recommender(), (torch.randn(1, 24), torch.randint(0, 1000, (1, 6)))),
    "keyword": lambda: Model(networks.KeywordSpotter(), (torch.randn(1, 40, 101),)),
    "encoder": lambda: Model(networks.TextEncoder(), (torch.randint(0, 2000, (1, 128)),)),
    "mobilenet_v3_small": partial(image_model, "mobilenet_v3_small"),
    "mobilenet_v2": trained_mobilenet_v2,
    "efficientnet_b0": partial(image_model, "efficientnet_b0"),
    "resnet18": trained_resnet18,
    "minilm": sentence_encoder,
    "mobilenet_v2_int8": lambda: trained_mobilenet_v2()._replace(int8="static"),
    "resnet18_int8": lambda: trained_resnet18()._replace(int8="static"),
    "minilm_int8": lambda: sentence_encoder()._replace(int8="dynamic"),
}


def make(name: str) -> Model:
    torch.manual_seed(0)
    model = MODELS[name]()
    model.module.eval()
    return model
