import torch

from tests.operators.harness import ALL, FLOATS, INTEGERS, case, refused, special, t

UNARY = ("digamma", "special_digamma", "special_psi", "i0", "special_i0", "special_entr", "special_ndtr")
SMOOTH = ("i0e", "i1", "i1e", "modified_bessel_i0", "modified_bessel_i1", "erfcx", "log_ndtr")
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
    *(case(f"aten::special_{op}", x * scale, dtypes=(*FLOATS, torch.int64)) for op in SMOOTH for scale in (0.1, 3)),
    *(case(f"aten::special_{op}", special().double()) for op in SMOOTH),
    *(case("aten::special_ndtri", p, dtypes=FLOATS) for p in (x.sigmoid(), special())),
    *(case(f"aten::{op}", n, x * 3, dtypes=FLOATS) for op in ("polygamma", "special_polygamma") for n in (0, 1, 2, 5)),
    case("aten::polygamma_", x.abs(), 2),
    refused("aten::polygamma", -1, x, saying="negative"),
    *(
        case(f"aten::{op}", x.abs() + 2, p, dtypes=FLOATS)
        for op in ("mvlgamma", "special_multigammaln")
        for p in (1, 4)
    ),
    refused("aten::mvlgamma", x, 0, saying="p must be"),
    case("aten::special_zeta", x.abs() * 5, y.abs(), dtypes=FLOATS),
    case("aten::special_zeta.other_scalar", x.abs() + 1, 30),
    case("aten::special_zeta.self_scalar", 3, x * 9),
    *(
        case(f"aten::{op}", a, b, dtypes=FLOATS)
        for op in ("igamma", "igammac", "special_gammainc", "special_gammaincc")
        for a, b in ((x.abs() * 3, y.abs() * 3), (x * 9 + 90, y * 9 + 90), (special()[:9], special()[:9, None]))
    ),
    case("aten::nextafter", x, y, dtypes=FLOATS),
    refused("aten::nextafter", x.half(), y.half(), saying="float16"),
    *(case("aten::frexp.Tensor", z, dtypes=FLOATS) for z in (x * 99, special())),
    case("aten::ldexp_", x, y),
    case("aten::special_erfinv", x.tanh()),
    case("aten::special_gammaln", x),
    case("aten::special_round", x * 9, decimals=1),
    case("aten::special_xlogy", x, y),
    case("aten::special_xlogy.other_scalar", x, 2),
    case("aten::special_xlogy.self_scalar", 2, y),
]
