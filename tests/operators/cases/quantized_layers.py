import torch
from torch.nn import functional

from tests.operators.harness import Rounded, case, fbgemm, q, q_channels, refused, t
from tests.operators.wire import Saved

ops = torch.ops.quantized
OUT = (0.31, 120)


def weight(*shape, zero_point=0):
    return q(*shape, dtype=torch.qint8, zero_point=zero_point)


def in_float64(function, w, bias, *settings, relu=False):
    """A reference for what QNNPACK lacks. The bias must be a whole number of steps, as integer engines round it."""

    def reference(x, *args):
        reals = function(x.dequantize().double(), w.dequantize().double(), bias, *settings)
        reals = (reals.relu() if relu else reals).float().contiguous(memory_format=torch.channels_last_3d)
        return torch.quantize_per_tensor(reals, *args[-2:], x.dtype)

    return {"reference": reference, "values": Rounded(0.01)}


ONES, ZEROS = [1, 1], [0, 0]
# Input channels, then the arguments of conv2d_prepack.
CONVOLUTIONS = [
    (3, weight(20, 3, 5, 5), t(20), [2, 2], [2, 2], ONES, 1),
    (8, weight(16, 8, 1, 1, zero_point=-5), None, ONES, ZEROS, ONES, 1),
    (6, q_channels(34, 3, 3, 2), t(34), [2, 1], [1, 2], [1, 2], 2),
    (19, q_channels(19, 1, 3, 3), t(19), ONES, ONES, ONES, 19),
    (32, weight(32, 1, 5, 5, zero_point=3), t(32), [2, 2], [2, 2], ONES, 32),
    (3, weight(6, 1, 2, 2), t(6), ONES, ZEROS, ONES, 3),
]
TRANSPOSED = [
    (weight(4, 5, 3, 3), t(5), [2, 2], ONES, ONES, ONES, 1),
    (weight(4, 3, 2, 3), t(6), [3, 1], [0, 1], ZEROS, [1, 2], 2),
    (weight(4, 1, 4, 4), None, [2, 2], ONES, ZEROS, ONES, 4),
]
CONV1D = (q_channels(7, 2, 3), t(7), [2], [1], [2], 1)
TRANSPOSED1D = (weight(2, 7, 3), t(7), [2], [1], [1], [1], 1)
CONV3D = (weight(5, 2, 2, 3, 3), None, [1, 2, 1], [1, 0, 1], [1, 1, 2], 1)
TRANSPOSED3D = (weight(2, 5, 2, 3, 3), None, [1, 2, 1], [1, 0, 1], [0, 1, 0], [1, 1, 1], 1)
LINEARS = [(weight(19, 21), t(19)), (q_channels(32, 21), None), (weight(1, 21, zero_point=11), t(1))]

conv, linear = ops.conv2d_prepack(*CONVOLUTIONS[0][1:]), ops.linear_prepack(*LINEARS[0])
image, volume = q(1, 3, 9, 10), q(2, 2, 4, 7, 6)
with fbgemm():
    half = ops.linear_prepack_fp16(t(19, 21), t(19))
    conv3d, transposed3d = ops.conv3d_prepack(*CONV3D), ops.conv_transpose3d_prepack(*TRANSPOSED3D)


def on_fbgemm(name):
    return fbgemm()(getattr(ops, name))


def saved_layouts(w, bias, stride, padding, dilation, groups):
    """The three states that PyTorch has written for a convolution."""
    settings = [2, *stride, *padding, *dilation, 0, 0, groups, 0]
    lists = ([torch.tensor([n]) for n in setting] for setting in (stride, padding, dilation))
    return [
        (w, bias, *lists, torch.tensor([groups])),
        ("2", [torch.tensor(settings, dtype=torch.int16), w], [bias]),
        (3, settings, [None, w, bias]),
    ]


def saved_conv(state):
    return Saved("__torch__.torch.classes.quantized.Conv2dPackedParamsBase", state)


def run_grouped(x, _, *out):
    return ops.conv2d(x, ops.conv2d_prepack(*CONVOLUTIONS[2][1:]), *out)


CASES = [
    *(
        case("quantized::conv2d.new", q(1, 6, 7, 8), saved_conv(state), *OUT, reference=run_grouped)
        for state in saved_layouts(*CONVOLUTIONS[2][1:])
    ),
    *(
        case(f"quantized::{name}.new", q(2, channels, 13, 11), ops.conv2d_prepack(*layer), *OUT)
        for channels, *layer in CONVOLUTIONS
        for name in ("conv2d", "conv2d_relu")
    ),
    case("quantized::conv2d.new", q(0, 3, 9, 10), conv, *OUT),
    case("quantized::conv2d.new", q(1, 3, 9, 10, dtype=torch.qint8), ops.conv2d_prepack(*CONVOLUTIONS[0][1:]), 0.3, -4),
    *(case(f"quantized::{name}", image, conv, [2, 2], [2, 2], ONES, 1, *OUT) for name in ("conv2d", "conv2d_relu")),
    *(case(f"quantized::{name}", q(2, 2, 12), ops.conv1d_prepack(*CONV1D), *OUT) for name in ("conv1d", "conv1d_relu")),
    *(case("quantized::conv_transpose2d", q(2, 4, 5, 6), ops.conv_transpose2d_prepack(*x), *OUT) for x in TRANSPOSED),
    case("quantized::conv_transpose1d", q(2, 2, 6), ops.conv_transpose1d_prepack(*TRANSPOSED1D), *OUT),
    *(
        case(
            f"quantized::conv3d{relu}{overload}",
            volume,
            conv3d,
            *old,
            *OUT,
            **in_float64(functional.conv3d, *CONV3D, relu=bool(relu)),
        )
        for relu in ("", "_relu")
        for overload, old in ((".new", ()), ("", CONV3D[2:]))
    ),
    case(
        "quantized::conv_transpose3d",
        volume,
        transposed3d,
        *OUT,
        **in_float64(functional.conv_transpose3d, *TRANSPOSED3D[:5], 1, TRANSPOSED3D[5]),
    ),
    case("quantized::conv1d_prepack", *CONV1D),
    *(case(f"quantized::{name}_prepack", *CONVOLUTIONS[2][1:]) for name in ("conv", "conv2d")),
    case("quantized::conv3d_prepack", *CONV3D, reference=on_fbgemm("conv3d_prepack")),
    case("quantized::conv_transpose1d_prepack", *TRANSPOSED1D),
    case("quantized::conv_transpose2d_prepack", *TRANSPOSED[1]),
    case("quantized::conv_transpose3d_prepack", *TRANSPOSED3D, reference=on_fbgemm("conv_transpose3d_prepack")),
    *(
        case(f"quantized::{name}", q(*shape), ops.linear_prepack(*layer), *OUT)
        for layer in LINEARS
        for name, shape in (("linear", (1, 21)), ("linear", (2, 55, 21)), ("linear_relu", (7, 21)))
    ),
    *(
        case(f"quantized::{name}", x, ops.linear_prepack(*layer), True)
        for layer in LINEARS
        for name, x in (
            ("linear_dynamic", t(1, 21)),
            ("linear_dynamic", t(2, 55, 21)),
            ("linear_relu_dynamic", t(7, 21)),
        )
    ),
    *(
        case("quantized::linear_dynamic", x, ops.linear_prepack(*LINEARS[1]))
        for x in (torch.zeros(2, 21), t(2, 21) / 1000, t(2, 21).abs() + 1, -t(2, 21).abs() / 1000, t(0, 21))
    ),
    *(case(f"quantized::{name}_dynamic_fp16", t(2, 3, 21), half) for name in ("linear", "linear_relu")),
    case("quantized::linear_prepack", *LINEARS[1]),
    case("quantized::linear_prepack_fp16", t(3, 4), t(3), reference=on_fbgemm("linear_prepack_fp16")),
    case("quantized::linear_unpack", linear),
    case("quantized::linear_unpack_fp16", half, reference=on_fbgemm("linear_unpack_fp16")),
    refused("quantized::conv2d.new", q(1, 4, 9, 10), conv, *OUT, saying="3 channels"),
    refused("quantized::conv2d.new", t(1, 3, 9, 10), conv, *OUT, saying="not a float32 one"),
    refused("quantized::conv2d.new", image, linear, *OUT, saying="Conv2dPackedParamsBase"),
    refused("quantized::conv2d.new", image, conv, 0.1, 300, saying="300 is out of range"),
    refused("quantized::conv2d.new", q(1, 3, 1, 1), ops.conv2d_prepack(*CONVOLUTIONS[5][1:]), *OUT, saying="overhangs"),
    refused("quantized::conv_transpose2d", image, conv, *OUT, saying="another kind"),
    refused("quantized::conv2d_prepack", weight(4, 1, 2, 2), None, ZEROS, ZEROS, ONES, 1, saying="stride"),
    refused("quantized::conv2d_prepack", weight(4, 1, 2, 2), t(3), ONES, ZEROS, ONES, 1, saying="4 elements"),
    refused("quantized::linear_prepack", q_channels(3, 3, axis=1), saying="each output channel"),
    refused("quantized::linear_prepack", t(3, 3), saying="qint8"),
    refused("quantized::linear", q(2, 20), linear, *OUT, saying="21 features"),
    refused("quantized::linear_dynamic", t(2, 21), half, saying="not float16"),
    refused("quantized::linear_dynamic_fp16", t(2, 21), linear, saying="not 8-bit"),
]
