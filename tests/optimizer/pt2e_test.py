"""Small PT2E models end to end: exported, optimised, and run within their "safe" selection."""

import pytest
import torch
from torch import nn
from torch.ao.quantization.fx import _decomposed  # noqa: F401  It defines the operators.

from tests.optimizer import driver, pt2e

pytestmark = pytest.mark.filterwarnings("ignore")
DECOMPOSED = torch.ops.quantized_decomposed
INT8 = -128, 127, torch.int8


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)


class Vision(nn.Module):
    SHAPE, LAYERS = (2, 3, 12, 12), 5

    def __init__(self):
        super().__init__()
        self.stem = nn.Sequential(nn.Conv2d(3, 18, 3, 2, 1, bias=False), nn.BatchNorm2d(18), nn.ReLU6(inplace=True))
        self.block = nn.Sequential(nn.Conv2d(18, 18, 3, 1, 1, groups=18), nn.Hardswish(), nn.Conv2d(18, 18, 1))
        self.head = nn.Sequential(nn.MaxPool2d(2), nn.Conv2d(36, 8, 2, groups=2), nn.AdaptiveAvgPool2d(1))
        self.out = nn.Linear(8, 10)

    def forward(self, x):
        x = self.stem(x)
        y = self.block(x)
        y += x
        return self.out(self.head(torch.cat([x, y.relu_()], 1)).flatten(1))


class Sequence(nn.Module):
    SHAPE, LAYERS = (2, 7, 5), 3

    def __init__(self):
        super().__init__()
        self.first, self.second, self.third = nn.Linear(7, 9), nn.Linear(9, 70, bias=False), nn.Linear(70, 4)

    def forward(self, x):
        # An input that is not contiguous makes the decomposed layer a batched product.
        return self.third(nn.functional.gelu(self.second(self.first(x.transpose(1, 2)).relu())))


def check(module, shape, folder, layers, decomposed=False, tolerance=pt2e.INT8_TOLERANCE):
    """Returns the report and the operators' counts. `layers` is None if some must stay in floats."""
    calls = [(torch.randn(shape),) for _ in range(3)]
    program = torch.export.export(module, calls[0])
    torch.export.save(program.run_decompositions() if decomposed else program, folder / "model.pt2")
    report, counts = pt2e.optimize(folder / "model.pt2", folder / "model.ptl")
    assert "verified on" in report
    assert layers is None or pt2e.integer_layers(counts) == layers, report
    with torch.no_grad():
        answers = [module(*call) for call in calls]
    assert pt2e.largest_error(folder / "model.ptl", calls, answers) <= tolerance
    return report, counts


def converted(model_class, quantizer, trained=False):
    return pt2e.quantized(model_class(), quantizer, [(torch.randn(model_class.SHAPE),) for _ in range(3)], trained)


@pytest.mark.parametrize(
    ("model_class", "make_quantizer", "config", "decomposed"),
    [
        (Vision, pt2e.xnnpack_quantizer, {"is_per_channel": True}, False),
        (Vision, pt2e.xnnpack_quantizer, {}, True),
        (Vision, pt2e.xnnpack_quantizer, {"is_qat": True, "is_per_channel": True}, False),
        (Vision, pt2e.x86_quantizer, {}, False),
        (Sequence, pt2e.xnnpack_quantizer, {"is_per_channel": True}, True),
        (Sequence, pt2e.xnnpack_quantizer, {"is_dynamic": True, "is_per_channel": True}, True),
        (Sequence, pt2e.x86_quantizer, {"is_qat": True}, False),
        (Sequence, pt2e.x86_quantizer, {"is_dynamic": True}, False),
    ],
)
def test_every_layer_is_on_integers(model_class, make_quantizer, config, decomposed, tmp_path):
    module = converted(model_class, make_quantizer(**config), config.get("is_qat", False))
    check(module, model_class.SHAPE, tmp_path, model_class.LAYERS, decomposed)


def rounded(x, scale=2**-5, zero_point=3):
    integers = DECOMPOSED.quantize_per_tensor(x, scale, zero_point, *INT8)
    return DECOMPOSED.dequantize_per_tensor(integers, scale, zero_point, *INT8)


class Handmade(nn.Module):
    """function(x, weight, bias), with a uint8 weight that has zero points and an int32 bias.

    The scales are powers of two, so no sum is rounded and the answers must be PyTorch's exactly.
    """

    def __init__(self, function, shape, axis=0):
        super().__init__()
        self.function, self.axis = function, axis
        self.integers = nn.Buffer(torch.randint(0, 256, shape, dtype=torch.uint8))
        self.scales = nn.Buffer(2.0 ** torch.randint(-9, -7, (shape[axis],)))
        self.zero_points = nn.Buffer(torch.randint(100, 150, (shape[axis],)))
        self.bias = nn.Buffer(torch.randint(-999, 999, (shape[axis],), dtype=torch.int32))

    def forward(self, x):
        scheme = self.scales, self.zero_points, self.axis, 0, 255, torch.uint8
        bias = DECOMPOSED.dequantize_per_tensor(self.bias, 2**-10, 0, -(2**31), 2**31 - 1, torch.int32)
        return self.function(x, DECOMPOSED.dequantize_per_channel(self.integers, *scheme), bias)


def per_token(x, weight, bias):
    scheme = DECOMPOSED.choose_qparams_per_token_asymmetric(x, torch.int8)
    integers = DECOMPOSED.quantize_per_token(x, *scheme, *INT8)
    return nn.functional.linear(DECOMPOSED.dequantize_per_token(integers, *scheme, *INT8, torch.float32), weight, bias)


def padded_conv(x, weight, bias):
    x = nn.functional.pad(nn.functional.pad(rounded(x), (1, 2)), (1, 1), "reflect")
    return rounded(torch.conv1d(x, weight, bias, 2))


def with_strides_seen(x, weight, bias):
    return torch.conv2d(rounded(x), weight, bias).as_strided((5, 3), (3, 1))


@pytest.mark.parametrize(
    ("function", "weight", "axis", "shape", "decomposed"),
    [
        (padded_conv, (4, 3, 3), 0, (2, 3, 9), False),
        (lambda x, w, b: rounded(torch.conv2d(rounded(x), w, b, padding="same")), (4, 3, 2, 3), 0, (3, 5, 5), False),
        (lambda x, w, b: torch.conv3d(rounded(x), w, b).relu(), (4, 2, 2, 2, 2), 0, (1, 2, 3, 3, 3), True),
        (lambda x, w, b: torch.conv_transpose2d(rounded(x), w, b, 2, 1, 1), (3, 5, 3, 3), 1, (1, 3, 4, 4), False),
        (lambda x, w, b: torch.conv2d(rounded(x), w.permute(0, 3, 1, 2), b), (4, 2, 2, 3), 0, (1, 3, 4, 4), False),
        (lambda x, w, b: rounded((rounded(x) @ w + b).sigmoid(), 2**-4), (6, 5), 1, (2, 3, 6), False),
        (with_strides_seen, (4, 3, 2, 2), 0, (1, 3, 4, 4), False),
        (per_token, (5, 6), 0, (2, 3, 6), True),
    ],
)
def test_other_spellings(function, weight, axis, shape, decomposed, tmp_path):
    check(Handmade(function, weight, axis), shape, tmp_path, 1, decomposed, driver.TOLERANCE)


def test_an_embedding_keeps_its_table_narrow(tmp_path):
    module = Handmade(lambda x, w, b: nn.functional.embedding((x * 99).long() % 500, w), (500, 64))
    _, counts = check(module, (2, 5), tmp_path, 0, tolerance=0)
    assert "quantized_decomposed::dequantize_per_channel" not in counts


def test_a_layer_that_stays_in_floats_is_reported_and_its_weight_stays_narrow(tmp_path):
    module = Handmade(nn.functional.linear, (64, 1000))
    report, _ = check(module, (2, 1000), tmp_path, None, tolerance=driver.TOLERANCE)
    assert "fuse_quantized skipped aten::linear in forward: its input is not quantized (uint8[64, 1000])" in report
    assert (tmp_path / "model.ptl").stat().st_size < 1.2 * 64 * 1000


@pytest.mark.parametrize("decomposed", [False, True])
def test_fake_quantization_runs_on_integers(decomposed, tmp_path):
    def forward(self, x):
        scales, zeros = self.layer.scales, self.layer.zeros
        weight = torch.fake_quantize_per_channel_affine(self.layer.weight, scales, zeros, 0, -127, 127)
        return nn.functional.linear(torch.fake_quantize_per_tensor_affine(x, 0.03, 120, 0, 255), weight)

    layer = nn.Linear(8, 3).requires_grad_(False)
    layer.scales, layer.zeros = nn.Buffer(torch.tensor([2e-3, 3e-3, 4e-3])), nn.Buffer(torch.zeros(3).int())
    check(driver.module_of(forward, layer=layer), (2, 8), tmp_path, 1, decomposed, driver.TOLERANCE)


def test_verification_allows_for_ties_and_for_nothing_else(tmp_path):
    def forward(self, x):
        # In exact arithmetic, half of the sums lie on ties of the second quantizer.
        weight = DECOMPOSED.dequantize_per_tensor(self.layer.integers, 0.3, 0, *INT8)
        return rounded(nn.functional.linear(rounded(x, 0.7), weight), 2 * 0.7 * 0.3)

    layer = nn.Module()
    layer.integers = nn.Buffer(torch.randint(-3, 4, (30, 20), dtype=torch.int8))
    report, _ = check(driver.module_of(forward, layer=layer), (8, 20), tmp_path, 1, tolerance=0.1)
    assert "if it rounds ties the other way" in report

    # Here the float16 weights move the result, and no tie comes near.
    model = driver.module_of(lambda self, x: self.layer(rounded(x.sign(), 1.0)), layer=nn.Linear(20, 30))
    torch.export.save(torch.export.export(model, (torch.randn(8, 20),)), tmp_path / "narrow.pt2")
    done = driver.try_optimize(
        tmp_path / "narrow.pt2", tmp_path / "narrow.ptl", "--weights=float16", "--tolerance=1e-5"
    )
    assert done.returncode != 0 and "differs from the original" in done.stderr
