import torch

from tests.operators.harness import case, refused, t

x = t(4, 1, 3)
ARGUMENTS = {
    "alias_copy": (),
    "detach_copy": (),
    "diagonal_copy": (1, 2, 0),
    "expand_copy": ([2, 4, 5, -1],),
    "narrow_copy": (0, 1, 2),
    "permute_copy": ([2, 0, 1],),
    "select_copy.int": (2, -1),
    "slice_copy.Tensor": (0, 1, None, 2),
    "squeeze_copy": (),
    "squeeze_copy.dim": (1,),
    "squeeze_copy.dims": ([0, 1],),
    "transpose_copy.int": (0, 2),
    "unfold_copy": (0, 2, 1),
    "unsqueeze_copy": (-1,),
    "view_copy": ([6, -1],),
    "unbind_copy.int": (2,),
    "split_copy.Tensor": (3,),
    "split_with_sizes_copy": ([1, 2], 2),
}

CASES = [
    *(case(f"aten::{op}", x, *args) for op, args in ARGUMENTS.items()),
    case("aten::t_copy", t(2, 3)),
    case("aten::as_strided_copy", x, [2, 2], [1, 3], 1),
    refused("aten::select_copy.int", x, 0, 4, saying="out of range"),
    case("aten::view_copy.dtype", t(2, 4), torch.int32),
    case("aten::_reshape_copy", t(2, 6), [3, -1]),
]
