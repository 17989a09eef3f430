import math

import torch

from tests.operators.harness import FLOATS, HALVES, NUMBERS, case, refused, t

REAL = FLOATS + HALVES
IMAGES = {1: t(2, 3, 23), 2: t(2, 3, 9, 21), 3: t(2, 2, 5, 6, 7)}
# Kernel, stride and padding.
WINDOWS = [(2, None, 0), (3, 2, 1), (3, 1, 1), (4, 3, 2)]
image = IMAGES[2]
odd = t(1, 2, 6, 12)
odd[0, 0, 1, 1], odd[0, 1, :3] = math.nan, -math.inf
pooled, indices = torch.nn.functional.max_pool2d(image, 2, return_indices=True)


def sliding(name, *extras):
    return [
        case(f"aten::{name.format(n)}", x, [k] * n, [s] * n if s else [], [p] * n, *extra)
        for n, x in IMAGES.items()
        for k, s, p in WINDOWS
        for extra in (tuple([e] * n if type(e) is int else e for e in extra) for extra in extras)
    ]


CASES = [
    *sliding("max_pool{}d", (), (1, True)),
    *sliding("max_pool{}d_with_indices", (1, True)),
    *sliding("avg_pool{}d", (True, True), (True, False)),
    *(
        case(f"aten::{op}", x, [2, 3], [1, 2], [1, 0], [3, 2], dtypes=NUMBERS + HALVES)
        for op in ("max_pool2d", "max_pool2d_with_indices")
        for x in (image, image[0], image[:0])
    ),
    *(case(f"aten::{op}", odd, [2]) for op in ("max_pool2d", "max_pool2d_with_indices", "avg_pool2d")),
    case("aten::max_pool2d", t(1, 2, 2, 2), [5], [1], [2]),
    case("aten::avg_pool2d", image, [3, 2], [2, 3], [1, 1], False, True, 5, dtypes=REAL),
    *(
        case(f"aten::adaptive_{kind}_pool{n}d", x, size[:n], dtypes=REAL)
        for kind in ("avg", "max")
        for n, x in IMAGES.items()
        for size in ([1, 1, 1], [4, 5, 9])
    ),
    case("aten::adaptive_avg_pool2d", image[0], [2, 30]),
    case("aten::_adaptive_avg_pool2d", image, [3, 4]),
    case("aten::_adaptive_avg_pool2d", image[:0], [3, 4]),
    case("aten::_adaptive_avg_pool3d", IMAGES[3], [3, 4, 2]),
    case("aten::max_unpool2d", pooled, indices, [9, 21], dtypes=REAL),
    case("aten::max_unpool3d", t(1, 1, 1, 1, 2), torch.tensor([[[[[5, 2]]]]]), [2, 2, 4], [2, 2, 2], [0, 0, 0]),
    refused("aten::max_pool2d", t(4, 4), [2], saying="3 or 4 dimensions"),
    refused("aten::max_pool2d", image, [0], saying="kernel_size cannot be 0"),
    refused("aten::max_pool2d", image, [2], [0], saying="stride cannot be 0"),
    refused("aten::max_pool2d", image, [2], [], [2], saying="more than half"),
    refused("aten::max_pool2d", image, [10], saying="overhangs"),
    refused("aten::avg_pool2d", image, [2], divisor_override=0, saying="divisor_override"),
    refused("aten::adaptive_avg_pool2d", t(1, 2, 0, 3), [1, 1], saying="pixels"),
    refused("aten::adaptive_avg_pool2d", image, [-1, 1], saying="output_size cannot be -1"),
    refused("aten::max_unpool2d", pooled, indices, [3, 3], saying="outside"),
    refused("aten::max_unpool2d", pooled, indices[0], [9, 21], saying="indices"),
    *(case(f"aten::avg_pool{rank}d", (IMAGES[rank] * 2**55).long(), [2], [1], [1]) for rank in (1, 2, 3)),
    case("aten::avg_pool2d", (image * 9).long(), [2], divisor_override=-1),
]
