"""`whittle size` on models of each format, against the tensors that went into them."""

import gzip
import random
import subprocess
from pathlib import Path

import numpy as np
import onnx
import pytest
import torch
from onnx import numpy_helper
from torch import nn

from tests.models.support import save
from tests.sizer import tools
from tests.sizer.tools import FIXTURES, by_name, clang, report_of, total, whittle

X = torch.ones(1, 40)
CAFFE2 = Path("tests/caffe2/samples/nchw")


class Wasteful(nn.Module):
    def __init__(self, width=30):
        super().__init__()
        self.first, self.twin = nn.Linear(40, width), nn.Linear(40, width, bias=False)
        self.twin.weight = nn.Parameter(self.first.weight.detach().clone())
        self.steps = nn.Buffer(torch.arange(width))
        self.forgotten = nn.Buffer(torch.randn(500))

    def forward(self, x):
        return self.first(x) * self.twin(x + 1) + self.steps


def write_model(form, folder, width=30):
    model, path = Wasteful(width).eval(), folder / f"{form}{width}"
    if form in ("lite", "flatbuffer"):
        return save(model, path, (X,), flatbuffer=form == "flatbuffer")
    if form == "script":
        torch.jit.script(model).save(path)
    elif form == "pt2":
        with path.open("wb") as file:
            torch.export.save(torch.export.export(model, (X,)), file)
    else:
        graph = onnx.parser.parse_model(
            '<ir_version: 8, opset_import: ["": 17]> g (float[1, 40] x) => (float[1, N] y) { '
            "a = Gemm<transB = 1>(x, w, b) c = Gemm<transB = 1>(x, v) d = Cast<to = 1>(steps) "
            "e = Mul(a, c) y = Add(e, d) }"
        )
        names = {"w": "first.weight", "b": "first.bias", "v": "twin.weight"}
        for node in graph.graph.node:
            node.input[:] = [names.get(name, name) for name in node.input]
        graph.graph.initializer.extend(numpy_helper.from_array(t.numpy(), n) for n, t in model.state_dict().items())
        onnx.save(graph, path, "protobuf", save_as_external_data=form == "external", location=f"{path.name}.data")
    return path


def assert_adds_up(report, *files):
    assert report["shippedBytes"] == sum(file.stat().st_size for file in files)
    assert total(report["sections"], "fileBytes") == total(report["symbols"], "fileBytes") == report["shippedBytes"]


@pytest.mark.parametrize("form", ["lite", "flatbuffer", "script", "pt2", "onnx", "external"])
def test_tensors_and_waste(form, tmp_path):
    report = report_of(write_model(form, tmp_path))
    assert_adds_up(report, *tmp_path.iterdir())
    tensors = {name: (row["fileBytes"], row.get("dtype")) for name, row in by_name(report["symbols"]).items()}
    assert tensors["first.weight"] == (4800, "float32") and tensors["steps"] == (240, "int64")
    waste = by_name(report["waste"])
    assert (waste["duplicate weights"]["fileBytes"], waste["unused weights"]["examples"]) == (4800, ["forgotten"])
    assert all(row["remedy"] for row in waste.values())


def test_layers_dtypes_and_the_compressed_size(tmp_path):
    model = write_model("lite", tmp_path)
    assert by_name(report_of(model, "--by=layer")["breakdown"])["first"]["fileBytes"] == 4800 + 120
    assert by_name(report_of(model, "--by=dtype")["breakdown"])["int64"]["fileBytes"] == 240
    compressed = len(gzip.compress(model.read_bytes(), 6))
    assert report_of(model)["shippedCompressedBytes"] == pytest.approx(compressed, rel=0.02)


@pytest.mark.parametrize("output", ["ptl", "compact"])
def test_the_remedy_removes_the_waste(output, tmp_path):
    model = write_model("lite", tmp_path)
    assert {"debug records", "bundled inputs"} <= by_name(report_of(model)["waste"]).keys()
    assert "whittle optimize" in whittle("size", model)
    whittle("optimize", model, f"--format={output}", "-o", tmp_path / "lean")
    report = report_of(tmp_path / "lean")
    assert_adds_up(report, tmp_path / "lean")
    assert "waste" not in report


def test_a_caffe2_net_counts_its_init_net():
    nets = CAFFE2 / "predict_net.pb", CAFFE2 / "init_net.pb"
    report = report_of(nets[0], f"--init_net={nets[1]}")
    assert_adds_up(report, *nets)
    assert any(row.get("dtype") == "float32" for row in report["symbols"])


def test_a_binary_ships_with_its_models_and_a_diff_names_the_tensors(tmp_path):
    clang(FIXTURES / "program.c", FIXTURES / "helper.c", "-o", tmp_path / "app")
    for side, width in (("old", 30), ("new", 60)):
        (tmp_path / side).mkdir()
        write_model("script", tmp_path, width).rename(tmp_path / side / "net.pt")
    app, old, new = tmp_path / "app", tmp_path / "old/net.pt", tmp_path / "new/net.pt"
    report = report_of(app, f"--model={new}", f"--base={app}", f"--base-model={old}")
    assert report["shippedBytes"] == report["strippedBytes"] + new.stat().st_size
    assert report["diff"]["shipped"]["deltaBytes"] == new.stat().st_size - old.stat().st_size
    change = by_name(report["diff"]["tensors"])["first.weight"]
    assert (change["file"], change["deltaBytes"]) == ("net.pt", 4800)


@pytest.mark.parametrize("form", ["lite", "flatbuffer", "pt2", "onnx"])
def test_a_damaged_model_gets_an_error_or_a_report_that_adds_up(form, tmp_path):
    whole, noise = np.fromfile(write_model(form, tmp_path, width=1), np.uint8), random.Random(1)
    for _ in range(15):
        damaged = whole.copy()
        damaged[noise.sample(range(len(whole)), 8)] = noise.randrange(256)
        damaged.tofile(tmp_path / "damaged")
        done = subprocess.run([tools.WHITTLE, "size", tmp_path / "damaged", "--format=json"], capture_output=True)
        assert done.returncode in (0, 1)
        if done.returncode == 0:
            assert_adds_up(tools.parse_report(done.stdout), tmp_path / "damaged")
