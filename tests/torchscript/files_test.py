"""What a full TorchScript file holds beside its code, old files, and files that cannot be imported."""

from pathlib import Path

import numpy as np
import pytest
import torch
from torch import Tensor, nn
from torch.utils import bundled_inputs

from tests.models import forms, samples
from tests.models.support import assert_same, leaves
from tests.optimizer.driver import assert_agree, run_on_lite_interpreter, run_on_pytorch, run_on_whittle
from tests.torchscript.support import archive_of, edit, save, whittle

X = torch.tensor([[1.5, -2.0, 0.75], [0.5, 0.25, -8.0]])
SAMPLES = sorted(Path("tests/torchscript/samples").glob("*.pt"))


@pytest.mark.parametrize("path", SAMPLES, ids=lambda path: path.stem)
def test_old_files_give_the_answers_of_the_pytorch_that_saved_them(path, tmp_path):
    x, *answers = np.load(path.with_suffix(".npz")).values()
    if path.stem == "torch_1_3_quantized":
        # That version's quantized Linear merged the leading dimensions, and today's does not.
        answers = [answers[0].reshape(1, 3, 4, 2)]
    whittle("optimize", path, "-o", tmp_path / "m.ptl")
    for model in (path, tmp_path / "m.ptl"):
        (outcome,) = run_on_whittle(model, [(torch.from_numpy(x),)])
        assert_same(leaves(outcome.result), answers)


class Placed(nn.Module):
    def __init__(self):
        super().__init__()
        self.linear, self.device = nn.Linear(3, 2), torch.device("cpu")

    def forward(self, x: Tensor):
        return self.linear(x.to(self.device)) + torch.ones(2, device="cpu")


def test_a_model_from_a_gpu_runs_on_the_cpu(tmp_path):
    path = save(Placed(), tmp_path / "m.pt")
    expected = run_on_pytorch(torch.jit.load(path), [(X,)])
    edit(path, "data.pkl", lambda data: data.replace(b"X\3\0\0\0cpu", b"X\6\0\0\0cuda:1"))
    edit(path, ".py", lambda data: data.replace(b'"cpu"', b'"cuda:1"'))
    assert sum(b"cuda:1" in data for data in forms.records(path).values()) == 2
    assert_agree(run_on_whittle(path, [(X,)]), expected, "imported")


def test_bundled_inputs_and_extra_files(tmp_path):
    module = bundled_inputs.bundle_inputs(torch.jit.script(samples.Branches()), [(X,)])
    path = save(module, tmp_path / "m.pt", _extra_files={"labels.txt": "cat"})
    described = whittle("inspect", path)
    assert "full TorchScript" in described and "forward(float32[2, 3])" in described and "second(" in described
    assert "get_all_bundled_inputs" not in described
    assert "verified on" in whittle("optimize", path, "-o", tmp_path / "fast.ptl")
    assert "training mode" in whittle("convert", path, "-o", tmp_path / "plain.ptl")
    assert whittle("run", tmp_path / "plain.ptl") == whittle("run", path)
    for name in ("fast.ptl", "plain.ptl"):
        assert forms.below("", tmp_path / name)["extra/labels.txt"] == b"cat"
    assert b"_bundled_input" not in (tmp_path / "fast.ptl").read_bytes()
    calls = [(X,), (-X,)]
    assert_agree(run_on_lite_interpreter(tmp_path / "plain.ptl", calls), run_on_pytorch(module, calls), "on PyTorch")


@pytest.mark.parametrize("form", ["deflated", "its folder, by macOS", "the file itself, by macOS", "zip64"])
def test_a_file_that_was_zipped_again(form, tmp_path):
    path = save(Placed(), tmp_path / "m.pt")
    rezipped = forms.ARCHIVES[form][0](path, tmp_path / "again.zip")
    assert_agree(run_on_whittle(rezipped, [(X,)]), run_on_pytorch(torch.jit.load(path), [(X,)]), form)


def module_with(*bodies):
    """The source of a module whose methods are forward, then second, and so on."""
    methods = zip(("forward", "second", "third"), bodies, strict=False)
    return "class M(Module):\n" + "".join(
        f"  def {name}(self, x: Tensor) -> Tensor:\n" + "".join(f"    {line}\n" for line in body.split("\n"))
        for name, body in methods
    )


def test_all_lacking_operators_are_listed(tmp_path):
    forward = (
        "a, b = ops.mine.first(x)\nif bool(a):\n  b = ops.mine.second(b[0].y)\nreturn torch.relu(torch.nothing(b))"
    )
    path = archive_of(module_with(forward, 'return torch.relu(x, "a")'), tmp_path / "m.pt")
    message = whittle("optimize", path, "-o", tmp_path / "m.ptl", code=1)
    for name in ("mine::first", "mine::second", "aten::nothing"):
        assert f"{name} (in forward)" in message and f"{name}  (Whittle lacks it)" in whittle("inspect", path)
    assert "aten::relu.of_Tensor_str (in second)" in message and not (tmp_path / "m.ptl").exists()


def test_a_method_that_cannot_be_imported_blocks_no_other(tmp_path):
    forward = "if torch.dim(x) == 5:\n  x = ops.mine.rare(x)\nreturn torch.relu(x)"
    path = archive_of(module_with(forward, "return ops.mine.first(x)", "return undefined"), tmp_path / "m.pt")
    warning = whittle("optimize", path, "-o", tmp_path / "m.ptl", "--input_dims=2")
    assert "mine::first (in second), mine::rare (in forward)" in warning
    np.save(tmp_path / "x.npy", X.numpy())
    for model in (path, tmp_path / "m.ptl"):
        whittle("run", model, "--inputs", tmp_path / "x.npy", "--outputs", tmp_path / "out")
        assert_same([np.load(result) for result in (tmp_path / "out").iterdir()], [X.relu().numpy()])
        for method, cause in (("second", "mine::first"), ("third", "__torch__.py:9: undefined is not defined")):
            assert cause in whittle("run", model, "--method", method, "--inputs", tmp_path / "x.npy", code=1)


def doubling(count):
    calls = [
        f"def f{i}(x: Tensor) -> Tensor:\n  return __torch__.f{i + 1}(__torch__.f{i + 1}(x))\n" for i in range(count)
    ]
    return "".join(calls) + f"def f{count}(x: Tensor) -> Tensor:\n  return x\n" + module_with("return __torch__.f0(x)")


REFUSED = {
    "__torch__.py:3: unexpected ')'": lambda: module_with("return x)"),
    "__torch__.py:3: a string does not end": lambda: module_with('return "x'),
    "__torch__.py:3: __torch__.M has no attribute weight": lambda: module_with("return self.weight"),
    "there is no CONSTANTS.c0": lambda: module_with("return CONSTANTS.c0"),
    "no source for the class __torch__.M": lambda: "",
    "expressions nest more than": lambda: module_with("return " + "(" * 100_000 + "x" + ")" * 100_000),
    "expressions nest more than 400": lambda: module_with("return x" + ".T" * 100_000),
    "blocks nest more than": lambda: module_with("if True: " * 100_000 + "pass"),
    "calls and blocks nest more than": lambda: module_with("return self.forward(x)"),
    "a type has more than": lambda: module_with("x = (x, x)\n" * 60 + "return x"),
    "types nest more than": lambda: "class T(NamedTuple):\n  a: __torch__.T\n" + module_with("return __torch__.T(x)"),
    "with its calls inlined, the code has more than": lambda: doubling(60),
    "the records in code/ have more than": lambda: "#" * (65 << 20),
}


@pytest.mark.parametrize("message", REFUSED)
def test_damaged_and_hostile_source_is_refused(message, tmp_path):
    assert message in whittle("run", archive_of(REFUSED[message](), tmp_path / "m.pt"), code=1)


def test_a_newer_operator_version_is_refused(tmp_path):
    path = archive_of(module_with("return x"), tmp_path / "m.pt", version=11)
    assert "operator version 11, and this Whittle reads up to 10" in whittle("run", path, code=1)


class Masked(nn.Module):
    def forward(self, x: Tensor, times: int):
        assert times == x.size(0)
        return x * times


def container(**attributes):
    module = nn.Module()
    for name, value in attributes.items():
        setattr(module, name, value)
    return lambda path: torch.jit.script(module).save(path)


@pytest.mark.parametrize(
    "write",
    [
        container(a=X, b=2),
        container(times=2, x=X),
        container(inputs=(X, 2)),
        lambda path: torch.save([X, 2], path),
        lambda path: torch.save({"times": 2, "x": X}, path),
    ],
)
def test_bench_takes_the_flags_of_the_static_runtime(write, tmp_path):
    write(str(tmp_path / "in.pt"))
    flags = f"--scripted_model={save(Masked(), tmp_path / 'm.pt')}", f"--pt_inputs={tmp_path / 'in.pt'}"
    assert "over 2 runs" in whittle("bench", *flags, "--iters=2")


def test_bench_refuses_other_inputs(tmp_path):
    np.save(tmp_path / "x.npy", X.numpy())
    message = whittle("bench", save(Masked(), tmp_path / "m.pt"), "--pt_inputs", tmp_path / "x.npy", code=1)
    assert "not a file of inputs; write it with torch.save" in message
