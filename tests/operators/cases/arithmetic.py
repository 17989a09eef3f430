import torch

from tests.operators.harness import ALL, NUMBERS, case, mixed, refused, special, t

BINARY = ("add", "sub", "rsub", "mul", "div")
ALIASES = ("subtract", "multiply", "divide", "true_divide")
SHAPES = [((2, 3, 4, 5), (2, 3, 4, 5)), ((2, 1, 4), (3, 1)), ((0, 3), (3,)), ((), ()), ((3, 700), (3, 1))]
square = t(3, 3)

CASES = [
    *(case(f"aten::{op}.Tensor", t(*a), t(*b), dtypes=ALL) for op in BINARY for a, b in SHAPES),
    *(case(f"aten::{op}.Scalar", t(2, 3), number, dtypes=ALL) for op in BINARY for number in (3, -2.5)),
    *(case(f"aten::{op}.Tensor", special()[:, None], special()) for op in BINARY),
    *mixed("aten::mul.Tensor", *ALL),
    *mixed("aten::div.Tensor", torch.int32, torch.float64, torch.bool),
    case("aten::add.Tensor", t(4), t(4), alpha=3, dtypes=NUMBERS),
    case("aten::sub.Scalar", t(4), 2, alpha=0.5),
    case("aten::rsub.Tensor", t(4), t(4), alpha=2, dtypes=NUMBERS),
    case("aten::mul.Scalar", t(4), True, dtypes=ALL),
    case("aten::add_.Tensor", square, square),
    *(case(f"aten::{op}.Tensor", t(2, 3), t(3)) for op in ALIASES),
    *(case(f"aten::{op}.Scalar", t(3), 2) for op in ALIASES),
    refused("aten::add.Tensor", t(2, 3), t(4), saying="shapes [2, 3] and [4] do not broadcast"),
    refused("aten::add.Tensor", t(2, dtype=torch.int32), t(2, dtype=torch.int32), alpha=0.5, saying="alpha"),
    refused("aten::add.Tensor", t(2), "text", saying="argument 2"),
    refused("aten::sub.Tensor", t(2) > 0, t(2), saying="bool"),
    refused("aten::add_.Tensor", t(3), t(2, 3), saying="shape"),
    refused("aten::add_.Tensor", t(1).expand(3), t(3), saying="share memory"),
    refused("aten::div_.Scalar", t(3, dtype=torch.int64), 2, saying="float32 result"),
]
