"""Quantizes an ONNX file with ONNX Runtime's own tools, so that every runtime gets the same integers."""

import importlib
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np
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


def answer(model: Model, path: Path) -> tuple[np.ndarray, float]:
    """ONNX Runtime's answer and a tolerance. Ties round either way, so it differs from itself without its optimizer."""
    ort, answers = importlib.import_module("onnxruntime"), []
    for level in (ort.GraphOptimizationLevel.ORT_ENABLE_ALL, ort.GraphOptimizationLevel.ORT_DISABLE_ALL):
        options = ort.SessionOptions()
        options.graph_optimization_level = level
        session = ort.InferenceSession(path, options)
        feed = {given.name: x.numpy() for given, x in zip(session.get_inputs(), model.inputs, strict=True)}
        answers.append(session.run(None, feed)[0])
    return answers[0], max(5e-2 * np.abs(answers[0]).max(), 2 * np.abs(answers[0] - answers[1]).max())
