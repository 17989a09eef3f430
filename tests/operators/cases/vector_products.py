import torch

from tests.operators.harness import ALL, FLOATS, NUMBERS, case, of_contiguous, refused, t

x = t(2, 3, 4)

CASES = [
    case("aten::cross", x, t(1, 3, 4), dtypes=NUMBERS),
    case("aten::linalg_cross", t(5, 3), t(5, 3)),
    *(case("aten::inner", x, y, dtypes=FLOATS) for y in (t(5, 2, 4), t(4), t())),
    case("aten::linalg_vecdot", x, t(3, 1), dim=1, dtypes=FLOATS),
    *(case("aten::kron", x, y, dtypes=NUMBERS, reference=of_contiguous(torch.kron)) for y in (t(2, 2), t())),
    case("aten::linalg_multi_dot", [t(3), t(3, 4), t(4, 2), t(2)]),
    case("aten::chain_matmul", [t(2, 3), t(3, 4), t(4, 2)]),
    case("aten::trace", t(3, 4), dtypes=NUMBERS),
    *(case("aten::sum_to_size", x, sizes, dtypes=NUMBERS) for sizes in ([3, 1], [2, 3, 4], [])),
    *(case("aten::diff", x, n, 1, dtypes=ALL) for n in (0, 1, 2, 5)),
    case("aten::diff", x, 1, -1, t(2, 3, 1), t(2, 3, 2).double()),
    refused("aten::linalg_cross", x, x, saying="size 3"),
    refused("aten::linalg_multi_dot", [t(2, 3), x], saying="matrices"),
    refused("aten::sum_to_size", x, [2, 4], saying="broadcast"),
    refused("aten::diff", x, 1, -1, t(2), saying="cannot join"),
    case("aten::chain_matmul", [t(2, 3)]),
    refused("aten::linalg_multi_dot", [t(2, 3)], saying="at least two"),
]
