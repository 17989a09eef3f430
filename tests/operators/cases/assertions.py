import torch

from tests.operators.harness import case, refused, t

RANGES = ["aten::sym_constrain_range", "aten::sym_constrain_range_for_size"]
UNWRAPS = ["aten::_unwrap_optional", "prim::unchecked_unwrap_optional"]

CASES = [
    case("aten::_assert_scalar", True, "unused"),
    case("aten::_assert_async", torch.tensor([2.0])),
    case("aten::_assert_async.msg", torch.tensor(True), "unused"),
    *(case(op, 5, **bounds) for op in RANGES for bounds in ({}, {"min": 5, "max": 9})),
    *(case(op, t(2), reference=torch.jit._unwrap_optional) for op in UNWRAPS),
    refused("aten::_assert_scalar", 0, "u0 >= {}", saying="u0 >= {}"),
    refused("aten::_assert_async", torch.tensor(0), saying="assertion failed"),
    refused("aten::_assert_async.msg", t(2), "unused", saying="one element"),
    refused(RANGES[0], 5, max=4, saying="5 is not between"),
    refused(RANGES[1], -1, saying="-1 is not between 0"),
    refused("aten::_unwrap_optional", None, saying="is None"),
]
