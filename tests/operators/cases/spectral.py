import math

import torch

from tests.operators.harness import FLOATS, case, refused, t
from tests.operators.invariants import INVARIANTS

BOTH = (False, True)
SHAPES = ((2, 4, 4), (5, 4), (3, 4), (2, 9, 3), (2, 7), (1, 1), (4, 1), (0, 3), (3, 0), (0, 2, 2))
square, tall, wide = t(2, 4, 4) + 4 * torch.eye(4), t(2, 6, 3), t(2, 3, 5)
# Its rank is 2, and rounding leaves it so.
deficient = torch.tensor([[1.0, 0], [2, 1], [0, 3], [1, 1]]) @ torch.tensor([[1.0, 2, 0], [0, 1, 1]])
thresholds = torch.tensor([0.0, 0.6])


def factors(op, *args, **kwargs):
    return case(f"aten::{op}", *args, values=INVARIANTS[f"aten::{op}"], dtypes=FLOATS, **kwargs)


CASES = [
    *(factors("linalg_svd", t(*shape), full) for shape in SHAPES for full in BOTH),
    *(factors("linalg_svd", m) for m in (deficient, torch.zeros(3, 3), torch.eye(3), tall * 1e30, tall * 1e-30)),
    *(factors(op, tall, first, vectors) for op in ("_linalg_svd", "svd") for first in BOTH for vectors in BOTH),
    *(case("aten::linalg_svdvals", m, dtypes=FLOATS) for m in (*(t(*shape) for shape in SHAPES), deficient)),
    *(refused(f"aten::{op}", square / 0, saying="not finite") for op in ("svd", "linalg_svdvals", "linalg_eigh")),
    refused("aten::linalg_svd", t(3), saying="matrices"),
    refused("aten::linalg_svd", square.half(), saying="float16"),
    *(factors("linalg_eigh", t(2, order, order), half) for order in (0, 1, 2, 3, 7) for half in "LU"),
    *(factors("linalg_eigh", m) for m in (torch.zeros(3, 3), torch.eye(3), torch.ones(4, 4))),
    *(factors("_linalg_eigh", square, "L", vectors) for vectors in BOTH),
    *(case("aten::linalg_eigvalsh", square, half, dtypes=FLOATS) for half in "LU"),
    refused("aten::linalg_eigh", square, "X", saying="UPLO"),
    refused("aten::linalg_eigvalsh", tall, saying="square"),
    *(
        case(f"aten::{op}.atol_rtol_float", m, dtypes=FLOATS)
        for op in ("linalg_pinv", "linalg_matrix_rank")
        for m in (square, tall, wide, deficient, torch.zeros(2, 3), t(2, 0, 3))
    ),
    *(
        test
        for op in ("aten::linalg_pinv", "aten::linalg_matrix_rank")
        for test in (
            case(f"{op}.atol_rtol_float", square, hermitian=True),
            case(f"{op}.atol_rtol_float", tall, atol=2.0),
            case(f"{op}.atol_rtol_tensor", tall, atol=thresholds * 4),
            case(f"{op}.atol_rtol_tensor", tall, rtol=thresholds),
            case(op, tall, 0.6),
        )
    ),
    case("aten::linalg_pinv.rcond_tensor", tall, thresholds),
    case("aten::linalg_matrix_rank.tol_tensor", tall, thresholds * 4),
    case("aten::pinverse", wide, dtypes=FLOATS),
    *(
        case("aten::linalg_lstsq", a, b, driver=driver, dtypes=FLOATS)
        for a, b in ((tall, t(2, 6, 2)), (tall, t(2, 6)), (tall[0], t(6)), (wide, t(2, 3, 2)), (square, t(1, 4, 2)))
        for driver in (None, "gels", "gelsd", "gelss")
    ),
    case("aten::linalg_lstsq", deficient, t(4, 2), 1e-4, driver="gelsd"),
    refused("aten::linalg_lstsq", tall, t(2, 5, 2), saying="no system"),
    refused("aten::linalg_lstsq", tall, t(2, 6, 2), driver="best", saying="driver"),
    *(case("aten::nuclear_norm", tall[0], keep, dtypes=FLOATS) for keep in BOTH),
    *(case("aten::nuclear_norm.dim", tall, [2, 0], keep) for keep in BOTH),
    *(case("aten::linalg_matrix_norm", tall, order, [0, -1], keep) for order in (2, -2) for keep in BOTH),
    case("aten::linalg_matrix_norm.str_ord", wide, "nuc", dtype=torch.float64),
    case("aten::linalg_norm", tall[0], 2, dtypes=FLOATS),
    case("aten::linalg_norm.ord_str", wide[0], "nuc"),
    *(case("aten::linalg_cond", square, order, dtypes=FLOATS) for order in (None, -2, 1, -1, math.inf)),
    *(case("aten::linalg_cond.p_str", square, order) for order in ("fro", "nuc")),
    *(case("aten::linalg_cond", m, order) for m, order in ((tall, 2), (torch.ones(2, 2), 1), (t(2, 0, 0), None))),
    refused("aten::linalg_cond", tall, 1, saying="square"),
]
