import torch

from tests.operators.harness import FLOATS, HALVES, case, refused, t

# Input, weight, stride, padding, dilation and groups.
PLANAR = [
    ((2, 3, 9, 11), (7, 3, 3, 3), [1, 1], [1, 1], [1, 1], 1),
    ((1, 3, 37, 41), (8, 3, 7, 7), [2, 2], [3, 3], [1, 1], 1),
    ((1, 33, 19, 17), (13, 33, 3, 3), [1, 1], [0, 2], [1, 1], 1),
    ((1, 12, 7, 7), (13, 12, 3, 3), [1, 1], [1, 1], [1, 1], 1),
    ((1, 12, 20, 13), (7, 12, 2, 5), [1, 1], [3, 4], [2, 2], 1),
    ((1, 2, 150, 2), (5, 2, 3, 3), [1, 1], [0, 3], [1, 3], 1),
    ((2, 4, 10, 13), (6, 2, 2, 3), [3, 2], [2, 0], [2, 3], 2),
    ((2, 17, 5, 7), (9, 17, 1, 1), [1, 1], [0, 0], [1, 1], 1),
    ((1, 17, 1, 1), (19, 17, 1, 1), [1, 1], [0, 0], [1, 1], 1),
    ((1, 5, 6, 7), (4, 5, 1, 1), [2, 2], [1, 1], [1, 1], 1),
    ((2, 5, 7, 7), (5, 1, 3, 3), [1, 1], [1, 1], [1, 1], 5),
    ((1, 3, 23, 30), (6, 1, 5, 5), [2, 2], [2, 2], [1, 1], 3),
    ((1, 3, 9, 14), (3, 1, 2, 3), [3, 1], [4, 0], [2, 3], 3),
    ((1, 2, 20, 21), (2, 1, 13, 13), [1, 1], [6, 6], [1, 1], 2),
]
image, weight = t(1, 4, 6, 7), t(6, 4, 3, 2)
GENERAL = [(weight, t(6), [2, 1], [1, 0], [1, 2], False, [0, 0], 1), (t(4, 3, 3, 2), None, [2], [1], [1], True, [1], 2)]


def conv3d(*args):
    """PyTorch's backend chooses the result's layout, and its mobile builds have no oneDNN."""
    with torch.backends.mkldnn.flags(enabled=False):
        return torch.conv3d(*args)


VOLUMES = [
    (t(2, 4, 5, 6, 7), t(6, 2, 2, 3, 2), t(6), [2, 1, 2], [1, 1, 0], [1, 2, 1], 2),
    (t(1, 2, 4, 9, 10), t(2, 1, 3, 3, 3), None, [1], [1], [1], 2),
]

CASES = [
    *(case("aten::conv2d", t(*x), t(*w), t(w[0]), *rest, dtypes=FLOATS) for x, w, *rest in PLANAR),
    case("aten::conv2d", image, weight, dtypes=HALVES),
    case("aten::conv2d", image[0], weight),
    case("aten::conv2d", image[:0], weight),
    case("aten::conv1d", t(2, 4, 300), t(6, 2, 5), t(6), [2], [3], [2], 2, dtypes=FLOATS),
    case("aten::conv1d", t(1, 3, 600), t(5, 3, 7), None, [1], [3]),
    case("aten::conv1d", t(4, 50), t(4, 1, 9), None, [1], [4], [1], 4),
    *(case("aten::conv3d", *args, dtypes=FLOATS, reference=conv3d) for args in VOLUMES),
    *(case("aten::conv2d.padding", image, weight, None, [1, 1], mode, [2, 3]) for mode in ("same", "valid")),
    case("aten::conv2d.padding", image, t(4, 1, 2, 4), None, [1, 1], "same", [1, 1], 4),
    case("aten::conv1d.padding", t(1, 2, 9), t(3, 2, 4), t(3), [1], "same"),
    case("aten::conv3d.padding", t(1, 2, 3, 4, 5), t(3, 2, 2, 3, 1), None, [1], "same"),
    case("aten::_convolution_mode", image, weight, None, [1, 1], "same", [1, 1], 1),
    case("aten::conv_transpose1d", t(2, 4, 9), t(4, 3, 4), t(6), [3], [2], [1], 2, [2], dtypes=FLOATS),
    case("aten::conv_transpose2d.input", t(2, 5, 17, 19), t(5, 3, 4, 3), t(3), [2, 2], [1, 0], [1, 0], dtypes=FLOATS),
    case("aten::conv_transpose2d.input", image, t(4, 1, 2, 2), None, [1, 3], [0, 2], [1, 2], 4, [2, 1]),
    case("aten::conv_transpose2d.input", image, t(4, 2, 2, 2), dtypes=HALVES),
    case("aten::conv_transpose3d.input", t(1, 2, 3, 4, 5), t(2, 3, 2, 3, 2), t(3), [2, 1, 2], [0, 1, 1]),
    *(case("aten::convolution", image, *args, dtypes=FLOATS) for args in GENERAL),
    *(case("aten::_convolution", image, *args, False, False, True, True) for args in GENERAL),
    case("aten::_convolution.deprecated", image, *GENERAL[0], False, False, True),
    refused("aten::_convolution.deprecated", image[0], *GENERAL[0], False, False, True, saying="does not fit"),
    refused("aten::conv2d", t(1, 3, 6, 7), weight, saying="must have 4 channels, not shape [1, 3, 6, 7]"),
    refused("aten::conv2d", t(6, 7), weight, saying="3 or 4 dimensions"),
    refused("aten::conv2d", t(1, 4, 2, 7), weight, saying="overhangs"),
    refused("aten::conv2d", image, t(6, 4, 3), saying="weight"),
    refused("aten::conv2d", image, weight, t(5), saying="bias"),
    refused("aten::conv2d", image.double(), weight, saying="float64 and float32"),
    refused("aten::conv2d", image, weight, None, [0, 1], saying="stride cannot be 0"),
    refused("aten::conv2d", image, weight, None, [1, 1, 1], saying="1 or 2 items"),
    refused("aten::conv2d", image, weight, None, [1], [-1], saying="padding cannot be -1"),
    refused("aten::conv2d", image, weight, None, [1], [2**62], saying="padding"),
    refused("aten::conv2d", image, weight, None, [1], [2**31 - 1], saying="too large"),
    refused("aten::conv2d", image, weight, groups=0, saying="0 groups"),
    refused("aten::conv2d.padding", image, weight, None, [2, 2], "same", saying="stride of 1"),
    refused("aten::conv2d.padding", image, weight, None, [1, 1], "full", saying="full"),
    refused("aten::conv_transpose2d.input", image, t(4, 2, 2, 2), None, [1], [0], [1], saying="output_padding"),
    refused("aten::conv_transpose2d.input", image, t(4, 2, 2, 2), None, [1], [9], saying="no output"),
    *(
        case(f"aten::{op}", t(2, 4, 5, 6), t(4, 2, 3, 2), t(4), groups=2, dtypes=(torch.int64,))
        for op in ("conv2d", "conv_transpose2d.input")
    ),
]
