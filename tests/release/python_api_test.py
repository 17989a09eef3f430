"""The wheel's Python API, against PyTorch."""

import copy
import importlib
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import torch
from torch import nn

from tests.docs.pages import blocks
from tests.models.support import program, run, save

ROOT = Path.cwd()
WHEEL = program("WHEEL")
(EXAMPLE,) = blocks("docs/python.md", "python")
DTYPES = ["bool", "uint8", "int8", "int16", "int32", "int64", "float16", "bfloat16", "float32", "float64"]
IMAGE = torch.rand(1, 3, 8, 8)


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    with zipfile.ZipFile(WHEEL) as wheel:
        for entry in wheel.infolist():
            Path(wheel.extract(entry, folder)).chmod(entry.external_attr >> 16)
    sys.path.insert(0, str(folder))
    return folder


@pytest.fixture
def api(installed, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return importlib.import_module("whittle")


@pytest.fixture
def net():
    return nn.Sequential(nn.Conv2d(3, 8, 3), nn.BatchNorm2d(8), nn.ReLU(), nn.Flatten(), nn.Linear(288, 64)).eval()


class Identity(nn.Module):
    def forward(self, x):
        return x


class Mixed(nn.Module):
    def forward(self, rows: list[torch.Tensor], scales: dict[str, float], name: str, flag: bool, count: int | None):
        return {name: rows[0] * scales[name]}, [len(rows), -(2**40)], not flag, count, scales[name] / 4, name + "é"


class Counter(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("total", torch.zeros(2))

    def forward(self, x):
        return self.total.add_(x)

    @torch.jit.export
    def check(self, count: int) -> int:
        assert count > 0, "count must be positive"
        return count


def test_the_manuals_example(api, net, capsys):
    names = {"model": net}
    exec(EXAMPLE, names)
    torch.testing.assert_close(names["scores"], net(names["image"]))
    printed = capsys.readouterr().out
    assert "verified on" in printed and int(printed.split()[-1]) == Path("net.ptl").stat().st_size
    assert Path("third_party/rt/rt.h").exists()


@pytest.mark.parametrize("form", ["ptl", "compact"])
def test_arrays_give_arrays_and_tensors_give_tensors(api, net, form):
    torch.export.save(torch.export.export(net, (IMAGE,)), "-a net.pt2")
    api.optimize(Path("-a net.pt2"), Path("-out"), format=form, fuse_bn=False, tolerance=1e-4, weights=None)
    model, expected = api.load("-out", threads=2), net(IMAGE).detach()
    torch.testing.assert_close(model(IMAGE.clone().requires_grad_()), expected)
    assert isinstance(model(IMAGE.numpy()), np.ndarray)
    torch.testing.assert_close(torch.from_numpy(model(IMAGE.numpy())), expected)


def test_load_imports_other_formats_and_takes_options(api, net):
    torch.export.save(torch.export.export(net, (IMAGE,)), "net.pt2")
    torch.jit.script(net).save("net.pt")
    for name in ("net.pt2", "net.pt"):
        torch.testing.assert_close(api.load(name)(IMAGE), net(IMAGE))
    assert 1e-5 < (api.load("net.pt2", weights="int8")(IMAGE) - net(IMAGE)).abs().max() < 0.05


def test_methods_are_joined(api, net):
    torch.export.save(torch.export.export(nn.Tanh(), (IMAGE,)), "squash.pt2")
    api.optimize(torch.export.export(net, (IMAGE,)), "both.ptl", method={"squash": "squash.pt2"})
    torch.testing.assert_close(api.load("both.ptl").run("squash", IMAGE), IMAGE.tanh())


@pytest.mark.parametrize("dtype", DTYPES)
def test_each_dtype_and_layout_comes_back_as_it_went_in(api, dtype):
    model = api.load(save(Identity(), "identity.ptl"))
    whole = torch.arange(24).reshape(2, 3, 4).to(getattr(torch, dtype))
    for tensor in (whole, whole.permute(2, 0, 1)[::2], whole[1, 2, 3], whole[:0]):
        torch.testing.assert_close(model(tensor), tensor, rtol=0, atol=0)
        if dtype != "bfloat16":
            swapped = tensor.numpy().astype(tensor.numpy().dtype.newbyteorder())
            np.testing.assert_array_equal(model(swapped), tensor.numpy(), strict=True)


def test_bfloat16_becomes_float32_in_numpy(api):
    class Narrow(nn.Module):
        def forward(self, x):
            return x.to(torch.bfloat16)

    model = api.load(save(Narrow(), "narrow.ptl"))
    for x in (IMAGE, IMAGE.sum()):
        np.testing.assert_array_equal(model(x.numpy()), x.bfloat16().float().numpy(), strict=True)


def test_numbers_strings_and_containers(api):
    model = api.load(save(Mixed(), "mixed.ptl"))
    inputs = ([IMAGE, IMAGE], {"ü": 3.0}, "ü", True, None)
    (scaled, *rest), (expected, *expected_rest) = model(*inputs), Mixed()(*inputs)
    torch.testing.assert_close(scaled, expected)
    assert rest == expected_rest


def test_state_lasts_until_a_reset_and_results_are_copies(api):
    model = api.load(save(Counter(), "counter.ptl"))
    first = model(torch.ones(2))
    with ThreadPoolExecutor(4) as pool:
        assert sorted(total[0] for total in pool.map(model, [torch.ones(2)] * 200)) == list(range(2, 202))
    model.reset()
    assert model(torch.ones(2)).tolist() == first.tolist() == [1, 1]


def test_errors_have_the_commands_text(api, installed):
    Path("bad.pt2").write_text("not a model")
    printed = run(installed / "_whittle_tools/bin/whittle", "optimize", "bad.pt2", "-o", "out.ptl", code=1).stderr
    for call in (lambda: api.optimize("bad.pt2", "out.ptl"), lambda: api.load("bad.pt2")):
        with pytest.raises(api.Error) as caught:
            call()
        assert printed == f"whittle: {caught.value}\n"
    assert not Path("out.ptl").exists()
    with pytest.raises(api.Error, match="--no_such_option"):
        api.optimize("bad.pt2", "out.ptl", no_such_option=1)
    model = api.load(save(Counter(), "counter.ptl"))
    with pytest.raises(api.Error, match="count must be positive"):
        model.run("check", 0)
    assert model.run("check", np.int64(2)) == 2


def test_what_cannot_be_passed_is_named(api, net):
    model = api.load(save(Counter(), "counter.ptl"))
    for call, error, text in [
        (lambda: api.optimize(net, "out.ptl"), TypeError, "Sequential.*torch.export.export"),
        (lambda: api.export(net, "out"), TypeError, "Sequential.*torch.export.export"),
        (lambda: api.optimize("counter.ptl", "out.ptl", input_dims=[1, 2]), TypeError, "input_dims must be"),
        (lambda: api.size("counter.ptl", format="html"), TypeError, "takes no format"),
        (lambda: api.load("counter.ptl", threads=0), ValueError, "1 or more"),
        (lambda: model(np.ones(2, "complex64")), TypeError, "complex64"),
        (lambda: model(torch.ones(2).to(torch.float8_e5m2)), TypeError, "float8_e5m2; convert"),
        (lambda: model({1}), TypeError, "an input is a set"),
        (lambda: model.run("check", 2**64 + 1), OverflowError, "too large"),
        (lambda: model.run("check\0", 1), ValueError, "NUL"),
        (lambda: copy.copy(model), TypeError, "cannot be copied"),
    ]:
        with pytest.raises(error, match=text):
            call()


def test_size_counts_models_and_compares(api):
    runner, digits = ROOT / "app/pruned_runtime_runner", ROOT / "app/digits.ptl"
    report = api.size(runner, model=[digits], base=runner, base_model=[digits])
    assert report.stripped_bytes < report.unstripped_bytes == runner.stat().st_size
    assert report.shipped_bytes == report.stripped_bytes + digits.stat().st_size
    assert "base" in report.details


def test_export_compiles_a_program(api, net):
    api.export(torch.export.export(net, (IMAGE,)), "out", compiled=True)
    assert "model_run(" in Path("out/model.h").read_text()
