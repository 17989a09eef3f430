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
aten = torch.ops.aten

# A call of each operator in compiler/import/pt2/missing_operators.cc.
DECOMPOSABLE = {
    "_chunk_cat": lambda x: torch._chunk_cat([x, x], 0, 3),
    "_unsafe_masked_index": lambda x: aten._unsafe_masked_index(x, x > 2, [CLASSES], 0),
    "cosine_embedding_loss": lambda x: functional.cosine_embedding_loss(x, x.t(), torch.ones(3)),
    "cumulative_trapezoid": torch.cumulative_trapezoid,
    "gradient": lambda x: torch.gradient(x)[0],
    "hinge_embedding_loss": lambda x: functional.hinge_embedding_loss(x, torch.ones(3, 3)),
    "isreal": torch.isreal,
    "linalg_tensorinv": lambda x: torch.linalg.tensorinv(x, 1),
    "linalg_tensorsolve": lambda x: torch.linalg.tensorsolve(x, x[0]),
    "linalg_vander": torch.linalg.vander,
    "margin_ranking_loss": lambda x: functional.margin_ranking_loss(x[0], x[1], torch.ones(3)),
    "multi_margin_loss": lambda x: functional.multi_margin_loss(x, CLASSES),
    "multilabel_margin_loss": lambda x: functional.multilabel_margin_loss(x[0], CLASSES - 1),
    "mvlgamma": lambda x: torch.mvlgamma(x, 2),
    "norm_except_dim": torch.norm_except_dim,
    "poisson_nll_loss": lambda x: functional.poisson_nll_loss(x, x),
    "special_multigammaln": lambda x: torch.special.multigammaln(x, 2),
    "trapezoid": torch.trapezoid,
    "trapz": torch.trapz,
    "triplet_margin_loss": lambda x: functional.triplet_margin_loss(x, x.t(), x + 1),
    "vander": lambda x: torch.vander(x[0]),
}


class Calls(nn.Module):
    def __init__(self, *functions):
        super().__init__()
        self.functions = functions

    def forward(self, x):
        return [function(x) for function in self.functions]


def optimize(exported, folder, code):
    torch.export.save(exported, folder / "model.pt2")
    return run(WHITTLE, "optimize", folder / "model.pt2", "-o", folder / "model.ptl", code=code).stderr


def test_decomposing_is_advised_where_it_helps(tmp_path):
    exported = torch.export.export(Calls(*DECOMPOSABLE.values()), (MATRIX,))
    lacked, advice = optimize(exported, tmp_path, code=1).split(";")
    assert "run_decompositions()" in advice and re.findall(r"aten::\w+", advice) == re.findall(r"aten::\w+", lacked)
    optimize(exported.run_decompositions(), tmp_path, code=0)


def test_decomposing_is_not_advised_where_it_does_not(tmp_path):
    exported = torch.export.export(Calls(torch.special.airy_ai, torch.linalg.svdvals, torch.trapezoid), (MATRIX,))
    assert "which replaces aten::trapezoid.dx; export the model without the others" in optimize(exported, tmp_path, 1)
    message = optimize(exported.run_decompositions(), tmp_path, code=1)
    assert "aten::special_airy_ai" in message and "run_decompositions" not in message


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
