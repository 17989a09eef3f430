import torch

from tests.operators.harness import GENERATOR, HALVES, case, dense_case, refused, t


def integers(*shape, dtype=torch.int8):
    return torch.randint(256, shape, generator=GENERATOR).to(dtype)


def dequantize_groups(stored, zero_points, scales, bits):
    if bits == 4:
        stored = torch.stack([stored << 4 >> 4, stored >> 4], -1).flatten(-2)
    groups = stored.unflatten(-1, (scales.size(-1), stored.size(-1) // scales.size(-1))).float()
    if zero_points is not None:
        groups = groups - zero_points[..., None]
    return (groups * scales[..., None]).flatten(-2).to(scales.dtype).contiguous()


GROUPS, INT8_MM, INT_MM = "whittle::dequantize_groups", "aten::_weight_int8pack_mm", "aten::_int_mm"

CASES = [
    *(
        case(
            GROUPS, integers(*rows, 54), zero_points, t(*rows, count), bits, dtypes=HALVES, reference=dequantize_groups
        )
        for rows, count in (((5,), 1), ((2, 3), 3), ((), 54), ((0,), 2))
        for zero_points in (None, integers(*rows, count))
        for bits in (4, 8)
    ),
    refused(GROUPS, integers(2, 8), None, t(2, 3), 8, saying="do not fit"),
    refused(GROUPS, integers(2, 8), None, t(2, 0), 8, saying="do not fit"),
    refused(GROUPS, integers(2, 8), None, t(2), 8, saying="do not fit"),
    refused(GROUPS, integers(2, 8), integers(2, 1), t(2, 2), 8, saying="zero points"),
    refused(GROUPS, integers(), None, t(), 8, saying="dimension"),
    refused(GROUPS, integers(2, 8), None, t(2, 2), 0, saying="4 or 8"),
    refused(GROUPS, t(2, 8), None, t(2, 2), 8, saying="int8"),
    refused(GROUPS, integers(2, 8), None, t(2, 2).double(), 8, saying="float32"),
    dense_case(INT8_MM, t(3, 32), integers(5, 32), t(5), dtypes=HALVES),
    dense_case(INT8_MM, t(1, 64), integers(16, 64), t(16)),
    refused(INT8_MM, t(3, 32), integers(5, 16), t(5), saying="does not fit"),
    refused(INT8_MM, t(3, 32), integers(5, 32), t(4), saying="do not fit"),
    refused(INT8_MM, t(32), integers(5, 32), t(5), saying="matrix"),
    dense_case(INT_MM, integers(3, 70), integers(70, 5)),
    dense_case(INT_MM, integers(1, 1), integers(1, 1)),
    dense_case(INT_MM, integers(2, 0), integers(0, 3)),
    # PyTorch 2.9 takes no uint8.
    case(INT_MM, integers(4, 33, dtype=torch.uint8), integers(33, 6), reference=lambda a, b: a.int() @ b.int()),
    refused(INT_MM, integers(3, 4), integers(5, 3), saying="cannot be multiplied"),
    refused(INT_MM, t(3, 4), integers(4, 3), saying="int8"),
]
