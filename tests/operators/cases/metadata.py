import torch

from tests.operators.harness import ALL, case, refused, t

CPU = torch.device("cpu")
SHAPE_QUERIES = [
    *("size", "sym_size", "stride", "sym_stride", "numel", "sym_numel", "storage_offset", "sym_storage_offset"),
    *("is_contiguous", "sym_is_contiguous"),
]
DTYPE_QUERIES = ["aten::element_size", "prim::itemsize", "prim::nbytes", "aten::is_floating_point", "aten::is_signed"]
FIXED = [
    *(f"aten::{op}" for op in ("is_leaf", "is_complex", "is_conj", "is_neg", "get_device")),
    *(f"prim::is_{what}" for what in ("cpu", "nested", "quantized", "sparse", "sparse_csr", "mkldnn", "meta")),
    *(f"prim::{op}" for op in ("is_mps", "is_vulkan", "is_xla", "is_xpu", "requires_grad", "layout", "data")),
]
MODES = ["is_scripting", "is_grad_enabled", "is_autocast_enabled", "is_autocast_cpu_enabled", "_get_tracing_state"]
FORMATS = [torch.contiguous_format, torch.channels_last, torch.channels_last_3d]

CASES = [
    *(case(f"aten::{op}", x) for op in SHAPE_QUERIES for x in (t(), t(0, 3), t(3, 4, 5)[1:, 2])),
    *(case(f"aten::{op}.int", t(2, 3, 4), d) for op in ("size", "sym_size", "stride", "sym_stride") for d in (0, -1)),
    case("aten::len.Tensor", t(4, 2)),
    *(case(op, t(2, 3), dtypes=ALL) for op in DTYPE_QUERIES),
    *(case(op, t(2, 3)) for op in FIXED),
    *(case(f"aten::{op}") for op in MODES),
    *(case("aten::is_contiguous.memory_format", t(*range(2, n)), f) for n in (4, 5, 6, 7) for f in FORMATS),
    *(case("aten::is_same_size", t(2, 3), other) for other in (t(2, 3), t(3))),
    case("aten::_infer_size", [2, 1, 4], [3, 1]),
    case("aten::promote_types", torch.uint8, torch.int8),
    case("aten::result_type.Tensor", t(2), t(dtype=torch.int64), dtypes=ALL),
    case("aten::result_type.Scalar", t(2), 0.5, dtypes=ALL),
    case("aten::result_type.Scalar_Tensor", 1, t(2), dtypes=ALL),
    case("aten::result_type.Scalar_Scalar", 1, True),
    case("aten::has_torch_function", t(2), reference=torch.overrides.has_torch_function_variadic),
    case("aten::set_grad_enabled", False),
    *(case(f"aten::{op}.device", CPU, CPU) for op in ("eq", "ne")),
    *(case(f"prim::{op}", CPU) for op in ("type", "index")),
    case("aten::device", "cpu"),
    case("aten::device.with_index", "cpu", 0, reference=lambda name, index: torch.device(name)),
    refused("aten::device", "cuda:0", saying="only the CPU"),
    refused("aten::size.int", t(2, 3), 2, saying="out of range"),
    refused("aten::size.int", t(), 0, saying="no dimensions"),
    refused("aten::len.Tensor", t(), saying="no dimensions"),
    refused("aten::is_contiguous.memory_format", t(2), 9, saying="memory format"),
    refused("aten::_infer_size", [2], [3], saying="broadcast"),
]
