import torch

from tests.operators.harness import ALL, FLOATS, HALVES, case, refused, special, t

PLAIN = "relu hardsigmoid hardswish silu mish gelu elu selu celu leaky_relu rrelu softplus hardshrink softshrink"
DROPOUTS = ("dropout", "feature_dropout", "alpha_dropout", "feature_alpha_dropout", "native_dropout")
x = t(2, 3, 4, 6) * 3

CASES = [
    *(case(f"aten::{op}", x, dtypes=FLOATS + HALVES) for op in [*PLAIN.split(), "log_sigmoid", "glu"]),
    *(case(f"aten::{op}", special()) for op in [*PLAIN.split(), "log_sigmoid"] if op != "gelu"),
    # In float32, PyTorch leaves gelu to oneDNN, which turns infinity into NaN.
    case("aten::gelu", special().double()),
    case("aten::gelu", special()[2:]),
    *(case("aten::relu", t(*shape), dtypes=ALL) for shape in ((), (0, 2), (70,))),
    *(case("aten::gelu", y, approximate="tanh", dtypes=FLOATS) for y in (x, special())),
    case("aten::_add_relu.Tensor", x, t(6), alpha=2, dtypes=(*FLOATS, torch.int8, torch.int64)),
    case("aten::_add_relu.Scalar", x, 0.5),
    case("aten::elu", x, 0.5, 2, 1.5),
    *(case("aten::celu", x, alpha) for alpha in (2.0, -2.0)),
    case("aten::leaky_relu", x, -2),
    *(case("aten::prelu", x, weight, dtypes=FLOATS + HALVES) for weight in (t(3), t(1), t())),
    *(case("aten::prelu", y, t(1)) for y in (t(), t(4))),
    case("aten::_prelu_kernel", x, t(3, 1, 1)),
    case("aten::_prelu_kernel", t(3), t(2, 3)),
    case("aten::softplus", x, 2, 3),
    *(case("aten::threshold", y, 1, 7, dtypes=ALL) for y in (x, special())),
    *(case(f"aten::{op}", x, 2) for op in ("hardshrink", "softshrink")),
    case("aten::glu", x, 0),
    *(case(f"aten::{op}", x, 0.5, False, dtypes=(torch.int64,)) for op in DROPOUTS),
    case("aten::dropout", x, 0.0, True),
    *(refused(f"aten::{op}", x, 0.5, True, saying="model.eval()") for op in DROPOUTS),
    refused("aten::rrelu", x, training=True, saying="model.eval()"),
    refused("aten::dropout", x, 1.5, False, saying="probability"),
    refused("aten::gelu", x, approximate="fast", saying="none or tanh"),
    refused("aten::celu", x, 0, saying="alpha"),
    refused("aten::softshrink", x, -1, saying="negative"),
    refused("aten::prelu", x, t(4), saying="channels"),
    refused("aten::glu", x, 1, saying="halve"),
    refused("aten::glu", t(), saying="halve"),
    refused("aten::silu", t(2, dtype=torch.int64), saying="int64"),
    case("aten::rrelu_with_noise_functional", t(3, 4), t(3, 4)),
]
