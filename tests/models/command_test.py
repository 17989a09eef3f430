"""whittle inspect, run, trace and check."""

import json
import re
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from tests.models import samples
from tests.models.support import assert_same, leaves, program, read_folder, run, save, write_folder

WHITTLE = program("WHITTLE")
MATRIX = torch.tensor([[1.0, -2.0, 3.0], [0.5, 0.25, -8.0]])


class Methods(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return x + 1

    @torch.jit.export
    def mix(self, label: str, x: Tensor, pairs: list[tuple[int, float]], by_id: dict[int, Tensor], step: int = 3):
        return label + "!", [count * weight + step for count, weight in pairs], float((x + by_id[7]).sum())


def test_inspect(tmp_path):
    printed = run(WHITTLE, "inspect", save(samples.Containers(), tmp_path / "model.ptl", (MATRIX, 1.5, None))).stdout
    assert (
        "bytecode version 8" in printed
        and "forward(float32[2, 3], 1.5, null)" in printed
        and "aten::mul.Scalar" in printed
    )
    assert "forward(x: Tensor, shift: float = 0.25, mask: Optional[Tensor])" in printed
    assert "get_all_bundled_inputs" not in printed


def test_run_takes_the_runners_flags(tmp_path):
    model, inputs = save(samples.Views(), tmp_path / "model.ptl"), write_folder([MATRIX], tmp_path / "in")
    done = run(WHITTLE, "run", f"--model={model}", f"--inputs={inputs}", f"--outputs={tmp_path}/out", "--iters=3")
    assert_same(read_folder(tmp_path / "out"), leaves(samples.Views()(MATRIX)))
    assert done.stdout.split()[-2] == "median_ns"


def test_run_uses_the_bundled_input(tmp_path):
    model = save(samples.Simple(), tmp_path / "model.ptl", (torch.ones(2),))
    assert run(WHITTLE, "run", model).stdout == "float32[2] {14, 14}\n"


def test_run_with_arguments_that_are_not_tensors(tmp_path):
    model, inputs = save(Methods(), tmp_path / "model.ptl"), write_folder([MATRIX], tmp_path / "in")
    np.save(tmp_path / "seven.npy", np.float32(7))
    command = [WHITTLE, "run", model, "--method=mix", f"--inputs={inputs}", "--arg", 'a "b", c']
    by_id = json.dumps({"7": f"{tmp_path}/seven.npy"})
    printed = run(*command, "--arg", "[[2, 0.5], [3, 1]]", "--arg", by_id).stdout
    expected = Methods().mix('a "b", c', MATRIX, [(2, 0.5), (3, 1.0)], {7: torch.tensor(7.0)})
    assert json.loads(printed) == list(expected)
    assert "must be List[Tuple[int, float]]" in run(*command, "--arg=[1]", "--arg", by_id, code=1).stderr
    assert "write it as JSON" in run(*command, "--arg=[1,", code=1).stderr
    assert "no method mxi; it has forward, mix" in run(WHITTLE, "run", model, "--method=mxi", code=1).stderr


def test_check_lists_what_is_missing(tmp_path):
    shipped = save(samples.Product(), tmp_path / "shipped.ptl", (MATRIX,))
    run(WHITTLE, "trace", shipped, "-o", tmp_path / "ops.yaml")
    assert run(WHITTLE, "trace", shipped).stdout == (tmp_path / "ops.yaml").read_text()
    selected = f"--selected_ops={tmp_path}/ops.yaml"
    assert "has all" in run(WHITTLE, "check", shipped, selected).stdout

    product = save(samples.Product(), tmp_path / "product.ptl")
    printed = run(WHITTLE, "check", product, selected, "--input_dims=2", "--input_types=int64", code=1).stdout
    assert printed == "aten::mul.Tensor: the runtime lacks the kernel mul for int64\n"
    printed = run(WHITTLE, "check", save(samples.Simple(), tmp_path / "new.ptl"), selected, code=1).stdout
    assert "aten::add.Tensor: not in the runtime" in printed and "aten::sub.Tensor" in printed


def test_wrong_usage_exits_with_2():
    assert "--help" in run(WHITTLE, "run", code=2).stderr
    assert "--dtypes" in run(WHITTLE, "trace", "model.ptl", "--dtypes=some", code=2).stderr


def test_version():
    (version,) = re.findall(r'name = "whittle",\s+version = "(.+)"', Path("MODULE.bazel").read_text())
    assert run(WHITTLE, "--version").stdout == f"whittle {version}\n"
