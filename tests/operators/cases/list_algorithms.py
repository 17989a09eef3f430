import math

from tests.operators.harness import case, refused, scripted, t

LISTS = {
    "int": [3, -1, 0, 3, 9, 2, 5],
    "float": [0.5, -1.0, 0.0, 0.5, 2.5],
    "bool": [True, False, True],
    "str": ["b", "", "ab", "b", "a"],
}
NUMERIC = {kind: items for kind, items in LISTS.items() if kind != "str"}
TUPLES = [(2, "a"), (1, "b"), (1, "a")]

CASES = [
    *(
        case(f"aten::{op}.{kind}_list", items, other)
        for op in ("eq", "ne")
        for kind, items in LISTS.items()
        for other in (items, items[:-1], items[1:] + items[:1])
    ),
    *(case(f"aten::__contains__.{k}_list", LISTS[k][:n], LISTS[k][2]) for k in ("int", "float", "str") for n in (2, 3)),
    case("aten::__contains__.float_list", [math.nan], math.nan),
    *(case(f"aten::{op}{kind}", items, items[0]) for op in ("index.list_", "count.") for kind, items in LISTS.items()),
    *(scripted(f"aten::remove.{kind}", items, items[1]) for kind, items in LISTS.items()),
    *(case(f"aten::any.{kind}", part) for kind, items in LISTS.items() for part in (items, items[1:2])),
    *(case(f"aten::all.{kind}", part) for kind, items in NUMERIC.items() for part in (items, items[:1])),
    *(
        case(op + k, items)
        for op in ("aten::sum.", "prim::min.self_", "prim::max.self_")
        for k, items in NUMERIC.items()
    ),
    *(
        case(f"prim::{op}.{kind}_list", items, other)
        for op in ("min", "max")
        for kind, items in NUMERIC.items()
        for other in (items[:-1], items[1:])
    ),
    *(scripted(f"aten::sorted.{kind}", items) for kind, items in (LISTS | {"any": TUPLES}).items()),
    *(
        scripted(f"aten::sort.{kind}", items, reverse)
        for kind, items in (LISTS | {"any": TUPLES, "Tensor": [t(1), t(), t(1), t(1, 1)]}).items()
        for reverse in (False, True)
    ),
    case("aten::sorted.Tensor", [t(1), t(1), t(1)]),
    refused("aten::sort.Tensor", [t(2), t(2)], saying="one element"),
    refused("aten::sort.any", [1, "a"], saying="cannot compare"),
    refused("aten::index.list_int", [1], 2, saying="not in the list"),
    refused("aten::remove.str", [], "a", saying="not in the list"),
    refused("prim::max.self_int", [], saying="empty"),
]
