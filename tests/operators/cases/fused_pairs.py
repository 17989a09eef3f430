"""Whittle's own operators, against the PyTorch operators that they stand for."""

import math

import torch
from torch.nn import functional

from tests.operators.harness import FLOATS, NUMBERS, case, refused, special, t

RANGES = [(0.0, math.inf), (0.0, 6.0), (-math.inf, 0.25)]


def conv(x, weight, bias, stride, padding, dilation, groups, low, high):
    function = getattr(functional, f"conv{weight.dim() - 2}d")
    return function(x, weight, bias, stride, padding, dilation, groups).clamp_(low, high)


def conv_transpose(x, weight, bias, stride, padding, dilation, groups, extra, low, high):
    return functional.conv_transpose2d(x, weight, bias, stride, padding, extra, groups, dilation).clamp_(low, high)


def linear(x, weight, bias, low, high):
    return functional.linear(x, weight, bias).clamp_(low, high)


def clamp_(x, low, high):
    if x.is_floating_point():
        return x.clamp_(low, high)
    limits = torch.iinfo(x.dtype)
    return x.clamp_(int(max(low, limits.min)), int(min(high, limits.max)))


def add(x, other, low, high):
    return clamp_(x + other, low, high)


def add_(x, other, low, high):
    return clamp_(x.add_(other), low, high)


def affine(x, scale, shift):
    return x * scale + shift


def conv_case(x, weight, bias, padding, groups, bounds):
    ones = [1] * (weight.dim() - 2)
    name = "whittle::conv_clamp" + (".padding" if isinstance(padding, str) else "")
    return case(name, x, weight, bias, ones, padding, ones, groups, *bounds, reference=conv)


transposed = (t(2, 4, 5, 6), t(4, 3, 3, 3), t(6), [2, 2], [1, 0], [1, 1], 2, [1, 0])

CASES = [
    *(conv_case(t(2, 4, 6, 7), t(6, 2, 3, 3), t(6), [1, 0], 2, bounds) for bounds in RANGES),
    *(conv_case(t(2, 4, 6, 7), t(4, 1, 3, 3), None, [1, 1], 4, bounds) for bounds in RANGES),
    conv_case(t(3, 9), t(5, 3, 2), t(5), [0], 1, RANGES[0]),
    conv_case(t(1, 3, 9), t(5, 3, 2), t(5), "same", 1, RANGES[0]),
    *(case("whittle::conv_transpose_clamp", *transposed, *bounds, reference=conv_transpose) for bounds in RANGES),
    *(case("whittle::linear_clamp", t(2, 3, 8), t(5, 8), t(5), *bounds, reference=linear) for bounds in RANGES),
    case("whittle::linear_clamp", t(8), t(5, 8), None, *RANGES[1], reference=linear),
    *(case("whittle::add_clamp.Tensor", t(2, 3), t(3), *bounds, dtypes=NUMBERS, reference=add) for bounds in RANGES),
    case("whittle::add_clamp.Tensor", special()[:, None], special(), *RANGES[1], reference=add),
    case("whittle::add_clamp.Scalar", t(2, 3), 3, *RANGES[1], dtypes=NUMBERS, reference=add),
    case("whittle::add_clamp_.Tensor", t(2, 3), t(3), *RANGES[0], dtypes=NUMBERS, reference=add_),
    case("whittle::add_clamp_.Scalar", t(2, 3), 0.5, *RANGES[0], reference=add_),
    case("whittle::affine.Tensor", t(2, 3, 4, 5), t(3, 1, 1), t(3, 1, 1), dtypes=FLOATS, reference=affine),
    case("whittle::affine.Scalar", t(2, 3), 2, -3, dtypes=NUMBERS, reference=affine),
    case("whittle::affine.Scalar", t(2, 3), 0.5, 1.0, dtypes=NUMBERS, reference=affine),
    refused("whittle::linear_clamp", t(2, 7), t(5, 8), None, 0.0, 1.0, saying="does not fit"),
    refused("whittle::linear_clamp", t(8).double(), t(5, 8).double(), None, 0.0, 1.0, saying="float32"),
    refused("whittle::conv_clamp", t(1, 3, 9), t(5), None, [1], [0], [1], 1, 0.0, 1.0, saying="weight"),
    refused("whittle::conv_clamp.padding", t(1, 3, 9), t(5, 3, 2), None, [1], "full", [1], 1, 0.0, 1.0, saying="same"),
    refused("whittle::add_clamp.Tensor", t(2) > 0, t(2) > 0, 0.0, 1.0, saying="bool"),
]
