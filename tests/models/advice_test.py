"""The remedy in an error fits its cause."""

import re

import numpy as np
import pytest
import torch
from torch import Tensor, nn
from torch.nn import functional

from tests.models.support import program, run, save

WHITTLE = program("WHITTLE")
MATRIX = torch.tensor([[2.0, 1.5, 3.0], [1.25, 4.0, 2.5], [3.5, 2.0, 5.0]])
CLASSES = torch.tensor([0, 2, 1])


class Calls(nn.Module):
    def __init__(self, *functions):
        super().__init__()
        self.functions = functions

    def forward(self, x):
        return [function(x) for function in self.functions]


def optimize(exported, folder, code):
    torch.export.save(exported, folder / "model.pt2")
    return run(WHITTLE, "optimize", folder / "model.pt2", "-o", folder / "model.ptl", code=code).stderr


def test_decomposing_is_advised_until_it_was_tried(tmp_path):
    exported = torch.export.export(Calls(lambda x: functional.triplet_margin_loss(x, x.t(), x + 1)), (MATRIX,))
    assert "run_decompositions()" in optimize(exported, tmp_path, code=1)
    optimize(exported.run_decompositions(), tmp_path, code=0)
    exported = torch.export.export(Calls(torch.special.airy_ai), (MATRIX,))
    message = optimize(exported.run_decompositions(), tmp_path, code=1)
    assert "aten::special_airy_ai" in message and "run_decompositions" not in message


@torch.library.custom_op("tests::doubled", mutates_args=())
def doubled(x: Tensor) -> Tensor:
    return x * 2


doubled.register_fake(torch.empty_like)


def test_decomposing_is_not_advised_for_a_users_operator(tmp_path):
    message = optimize(torch.export.export(Calls(doubled), (MATRIX,)), tmp_path, code=1)
    assert "custom_ops" in message and "run_decompositions" not in message


class TwoInputs(nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = nn.Linear(3, 2)

    def forward(self, ids: Tensor, features: Tensor) -> Tensor:
        return self.layer(features)[ids]


@pytest.mark.parametrize("command", ["run", "trace", "bench", "optimize", "compile"])
def test_a_float64_input_is_named(tmp_path, command):
    model = save(TwoInputs(), tmp_path / "model.ptl")
    np.savez(tmp_path / "in.npz", CLASSES, MATRIX.double())
    flags = [f"--{'inputs' if command == 'run' else 'input_files'}={tmp_path}/in.npz"]
    flags += ["-o", tmp_path / "out.ptl"] if command == "optimize" else []
    message = run(WHITTLE, command, model, *flags, code=1).stderr
    assert re.search(r"input 1 \(features\) is float64\[3, 3\].*float32", message)


class Inverts(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return torch.bitwise_not(x)


def test_a_tool_does_not_advise_another_selection(tmp_path):
    message = run(WHITTLE, "run", save(Inverts(), tmp_path / "model.ptl", (MATRIX,)), code=1).stderr
    assert "float32" in message and "pruned_runtime" not in message


def test_bench_of_a_method_that_is_not_there(tmp_path):
    model = save(Inverts(), tmp_path / "model.ptl")
    assert "no method froward; it has forward" in run(WHITTLE, "bench", model, "--method=froward", code=1).stderr
