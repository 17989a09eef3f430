import math

import torch

from tests.operators.harness import ALL, NUMBERS, case, mixed, refused, special, t

PAIRS = ("maximum", "minimum", "fmax", "fmin", "max.other", "min.other", "clamp_min.Tensor", "clamp_max.Tensor")
BOUNDS = ((0, 2), (None, 1), (1, None), (-0.5, 0.5), (3, 1))
x = t(2, 3, 4, 5) * 3
mask = t(4, 5) > 0

CASES = [
    *(case(f"aten::{op}", special()[:, None], special(), dtypes=ALL) for op in PAIRS),
    *mixed("aten::maximum", torch.int32, torch.float64, torch.bool),
    *(case("aten::clamp", special(), low, high, dtypes=ALL) for low, high in BOUNDS),
    *(case("aten::clamp", t(3), *bounds) for bounds in ((math.nan, 1), (0, math.nan))),
    *(case(f"aten::{op}", x, 1, dtypes=NUMBERS) for op in ("clamp_min", "clamp_max", "clip")),
    *(case("aten::clamp.Tensor", x, *bounds, dtypes=NUMBERS) for bounds in ((t(5), t(4, 1)), (None, t()), (t(5),))),
    case("aten::clip.Tensor", t(3, dtype=torch.int32), t(2, 3), t(3, dtype=torch.float64)),
    *(case(f"aten::{op}", y, dtypes=ALL) for op in ("hardtanh", "relu6") for y in (x, special(), t(0))),
    case("aten::hardtanh", x, 0.0, 2.5, dtypes=NUMBERS),
    case("aten::where.self", mask, x, t(5), dtypes=ALL),
    case("aten::where.self", mask.to(torch.uint8), t(5, dtype=torch.int64), t(dtype=torch.float64)),
    refused("aten::where.self", mask.to(torch.uint8), mask, mask, saying="must be bool"),
    *(case("aten::where.ScalarSelf", mask, number, t(5), dtypes=ALL) for number in (2, 0.5)),
    case("aten::where.ScalarOther", mask, x, -math.inf),
    *(case("aten::where.Scalar", mask, *numbers) for numbers in ((1, 2), (1, 0.5), (True, False))),
    case("aten::masked_fill.Scalar", x, mask, 2.5, dtypes=ALL),
    case("aten::masked_fill.Scalar", t(5), mask, -math.inf),
    case("aten::masked_fill.Tensor", x, mask, torch.tensor(3), dtypes=ALL),
    refused("aten::clamp", x, saying="min or a max"),
    refused("aten::clamp", t(2, dtype=torch.int8), 0, 1000, saying="overflow"),
    refused("aten::where.self", t(2), t(2), t(2), saying="must be bool"),
    refused("aten::masked_fill.Scalar", t(2), t(2), 0, saying="must be bool"),
    refused("aten::masked_fill.Scalar", t(5).half(), mask, -1e9, saying="overflow"),
    refused("aten::masked_fill.Tensor", x, mask, t(5), saying="no dimensions"),
    *(case("aten::clamp", special(), *bounds, dtypes=ALL) for bounds in ((math.nan,), (None, math.nan))),
    *(case(f"aten::{op}", t(3), math.nan) for op in ("clamp_min", "clamp_max")),
]
