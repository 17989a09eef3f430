"""Every form of model file gives PyTorch's answer, also after optimisation, and selects its build feature."""

import io
import struct
import zipfile

import pytest
import torch
import yaml
from torch import Tensor, nn
from torch.jit.mobile import _backport_for_mobile, _load_for_lite_interpreter

from tests.models import forms, samples
from tests.models.support import assert_agrees, program, run, run_runner, save

RUNNER, TRACER, OPTIMIZER = program("FULL_RUNNER"), program("MODEL_TRACER"), program("OPTIMIZER")
MATRIX = torch.tensor([[1.0, -2.0, 3.0], [0.5, 0.25, -8.0]])
IMAGE = torch.linspace(-1, 1, 50).view(1, 2, 5, 5)
WHOLE = torch.tensor([7, -7, 9])


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return save(samples.convolutional(), tmp_path_factory.mktemp("plain") / "model.ptl", (IMAGE,))


def selection(folder, *flags, code=0):
    done = run(TRACER, f"--build_yaml_path={folder}/ops.yaml", *flags, code=code)
    return yaml.safe_load((folder / "ops.yaml").read_text()) if code == 0 else done.stderr


def features(model):
    return selection(model.parent, f"--model_input_path={model}")["build_features"]


def optimized(model):
    run(OPTIMIZER, f"--model={model}", f"--output={model.parent}/optimized.ptl")
    return model.parent / "optimized.ptl"


def assert_agrees_optimized_too(model, *inputs, eager):
    for path in (model, optimized(model)):
        assert_agrees(RUNNER, path, *inputs, eager=eager)


def test_pytorchs_own_zip_needs_no_feature(model):
    assert features(model) == []


class LooksUp(nn.Module):
    def __init__(self):
        super().__init__()
        self.numbers = {"a": 1}

    def forward(self, key: str):
        return self.numbers[key]


def test_indexing_a_dict_selects_the_hash_table(tmp_path):
    assert features(save(LooksUp(), tmp_path / "model.ptl")) == ["dict_index"]


@pytest.mark.parametrize("form", forms.ARCHIVES)
def test_archives(model, tmp_path, form):
    rewrite, feature = forms.ARCHIVES[form]
    path = rewrite(model, tmp_path / "given.ptl")
    assert_agrees_optimized_too(path, IMAGE, eager=_load_for_lite_interpreter(str(model)))
    assert features(path) == [feature]


def test_export_archives_in_every_form(tmp_path):
    network = samples.convolutional().eval()
    torch.export.save(torch.export.export(network, (IMAGE,)), tmp_path / "model.pt2")
    for rewrite, _ in forms.ARCHIVES.values():
        assert_agrees(RUNNER, optimized(rewrite(tmp_path / "model.pt2", tmp_path / "given.pt2")), IMAGE, eager=network)


class Echo(nn.Module):
    def __init__(self, data):
        super().__init__()
        self.data = data

    def forward(self):
        return self.data


@pytest.mark.parametrize("level", [1, 6, 9])
def test_deflate_with_long_codes_runs_and_far_matches(tmp_path, level):
    skewed = torch.empty(100_000).exponential_(0.15, generator=torch.Generator().manual_seed(0)).to(torch.uint8)
    echo = Echo(torch.cat([skewed, skewed[-32_000:], torch.zeros(70_000, dtype=torch.uint8), skewed[:3].repeat(99)]))
    assert_agrees(RUNNER, forms.deflated(save(echo, tmp_path / "a.ptl"), tmp_path / "b.ptl", level), eager=echo)


def test_records_beyond_4_gib(model, tmp_path):
    with (tmp_path / "large.ptl").open("wb") as file, zipfile.ZipFile(file, "w") as archive:
        for index, (name, data) in enumerate(forms.records(model).items()):
            if index == 1:
                archive.start_dir = 5 << 30  # A hole, which takes no room on the disk.
            archive.writestr(name, data)
    assert_agrees(RUNNER, tmp_path / "large.ptl", IMAGE, eager=_load_for_lite_interpreter(str(model)))
    assert features(tmp_path / "large.ptl") == ["zip64"]


class Constants(nn.Module):
    """An attribute of each kind that a flatbuffer can hold, and two views of one storage."""

    def __init__(self):
        super().__init__()
        self.whole = torch.arange(6, dtype=torch.int16)
        self.view = self.whole.view(2, 3).t()[1:]
        self.numbers = ([1, -(2**40)], [0.5], [False, True], -3, 2.5, True)
        self.table = {"a": [MATRIX.double(), torch.zeros(0)], "": [MATRIX]}
        self.nothing = None
        self.place = torch.device("cpu")

    def forward(self, x: Tensor, name: str = "a"):
        self.whole.add_(1)
        return x.to(self.place), self.view, self.numbers, self.table[name], self.nothing is None


FLAT = {
    "constants": Constants,
    "branches": samples.Branches,
    "exits": samples.Exits,
    "restored": samples.Restored,
    "interfaces": samples.Interfaces,
    "queries": samples.Queries,
    "views": samples.Views,
    "traced": lambda: torch.jit.trace(samples.ShapeAsTensor(), MATRIX),
}


@pytest.mark.parametrize("name", FLAT)
def test_flatbuffers(tmp_path, name):
    path = save(FLAT[name](), tmp_path / "flat.ptl", flatbuffer=True)
    for given in (path, optimized(path)):
        # From a buffer, since PyTorch crashes if a model writes to the weights of a mapped flatbuffer.
        assert_agrees(RUNNER, given, MATRIX, eager=_load_for_lite_interpreter(io.BytesIO(path.read_bytes())))
    assert features(path) == (["dict_index", "flatbuffer"] if name == "constants" else ["flatbuffer"])


def test_a_flatbuffer_with_prepacked_weights_and_bundled_inputs(tmp_path):
    path = save(samples.convolutional(), tmp_path / "flat.ptl", (IMAGE,), mobile=True, flatbuffer=True)
    assert_agrees_optimized_too(path, IMAGE, eager=_load_for_lite_interpreter(str(path)))
    kernels = selection(tmp_path, f"--model_input_path={path}")["kernel_metadata"]
    assert {dtype for dtypes in kernels.values() for dtype in dtypes} == {"Float"}


def test_versions_4_to_9_agree_and_a_later_one_is_refused(tmp_path):
    network = samples.convolutional().eval()
    files = {9: save(network, tmp_path / "9.ptl", flatbuffer=True), 8: save(network, tmp_path / "8.ptl")}
    for version in (4, 5, 6, 7):
        files[version] = tmp_path / f"{version}.ptl"
        assert _backport_for_mobile(str(files[8]), str(files[version]), version)
    for version, path in files.items():
        assert torch.jit.mobile._get_model_bytecode_version(str(path)) == version
        assert_agrees(RUNNER, path, IMAGE, eager=network)

    flat = bytearray(files[9].read_bytes())
    (root,) = struct.unpack_from("<I", flat)
    (field,) = struct.unpack_from("<H", flat, root - struct.unpack_from("<i", flat, root)[0] + 4)
    struct.pack_into("<I", flat, root + field, 10)
    zipped = {n: d.replace(b"K\x08", b"K\x0a", n.endswith("bytecode.pkl")) for n, d in forms.records(files[8]).items()}
    (tmp_path / "flat.ptl").write_bytes(flat)
    for path in (tmp_path / "flat.ptl", forms.write_zip(zipped, tmp_path / "zip.ptl", zipfile.ZIP_STORED)):
        message = run_runner(RUNNER, path, [IMAGE], code=1)
        assert "version 10, and this runtime reads 4 to 9; export the model with torch.export" in message


def test_a_flatbuffer_that_is_cut_off(tmp_path):
    whole = save(samples.convolutional(), tmp_path / "flat.ptl", flatbuffer=True).read_bytes()
    for kept in (len(whole) // 10, len(whole) // 2, len(whole) - 20):
        (tmp_path / "cut.ptl").write_bytes(whole[:kept])
        assert "cut off" in run_runner(RUNNER, tmp_path / "cut.ptl", [IMAGE], code=1)


@pytest.mark.parametrize("version", [3, 4])
def test_integer_division_means_what_it_did(tmp_path, version):
    path = forms.with_operator_version(save(samples.Division(), tmp_path / "a.ptl"), tmp_path / "old.ptl", version)
    reference = _load_for_lite_interpreter(str(path))
    assert reference(WHOLE)[0].is_floating_point() == (version == 4)
    for x in (WHOLE, WHOLE.float()):
        assert_agrees_optimized_too(path, x, eager=reference)
    assert features(path) == (["upgraders"] if version == 3 else [])


class Changed(nn.Module):
    def forward(self, x: Tensor):
        return torch.full([2], 3), torch.linspace(0, 1, 5), torch.logspace(0, 1, 5), nn.functional.gelu(x)


@pytest.mark.parametrize("version", [4, 5, 7, 8, 9, 10])
def test_other_operators_mean_what_they_did(tmp_path, version):
    path = forms.with_operator_version(save(Changed(), tmp_path / "a.ptl"), tmp_path / "old.ptl", version)
    # PyTorch's lite interpreter leaves out the upgrader for full, which its full interpreter has.
    assert_agrees_optimized_too(path, MATRIX, eager=torch.jit.load(str(path)))
    assert features(path) == (["upgraders"] if version < 10 else [])


@pytest.mark.parametrize("flatbuffer", [False, True])
def test_extra_files_survive_optimisation(tmp_path, flatbuffer):
    extra = {"labels.txt": "cat\ndog", "a/b.bin": "\0\1"}
    path = save(samples.Simple(), tmp_path / "a.ptl", flatbuffer=flatbuffer, extra_files=extra)
    for given in (path, forms.by_finder({"a.ptl": path.read_bytes()}, tmp_path / "a.zip")):
        kept = {name.partition("/extra/")[2]: data for name, data in forms.records(optimized(given)).items()}
        assert {name: data.decode() for name, data in kept.items() if name} == extra


def test_features_can_be_asked_for_and_are_read_back(tmp_path):
    asked = selection(tmp_path, "--extra_ops=aten::div.Tensor", "--build_features=zip64,upgraders")
    assert asked["build_features"] == ["upgraders", "zip64"] and "whittle::div_v3.Tensor" in asked["operators"]
    assert selection(tmp_path, f"--selected_ops={tmp_path}/ops.yaml") == asked
    message = selection(tmp_path, "--extra_ops=aten::relu", "--build_features=gzip", code=1)
    assert 'no build feature "gzip"; there are deflate, flatbuffer' in message


def test_host_tools_check_every_record(model, tmp_path):
    damaged = bytearray(model.read_bytes())
    damaged[damaged.index(max((d for name, d in forms.records(model).items() if "/data/" in name), key=len))] ^= 1
    (tmp_path / "bad.ptl").write_bytes(damaged)
    for path in (tmp_path / "bad.ptl", forms.by_finder({"bad.ptl": bytes(damaged)}, tmp_path / "bad.zip")):
        assert "fails its checksum" in selection(tmp_path, f"--model_input_path={path}", code=1)
        assert "fails its checksum" in run(OPTIMIZER, f"--model={path}", f"--output={tmp_path}/o.ptl", code=1).stderr
