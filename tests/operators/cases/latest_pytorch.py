"""Operators that PyTorch 2.9 lacks. latest_operators_test runs these."""

import torch
import torchvision  # noqa: F401 (it registers the operators)

from tests.operators.harness import FLOATS, case, refused, t


def rotated_boxes(count):
    return torch.cat([t(count, 2) * 2, t(count, 2).abs() * 4 + 1, t(count, 1) * 90], dim=1)


image, pixels = t(2, 3, 9, 14), (t(2, 3, 9, 14) * 99).abs().clamp(max=255).byte()
SIZES = ([4, 5], [20, 31], [9, 6], [3, 17])
square = t(2, 4, 4) + 4 * torch.eye(4)
corners = (t(30, 2).abs() * 20).byte()
boxes = torch.cat([corners, corners + (t(30, 2).abs() * 30).byte() + 1], dim=1)
regions = torch.tensor([[3, 4, 5, 40, 31], [3, 10, 3, 23, 50]], dtype=torch.uint8)
ALIGNMENT = 0.1, 90, 0.31, 3, 0.9, 2, 3, 2, True
ALIKE = torch.tensor([[0.0, 0, 4, 2, 0], [0, 0, 2, 4, 90], [0, 0, 0, 2, 30], [9, 9, 1, 1, 45], [0, 0, 1, 1, 10]])

CASES = [
    *(case("aten::_upsample_lanczos2d_aa", x, size, False, dtypes=FLOATS) for x in (image, pixels) for size in SIZES),
    case("aten::_upsample_lanczos2d_aa.vec", image, None, False, [0.4, 1.7]),
    *(case("aten::_upsample_inter_area2d", x, size, dtypes=FLOATS) for x in (image, pixels) for size in SIZES),
    *(case("aten::_upsample_inter_area2d.vec", image, None, by) for by in ([0.4, 0.7], [1.05, 0.5], [0.4, 1.7])),
    refused("aten::_upsample_inter_area2d", image.long(), [3, 2], saying="int64"),
    *(case("aten::linalg_polar", m, dtypes=FLOATS) for m in (square, t(5, 3))),
    refused("aten::linalg_polar", t(3, 5), saying="more columns"),
    case("aten::linalg_matrix_sqrth", square @ square.mT, dtypes=FLOATS),
    *(case("torchvision::box_iou_rotated", rotated_boxes(n), rotated_boxes(7), dtypes=FLOATS) for n in (0, 9)),
    case("torchvision::box_iou_rotated", ALIKE, ALIKE),
    refused("torchvision::box_iou_rotated", t(2, 4), t(2, 5), saying="[N, 5]"),
    case("torchvision::qnms", boxes, torch.arange(30, dtype=torch.uint8).roll(7), 0.3),
    case("torchvision::qroi_align", pixels[:1], regions, *ALIGNMENT),
    refused("torchvision::qroi_align", pixels, regions, *ALIGNMENT, saying="one image"),
]
