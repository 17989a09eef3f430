import torch

from tests.operators.harness import case, refused, t

x = t(2, 7, 3)
empty = t(2, 0)
BY_NUMBER = ("split.Tensor", "unsafe_split.Tensor", "chunk", "unsafe_chunk", "tensor_split.sections")
BY_SIZES = ("split.sizes", "split_with_sizes", "unsafe_split_with_sizes")

CASES = [
    *(case("aten::unbind.int", y, dim) for y in (x, empty) for dim in (0, -1)),
    *(case(f"aten::{op}", y, n, 1) for op in BY_NUMBER for y, n in ((x, 3), (x, 5), (x, 9), (empty, 2))),
    case("aten::split.Tensor", empty, 0, 1),
    *(case(f"aten::{op}", x, [2, 0, 5], -2) for op in BY_SIZES),
    case("aten::split", t(10), [1] * 10),
    *(case("aten::tensor_split.indices", x, cuts, 1) for cuts in ([], [2, 5], [4, 1, -2, 20])),
    *(case("aten::tensor_split.tensor_indices_or_sections", x, torch.tensor(cuts), 1) for cuts in (3, [1, 4])),
    *(refused(f"aten::{op}", x, n, saying="cannot split") for op in BY_NUMBER for n in (0, -1)),
    *(refused("aten::split_with_sizes", x, sizes, saying="add up to 2") for sizes in ([1], [3, -1], [1, 2])),
    refused("aten::unbind.int", t(), saying="no dimensions"),
    refused("aten::unbind.int", t(2**40, 0), saying="cannot split"),
    refused("aten::tensor_split.tensor_indices_or_sections", x, t(2), saying="int64"),
    *(case(f"aten::{axis}split.int", t(2, 4, 6), 2) for axis in "vhd"),
    *(case(f"aten::{axis}split.array", t(2, 4, 6), [1, 3]) for axis in "vhd"),
    refused("aten::hsplit.int", t(5), 2, saying="equal pieces"),
]
