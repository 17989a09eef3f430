import math

import torch

from tests.operators.harness import FLOATS, HALVES, case, refused, t

INPUTS = {1: t(2, 3, 7), 2: t(2, 5, 6, 7), 3: t(1, 4, 3, 4, 5)}
SIZES = {1: [[16], [3], [1]], 2: [[12, 14], [4, 17], [6, 1]], 3: [[5, 4, 2]]}
FACTORS = {1: [[1.1], [2.5]], 2: [[2.0, 2.0], [1.1, 2.1], [0.4, 1.7]], 3: [[1.2, 2.1, 0.5]]}
NEAREST = [(f"aten::{op}{rank}d", rank) for op in ("upsample_nearest", "_upsample_nearest_exact") for rank in (1, 2, 3)]
FILTERED = [
    ("aten::upsample_linear1d", 1),
    ("aten::upsample_trilinear3d", 3),
    *((f"aten::{op}", 2) for op in ("upsample_bilinear2d", "upsample_bicubic2d")),
    *((f"aten::{op}", 2) for op in ("_upsample_bilinear2d_aa", "_upsample_bicubic2d_aa")),
]


def overloads(op, rank, dtypes, *align):
    yield case(op, INPUTS[rank], SIZES[rank][0], *align, *[2.2] * rank, dtypes=dtypes)
    yield from (case(f"{op}.vec", INPUTS[rank], size, *align, None) for size in SIZES[rank])
    yield from (case(f"{op}.vec", INPUTS[rank], None, *align, factors) for factors in FACTORS[rank])


CASES = [
    *(test for op, rank in NEAREST for test in overloads(op, rank, (*FLOATS, torch.bfloat16, torch.uint8))),
    *(test for op, rank in FILTERED for align in (False, True) for test in overloads(op, rank, FLOATS, align)),
    case("aten::upsample_nearest2d.vec", t(1, 4, 9, 70), None, [1.1, 2.01]),
    case("aten::upsample_nearest2d", t(0, 2, 3, 3), [5, 5]),
    case("aten::upsample_bilinear2d", t(0, 2, 3, 3), [5, 5], False),
    case("aten::upsample_bilinear2d", t(1, 2, 1, 1), [3, 4], False, dtypes=HALVES),
    case("aten::upsample_bilinear2d", t(1, 2, 17, 17), [130, 130], False),
    case("aten::_upsample_bilinear2d_aa", t(1, 3, 40, 31), [7, 9], False),
    refused("aten::upsample_nearest2d", t(2, 3, 4), [5, 5], saying="shape [2, 3, 4]"),
    refused("aten::upsample_nearest2d", t(1, 1, 0, 2), [5, 5], saying="cannot resize"),
    refused("aten::upsample_nearest2d", INPUTS[2], [5, 0], saying="length of 0"),
    refused("aten::upsample_nearest2d", INPUTS[2], [2**62, 2**62]),
    refused("aten::upsample_nearest1d.vec", INPUTS[1], None, [math.nan], saying="length"),
    *(
        refused("aten::upsample_nearest2d.vec", INPUTS[2], *args, saying="either 2 sizes")
        for args in ((None, None), ([2, 2], [2.0, 2.0]), ([2], None))
    ),
    refused("aten::upsample_bilinear2d", INPUTS[2].long(), [2, 2], False, saying="int64"),
    *(
        case(f"aten::{op}", (t(2, 3, 9, 14) * 99).abs().clamp(max=255).byte(), size, corners)
        for op in ("upsample_bilinear2d", "upsample_bicubic2d", "_upsample_bilinear2d_aa", "_upsample_bicubic2d_aa")
        for size in ([4, 5], [20, 31], [9, 6])
        for corners in (False, True)
    ),
]
