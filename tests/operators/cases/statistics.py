import math

import torch

from tests.operators.harness import FLOATS, HALVES, case, refused, special, t

SPREADS = ("var", "std", "var_mean", "std_mean")
ORDERS = (2, 1, 0, 3.5, -1, math.inf, -math.inf)
REALS = FLOATS + HALVES
x = t(2, 3, 4, 5)

CASES = [
    *(case(f"aten::{op}", x, unbiased, dtypes=REALS) for op in SPREADS for unbiased in (True, False)),
    *(case(f"aten::{op}.dim", x, [1, 3], False, True) for op in SPREADS),
    *(case(f"aten::{op}.correction", x, [2], correction=number) for op in SPREADS for number in (None, 0, 1.5, 9)),
    *(case("aten::var", y) for y in (t(), t(0), special(), t(50).double() + 1e4)),
    *(case("aten::linalg_vector_norm", x, order, [1], True, dtypes=REALS) for order in ORDERS),
    *(case("aten::linalg_vector_norm", y, order) for y in (special(), t(), t(3, 70)) for order in ORDERS),
    case("aten::linalg_vector_norm", t(2, 0), 2, [1], dtype=torch.float64),
    case("aten::norm.Scalar", x, 1),
    case("aten::norm.ScalarOpt_dim", x, None, [0, 1], True),
    case("aten::norm.ScalarOpt_dim_dtype", x, 3, [-1], False, dtype=torch.float64),
    case("aten::norm.ScalarOpt_dtype", x, 2, dtype=torch.float64),
    case("aten::frobenius_norm.dim", x, [1, 2], True, dtypes=REALS),
    *(case("aten::linalg_norm", x, order, dims) for order, dims in ((None, None), (1, [2]), (None, [0, 1]))),
    case("aten::linalg_norm.ord_str", t(3, 4), "fro"),
    case("aten::dist", x, t(5), 3, dtypes=REALS),
    *(case("aten::pairwise_distance", t(3, 4), t(4), p, 0.1, p == 1, dtypes=REALS) for p in (1.0, 2.0)),
    case("aten::cosine_similarity", x, t(3, 1, 5), dtypes=REALS),
    case("aten::cosine_similarity", torch.zeros(2, 3), t(2, 1).double(), -1),
    case("aten::_weight_norm", t(3, 4, 5), t(3, 1, 1), dtypes=FLOATS),
    *(case("aten::_weight_norm", t(3, 4, 5), g, dim) for g, dim in ((t(1, 1, 5), 2), (t(1, 4, 1), 1), (t(), -1))),
    *(case("aten::cdist", x, t(3, 6, 5), p, dtypes=FLOATS) for p in (2.0, 1.0, 0.0, 1.5, math.inf)),
    *(case("aten::_cdist_forward", t(rows, length), t(2, length), 2.0, None) for rows, length in ((0, 3), (3, 0))),
    *(case("aten::pdist", t(rows, 3), 1.0, dtypes=FLOATS) for rows in (0, 1, 5)),
    case("aten::_pdist_forward", t(4, 3), reference=torch.pdist),  # Its own kernel refuses strided input.
    refused("aten::var", t(3, dtype=torch.int64), saying="floating"),
    refused("aten::linalg_vector_norm", t(0), math.inf, saying="empty"),
    refused("aten::linalg_norm", t(3, 3), 3, saying="the order must be"),
    refused("aten::cdist", t(2, 3), t(2, 4), saying="[2, 3] and [2, 4]"),
    refused("aten::cdist", t(2, 3), t(2, 3), -1.0, saying="negative"),
    refused("aten::pdist", t(3), saying="matrix"),
    *(case("aten::linalg_matrix_norm", x, order, [3, 1], order > 0, dtypes=REALS) for order in (1, -1, *ORDERS[-2:])),
    case("aten::linalg_matrix_norm.str_ord", x),
    case("aten::linalg_norm", t(3, 4), 1),
    *(case("aten::renorm", x, order, 1, 6.0, dtypes=REALS) for order in (2, 1.5)),
    *(case("aten::nanmean", x.log(), dims, dtypes=REALS) for dims in (None, [0])),
    refused("aten::linalg_matrix_norm.str_ord", x, "max", saying="the order must be"),
    refused("aten::linalg_norm", x, 1, saying="two dimensions"),
    case("aten::pairwise_distance", t(3, 4), t(3, 4), dtypes=(torch.uint8, torch.int64)),
    *(case("aten::norm_except_dim", t(2, 3, 4), power, dim) for power in (1, 2) for dim in (-1, 0, 1, 2)),
]
