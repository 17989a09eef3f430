"""The integer layers, against dequantize, PyTorch's operator and quantize.

Scales are powers of two, so PyTorch's float32 sums are exact too, and many results lie on ties.
"""

import math

import torch
from torch.nn import functional

from tests.operators.harness import GENERATOR, case, refused

REAL = -math.inf, math.inf, 1.0, 0, torch.float32
OUTPUTS = REAL, (0.0, 6.0, *REAL[2:]), (-128.0, 127.0, 0.125, -5, torch.int8), (90.0, 200.0, 0.25, 90, torch.uint8)
PANEL = 16


def integers(*shape, dtype=torch.int8):
    limits = torch.iinfo(dtype)
    return torch.randint(limits.min, limits.max + 1, shape, generator=GENERATOR).to(dtype)


def powers(*shape):
    return 2.0 ** (integers(*shape) % 2 - 7)


def packed(weight, scales, zero_points):
    """As runtime/kernels/quantized/quantized_gemm.h describes, for a weight of [groups, outputs, depth]."""
    groups, outputs, depth = weight.shape
    shift = 128 if weight.dtype == torch.uint8 else 0

    def panels(values):
        values = values.reshape(groups, outputs, -1)
        return functional.pad(values, (0, 0, 0, -outputs % PANEL)).unflatten(1, (-1, PANEL))

    zeros = (zero_points - shift).int().reshape(groups, outputs, 1)
    filled = torch.cat([weight.int() - shift, zeros.expand(-1, -1, -depth % 4)], 2)
    quads = panels(filled).unflatten(3, (-1, 4)).transpose(2, 3)
    sums = (filled - zeros).sum(2, dtype=torch.int32)
    parts = panels(scales), panels(scales * 0), panels(zeros), panels(sums), quads.to(torch.int8)
    return torch.cat([part.flatten(2).contiguous().view(torch.int8) for part in parts], 2).flatten(1).view(torch.int32)


def finished(reals, low, high, scale, zero_point, dtype):
    return (reals if dtype == torch.float32 else (reals / scale).round() + zero_point).clamp(low, high).to(dtype)


def weights(*shape, groups=1, dtype=torch.int8):
    """The real weight, and the arguments that stand for it and a bias."""
    weight, scales = integers(*shape, dtype=dtype), powers(shape[0])
    zero_points = integers(shape[0], dtype=dtype).float()
    reals = (weight.flatten(1) - zero_points[:, None]) * scales[:, None]
    depthwise = groups > 1 and shape[:2] == (groups, 1)
    rows = weight.movedim(1, -1).reshape(1 if depthwise else groups, -1, math.prod(shape[1:]))
    return reals.view(shape), (packed(rows, scales, zero_points), list(shape), integers(shape[0]) / 64)


def linear_case(x, outputs, output, scale=2**-7, zero_point=3, **options):
    weight, layer = weights(outputs, x.shape[-1], **options)

    def reference(x, scale, zero_point, _, shape, bias, *output):
        reals = ((x.float() - zero_point) * scale).float()
        return finished(functional.linear(reals, weight, bias), *output).contiguous()

    name = "whittle::integer_linear" + (".dynamic" if isinstance(scale, torch.Tensor) else "")
    return case(name, x, scale, zero_point, *layer, *output, reference=reference)


def conv_case(x, shape, output, stride=1, padding=0, dilation=1, transposed=False, end=0, groups=1, **options):
    weight, layer = weights(*shape, groups=groups)
    rank = len(shape) - 2

    def reference(x, scale, zero_point, _, shape, bias, *rest):
        reals = ((x.float() - zero_point) * scale).float()
        if transposed:
            swapped = weight.unflatten(0, (groups, -1)).transpose(1, 2).flatten(0, 1)
            function = getattr(functional, f"conv_transpose{rank}d")
            reals = function(reals, swapped, bias, stride, padding, end, groups, dilation)
        else:
            function = getattr(functional, f"conv{rank}d")
            reals = function(functional.pad(reals, (0, end) * rank), weight, bias, stride, padding, dilation, groups)
        result = finished(reals, *output)
        if rest[6] or (x.dim() == 4 and rank == 2 and x.stride(1) == 1 and x.stride(3) == x.size(1)):
            return result.movedim(-1 - rank, -1).contiguous().movedim(-1, -1 - rank)
        return result.contiguous()

    dynamic = options.get("dynamic", False)
    scheme = (powers(1), torch.tensor([3])) if dynamic else (2**-7, 3)
    settings = [stride], [padding], [dilation], transposed, [end], groups, options.get("channels_last", True)
    name = "whittle::integer_conv" + (".dynamic" if dynamic else "")
    return case(name, x, *scheme, *layer, *settings, *output, reference=reference)


def add(a, a_scale, a_zero, b, b_scale, b_zero, *output):
    result = finished((a.float() - a_zero) * a_scale + (b.float() - b_zero) * b_scale, *output)
    return torch.empty_like(a if a.shape == result.shape else b, dtype=result.dtype).copy_(result)


def look_up(x, table):
    return torch.empty_like(x, dtype=table.dtype).copy_(table[x.long()])


def pool(x, *settings):
    return torch.max_pool2d(x.float(), *settings).to(x.dtype)


def pack_case(dtype):
    weight, zero_points = integers(2, 19, 5, dtype=dtype), integers(38, dtype=dtype).float()
    return case("whittle::pack_integer_weight", weight, powers(38), zero_points, reference=packed)


LAYER = weights(4, 5)[1]
IMAGE_LAYER = weights(4, 2, 3, 3)[1]
WINDOW = [1], [0], [1], False, [0], 1, True

CASES = [
    *(linear_case(integers(2, 7, 9), 21, output) for output in OUTPUTS),
    linear_case(integers(100, 6, dtype=torch.uint8), 70, OUTPUTS[2], zero_point=131, dtype=torch.uint8),
    linear_case(integers(5), 3, REAL),
    linear_case(integers(0, 5), 3, REAL),
    linear_case(integers(3, 5), 3, REAL, powers(1).double(), torch.tensor([-9])),
    linear_case(integers(2, 50, 5), 3, OUTPUTS[2], powers(2, 50, 1), integers(2, 50, 1).long()),
    *(conv_case(integers(2, 3, 6, 7), (5, 3, 3, 2), output, padding=1) for output in OUTPUTS),
    conv_case(integers(1, 3, 12, 11, dtype=torch.uint8), (70, 3, 3, 3), OUTPUTS[3], padding=1),
    conv_case(integers(2, 3, 6, 7), (5, 3, 3, 3), REAL, channels_last=False),
    conv_case(integers(2, 3, 6, 7), (5, 3, 3, 3), REAL, dynamic=True),
    conv_case(integers(2, 5, 4, 3), (18, 5, 1, 1), OUTPUTS[2]),
    conv_case(integers(2, 5, 4, 3), (18, 5, 1, 1), OUTPUTS[2], stride=2),
    conv_case(integers(2, 70, 5, 4), (70, 1, 3, 3), OUTPUTS[2], stride=2, padding=1, groups=70),
    conv_case(integers(6, 5, 4), (4, 3, 2, 2), OUTPUTS[2], end=1, groups=2),
    conv_case(integers(2, 3, 11), (4, 3, 3), OUTPUTS[2], stride=2, dilation=2),
    conv_case(integers(3, 11), (6, 1, 3), REAL, groups=3, channels_last=False),
    conv_case(integers(1, 2, 3, 4, 5), (3, 2, 2, 2, 2), OUTPUTS[2], padding=1),
    conv_case(integers(2, 4, 3, 4), (6, 2, 3, 3), OUTPUTS[2], 2, 1, transposed=True, end=1, groups=2),
    conv_case(integers(0, 3, 4, 4), (5, 3, 3, 3), REAL),
    *(
        case("whittle::integer_add", integers(*a), 0.13, -7, b, 0.21, 9, *output, reference=add)
        for a, b in (((2, 3, 4, 5), integers(2, 3, 4, 5, dtype=torch.uint8)), ((4, 1), integers(3, 4, 5)))
        for output in OUTPUTS[2:]
    ),
    *(
        case("whittle::integer_lookup", integers(2, 3, 4, 5, dtype=a), integers(256, dtype=b), reference=look_up)
        for a, b in ((torch.int8, torch.uint8), (torch.uint8, torch.int8))
    ),
    *(
        case("whittle::integer_max_pool2d", x, *settings, reference=pool)
        for x in (integers(2, 3, 7, 8), integers(2, 7, 8, 19, dtype=torch.uint8).movedim(3, 1))
        for settings in (([2],), ([3, 3], [2, 2], [1, 1]), ([2, 3], [3, 2], [0, 1], [2, 1], True))
    ),
    pack_case(torch.int8),
    pack_case(torch.uint8),
    refused("whittle::integer_linear", integers(2, 6), 0.1, 0, *LAYER, *REAL, saying="must have 5 channels"),
    refused("whittle::integer_linear", torch.ones(2, 5), 0.1, 0, *LAYER, *REAL, saying="int8 or uint8"),
    refused("whittle::integer_linear", integers(2, 5), 0.1, 128, *LAYER, *REAL, saying="out of range"),
    refused("whittle::integer_linear", integers(2, 9), 0.1, 0, LAYER[0], [4, 9], LAYER[2], *REAL, saying="damaged"),
    refused("whittle::integer_linear", integers(5), 0.1, 0, LAYER[0], [4, 2**62], LAYER[2], *REAL, saying="damaged"),
    refused("whittle::integer_linear", integers(5), 0.1, 0, *LAYER, *REAL[:4], torch.int8, saying="no range"),
    refused("whittle::integer_linear.dynamic", integers(5), powers(1), powers(1), *LAYER, *REAL, saying="zero point"),
    refused("whittle::integer_linear.dynamic", integers(3, 5), powers(2), powers(2), *LAYER, *REAL, saying="3 scales"),
    refused("whittle::integer_conv", integers(1, 2, 2, 5), 0.1, 0, *IMAGE_LAYER, *WINDOW, *REAL, saying="overhangs"),
    refused("whittle::integer_add", integers(2), 0.1, 0, integers(2), 0.1, 0, *REAL, saying="int8 or uint8"),
    refused("whittle::integer_lookup", integers(2), integers(255), saying="256 elements"),
    refused("whittle::pack_integer_weight", integers(1, 2, 3), powers(3), powers(2), saying="does not suit"),
]
