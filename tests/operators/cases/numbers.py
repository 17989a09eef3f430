import math

from tests.operators.harness import case, refused

INTS = [(7, 2), (-7, 2), (7, -2), (-6, -3), (3, 3), (2**62 + 1, 2**62)]
FLOATS = [(7.5, 2.0), (-7.5, 2.0), (1.25, -0.5), (3.0, 3.0)]
PAIRS = {".int": INTS, ".float": FLOATS, ".int_float": [(-7, 2.5), (2, 2.0)], ".float_int": [(-7.5, 2), (2.0, 2)]}
SCALARS = {"": [(-7, 2), (7.5, -2), (1, 0.5)]}
COMPARISONS = [f"aten::{op}" for op in ("eq", "ne", "lt", "gt", "le", "ge")]
ARITHMETIC = ["aten::add", "aten::sub", "aten::mul", "aten::floordiv", "aten::remainder", "prim::min", "prim::max"]


def table(operators, pairs):
    # TorchScript's own remainder overflows on the last pair of ints.
    return [
        case(op + overload, *pair)
        for op in operators
        for overload in pairs
        for pair in pairs[overload]
        if op != "aten::remainder" or pair != INTS[-1]
    ]


CASES = [
    *table(ARITHMETIC + COMPARISONS, PAIRS | SCALARS),
    *table([*COMPARISONS, "prim::min", "prim::max"], {".float": [(math.nan, 1.0), (1.0, math.nan)]}),
    *table(["aten::divmod"], PAIRS),
    *table(["aten::div"], {".int": INTS, ".float": [*FLOATS, (1.0, 0.0)]} | SCALARS),
    *table(["aten::gcd", "aten::__round_to_zero_floordiv"], {".int": INTS}),
    *table(["aten::__and__", "aten::__or__", "aten::__xor__"], {".int": INTS[:2], ".bool": [(True, False)]}),
    *table(["aten::eq", "aten::ne"], {".bool": [(True, False), (True, True)]}),
    *table(["aten::__lshift__", "aten::__rshift__"], {".int": [(-37, 2), (5, 40)]}),
    case("aten::floordiv.int", -(2**63), -1, reference=lambda a, b: -(2**63)),
    case("aten::remainder.int", -(2**63), -1, reference=lambda a, b: a % b),
    case("aten::__rshift__.int", -5, 200, reference=lambda a, b: a >> b),
    *(case(f"aten::Bool.{type(x).__name__}", x) for x in (0, 3, 0.0, 0.5)),
    *(case(f"aten::Int.{type(x).__name__}", x) for x in (True, -2.7)),
    *(case(f"aten::Float.{type(x).__name__}", x) for x in (True, -2)),
    *(case(f"aten::{op}.Scalar", x) for op in ("Int", "Float") for x in (3, -2.7)),
    *(case("aten::__range_length", *r) for r in ((0, 7, 2), (7, 0, -3), (3, 3, 1), (5, 0, 1))),
    case("aten::__derive_index", 3, 10, -2),
    *(refused(f"aten::{op}.int", 1, 0, saying="division by zero") for op in ("floordiv", "remainder", "divmod")),
    refused("aten::__lshift__.int", 1, -1, saying="shift"),
    refused("aten::__range_length", 0, 5, 0, saying="step"),
]
