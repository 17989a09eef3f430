from tests.operators.harness import case, refused

TEXT = "ab, cd, ab,, ab"
BOUNDS = [(), (1,), (-6,), (0, 10), (2, -3)]
PADDED = [(" \t a b\n\f\v",), ("  ",), ("",), ("xyaxbyx", "xy")]

CASES = [
    *(
        case(f"aten::{op}", TEXT, pattern, *bounds)
        for op in ("find", "rfind", "startswith", "endswith", "count")
        for pattern in ("ab", "zz", ",")
        for bounds in BOUNDS
    ),
    *(case(f"aten::{op}", TEXT, "") for op in ("find", "startswith", "endswith")),
    *(case(f"aten::{op}", TEXT, "ab", 1) for op in ("index.str", "rindex")),
    *(case("aten::replace", TEXT, *rest) for rest in (("ab", "abab"), (", ", "", 2), ("zz", "y"), ("ab", "", 0))),
    *(case(f"aten::{op}", TEXT, *rest) for op in ("split.str", "rsplit") for rest in ((",",), (", ", 1), ("zz",))),
    *(case("aten::split.str", text) for text in ("", " a \t b\nc  ")),
    *(case(f"aten::{op}", TEXT, separator) for op in ("partition", "rpartition") for separator in (", ", "zz")),
    *(case(f"aten::{op}", *args) for op in ("strip", "lstrip", "rstrip") for args in PADDED),
    refused("aten::index.str", TEXT, "zz", saying="'zz' is not in"),
    *(refused(f"aten::{op}", TEXT, "", saying="empty string") for op in ("split.str", "count", "partition")),
    refused("aten::replace", TEXT, "", "x", saying="empty string"),
]
