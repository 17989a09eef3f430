import torch

from tests.operators.harness import case, dense_case, fbgemm, q, q_channels, refused, t
from tests.operators.wire import Saved

ops = torch.ops.quantized
INPUTS, HIDDEN = 5, 7


def linear(gates, inputs, bias):
    shape = gates * HIDDEN, inputs
    return ops.linear_prepack(q_channels(*shape) if inputs == INPUTS else q(*shape, dtype=torch.qint8), bias)


def cell(gates, inputs=INPUTS):
    """The weights and then the biases."""
    biases = t(gates * HIDDEN), t(gates * HIDDEN)
    return linear(gates, inputs, biases[0]), linear(gates, HIDDEN, biases[1]), *biases


def integer_params(gates, inputs):
    return ops.make_quantized_cell_params_dynamic(*cell(gates, inputs), True)


@fbgemm()
def half_params(gates, inputs):
    layers = (ops.linear_prepack_fp16(t(gates * HIDDEN, width), t(gates * HIDDEN)) for width in (inputs, HIDDEN))
    return ops.make_quantized_cell_params_fp16(*layers)


def stack(gates, layers, directions, make=integer_params):
    """The arguments from hx to bidirectional, for a batch of 3."""
    hx = [t(layers * directions, 3, HIDDEN) for _ in range(2)]
    params = [make(gates, directions * HIDDEN if i else INPUTS) for i in range(layers) for _ in range(directions)]
    return hx if gates == 4 else hx[0], params, True, layers, 0.0, False, directions == 2


def layers_of(name, gates, **options):
    return [
        case(f"aten::{name}.input", t(4, 3, INPUTS), *stack(gates, 1, 1), False, **options),
        case(f"aten::{name}.input", t(3, 4, INPUTS), *stack(gates, 2, 2), True, **options),
        dense_case(f"aten::{name}.data", t(8, INPUTS), torch.tensor([3, 2, 2, 1]), *stack(gates, 2, 2), **options),
    ]


def oldest_layout():
    """A case whose parameters are plain int8 weights, beside their biases, column sums, scales and zero points."""
    w_ih, w_hh = (q(3 * HIDDEN, width, dtype=torch.qint8) for width in (INPUTS, HIDDEN))
    biases = t(3 * HIDDEN), t(3 * HIDDEN)
    tensors = [w_ih.int_repr(), w_hh.int_repr(), *biases, *(w.int_repr().sum(1) for w in (w_ih, w_hh))]
    state = "quantized", tensors, [w_ih.q_scale(), w_hh.q_scale()], [w_ih.q_zero_point(), w_hh.q_zero_point()], []
    params = ops.make_quantized_cell_params_dynamic(*map(ops.linear_prepack, (w_ih, w_hh), biases), *biases)

    def reference(x, hx, _, *rest):
        return torch.ops.aten.quantized_gru.input(x, hx, [params], *rest)

    saved = Saved("__torch__.torch.classes.rnn.CellParamsBase", state)
    return case(
        "aten::quantized_gru.input", t(4, 3, INPUTS), *stack(3, 1, 1, lambda *_: saved), False, reference=reference
    )


CASES = [
    oldest_layout(),
    *layers_of("quantized_lstm", 4, dtype=torch.qint8, use_dynamic=True),
    *layers_of("quantized_gru", 3),
    case("aten::quantized_lstm.input", t(4, 3, INPUTS), *stack(4, 2, 2, half_params), False, dtype=torch.float16),
    case("aten::quantized_gru.input", t(4, 3, INPUTS), *stack(3, 1, 2, half_params), False),
    case("quantized::quantized_lstm_cell_dynamic", t(3, INPUTS), [t(3, HIDDEN), t(3, HIDDEN)], *cell(4)),
    *(
        dense_case(f"quantized::quantized_{name}_cell_dynamic", t(3, INPUTS), t(3, HIDDEN), *cell(gates))
        for name, gates in (("gru", 3), ("rnn_tanh", 1), ("rnn_relu", 1))
    ),
    refused("aten::quantized_gru.input", t(4, 3, 6), *stack(3, 1, 1), False, saying="do not suit 6"),
    refused(
        "aten::quantized_gru.input", t(4, 2, INPUTS), *stack(3, 1, 1), False, saying="hx must have shape [1, 2, 7]"
    ),
    refused("aten::quantized_gru.input", t(4, 3, INPUTS), *stack(1, 1, 1), False, saying="do not suit"),
    refused("aten::quantized_gru.data", t(8, INPUTS), torch.tensor([3, 2, 3]), *stack(3, 1, 1), saying="batch_sizes"),
    refused("quantized::quantized_lstm_cell_dynamic", t(3, INPUTS), [t(3, HIDDEN)], *cell(4), saying="two tensors"),
]
