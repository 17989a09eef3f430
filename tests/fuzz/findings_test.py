"""Hand-made hostile files, and what fuzzing has found: each is refused with a message."""

import pytest
import torch

from tests.fuzz.assemble import Raw, View, model, one_call
from tests.models.support import program, run, run_runner

RUNNER, TRACER = program("FULL_RUNNER"), program("MODEL_TRACER")


def returning(value):
    return model([("LOADC", 0, 0), ("RET", 0, 0)], [value])


HOLDS_ITSELF = returning(Raw(b"]q\0h\0a"))
DEEP = returning(Raw(b")" + b"\x85" * 200_000))
# Each level is a pair of the one before, so a walk would take 2^60 steps.
DOUBLING = returning(Raw(b")" + b"q\0h\0\x86" * 60))
CALLS_ITSELF = model([("LOAD", 1, 0), ("INTERFACE_CALL", 0, 1), ("RET", 0, 0)], ["forward"])

ON_A_DEVICE = {
    "a list that holds itself": (HOLDS_ITSELF, "over the limit on nesting"),
    "deep tuples": (DEEP, "over the limit on nesting"),
    "endless recursion": (CALLS_ITSELF, "over the limit on nesting"),
    "a huge tensor": (one_call("aten::ones", [1 << 50]), "over the limit on memory"),
    "a view beyond its storage": (returning(View(torch.ones(4), (3,), (2,))), "outside the storage"),
    "sizes that overflow": (returning(View(torch.ones(4), (1 << 62, 4), (0, 0))), "too large"),
    "a bool of 2": (returning(torch.tensor([2], dtype=torch.uint8).view(torch.bool)), "neither 0 nor 1"),
}


@pytest.mark.parametrize("name", ON_A_DEVICE)
def test_the_runtime_refuses(tmp_path, name):
    contents, expected = ON_A_DEVICE[name]
    (tmp_path / "model.ptl").write_bytes(contents)
    assert expected in run_runner(RUNNER, tmp_path / "model.ptl", [], code=1)


@pytest.mark.parametrize("contents", [HOLDS_ITSELF, DEEP, DOUBLING], ids=["holds itself", "deep", "doubling"])
def test_host_tools_refuse_what_they_could_not_walk(tmp_path, contents):
    (tmp_path / "model.ptl").write_bytes(contents)
    done = run(TRACER, f"--model_input_path={tmp_path}/model.ptl", f"--build_yaml_path={tmp_path}/ops.yaml", code=1)
    assert "nested over 100 deep" in done.stderr


def test_a_stray_comma_in_a_selection(tmp_path):
    (tmp_path / "given.yaml").write_text(", operators: []\n")
    done = run(TRACER, f"--selected_ops={tmp_path}/given.yaml", f"--build_yaml_path={tmp_path}/ops.yaml", code=1)
    assert "line 1: this is not YAML" in done.stderr


def test_a_class_name_that_could_not_be_written_again(tmp_path):
    (tmp_path / "given.yaml").write_bytes(b"debug_info:\n  - __torch__.torch.classes.a\xff\x01.B model net.ptl\n")
    done = run(TRACER, f"--selected_ops={tmp_path}/given.yaml", f"--build_yaml_path={tmp_path}/ops.yaml", code=1)
    assert "is not a class's name" in done.stderr


def test_a_kernel_listed_only_at_a_dtype_that_whittle_lacks(tmp_path):
    (tmp_path / "0.yaml").write_text(
        "operators:\n  aten::add.Tensor:\n    debug_info: [linked, kernel copy ComplexHalf]\n"
    )
    for step in range(2):
        run(TRACER, f"--selected_ops={tmp_path}/{step}.yaml", f"--build_yaml_path={tmp_path}/{step + 1}.yaml")
    assert "aten::add.Tensor" in (tmp_path / "2.yaml").read_text()


def test_the_tracer_keeps_all_of_bytecode_that_it_cannot_import(tmp_path):
    # This jump ends no branch and no loop, as all of PyTorch's do.
    jumping = [("LOADC", 0, 0), ("JMP", 1, 0), ("OPN", 0, 1), ("RET", 0, 0)]
    (tmp_path / "model.ptl").write_bytes(model(jumping, [torch.ones(2)], ["aten::relu"]))
    run(TRACER, f"--model_input_path={tmp_path}/model.ptl", f"--build_yaml_path={tmp_path}/ops.yaml")
    assert "Double" in (tmp_path / "ops.yaml").read_text()
