"""Public ONNX files on their pruned runners, against ONNX Runtime, with inputs of other sizes than were traced."""

import os

import pytest

from tests.onnx.pretrained_inputs import PHONEMES, sentences, speech
from tests.onnx.support import assert_close, operators, reference, run_on


@pytest.mark.parametrize(
    ("name", "inputs", "share"),
    [
        ("minilm", sentences(2), 2e-5),
        # Ties are rounded differently, and each layer passes that on.
        ("minilm_int8", sentences(2), 5e-2),
        ("piper", speech(len(PHONEMES)), 2e-4),
    ],
)
def test_agrees_with_onnx_runtime(name, inputs, share):
    got = run_on(inputs, f"tests/onnx/{name}_rt_runner", f"--model=tests/onnx/{name}.ptl")
    assert_close(got, reference(os.environ[name.upper()], inputs), share)


@pytest.mark.parametrize(("name", "layer"), [("minilm", "packed_linear"), ("minilm_int8", "integer_linear")])
def test_formulas_are_recognised(name, layer):
    used = operators(f"tests/onnx/{name}.ptl")
    assert ("aten::gelu" in used) == (layer == "integer_linear")  # A float layer takes its GELU in.
    assert {"aten::layer_norm", "whittle::attention", f"whittle::{layer}"} <= used
    assert not {"aten::erf", "aten::sqrt", "aten::softmax", "aten::linear", "aten::matmul"} & used
