import math

import torch

from tests.operators.harness import FLOATS, HALVES, case, refused, special, t

OPERATORS = ("softmax.int", "log_softmax.int", "_safe_softmax")
x = t(2, 3, 4, 5) * 4
masked = torch.tensor([[-math.inf] * 3, [0, -math.inf, 1], [-1e30, -1e30, -1e30], [1000, 999, -1000]])
EDGES = (masked, special(), special()[1:], t(3, 203) * 10, t(), t(0, 3), t(3, 0))

CASES = [
    *(case(f"aten::{op}", x, dim, dtypes=FLOATS + HALVES) for op in OPERATORS for dim in (0, 1, -1)),
    *(case(f"aten::{op}", y, -1) for op in OPERATORS for y in EDGES),
    case("aten::softmax.int", x, 2, torch.float64, dtypes=(torch.int64, torch.float16)),
    *(case(f"aten::{op}", x, 1, False) for op in ("_softmax", "_log_softmax")),
    *(case(f"aten::{op}", x, 1) for op in ("special_softmax", "special_log_softmax")),
    refused("aten::softmax.int", x, 4, saying="out of range"),
    refused("aten::softmax.int", t(3, dtype=torch.int64), 0, saying="floating"),
    refused("aten::_softmax", x.half(), 0, True, saying="half_to_float"),
    *(case(f"aten::{op}", t(0, 3), -1, dtypes=(torch.bool, torch.int64)) for op in OPERATORS[:2]),
]
