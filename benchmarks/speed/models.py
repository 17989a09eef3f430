"""The models that the benchmark runs."""

import importlib
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import torch


class Model(NamedTuple):
    module: torch.nn.Module
    inputs: tuple[torch.Tensor, ...]
    traced: bool = False  # TorchScript cannot compile it.


def image_model(name: str) -> Model:
    torchvision = importlib.import_module("torchvision")
    return Model(torchvision.models.get_model(name), (torch.randn(1, 3, 224, 224),))


def trained_resnet18() -> Model:
    model = image_model("resnet18")
    path = importlib.import_module("huggingface_hub").hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors")
    model.module.load_state_dict(importlib.import_module("safetensors.torch").load_file(path))
    return model


class SentenceEncoder(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        loader = importlib.import_module("transformers").AutoModel
        self.bert = loader.from_pretrained("sentence-transformers/all-MiniLM-L6-v2", attn_implementation="eager")

    def forward(self, tokens: torch.Tensor) -> Any:
        return self.bert(tokens, return_dict=False)[0].mean(1)


BUILT_IN: dict[str, Callable[[], Model]] = {
    "mobilenet_v3_small": partial(image_model, "mobilenet_v3_small"),
    "mobilenet_v2": partial(image_model, "mobilenet_v2"),
    "resnet18": trained_resnet18,
    "minilm": lambda: Model(SentenceEncoder(), (torch.randint(1000, 20000, (1, 64)),), traced=True),
}


def find(name: str, zoo: Path | None) -> Model:
    """A zoo is a Python file whose dict ZOO has, by name, objects with model() and inputs(0)."""
    torch.manual_seed(0)
    specs = {}
    if zoo:
        sys.path.append(str(zoo.parent))
        specs = importlib.import_module(zoo.stem).ZOO
    # Trained weights come before the zoo's random ones.
    if name in specs and BUILT_IN.get(name) is not trained_resnet18:
        model = Model(specs[name].model(), specs[name].inputs(0))
    elif name in BUILT_IN:
        model = BUILT_IN[name]()
    else:
        raise SystemExit(f"there is no model {name}; there are {', '.join(sorted({*BUILT_IN, *specs}))}")
    model.module.eval()
    return model
