from tests.operators.harness import case

PAIRS = {
    "complex": (1.5 - 2j, 0.25 + 3j),
    "int_complex": (3, 1 - 2j),
    "complex_int": (1 - 2j, 3),
    "float_complex": (0.5, 1 - 2j),
    "complex_float": (1 - 2j, 0.5),
}

CASES = [
    *(case(f"aten::{op}.{overload}", *pair) for op in ("add", "sub", "mul") for overload, pair in PAIRS.items()),
    *(case(f"aten::Complex.{type(x).__name__}_{type(y).__name__}", x, y) for x in (2, 0.5) for y in (-3, 1.5)),
    case("aten::div.complex", 1.5 - 2j, 0.25 + 3j),
    case("aten::div.complex", 1e200 - 2e200j, 3e200j),
    case("aten::neg.complex", 1.5 - 2j),
]
