"""Shapes, dtypes and outcomes that are certain. distributions_test.py checks the rest."""

import torch

from tests.operators.harness import ALL, FLOATS, HALVES, case, refused, t

x = t(2, 3, 4, 5)
certain = (x > 0).float()
REALS = FLOATS + HALVES

CASES = [
    *(case(f"aten::{op}", [2, 3], dtype=dtype, values=False) for op in ("rand", "randn") for dtype in (None, *REALS)),
    *(case(f"aten::{op}.generator", [0], generator=None) for op in ("rand", "randn")),
    *(case(f"aten::{op}_like", x, dtypes=REALS, values=False) for op in ("rand", "randn")),
    case("aten::uniform", x, 2.0, 2.0, dtypes=REALS),
    *(case(f"aten::{op}", x, 3.0, 0.0, dtypes=REALS) for op in ("normal_", "normal_functional")),
    case("aten::normal.float_float", 1.5, 0.0, [3]),
    case("aten::normal.Tensor_float", x, 0.0, dtypes=REALS),
    case("aten::normal.float_Tensor", 2.0, torch.zeros(2, 3), dtypes=REALS),
    case("aten::normal.Tensor_Tensor", x, torch.zeros(4, 1), dtypes=REALS),
    *(case("aten::randint", 1, [2, 3], dtype=dtype) for dtype in (None, *ALL)),
    case("aten::randint.low", -4, -3, [3]),
    case("aten::randint.generator", 1, [], generator=None),
    case("aten::randint.low_generator", 7, 8, [2], generator=None),
    case("aten::randint_like", x, 1, dtypes=ALL),
    case("aten::randint_like.low_dtype", x, 5, 6, dtype=torch.int32),
    *(
        case("aten::randperm", n, dtype=dtype, values=n < 2)
        for n in (0, 1, 9)
        for dtype in (None, torch.int64, torch.uint8)
    ),
    case("aten::randperm.generator", 1, generator=None),
    case("aten::bernoulli", certain),
    case("aten::bernoulli", torch.zeros(3), dtypes=REALS),
    case("aten::bernoulli.p", x, 1.0, dtypes=ALL),
    case("aten::bernoulli_.float", x, 0.0, dtypes=ALL),
    case("aten::bernoulli.Tensor", x, certain[0].double(), dtypes=ALL),
    case("aten::multinomial", torch.eye(5)[[3, 0, 4]], 4, True, dtypes=REALS),
    case("aten::multinomial", torch.tensor([2.0]), 1),
    refused("aten::rand", [2], dtype=torch.int32, saying="floating"),
    refused("aten::uniform_", x, 1.0, 0.0, saying="greater"),
    refused("aten::normal_", x, 0.0, -1.0, saying="negative"),
    refused("aten::randint", 0, [2], saying="no integer"),
    refused("aten::randint", 300, [2], dtype=torch.uint8, saying="overflow"),
    refused("aten::randperm", -1, saying="negative"),
    refused("aten::bernoulli", x, saying="probability"),
    *(
        refused("aten::multinomial", torch.tensor(bad), 1, saying="weight")
        for bad in ([0.0, 0.0], [2.0, -1.0], [float("nan")])
    ),
    refused("aten::multinomial", torch.ones(2), 3, saying="cannot draw"),
    refused("aten::multinomial", x, 1, saying="vector or matrix"),
    case("aten::exponential", t(3, 4), 2.0, values=False),
    refused("aten::exponential", t(3), 0.0, saying="positive"),
    *(case(f"aten::{op}", t(2, 3), values=False, dtypes=FLOATS) for op in ("cauchy", "log_normal")),
    *(
        case(f"aten::{op}", t(2, 3), *args, values=False, dtypes=ALL)
        for op, *args in (
            ("geometric", 0.3),
            ("random",),
            ("random.to", 2),
            ("random.from", 0, 2),
            ("random.from", 1, None),
        )
    ),
    refused("aten::geometric", t(2), 1.0, saying="between 0 and 1"),
    refused("aten::cauchy", t(2), 0.0, 0.0, saying="sigma"),
]
