"""External data, versions, messages and limits."""

import os
import re

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

from tests.onnx.support import answers, assert_close, build, f, reference, save, whittle


def linear():
    return build("a = MatMul(x, W) y = Add(a, B)", symbolic=True, x=f(3, 4), W=f(4, 5), B=f(5))


def refusal(model, tmp_path):
    return whittle("optimize", save(model, tmp_path / "model.onnx"), "-o", tmp_path / "model.ptl", code=1)


def with_external_data(folder, location="weights.bin", offset=0):
    """Writes the weight to weights.bin, whatever the model is told."""
    model, inputs = linear()
    folder.mkdir(exist_ok=True)
    want = reference(save(model, folder / "model.onnx"), inputs)
    weight = model.graph.initializer[0]
    (folder / "weights.bin").write_bytes(bytes(offset) + weight.raw_data)
    onnx.external_data_helper.set_external_data(weight, str(location), offset, len(weight.raw_data))
    weight.ClearField("raw_data")
    return save(model, folder / "model.onnx"), inputs, want


@pytest.mark.parametrize("offset", [0, 3, 4096])
def test_external_data(offset, tmp_path):
    path, inputs, want = with_external_data(tmp_path, offset=offset)
    assert_close(answers(path, inputs), want)


def test_links_to_a_model_and_its_data(tmp_path):
    path, inputs, want = with_external_data(tmp_path / "store")
    (tmp_path / "links").mkdir()
    for name in ("model.onnx", "weights.bin"):
        (tmp_path / "links" / name).symlink_to(path.with_name(name))
    assert_close(answers(tmp_path / "links/model.onnx", inputs), want)


@pytest.mark.parametrize(
    "location", ["../other/weights.bin", "{}/other/weights.bin", "file_link", "folder_link/weights.bin"]
)
def test_external_data_stays_in_the_folder(location, tmp_path):
    with_external_data(tmp_path / "other")
    path, inputs, _ = with_external_data(tmp_path / "own", location.format(tmp_path))
    path.with_name("file_link").symlink_to(tmp_path / "other/weights.bin")
    path.with_name("folder_link").symlink_to(tmp_path / "other")
    assert "is outside the model's folder" in answers(path, inputs, code=1)


def test_external_data_that_cannot_be_used(tmp_path):
    path, inputs, _ = with_external_data(tmp_path)
    data = tmp_path / "weights.bin"
    data.write_bytes(bytes(79))
    assert 'goes past the end of "weights.bin"' in answers(path, inputs, code=1)
    data.unlink()
    assert "keep that file beside the model" in answers(path, inputs, code=1)
    os.mkfifo(data)
    assert "is not a file" in answers(path, inputs, code=1)


def test_other_ways_to_store_a_tensor(tmp_path):
    model, inputs = build(
        "a = Add(x, S) y = Add(a, T) y2 = Identity(H)",
        x=f(2, 3),
        T=helper.make_tensor("", onnx.TensorProto.FLOAT, [3], [1, 2, 3]),
        H=helper.make_tensor("", onnx.TensorProto.FLOAT16, [2], [0.5, -2]),
    )
    values, indices = numpy_helper.from_array(f(2), "S"), numpy_helper.from_array(np.array([[0, 1], [1, 2]]))
    model.graph.sparse_initializer.append(helper.make_sparse_tensor(values, indices, [2, 3]))
    model.graph.input.insert(0, helper.make_tensor_value_info("T", onnx.TensorProto.FLOAT, [3]))
    path = save(model, tmp_path / "model.onnx")
    assert_close(answers(path, inputs), reference(path, inputs))


def test_inspect_shows_the_names_in_order(tmp_path):
    model, _ = build("y2 = Add(z, x) y = Neg(x)", symbolic=True, z=f(3, 2), x=f(2))
    text = whittle("inspect", save(onnx.shape_inference.infer_shapes(model), tmp_path / "model.onnx"))
    assert "Inputs:\n  z: float32[z0, 2]\n  x: float32[2]\nOutputs:\n  y2: float32[z0, 2]\n  y: float32[2]\n" in text


@pytest.mark.parametrize("given", [f(3, 2), f(3), f(4, 3, dtype=np.float64)])
def test_inputs_are_checked(given, tmp_path):
    model, _ = build("y = Relu(x)", symbolic=True, x=f(4, 1))
    assert "x must be float32[x0, 1]" in answers(save(model, tmp_path / "model.onnx"), [given], code=1)


def test_a_rank_that_only_the_file_knows_is_checked(tmp_path):
    model, inputs = build("a = Squeeze(x) y = Transpose(a)", symbolic=True, x=f(3, 1, 4))
    assert "needs to know the rank" in refusal(model, tmp_path)
    model.graph.value_info.append(helper.make_tensor_value_info("a", onnx.TensorProto.FLOAT, [None, None]))
    path = save(model, tmp_path / "model.onnx")
    assert_close(answers(path, inputs), reference(path, inputs))
    assert "does not have the rank" in answers(path, [f(3, 1, 1)], code=1)


def test_a_branch_that_cannot_run_fails_only_if_it_is_taken(tmp_path):
    model, (_, x) = build(
        """y = If(c) <then_branch = a () => (p) { p = Squeeze(x, A) },
        else_branch = b () => (q) { q = Neg(x) }>""",
        c=True,
        x=f(3),
        A=[0],
    )
    path = save(model, tmp_path / "model.onnx")
    assert_close(answers(path, [np.False_, x]), [-x])
    assert "Squeeze needs a size of 1" in answers(path, [np.True_, x], code=1)


def test_all_lacking_operators_are_listed(tmp_path):
    model, _ = build(
        """a = vendor.Magic(x) y = If(c) <then_branch = a () => (p) { p = StringNormalizer(a) },
        else_branch = b () => (q) { q = ai.onnx.ml.Binarizer(x) }>""",
        c=True,
        x=f(3),
    )
    assert "lacks: StringNormalizer, ai.onnx.ml.Binarizer, vendor.Magic;" in refusal(model, tmp_path)
    assert "vendor.Magic  (Whittle lacks it)" in whittle("inspect", tmp_path / "model.onnx")


def test_versions(tmp_path):
    model, inputs = linear()
    want = reference(save(model, tmp_path / "model.onnx"), inputs)
    model.ir_version, model.opset_import[0].version = 30, 99
    assert_close(answers(save(model, tmp_path / "model.onnx"), inputs), want)
    model.graph.node[0].attribute.append(helper.make_attribute("novelty", 1))
    assert re.search("opset 99, whose MatMul differs .* export it with that", refusal(model, tmp_path))
    assert re.search("Add of opset 6.*opset 7 and later", refusal(build("y = Add(x, x)", 6, x=[1.0])[0], tmp_path))
    model, inputs = build("y = Not(x)", 1, x=[True, False])
    assert answers(save(model, tmp_path / "model.onnx"), inputs)[0].tolist() == [False, True]


def function(name, body):
    return f'<domain: "local", opset_import: ["": 17, "local": 1]> {name} (a) => (b) {{ {body} }}'


DOUBLING = [function(f"F{i}", f"c = local.F{i + 1}(a) b = local.F{i + 1}(c)") for i in range(30)]
BAD_MODELS = {
    "call themselves": build("y = local.F(x)", functions=[function("F", "b = local.F(a)")], x=f(1)),
    "more than 500000 nodes": build("y = local.F0(x)", functions=[*DOUBLING, function("F30", "b = Neg(a)")], x=f(1)),
    'nothing gives "b"': build("b = Neg(a) a = Neg(b) y = Add(x, a)", x=f(1)),
    "two nodes give": build("y = Neg(x) y = Abs(x)", x=f(1)),
    "strides cannot be 0": build("y = MaxPool<kernel_shape=[2], strides=[0]>(x)", x=f(1, 1, 4)),
    "wrong types": build("y = Add(x, z)", x=f(2), z=f(2, dtype=np.float64)),
    "a node of Relu is not valid": build("y = Relu(x, x)", x=f(2)),
    "is uint32, which Whittle lacks": build("y = Identity(x)", x=np.uint32([1])),
    "at most 8 dimensions": build("y = Reshape(x, S)", x=f(1), S=[1] * 9),
    "has 0 bytes, and its shape needs 4000000000000": build(
        "y = Add(x, W)", x=f(1), W=onnx.TensorProto(data_type=1, dims=[10**6, 10**6])
    ),
}


@pytest.mark.parametrize("expected", BAD_MODELS)
def test_bad_models(expected, tmp_path):
    assert expected in refusal(BAD_MODELS[expected][0], tmp_path)
    assert not (tmp_path / "model.ptl").exists()


def test_a_file_that_is_cut_short(tmp_path):
    (tmp_path / "model.onnx").write_bytes(linear()[0].SerializeToString()[:100])
    assert "cut short" in whittle("inspect", tmp_path / "model.onnx", code=1)
