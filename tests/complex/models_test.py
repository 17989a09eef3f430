"""Whole models give PyTorch's answers from each kind of file, within their "safe" selections."""

import pytest
import torch

from tests.complex.models import MODELS
from tests.optimizer.driver import assert_agree, module_of, optimize, run_on_pytorch, run_on_whittle, try_optimize
from tests.optimizer.exports import IS_LATEST, assert_imports, both_forms

each_model = pytest.mark.parametrize("name", MODELS)
needs_torchscript = pytest.mark.skipif(IS_LATEST, reason="this PyTorch has no TorchScript")


def made(name):
    torch.manual_seed(0)
    make, shape = MODELS[name]
    return make().eval(), [(torch.randn(shape),) for _ in range(2)]


def exported(model, inputs, path, decompose=False, **options):
    program = torch.export.export(model, inputs, **options)
    torch.export.save(program.run_decompositions() if decompose else program, path)
    return path


@each_model
@both_forms
def test_exports(name, decompose, tmp_path):
    model, calls = made(name)
    assert_imports(exported(model, calls[0], tmp_path / "model.pt2", decompose), tmp_path, model, calls)


def test_a_dynamic_length(tmp_path):
    model, calls = made("log_mel")
    archive = exported(model, calls[0], tmp_path / "model.pt2", dynamic_shapes=[{1: torch.export.Dim.DYNAMIC}])
    assert_imports(archive, tmp_path, model, [*calls, (torch.randn(2, 333),)])


@needs_torchscript
@each_model
@pytest.mark.parametrize("form", ["scripted", "traced", "flatbuffer"])
def test_lite_files(name, form, tmp_path):
    model, calls = made(name)
    path = tmp_path / "model.ptl"
    script = torch.jit.trace(model, calls[0]) if form == "traced" else torch.jit.script(model)
    script._save_for_lite_interpreter(str(path), _use_flatbuffer=form == "flatbuffer")
    for file in (path, optimize(path, tmp_path / "optimised.ptl")):
        assert_agree(run_on_whittle(file, calls), run_on_pytorch(model, calls), file.name)


@needs_torchscript
@each_model
def test_full_torchscript(name, tmp_path):
    model, calls = made(name)
    torch.jit.script(model).save(tmp_path / "model.pt")
    file = optimize(tmp_path / "model.pt", tmp_path / "optimised.ptl")
    assert_agree(run_on_whittle(file, calls), run_on_pytorch(model, calls), file.name)


@needs_torchscript
def test_complex_numbers_that_depend_on_the_input(tmp_path):
    def forward(self, x: torch.Tensor):
        return (x * (complex(1.0, x.size(0)) * 0.5 - 2j)).imag

    model, calls = module_of(forward), [(torch.randn(3),), (torch.randn(5),)]
    torch.jit.script(model)._save_for_lite_interpreter(str(tmp_path / "model.ptl"))
    torch.jit.script(model).save(tmp_path / "model.pt")
    optimised = [optimize(tmp_path / f"model.{kind}", tmp_path / f"from_{kind}.ptl") for kind in ("ptl", "pt")]
    for file in (tmp_path / "model.ptl", *optimised):
        assert_agree(run_on_whittle(file, calls), run_on_pytorch(model, calls), file.name)


@pytest.mark.parametrize(
    ("forward", "dtype", "message"),
    [
        (lambda self, x: x.abs(), torch.complex64, "an input of the model is complex"),
        (lambda self, x: torch.fft.fft(x).prod().real, torch.float32, "aten::prod: argument 1 cannot be complex64"),
    ],
)
def test_refusals(forward, dtype, message, tmp_path):
    archive = exported(module_of(forward), (torch.randn(4, dtype=dtype),), tmp_path / "model.pt2")
    done = try_optimize(archive, tmp_path / "model.ptl")
    assert done.returncode != 0 and message in done.stderr
