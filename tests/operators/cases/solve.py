import torch

from tests.operators.harness import FLOATS, case, refused, t

# Well conditioned, and in need of pivoting.
a = (t(2, 4, 4) + 5 * torch.eye(4)).roll(1, 1)
singular = torch.tensor([[1.0, 2.0], [2.0, 4.0]])
DETERMINANTS = ("det", "linalg_det", "_linalg_det", "slogdet", "linalg_slogdet", "_linalg_slogdet", "logdet")
SOLVERS = ("linalg_solve", "linalg_solve_ex", "_linalg_solve_ex")

CASES = [
    *(case(f"aten::{op}", m, dtypes=FLOATS) for op in ("inverse", "linalg_inv", "linalg_inv_ex") for m in (a, t(0, 0))),
    *(case(f"aten::{op}", m, dtypes=FLOATS) for op in DETERMINANTS for m in (a, a[0].flip(0), singular)),
    *(case(f"aten::{op}", a, b) for op in SOLVERS for b in (t(4), t(2, 4), t(3, 1, 4, 2))),
    case("aten::linalg_solve", a, t(3, 4), left=False),
    *(case(f"aten::{op}", a, n) for op in ("matrix_power", "linalg_matrix_power") for n in (0, 1, 5, -1, -2)),
    case("aten::_linalg_check_errors", torch.tensor(0).int(), "inv", is_matrix=True),
    refused("aten::_linalg_check_errors", torch.tensor([0, 2]).int(), "inv", is_matrix=False, saying="1 of inv"),
    refused("aten::inverse", singular, saying="singular"),
    refused("aten::det", t(2, 3), saying="square"),
    refused("aten::linalg_solve", a, t(3), saying="no system"),
    refused("aten::inverse", a.long(), saying="int64"),
    *(
        case("aten::linalg_tensorinv", a[0].reshape(shape), ind, dtypes=FLOATS)
        for shape, ind in (((4, 2, 2), 1), ((2, 2, 4), 2))
    ),
    case("aten::linalg_tensorsolve", a[0].reshape(4, 2, 2), t(4), dtypes=FLOATS),
    case("aten::linalg_tensorsolve", a[0].reshape(4, 2, 2), t(2, 2), [0]),
    refused("aten::linalg_tensorinv", a, 1, saying="square"),
    refused("aten::linalg_tensorinv", a, 4, saying="first dimensions"),
]
