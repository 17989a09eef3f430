"""ONNX's own node tests, as far as ONNX Runtime passes them and Whittle has their dtypes."""

import re
from pathlib import Path

import numpy as np
import onnx
import pytest

from tests.onnx.support import answers, reference

TESTS = sorted((Path(onnx.__file__).parent / "backend/test/data/node").iterdir())
DTYPES = {"BOOL", "UINT8", "INT8", "INT16", "INT32", "INT64", "FLOAT16", "FLOAT", "DOUBLE"}
LEFT_OUT = re.compile("training|bernoulli|adagrad|adam|momentum|ai_onnx_ml|tfidf|image_decoder")


def stored(folder, kind, count):
    return [
        onnx.numpy_helper.to_array(onnx.load_tensor(folder / f"test_data_set_0/{kind}_{i}.pb")) for i in range(count)
    ]


def check(got, want):
    assert [(a.dtype, a.shape) for a in got] == [(a.dtype, a.shape) for a in want]
    for ours, theirs in zip(got, want, strict=True):
        if theirs.dtype.kind == "f":
            np.testing.assert_allclose(ours, theirs, rtol=1e-3, atol=2e-3 if theirs.dtype == np.float16 else 1e-5)
        else:
            np.testing.assert_array_equal(ours, theirs)


@pytest.mark.parametrize(
    "folder", [test for test in TESTS if not LEFT_OUT.search(test.name)], ids=lambda test: test.name
)
def test_node(folder):
    path = folder / "model.onnx"
    graph = onnx.load(path).graph
    types = {
        onnx.TensorProto.DataType.Name(value.type.tensor_type.elem_type) for value in (*graph.input, *graph.output)
    }
    if not types <= DTYPES:
        pytest.skip(f"it has {types - DTYPES}")
    inputs, want = stored(folder, "input", len(graph.input)), stored(folder, "output", len(graph.output))
    try:
        check(reference(path, inputs), want)
    except Exception:  # ONNX Runtime's errors have no common class.
        pytest.skip("ONNX Runtime fails it")
    check(answers(path, inputs), want)
