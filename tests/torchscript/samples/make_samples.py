"""Writes the samples of the PyTorch that runs it, each with an input and its answers.  Usage: make_samples.py FOLDER

It was run with 1.1.0 (conda-forge's pytorch-cpu), 1.3.1 (PyPI) and 1.10.2 (tools/setup/conda_env.sh caffe2).
"""

# These versions need an old Python.
# ruff: noqa: UP006, UP035

import sys
from typing import Dict, List

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

VERSION = tuple(map(int, torch.__version__.split(".")[:2]))


@torch.jit.script
class Total:
    def __init__(self, start):
        self.value = start

    def add(self, x):
        self.value = self.value + x
        return self.value


class Scripted(torch.jit.ScriptModule):
    def __init__(self):
        super().__init__()
        self.conv, self.norm, self.linear = nn.Conv2d(2, 3, 3), nn.BatchNorm2d(3), nn.Linear(3, 2, bias=False)
        self.lstm = nn.LSTM(2, 2)
        self.shifts = torch.jit.Attribute({"a": torch.ones(2)}, Dict[str, Tensor])
        self.steps = torch.jit.Attribute([1, 2], List[int])

    @torch.jit.script_method
    def forward(self, x):
        x = functional.interpolate(functional.relu(self.norm(self.conv(x))), scale_factor=2.0)
        y = self.linear(functional.adaptive_avg_pool2d(functional.dropout(x, 0.5, self.training), [1, 1]).flatten(1))
        total, i = Total(self.shifts["a"]), 0
        while i < x.shape[1]:
            y = total.add(y) if bool(y.sum() > 0) else y + self.steps[i % 2]
            i += 1
        return self.lstm(y.unsqueeze(0))[0], (y * 10).long() / 3


class Traced(nn.Module):
    def __init__(self):
        super().__init__()
        self.features = nn.Sequential(nn.Conv2d(2, 3, 3), nn.BatchNorm2d(3), nn.ReLU6(True), nn.MaxPool2d(2))
        self.linear = nn.Linear(12, 4)

    def forward(self, x):
        x = functional.interpolate(self.features(x), size=(4, 4), mode="bilinear", align_corners=False)
        x = functional.avg_pool2d(x, 2)
        y = self.linear(x.view(x.size(0), -1)) / 2 + torch.zeros(4)
        return functional.softmax(torch.cat([y[:, 1:], y.float().mean(1, keepdim=True)], 1), 1)


def quantized(x):
    torch.backends.quantized.engine = "qnnpack"
    layers = nn.Conv2d(2, 3, 3), nn.ReLU(), nn.Linear(4, 2)
    model = nn.Sequential(torch.quantization.QuantStub(), *layers, torch.quantization.DeQuantStub()).eval()
    model.qconfig = torch.quantization.default_qconfig
    torch.quantization.prepare(model, inplace=True)
    model(x)
    torch.quantization.convert(model, inplace=True)
    return torch.jit.script(model)


def main(folder):
    torch.manual_seed(0)
    x = torch.randn(1, 2, 6, 6)
    models = {"scripted": Scripted().eval(), "traced": torch.jit.trace(Traced().eval(), x)}
    if VERSION >= (1, 3):
        models["quantized"] = quantized(x)
    for name, model in models.items():
        path = f"{folder}/torch_{VERSION[0]}_{VERSION[1]}_{name}"
        model.save(path + ".pt")
        with torch.no_grad():  # With gradients, PyTorch 1.1 applies dropout even in eval mode.
            answers = torch.jit.load(path + ".pt")(x)
        answers = answers if isinstance(answers, tuple) else (answers,)
        np.savez(path + ".npz", *[tensor.detach().numpy() for tensor in (x, *answers)])


if __name__ == "__main__":
    main(sys.argv[1])
