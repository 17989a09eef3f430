import math

import torch

from tests.operators.harness import FLOATS, HALVES, NUMBERS, case, refused, t

RANGES = [(0, 10, 3), (5, -5, -2), (0, 1, 0.1), (2, 2, 1), (2**60, 2**60 + 5, 2), (1.5, 0, -0.25)]

CASES = [
    *(case("aten::arange", end) for end in (0, 5, 2.5)),
    *(case("aten::arange.start", 2, 9, dtype=dtype) for dtype in NUMBERS + HALVES),
    *(case("aten::arange.start_step", *args) for args in RANGES),
    *(case("aten::arange.start_step", 0.5, 7.5, 2.5, dtype=dtype) for dtype in (torch.int64, torch.int32)),
    *(case(f"aten::{op}", -1, 2.5, steps) for op in ("linspace", "logspace") for steps in (0, 1, 2, 7)),
    *(case("aten::linspace", 1.5, 20, 6, dtype=dtype) for dtype in NUMBERS + HALVES),
    *(case("aten::logspace", 0, 5, 4, 2.0, dtype=dtype) for dtype in NUMBERS + HALVES),
    *(case(f"aten::{op}_window", n) for op in ("hann", "hamming") for n in (0, 1, 8)),
    *(case(f"aten::{op}_window.periodic", 7, False, dtype=dtype) for op in ("hann", "hamming") for dtype in FLOATS),
    case("aten::hamming_window.periodic_alpha", 6, True, 0.6),
    case("aten::hamming_window.periodic_alpha_beta", 6, False, 0.6, 0.3),
    *(refused("aten::arange.start_step", *args, saying="step") for args in ((0, 1, 0), (0, 5, -1), (0, math.inf, 1))),
    refused("aten::arange.start_step", 0, 1, 0.5, dtype=torch.int64, saying="step"),
    refused("aten::arange", 2, dtype=torch.bool, saying="bool"),
    refused("aten::linspace", 0, 1, -1, saying="negative"),
    refused("aten::hann_window", 4, dtype=torch.int32, saying="floating"),
    case("aten::linspace.Tensor_Tensor", torch.tensor(1), torch.tensor(2.5), 4),
    case("aten::linspace.Tensor_Scalar", torch.tensor(1.5), 9, 4, dtype=torch.int64),
    case("aten::linspace.Scalar_Tensor", 0, torch.tensor(-3), 4),
    case("aten::logspace", 0.5, 3.7, 4, dtype=torch.int64),
    case("aten::logspace.Tensor_Tensor", torch.tensor(-1.0), torch.tensor(2), 5),
    case("aten::logspace.Tensor_Scalar", torch.tensor(-1.0), 2, 5, 2.0),
    case("aten::logspace.Scalar_Tensor", 0.5, torch.tensor(2), 3),
    case("aten::range", 1, 4),
    *(case("aten::range.step", 5, -1, -2, dtype=dtype) for dtype in (None, torch.int64)),
    refused("aten::range.step", 0, 4, 0, saying="step"),
    case("aten::_dim_arange", t(2, 5), -1),
]
