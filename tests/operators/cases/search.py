import torch

from tests.operators.harness import ALL, NUMBERS, case, refused, special, t

steps = torch.tensor([0.0, 0.25, 0.25, 1.0, 2.0])
rows = t(2, 6)
x = (t(2, 7) * 4).round() / 4
bins = torch.tensor([3, 0, 3, 5, 1])

CASES = [
    *(case("aten::searchsorted.Tensor", steps, x, right=right, dtypes=ALL) for right in (False, True)),
    case("aten::searchsorted.Tensor", rows, x, out_int32=True, side="right", sorter=rows.argsort()),
    *(case("aten::searchsorted.Tensor", a, b) for a, b in ((steps, special()), (t(0), x), (steps, t(0)))),
    case("aten::searchsorted.Scalar", steps, 0.25, dtypes=NUMBERS),
    case("aten::bucketize.Tensor", x, steps.double(), right=True, dtypes=NUMBERS),
    case("aten::bucketize.Scalar", 1, steps, out_int32=True),
    *(case("aten::isin.Tensor_Tensor", x, steps, invert=invert, dtypes=NUMBERS) for invert in (False, True)),
    case("aten::isin.Tensor_Tensor", special(), special()),
    case("aten::isin.Tensor_Scalar", bins, 3),
    case("aten::isin.Scalar_Tensor", 0.25, steps),
    case("aten::isclose", x, x[0], 0.3, 0.3, dtypes=ALL),
    *(case("aten::isclose", special().repeat(13, 1).T, special(), equal_nan=flag) for flag in (False, True)),
    *(case("aten::allclose", x, y, dtypes=NUMBERS) for y in (x + 1e-9, x + 1)),
    *(case("aten::equal", x, y, dtypes=ALL) for y in (x.clone(), -x, x[0], x.double())),
    case("aten::equal", t(0), t(0)),
    *(case("aten::bincount", y, None, least) for y in (bins, bins.to(torch.uint8), bins[:0]) for least in (0, 9)),
    case("aten::bincount", bins, t(5), dtypes=ALL),
    refused("aten::searchsorted.Tensor", t(3, 4), x, saying="cannot search"),
    refused("aten::searchsorted.Tensor", steps, x, sorter=bins + 9, saying="out of range"),
    refused("aten::searchsorted.Tensor", steps, x, side="up", saying="side"),
    refused("aten::bucketize.Tensor", x, rows, saying="one dimension"),
    refused("aten::isclose", x, x.double(), saying="float64"),
    refused("aten::bincount", -bins, saying="negative"),
    refused("aten::bincount", torch.tensor([2**63 - 1]), saying="too large"),
    refused("aten::bincount", bins, t(4), saying="weights"),
]
