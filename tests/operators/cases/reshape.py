import torch

from tests.operators.harness import ALL, case, refused, t

x = t(2, 3, 4, 5)
ones = t(1, 3, 1, 2)
SMALL = (t(), t(3), t(2, 3), t(2, 0, 3))

CASES = [
    *(
        case(f"aten::{op}", x, shape)
        for op in ("view", "reshape", "_unsafe_view")
        for shape in ([6, -1], [2, 3, 2, 2, 5])
    ),
    *(case(f"aten::{op}", x, t(4, 30, dtype=torch.int32)) for op in ("view_as", "reshape_as")),
    case("aten::view", t(0, 3), [3, -1]),
    case("aten::view", t(1, 1), []),
    case("aten::reshape", t(), [1, -1]),
    case("aten::reshape", t(3, 1).expand(3, 4), [-1], dtypes=ALL),
    *(case("aten::view.dtype", t(3, 4)[1:], dtype) for dtype in (torch.int32, torch.uint8, torch.int64)),
    *(case("aten::flatten.using_ints", x, *dims) for dims in ((), (1,), (1, -2), (2, 2))),
    *(case(f"aten::{op}", y) for op in ("flatten.using_ints", "ravel") for y in SMALL),
    case("aten::unflatten.int", x, -2, [2, -1, 1]),
    case("aten::unflatten.int", t(0, 4), 1, [-1, 2]),
    *(case(f"aten::{op}", y, dim) for op in ("unsqueeze", "unsqueeze_") for y in (x, t()) for dim in (0, -1)),
    *(case(f"aten::{op}", y) for op in ("squeeze", "squeeze_") for y in (ones, t(), t(1))),
    *(case(f"aten::{op}.dim", ones, dim) for op in ("squeeze", "squeeze_") for dim in (1, -2)),
    *(case(f"aten::{op}.dims", ones, dims) for op in ("squeeze", "squeeze_") for dims in ([], [0, 1, -2])),
    case("aten::squeeze.dim", t(), -1),
    *(case(f"aten::atleast_{rank}d", y) for rank in (1, 2, 3) for y in SMALL),
    *(case(f"aten::atleast_{rank}d.Sequence", list(SMALL)) for rank in (1, 2, 3)),
    *(
        case(f"aten::{op}", x)
        for op in ("alias", "detach", "detach_", "lift_fresh", "cpu", "resolve_conj", "resolve_neg")
    ),
    *(refused("aten::view", x, shape, saying="invalid for 120") for shape in ([7, -1], [-1, -1], [0, -1], [-2, -60])),
    refused("aten::view", t(0), [0, -1], saying="invalid"),
    refused("aten::view", t(4), [2**62 + 1, 4]),
    refused("aten::view", t(2, 3).t(), [6], saying="use reshape"),
    refused("aten::view.dtype", t(3), torch.int64, saying="cannot view"),
    refused("aten::view.dtype", t(), torch.uint8, saying="cannot view"),
    refused("aten::flatten.using_ints", x, 2, 1, saying="start_dim"),
    refused("aten::unflatten.int", x, 1, [2, 2], saying="invalid"),
    refused("aten::unsqueeze", x, 5, saying="out of range"),
    refused("aten::unsqueeze_", t(*[1] * 8), 0, saying="at most 8"),
    refused("aten::squeeze.dims", ones, [0, -4], saying="repeated"),
    *(case(f"aten::{op}", t(2, 3)) for op in ("conj", "real", "positive")),
    case("aten::requires_grad_", t(2), False),
    case("aten::_reshape_from_tensor", t(2, 6), torch.tensor([3, -1]), reference=lambda x, sizes: x.reshape(*sizes)),
    refused("aten::_reshape_from_tensor", t(2, 6), t(2), saying="integers"),
]
