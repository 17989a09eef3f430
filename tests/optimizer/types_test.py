"""Declared ranks, and the types that a .pt2 hands to the graph."""

import re

import pytest
import torch
from torch import nn

from tests.models.support import save
from tests.optimizer.driver import assert_agree, module_of, optimize, run_on_pytorch, run_on_whittle, try_optimize


def network():
    torch.manual_seed(0)
    layers = [layer for _ in range(3) for layer in (nn.Conv1d(4, 4, 1), nn.BatchNorm1d(4), nn.ReLU())]
    for norm in layers[1::3]:
        norm.running_mean.normal_()
        norm.running_var.uniform_(0.5, 2)
    return nn.Sequential(*layers).eval()


def graph_of(model, output, *flags):
    done = try_optimize(model, output, "--print_graph", *flags)
    assert done.returncode == 0, done.stderr
    return done.stdout[done.stdout.index("method forward") : done.stdout.index("  return ")]


def test_a_declared_rank_leaves_one_copy_of_the_method(tmp_path):
    net, image = network(), torch.randn(2, 4, 4)
    model, output = save(net, tmp_path / "net.ptl", (image,)), tmp_path / "out.ptl"
    assert len(re.findall(r"::\w*conv", graph_of(model, output))) == 6
    assert len(re.findall(r"::\w*conv", graph_of(model, output, "--input_ranks=3"))) == 3

    calls = [(image,), (torch.randn(5, 4, 9),), (image[0],)]
    *fitting, unbatched = run_on_whittle(output, calls)
    assert_agree(fitting, run_on_pytorch(net, calls[:2]), "with a declared rank")
    assert "input 0 of forward must have the rank 3, as input_ranks declared" in unbatched.error


@pytest.mark.parametrize(("ranks", "cause"), [("2", "an example has the rank 3"), ("3;1", "has no input 1")])
def test_a_rank_that_does_not_fit_writes_nothing(tmp_path, ranks, cause):
    model = save(network(), tmp_path / "net.ptl", (torch.randn(2, 4, 4),))
    done = try_optimize(model, tmp_path / "out.ptl", f"--input_ranks={ranks}")
    assert done.returncode == 1 and cause in done.stderr and "switch" not in done.stderr
    assert not (tmp_path / "out.ptl").exists()


def export(model, path, example, **options):
    torch.export.save(torch.export.export(model, (example,), **options), path)
    return path


def test_an_exports_shapes_reach_the_graph(tmp_path):
    model = module_of(lambda self, x: x.unfold(1, 3, 2).sum(-1).long())
    graph = graph_of(export(model, tmp_path / "net.pt2", torch.ones(5, 9)), tmp_path / "out.ptl")
    assert ": float32[5, 4, 3] = aten::unfold" in graph and ": int64[5, 4] = aten::to" in graph


def test_a_dynamic_size_keeps_its_symbol(tmp_path):
    model = nn.Sequential(nn.Linear(9, 4), nn.Sigmoid(), nn.Linear(4, 2))
    path = export(model, tmp_path / "net.pt2", torch.ones(5, 9), dynamic_shapes=({0: torch.export.Dim("batch")},))
    graph = graph_of(path, tmp_path / "out.ptl", "--portable")
    assert ": float32[s0, 4] = aten::sigmoid" in graph and ": float32[s0, 2] = aten::linear" in graph


def test_a_rank_that_a_batch_of_one_changes_is_not_trusted(tmp_path):
    """Without its batch, the layer gives [channels, length], and the norm then works along the length."""
    torch.manual_seed(0)
    norm = nn.BatchNorm1d(4)
    norm.running_mean.normal_()
    model = module_of(lambda self, x: self.norm(self.conv(x.squeeze())), conv=nn.Conv1d(4, 4, 1), norm=norm).eval()
    program = torch.export.export(model, (torch.randn(3, 4, 4),), dynamic_shapes=({0: torch.export.Dim.AUTO},))
    torch.export.save(program, tmp_path / "net.pt2")
    calls = [(torch.randn(3, 4, 4),), (torch.randn(1, 4, 4),)]
    output = optimize(tmp_path / "net.pt2", tmp_path / "out.ptl")
    assert_agree(run_on_whittle(output, calls), run_on_pytorch(program.module(), calls), "squeezed")


def test_strict_lets_a_norm_stay_before_a_step(tmp_path):
    model = module_of(lambda self, x: self.net(x).floor(), net=network()).eval()
    done = try_optimize(export(model, tmp_path / "net.pt2", torch.ones(2, 4, 4)), tmp_path / "out.ptl", "--strict")
    assert done.returncode == 0 and "reaches a step" in done.stdout, done.stderr
