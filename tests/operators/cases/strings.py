from tests.operators.harness import case, refused

TEXTS = ["", "hello wOrld 2x", "ABC", "abc1", "42", " \t\n"]
UNARY = [
    *("len.str", "list", "lower", "upper", "swapcase", "capitalize", "title"),
    *("isdigit", "isdecimal", "isnumeric", "isalpha", "isspace", "isalnum", "islower", "isupper"),
]
PAIRS = [("ab", "ab"), ("ab", "abc"), ("b", "ab"), ("", "é")]

CASES = [
    *(case(f"aten::{op}", text) for op in UNARY for text in TEXTS),
    *(case(f"aten::{op}.str", a, b) for op in ("add", "eq", "ne", "lt", "gt", "le", "ge") for a, b in PAIRS),
    *(case(op, "abc", i) for op in ("aten::__getitem__.str", "prim::StringIndex") for i in (0, -1)),
    *(case("aten::slice.str", "abcdef", *bounds) for bounds in ((), (1, -1), (None, None, -2), (4, 2))),
    *(case("aten::join", ", ", parts) for parts in ([], ["a"], ["a", "", "b"])),
    case("aten::len.str", "é"),
    case("aten::ord", "a"),
    case("aten::chr", 65),
    *(case(f"aten::{op}", "ab", *rest) for op in ("ljust", "center", "rjust") for rest in ((1,), (5,), (6, "*"))),
    case("aten::center", "abc", 6),
    refused("aten::__getitem__.str", "abc", 3, saying="out of range"),
    refused("aten::ord", "ab", saying="one character"),
    refused("aten::chr", -1, saying="not a character"),
    refused("aten::ljust", "a", 2**50, saying="cannot pad"),
    refused("aten::center", "a", 5, "", saying="one character"),
]
