import torch

from tests.operators.harness import ALL, FLOATS, HALVES, case, refused, special, t

x = t(2, 3, 4, 5)
cpu = torch.device("cpu")
line = t(6)
FORMATS = (torch.contiguous_format, torch.channels_last, torch.preserve_format)

CASES = [
    *(case("aten::to.dtype", t(2, 9).abs() * 9, dtype, dtypes=ALL) for dtype in ALL),
    *(case("aten::to.dtype", special(), dtype) for dtype in (*FLOATS, *HALVES, torch.bool)),
    *(case("aten::to.dtype", x, torch.float32, False, copy, form) for copy in (False, True) for form in FORMATS),
    case("aten::to.dtype", t(0, 2), torch.int32),
    case("aten::to.device", x, cpu, torch.int32),
    case("aten::to.other", x, t(1, dtype=torch.float64)),
    case("aten::type_as", x, t(dtype=torch.int16), dtypes=ALL),
    *(case("aten::to.prim_Device", x, *args) for args in ((cpu,), (None, 7), (cpu, 6, False, True))),
    *(case("aten::to.prim_dtype", x, *args) for args in ((None,), (4,))),
    case("aten::to.prim_other", x),
    # PyTorch reads an absent dtype when only `copy` is given.
    case("aten::to.prim_other", x, False, True, reference=lambda y, *_: y.clone()),
    *(
        case(f"aten::{op}", x, dtype=dtype, layout=torch.strided, device=cpu)
        for op in ("to.dtype_layout", "_to_copy")
        for dtype in (None, torch.int64)
    ),
    *(
        case(f"aten::{op}", x, memory_format=form)
        for op in ("clone", "_to_copy", "to.dtype_layout")
        for form in FORMATS
    ),
    *(case("aten::contiguous", x, memory_format=form) for form in FORMATS[:2]),
    case("aten::contiguous", t(2, 3, 2, 2, 2), memory_format=torch.channels_last_3d),
    *(case(f"aten::{op}", y) for op in ("clone", "contiguous", "lift_fresh_copy") for y in (t(), t(3, 1).expand(3, 2))),
    *(case(f"aten::{op}", x, t(4, 1, dtype=torch.int32), dtypes=ALL) for op in ("copy", "copy_")),
    case("aten::copy_.Tensor", x, t(5)),
    case("aten::copy_", line[:3], line[3:]),
    case("aten::_assert_tensor_metadata", x, [2, 3, 4, 5], None, torch.float32, device=cpu, layout=torch.strided),
    refused("aten::_assert_tensor_metadata", x, None, None, torch.int64, saying="not exported for float32"),
    refused("aten::_assert_tensor_metadata", x, [2], saying="not exported"),
    refused("aten::to.dtype", x, 8, saying="ScalarType 8"),
    refused("aten::_to_copy", x, layout=1, saying="strided"),
    refused("aten::clone", t(2, 3), memory_format=torch.channels_last, saying="memory format"),
    refused("aten::copy_", t(3), t(2, 3), saying="cannot write"),
    refused("aten::copy_", t(1).expand(3), t(3), saying="share memory"),
    case("prims::convert_element_type", t(2, 3, 4, 5), torch.float64, dtypes=ALL),
    *(
        case(f"aten::_cast_{name}", t(2, 3).abs() * 9, dtypes=ALL)
        for name in ("Byte", "Char", "Short", "Int", "Long", "Half", "Float", "Double")
    ),
]
