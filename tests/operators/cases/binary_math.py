import torch

from tests.operators.harness import ALL, FLOATS, HALVES, NUMBERS, case, mixed, refused, special, t

DIVISIONS = ("floor_divide", "floor_divide.Scalar"), *((f"{op}.Tensor", f"{op}.Scalar") for op in ("remainder", "fmod"))
FLOATING = ("atan2", "arctan2", "hypot", "copysign.Tensor", "xlogy.Tensor", "logaddexp")
MODES = (None, "floor", "trunc")
x = t(3, 6) * 3
divisor = torch.tensor([-2.0, -0.25, 0.25, 0.75, 1.5, 3.0])
edges = special()[:-1]  # PyTorch's vectorised fmod gives NaN where the quotient overflows.
lowest = torch.tensor([-(2**63)])

CASES = [
    *(case(f"aten::{op}", x, divisor, dtypes=NUMBERS) for op, _ in DIVISIONS),
    *(case(f"aten::{op}", edges[:, None], edges) for op, _ in DIVISIONS),
    *(case(f"aten::{op}", x, number, dtypes=NUMBERS) for _, op in DIVISIONS for number in (3, -1.5)),
    case("aten::remainder.Scalar_Tensor", 7, divisor, dtypes=NUMBERS),
    case("aten::floor_divide", torch.tensor([1.0]), torch.tensor([0.1])),
    *(case("aten::div.Tensor_mode", x, divisor, rounding_mode=mode, dtypes=NUMBERS) for mode in MODES),
    *(case(f"aten::{op}.Scalar_mode", x, 2, rounding_mode="floor", dtypes=ALL) for op in ("div", "divide")),
    case("aten::divide.Tensor_mode", x, divisor, rounding_mode="trunc"),
    *(case(f"aten::{op}", x, t(6), dtypes=ALL) for op in FLOATING),
    *(case(f"aten::{op}", special()[:, None], special()) for op in (*FLOATING, "pow.Tensor_Tensor")),
    case("aten::copysign.Scalar", x, -1),
    case("aten::xlogy.Scalar_Other", x, 2),
    case("aten::xlogy.Scalar_Self", 2, x),
    *(case("aten::pow.Tensor_Scalar", x, power, dtypes=ALL) for power in (2, 3, 2.0, 0.5, -0.5, 0, 1, 5, -1.0, 1.7)),
    *(case("aten::pow.Tensor_Scalar", special(), power) for power in (2, 3, 0.5, -0.5, -2, 0)),
    case("aten::pow.Tensor_Tensor", t(9, 1), t(9), dtypes=NUMBERS),
    *(case("aten::pow.Scalar", base, t(3, 4), dtypes=NUMBERS) for base in (2, 10000.0)),
    *mixed("aten::pow.Tensor_Tensor", torch.int32, torch.float64),
    case("aten::square", x, dtypes=NUMBERS + HALVES),
    # The one quotient that overflows, which traps in PyTorch.
    case("aten::floor_divide.Scalar", lowest, -1, reference=lambda a, _: a),
    case("aten::remainder.Scalar_Tensor", -(2**63), torch.tensor([-1]), reference=lambda _, b: b * 0),
    case("aten::square", x > 0),
    *(case("aten::lerp.Scalar", x, t(6), weight, dtypes=FLOATS + HALVES) for weight in (0.25, 1)),
    case("aten::lerp.Tensor", x, t(6), t(3, 1), dtypes=FLOATS),
    *(case(f"aten::{op}", x, t(3, 1), divisor, value=2, dtypes=NUMBERS) for op in ("addcmul", "addcdiv")),
    *(refused(f"aten::{op}", lowest, 0, saying="division by zero") for _, op in DIVISIONS),
    refused("aten::div.Scalar_mode", lowest, 0, rounding_mode="trunc", saying="division by zero"),
    refused("aten::div.Scalar_mode", x, 2, rounding_mode="up", saying="rounding_mode"),
    refused("aten::pow.Tensor_Scalar", lowest, -1, saying="negative"),
    case("aten::div.Tensor_mode", torch.ones(2).bfloat16(), torch.tensor([0.2, 1]).bfloat16(), rounding_mode="trunc"),
]
