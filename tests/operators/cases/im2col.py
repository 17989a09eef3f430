import torch

from tests.operators.harness import FLOATS, HALVES, case, refused, t

# Kernel, dilation, padding and stride.
WINDOWS = [([2, 3], [1, 1], [0, 0], [1, 1]), ([2, 2], [2, 1], [1, 2], [2, 3]), ([1, 1], [1, 1], [0, 0], [1, 1])]
IMAGES = [t(2, 3, 5, 4), t(2, 5, 4), t(0, 2, 5, 4)]
plain = WINDOWS[0]


def columns(image, window):
    return t(*torch.ops.aten.im2col(image, *window).shape)


CASES = [
    *(case("aten::im2col", image, *window) for image in IMAGES for window in WINDOWS),
    *(
        case("aten::col2im", columns(image, window), [5, 4], *window, dtypes=FLOATS + HALVES)
        for image in IMAGES
        for window in WINDOWS
    ),
    refused("aten::im2col", t(5, 4), *plain, saying="3 or 4 dimensions"),
    refused("aten::im2col", t(1, 5, 2), *plain, saying="does not fit"),
    refused("aten::im2col", t(1, 5, 4), *plain[:3], [0, 1], saying="argument 5"),
    refused("aten::col2im", t(6, 7), [5, 4], *plain, saying="does not hold"),
    refused("aten::col2im", t(6, 8), [5, 4], [0, 1], *plain[1:], saying="argument 3"),
]
