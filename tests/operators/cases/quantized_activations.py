import torch

from tests.operators.harness import Rounded, case, dense_case, q, refused, t

OUT = (0.0173, 61)
# PyTorch folds the scales into its formulas, which moves a value that is within a float32 ulp of a tie.
NEAR_TIES = Rounded(0.01)
image, signed = q(2, 6, 8, 9), q(2, 6, 8, 9, dtype=torch.qint8)
STATISTICS = (t(6), t(6), t(6), t(6).abs() + 0.5, 1e-5)

CASES = [
    *(
        case(f"quantized::{name}", x, *args, values=NEAR_TIES)
        for x in (image, signed)
        for name, *args in (
            ("hardswish", *OUT),
            ("sigmoid", 1 / 256, 0),
            ("elu", *OUT, 1.3),
            ("celu", *OUT, 0.7),
            ("leaky_relu", 0.1, False, *OUT),
            ("softmax", 1, 0.003, 2),
            ("layer_norm", [8, 9], t(8, 9), t(8, 9), 1e-5, *OUT),
            ("group_norm", 2, t(6), t(6), 1e-5, *OUT),
            ("instance_norm", t(6), t(6), 1e-5, *OUT),
            ("instance_norm", None, None, 1e-5, *OUT),
        )
    ),
    case("quantized::softmax", q(7, 40), 1, 1 / 256, 0, values=NEAR_TIES),
    case("quantized::prelu", image, q(6), *OUT, values=NEAR_TIES),
    case("quantized::relu6", q(50, scale=0.1, zero_point=3).clone(), False),
    case(
        "quantized::relu6",
        torch.quantize_per_tensor(t(5, 9) * 5, 0.1, 99, torch.quint8),
        True,
        reference=torch.ops.quantized.relu6,
    ),
    case("quantized::clamp", image[0], -0.3, 1.1),
    case("quantized::threshold", image, 0.3, -1.1),
    *(
        dense_case(f"quantized::batch_norm{kind}{relu}", q(*shape), *STATISTICS, *OUT, values=NEAR_TIES)
        for kind, shape in (
            ("", (2, 6, 8, 9)),
            ("1d", (9, 6)),
            ("1d", (2, 6, 9)),
            ("2d", (2, 6, 8, 9)),
            ("3d", (2, 6, 3, 4, 5)),
        )
        for relu in ("", "_relu")
    ),
    dense_case("aten::quantized_batch_norm", image, *STATISTICS, *OUT, values=NEAR_TIES),
    refused("quantized::hardswish", t(3), *OUT, saying="not a float32 one"),
    refused("quantized::batch_norm2d", q(2, 5, 3, 3), *STATISTICS, *OUT, saying="5"),
    refused("quantized::layer_norm", image, [9], q(9), None, 1e-5, *OUT, saying="float32, not quantized"),
]
