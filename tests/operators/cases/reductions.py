import torch

from tests.operators.harness import ALL, FLOATS, HALVES, NUMBERS, case, refused, special, t

DIMS = ([0], [1], [-1], [2, 3], [0, 2], [3, 1], [], None)
OVER_LISTS = ("sum.dim_IntList", "mean.dim", "amax", "amin", "logsumexp", "nansum", "any.dims", "all.dims")
OVER_ONE = ("prod.dim_int", "max.dim", "min.dim", "argmax", "argmin", "any.dim", "all.dim")
WHOLE = ("sum", "mean", "prod", "max", "min", "argmax", "argmin", "any", "all", "aminmax", "count_nonzero")
x = t(2, 3, 4, 5)
edges = torch.stack([special(), special().roll(3), t(13)])

CASES = [
    *(case(f"aten::{op}", t(2, 3), dtypes=ALL) for op in WHOLE),
    *(case(f"aten::{op}", y) for op in WHOLE for y in (t(), special())),
    *(case("aten::sum.dim_IntList", x, dims, keepdim) for dims in DIMS for keepdim in (False, True)),
    *(case(f"aten::{op}", x, [1, 2], True, dtypes=ALL) for op in OVER_LISTS),
    *(case(f"aten::{op}", y, [dim]) for op in OVER_LISTS for y in (edges, t(70, 150)) for dim in (0, 1)),
    *(case(f"aten::{op}", x, 1, True, dtypes=ALL) for op in OVER_ONE),
    *(case(f"aten::{op}", y, dim) for op in OVER_ONE for y, dim in ((edges, 0), (edges, 1), (t(), 0), (t(0, 2), 1))),
    *(case(f"aten::{op}", t(3, 0), [dim]) for op in OVER_LISTS if op[:2] != "am" for dim in (0, 1)),
    *(case(f"aten::{op}.dims", x > 0, dims) for op in ("any", "all") for dims in ([], None)),
    *(case("aten::sum", x, dtype=dtype) for dtype in (torch.float64, torch.int32, torch.bool, torch.float16)),
    case("aten::sum", torch.full((300_000,), 0.1)),
    case("aten::mean.dim", x, [2, 3], dtype=torch.float64, dtypes=NUMBERS),
    case("aten::argmax", x, None, True),
    case("aten::aminmax", x, dim=2, keepdim=True, dtypes=FLOATS + HALVES),
    case("aten::count_nonzero", x > 0, 1),
    case("aten::count_nonzero.dim_IntList", x.relu(), [0, 2]),
    case("aten::special_logsumexp", x * 100, [1]),
    *(refused(f"aten::{op}", t(2, 0), saying="empty") for op in ("max", "amin", "argmax")),
    case("aten::_aminmax", x),
    case("aten::_aminmax.dim", x, 1),
    refused("aten::min.dim", t(2, 0), 1, saying="empty"),
    refused("aten::sum.dim_IntList", x, [1, -3], saying="twice"),
    refused("aten::sum.dim_IntList", x, [4], saying="out of range"),
    refused("aten::mean", t(2, dtype=torch.int64), saying="floating"),
    case("aten::max.dim_max", t(3, 4), 1, max=t(0), max_values=t(3).long(), dtypes=ALL),
    case("aten::min.dim_min", t(3, 4), 0, True, min=t(1, 4), min_indices=t(0).long()),
    refused("aten::max.dim_max", t(3, 4), 1, max=t(3), max_values=t(3), saying="float32 and int64"),
    *(case(f"aten::_is_{op}_true", t(2, 3) > limit) for op in ("any", "all") for limit in (-9, 0, 9)),
]
