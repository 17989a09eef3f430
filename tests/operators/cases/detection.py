import math

import torch
import torchvision  # noqa: F401 (it registers the operators)

from tests.operators.harness import FLOATS, case, refused, t


def boxes(count):
    corners = t(count, 2) * 2 + 4
    return torch.cat([corners, corners + t(count, 2).abs() * 6], dim=1)


IMAGES = t(2, 3, 9, 11)
REGIONS = torch.cat([(t(8, 1) > 0).float(), boxes(8)], dim=1)
EDGE_REGIONS = torch.tensor([[1.0, -9, -9, 30, 30], [0, 3, 3, 3, 3], [0, 50, 50, 60, 60]])
DEFORMED = t(2, 6, 7, 6), t(4, 3, 3, 2), t(2, 36, 4, 4) * 2, t(2, 18, 4, 4), t(4)

CASES = [
    *(case("torchvision::nms", boxes(n), t(n), overlap, dtypes=FLOATS) for n in (0, 1, 60) for overlap in (0.1, 0.5)),
    case("torchvision::nms", boxes(30), t(30).round(), 0.2),
    case("torchvision::nms", boxes(4), torch.tensor([0.5, math.nan, 0.9, math.nan]), 0.9),
    *(
        case("torchvision::roi_align", IMAGES, regions, 0.8, 2, 3, samples, aligned, dtypes=FLOATS)
        for regions in (REGIONS, EDGE_REGIONS, REGIONS[:0])
        for samples in (-1, 2)
        for aligned in (False, True)
    ),
    refused("torchvision::nms", boxes(3), t(4), 0.5, saying="[3, 4] and [4]"),
    refused("torchvision::roi_align", IMAGES, boxes(2), 1.0, 2, 2, 2, False, saying="[K, 5]"),
    refused("torchvision::roi_align", IMAGES[:1], EDGE_REGIONS, 1.0, 2, 2, 2, False, saying="batch index"),
    refused("torchvision::roi_align", IMAGES, EDGE_REGIONS, 1e20, 2, 2, -1, False, saying="too large"),
    refused("torchvision::roi_align", IMAGES, EDGE_REGIONS, 1.0, -2, 2, 2, False),
    *(case("torchvision::roi_pool", IMAGES, regions, 0.8, 2, 3, dtypes=FLOATS) for regions in (REGIONS, EDGE_REGIONS)),
    refused("torchvision::roi_pool", IMAGES, EDGE_REGIONS, 1e20, 2, 2, saying="too large"),
    *(
        case("torchvision::deform_conv2d", *DEFORMED, 2, 1, 1, 0, 1, 2, 2, 3, masks, dtypes=FLOATS)
        for masks in (False, True)
    ),
    refused("torchvision::deform_conv2d", *DEFORMED, 1, 1, 1, 0, 1, 2, 2, 3, False, saying="offset must have shape"),
    refused("torchvision::deform_conv2d", *DEFORMED, 0, 1, 1, 0, 1, 2, 2, 3, False, saying="stride"),
    *(
        case(f"torchvision::{op}", t(2, 12, 9, 11), regions, 0.8, 2, 3, *samples, dtypes=FLOATS)
        for op, samples in (("ps_roi_align", [-1]), ("ps_roi_align", [2]), ("ps_roi_pool", []))
        for regions in (REGIONS, EDGE_REGIONS, REGIONS[:0])
    ),
    refused("torchvision::ps_roi_pool", IMAGES, REGIONS, 1.0, 2, 2, saying="3 channels"),
    refused("torchvision::ps_roi_pool", IMAGES, EDGE_REGIONS, 1e20, 1, 3, saying="too large"),
    refused("torchvision::ps_roi_align", IMAGES[:1], EDGE_REGIONS, 1.0, 1, 3, 2, saying="batch index"),
]
