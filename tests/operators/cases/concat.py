import torch

from tests.operators.harness import ALL, case, refused, t

x = t(2, 3, 4, 5)
repeats = torch.tensor([2, 0, 3])

CASES = [
    *(case(f"aten::{op}", [x, t(2, 2, 4, 5), t(2, 0, 4, 5)], -3) for op in ("cat", "concat", "concatenate")),
    case("aten::cat", [x, t(2, 3, 4, 2)], 3, dtypes=ALL),
    case("aten::cat", [t(2, 3), t(1, 3, dtype=torch.int32), t(1, 3) > 0], dtypes=ALL),
    case("aten::cat", [t(0, dtype=torch.float64), x, t(0)], 2),
    case("aten::cat", [t(0), t(0)]),
    *(case("aten::stack", [t(*shape), t(*shape)], dim) for shape in ((2, 3, 4), (2, 3, 4, 2), ()) for dim in (0, -1)),
    case("aten::stack", [t(2), t(2, dtype=torch.int64)], 1, dtypes=ALL),
    *(
        case(f"aten::{op}", [t(*shape), t(*shape)])
        for op in ("hstack", "vstack", "row_stack", "dstack")
        for shape in ((), (3,), (2, 3))
    ),
    *(case("aten::repeat", t(2, 3), times, dtypes=ALL) for times in ([1, 1], [2, 3], [2, 1, 2], [0, 2])),
    case("aten::repeat", t(2, 2, 2, 2, 2), [2] * 5),
    *(case("aten::repeat", t(), times) for times in ([], [3])),
    *(case("aten::tile", t(2, 3), times) for times in ([], [2], [2, 1, 3])),
    *(case("aten::repeat_interleave.Tensor", repeats.to(dtype)) for dtype in (torch.int64, torch.int32)),
    case("aten::repeat_interleave.Tensor", repeats, output_size=5),
    *(case("aten::repeat_interleave.self_int", x, times, dim) for times in (0, 1, 3) for dim in (None, 1, -1)),
    *(case("aten::repeat_interleave.self_Tensor", x, times, 1) for times in (repeats, repeats.int(), torch.tensor(2))),
    case("aten::repeat_interleave.self_Tensor", t(3, 1), repeats, output_size=5, dtypes=ALL),
    refused("aten::cat", [], saying="at least one"),
    refused("aten::cat", [t(), t()], saying="no dimensions"),
    refused("aten::cat", [t(2, 3), t(2, 4)], saying="cannot join shapes [2, 3] and [2, 4]"),
    refused("aten::cat", [t(2, 3), t(2)], 1, saying="cannot join"),
    refused("aten::stack", [t(2), t(3)], saying="cannot stack"),
    refused("aten::repeat", x, [2], saying="too few"),
    *(refused("aten::repeat", t(4), [times], saying="cannot repeat") for times in (-1, 2**62)),
    refused("aten::repeat_interleave.Tensor", -repeats, saying="negative"),
    refused("aten::repeat_interleave.Tensor", repeats, output_size=4, saying="output_size"),
    refused("aten::repeat_interleave.self_Tensor", x, repeats, 0, saying="broadcast"),
    case("aten::column_stack", [t(3), t(3, 2).double()]),
    case("aten::block_diag", [t(2, 3), t(2), t().double(), t(0, 1)]),
    case("aten::cartesian_prod", [t(2), t(3), t(2)]),
    refused("aten::block_diag", [t(2, 2, 2)], saying="matrix"),
    refused("aten::cartesian_prod", [t(2, 2)], saying="vectors"),
]
