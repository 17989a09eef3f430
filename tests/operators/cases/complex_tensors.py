import torch

from tests.operators.harness import ALL, COMPLEX, FLOATS, case, of_contiguous, refused, special, t, z

WIDE = z(2, 3, dtype=torch.complex128)
CONJUGATES = ("conj_physical", "_conj_physical", "_conj_copy")

CASES = [
    *(case(f"aten::{op}", x) for op in ("view_as_real", "view_as_real_copy", "imag") for x in (z(2, 3), z(), WIDE)),
    case("aten::view_as_complex", t(3, 4, 2), dtypes=FLOATS),
    case("aten::view_as_complex", t(4, 6)[1:, 2:4]),
    case(
        "aten::view_as_complex_copy",
        t(3, 4, 2),
        dtypes=FLOATS,
        reference=of_contiguous(torch.ops.aten.view_as_complex_copy),
    ),
    *(case(f"aten::{op}", t(2, 1), t(3, 2, 4), dtypes=FLOATS) for op in ("complex", "polar")),
    case("aten::angle", t(2, 3), dtypes=(*FLOATS, *COMPLEX, torch.int64, torch.bool)),
    case("aten::angle", special()),
    *(case(f"aten::{op}", x) for op in CONJUGATES for x in (z(2, 3), WIDE)),
    case("aten::conj_physical", t(2, 3)),
    # PyTorch's views with a flag are copies here.
    *(case("aten::_conj", x, reference=lambda x: x._conj().resolve_conj()) for x in (z(2, 3), WIDE)),
    case("aten::_neg_view", t(2, 3), reference=lambda x: x._neg_view().resolve_neg()),
    case("aten::isreal", t(2, 3), dtypes=ALL),
    case("aten::isreal", torch.tensor([1, 2j, 0])),
    refused("aten::view_as_real", t(2), saying="needs a complex tensor"),
    refused("aten::imag", t(2), saying="needs a complex tensor"),
    refused("aten::view_as_complex", t(2, 3), saying="last size of 2"),
    refused("aten::view_as_complex", t(2, 3)[:, :2], saying="do not pair"),
    refused("aten::complex", t(2), t(2, dtype=torch.float64), saying="two float32 or two float64"),
]
