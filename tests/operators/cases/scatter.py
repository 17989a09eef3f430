import torch

from tests.operators.harness import ALL, NUMBERS, case, refused, special, t

x = t(3, 4)
image = t(2, 3, 4, 5)
source = t(3, 5)
grid = torch.tensor([[0, 1, 2], [2, 1, 1]])
picks = torch.tensor([2, 0, 2])
zero = torch.tensor(0)
REDUCTIONS = ("sum", "prod", "mean", "amin", "amax")

CASES = [
    *(
        case(f"aten::{op}", x, dim, grid, source, dtypes=ALL)
        for op in ("scatter.src", "scatter_add")
        for dim in (0, -1)
    ),
    case("aten::scatter.src", image, 2, image.argsort(2).int(), t(2, 3, 4, 5)),
    *(case("aten::scatter_add", t(), 0, index, y) for index, y in ((zero, t()), (zero, t(2)), (zero.repeat(2), t(2)))),
    case("aten::scatter.src", x, 0, picks[:0], source),
    case("aten::scatter.value", x, 1, grid, 2.5, dtypes=ALL),
    *(case("aten::scatter.reduce", x, 1, grid, source, reduce=how, dtypes=ALL) for how in ("add", "multiply")),
    *(case("aten::scatter.value_reduce", x, 0, grid, 2, reduce=how, dtypes=ALL) for how in ("add", "multiply")),
    *(
        case(
            "aten::scatter_reduce.two",
            x,
            1,
            grid,
            source,
            how,
            include_self=keep,
            dtypes=(*NUMBERS, torch.float16) if how == "mean" else ALL,
        )
        for how in REDUCTIONS
        for keep in (True, False)
    ),
    *(case("aten::scatter_reduce.two", t(3), 0, torch.arange(13) % 3, special(), how) for how in ("amin", "amax")),
    case("aten::index_add", x, 0, picks, t(3, 4), dtypes=ALL),
    case("aten::index_add", image, -1, picks.int(), t(2, 3, 4, 3), alpha=2, dtypes=NUMBERS),
    *(case(f"aten::{op}", t(), 0, zero, t()) for op in ("index_add", "index_copy")),
    case("aten::index_copy", x, 1, picks[:2], t(3, 2), dtypes=ALL),
    *(case("aten::index_fill.int_Scalar", image, dim, picks - 1, 1.5, dtypes=ALL) for dim in (0, -1)),
    case("aten::index_fill.int_Tensor", x, 1, zero, torch.tensor(7), dtypes=ALL),
    *(case("aten::one_hot", index, classes) for index in (grid, zero) for classes in (-1, 5)),
    case("aten::one_hot", picks[:0], 2),
    case("aten::select_scatter", x, t(3, dtype=torch.int32), 1, -1, dtypes=ALL),
    case("aten::slice_scatter", image, t(2, 3, 4, 2), 3, 1, None, 2),
    case("aten::slice_scatter", x, t(3, 4)),
    case("aten::diagonal_scatter", x, t(2), 2),
    refused("aten::scatter.src", x, 0, grid + 1, source, saying="out of range"),
    refused("aten::scatter.src", x, 0, grid, t(2, 2), saying="does not fit a source"),
    refused("aten::scatter.src", x, 0, grid, grid, saying="one dtype"),
    refused("aten::scatter.reduce", x, 0, grid, source, reduce="sum", saying="add or multiply"),
    refused("aten::scatter_reduce.two", x, 0, grid, source, "median", saying="no reduction median"),
    refused("aten::index_add", x, 0, picks, t(2, 4), saying="must have shape [3, 4]"),
    refused("aten::index_copy", x, 0, -picks, t(3, 4), saying="out of range"),
    refused("aten::index_fill.int_Tensor", x, 0, picks, t(4), saying="0-d"),
    refused("aten::one_hot", grid, 2, saying="out of range"),
    refused("aten::one_hot", picks[:0], saying="classes"),
    refused("aten::one_hot", x, saying="int64"),
    refused("aten::select_scatter", x, t(1), 0, 0, saying="must have shape [4]"),
    *(
        case("aten::index_reduce", t(3, 4), 1, torch.tensor([0, 2, 0]), t(3, 3), how, include_self=own)
        for how in ("prod", "mean", "amax", "amin")
        for own in (False, True)
    ),
    *(case("aten::put", t(3, 4), torch.tensor([[0, -1], [5, 7]]), t(4), adds, dtypes=ALL) for adds in (False, True)),
    case("aten::as_strided_scatter", t(3, 4), t(2, 2), [2, 2], [4, 2], 1),
    refused("aten::put", t(3), torch.tensor([3]), t(1), saying="out of range"),
    refused("aten::as_strided_scatter", t(3), t(2), [2], [4]),
    *(case("aten::fill_diagonal_", t(*shape), 2, dtypes=ALL) for shape in ((2, 4), (5, 2), (3, 3, 3))),
    # PyTorch wraps correctly only in a contiguous matrix.
    case(
        "aten::fill_diagonal_",
        t(7, 2),
        2,
        True,
        reference=lambda x, *rest: x.copy_(x.contiguous().fill_diagonal_(*rest)),
    ),
    refused("aten::fill_diagonal_", t(3), 2, saying="neither"),
    case("aten::index_fill.int_Scalar", t(0, 3), 1, torch.tensor([7]), 1.5),
    case("aten::index_fill.int_Scalar", t(3, 0), 1, torch.tensor([], dtype=torch.int64), 1.5),
]
