"""Quantized models end to end: loaded, run within their "safe" selection, optimised, and read back by PyTorch."""

import warnings
import zipfile

import pytest
import torch
from torch import nn
from torch.ao import quantization
from torch.ao.nn.quantized import FloatFunctional
from torch.ao.quantization import quantize_fx
from torch.utils.mobile_optimizer import optimize_for_mobile

from tests.optimizer import driver

warnings.simplefilter("ignore")


@pytest.fixture(autouse=True)
def mobile_engine():
    torch.manual_seed(0)
    torch.backends.quantized.engine = "qnnpack"


class Vision(nn.Module):
    def __init__(self):
        super().__init__()
        self.quant, self.dequant = quantization.QuantStub(), quantization.DeQuantStub()
        self.stem = nn.Sequential(nn.Conv2d(3, 18, 3, 2, 1), nn.BatchNorm2d(18), nn.ReLU())
        self.depthwise = nn.Sequential(nn.Conv2d(18, 18, 3, 1, 1, groups=18), nn.Hardswish())
        self.gate = nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Conv2d(18, 18, 1), nn.Hardsigmoid())
        self.up = nn.ConvTranspose2d(36, 4, 2, 2)
        self.head = nn.Sequential(nn.MaxPool2d(2), nn.Flatten(), nn.Dropout(), nn.Linear(36 * 16, 10))
        self.sum, self.product, self.joined = FloatFunctional(), FloatFunctional(), FloatFunctional()

    def forward(self, x):
        x = self.stem(self.quant(x))
        y = self.depthwise(x)
        x = self.joined.cat([self.sum.add_relu(x, y), self.product.mul(y, self.gate(y))], 1)
        # The second result stays quantized.
        return self.dequant(self.head(x)), {"map": nn.functional.interpolate(self.up(x), scale_factor=2.0)}


def static_vision(per_channel):
    model = Vision().eval()
    quantization.fuse_modules(model.stem, ["0", "1", "2"], inplace=True)
    model.qconfig = model.up.qconfig = quantization.get_default_qconfig("qnnpack")
    if per_channel:
        model.qconfig = model.qconfig._replace(weight=quantization.default_per_channel_weight_observer)
    quantization.prepare(model, inplace=True)(torch.randn(4, 3, 16, 16))
    return quantization.convert(model)


class Text(nn.Module):
    def __init__(self):
        super().__init__()
        self.words, self.bag = nn.Embedding(20, 8), nn.EmbeddingBag(20, 6, mode="sum")
        self.lstm, self.gru = nn.LSTM(8, 5, 2, bidirectional=True), nn.GRU(10, 6)
        self.cell, self.out = nn.LSTMCell(6, 7), nn.Linear(7, 3)

    def forward(self, ids):
        x = self.gru(self.lstm(self.words(ids))[0])[0]
        return self.out(self.cell(x[:, -1] + self.bag(ids))[0])


def dynamic_text(qconfig):
    layers = {name: qconfig for name in ("lstm", "gru", "cell", "out")}
    tables = {
        "words": quantization.float_qparams_weight_only_qconfig,
        "bag": quantization.float_qparams_weight_only_qconfig_4bit,
    }
    return quantization.quantize_dynamic(Text().eval(), layers | tables)


def check(scripted, calls, folder):
    """Whittle must agree with PyTorch on the file and on its optimised forms, and so must PyTorch itself."""
    model = folder / "model.ptl"
    scripted._save_for_lite_interpreter(str(model))

    def on_pytorch(path):
        outcomes = driver.run_on_lite_interpreter(path, calls)
        for outcome in outcomes:
            outcome.result = torch.utils._pytree.tree_map_only(torch.Tensor, dequantized, outcome.result)
        return outcomes

    expected = on_pytorch(model)
    dims = ";".join(",".join(map(str, x.shape)) for x in calls[0])
    inputs = f"--input_dims={dims}", "--input_types=" + ";".join(str(x.dtype) for x in calls[0])
    optimised = driver.optimize(model, folder / "optimised.ptl", *inputs)
    portable = driver.optimize(model, folder / "portable.ptl", "--portable", *inputs)
    scripted._save_for_lite_interpreter(str(folder / "flat.ptl"), _use_flatbuffer=True)
    for path in model, optimised, folder / "flat.ptl":
        driver.assert_agree(driver.run_on_whittle(path, calls), expected, path.name)
    driver.assert_agree(on_pytorch(portable), expected, "PyTorch on the portable file")


def dequantized(tensor):
    return tensor.dequantize() if tensor.is_quantized else tensor


def images():
    return [(torch.randn(1, 3, 16, 16),), (torch.randn(3, 3, 16, 16),)]


@pytest.mark.parametrize("form", ["scripted", "traced", "mobile"])
def test_static_quantization(form, tmp_path):
    model, calls = static_vision(per_channel=form != "scripted"), images()
    scripted = torch.jit.trace(model, calls[0], strict=False) if form == "traced" else torch.jit.script(model)
    check(optimize_for_mobile(scripted) if form == "mobile" else scripted, calls, tmp_path)


def test_graph_mode_quantization(tmp_path):
    layers = nn.Conv1d(4, 8, 3), nn.ReLU(), nn.AvgPool1d(2), nn.Linear(5, 6), nn.LayerNorm(6), nn.Tanh()
    example = (torch.randn(2, 4, 12),)
    mapping = quantization.get_default_qconfig_mapping("qnnpack")
    prepared = quantize_fx.prepare_fx(nn.Sequential(*layers).eval(), mapping, example)
    prepared(*example)
    check(torch.jit.script(quantize_fx.convert_fx(prepared)), [example, (torch.randn(1, 4, 12),)], tmp_path)


@pytest.mark.parametrize("weights", ["default", "per_channel", "float16"])
def test_dynamic_quantization(weights, tmp_path):
    if weights == "float16":
        torch.backends.quantized.engine = "fbgemm"  # QNNPACK has no float16.
    model = dynamic_text(getattr(quantization, f"{weights}_dynamic_qconfig"))
    check(torch.jit.script(model), [(torch.randint(20, shape),) for shape in ((4, 2), (1, 5))], tmp_path)


class Branchy(nn.Module):
    def forward(self, x, dtype_of):
        q = torch.quantize_per_tensor(x, 0.05, 100, torch.quint8)
        if bool(x.sum() > 0):
            return q
        if bool(x.min() < -5):
            return torch.sigmoid(torch.quantize_per_tensor(q.dequantize() * 2, 0.1, 3, q.dtype))
        signed = torch.quantize_per_tensor(x, 0.05, 0, torch.qint8)
        return torch.max_pool2d(signed, 2).int_repr() * dtype_of


def test_the_safe_selection_covers_branches_that_did_not_run(tmp_path):
    x, factor = torch.rand(1, 2, 4, 4), torch.ones(1, dtype=torch.int16)
    check(torch.jit.script(Branchy()), [(x, factor), (-x, factor), (x - 6, factor)], tmp_path)


class InPlace(nn.Module):
    def forward(self, x):
        q = torch.quantize_per_tensor(x, 0.1, 100, torch.quint8)
        before = q.dequantize()
        return before, torch.ops.quantized.relu6(q, True), q.dequantize()


def test_relu6_works_in_place_although_its_schema_hides_that(tmp_path):
    calls = [(torch.linspace(-9, 9, 13),)]
    check(torch.jit.trace(InPlace(), calls[0], check_trace=False), calls, tmp_path)


class Tables(nn.Module):
    """It has no quantized operator. Its first two tables differ only in their scales."""

    def __init__(self):
        super().__init__()
        integers = torch.arange(6, dtype=torch.uint8)
        self.fine, self.coarse = (torch._make_per_tensor_quantized_tensor(integers, s, 1) for s in (0.5, 2.0))
        self.wide = torch.quantize_per_channel(torch.randn(2, 3), torch.rand(3), torch.arange(3), 1, torch.qint32)

    def forward(self, x):
        return self.fine[: len(x)], self.coarse[: len(x)], [self.wide]


def test_quantized_attributes(tmp_path):
    check(torch.jit.script(Tables()), [(torch.ones(2),), (torch.ones(5),)], tmp_path)


@pytest.mark.parametrize(
    ("before", "after", "message"),
    [
        (b"G\x3f\xe0\0\0\0\0\0\0", b"G\xbf\xe0\0\0\0\0\0\0", "a scale must be positive"),
        (b"QUInt8Storage", b"QUInt2x4Storage", "is not qint8, quint8"),
        (b"QUInt8Storage", b"QInt32Storage", "outside the storage"),
        (b"DoubleStorage", b"LongStorage", "scales and zero points do not suit shape [2, 3]"),
    ],
)
def test_a_damaged_quantized_tensor_is_refused(before, after, message, tmp_path):
    torch.jit.script(Tables())._save_for_lite_interpreter(str(tmp_path / "good.ptl"))
    with zipfile.ZipFile(tmp_path / "good.ptl") as good, zipfile.ZipFile(tmp_path / "bad.ptl", "w") as bad:
        for name in good.namelist():
            bad.writestr(name, good.read(name).replace(before, after) if name.endswith("data.pkl") else good.read(name))
    done = driver.try_optimize(tmp_path / "bad.ptl", tmp_path / "out.ptl")
    assert done.returncode == 1 and message in done.stderr, done.stderr
