import torch

from tests.operators.harness import ALL, case, refused, t

x = t(3, 4, 5, 3)
picks = torch.tensor([2, 0, 2, 1])
grid = torch.tensor([[0, 1, 2], [2, 2, 0]])
zero = torch.tensor(0)

CASES = [
    *(
        case("aten::index_select", x, dim, index)
        for dim in (0, 1, -1)
        for index in (picks, picks.int(), zero, picks[:0])
    ),
    case("aten::index_select", t(3, 2), 0, picks, dtypes=ALL),
    case("aten::index_select", t(), 0, zero[None]),
    *(case("aten::embedding", t(3, 6), index, dtypes=ALL) for index in (grid, grid.int(), zero, grid[:0])),
    case("aten::embedding", t(3, 6), picks, 2, True, True),
    *(case("aten::gather", t(3, 4), dim, index, dtypes=ALL) for dim in (0, -1) for index in (grid, grid.int())),
    case("aten::gather", x, 1, x.argsort(1)[:2, :, 1:]),
    *(case("aten::gather", y, 0, index) for y in (t(), t(2)) for index in (zero, zero.repeat(3), picks[:0])),
    *(case("aten::take", x, index) for index in (grid * 40 - 30, zero, picks[:0])),
    case("aten::take_along_dim", t(2, 3), grid, 1),
    case("aten::take_along_dim", t(1, 3), picks[None]),
    case("aten::take_along_dim", t(1, 3, 4), grid[:, :, None], -2),
    *(refused("aten::embedding", t(3, 2), torch.tensor([n]), saying="out of range") for n in (3, -1, 2**62)),
    refused("aten::embedding", t(3), picks, saying="2-d"),
    refused("aten::embedding", t(3, 2), t(2), saying="int64"),
    refused("aten::index_select", x, 0, grid, saying="vector"),
    refused("aten::gather", t(3, 2), 0, grid, saying="does not fit"),
    refused("aten::gather", t(3, 3), 0, picks, saying="does not fit"),
    refused("aten::gather", t(2, 3), 0, grid, saying="out of range"),
    refused("aten::take", t(0), zero, saying="out of range"),
    refused("aten::take_along_dim", x, grid, 0, saying="does not fit"),
]
