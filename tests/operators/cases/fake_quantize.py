import torch

from tests.operators.harness import HALVES, case, refused, t

RANGES = (0, 255), (-128, 127), (-8, 7), (-40000, 40000)
SCALE, SCALES = torch.tensor([0.013]), torch.tensor([0.01, 0.25, 0.07])
ZERO, ZEROS = torch.tensor([3], dtype=torch.int32), torch.tensor([3, 0, 7], dtype=torch.int32)
TIES = torch.arange(-21, 21).view(14, 3) * 0.125

CASES = [
    *(
        case(f"aten::fake_quantize_per_tensor_affine{suffix}", x, scale, 3, *bounds, dtypes=(torch.float64, *HALVES))
        for suffix in ("", "_cachemask")
        for x, scale in ((t(2, 3, 4, 5), 0.013), (TIES, 0.25))
        for bounds in RANGES
    ),
    case("aten::fake_quantize_per_tensor_affine.tensor_qparams", t(4, 9), SCALE, ZERO, 0, 255),
    *(
        case("aten::_fake_quantize_per_tensor_affine_cachemask_tensor_qparams", t(4, 9), SCALE, ZERO, on, 0, 255)
        for on in (torch.tensor([0]), torch.tensor([1]))
    ),
    *(
        case("aten::_fake_quantize_learnable_per_tensor_affine", t(4, 9), SCALE, torch.tensor([zero]), -128, 127)
        for zero in (2.6, 300.0)
    ),
    *(
        case(f"aten::fake_quantize_per_channel_affine{suffix}", x, SCALES, zeros, 1, *bounds)
        for suffix in ("", "_cachemask")
        for x, zeros in ((t(2, 3, 4, 5), ZEROS), (TIES, ZEROS), (t(2, 3, 9), ZEROS + 0.3))
        for bounds in RANGES[:2]
    ),
    case("aten::_fake_quantize_learnable_per_channel_affine", t(3, 9), SCALES, ZEROS + 0.6, 0, -128, 127),
    refused("aten::fake_quantize_per_tensor_affine", t(3), 0.1, 300, 0, 255, saying="out of range"),
    refused("aten::fake_quantize_per_tensor_affine", t(3, dtype=torch.int32), 0.1, 0, 0, 255, saying="floating"),
    refused("aten::fake_quantize_per_channel_affine", t(2, 4), SCALES, ZEROS, 1, 0, 255, saying="expected 4 scales"),
]
