import math

import torch

from tests.operators.harness import ALL, NUMBERS, Case, case, refused, special, t

x = t(2, 3, 4, 5)
# PyTorch leaves open which of equal elements topk and kthvalue choose.
distinct = t(3, 24).argsort().float()
repeats = (t(4, 9) * 2).round() + 0.0
INTERPOLATIONS = ("linear", "lower", "higher", "midpoint", "nearest")
FLAGS = ((False, False), (True, False), (False, True), (True, True))

CASES = [
    *(case("aten::sort", x, dim, dim == 1) for dim in (0, 1, -1)),
    *(case("aten::sort", y) for y in (t(), t(0, 3), t(3, 0), t(1), t(700))),
    *(
        case("aten::sort.stable", y, stable=True, descending=descending, dtypes=ALL)
        for y in (repeats, special().repeat(2))
        for descending in (False, True)
    ),
    case("aten::argsort", x, 2, True),
    case("aten::argsort.stable", repeats, stable=True, dim=0, dtypes=ALL),
    *(case("aten::topk", distinct, k, -1, k != 5, dtypes=NUMBERS) for k in (0, 1, 5, 6, 24)),
    *(case("aten::topk", y, k, 0) for y, k in ((x, 1), (special(), 3), (t(), 1), (t(2, 0), 1))),
    *(case("aten::kthvalue", distinct, k, 1, k == 1, dtypes=NUMBERS) for k in (1, 7, 24)),
    *(case("aten::kthvalue", y, k, 0) for y, k in ((x, 2), (special(), 13), (t(), 1))),
    *(case("aten::median", y, dtypes=NUMBERS[:2]) for y in (x, special(), t(), t(0))),
    *(case("aten::median.dim", repeats, dim, dim == 0, dtypes=ALL) for dim in (0, 1)),
    case("aten::median.dim", special().roll(2).repeat(2), 0),
    *(case("aten::_unique2", repeats, True, *flags, dtypes=NUMBERS) for flags in FLAGS),
    *(case("aten::_unique2", y, True, True, True) for y in (t(), t(0, 2), repeats > 0, repeats.half())),
    case("aten::_unique", repeats, True, True),
    *(case("aten::unique_consecutive", repeats, *flags, dtypes=ALL) for flags in FLAGS),
    *(refused(f"aten::{op}", x, k, saying="5 elements") for op in ("topk", "kthvalue") for k in (-1, 6)),
    case("aten::unique_consecutive", repeats[0], True, True, 0),
    *(case("aten::quantile.scalar", x, 0.3, 2, interpolation=how, dtypes=NUMBERS) for how in INTERPOLATIONS),
    *(case("aten::quantile", y, torch.tensor([0, 0.5, 1]), None, True) for y in (x, special(), t())),
    refused("aten::quantile.scalar", x, 1.5, saying="between 0 and 1"),
    refused("aten::quantile.scalar", x, 0.5, interpolation="cubic", saying="cubic"),
    refused("aten::quantile.scalar", t(0), 0.5, saying="empty"),
    refused("aten::median.dim", t(2, 0), 1, saying="empty"),
    refused("aten::sort", x, 4, saying="out of range"),
    *(case("aten::unique_consecutive", (repeats[:2] > 0).float(), *flags, 1, dtypes=NUMBERS) for flags in FLAGS),
    *(case("aten::unique_dim", (t(2, 9, 2) > 0).float(), dim, True, True, True, dtypes=ALL) for dim in (1, -1)),
    case("aten::msort", x),
    *(case("aten::mode", repeats, dim, dim == 0, dtypes=NUMBERS) for dim in (0, 1)),
    *(case("aten::nanmedian", y) for y in (special(), x, special()[:1])),
    case("aten::nanmedian.dim", x.log(), 3),
    *(case("aten::histc", y, 5, *bounds, dtypes=NUMBERS[:2]) for y in (x, t(1), t(0)) for bounds in ((), (-1, 0.5))),
    refused("aten::histc", special(), saying="finite"),
    refused("aten::mode", t(2, 0), saying="empty"),
    Case("aten::sort.values", (x, 1, True), {"values": t(*x.shape), "indices": x.long()}),
    Case("aten::sort.values_stable", (repeats,), {"stable": True, "values": t(4, 9), "indices": repeats.long()}, ALL),
    Case("aten::topk.values", (distinct, 3), {"values": t(0), "indices": t(0).long()}),
    case("aten::quantile", x, torch.tensor([0.2, 0.5]), 1),
    case("aten::unique_consecutive", repeats[0], False, False, 0),
    *(
        case(
            f"aten::nanquantile{overload}",
            t(4, 5).log().index_fill(0, torch.tensor(0), math.nan),
            fraction,
            1,
            interpolation=how,
        )
        for overload, fraction in (("", torch.tensor([0.1, 0.7])), (".scalar", 0.4))
        for how in ("linear", "higher")
    ),
    case("aten::unique_dim_consecutive", torch.tensor([[1, 2], [1, 2], [0, 2], [1, 2]]), 0, True, True),
]
