import torch

from tests.operators.harness import case, dense_case, q, refused, t

OUT = (0.037, 101)
a, b = q(2, 5, 8, 9), q(2, 5, 8, 9, scale=0.011, zero_point=3)
signed = q(2, 5, 8, 9, dtype=torch.qint8)

CASES = [
    *(
        dense_case(f"quantized::{name}", *operands)
        for name in ("add", "add_relu", "mul", "mul_relu")
        for operands in (
            (a, b, *OUT),
            (q(999, scale=0.5), q(999, scale=0.25), 1.0, 100),  # Full of ties.
            (a, q(2, 5, 1, 1, scale=0.017), *OUT),
            (signed, q(2, 5, 8, 9, scale=0.013, dtype=torch.qint8), 0.037, -3),
        )
    ),
    case("quantized::matmul", q(2, 6, 9), q(2, 9, 5), 0.11, 128),
    *(
        case(f"quantized::{name}{relu}.Scalar", x, number)
        for name in ("add", "mul")
        for relu in ("", "_relu")
        for x in (a, signed)
        for number in (0.4, 7.0, -6.5, 0)
    ),
    *(
        case(f"quantized::{operator}", *operands)
        for name in ("add", "mul")
        for relu in ("", "_relu")
        for operator, operands in (
            (f"{name}{relu}.Scalar2", (3, a)),
            (f"{name}_scalar{relu}", (a, 3)),
        )
    ),
    *(case(f"quantized::{name}_scalar.Tensor", a, torch.tensor(1.5)) for name in ("add", "mul")),
    *(case(f"quantized::{name}", [a, b], 1, *OUT) for name in ("cat", "cat_relu")),
    case("quantized::cat", [q(2, 3), q(4, 3, scale=0.1)], 0, None, None),
    refused("quantized::add", a, signed, *OUT, saying="one quantized dtype"),
    refused("quantized::add", a, t(2, 5, 8, 9), *OUT, saying="not a float32 one"),
    refused("quantized::mul", a, q(4), *OUT, saying="do not broadcast"),
    refused("quantized::cat", [], 0, *OUT, saying="at least one"),
]
