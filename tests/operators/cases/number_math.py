import math

from tests.operators.harness import case, refused

UNARY = [
    *("acos", "acosh", "asin", "asinh", "atan", "atanh", "cos", "cosh", "degrees", "erf", "erfc", "exp", "expm1"),
    *("fabs", "gamma", "lgamma", "log", "log10", "log1p", "radians", "round", "sin", "sinh", "sqrt", "tan", "tanh"),
    *("neg", "floor", "ceil"),
]
ARGUMENTS = [("int", 3), ("float", 0.3), ("float", -2.5), ("Scalar", 1.3), ("Scalar", -2)]
LIMITS = [1.0, math.nan, -math.inf]
MIXED = [(".float", 7.5, 2.0), (".int_float", 7, -0.5), (".float_int", -7.5, 2), (".int", 7, 2)]

CASES = [
    *(case(f"{op}.{kind}", x) for op in ["prim::abs", *(f"aten::{name}" for name in UNARY)] for kind, x in ARGUMENTS),
    *(
        case(f"aten::{op}{kind}", a, b)
        for op in ("pow", "atan2")
        for kind, a, b in [*MIXED, (".Scalar_Scalar", 2, 0.5)]
    ),
    *(
        case(f"aten::{op}{kind}", a, b)
        for op in ("fmod", "mathremainder", "copysign")
        for kind, a, b in [*MIXED, ("", 7, -2.5)]
    ),
    *(case(f"aten::log.{type(a).__name__}_{type(b).__name__}", a, b) for a in (8, 2.5) for b in (2, 0.5)),
    case("aten::log.Scalar_Scalar", 8, 2.5),
    # PyTorch gives these three a float or an int, against their schemas.
    case("aten::pow.int_to_int", -3, 3, reference=pow),
    *(case(f"aten::{op}.float", x, reference=getattr(math, op)) for op in ("isnan", "isinf") for x in LIMITS),
    *(case("aten::isfinite.float", x) for x in LIMITS),
    case("aten::round.float", 3.5),
    case("aten::modf", -2.75),
    case("aten::frexp", 40.0),
    case("aten::ldexp", 1.5, -3),
    *(case("aten::factorial.int", n) for n in (0, 20)),
    refused("aten::factorial.int", 2**40, saying="0 to 20"),
    refused("aten::floor.float", math.nan, saying="does not fit"),
    refused("aten::pow.int", 0, -1, saying="negative power"),
]
