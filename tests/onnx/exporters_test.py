"""What PyTorch's two exporters write, against ONNX Runtime, at other sizes than those of the export."""

import pytest

from tests.onnx.architectures import ARCHITECTURES, export
from tests.onnx.support import answers, assert_close, optimized, reference

EXPORTS = [(name, opset) for name, kind in ARCHITECTURES.items() for opset in kind.opsets]


@pytest.mark.parametrize(("name", "opset"), EXPORTS)
def test_agrees_with_onnx_runtime(name, opset, tmp_path):
    path = tmp_path / "model.onnx"
    export(name, opset, path)
    inputs = [tensor.numpy() for tensor in ARCHITECTURES[name].inputs(1)]
    want = reference(path, inputs)
    assert_close(answers(path, inputs), want)
    assert_close(answers(optimized(path), inputs), want)
