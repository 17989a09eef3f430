import math

import torch

from tests.operators.harness import FLOATS, case, refused, t

IMAGE, GRID = t(2, 3, 5, 6), t(2, 4, 7, 2) * 1.5
VOLUME, VOLUME_GRID = t(2, 2, 3, 4, 5), t(2, 2, 3, 4, 3)
SETTINGS = [(padding, align) for padding in range(3) for align in (False, True)]
FAR_GRID = torch.tensor([[[[1e30, 0.0], [0.0, -1e30], [1.0, -1.0]]]])

CASES = [
    *(case("aten::grid_sampler", IMAGE, GRID, mode, *rest, dtypes=FLOATS) for mode in range(3) for rest in SETTINGS),
    *(case("aten::grid_sampler_3d", VOLUME, VOLUME_GRID, mode, *rest) for mode in range(2) for rest in SETTINGS),
    *(case("aten::grid_sampler_2d", t(2, 1, 1, 1), GRID, 0, *rest) for rest in SETTINGS),
    *(case("aten::grid_sampler_2d", IMAGE[:1], FAR_GRID, 0, padding, True) for padding in (0, 1)),
    case("aten::grid_sampler_2d", IMAGE[:1], FAR_GRID * math.nan, 2, 2, False, values=False),
    case("aten::grid_sampler", IMAGE[:0], GRID[:0], 0, 0, False),
    *(
        case("aten::affine_grid_generator", t(2, len(size) - 2, len(size) - 1), size, align, dtypes=FLOATS)
        for size in ([2, 3, 4, 5], [2, 1, 1, 3], [2, 1, 2, 3, 4])
        for align in (False, True)
    ),
    refused("aten::grid_sampler", IMAGE, VOLUME_GRID, 0, 0, False, saying="does not fit"),
    refused("aten::grid_sampler", t(2, 3, 0, 6), GRID, 0, 0, False, saying="cannot sample"),
    refused("aten::grid_sampler", VOLUME, VOLUME_GRID, 2, 0, False, saying="mode 2"),
    refused("aten::affine_grid_generator", t(1, 2, 3), [2, 1, 4, 4], False, saying="do not fit"),
]
