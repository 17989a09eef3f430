import torch

from tests.operators.harness import FLOATS, case, refused, t

GATES = {"lstm": 4, "gru": 3, "rnn_tanh": 1, "rnn_relu": 1}
WIDTH, HIDDEN = 5, 11


def weights(kind, width, biases=True, projection=0):
    gates = GATES[kind] * HIDDEN
    parts = [t(gates, width), t(gates, projection or HIDDEN)]
    parts += [t(gates), t(gates)] if biases else []
    parts += [t(projection, HIDDEN)] if projection else []
    return [part * 0.3 for part in parts]


def state(kind, *leading, projection=0):
    h = t(*leading, projection or HIDDEN)
    return [h, t(*leading, HIDDEN)] if kind == "lstm" else h


def stack(kind, batch, layers=1, directions=1, biases=True, projection=0):
    """The arguments from hx to bidirectional."""
    widths = [WIDTH] * directions + [directions * (projection or HIDDEN)] * (directions * (layers - 1))
    params = [part for width in widths for part in weights(kind, width, biases, projection)]
    hx = state(kind, layers * directions, batch, projection=projection)
    return hx, params, biases, layers, 0.0, False, directions == 2


sizes = torch.tensor([3, 3, 2, 1])
hx, params, *settings = stack("lstm", 2)

CASES = [
    *(case(f"aten::{k}.input", t(6, 2, WIDTH), *stack(k, 2), False, dtypes=FLOATS) for k in GATES),
    *(case(f"aten::{k}.input", t(10, 4, WIDTH), *stack(k, 10, 2, 2, biases=False), True) for k in GATES),
    *(case(f"aten::{k}.data", t(9, WIDTH), sizes, *stack(k, 3, 2, 2), dtypes=FLOATS) for k in GATES),
    *(case(f"aten::{k}_cell", t(3, WIDTH), state(k, 3), *weights(k, WIDTH), dtypes=FLOATS) for k in GATES),
    case("aten::gru_cell", t(3, WIDTH), state("gru", 3), *weights("gru", WIDTH, biases=False)),
    case("aten::lstm.input", t(4, 3, WIDTH), *stack("lstm", 3, 2, 2, projection=7), False, dtypes=FLOATS),
    case("aten::lstm.input", t(1, 2, WIDTH), hx, params, *settings, False, dtypes=[torch.bfloat16]),
    case("aten::lstm.input", t(4, 0, WIDTH), *stack("lstm", 0), False),
    refused("aten::lstm.input", t(6, 2, 4), hx, params, *settings, False, saying="w_ih must have shape [44, 4]"),
    refused("aten::lstm.input", t(6, 3, WIDTH), hx, params, *settings, False, saying="hx must have shape [1, 3, 11]"),
    refused("aten::lstm.input", t(6, WIDTH), hx, params, *settings, False, saying="3 dimensions"),
    refused("aten::lstm.input", t(6, 2, WIDTH), hx[:1], params, *settings, False, saying="two tensors"),
    refused("aten::lstm.input", t(6, 2, WIDTH), hx, params[:3], *settings, False, saying="3 parameters"),
    refused("aten::lstm.input", t(6, 2, WIDTH).double(), hx, params, *settings, False, saying="float64"),
    refused("aten::gru.data", t(8, WIDTH), sizes, *stack("gru", 3), saying="batch_sizes"),
    refused("aten::gru.data", t(9, WIDTH), sizes, *stack("gru", 2), saying="batch_sizes"),
    refused("aten::lstm_cell", t(2, WIDTH), [t(2, 7), t(2, HIDDEN)], *params, saying="differ in width"),
]
