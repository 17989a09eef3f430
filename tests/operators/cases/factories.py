import torch

from tests.operators.harness import ALL, case, refused, t

x = t(2, 3, 4, 5)
OPTIONS = ({}, {"dtype": torch.int16}, {"memory_format": torch.channels_last})

CASES = [
    *(case(f"aten::{op}", shape) for op in ("zeros", "ones") for shape in ([], [2, 0], [2, 3])),
    *(case("aten::ones", [3], dtype=dtype, device=torch.device("cpu")) for dtype in ALL),
    *(case("aten::empty.memory_format", [2, 3, 4, 5], values=False, **options) for options in OPTIONS),
    case("aten::empty_strided", [2, 3], [1, 4], values=False),
    case("aten::empty_permuted", [2, 3, 4], [1, 2, 0], dtype=torch.int8, values=False),
    *(case("aten::full", [2], n, dtype=dtype) for n in (True, 3, -2.5) for dtype in (None, torch.int8, torch.float16)),
    *(case("aten::scalar_tensor", n, dtype=dtype) for n in (True, 3, -2.5) for dtype in (None, torch.int64)),
    *(case("aten::eye", n) for n in (0, 3)),
    case("aten::eye.m", 2, 4, dtype=torch.bool),
    *(
        case(f"aten::{op}_like", x, values=op != "empty", **options)
        for op in ("empty", "zeros", "ones")
        for options in OPTIONS
    ),
    case("aten::full_like", x, 2.5, dtypes=ALL),
    *(
        case(f"aten::new_{op}", x > 0, [3], values=op != "empty", **options)
        for op in ("empty", "zeros", "ones")
        for options in OPTIONS[:2]
    ),
    case("aten::new_empty_strided", x, [2, 3], [1, 2], values=False),
    case("aten::new_full", x, [2], 7, dtypes=ALL),
    *(case(f"aten::{op}.Scalar", x, 1.5, dtypes=ALL) for op in ("fill", "fill_")),
    *(case(f"aten::{op}.Tensor", x, torch.tensor(3), dtypes=ALL) for op in ("fill", "fill_")),
    *(case(f"aten::{op}", x, dtypes=ALL) for op in ("zero", "zero_")),
    case("aten::zero_", t(1).expand(3)),
    case("aten::copy_.int", x, 3),
    case("aten::copy_.float", x, 0.5),
    *(case("aten::resize_", t(2, 6), shape) for shape in ([2, 6], [3, 2], [])),
    case("aten::resize_", t(3), [2, 3, 4, 5], memory_format=torch.channels_last, values=False),
    case("aten::resize_as_", t(8), t(2, 3)),
    refused("aten::zeros", [2, -1], saying="negative"),
    refused("aten::zeros", [2**40, 2**40], saying="too large"),
    refused("aten::eye", -1, saying="negative"),
    refused("aten::full", [2], 300, dtype=torch.uint8, saying="overflow"),
    refused("aten::empty_permuted", [2, 3], [0, 0], saying="repeated"),
    refused("aten::fill_.Tensor", x, t(5), saying="0-d"),
    refused("aten::resize_", t(3), [-2, -2], saying="negative"),
    *(case(f"aten::{op}.out", [2, 3], out=out, dtypes=ALL) for op in ("zeros", "ones") for out in (t(2, 3), t(0))),
    case("aten::full.out", [2], 1.5, out=t(2)),
]
