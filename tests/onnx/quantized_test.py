"""What ONNX Runtime's quantizer writes runs on integer kernels, and agrees with ONNX Runtime."""

import numpy as np
import onnx
import onnxruntime
import pytest
from onnxruntime import quantization
from onnxruntime.quantization import QuantFormat, QuantType

from tests.onnx.support import answers, assert_close, build, f, integers, operators, optimized, reference, save, session

CONVOLUTIONAL = build(
    """
    a = Conv<pads=[1, 1, 1, 1]>(x, W, B) b = Relu(a) c = Conv<group=8, pads=[1, 1, 1, 1]>(b, D, B) d = Add(b, c)
    e = Sigmoid(d) g = Mul(d, e) h = LeakyRelu(g) i = Concat<axis=1>(h, b) j = AveragePool<kernel_shape=[2, 2]>(i)
    k = GlobalAveragePool(j) l = Flatten(k) m = Gemm<transB=1>(l, V, B) y = MatMul(m, U) y2 = Softmax(m)""",
    x=f(2, 3, 8, 8),
    W=f(8, 3, 3, 3) / 5,
    B=f(8),
    D=f(8, 1, 3, 3) / 3,
    V=f(8, 16) / 4,
    U=f(8, 5),
)
RECURRENT = build(
    """
    a = LSTM<hidden_size=8, direction="bidirectional">(x, W, R, B) b = MatMul(a, U) y = Add(b, C)""",
    x=f(5, 2, 6),
    W=f(2, 32, 6) / 2,
    R=f(2, 32, 8) / 3,
    B=f(2, 64),
    U=f(8, 4),
    C=f(4),
)
FLOAT_LAYERS = {
    "aten::conv1d",
    "aten::conv2d",
    "aten::linear",
    "aten::matmul",
    "aten::lstm",
    "whittle::conv_clamp",
    "whittle::linear_clamp",
    "whittle::packed_conv",
    "whittle::packed_linear",
    "whittle::depthwise_conv",
}
# A difference in rounding moves a value by one of 255 steps, and a few may add up.
SHARE = 2e-2


class Calibration(quantization.CalibrationDataReader):
    def __init__(self, x):
        self.feeds = iter([{"x": x}])

    def get_next(self):
        return next(self.feeds, None)


def typed(model, path):
    return save(onnx.shape_inference.infer_shapes(model), path)


def assert_runs_on_integers(path, inputs):
    want = reference(path, inputs)
    assert_close(answers(path, inputs), want, SHARE)
    result = optimized(path)
    assert_close(answers(result, inputs), want, SHARE)
    assert not operators(result) & FLOAT_LAYERS


@pytest.mark.parametrize("form", [QuantFormat.QDQ, QuantFormat.QOperator])
@pytest.mark.parametrize("per_channel", [False, True])
def test_static(form, per_channel, tmp_path):
    model, inputs = CONVOLUTIONAL
    activations = QuantType.QInt8 if form == QuantFormat.QDQ and per_channel else QuantType.QUInt8
    quantization.quantize_static(
        typed(model, tmp_path / "float.onnx"),
        tmp_path / "int8.onnx",
        Calibration(*inputs),
        quant_format=form,
        per_channel=per_channel,
        activation_type=activations,
    )
    assert_runs_on_integers(tmp_path / "int8.onnx", inputs)


@pytest.mark.parametrize(
    ("example", "weights", "per_channel"),
    [
        (CONVOLUTIONAL, QuantType.QUInt8, False),
        (RECURRENT, QuantType.QInt8, True),
        (RECURRENT, QuantType.QUInt8, False),
    ],
)
def test_dynamic(example, weights, per_channel, tmp_path):
    model, inputs = example
    path = tmp_path / "int8.onnx"
    quantization.quantize_dynamic(
        typed(model, tmp_path / "float.onnx"), path, weight_type=weights, per_channel=per_channel
    )
    assert_runs_on_integers(path, inputs)
    session(path, onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED, optimized=tmp_path / "fused.onnx")
    assert_runs_on_integers(tmp_path / "fused.onnx", inputs)


def test_dynamic_with_a_bias_that_is_quantized_at_run_time(tmp_path):
    model, inputs = build(
        """
        q, s, z = DynamicQuantizeLinear(x) both = Mul(s, S) a = Div(B, both) b = Floor(a) bias = Cast<to=6>(b)
        c = ConvInteger(q, W, z, Z) d = Add(c, bias) e = Cast<to=1>(d) y = Mul(e, both)""",
        x=f(1, 4, 9),
        W=integers(np.uint8, 5, 4, 3),
        Z=np.uint8(120),
        S=0.01,
        B=f(1, 5, 1),
    )
    assert_runs_on_integers(save(model, tmp_path / "model.onnx"), inputs)
