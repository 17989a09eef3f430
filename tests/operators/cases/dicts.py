from tests.operators.harness import case, refused, scripted, t

# Two keys that are in the dict, and one that may not be.
KEYS = {"str": ("b", "a", "ab"), "int": (3, -1, 0), "float": (0.5, -2.0, 1.5), "bool": (True, False, True)}
KEYS["Tensor"] = t(), t(), t()


def cases_for(kind, first, second, other):
    entries = {first: 10, second: 20}
    for op in ("len.Dict_", "keys.", "values.", "items.", "copy.Dict_", "dict.Dict_"):
        yield scripted(f"aten::{op}{kind}", entries)
    for key in (second, other):
        yield scripted(f"aten::__contains__.{kind}", entries, key)
        yield scripted(f"aten::get.{kind}", entries, key)
        yield scripted(f"aten::get.default_{kind}", entries, key, 7)
        for op in ("_set_item.", "setdefault.", "pop.Dict_default_"):
            yield scripted(f"aten::{op}{kind}", entries, key, 7)
    yield scripted(f"aten::__getitem__.Dict_{kind}", entries, second)
    yield scripted(f"aten::dict.{kind}", [(first, 1), (second, 2), (first, 3)])
    yield scripted(f"aten::pop.Dict_{kind}", entries, first)
    yield scripted(f"aten::Delete.Dict_{kind}", entries, first)
    yield scripted(f"aten::popitem.{kind}", entries)
    yield scripted(f"aten::clear.{kind}", entries)
    yield scripted(f"aten::update.{kind}", entries, {other: 1, second: 2})


CASES = [
    *(test for kind, keys in KEYS.items() for test in cases_for(kind, *keys)),
    refused("aten::__getitem__.Dict_str", {"a": 1}, "logits", saying="KeyError: logits"),
    refused("aten::pop.Dict_int", {1: 1}, 5, saying="KeyError: 5"),
    *(
        case(f"prim::ModuleContainerIndex.{kind}", {"0": 5, "1": 6}, key, reference=lambda d, key: d[str(key)])
        for kind, key in (("list", 1), ("dict", "0"))
    ),
    refused("prim::ModuleContainerIndex.list", None, 2, saying="no module '2'"),
    refused("aten::popitem.int", {}, saying="empty"),
    refused("aten::dict.int", [(1,)], saying="not a pair"),
    case("aten::dict"),
]
