import itertools

import torch

from tests.operators.harness import FLOATS, case, refused, t

BOTH = (False, True)
square = (t(2, 4, 4) + 5 * torch.eye(4)).roll(1, 1)
triangles = t(2, 4, 4) + 5 * torch.eye(4)
positive = square @ square.mT
# Only the half that is named counts.
lopsided = positive + t(2, 4, 4).triu(1)
indefinite = torch.tensor([[4.0, 2, 1], [2, -3, 1], [1, 1, 5]])
singular = torch.tensor([[1.0, 2.0], [2.0, 4.0]])
RECTANGLES = (t(2, 5, 3), t(3, 5), square, t(1, 1), t(0, 3), t(3, 0), t(0, 2, 2))
lu, pivots = torch.linalg.lu_factor(square)
vectors, factors = torch.geqrf(t(2, 5, 3))

CASES = [
    *(
        case(f"aten::{op}", m, upper=upper, dtypes=FLOATS)
        for op in ("cholesky", "linalg_cholesky", "linalg_cholesky_ex")
        for m in (lopsided, t(0, 0))
        for upper in BOTH
    ),
    case("aten::linalg_cholesky_ex", indefinite),
    refused("aten::linalg_cholesky", indefinite, saying="positive-definite"),
    refused("aten::linalg_cholesky_ex", indefinite, check_errors=True, saying="positive-definite"),
    refused("aten::cholesky", t(2, 3), saying="square"),
    *(case("aten::cholesky_solve", t(3, 1, 4, 2), triangles, upper, dtypes=FLOATS) for upper in BOTH),
    *(case("aten::cholesky_inverse", triangles, upper, dtypes=FLOATS) for upper in BOTH),
    refused("aten::cholesky_solve", t(3, 2), triangles, saying="no system"),
    *(
        case("aten::linalg_solve_triangular", triangles, b, upper=upper, left=left, unitriangular=unit, dtypes=FLOATS)
        for left, b in ((True, t(4, 3)), (False, t(2, 3, 4)))
        for upper, unit in itertools.product(BOTH, BOTH)
    ),
    *(case("aten::triangular_solve", t(2, 4, 3), triangles[0], *flags) for flags in itertools.product(BOTH, repeat=3)),
    refused("aten::linalg_solve_triangular", triangles, t(4, 3).double(), upper=True, saying="one dtype"),
    *(
        case(f"aten::{op}", m, dtypes=FLOATS)
        for op in ("linalg_lu", "linalg_lu_factor", "linalg_lu_factor_ex", "_lu_with_info")
        for m in RECTANGLES
    ),
    *(case(f"aten::{op}", singular) for op in ("linalg_lu", "linalg_lu_factor_ex", "_lu_with_info")),
    refused("aten::linalg_lu_factor", singular, saying="singular"),
    refused("aten::linalg_lu", square, pivot=False, saying="pivot"),
    *(case("aten::lu_unpack", lu, pivots, *flags, dtypes=FLOATS) for flags in itertools.product(BOTH, BOTH)),
    *(case("aten::lu_unpack", *torch.linalg.lu_factor(m)) for m in RECTANGLES[:2]),
    *(
        case("aten::linalg_lu_solve", lu, pivots, b, left=left, adjoint=adjoint, dtypes=FLOATS)
        for left, b in ((True, t(3, 1, 4, 2)), (False, t(3, 4)))
        for adjoint in BOTH
    ),
    case("aten::lu_solve", t(2, 4, 3), lu, pivots),
    refused("aten::lu_solve", t(2, 4, 3), lu, pivots + 1, saying="pivot is out of range"),
    refused("aten::lu_unpack", lu, pivots[0], saying="pivots of shape [2, 4]"),
    *(case("aten::linalg_qr", m, mode, dtypes=FLOATS) for m in RECTANGLES for mode in ("reduced", "complete", "r")),
    *(case("aten::qr", RECTANGLES[0], some) for some in BOTH),
    *(case("aten::geqrf", m, dtypes=FLOATS) for m in (*RECTANGLES, torch.eye(3))),
    refused("aten::linalg_qr", square, "raw", saying="mode"),
    refused("aten::linalg_qr", t(3), saying="matrices"),
    *(
        case(f"aten::{op}", vectors, factors[:, :count], dtypes=FLOATS)
        for op in ("linalg_householder_product", "orgqr")
        for count in (3, 1)
    ),
    *(
        case("aten::ormqr", vectors, factors, other, left, transpose, dtypes=FLOATS)
        for left, other in ((True, t(2, 5, 2)), (False, t(2, 4, 5)))
        for transpose in BOTH
    ),
    refused("aten::orgqr", vectors, t(2, 4), saying="do not suit"),
    refused("aten::ormqr", vectors, factors, t(2, 4, 2), saying="do not suit"),
    *(
        case(f"aten::{op}", m, dtypes=FLOATS)
        for op in ("matrix_exp", "linalg_matrix_exp")
        for m in (t(2, 4, 4), t(3, 3) / 100, t(3, 3) * 3, torch.zeros(2, 2), t(0, 0))
    ),
    refused("aten::matrix_exp", square.long(), saying="floating"),
]
