import torch

from tests.operators.harness import ALL, case, refused, special, t

SCANS = ("cumsum", "cumprod", "logcumsumexp", "cummax", "cummin")

CASES = [
    *(case(f"aten::{op}", t(2, 4, 3), 1, dtypes=ALL) for op in SCANS),
    *(case(f"aten::{op}", y, -1) for op in SCANS for y in (special().flip(0), special(), t(), t(2, 0))),
    *(case("aten::cumsum", t(3, 4), 0, dtype=dtype) for dtype in (torch.int32, torch.float64)),
    refused("aten::cumsum", t(3), 1, saying="out of range"),
    *(case(f"aten::{op}_", y > 0, 0) for op in ("cumsum", "cumprod") for y in (t(), t(0, 2))),
    case("aten::_logcumsumexp", t(3, 4), 1),
]
