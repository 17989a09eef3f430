import torch

from tests.operators.harness import case, refused, t

x = t(2, 3, 4, 5)
HUGE = 2**63 - 1
SWAPS = ("transpose.int", "transpose_", "swapaxes", "swapaxes_", "swapdims", "swapdims_")
SLICES = [(), (1, 1), (-1, -4, -1, 2), (2, None, HUGE, 3), (3, 4, 2), (3, -99, 99), (3, 9), (0, 0, 2, 7)]

CASES = [
    case("aten::permute", x, [2, -1, 0, 1]),
    case("aten::permute", t(), []),
    *(case(f"aten::{op}", x, 1, -1) for op in SWAPS),
    case("aten::transpose.int", t(), 0, -1),
    *(case(f"aten::{op}", y) for op in ("t", "t_") for y in (t(2, 3), t(3), t())),
    *(case(f"aten::{op}{twin}", x) for op in ("numpy_T", "mT", "mH") for twin in ("", ".a")),
    *(case(f"aten::matrix_H{twin}", t(2, 3)) for twin in ("", ".a")),
    *(case(f"aten::{op}.int", y, 0, -1) for op in ("movedim", "moveaxis") for y in (x, t())),
    *(case(f"aten::{op}.intlist", x, [3, 0], [1, -2]) for op in ("movedim", "moveaxis")),
    *(case("aten::select.int", x, dim, index) for dim, index in ((0, 1), (-1, -5), (2, 3))),
    case("aten::select.int", t(3), 0, 2),
    *(case("aten::slice.Tensor", x, *args) for args in SLICES),
    case("aten::slice.Tensor", t(0, 2), 0, 1, 5),
    *(case("aten::narrow", x, -1, start, length) for start, length in ((1, 3), (-2, 2), (5, 0))),
    case("aten::narrow.Tensor", x, 2, torch.tensor(1), 2),
    *(case(f"aten::{op}", t(3, 1), size) for op in ("expand", "broadcast_to") for size in ([2, -1, 4], [3, 0])),
    case("aten::expand", t(), [2, 2], implicit=True),
    case("aten::expand_as", t(4, 1), x > 0),
    case("aten::broadcast_tensors", [t(3, 1), t(2, 1, 4) > 0, t()]),
    case("aten::meshgrid", [t(2), t(), t(3)]),
    *(case("aten::meshgrid.indexing", [t(2), t(3), t(4)][:n], indexing=how) for how in ("ij", "xy") for n in (1, 3)),
    *(case("aten::diagonal", x, *args) for args in ((), (1, 3, 1), (-2, -1, -2), (9, 0, 2))),
    *(case("aten::unfold", x, *args) for args in ((3, 2, 2), (-2, 4, 9), (1, 0, 1))),
    case("aten::unfold", t(), 0, 1, 1),
    *(case(f"aten::{op}", t(12)[2:], [2, 3], [1, 2], at) for op in ("as_strided", "as_strided_") for at in (None, 1)),
    case("aten::_reshape_alias", t(6), [2, 3], [3, 1]),
    refused("aten::permute", x, [0, 1, 1, 2], saying="repeated"),
    refused("aten::permute", x, [0, 1], saying="no order"),
    refused("aten::t", x, saying="more than 2"),
    refused("aten::mT", t(3), saying="matrices"),
    refused("aten::movedim.intlist", x, [0], [1, 2], saying="cannot move"),
    refused("aten::select.int", x, 1, 3, saying="index 3 is out of range"),
    refused("aten::select.int", t(), 0, 0, saying="no dimensions"),
    refused("aten::slice.Tensor", x, 0, 0, 1, 0, saying="step"),
    refused("aten::narrow", x, 0, 1, HUGE, saying="do not fit"),
    refused("aten::expand", t(2, 3), [3], saying="cannot expand"),
    refused("aten::expand", t(3), [-1, 3], saying="negative"),
    refused("aten::broadcast_tensors", [t(2), t(3)], saying="broadcast"),
    refused("aten::meshgrid", [t(2)] * 9, saying="at most 8"),
    refused("aten::meshgrid.indexing", [t(2)], indexing="yx", saying="indexing"),
    refused("aten::diagonal", x, 0, 1, -3, saying="different"),
    refused("aten::unfold", x, 0, 3, 1, saying="windows"),
    *(refused("aten::as_strided", t(6), [2, 3], stride, saying="storage") for stride in ([4, 1], [-1, 1], [1])),
    case("aten::linalg_diagonal", t(2, 3, 4), offset=1),
    case("aten::adjoint", t(2, 3, 4)),
]
