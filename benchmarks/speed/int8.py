"""Quantizes an ONNX file with ONNX Runtime's own tools, so that every runtime gets the same integers."""

import importlib
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import torch

from benchmarks.speed.models import Model


def quantize(model: Model, path: Path) -> None:
    tools = importlib.import_module("onnxruntime.quantization")
    if model.int8 == "dynamic":
        tools.quantize_dynamic(path, path)
        return
    names = [given.name for given in importlib.import_module("onnx").load(path).graph.input]
    batches = (
        {name: torch.randn_like(x).numpy() for name, x in zip(names, model.inputs, strict=True)} for _ in range(4)
    )
    reader = SimpleNamespace(get_next=partial(next, batches, None))
    tools.quantize_static(path, path, reader, per_channel=True, activation_type=tools.QuantType.QUInt8)
