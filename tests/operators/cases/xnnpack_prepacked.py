import torch

from tests.operators.harness import case, refused, t

ops = torch.ops.prepacked
LIMITS = [(None, None), (0, 6), (-0.5, None)]
LINEAR = (t(19, 21), t(19))
CONV = (t(6, 2, 3, 3), t(6), [2, 1], [1, 2], [1, 2], 2)
DEPTHWISE = (t(4, 1, 3, 3), None, [1, 1], [1, 1], [1, 1], 4)
TRANSPOSED = (t(4, 3, 3, 2), t(6), [2, 2], [1, 0], [1, 0], [1, 2], 2)
linear, conv = ops.linear_clamp_prepack(*LINEAR), ops.conv2d_clamp_prepack(*CONV)
image = t(2, 4, 9, 10)

CASES = [
    *(
        case("prepacked::linear_clamp_run", t(*shape), ops.linear_clamp_prepack(*LINEAR, *limits))
        for shape in ((21,), (3, 21), (2, 7, 21))
        for limits in LIMITS
    ),
    *(
        case("prepacked::conv2d_clamp_run", image, ops.conv2d_clamp_prepack(*layer, *limits))
        for layer in (CONV, DEPTHWISE)
        for limits in LIMITS
    ),
    *(
        case("prepacked::conv2d_transpose_clamp_run", image, ops.conv2d_transpose_clamp_prepack(*TRANSPOSED, *limits))
        for limits in LIMITS
    ),
    case("prepacked::linear_clamp_prepack", *LINEAR),
    case("prepacked::conv2d_clamp_prepack", *CONV, 0, 6),
    case("prepacked::conv2d_transpose_clamp_prepack", *TRANSPOSED),
    refused("prepacked::linear_clamp_run", t(3, 20), linear, saying="[3, 20] does not fit"),
    refused("prepacked::linear_clamp_run", t(3, 21).double(), linear, saying="float64"),
    refused("prepacked::linear_clamp_run", t(3, 21), conv, saying="LinearOpContext"),
    refused("prepacked::conv2d_clamp_run", image, None, saying="Conv2dOpContext"),
    refused("prepacked::conv2d_clamp_run", t(2, 5, 9, 10), conv, saying="4 channels"),
    refused("prepacked::conv2d_clamp_run", image[0], conv, saying="4 dimensions"),
    refused("prepacked::conv2d_transpose_clamp_run", image, conv, saying="TransposeConv2dOpContext"),
    refused("prepacked::linear_clamp_prepack", t(3), saying="2 dimensions"),
    refused("prepacked::linear_clamp_prepack", t(3, 4).double(), saying="float32"),
    refused("__torch__.torch.classes.xnnpack.LinearOpContext", None, (*LINEAR, None, None), saying="new object"),
]
