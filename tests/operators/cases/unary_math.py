import os

import torch

from tests.operators.harness import ALL, FLOATS, HALVES, case, refused, special, t

FUNCTIONS = """exp expm1 exp2 log log2 log10 log1p sqrt rsqrt reciprocal sin cos tan asin acos atan sinh cosh tanh
    asinh acosh atanh erf erfc sigmoid logit floor ceil trunc round frac abs neg sign nan_to_num deg2rad rad2deg
    erfinv lgamma"""
ALIASES = """arcsin arccos arctan arcsinh arccosh arctanh fix absolute negative sgn special_expit special_erf
    special_erfc special_expm1 special_log1p special_exp2 special_sinc special_logit"""
FLUSHES = os.environ.get("WHITTLE_DEVICE_LACKS") == "subnormals"  # As 32-bit NEON does, whatever it is told.
sweep = torch.linspace(-12, 12, 1001)

CASES = [
    *(case(f"aten::{op}", t(2, 19), dtypes=ALL) for op in [*FUNCTIONS.split(), "sinc"]),
    *(case(f"aten::{op}", special()) for op in FUNCTIONS.split()),
    *(case(f"aten::{op}", t(5)) for op in ALIASES.split()),
    *(case(f"aten::{op}", x) for op in ("exp", "tanh", "erf", "sigmoid") for x in (sweep, sweep * 1e-6)),
    *(case("aten::abs", t(*shape)) for shape in ((), (0, 3), (2, 3, 4, 5))),
    *([] if FLUSHES else [case("aten::exp", torch.linspace(-100, -88, 9))]),
    case("aten::round", torch.arange(-4, 5) / 2),
    *(case("aten::round.decimals", t(9) * 100, decimals=decimals, dtypes=FLOATS) for decimals in (2, 0, -1)),
    *(case("aten::logit", t(20), eps, dtypes=FLOATS) for eps in (1e-3, 0.7)),
    case("aten::nan_to_num", special(), dtypes=FLOATS + HALVES),
    case("aten::nan_to_num", special(), 1.0, 2.0, -3.0),
    case("aten::erfinv", (sweep / 3).double().erf()),
    case("prim::abs", t(5)),  # Python's abs() in TorchScript.
    refused("aten::neg", t(2) > 0, saying="bool"),
    refused("aten::exp_", t(2, dtype=torch.int32), saying="float32 result"),
]
