"""Runs the manual's examples. Building this test builds those in Starlark, C and C++.

tests/consumer runs those of building.md, tutorial.md and architecture.md, and the README's first.
"""

import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
import torch
from torch import nn
from torch.jit.mobile import _load_for_lite_interpreter

from tests.docs.pages import PAGES, blocks
from tests.models.support import program, run, write_folder

ROOT = Path.cwd()
EXAMPLES = next(ROOT.parent.glob("*whittle_examples"))
RUN_ELSEWHERE = ["README.md", "service.md", "tutorial.md"]


def commands():
    """Each line that calls `whittle`, and the output that the page shows for it."""
    for page in PAGES:
        for block in blocks(page, "sh", "console") if page.name not in RUN_ELSEWHERE else []:
            first, *output = block.splitlines()
            if first.startswith("$ "):
                yield first.removeprefix("$ "), output
            else:
                yield from ((line, None) for line in block.splitlines() if re.match(r"(bazel-bin/cli/)?whittle ", line))


@pytest.fixture
def folder(tmp_path):
    """What the pages' reader is taken to have."""
    for model in [*Path("tests/docs").glob("*.pt*"), Path("tests/docs/net.onnx")]:
        shutil.copyfile(model, tmp_path / model.name)
    shutil.copyfile("app/digits.ptl", tmp_path / "digits.ptl")
    for name in ("encoder.pt2", "decoder.pt2"):
        shutil.copyfile(tmp_path / "net.pt2", tmp_path / name)
    caffe2 = {"init_net.pb": "", "predict_net.pb": "", "in/0.npy": "image.npy", "out/0.npy": "scores.npy"}
    for sample, name in caffe2.items():
        shutil.copyfile(f"tests/caffe2/samples/nchw/{sample}", tmp_path / (name or sample))
    write_folder(torch.ones(1, 3, 8, 8), tmp_path / "in")
    run(program("WHITTLE"), "trace", tmp_path / "shipped.ptl", "-o", tmp_path / "release-3.yaml")
    (tmp_path / "bazel-bin").symlink_to(ROOT)
    for name in ("app", "new.so", "old.so"):
        (tmp_path / name).symlink_to(ROOT / "app/pruned_runtime_runner")
    for name in ("new.apk", "old.apk"):
        with zipfile.ZipFile(tmp_path / name, "w") as package:
            package.write(tmp_path / "app", "lib/x86_64/libapp.so")
    (tmp_path / "venv").symlink_to(sys.prefix)
    (tmp_path / "libops.so").symlink_to(next((EXAMPLES / "custom").glob("*.so")))
    return tmp_path


@pytest.mark.parametrize(("command", "output"), list(commands()))
def test_commands(command, output, folder):
    # Neither Bazel nor Graphviz is at hand in a test.
    stand_ins = "set -o pipefail; bazel() { echo libops.so; }; dot() { grep digraph; }; "
    path = f"{Path(program('WHITTLE')).parent}:{Path(program('CLANG')).resolve().parent}:{os.environ['PATH']}"
    environment = os.environ | {"PATH": path}
    done = subprocess.run(
        ["bash", "-c", stand_ins + command], cwd=folder, env=environment, capture_output=True, text=True
    )
    if output is None:
        assert done.returncode == 0, done.stderr
    else:
        assert without_figures((done.stdout or done.stderr).splitlines()[: len(output)]) == without_figures(output), (
            done.stderr
        )


def without_figures(lines):
    """Sizes differ between compilers."""
    return [re.sub(r"\s*[-+]?\d[\d,.]*", " N", line).rstrip() for line in lines]


def test_the_readme_shows_what_its_first_command_prints():
    shown = blocks("README.md", "")[0].splitlines()
    printed = Path("app/pruned_runtime_size.txt").read_text().splitlines()
    assert without_figures(printed[: len(shown)]) == without_figures(shown)


def first_score():
    return _load_for_lite_interpreter("app/digits.ptl")(torch.zeros(1, 1, 8, 8))[0, 0].item()


@pytest.mark.parametrize("name", ["c_reader", "compiled", "reader", "threads"])
def test_programs(name, tmp_path):
    (tmp_path / "app").symlink_to(ROOT / "app")
    done = subprocess.run([EXAMPLES / "app" / name], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert float(done.stdout) == pytest.approx(first_score(), rel=1e-4)


def test_the_shared_library_from_python(tmp_path, monkeypatch, capsys):
    (tmp_path / "app").symlink_to(ROOT / "app")
    (tmp_path / "bazel-bin").symlink_to(EXAMPLES)
    (script,), expected = blocks("docs/c-api.md", "python"), first_score()
    monkeypatch.chdir(tmp_path)
    exec(script, {})
    assert float(capsys.readouterr().out) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("script", blocks("docs/exporting.md", "python") + blocks("docs/quantization.md", "python"))
def test_exports_give_files_that_whittle_takes(script, tmp_path, monkeypatch):
    whittle = program("WHITTLE")
    monkeypatch.chdir(tmp_path)
    exec(script, {"torch": torch, "model": nn.Sequential(nn.Linear(224, 4), nn.ReLU())})
    (model,) = tmp_path.iterdir()
    inputs = [] if model.suffix == ".pt2" else ["--input_dims=2,3,224,224"]
    assert "verified on 3 runs" in run(whittle, "optimize", model, *inputs, "-o", "out.ptl").stdout


def test_the_model_with_state_compiles(tmp_path, monkeypatch):
    whittle, (script,) = program("WHITTLE"), blocks("docs/state.md", "python")
    monkeypatch.chdir(tmp_path)
    exec(script, {"torch": torch})
    run(whittle, "compile", "smoother.pt2", "--output_llvm=")
    assert "_STATE_BYTES" in Path("smoother.compiled.h").read_text()


def test_the_common_errors_are_whittles_own():
    texts = Path(program("WHITTLE")).read_bytes()
    quoted = re.findall(r"^\| `([^`]+)` \|", Path("docs/errors.md").read_text(), re.MULTILINE)
    assert quoted and [text for text in quoted if text.encode() not in texts] == []


def test_links_lead_to_pages_and_headings():
    def headings(page):
        titles = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}

    for page in PAGES:
        for name, heading in re.findall(r"\]\(([\w/-]+\.md|)(?:#([\w-]+))?\)", page.read_text()):
            target = page.parent / name if name else page
            if name not in ("CONTRIBUTING.md", "examples/README.md"):
                assert target.exists() and (not heading or heading in headings(target)), f"{page}: {name}#{heading}"
    assert {f"docs/{page.name}" for page in PAGES[1:]} <= set(re.findall(r"docs/[\w-]+\.md", PAGES[0].read_text()))
