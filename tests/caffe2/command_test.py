"""Caffe2 models through every command. The samples have Caffe2's own answers, so this needs no Caffe2."""

import json
from pathlib import Path

import numpy as np
import pytest

from tests.caffe2.support import arrays_in, assert_gives_answers, assert_matches_caffe2, model_in, whittle

SAMPLES = Path("tests/caffe2/samples")
CASE = SAMPLES / "nchw"
MODEL = model_in(CASE)
INPUTS = f"--input_files={CASE / 'in' / '0.npy'}"


def op(kind, inputs="", outputs="y", **arguments):
    """An operator in protobuf's text format."""
    text = f'type: "{kind}"'
    text += "".join(f' input: "{name}"' for name in inputs.split())
    text += "".join(f' output: "{name}"' for name in outputs.split())
    for name, value in arguments.items():
        items = value if isinstance(value, list) else [value]
        field = {int: ["i", "ints"], float: ["f", "floats"]}[type(items[0])][isinstance(value, list)]
        text += f' arg {{ name: "{name}" {" ".join(f"{field}: {item}" for item in items)} }}'
    return f"op {{ {text} }}\n"


def nets(folder, predict, init=""):
    (folder / "predict_net.pb").write_text(predict)
    (folder / "init_net.pb").write_text(init)
    return model_in(folder)


def run(model, folder, *inputs):
    np.savez(folder / "inputs.npz", *[np.array(each, np.float32) for each in inputs])
    whittle("run", *model, f"--inputs={folder / 'inputs.npz'}", f"--outputs={folder / 'got'}")
    return [array.tolist() for array in arrays_in(folder / "got")]


@pytest.mark.parametrize("order", ["nchw", "nhwc"])
def test_a_classifier_gives_caffe2s_answers_and_is_fused(order, tmp_path):
    graph = assert_matches_caffe2(SAMPLES / order, tmp_path).partition("return")[0]
    assert not any(name in graph for name in ["batch_norm", "aten::relu", "aten::conv2d"])
    assert graph.count("movedim") == (0 if order == "nchw" else 2)


def test_an_int8_net_gives_caffe2s_answers_on_integer_kernels(tmp_path):
    graph = assert_matches_caffe2(SAMPLES / "int8", tmp_path, step=0.04).partition("return")[0]
    assert not any(name in graph for name in ["aten::conv2d", "aten::linear", "whittle::packed_"])


def test_every_command_takes_the_init_net(tmp_path):
    assert "Caffe2 net" in (text := whittle("inspect", *MODEL)) and "forward(input/1: Tensor)" in text
    assert "conv2d" in whittle("inspect", "--graph", *MODEL)
    whittle("trace", *MODEL, INPUTS, "-o", tmp_path / "ops.yaml")
    assert "has all" in whittle("check", *MODEL, INPUTS, "--selected_ops", tmp_path / "ops.yaml")
    whittle("bench", *MODEL, INPUTS, "--iters=1")
    whittle("export", *MODEL, INPUTS, "-o", tmp_path / "runtime")
    assert_gives_answers([tmp_path / "runtime" / "predict_net.ptl"], CASE, tmp_path / "got")
    whittle("export", "--compiled", *MODEL, INPUTS, "-o", tmp_path / "compiled")
    assert (tmp_path / "compiled" / "predict_net.cc").exists()


def test_several_models_take_their_init_nets_in_order(tmp_path):
    other = nets(tmp_path, op("Mul", "x w", "y") + op("Tanh", "y", "y"), op("ConstantFill", "", "w", value=2.0))
    selection = whittle("trace", other[0], MODEL[0], other[1], MODEL[1])
    assert "aten::tanh" in selection and "aten::softmax" in selection
    assert "no Caffe2 predict net is left" in whittle("trace", *MODEL, other[1], code=1)


def test_takes_the_flags_of_caffe2s_optimizer(tmp_path):
    (tmp_path / "value_info.json").write_text(json.dumps({"input/1": [1, [1, 3, 22, 20]]}))
    flags = ["--pred_net", *MODEL, "--fuse_bn", "--fuse_mul_add", "--fuse_conv_relu", "-o", tmp_path / "net.ptl"]
    for value in tmp_path / "value_info.json", '{"input/1": ["float", [1, 3, 22, 20]]}':
        assert "verified on 3 runs" in whittle("optimize", *flags, "--verify_input", value)
    assert_gives_answers([tmp_path / "net.ptl"], CASE, tmp_path / "got")
    for value, error in {
        '{"data": [1, [1]]}': "inputs, which are input/1",
        '{"input/1": [1, [-1]]}': "no [type, shape] for input/1",
        '{"input/1": [99, [1]]}': "no [type, shape] for input/1",
        "{": "not a JSON object",
    }.items():
        assert error in whittle("optimize", *flags, "--verify_input", value, code=1)


@pytest.mark.parametrize("command", ["optimize", "compile"])
def test_checks_expected_outputs(command, tmp_path):
    output = tmp_path / "net.cc"
    flags = (
        ["-o", output]
        if command == "optimize"
        else [f"--output_source={output}", "--output_model", "", "--output_llvm", ""]
    )
    np.save(tmp_path / "wrong.npy", arrays_in(CASE / "out")[0] * np.float32(1.01))
    error = whittle(command, *MODEL, *flags, INPUTS, "--expected_outputs", tmp_path / "wrong.npy", code=1)
    assert "before it is optimised, the model differs from the expected outputs by 0.0099" in error
    right = ["--expected_outputs", CASE / "out"]
    assert "has 1 items in place of 2" in whittle(command, *MODEL, *flags, INPUTS, *right, *right, code=1)
    assert "give input_files" in whittle(command, *MODEL, *flags, "--input_dims=2,3,22,20", *right, code=1)
    assert not output.exists()
    whittle(command, *MODEL, *flags, INPUTS, *right)
    assert output.exists()


def test_the_rules_take_the_init_net(tmp_path):
    assert_gives_answers(["tests/caffe2/optimized.ptl"], CASE, tmp_path / "got")


@pytest.mark.parametrize(
    "placeholder",
    [
        "",
        op("ConstantFill", "", "x", shape=[1]),
        op("GivenTensorFill", "", "x", shape=[1, 1], values=[0.0]),
        op("GivenTensorFill", "", "x", shape=[2], values=[5.0, 6.0]),
    ],
)
def test_a_placeholder_in_the_init_net_is_an_input(placeholder, tmp_path):
    init = op("GivenTensorFill", "", "w", shape=[2], values=[10.0, 20.0]) + placeholder
    for externals in "", 'external_input: "x" external_input: "w"', 'external_input: "w" external_input: "x"':
        assert run(nets(tmp_path, op("Add", "x w") + externals, init), tmp_path, [1, 2]) == [[11, 22]]


def test_a_blob_of_the_init_net_that_is_written_is_state(tmp_path):
    model = nets(tmp_path, op("Add", "sum x", "sum") + op("Copy", "sum"), op("ConstantFill", "", "sum", shape=[2]))
    assert run(model, tmp_path, [1, 2]) == [[1, 2]]
    assert "set_attribute" in whittle("optimize", *model, "--print_graph", "--input_dims=2", "-o", tmp_path / "net.ptl")


def test_lists_all_lacking_operators(tmp_path):
    model = nets(tmp_path, op("Foo", "x") + op("Relu", "y") + op("Bar", "y"), op("BazFill", "", "w"))
    assert "Whittle lacks: Bar, BazFill, Foo;" in whittle("run", *model, code=1)
    assert "Foo  (Whittle lacks it)" in whittle("inspect", *model)


WEIGHT = op("ConstantFill", "", "w", shape=[1, 1, 3, 3])
DOUBLINGS = op("ConstantFill", "", "w", shape=[1000]) + op("Concat", "w w", "w sizes", axis=0) * 40
BAD_NETS = {
    "nothing fills the weight w; give the model's init net": (op("Conv", "x w", kernel=3), ""),
    "nothing fills the weight v; is the init net that of another": (op("Conv", "x v", kernel=3), WEIGHT),
    "this is the init net": (WEIGHT, op("Relu", "x")),
    "Conv, operator 0 of the predict net: its kernel is not": (op("Conv", "x w", kernel=2), WEIGHT),
    "is too small": (op("MaxPool", "x", kernel=2, stride=0), ""),
    "kernel is out of range": (op("MaxPool", "x", kernel=2**40), ""),
    "too few inputs": (op("Add", "x"), ""),
    "training mode": (op("Dropout", "x"), ""),
    "nothing writes the blob z": (op("Relu", "x") + 'external_output: "z"', ""),
    "2 values, but its shape takes 3": (op("Relu", "x"), op("GivenTensorFill", shape=[3], values=[1.0, 2.0])),
    "no tensor can have its shape": (op("Relu", "x"), op("ConstantFill", shape=[2**30] * 3)),
    "operator 0 of the init net: the net computes too many": (op("Relu", "x"), op("XavierFill", shape=[2**20] * 2)),
    "init net: the net computes too many constants": (op("Relu", "x"), DOUBLINGS),
    "damaged: line 2": (op("Relu", "x") + "op { type: }", ""),
    "too deep": (op("Relu", "x") + "a { " * 100 + "}" * 100, ""),
    "too large": (op("Relu", "x") + "op{}" * 2**21, ""),
    "init_net.pb: this is not a Caffe2 net": (op("Relu", "x"), "weights"),
}


@pytest.mark.parametrize("error", BAD_NETS)
def test_a_bad_net_is_a_clear_error(error, tmp_path):
    assert error in whittle("run", *nets(tmp_path, *BAD_NETS[error]), "--max_memory=16MiB", code=1)


def test_a_net_that_is_cut_off_is_an_error(tmp_path):
    (tmp_path / "cut.pb").write_bytes((CASE / "init_net.pb").read_bytes()[:500])
    assert "cut off; copy it again" in whittle("run", MODEL[0], f"--init_net={tmp_path / 'cut.pb'}", code=1)


def test_a_wrong_rank_is_an_error(tmp_path):
    np.save(tmp_path / "0.npy", np.zeros((3, 22, 20), np.float32))
    assert "input/1 must have 4 dimensions" in whittle("run", *MODEL, f"--inputs={tmp_path}", code=1)


OTHER_PROTOBUFS = {
    "Caffe": b"\x0a\x03net\x12\x09\x22\x05conv1\x28\x04",
    "Caffe's text": b'name: "net"\nlayer { type: "ReLU" }\n',
    "TensorFlow": b"\x0a\x09\x0a\x01x\x12\x04Relu" * 2,
    "TensorFlow's text": b'node { name: "x" op: "Relu" }\n',
}


@pytest.mark.parametrize("kind", OTHER_PROTOBUFS)
def test_the_error_for_another_format_lists_those_that_are_read(kind, tmp_path):
    (tmp_path / "model.pb").write_bytes(OTHER_PROTOBUFS[kind])
    formats = whittle("run", tmp_path / "model.pb", code=1).partition("Whittle reads these formats:")[2]
    assert all(name in formats for name in ["lite interpreter file", "torch.export archive", "Caffe2 net"])


def test_only_a_caffe2_net_takes_an_init_net(tmp_path):
    (tmp_path / "model.pb").write_bytes(b"\x08\x08\x12\x07pytorch\x1a\x052.9.1\x3a\x00")
    assert "takes no init_net" in whittle("run", tmp_path / "model.pb", MODEL[1], code=1)
