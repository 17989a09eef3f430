import torch

from tests.operators.harness import FLOATS, case, of_contiguous, refused, t

offsets = torch.tensor([2, 2, 7], dtype=torch.int32)
# PyTorch wants rows of a multiple of 16 bytes.
GROUPED = {"reference": of_contiguous(torch.ops.aten._grouped_mm)}

CASES = [
    case("aten::_grouped_mm", t(7, 8), t(3, 8, 4), offsets, **GROUPED),
    case("aten::_grouped_mm", t(3, 2, 8), t(3, 8, 4), **GROUPED),
    refused("aten::_grouped_mm", t(6, 8), t(3, 8, 4), offsets, saying="item 2 is 7"),
    refused("aten::_grouped_mm", t(7, 8), t(8, 4), offsets, saying="[G, K, N]"),
    *(
        case(
            "aten::conv_tbc", t(5, 2, 3), t(3, 3, 4), t(4), pad, dtypes=FLOATS, reference=of_contiguous(torch.conv_tbc)
        )
        for pad in (0, 2)
    ),
    refused("aten::conv_tbc", t(5, 2, 3), t(3, 2, 4), t(4), saying="do not fit"),
]
