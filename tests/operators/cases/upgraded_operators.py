"""Operators as old files meant them, against the source of PyTorch's upgraders."""

import torch

from tests.operators.harness import NUMBERS, case, refused, t

SOURCES = torch._C._get_upgraders_entry_map()


def upgrader(name):
    return getattr(torch.jit.CompilationUnit(SOURCES[name]), name)


def options(dtype):
    return {"dtype": dtype, "layout": None, "device": None, "pin_memory": None}


DIV = {
    "whittle::div_v3.Tensor": upgrader("div_Tensor_0_3"),
    "whittle::div_v3.Scalar": upgrader("div_Scalar_0_3"),
    "whittle::div_v3_.Tensor": upgrader("div__Tensor_0_3"),
    "whittle::div_v3_.Scalar": upgrader("div__Scalar_0_3"),
    "whittle::div_v3.out": lambda x, other, out: upgrader("div_out_0_3")(x, other, out=out),
}


def full(size, value, dtype=None):
    return upgrader("full_0_4")(size, value, **options(dtype))


def linspace(start, end, steps=None, dtype=None):
    return upgrader("linspace_0_7")(start, end, steps, **options(dtype))


def logspace(start, end, steps=None, base=10.0, dtype=None):
    return upgrader("logspace_0_8")(start, end, steps, base, **options(dtype))


DIVISOR = torch.tensor([2.0, 1.0, 3.0])
WHOLE = t(2, 3, dtype=torch.int64)

CASES = [
    *(case("whittle::div_v3.Scalar", t(2, 3), other, dtypes=NUMBERS, reference=DIV) for other in (3, 2.0)),
    case("whittle::div_v3.Tensor", t(2, 3), DIVISOR, dtypes=NUMBERS, reference=DIV),
    case("whittle::div_v3.Tensor", WHOLE, DIVISOR, reference=DIV),
    case("whittle::div_v3.out", WHOLE, DIVISOR.long(), torch.zeros(2, 3), reference=DIV),
    refused("whittle::div_v3.Scalar", WHOLE, 0, saying="division by zero"),
    *(case("whittle::full_v4", [2, 3], value, reference=full) for value in (3, 0.5)),
    case("whittle::full_v4", [2], 3, torch.int16, reference=full),
    *(case("whittle::linspace_v7", 0, 2.5, *rest, reference=linspace) for rest in ((), (7,), (None, torch.float64))),
    *(case("whittle::logspace_v8", 0, 1.5, *rest, reference=logspace) for rest in ((), (7,), (None, 2.0))),
]
