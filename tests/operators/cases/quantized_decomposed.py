import torch
import torch.ao.quantization.fx._decomposed  # It defines the operators.

from tests.operators.harness import HALVES, case, of_contiguous, pytorch_operator, refused, t

INT8, UINT8 = (-128, 127, torch.int8), (0, 255, torch.uint8)
RANGES = INT8, UINT8, (-8, 7, torch.int8), (-32768, 32767, torch.int16), (-(2**20), 2**20, torch.int32)
TIES = torch.arange(-20, 20) * 0.125


def op(name, *args, **options):
    return case(f"quantized_decomposed::{name}", *args, **options)


def op_of_contiguous(name, *args):
    return op(name, *args, reference=of_contiguous(pytorch_operator(f"quantized_decomposed::{name}")))


def bad(name, *args, saying):
    return refused(f"quantized_decomposed::{name}", *args, saying=saying)


def scales(*shape, dtype=torch.float32):
    return 0.01 + t(*shape, dtype=dtype).abs() / 100


def zeros(*shape):
    return t(*shape, dtype=torch.uint8).long()


CASES = [
    *(op("quantize_per_tensor", t(2, 3, 4, 5), 0.013, 3, *bounds, dtypes=HALVES) for bounds in RANGES),
    *(op("quantize_per_tensor", TIES, 0.25, 3, *bounds) for bounds in RANGES),
    op("quantize_per_tensor", torch.tensor([torch.inf, -torch.inf, 1e20]), 0.1, 300, *INT8),
    op("quantize_per_tensor", t(0, 3), 0.1, 0, *INT8),
    op("quantize_per_tensor", t(), 0.1, 0, *INT8),
    op("quantize_per_tensor.tensor", t(3, 40), scales(1, dtype=torch.float64), zeros(1), *INT8, dtypes=HALVES),
    op("quantize_per_tensor.tensor", t(3, 40), scales(), zeros().int(), *UINT8),
    op("quantize_per_tensor.tensor2", t(3, 9), scales(1), zeros(1), torch.tensor(-7), torch.tensor([90]), torch.int8),
    *(
        op("quantize_per_channel", t(3, 3, 3, 3), scales(3, dtype=dtype), zeros(3), axis, *bounds)
        for dtype in (torch.float32, torch.float64)
        for axis, bounds in zip((0, 1, 3, -2), RANGES, strict=False)
    ),
    op("quantize_per_channel", t(4, 30), scales(4), t(4), 0, *INT8),
    op("quantize_per_channel", t(1, 30), scales(1), zeros(1), 0, *INT8),
    *(
        op("quantize_per_token", x, torch.full((*x.shape[:-1], 1), 0.25, dtype=dtype), zeros(*x.shape[:-1], 1), *INT8)
        for x in (t(2, 3, 20) * 20, TIES.view(4, 10))
        for dtype in (torch.float32, torch.float64)
    ),
    op("quantize_per_token", t(3, 20), scales(3, 1), torch.zeros(3, 1), *INT8),
    op_of_contiguous("quantize_per_channel_group", t(3, 8), scales(3, 2) * 9, zeros(3, 2), -8, 7, torch.int8, 4),
    op_of_contiguous("quantize_per_channel_group", t(3, 8), scales(3, 1), zeros(3, 1), *INT8, 32),
    *(op("dequantize_per_tensor", t(2, 3, 4, 5, dtype=bounds[2]), 0.013, 3, *bounds) for bounds in RANGES),
    *(
        op("dequantize_per_tensor", t(2, 20, dtype=torch.int8), 0.013, -3, *INT8, out_dtype=dtype)
        for dtype in (torch.float64, *HALVES)
    ),
    op("dequantize_per_tensor", torch.arange(256).to(torch.uint8), 0.5, 200, *UINT8),
    op("dequantize_per_tensor.tensor", t(3, 9, dtype=torch.int8), scales(1, dtype=torch.float64), zeros(1), *INT8),
    op("dequantize_per_tensor.tensor2", t(9, dtype=torch.uint8), scales(), zeros(), zeros(), zeros(), torch.uint8),
    *(
        op("dequantize_per_channel", t(3, 3, 3, 3, dtype=bounds[2]), scales(3), zero_points, axis, *bounds)
        for zero_points in (None, zeros(3))
        for axis, bounds in zip((0, 1, 3, -2, 0), RANGES, strict=True)
    ),
    op("dequantize_per_channel", t(2, 5, dtype=torch.int8), scales(2), t(2), 0, *INT8, out_dtype=torch.float16),
    op("dequantize_per_token", t(2, 3, 5, dtype=torch.int8), scales(2, 3, 1), zeros(2, 3, 1), *INT8, torch.float32),
    *(
        op_of_contiguous(
            "dequantize_per_channel_group", t(3, 8, dtype=torch.int8), scales(3, 2), zero_points, *INT8, 4, dtype
        )
        for zero_points, dtype in ((None, torch.float32), (zeros(3, 2), torch.float16))
    ),
    *(
        op(name, x, low, high, 2**-12, dtype)
        for name in ("choose_qparams.tensor", "choose_qparams_symmetric.tensor")
        for x in (t(5, 17), t(40).abs() + 1, -t(3).abs(), torch.zeros(2))
        for low, high, dtype in (INT8, UINT8)
    ),
    *(
        op(name, x, torch.int8)
        for name in (
            "choose_qparams_per_token",
            "choose_qparams_per_token_asymmetric",
            "_choose_qparams_per_token_asymmetric_impl",
        )
        for x in (t(6, 37), t(4, 3).abs(), torch.zeros(5))
    ),
    op("convert_element_type.no_fuse", t(2, 3), torch.float16),
    op("fake_quant_per_channel", t(2, 3, 4), scales(3), zeros(3), 1, -128, 127),
    bad("quantize_per_tensor", t(3), 0.1, 0, -128, 128, torch.int8, saying="no range of int8"),
    bad("quantize_per_tensor", t(3), 0.1, 0, 0, 1, torch.float32, saying="the integers must be"),
    bad("quantize_per_tensor", zeros(3), 0.1, 0, *INT8, saying="must be floating"),
    bad("quantize_per_tensor.tensor", t(3), scales(3), zeros(1), *INT8, saying="expected 1 scales"),
    bad("quantize_per_channel", t(2, 3), scales(2), zeros(2), 1, *INT8, saying="expected 3 scales"),
    bad("quantize_per_channel", t(2, 3), scales(2), zeros(2), 2, *INT8, saying="out of range"),
    bad("quantize_per_token", t(3, 3), scales(3), zeros(3), *INT8, saying="must have shape"),
    bad("quantize_per_channel_group", t(2, 6), scales(2, 2), zeros(2, 2), *INT8, 4, saying="not groups of 4"),
    bad("dequantize_per_tensor", t(3, dtype=torch.uint8), 0.1, 0, *INT8, saying="must be int8"),
    bad("choose_qparams.tensor", t(0), -128, 127, 1e-4, torch.int8, saying="has no range"),
    bad("choose_qparams.tensor", t(3), 1, 127, 1e-4, torch.int8, saying="must include 0"),
    bad("choose_qparams_per_token", t(3), torch.uint8, saying="must be int8"),
]
