import torch

from tests.operators.harness import FLOATS, case, refused, t

x, counts, weights = t(3, 6), torch.tensor([1, 2, 0, 3, 1, 1]), t(6).abs()

CASES = [
    *(case(f"aten::{op}", m, dtypes=(*FLOATS, torch.int64)) for op in ("cov", "corrcoef") for m in (x, x[0])),
    *(
        case("aten::cov", x, correction=correction, fweights=f, aweights=a)
        for correction in (0, 2)
        for f in (None, counts)
        for a in (None, weights)
    ),
    refused("aten::cov", t(2, 2, 2), saying="vector or a matrix"),
    refused("aten::cov", x, aweights=t(5), saying="each of 6"),
]
