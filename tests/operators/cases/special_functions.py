from tests.operators.harness import ALL, FLOATS, INTEGERS, case, refused, special, t

UNARY = ("digamma", "special_digamma", "special_psi", "i0", "special_i0", "special_entr", "special_ndtr")
x, y = t(3, 4), t(4)

CASES = [
    *(case(f"aten::{op}", x * 3, dtypes=ALL) for op in UNARY),
    *(case(f"aten::{op}", special().double()) for op in UNARY),
    *(case(f"aten::{op}", x, y, dtypes=FLOATS) for op in ("special_xlog1py", "logaddexp2", "ldexp.Tensor")),
    case("aten::logaddexp2", special(), special()[:, None]),
    case("aten::special_xlog1py.other_scalar", x.relu(), -1),
    case("aten::special_xlog1py.self_scalar", 2, x),
    case("aten::heaviside", x.round(), y, dtypes=ALL),
    *(case(f"aten::{op}", x.mul(4).int(), y.mul(4).to(dtype)) for op in ("gcd", "lcm") for dtype in INTEGERS[1:]),
    case("aten::float_power.Tensor_Tensor", x, y, dtypes=ALL),
    case("aten::float_power.Tensor_Scalar", x, 2),
    case("aten::float_power.Scalar", 2, y),
    refused("aten::gcd", x, y, saying="integers"),
]
