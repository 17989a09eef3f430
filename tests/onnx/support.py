"""Builds ONNX models from text, and compares Whittle's answers with ONNX Runtime's."""

import re
import tempfile
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper

from tests.models.support import program, read_folder, run

onnxruntime.set_default_logger_severity(4)
RANDOM = np.random.default_rng(0)


def f(*shape, dtype=np.float32):
    return np.asarray(RANDOM.standard_normal(shape), dtype)


def integers(dtype, *shape):
    return RANDOM.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)


def array(value):
    """Python's floats are float32."""
    made = np.asarray(value)
    return made if isinstance(value, np.ndarray | np.generic) or made.dtype.kind != "f" else made.astype(np.float32)


def build(text, opset=17, symbolic=False, functions=(), **values):
    """Gives the model and its inputs. Names in capitals are initializers, and those like y or y2 are the outputs."""
    graph = onnx.parser.parse_graph(f"g () => () {{ {text} }}")
    inputs = []
    for name, value in values.items():
        if name.isupper():
            is_message = isinstance(value, onnx.TensorProto)
            graph.initializer.append(value if is_message else numpy_helper.from_array(array(value)))
            graph.initializer[-1].name = name
            continue
        inputs.append(given := array(value))
        # The length of a list of integers may be a rank.
        is_open = symbolic and (given.ndim > 1 or given.dtype.kind == "f")
        shape = [f"{name}{dim}" if is_open and size > 2 else size for dim, size in enumerate(given.shape)]
        graph.input.append(helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(given.dtype), shape))
    names = [name for node in graph.node for name in node.output if re.fullmatch(r"y\d*", name)]
    graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    imports = [helper.make_opsetid(*pair) for pair in (("", opset), ("com.microsoft", 1), ("local", 1))]
    local = [onnx.parser.parse_function(function) for function in functions]
    return helper.make_model(graph, opset_imports=imports, ir_version=10, functions=local), inputs


def save(model, path):
    path.write_bytes(model.SerializeToString())
    return path


def session(path, level=onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL, optimized=""):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level, options.optimized_model_filepath = level, str(optimized)
    options.intra_op_num_threads = 1
    # Without it, products of 8-bit integers saturate on some x86 CPUs.
    options.add_session_config_entry("session.x64quantprecision", "1")
    return onnxruntime.InferenceSession(path, options)


def reference(path, inputs):
    loaded = session(path)
    results = loaded.run(None, {arg.name: value for arg, value in zip(loaded.get_inputs(), inputs, strict=True)})
    return [np.asarray(leaf) for result in results for leaf in (result if isinstance(result, list) else [result])]


def whittle(*arguments, code=0):
    done = run(program("WHITTLE"), *arguments, code=code)
    return done.stdout + done.stderr


def run_on(inputs, *command, code=0):
    """Gives the outputs, or with `code` the message."""
    with tempfile.TemporaryDirectory() as given, tempfile.TemporaryDirectory() as outputs:
        for index, value in enumerate(inputs):
            np.save(Path(given, f"{index}.npy"), value)
        done = run(*command, f"--inputs={given}", f"--outputs={outputs}", code=code)
        return done.stdout + done.stderr if code else read_folder(Path(outputs))


def answers(path, inputs, code=0):
    return run_on(inputs, program("WHITTLE"), "run", path, code=code)


def optimized(path):
    whittle("optimize", path, "-o", path.with_suffix(".ptl"))
    return path.with_suffix(".ptl")


def operators(path):
    return set(re.findall(r"^ +\d+  (\w+::\w+)", whittle("inspect", path), re.MULTILINE))


def assert_close(got, want, share=2e-5, steps=0):
    """Floats may be off by a share of the greatest, and integers by `steps`."""
    assert [(a.dtype, a.shape) for a in got] == [(a.dtype, a.shape) for a in want]
    for ours, theirs in zip(got, want, strict=True):
        if theirs.dtype.kind == "f":
            scale = np.abs(theirs[np.isfinite(theirs)]).max(initial=1e-30)
            np.testing.assert_allclose(ours, theirs, rtol=0, atol=share * scale)
        else:
            assert np.abs(ours.astype(np.int64) - theirs).max(initial=0) <= steps, (ours, theirs)
