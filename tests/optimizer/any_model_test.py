"""Every command takes a .pt2 as it is, and an optimised file knows its inputs."""

import json
import os
import pty
import shutil
import subprocess
import zipfile

import numpy
import pytest
import torch
from torch import nn
from torch.utils.bundled_inputs import bundle_inputs

from tests.optimizer.driver import module_of

IDS = torch.tensor([[101, 7592, 2088, 102]])


def whittle(*words, code=0):
    done = subprocess.run([os.environ["WHITTLE"], *map(str, words)], capture_output=True, text=True)
    assert done.returncode == code, done.stderr
    return done


def export(model, inputs, path):
    torch.export.save(torch.export.export(model.eval(), inputs), path)
    return path


def optimized(path, *flags):
    whittle("optimize", path, "-o", path.with_name("optimized.ptl"), *flags)
    return path.with_name("optimized.ptl")


def scripted(source, inputs, path):
    module = torch.jit.script(type(path.stem, (nn.Module,), {})())
    module.define(source + "\n")
    bundle_inputs(module, [inputs])._save_for_lite_interpreter(str(path))
    return path


def record_of(path):
    with zipfile.ZipFile(path) as archive:
        return json.loads(archive.read("model/whittle_inputs"))


def with_record(path, record):
    changed = path.with_name("changed.ptl")
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(changed, "w") as new:
        for name in old.namelist():
            new.writestr(name, record if name.endswith("whittle_inputs") else old.read(name))
    return changed


def selection_of(*words):
    """Without the names of the models."""
    lines = whittle("trace", *words).stdout.splitlines()
    return [line for line in lines if ".ptl" not in line and ".pt2" not in line]


@pytest.fixture(scope="module")
def net():
    torch.manual_seed(0)
    return nn.Sequential(nn.Conv2d(3, 16, 3), nn.BatchNorm2d(16), nn.ReLU(), nn.Flatten(), nn.Linear(64, 5)).eval()


@pytest.fixture(scope="module")
def archive(net, tmp_path_factory):
    return export(net, (torch.randn(1, 3, 4, 4),), tmp_path_factory.mktemp("net") / "net.pt2")


def test_run_gives_pytorchs_answer_whatever_the_files_name(net, archive, tmp_path):
    x = torch.randn(1, 3, 4, 4)
    (tmp_path / "in").mkdir()
    numpy.save(tmp_path / "in/0.npy", x.numpy())
    misnamed = shutil.copy(archive, tmp_path / "net.ptl")
    whittle("run", misnamed, f"--inputs={tmp_path}/in", f"--outputs={tmp_path}/out")
    torch.testing.assert_close(torch.from_numpy(numpy.load(tmp_path / "out/0.npy")), net(x))
    assert "float32[1, 5]" in whittle("run", archive).stdout  # On its sample input.


def test_given_inputs_go_only_to_a_forward(archive, tmp_path):
    joined, both = tmp_path / "joined.ptl", tmp_path / "both.ptl"
    whittle("optimize", "--method", f"encode={archive}", "-o", joined)
    assert selection_of(joined, archive, "--input_dims=1,3,4,4") == selection_of(joined, archive)
    done = whittle("optimize", archive, f"--method=encode={archive}", "--input_dims=1,3,4,4", "-o", both)
    assert "not verified" not in done.stdout


def test_inspect_shows_an_archive_as_it_was_exported(archive):
    text = whittle("inspect", archive).stdout
    assert "torch.export archive" in text and "aten::batch_norm" in text and "forward(float32[1, 3, 4, 4])" in text


def test_the_selection_for_an_archive_is_that_of_its_optimised_file(archive, tmp_path):
    selection = selection_of(archive)
    assert selection == selection_of(optimized(archive))
    assert not any("batch_norm" in line for line in selection)
    whittle("trace", optimized(archive), "-o", tmp_path / "shipped.yaml")
    whittle("check", archive, f"--selected_ops={tmp_path}/shipped.yaml")
    whittle("trace", optimized(archive, "--portable"), "-o", tmp_path / "other.yaml")
    assert "whittle::packed" in whittle("check", archive, f"--selected_ops={tmp_path}/other.yaml", code=1).stdout


def test_bench_times_what_would_ship(archive):
    assert "whittle::packed_conv" in whittle("bench", archive, "--iters=1", "--profile").stdout


def test_export_writes_the_file_to_ship(archive, tmp_path):
    whittle("export", archive, "-o", tmp_path / "project")
    assert (tmp_path / "project/net.ptl").read_bytes() == optimized(archive).read_bytes()
    assert "whittle::packed_conv" in (tmp_path / "project/net.yaml").read_text()
    twin = shutil.copy(archive, tmp_path / "net.pt2")
    assert "rename" in whittle("export", archive, twin, "-o", tmp_path / "twins", code=1).stderr
    assert not (tmp_path / "twins").exists()


def test_inspect_lists_all_that_an_archive_lacks(tmp_path):
    def forward(self, x, wide):
        y = torch.cond(x.sum() > 0, torch.special.airy_ai, torch.sin, (x,))
        return torch.special.bessel_j0(y), y.to(torch.float8_e5m2), wide.clone()

    path = export(module_of(forward), (torch.ones(2), torch.ones(2, dtype=torch.uint16)), tmp_path / "lacking.pt2")
    text = whittle("inspect", path).stdout
    assert "forward(x, wide)" in text and "float8_e5m2" in text and "uint16" in text
    lacked = [line.split()[1] for line in text.splitlines() if line.endswith("(Whittle lacks it)")]
    assert lacked == ["aten::special_airy_ai", "aten::special_bessel_j0"]
    assert "aten::sin\n" in text
    whittle("run", path, code=1)


def test_inspect_refuses_a_damaged_archive(archive, tmp_path):
    with zipfile.ZipFile(archive) as old, zipfile.ZipFile(tmp_path / "bad.pt2", "w") as new:
        for name in old.namelist():
            new.writestr(name, b"{" if name.endswith("model.json") else old.read(name))
    assert "damaged" in whittle("inspect", tmp_path / "bad.pt2", code=1).stderr


def test_later_commands_know_the_inputs(archive, tmp_path):
    file = optimized(archive)
    assert "forward(float32[1, 3, 4, 4])" in whittle("inspect", file).stdout
    assert selection_of(file) == selection_of(file, "--input_dims=1,3,4,4")
    assert "no inputs" not in whittle("export", file, "-o", tmp_path / "pruned").stderr
    assert "median" in whittle("bench", file, "--iters=1").stdout
    whittle("compile", file, f"--output_source={tmp_path}/net.cc", "--output_model=", "--output_llvm=")
    assert "float32 [1, 3, 4, 4]" in (tmp_path / "net.h").read_text()
    assert "verified on 3 runs of made-up" in whittle("optimize", file, "-o", tmp_path / "again.ptl").stdout
    assert record_of(tmp_path / "again.ptl") == record_of(file)


def test_given_inputs_replace_the_recorded_ones(tmp_path):
    file = optimized(scripted("def forward(self, x):\n  return x * x", (torch.ones(2),), tmp_path / "square.ptl"))
    selection = "\n".join(selection_of(file, "--input_dims=2", "--input_types=int32", "--dtypes=traced"))
    assert "Int" in selection and "Float" not in selection


def test_integers_are_made_up_so_that_the_model_takes_them(tmp_path):
    def forward(self, ids, types, lengths):
        return self.words(ids) + self.types(types), 12 // lengths

    model = module_of(forward, words=nn.Embedding(8000, 2), types=nn.Embedding(1, 2))
    file = optimized(export(model, (IDS, torch.zeros_like(IDS), torch.tensor([4])), tmp_path / "text.pt2"))
    assert "median" in whittle("bench", file, "--iters=1").stdout
    assert IDS.numpy().tobytes() not in file.read_bytes() and "7592" not in json.dumps(record_of(file))


def test_other_values_are_recorded_only_if_the_code_holds_them(tmp_path):
    source = """def forward(self, x: Dict[str, Tensor], mode: str, text: str, ids: List[int], pin: int, flip: bool):
        assert mode == "fast" and flip
        return x["pixels"] * len(text) / pin + ids[2]"""
    inputs = ({"pixels": torch.ones(3)}, "fast", "my secret", IDS[0].tolist(), 86753, True)
    file = optimized(scripted(source, inputs, tmp_path / "mixed.ptl"))
    assert not any(word in file.read_bytes() for word in (b"secret", b"7592", b"86753"))
    assert "median" in whittle("bench", file, "--iters=1").stdout


def test_entries_whose_keys_are_left_out_keep_their_dtypes(tmp_path):
    source = "def forward(self, x: Dict[str, Tensor]):\n  return [t * t for t in x.values()]"
    inputs = ({"alice": torch.ones(1), "bob": torch.ones(2, dtype=torch.int32)},)
    original = scripted(source, inputs, tmp_path / "named.ptl")
    file = optimized(original)
    assert b"alice" not in file.read_bytes()
    assert all(dtype in "".join(selection_of(file, "--dtypes=traced")) for dtype in ("Float", "Int"))


def test_a_model_that_refuses_made_up_values_is_traced_by_dtype(tmp_path):
    source = """def forward(self, ids):
        assert int(ids[0, 0]) == 101, "no start token"
        return ids.float().tanh()"""
    original = scripted(source, (IDS,), tmp_path / "picky.ptl")
    file = optimized(original)
    numpy.save(tmp_path / "ids.npy", IDS.numpy())
    for mode in ("safe", "traced"):
        assert "made up" in whittle("trace", file, f"--dtypes={mode}", "-o", tmp_path / "ops.yaml").stderr
        whittle("check", file, f"--selected_ops={tmp_path}/ops.yaml", f"--input_files={tmp_path}/ids.npy")
    assert "input_files" in whittle("bench", file, code=1).stderr
    assert "not verified" in whittle("optimize", file, "-o", tmp_path / "again.ptl").stdout


def test_a_record_of_a_later_version_is_passed_over(archive):
    later = with_record(optimized(archive), json.dumps({"version": 2}))
    assert "no inputs" in whittle("trace", later).stderr
    whittle("bench", later, "--iters=1", "--input_dims=1,3,4,4")


@pytest.mark.parametrize("input_text", ['{"kind": "Tensor", "dtype": "float7", "shape": []}', '{"kind": "List"}', "["])
def test_a_damaged_record_is_named(archive, input_text):
    damaged = with_record(optimized(archive), '{"version": 1, "methods": {"forward": [[' + input_text + "]]}}")
    assert "record of inputs" in whittle("bench", damaged, code=1).stderr


def test_a_failed_check_leaves_the_destination_alone(archive, tmp_path):
    (tmp_path / "kept.ptl").write_text("earlier")
    whittle("optimize", archive, "-o", tmp_path / "kept.ptl", "--weights=int8", "--tolerance=0", code=1)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_a_file_can_be_optimised_in_place(archive, tmp_path):
    file = shutil.copy(archive, tmp_path / "net")
    whittle("optimize", file, "-o", file)
    assert file.read_bytes() == optimized(archive).read_bytes()


def test_long_work_shows_progress_on_a_terminal(tmp_path):
    source = "def forward(self, x):\n  while bool(x.sum() > 0):\n    x = x * 1\n  return x"
    command = [os.environ["WHITTLE"], "optimize", scripted(source, (torch.ones(1),), tmp_path / "endless.ptl")]
    ours, theirs = pty.openpty()
    with subprocess.Popen([*command, "-o", tmp_path / "out.ptl"], stdout=subprocess.DEVNULL, stderr=theirs) as process:
        os.close(theirs)
        shown = os.read(ours, 200)
        process.kill()
    os.close(ours)
    assert shown.startswith(b"\r[") and b"running forward" in shown
