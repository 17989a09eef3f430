"""Custom operators are traced, optimised, pruned and sized like Whittle's own."""

import json
import re
from pathlib import Path

import torch
import yaml

from tests.custom_ops.models import Clipped, Counted
from tests.models.support import assert_agrees, program, run, run_runner

HERE = Path("tests/custom_ops")
RUNNER = HERE / "rt_runner"
MATRIX = torch.tensor([[1.0, -2.0, 3.0], [0.5, 0.25, -8.0]])
VALUES = torch.tensor([[2, 6, 6], [3, 6, 2]], dtype=torch.uint8)


def trace(tmp_path, *flags, code=0):
    models = f"--model_input_path={HERE}/clipped.ptl"
    done = run(program("MODEL_TRACER"), models, f"--build_yaml_path={tmp_path}/ops.yaml", *flags, code=code)
    return yaml.safe_load((tmp_path / "ops.yaml").read_text()) if code == 0 else done.stderr


def test_the_pruned_runner_agrees_with_pytorch():
    for model in ("clipped.ptl", "exported.ptl"):
        assert_agrees(RUNNER, HERE / model, MATRIX, eager=Clipped())
    assert_agrees(RUNNER, HERE / "counted.ptl", VALUES, MATRIX.abs(), eager=Counted())


def test_only_the_traced_dtypes_are_linked():
    symbols = run(program("NM"), "--demangle", RUNNER).stdout
    assert set(re.findall(r"kernels::(Custom\w+)\(", symbols)) == {"CustomSoftClip_float32", "CustomHistogram_uint8"}
    assert "_GLOBAL__sub_I" not in symbols and "Register" not in symbols


def test_failures_name_the_operator_and_the_cause():
    for model, inputs, expected in [
        ("clipped.ptl", [MATRIX.double()], "demo::soft_clip: the kernel for float64 is not in this runtime"),
        ("clipped.ptl", [MATRIX.long()], "demo::soft_clip: int64 is not among its kDTypes"),
        ("counted.ptl", [VALUES, MATRIX[0]], "demo::histogram: weights must be float32, one for each value"),
        ("counted.ptl", [VALUES + 1, MATRIX], "demo::histogram: invalid values"),
    ]:
        assert expected in run_runner(RUNNER, HERE / model, inputs, code=1)


def test_the_size_report_has_them():
    report = json.loads((HERE / "rt_size.json").read_text())
    sizes = {cost["name"]: int(cost.get("exclusiveBytes", 0)) for cost in report["operators"]}
    assert sizes["demo::soft_clip"] > 0 and sizes["demo::histogram"] > 0


def test_all_dtypes_are_those_that_it_declares(tmp_path):
    selection = trace(tmp_path, "--dtypes=all", f"--custom_ops={program('OPS')}")
    assert selection["kernel_metadata"]["CustomSoftClip"] == ["Double", "Float"]
    assert "demo::histogram" not in selection["operators"]


def test_mistakes_are_explained(tmp_path):
    assert re.search("demo::soft_clip.*custom_ops", trace(tmp_path, code=1), re.DOTALL)
    message = trace(tmp_path, f"--custom_ops={program('FAULTY_OP')}", code=2)
    assert "demo::clear_" in message and "cannot change or alias its arguments" in message
    assert "cannot load custom operators" in trace(tmp_path, f"--custom_ops={HERE}/clipped.ptl", code=2)
