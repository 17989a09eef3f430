"""The packed layers, against the PyTorch operators that they stand for."""

import math

import torch
from torch.nn import functional

from tests.operators.harness import case, refused, t

OPEN, RELU6 = (-math.inf, math.inf), (0.0, 6.0)


def panels(groups, outputs, height, width, inputs):
    """A weight and a bias."""
    return t(groups, -(-outputs // 16), height, width, inputs, 16), t(groups * outputs)


def plain_weight(packed, channels):
    if packed.dim() == 3:
        return packed.permute(2, 0, 1)[:, None], channels
    groups = packed.shape[0]
    return packed.permute(0, 1, 5, 4, 2, 3).flatten(1, 2)[:, : channels // groups].flatten(0, 1), groups


def finished(product, channel_dim, low, high, addend):
    product = product.movedim(channel_dim, -1).contiguous().movedim(-1, channel_dim)
    return (product if addend is None else product + addend).clamp_(low, high)


def conv(x, packed, bias, low, high, stride, padding, dilation, addend=None):
    weight, groups = plain_weight(packed, len(bias))
    function = functional.conv2d if len(stride) == 2 else functional.conv1d
    product = function(x, weight if len(stride) == 2 else weight[:, :, 0], bias, stride, padding, dilation, groups)
    return finished(product, -1 - len(stride), low, high, addend)


def linear(x, packed, bias, low, high, addend=None):
    return finished(functional.linear(x, plain_weight(packed, len(bias))[0].flatten(1), bias), -1, low, high, addend)


def conv_case(name, x, weights, bounds, stride, padding, dilation, *addend):
    return case(f"whittle::{name}", x, *weights, *bounds, stride, padding, dilation, *addend, reference=conv)


ACTIVATIONS = (
    functional.silu,
    functional.hardswish,
    torch.sigmoid,
    functional.hardsigmoid,
    functional.gelu,
    lambda x: functional.gelu(x, approximate="tanh"),
)


def activated_case(name, *arguments):
    layer = linear if name == "packed_linear" else conv
    return case(
        f"whittle::{name}.activated", *arguments, reference=lambda *given: ACTIVATIONS[given[-1]](layer(*given[:-1]))
    )


def gated(x, *rest):
    *settings, gate, addend = rest
    if gate.dtype != torch.float32 or x.dtype != torch.float32:
        raise RuntimeError("the layer takes float32")
    return conv(x * gate, *settings, addend)


def gated_case(x, weights, gate, addend=None):
    return case(
        "whittle::packed_conv.gated", x, *weights, *RELU6, [1, 1], [0, 0], [1, 1], gate, addend, reference=gated
    )


def next_part(*arguments):
    *settings, whole, offset = arguments
    part = conv(*settings)
    if whole.dtype != torch.float32:
        raise RuntimeError("the layer takes float32")
    whole.narrow(1, offset, part.size(1)).copy_(part)
    return whole


def part_cases(name, x, weights):
    channels, settings = len(weights[1]), (x, *weights, *RELU6, *SAME)
    whole = t(len(x), channels + 7, *x.shape[2:]).contiguous(memory_format=torch.channels_last)
    yield case(f"whittle::{name}.first", *settings, channels, 0, reference=lambda *given: conv(*given[:-2]))
    yield case(f"whittle::{name}.next", *settings, whole, 3, reference=next_part)
    yield refused(f"whittle::{name}.next", *settings, whole, 8, saying="cannot join")
    yield refused(f"whittle::{name}.next", *settings, whole[:, :, 1:], 0, saying="cannot join")


SAME = [1, 1], [1, 1], [1, 1]
DENSE = panels(1, 16, 3, 3, 16)

CASES = [
    *(
        case("whittle::packed_linear", t(*shape, 7), *panels(1, 21, 1, 1, 7), *RELU6, reference=linear)
        for shape in [(), (1,), (2, 9), (0,)]
    ),
    *(
        case("whittle::packed_linear.add", t(5, 7), *panels(1, 21, 1, 1, 7), *RELU6, addend, reference=linear)
        for addend in [t(5, 21), t(21), t(2, 5, 1), t(5, 21).half(), t(5, 21) > 0]
    ),
    conv_case("packed_conv", t(2, 6, 9, 8), panels(2, 19, 3, 2, 3), OPEN, [2, 1], [1, 2], [1, 2]),
    conv_case("packed_conv", t(3, 9, 8), panels(1, 5, 1, 1, 3), RELU6, [1, 1], [0, 0], [1, 1]),
    conv_case("packed_conv", t(2, 3, 11), panels(1, 5, 1, 4, 3), OPEN, [2], [1], [1]),
    conv_case("packed_conv", t(3, 11), panels(1, 5, 1, 4, 3), OPEN, [1], [0], [2]),
    conv_case("packed_conv", t(0, 3, 5, 5), panels(1, 5, 3, 3, 3), OPEN, *SAME),
    conv_case("packed_conv.add", t(2, 3, 5, 6), panels(1, 5, 3, 3, 3), RELU6, *SAME, t(2, 5, 5, 6)),
    conv_case("packed_conv.add", t(2, 3, 5, 6), panels(1, 5, 3, 3, 3), RELU6, *SAME, t(5, 1, 1)),
    conv_case("winograd_conv", t(2, 16, 7, 9), DENSE, OPEN, *SAME),
    conv_case("winograd_conv", t(1, 16, 2, 9), DENSE, OPEN, *SAME),
    conv_case("winograd_conv", t(0, 16, 7, 9), DENSE, OPEN, *SAME),
    conv_case("winograd_conv.add", t(1, 16, 8, 6), DENSE, (0.0, math.inf), *SAME, t(1, 16, 8, 6)),
    conv_case("depthwise_conv", t(2, 19, 9, 14), (t(3, 5, 19), t(19)), RELU6, [2, 1], [1, 2], [1, 1]),
    conv_case("depthwise_conv", t(2, 16, 9), (t(1, 3, 16), t(16)), OPEN, [1], [4], [2]),
    conv_case("packed_conv", torch.full((1, 3, 2, 2), math.nan), panels(1, 5, 1, 1, 3), RELU6, *SAME),
    *(
        activated_case("packed_linear", 4 * t(3, 7), *panels(1, 21, 1, 1, 7), *OPEN, kind)
        for kind in range(len(ACTIVATIONS))
    ),
    activated_case("packed_conv", t(2, 6, 9, 8), *panels(2, 19, 3, 2, 3), *RELU6, [2, 1], [1, 2], [1, 2], 0),
    activated_case("winograd_conv", t(2, 16, 7, 9), *DENSE, *OPEN, *SAME, 1),
    activated_case("winograd_conv", t(1, 16, 2, 9), *DENSE, *OPEN, *SAME, 0),
    activated_case("depthwise_conv", t(2, 19, 9, 14), t(3, 5, 19), t(19), *OPEN, [2, 1], [1, 2], [1, 1], 0),
    *part_cases("packed_conv", t(2, 3, 5, 6), panels(1, 5, 3, 3, 3)),
    *part_cases("winograd_conv", t(2, 16, 7, 9), DENSE),
    gated_case(t(1, 5, 6, 7), panels(1, 19, 1, 1, 5), t(1, 5, 1, 1)),
    gated_case(t(1, 5, 2, 2), panels(1, 19, 1, 1, 5), t(1, 5, 1, 1), t(1, 19, 2, 2)),
    gated_case(t(2, 6, 6, 7), panels(2, 3, 1, 1, 3), t(2, 6, 1, 1)),
    gated_case(t(2, 5, 3, 4), panels(1, 3, 1, 1, 5), t(3, 1)),
    refused("whittle::packed_linear.activated", t(2, 7), *panels(1, 4, 1, 1, 7), *OPEN, 6, saying="activation 6"),
    refused("whittle::packed_linear", t(2, 8), *panels(1, 4, 1, 1, 7), *OPEN, saying="7 channels"),
    refused("whittle::packed_linear", t(), *panels(1, 4, 1, 1, 7), *OPEN, saying="7 channels"),
    refused("whittle::packed_linear", t(2, 7).double(), *panels(1, 4, 1, 1, 7), *OPEN, saying="float32"),
    refused("whittle::packed_linear", t(2, 7), t(4, 7), t(4), *OPEN, saying="not packed"),
    refused("whittle::packed_conv", t(1, 16, 1, 1), *DENSE, *OPEN, [1, 1], [0, 0], [1, 1], saying="overhangs"),
    refused("whittle::depthwise_conv", t(1, 4, 5, 5), t(3, 3, 4), t(4), *OPEN, *SAME, saying="not packed"),
]
