"""Models from torchao's quantize_ give PyTorch's answers, from files that keep their integers.

It runs with torchao 0.15 and with 0.18, which share few of their tensor subclasses.
"""

import copy
import os
import subprocess
import sys
import zipfile

import pytest
import torch
import torchao
from torch import nn
from torch.export import Dim
from torch.testing._internal.two_tensor import TwoTensor
from torchao import quantization as q
from torchao.quantization import MappingType
from torchao.utils import unwrap_tensor_subclass

from tests.optimizer.driver import (
    assert_agree,
    module_of,
    optimize,
    run_on_pytorch,
    run_on_whittle,
    try_optimize,
)

pytestmark = pytest.mark.filterwarnings("ignore")
IS_EARLY = torchao.__version__.startswith("0.15.")
WIDTH, HEIGHT, GROUP = 128, 96, q.PerGroup(32)


def packed_int4():
    if IS_EARLY:
        return q.Int4WeightOnlyConfig(group_size=32, layout=torchao.dtypes.Int4CPULayout(), version=1)
    from torchao.prototype.quantization.int4.inference_workflow import PrototypeInt4WeightOnlyConfig

    return PrototypeInt4WeightOnlyConfig(group_size=32)


# With the most bytes that a weight may take, its share of the scales and zero points included.
CONFIGS = {
    "int8": (q.Int8WeightOnlyConfig, 1.1),
    "int8_dynamic": (q.Int8DynamicActivationInt8WeightConfig, 1.1),
    "int4": (lambda: q.IntxWeightOnlyConfig(torch.int4, GROUP), 0.65),
    "int4_dynamic": (lambda: q.Int8DynamicActivationIntxWeightConfig(torch.int4, GROUP), 0.65),
    "packed_int4": (packed_int4, 0.8),
}
VARIANTS = {
    "asymmetric_int4": (lambda: q.IntxWeightOnlyConfig(torch.int4, GROUP, MappingType.ASYMMETRIC), 0.7),
    "int6_rows": (lambda: q.IntxWeightOnlyConfig(torch.int6, q.PerAxis(0), MappingType.ASYMMETRIC), 1.1),
    "int8_tensor": (lambda: q.Int8WeightOnlyConfig(granularity=q.PerTensor(), version=2), 1.1),
    "int8_dynamic_tensor": (lambda: q.Int8DynamicActivationInt8WeightConfig(granularity=q.PerTensor(), version=2), 1.1),
    "int8_asymmetric": (lambda: q.Int8DynamicActivationInt8WeightConfig(act_mapping_type=MappingType.ASYMMETRIC), 1.1),
}
if IS_EARLY:
    VARIANTS |= {
        "int8_groups": (lambda: q.Int8WeightOnlyConfig(group_size=32), 1.15),
        "early_int4_dynamic": (lambda: q.Int8DynamicActivationInt4WeightConfig(group_size=32), 0.65),
        "uint4": (lambda: q.UIntXWeightOnlyConfig(torch.uint4, group_size=32), 0.8),
    }
else:
    VARIANTS |= {
        "int8_groups": (lambda: q.Int8WeightOnlyConfig(granularity=GROUP), 1.15),
        "int8_static": (
            lambda: q.Int8StaticActivationInt8WeightConfig(torch.full((1, 1, 1), 0.03), granularity=q.PerTensor()),
            1.1,
        ),
    }


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)


def quantized(layer, config):
    model = nn.Sequential(layer).eval()
    q.quantize_(model, config, lambda module, _: module is layer)
    assert type(layer.weight) is not nn.Parameter
    return model


def save(model, inputs, folder, form="as_saved", **options):
    if form == "unwrapped":
        model = unwrap_tensor_subclass(copy.deepcopy(model))
    program = torch.export.export(model, inputs, strict=form == "strict", **options)
    torch.export.save(program.run_decompositions() if form == "decomposed" else program, folder / "model.pt2")
    return folder / "model.pt2"


def check(model, calls, folder, form="as_saved", flags=(), **options):
    """Returns the bytes of the optimised file's tensors."""
    expected = run_on_pytorch(model, calls)
    optimised = optimize(save(model, calls[0], folder, form, **options), folder / "model.ptl", *flags)
    assert_agree(run_on_whittle(optimised, calls), expected, form)
    records = zipfile.ZipFile(optimised).infolist()
    return sum(record.file_size for record in records if record.filename.rpartition("/")[2].isdigit())


def check_linear(config, limit, folder, form):
    model = quantized(nn.Linear(WIDTH, HEIGHT), config())
    calls = [(torch.randn(2, length, WIDTH),) for length in (3, 7, 1)]
    calls[1][0][0, 0] *= 1e-6  # Such a row meets the least scale, which differs between versions.
    size = check(model, calls, folder, form, dynamic_shapes=[{1: Dim.DYNAMIC}])
    assert WIDTH * HEIGHT / 2 <= size <= limit * WIDTH * HEIGHT + 2 * 4 * HEIGHT


@pytest.mark.parametrize("form", ["as_saved", "strict", "unwrapped", "decomposed"])
@pytest.mark.parametrize("name", CONFIGS)
def test_linear(name, form, tmp_path):
    check_linear(*CONFIGS[name], tmp_path, form)


@pytest.mark.parametrize("name", VARIANTS)
def test_linear_with_other_settings(name, tmp_path):
    check_linear(*VARIANTS[name], tmp_path, "as_saved")


@pytest.mark.parametrize("form", ["as_saved", "decomposed"])
@pytest.mark.parametrize("name", ["int8", "int4", "asymmetric_int4", "int8_groups"])
def test_an_embedding_widens_only_the_rows_that_it_takes(name, form, tmp_path):
    config, limit = (CONFIGS | VARIANTS)[name]
    rows = 4096
    model = quantized(nn.Embedding(rows, WIDTH), config())
    calls = [(torch.randint(rows, (2, 3)),)]
    size = check(model, calls, tmp_path, form)
    assert size <= (limit + (0.25 if IS_EARLY else 0)) * rows * WIDTH  # torchao 0.15 may have int64 zero points.
    graph = try_optimize(tmp_path / "model.pt2", tmp_path / "again.ptl", "--print_graph").stdout
    assert "method forward" in graph
    assert not [line for line in graph.splitlines() if "aten::embedding(%" in line]


@pytest.mark.parametrize("form", ["as_saved", "decomposed"])
def test_a_deep_product_of_integers_is_packed(form, tmp_path):
    model = quantized(nn.Linear(258, 20), q.Int8DynamicActivationInt8WeightConfig())
    calls = [(torch.randn(2, length, 258),) for length in (3, 17, 1)]
    check(model, calls, tmp_path, form, dynamic_shapes=[{1: Dim.DYNAMIC}])
    assert b"whittle::integer_linear" in (tmp_path / "model.ptl").read_bytes()


def test_a_convolution(tmp_path):
    model = quantized(nn.Conv2d(64, 8, 3), q.IntxWeightOnlyConfig(torch.int4, GROUP))
    assert check(model, [(torch.randn(1, 64, 4, 4),)], tmp_path) < 1.3 * 64 * 8 * 9


@pytest.mark.parametrize("name", CONFIGS)
def test_bfloat16(name, tmp_path):
    model = quantized(nn.Linear(WIDTH, HEIGHT, bias=False).bfloat16(), CONFIGS[name][0]())
    inputs = (torch.randn(5, WIDTH).bfloat16() / 8,)
    (outcome,) = run_on_whittle(optimize(save(model, inputs, tmp_path), tmp_path / "model.ptl"), [inputs])
    expected = model(*inputs)
    assert not outcome.error and not outcome.unselected
    torch.testing.assert_close(outcome.result, expected, rtol=2**-6, atol=2**-12)  # Two units in the last place.


def test_bfloat16_with_scaled_weights_is_packed_on_request(tmp_path):
    model = quantized(nn.Linear(WIDTH, HEIGHT, bias=False).bfloat16(), CONFIGS["int4"][0]())
    inputs = (torch.randn(5, WIDTH).bfloat16(),)
    source, result = save(model, inputs, tmp_path), tmp_path / "model.ptl"
    assert "set `weights` to compute in float32" in try_optimize(source, result).stdout
    assert "whittle::narrow_linear.int4" in try_optimize(source, result, "--weights=int4").stdout
    (outcome,) = run_on_whittle(result, [inputs])
    expected = model(*inputs)
    assert (outcome.result - expected).abs().max() < 2**-6 * expected.abs().max()


@pytest.mark.parametrize(
    "flag", ["--portable", "--freeze=false", "--fold_constants=false", "--find_integer_weights=false"]
)
def test_without_passes(flag, tmp_path):
    model = quantized(nn.Linear(WIDTH, HEIGHT), CONFIGS["int4_dynamic"][0]())
    check(model, [(torch.randn(3, WIDTH),)], tmp_path, flags=[flag])


def test_a_weight_reaches_a_subgraph(tmp_path):
    def forward(self, x):
        with torch.no_grad():
            x = self.layer(x)
        return self.layer(x)

    layer = quantized(nn.Linear(WIDTH, WIDTH), q.Int8WeightOnlyConfig())
    check(module_of(forward, layer=layer), [(torch.randn(3, WIDTH),)], tmp_path)


@pytest.mark.parametrize("mapping", list(MappingType))
@pytest.mark.parametrize("block", [(1, 1, 8), (2, 3, 4), (4, 6, 8), (1, 6, 1)])
def test_the_primitives(mapping, block, tmp_path):
    dtype = torch.uint8 if mapping == MappingType.ASYMMETRIC else torch.int8

    def forward(_, x):
        scale, zero_point = q.choose_qparams_affine(x, mapping, block, dtype)
        integers = q.quantize_affine(x, block, scale, zero_point, dtype)
        return scale, zero_point, integers, q.dequantize_affine(integers, block, scale, zero_point, dtype)

    check(module_of(forward), [(torch.randn(4, 6, 8),), (torch.zeros(4, 6, 8),)], tmp_path)


PACK = """
import sys, torch
torch.save(torch._convert_weight_to_int4pack_for_cpu(torch.load(sys.argv[1]), 1), sys.argv[1])
"""


def int4_model(packed, scales_and_zeros):
    model = module_of(lambda self, x: torch._weight_int4pack_mm_for_cpu(x, self.packed, 32, self.scales_and_zeros))
    model.register_buffer("packed", packed)
    model.register_buffer("scales_and_zeros", scales_and_zeros)
    return model


def test_int4_weights_that_another_cpu_packed(tmp_path):
    if torch.backends.cpu.get_cpu_capability() != "AVX512":
        pytest.skip("it needs a CPU with two ways of packing")
    groups = torch.randn(HEIGHT, WIDTH // 32, 32)
    low, high = groups.aminmax(dim=-1, keepdim=True)
    integers = ((groups - low) / (high - low) * 15).round().int().flatten(1)
    scales_and_zeros, calls = torch.randn(WIDTH // 32, HEIGHT, 2), [(torch.randn(3, WIDTH),)]
    expected = run_on_pytorch(
        int4_model(torch._convert_weight_to_int4pack_for_cpu(integers, 1), scales_and_zeros), calls
    )
    torch.save(integers, tmp_path / "weight.pt")
    environment = os.environ | {"ATEN_CPU_CAPABILITY": "avx2"}
    subprocess.run([sys.executable, "-c", PACK, tmp_path / "weight.pt"], env=environment, check=True)
    archive = save(int4_model(torch.load(tmp_path / "weight.pt"), scales_and_zeros), calls[0], tmp_path)
    assert_agree(run_on_whittle(optimize(archive, tmp_path / "model.ptl"), calls), expected, "packed for AVX2")


def test_int4_weights_without_a_sign_of_their_cpu(tmp_path):
    packed = torch._convert_weight_to_int4pack_for_cpu(torch.randint(16, (80, 64), dtype=torch.int32), 1)
    check(int4_model(packed, torch.randn(2, 80, 2)), [(torch.randn(3, 64),)], tmp_path)


def assert_refused(archive, *parts):
    done = try_optimize(archive, archive.with_suffix(".ptl"))
    assert done.returncode == 1 and all(part in done.stderr for part in parts), done.stderr


def test_an_int4_weight_must_be_a_weight(tmp_path):
    model = module_of(lambda _, x, packed, rest: torch._weight_int4pack_mm_for_cpu(x, packed, 32, rest))
    inputs = torch.randn(1, 32), torch.zeros(16, 16, dtype=torch.uint8), torch.randn(1, 16, 2)
    assert_refused(save(model, inputs, tmp_path), "pack it before exporting")


def test_an_unknown_subclass_is_named(tmp_path):
    model = module_of(lambda self, x: (x * self.gain).a)
    model.gain = nn.Parameter(TwoTensor(torch.randn(3), torch.randn(3)), requires_grad=False)
    calls = [(torch.randn(3),)]
    assert_refused(save(model, calls[0], tmp_path), "tensor subclass", "run_decompositions()")
    model = module_of(lambda self, x: x * self.gain)
    model.gain = nn.Parameter(TwoTensor(torch.randn(3), torch.randn(3)), requires_grad=False)
    assert_refused(save(model, calls[0], tmp_path), "gain is a tensor subclass", "TwoTensor", "aten::mul")


def test_float8_is_refused(tmp_path):
    model = quantized(nn.Linear(16, 16), q.Float8WeightOnlyConfig())
    assert_refused(save(model, (torch.randn(1, 16),), tmp_path), "float8_e4m3fn")
