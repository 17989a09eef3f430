import math

import torch

from tests.operators.harness import FLOATS, HALVES, NUMBERS, case, refused, t

DTYPES = NUMBERS + HALVES
# Rows, depth and columns on each side of the GEMM's tiles and blocks.
SIZES = [(1, 37, 19), (8, 5, 1), (9, 3, 16), (13, 257, 33), (7, 600, 270), (50, 9, 1), (0, 3, 2), (2, 0, 3), (2, 3, 0)]
BATCHED = [
    ((5,), (5,)),
    ((5,), (5, 3)),
    ((3, 5), (5,)),
    ((5,), (2, 5, 3)),
    ((2, 3, 5), (5,)),
    ((2, 3, 5), (5, 4)),
    ((3, 5), (2, 5, 4)),
    ((2, 1, 11, 5), (3, 5, 18)),
    ((0, 3, 5), (1, 5, 4)),
]
SCALES = [{}, {"beta": 2, "alpha": 3}, {"beta": 0}]


def poisoned(*shape):
    tensor = t(*shape)
    tensor[0, 0], tensor[1, 1] = math.nan, math.inf
    return tensor


CASES = [
    *(case("aten::linear", t(m, k), t(n, k), t(n)) for m, k, n in SIZES),
    *(case("aten::mm", t(m, k), t(k, n), dtypes=FLOATS) for m, k, n in SIZES),
    *(case("aten::matmul", t(*a), t(*b), dtypes=DTYPES) for a, b in BATCHED),
    *(case("aten::linear", poisoned(rows, 9), t(20, 9)) for rows in (3, 12)),
    case("aten::linear", t(2, 3, 5), t(4, 5), t(4), dtypes=DTYPES),
    case("aten::linear", t(5), t(4, 5), t(4)),
    case("aten::linear", t(3, 5), t(4, 5), t(3, 4)),
    case("aten::linear", t(3, 5), t(5)),
    case("aten::bmm", t(2, 3, 5), t(2, 5, 4), dtypes=DTYPES),
    case("aten::mv", t(19, 21), t(21), dtypes=DTYPES),
    case("aten::dot", t(9), t(9), dtypes=DTYPES),
    case("aten::vdot", t(9000).abs(), t(9000).abs()),
    *(case("aten::addmm", t(*s), t(9, 5), t(5, 17), dtypes=DTYPES, **k) for s in ((17,), (9, 17)) for k in SCALES),
    *(case("aten::addmm", t(*shape), t(9, 5), t(5, 17)) for shape in ((), (9, 1))),
    case("aten::addmm", poisoned(3, 4), t(3, 5), t(5, 4), beta=0, alpha=0.5),
    *(case("aten::addmv", t(3), t(3, 5), t(5), dtypes=DTYPES, **k) for k in SCALES),
    *(case("aten::baddbmm", t(2, 3, 4), t(2, 3, 5), t(2, 5, 4), dtypes=DTYPES, **k) for k in SCALES),
    *(case("aten::addbmm", t(3, 4), t(2, 3, 5), t(2, 5, 4), dtypes=NUMBERS, **k) for k in SCALES),
    case("aten::outer", t(3), t(4), dtypes=DTYPES),
    case("aten::ger", t(3, dtype=torch.int32), t(4)),
    case("aten::bilinear", t(2, 3, 4), t(2, 3, 5), t(6, 4, 5), t(6), dtypes=FLOATS),
    case("aten::bilinear", t(4), t(5), t(6, 4, 5)),
    refused("aten::linear", t(2, 3), t(4, 5), saying="shape [2, 3] does not fit a weight of shape [4, 5]"),
    refused("aten::linear", t(), t(4, 1), saying="does not fit"),
    refused("aten::linear", t(2, 5), t(4, 5), t(3), saying="[3]"),
    refused("aten::linear", t(2, 5, dtype=torch.float64), t(4, 5), saying="float64 and float32"),
    refused("aten::matmul", t(2, 3), t(4, 5), saying="[2, 3] and [4, 5] cannot be multiplied"),
    refused("aten::matmul", t(), t(1), saying="cannot be multiplied"),
    refused("aten::matmul", t(2, 3, 4), t(3, 4, 5), saying="broadcast"),
    refused("aten::mm", t(3), t(3, 4), saying="dimensions"),
    refused("aten::bmm", t(1, 3, 4), t(2, 4, 5), saying="batch size"),
    refused("aten::addmm", t(2, 3, 4), t(3, 5), t(5, 4), beta=0, saying="expand"),
    refused("aten::bilinear", t(2, 4), t(3, 5), t(6, 4, 5), saying="do not fit"),
    case("aten::_trilinear", t(2, 3), t(5, 3, 4), t(2, 4), [1, 3], [0], [1, 2], [2, 3]),
    refused("aten::_trilinear", t(2), t(2), t(2), [], [], [], [0], saying="einsum"),
    case("aten::addr", t(4), t(3), t(4), beta=0.5, alpha=2, dtypes=FLOATS),
    case("aten::linalg_matmul", t(2, 3), t(3)),
    *(case("aten::addr", t(4) > 0, t(3) > 0, t(4) > 0, beta=beta, alpha=True) for beta in (False, True)),
]
