"""Runs the manual's examples that are only part of a program or a file."""

from pathlib import Path

import numpy
import pytest
import torch
from torch import nn

from tests.docs.pages import blocks
from tests.models.support import program, read_folder, run, save, write_folder


def assert_exports(model, x, folder):
    torch.export.save(torch.export.export(model, (x,)), folder / "model.pt2")
    inputs = write_folder(x, folder / "in")
    run(program("WHITTLE"), "run", folder / "model.pt2", f"--inputs={inputs}", f"--outputs={folder}/out")
    (answer,), expected = read_folder(folder / "out"), model(x)
    assert answer == pytest.approx(expected.numpy(), abs=1e-4 * expected.abs().max().item())


def test_the_spectrogram(tmp_path):
    names = {"torch": torch}
    exec(*blocks("docs/complex.md", "python"), names)
    assert_exports(names["Spectrogram"](), torch.randn(1600), tmp_path)


def test_the_rotation(tmp_path):
    (script,) = blocks("docs/operators.md", "python")

    class Rotation(nn.Module):
        def forward(self, x):
            names = {"torch": torch, "x": x}
            exec(script, names)
            return names["rotation"]

    assert_exports(Rotation(), torch.eye(3) + 0.3 * torch.rand(3, 3), tmp_path)


class Masked(nn.Module):
    def forward(self, image, mask):
        return image - mask


def test_inputs_in_an_npz_file(tmp_path, monkeypatch):
    whittle, (script,) = program("WHITTLE"), blocks("docs/command-line.md", "python")
    monkeypatch.chdir(tmp_path)
    exec(script, {"numpy": numpy, "image": numpy.array([5.0]), "mask": numpy.array([2.0])})
    run(whittle, "run", save(Masked(), "masked.ptl"), "--inputs=in.npz", "--outputs=out")
    assert read_folder(Path("out")) == [3]


def test_the_selection_is_read(tmp_path):
    (tmp_path / "ops.yaml").write_text(*blocks("docs/selection.md", "yaml"))
    assert "aten::add.Tensor" in run(program("WHITTLE"), "trace", f"--selected_ops={tmp_path}/ops.yaml").stdout


def test_the_handling_of_error_codes_compiles(tmp_path):
    fragment = next(block for block in blocks("docs/api.md", "cpp") if "DownloadAgain" in block)
    (tmp_path / "load.cc").write_text(f"""#include "app_rt.h"
        void DownloadAgain(), KeepThePreviousModel(), Log(const char*);
        void Load(const char* path) {{ {fragment} }}""")
    run(program("WHITTLE"), "export", "app/digits.ptl", "--name=app_rt", "-o", tmp_path / "rt")
    flags = ["-std=c++11", "-Werror", "-fsyntax-only", f"-I{tmp_path}/rt"]
    run(Path(program("CLANG")).resolve(), *flags, tmp_path / "load.cc")
