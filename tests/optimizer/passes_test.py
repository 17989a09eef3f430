"""What each pass does and refuses to do, with eager PyTorch as the reference."""

import re
import subprocess

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional

from tests.optimizer.driver import (
    OPTIMIZER,
    assert_agree,
    module_of,
    optimize_and_count,
    run_on_lite_interpreter,
    run_on_pytorch,
    run_on_whittle,
    try_optimize,
)


def unsettled(norm):
    """Gives a batch norm statistics that folding must not lose."""
    for tensor in (norm.running_mean, norm.weight, norm.bias):
        if tensor is not None:
            tensor.data.normal_()
    norm.running_var.uniform_(0.1, 2)
    return norm


class Optimised:
    """Optimises a model, and checks it on each shape, with the runtime that the first selects."""

    def __init__(self, folder, model, shapes, *flags, trace=False):
        calls = [(torch.randn(shape),) for shape in shapes]
        scripted = torch.jit.trace(model.eval(), calls[0]) if trace else torch.jit.script(model.eval())
        self.original, self.file = folder / "original.ptl", folder / "optimised.ptl"
        scripted._save_for_lite_interpreter(str(self.original))
        self.dims = "--input_dims=" + ",".join(map(str, shapes[0]))
        self.report, self.counts = optimize_and_count(self.original, self.file, self.dims, *flags)
        self.calls, self.expected = calls, run_on_pytorch(model, calls)
        if not any(flag.startswith("--weights") for flag in flags):
            assert_agree(run_on_whittle(self.file, calls), self.expected, "optimised")


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)


IMAGES = [(2, 4, 6, 7), (1, 4, 9, 5)]
LAYERS = {
    "conv1d": (lambda bias: nn.Conv1d(4, 6, 3, bias=bias), nn.BatchNorm1d, [(2, 4, 7), (1, 4, 9)]),
    "conv2d": (lambda bias: nn.Conv2d(4, 6, 3, bias=bias), nn.BatchNorm2d, IMAGES),
    "grouped": (lambda bias: nn.Conv2d(4, 6, 3, groups=2, bias=bias), nn.BatchNorm2d, IMAGES),
    "transposed": (lambda bias: nn.ConvTranspose2d(4, 6, 3, 2, groups=2, bias=bias), nn.BatchNorm2d, IMAGES),
}


@pytest.mark.parametrize("trace", [False, True], ids=["scripted", "traced"])
@pytest.mark.parametrize("bias", [False, True], ids=["no bias", "bias"])
@pytest.mark.parametrize("name", LAYERS)
def test_a_folded_batch_norm_keeps_its_shift_and_epsilon(name, bias, trace, tmp_path):
    layer, norm, shapes = LAYERS[name]
    model = nn.Sequential(layer(bias), unsettled(norm(6, eps=0.3)))
    counts = Optimised(tmp_path, model, shapes, trace=trace).counts
    assert counts["aten::batch_norm"] == 0


def test_a_batch_norm_folds_into_a_linear_layer_of_rows(tmp_path):
    def forward(self, x):
        return self.norm(self.linear(x.flatten(1)))

    model = module_of(forward, linear=nn.Linear(6, 5, bias=False), norm=unsettled(nn.BatchNorm1d(5)))
    assert Optimised(tmp_path, model, [(4, 6), (3, 2, 3)], "--strict").counts["aten::batch_norm"] == 0


def test_a_batch_norm_over_another_dimension_stays_right(tmp_path):
    model = nn.Sequential(nn.Linear(5, 5), unsettled(nn.BatchNorm1d(5)))
    assert "verified on 3 runs" in Optimised(tmp_path, model, [(4, 5), (2, 5, 5)]).report


def test_an_input_without_a_batch_takes_the_slow_path_once_tested(tmp_path):
    def forward(self, x):
        x = self.first(self.conv(x)).relu()
        return self.second(self.wide(x)) + x

    norms = {name: unsettled(nn.BatchNorm1d(6)) for name in ("first", "second")}
    model = module_of(forward, conv=nn.Conv1d(4, 6, 1), wide=nn.Conv1d(6, 6, 1, bias=False), **norms)
    counts = Optimised(tmp_path, model, [(2, 4, 9), (4, 6)], "--strict").counts
    assert counts["whittle::packed_conv.add"] == 1 and counts["aten::conv1d"] == 0


def read_twice():
    def forward(self, x):
        y = self.conv(x)
        return self.first(y) + y, self.second(self.conv(x * 2))

    norms = {name: unsettled(nn.BatchNorm2d(4)) for name in ("first", "second")}
    return module_of(forward, conv=nn.Conv2d(4, 4, 1), **norms)


def test_another_reader_stops_a_fusion_and_a_shared_weight_is_copied(tmp_path):
    result = Optimised(tmp_path, read_twice(), IMAGES)
    assert result.counts["aten::batch_norm"] == 1
    assert re.search("fuse_bn skipped .*: its input has another reader", result.report)
    strict = try_optimize(result.original, tmp_path / "strict.ptl", result.dims, "--strict")
    assert strict.returncode == 1 and "1 is left: its input has another reader" in strict.stderr
    assert not (tmp_path / "strict.ptl").exists()


def test_a_write_through_a_view_stops_a_fusion(tmp_path):
    def forward(self, x):
        y = self.conv(x)
        y[:, 0].sub_(3)
        return y.relu()

    assert Optimised(tmp_path, module_of(forward, conv=nn.Conv2d(4, 4, 1)), IMAGES).counts["aten::relu"] == 1


class Residual(nn.Module):
    """Work for every pass."""

    def __init__(self, width=32):
        super().__init__()
        self.stem = nn.Sequential(nn.Conv2d(4, width, 3, padding=1), unsettled(nn.BatchNorm2d(width)), nn.ReLU6())
        self.wide = nn.Conv2d(width, width, 3, padding=1)
        self.deep = nn.Conv2d(width, width, 3, padding=1, groups=width)
        self.scale, self.shift = nn.Parameter(torch.randn(width, 1, 1)), nn.Parameter(torch.randn(width, 1, 1))
        self.dropout, self.head = nn.Dropout(), nn.Linear(4 * width, 20)

    def forward(self, x):
        x = self.stem(x)
        y = self.wide(self.deep(x) * self.scale + self.shift)
        y += x
        y = functional.adaptive_avg_pool2d(functional.max_pool2d(y.relu_(), 2), [2, 2])
        return self.head(self.dropout(y.view(y.size(0), -1)))


def test_a_residual_network_becomes_packed_layers(tmp_path):
    result = Optimised(tmp_path, Residual(), IMAGES)
    for name in ("packed_conv", "depthwise_conv", "winograd_conv.add", "packed_linear"):
        assert result.counts[f"whittle::{name}"] >= 1
    for name in ("batch_norm", "conv2d", "linear", "mul", "relu_", "dropout", "view"):
        assert result.counts[f"aten::{name}"] == 0
    assert re.search(
        rf"file size in bytes +{result.original.stat().st_size} +{result.file.stat().st_size}", result.report
    )


@pytest.mark.parametrize("shapes", [[(1, 4, 9, 8), (1, 4, 2, 2)], [(2, 4, 9, 8)]])
def test_a_squeeze_and_excitation_block_becomes_packed_layers(shapes, tmp_path):
    def forward(self, x):
        y = functional.silu(self.deep(functional.hardswish(self.expand(x))))
        gate = self.excite(functional.gelu(self.squeeze(functional.adaptive_avg_pool2d(y, [1, 1])))).sigmoid()
        return self.grouped(self.project(gate * y) + x)

    layers = {
        "expand": nn.Conv2d(4, 24, 1),
        "deep": nn.Conv2d(24, 24, 5, padding=2, groups=24),
        "squeeze": nn.Conv2d(24, 6, 1),
        "excite": nn.Conv2d(6, 24, 1),
        "project": nn.Conv2d(24, 4, 1),
        "grouped": nn.Conv2d(4, 16, 3, padding=1, groups=4),
    }
    counts = Optimised(tmp_path, module_of(forward, **layers), shapes).counts
    assert counts["whittle::packed_conv.activated"] == 3
    assert counts["whittle::depthwise_conv.activated"] == counts["whittle::packed_conv.gated"] == 1
    assert not any(counts[f"aten::{name}"] for name in ("silu", "hardswish", "gelu", "sigmoid", "mul.Tensor", "conv2d"))


@pytest.mark.parametrize(("dim", "is_fused"), [(-3, True), (2, False)])
def test_convolutions_write_a_concatenation_in_place(dim, is_fused, tmp_path):
    def forward(self, x):
        wide, narrow = self.wide(x).relu(), self.narrow(x)
        return torch.cat([narrow, self.other(x), wide], self.dim)

    layers = {"wide": nn.Conv2d(32, 32, 3, padding=1), "narrow": nn.Conv2d(32, 32, 1), "other": nn.Conv2d(32, 32, 1)}
    model = module_of(forward, **layers)
    model.dim = dim
    counts = Optimised(tmp_path, model, [(2, 32, 9, 8), (32, 3, 3)]).counts
    assert counts["whittle::winograd_conv.first"] == is_fused and counts["whittle::packed_conv.next"] == 2 * is_fused
    assert counts["aten::cat"] == (not is_fused)


HELP = subprocess.run([OPTIMIZER, "--help"], capture_output=True, text=True, check=True).stdout
PASSES = re.findall(r"^ +--(\w+)", HELP[HELP.index("Passes (") : HELP.index("[Option Group: The model]")], re.MULTILINE)
assert "fuse_bn" in PASSES


@pytest.mark.parametrize("flag", ["--portable", *(f"--{name}=false" for name in PASSES)])
def test_the_pruned_runtime_runs_the_result_of_every_setting(flag, tmp_path):
    result = Optimised(tmp_path, Residual(), IMAGES, flag)
    if flag == "--portable":
        assert_agree(run_on_lite_interpreter(result.file, result.calls), result.expected, "on PyTorch")


@pytest.mark.parametrize(("narrow", "share", "error"), [("float16", 0.55, 2e-3), ("int8", 0.35, 3e-2)])
def test_narrow_weights_are_smaller_and_close(narrow, share, error, tmp_path):
    model = Residual(64)
    wide = Optimised(tmp_path, model, IMAGES).file.stat().st_size
    result = Optimised(tmp_path, model, IMAGES, f"--weights={narrow}")
    assert result.file.stat().st_size < share * wide
    assert re.search(r"saves \d+ bytes\n.*largest error", result.report)
    for got, want in zip(run_on_whittle(result.file, result.calls), result.expected, strict=True):
        assert not got.error and not got.unselected
        assert (got.result - want.result).abs().max() < error * want.result.abs().max()
    exacting = try_optimize(
        result.original, tmp_path / "no.ptl", result.dims, f"--weights={narrow}", "--tolerance=1e-7"
    )
    assert exacting.returncode == 1 and "raise the tolerance" in exacting.stderr and not (tmp_path / "no.ptl").exists()


def test_a_result_that_underflows_is_named_as_the_cause(tmp_path):
    conv = nn.Conv2d(4, 4, 3, bias=False)
    conv.weight.data *= 1e-43
    model = nn.Sequential(conv, nn.BatchNorm2d(4, eps=3.0)).eval()
    torch.export.save(torch.export.export(model, (torch.randn(IMAGES[0]),)), tmp_path / "model.pt2")
    done = try_optimize(tmp_path / "model.pt2", tmp_path / "out.ptl")
    assert done.returncode == 1 and "has only subnormal values" in done.stderr


def test_without_inputs_it_says_that_it_cannot_verify(tmp_path):
    original = Optimised(tmp_path, read_twice(), IMAGES).original
    assert "not verified, as there is no input" in try_optimize(original, tmp_path / "blind.ptl").stdout


def writes_through_a_flat_view(self, x):
    y = self.conv(x)
    y.flatten().add_(1)
    return y


def asks_for_strides(self, x):
    return self.conv(x).as_strided([3, 2], [2, 1])


@pytest.mark.parametrize("forward", [writes_through_a_flat_view, asks_for_strides])
def test_a_model_that_can_tell_strides_keeps_pytorchs(forward, tmp_path):
    result = Optimised(tmp_path, module_of(forward, conv=nn.Conv2d(4, 4, 1)), IMAGES)
    assert result.counts["aten::conv2d"] == 1 and "can tell its tensors' strides" in result.report


def test_a_tied_weight_is_stored_once(tmp_path):
    def forward(self, x):
        return functional.linear(self.table((x > 0).long()), self.table.weight)

    result = Optimised(tmp_path, module_of(forward, table=nn.Embedding(400, 64)), [(3,), (2, 2)])
    assert result.file.stat().st_size < 1.1 * 400 * 64 * 4


def test_a_redrawn_input_on_which_the_original_is_unstable_is_set_aside(tmp_path):
    def forward(self, x):
        y = self.norm(self.conv(x))
        return (y * (1 + 1e6 * (x.min() < 0))).sin()

    model = module_of(forward, conv=nn.Conv2d(4, 4, 3), norm=unsettled(nn.BatchNorm2d(4)))
    torch.jit.script(model.eval())._save_for_lite_interpreter(str(tmp_path / "model.ptl"))

    def attempt(example):
        np.save(tmp_path / "x.npy", example.numpy())
        return try_optimize(tmp_path / "model.ptl", tmp_path / "out.ptl", f"--input_files={tmp_path}/x.npy")

    assert re.search("verified on 2 runs.*\n  1 more, with redrawn floats", attempt(torch.rand(IMAGES[0])).stdout)
    assert "differs from the original" in attempt(torch.randn(IMAGES[0])).stderr
