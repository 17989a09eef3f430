"""Each case against ONNX Runtime: with fixed sizes as it is, and with symbolic ones after the optimizer."""

import numpy as np
import pytest

from tests.onnx.cases import CASES
from tests.onnx.support import answers, assert_close, build, f, operators, optimized, reference, save, whittle


@pytest.mark.parametrize("name", CASES)
def test_agrees_with_onnx_runtime(name, tmp_path):
    text, values = CASES[name]
    model, inputs = build(text, **values)
    fixed = save(model, tmp_path / "fixed.onnx")
    want = reference(fixed, inputs)
    assert_close(answers(fixed, inputs), want)
    symbolic = save(build(text, symbolic=True, **values)[0], tmp_path / "symbolic.onnx")
    assert_close(answers(optimized(symbolic), inputs), want)


HEADS = "s = Shape(x) n = Gather(s, Z) c = Concat<axis=0>(n, R) r = Reshape(x, c) y = Relu(r)"


@pytest.mark.parametrize("symbolic", [False, True])
def test_shape_arithmetic_makes_no_tensors(symbolic, tmp_path):
    path = save(build(HEADS, symbolic=symbolic, x=f(3, 4, 2), Z=[0], R=[2, -1])[0], tmp_path / "model.onnx")
    assert operators(path) - {"aten::size", "aten::eq"} == {"aten::reshape", "aten::relu"}
    whittle("compile", path, "--model_name=net", "--model_version=1", "--input_dims=3,4,2", "--output_llvm=")


def test_long_transform_is_exact(tmp_path):
    """ONNX Runtime is no reference here: it is off by about 1e-3."""
    model, (x,) = build("y = DFT<onesided=1>(x)", x=f(1, 30000, 1))
    want = np.fft.rfft(x.astype(np.float64), axis=1)
    parts = np.concatenate([want.real, want.imag], -1).astype(np.float32)
    assert_close(answers(save(model, tmp_path / "model.onnx"), [x]), [parts])


def test_random_numbers_have_their_distribution(tmp_path):
    text = "y = RandomNormalLike<mean=5.0, scale=2.0>(x) y2 = RandomUniform<low=1.0, high=3.0, shape=[4000]>()"
    model, inputs = build(text, x=f(4000))
    normal, uniform = answers(optimized(save(model, tmp_path / "model.onnx")), inputs)
    assert (normal.mean(), normal.std()) == pytest.approx((5, 2), abs=0.3)
    assert (uniform.min(), uniform.mean(), uniform.max()) == pytest.approx((1, 2, 3), abs=0.1)
