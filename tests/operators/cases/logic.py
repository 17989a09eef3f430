import torch

from tests.operators.harness import ALL, INTEGERS, case, mixed, refused, special, t

KINDS = ("and", "or", "xor")
SHIFTS = ("bitwise_left_shift", "bitwise_right_shift")
bits = t(3, 8, dtype=torch.int32)
counts = torch.tensor([0, 1, 3, 7, 8, 31, 64, -1])

CASES = [
    case("aten::logical_not", special(), dtypes=ALL),
    *(case(f"aten::logical_{kind}", special().repeat(13, 1).T, special(), dtypes=ALL) for kind in KINDS),
    *mixed("aten::logical_and", torch.bool, torch.int64, torch.float32),
    *(case("aten::bitwise_not", t(2, 9, dtype=dtype)) for dtype in (*INTEGERS, torch.bool)),
    *(
        case(f"aten::{op}.Tensor", t(2, 9, dtype=dtype), t(9, dtype=dtype))
        for kind in KINDS
        for op in (f"bitwise_{kind}", f"__{kind}__")
        for dtype in (*INTEGERS, torch.bool)
    ),
    *(case(f"aten::{op}.Scalar", bits, 6) for kind in KINDS for op in (f"bitwise_{kind}", f"__{kind}__")),
    *(case(f"aten::bitwise_{kind}.Scalar_Tensor", 5, bits > 0) for kind in KINDS),
    *(case(f"aten::{op}.Tensor", bits.to(dtype), counts.to(dtype)) for op in SHIFTS for dtype in INTEGERS),
    *(case(f"aten::{op}.Tensor_Scalar", bits, 2) for op in SHIFTS),
    *(case(f"aten::{op}.Scalar_Tensor", 100, counts) for op in SHIFTS),
    *(case(f"aten::__{side}shift__.Tensor", bits, counts.int()) for side in "lr"),
    *(case(f"aten::__{side}shift__.Scalar", bits, 3) for side in "lr"),
    refused("aten::bitwise_and.Tensor", t(2), t(2), saying="float32"),
]
