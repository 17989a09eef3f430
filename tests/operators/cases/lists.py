from tests.operators.harness import refused, scripted, t

ITEMS = [5, 6, 7, 8]
SLICES = [(), (1,), (-3, -1), (None, None, -1), (9, -9, -2), (-9, 9, 3), (3, 1), (0, 2**63 - 1), (2**63 - 1, 2, 1)]

CASES = [
    *(scripted(f"aten::len.{kind}", items) for kind in ("t", "any") for items in ([1], ITEMS)),
    *(scripted(f"aten::{op}.t", ITEMS, i) for op in ("__getitem__", "select") for i in (0, -1)),
    scripted("aten::__getitem__.t", [t(2), t(3)], 1),
    scripted("aten::_set_item.t", ITEMS, -2, 1),
    scripted("aten::append.t", ITEMS, 1),
    scripted("aten::append.t", [t(2)], t(3)),
    *(scripted(f"aten::{op}.t", ITEMS, [1, 2]) for op in ("extend", "add_")),
    *(scripted("aten::insert.t", ITEMS, i, 0) for i in (-9, -1, 0, 2, 9)),
    *(scripted(f"aten::{op}.t", ITEMS, i) for op in ("pop", "Delete") for i in (1, -1)),
    *(scripted(f"aten::{op}.t", ITEMS) for op in ("pop", "clear", "reverse")),
    *(scripted(f"aten::{op}", ITEMS) for op in ("list.t", "copy.t", "Size")),
    scripted("aten::add.t", ITEMS, [1]),
    *(scripted("aten::slice.t", ITEMS, *bounds) for bounds in SLICES),
    *(scripted("aten::mul.left_t", ITEMS, n) for n in (0, 1, 3)),
    scripted("aten::mul.right_", 2, ITEMS),
    *(scripted("aten::mul_.t", ITEMS, n) for n in (-1, 3)),
    scripted("prim::rangelist", 4),
    refused("aten::__getitem__.t", ITEMS, 4, saying="index 4 is out of range for length 4"),
    refused("aten::_set_item.t", ITEMS, -5, 0, saying="out of range"),
    refused("aten::pop.t", [], saying="out of range"),
    refused("aten::slice.t", ITEMS, 0, 1, 0, saying="step"),
    refused("aten::mul.left_t", ITEMS, 2**62, saying="cannot repeat"),
    refused("prim::rangelist", 2**62, saying="cannot list"),
]
