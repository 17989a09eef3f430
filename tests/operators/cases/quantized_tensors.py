"""Quantized tensors themselves, and what ordinary operators do with them."""

import torch

from tests.operators.harness import ALL, Rounded, case, q, q_channels, refused, t

TYPES = (torch.quint8, torch.qint8, torch.qint32)
# PyTorch has several formulas for these, which round differently within a float32 ulp of a tie.
NEAR_TIES = Rounded(0.02)
image, signed = q(2, 5, 8, 9, scale=3 / 128), q(2, 5, 8, 9, scale=3 / 128, zero_point=-8, dtype=torch.qint8)
ties = torch.arange(-300, 300) / 4
scales, zero_points = torch.tensor([0.1, 0.02, 0.03]), torch.tensor([3, 0, 100])

CASES = [
    *(case("aten::quantize_per_tensor", t(2, 3, 4, 5), 0.02, 7, dtype) for dtype in TYPES),
    *(case("aten::quantize_per_tensor", ties, 0.5, 3, dtype) for dtype in TYPES),
    case("aten::quantize_per_tensor", t(0, 3), 0.5, 3, torch.quint8),
    case("aten::quantize_per_tensor.tensor_qparams", t(9), torch.tensor(0.1), torch.tensor(5), torch.qint8),
    *(case("aten::quantize_per_channel", t(2, 3, 4, 5), scales, zero_points, 1, dtype) for dtype in TYPES),
    case("aten::quantize_per_channel", t(3, 40), scales, zero_points + 0.3, 0, torch.quint8),
    case("aten::_make_per_tensor_quantized_tensor", t(2, 3, dtype=torch.uint8), 0.1, 4),
    case("aten::_make_per_tensor_quantized_tensor", t(2, 3, dtype=torch.int32), 0.1, -400),
    case("aten::_make_per_channel_quantized_tensor", t(2, 3, dtype=torch.int8), scales.double(), zero_points, 1),
    *(case("aten::dequantize.self", q(2, 3, 4, 5, dtype=dtype)) for dtype in TYPES),
    *(case("aten::dequantize.self", q_channels(2, 3, 4, 5, axis=axis)) for axis in (0, 1)),
    case("aten::dequantize.self", q_channels(2, 3, 4, axis=2)),
    case("aten::dequantize.self", t(3)),
    case("aten::dequantize.tensor", q(3)),
    case("aten::dequantize.tensors", [q(3), q_channels(2, 2)]),
    case("aten::dequantize.list", [q(3), q(2, 2)]),
    case("aten::dequantize.any", (q(3), 4, q(2, 2)), reference=lambda x: (x[0].dequantize(), 4, x[2].dequantize())),
    *(case("aten::int_repr", q(2, 3, 4, 5, dtype=dtype)) for dtype in TYPES),
    *(case(f"aten::q_{name}", image) for name in ("scale", "zero_point")),
    *(
        case(f"aten::q_per_channel_{name}", q_channels(2, 3, axis=1), reference=getattr(torch, f"q_per_channel_{name}"))
        for name in ("scales", "zero_points", "axis")
    ),
    case("prim::is_quantized", image),
    refused("aten::quantize_per_tensor", t(3).double(), 0.1, 0, torch.quint8, saying="float32"),
    refused("aten::quantize_per_tensor", t(3), 0.0, 0, torch.quint8, saying="positive"),
    refused("aten::quantize_per_tensor", t(3), 0.1, 256, torch.quint8, saying="256 is out of range"),
    refused("aten::quantize_per_tensor", t(3), 0.1, 0, torch.uint8, saying="quint8"),
    refused(
        "aten::quantize_per_channel", t(), t(3).abs(), t(3, dtype=torch.int64), 0, torch.qint8, saying="do not suit"
    ),
    refused("aten::quantize_per_channel", t(2, 3), scales, zero_points, 0, torch.qint8, saying="do not suit"),
    refused("aten::q_scale", q_channels(2, 3), saying="per-channel"),
    refused("aten::int_repr", t(3), saying="not quantized"),
    # Ordinary operators that keep the integers.
    case("aten::size", image),
    case("aten::numel", q_channels(2, 3)),
    case("aten::view", q(24), [2, -1]),
    case("aten::reshape", image, [10, -1]),
    case("aten::flatten.using_ints", signed, 1),
    case("aten::permute", image, [0, 2, 3, 1]),
    case("aten::transpose.int", image, 1, 2),
    case("aten::contiguous", image),
    case("aten::clone", q(3, 4)),
    case("aten::unsqueeze", image, 1),
    case("aten::squeeze.dim", q(3, 1), 1),
    case("aten::select.int", image, 1, 2),
    case("aten::slice.Tensor", image, 2, 1, 7, 2),
    case("aten::chunk", image, 2, 1),
    case("aten::expand", q(3, 1), [3, 4]),
    case("aten::dropout", image, 0.5, False),
    case("aten::index_select", q(5), 0, torch.tensor([4, 0])),
    case("aten::max_pool2d", image, [3, 3], [2, 2], [1, 1]),
    case("aten::max_pool2d", signed, [2, 3], [2, 2], [0, 1], [1, 1], True),
    case("aten::max_pool1d", q(2, 3, 9), [2]),
    case("aten::channel_shuffle", q(2, 6, 3, 4), 2),
    case("aten::upsample_nearest2d.vec", image, None, [2.0, 1.5]),
    # Those that work in float32.
    case("aten::avg_pool2d", image, [2, 2]),
    case("aten::avg_pool2d", image, [3, 3], [2, 2], [1, 1]),
    case("aten::avg_pool2d", signed, [2, 2]),
    case("aten::adaptive_avg_pool2d", image, [1, 1]),
    case("aten::adaptive_avg_pool2d", image, [4, 3]),
    case("aten::adaptive_avg_pool2d", image, [3, 4], values=Rounded(0.05)),
    case("aten::adaptive_avg_pool3d", q(1, 1, 6, 3, 9), [2, 1, 3]),
    case("aten::mean.dim", image, [2, 3]),
    *(
        case(name, q(1, 500, 6, 6, scale=scale), size)  # Enough for some ties, which the scale decides.
        for name, size in (("aten::adaptive_avg_pool2d", [1, 1]), ("aten::mean.dim", [2, 3]))
        for scale in (0.013, 0.021, 0.047, 0.09)
    ),
    case("aten::mean.dim", image, [1], True),
    *(
        case("aten::upsample_bilinear2d.vec", image, [11, 13], corners, None, values=NEAR_TIES)
        for corners in (False, True)
    ),
    *(case("aten::relu", x) for x in (image, signed)),
    # QNNPACK's clamp shuffles a channels-last quint8 image.
    *(case(f"aten::{name}", x) for name in ("relu6", "hardtanh") for x in (image[0], signed)),
    case("aten::clamp", image[0], -0.4, 1.3),
    *(
        case(f"aten::{name}", x, values=NEAR_TIES)
        for name in ("sigmoid", "hardsigmoid", "tanh", "gelu")
        for x in (image, signed)
    ),
    case("aten::leaky_relu", image, 0.13),
    case("aten::cat", [image, q(2, 3, 8, 9, scale=3 / 128)], 1),
    case("aten::constant_pad_nd", image, [1, 2, 0, 1], 0.5),
    case("aten::pad", image[0], [1, 2, 0, 1], "reflect"),
    case("aten::gt.Scalar", image, 0.3),
    case("aten::eq.Tensor", q(9, scale=1.0), q(9, scale=0.5)),
    case("aten::max", image),
    case("aten::topk", torch.quantize_per_tensor(torch.tensor([1.0, 5, 3]), 0.1, 2, torch.quint8), 2),
    case("aten::item", q(1)),
    refused("aten::add.Tensor", image, image, saying="argument 1 cannot be quantized; dequantize it first"),
    refused("aten::copy_", t(3), q(3), saying="argument 2 cannot be quantized"),
    refused("aten::view", q_channels(2, 3), [6], saying="per-channel"),
    refused("aten::cat", [q(2), t(2)], saying="float32"),
    *(case(f"aten::dequantize.{overload}", t(2, 3), dtypes=ALL) for overload in ("self", "tensor")),
    case("aten::dequantize.any", (q(3), t(2) > 0), reference=lambda x: tuple(map(torch.dequantize, x))),
]
