import torch

from tests.operators.harness import ALL, case, refused, special, t

x = t(3, 4, 5, 2)
pair = torch.tensor([2, -3])
grid = torch.tensor([[0, 1], [2, -1], [1, 1]])
column = torch.tensor([[0], [2], [1]])
mask = t(4, 5) > 0
line = t(4)
INDICES = [
    [pair],
    [None, grid],
    [column, pair.int()],
    [None, column, pair],
    [pair, None, column],
    [None, pair, None, torch.tensor(1)],
    [None, mask],
    [torch.tensor([True, False, True]), None, pair],
    [None, mask.to(torch.uint8)],
    [x > 0],
    [x > 99],
    [pair[:0]],
    [torch.tensor(1)],
]


def picked(indices):
    return t(*torch.ops.aten.index(x, indices).shape)


CASES = [
    *(case("aten::index.Tensor", x, indices) for indices in INDICES),
    case("aten::index.Tensor", t(3, 4), [None, grid], dtypes=ALL),
    *(
        case(f"aten::{op}", x, [column, pair])
        for op in ("index.Tensor_hacked_twin", "_unsafe_index.Tensor", "_unsafe_index.Tensor_hacked_twin")
    ),
    *(case("aten::index_put", x, indices, picked(indices), True) for indices in INDICES),
    *(case("aten::index_put", x, indices, picked(indices)) for indices in INDICES[2:]),
    *(case("aten::index_put", t(3, 4), [pair], t(4), adds, dtypes=ALL) for adds in (False, True)),
    case("aten::index_put", x, [None, mask], torch.tensor(3)),
    *(
        case(f"aten::{op}{twin}", x, [pair], t(5, 1))
        for op in ("index_put", "_unsafe_index_put", "_index_put_impl_")
        for twin in ("", ".hacked_twin")
    ),
    *(case("aten::masked_select", y, mask, dtypes=ALL) for y in (t(2, 4, 5), t(5), t())),
    *(case("aten::masked_scatter", y, mask, t(8, 5), dtypes=ALL) for y in (t(2, 4, 5), t(5))),
    *(
        case(f"aten::{op}", y)
        for op in ("nonzero", "argwhere", "nonzero_numpy", "where")
        for y in (x.relu(), special(), t(), t(0, 2), torch.zeros(3))
    ),
    case("aten::nonzero", t(4, 5).relu(), dtypes=ALL),
    refused("aten::index.Tensor", x, [torch.tensor([3])], saying="out of range (dimension 0 of shape [3, 4, 5, 2])"),
    refused("aten::index.Tensor", x, [torch.tensor([-4])], saying="out of range"),
    refused("aten::index.Tensor", t(0, 2), [torch.tensor([0])], saying="out of range"),
    refused("aten::index.Tensor", line, [pair, pair], saying="too many"),
    refused("aten::index.Tensor", x, [pair, torch.tensor([0, 1, 2])], saying="broadcast"),
    refused("aten::index.Tensor", x, [mask], saying="mask of shape [4, 5]"),
    refused("aten::index.Tensor", x, [t(2)], saying="int64"),
    refused("aten::index.Tensor", x, [None], saying="at least one"),
    refused("aten::index.Tensor", x, [torch.zeros([1] * 7, dtype=torch.int64)], saying="at most 8"),
    refused("aten::index_put_", line, [pair], t(3), saying="broadcast"),
    refused("aten::index_put_", line, [pair], pair, saying="one dtype"),
    refused("aten::masked_select", line, line, saying="bool"),
    refused("aten::masked_scatter", line, line < 99, t(3), saying="the source has 3"),
]
