import torch

from tests.operators.harness import ALL, case, mixed, refused, special, t

ORDERS = ("eq", "ne", "lt", "le", "gt", "ge")
ALIASES = ("not_equal", "less", "less_equal", "greater", "greater_equal")
TESTS = ("isnan", "isinf", "isfinite", "isposinf", "isneginf", "signbit")

CASES = [
    *(case(f"aten::{op}.Tensor", special()[:, None], special(), dtypes=ALL) for op in ORDERS),
    *(case(f"aten::{op}.Scalar", special(), number, dtypes=ALL) for op in ORDERS for number in (4, 0.5)),
    *(case(f"aten::{op}.Tensor", t(2, 3), t(3)) for op in ALIASES),
    *(case(f"aten::{op}.Scalar", t(3), 0) for op in ALIASES),
    *(case("aten::gt.Tensor", t(*shape), t(*shape)) for shape in ((), (0, 2), (2, 3, 4, 5))),
    *mixed("aten::lt.Tensor", torch.uint8, torch.int64, torch.float16, torch.bool),
    *(case("aten::gt.Scalar", t(9, dtype=torch.uint8), number) for number in (-1, 258)),
    case("aten::eq.Scalar", torch.tensor([0.1, 0.2]), 0.1, dtypes=ALL),
    *(case(f"aten::{op}", special().repeat(2, 1), dtypes=ALL) for op in TESTS),
    refused("aten::eq.Tensor", t(2), t(3), saying="broadcast"),
]
