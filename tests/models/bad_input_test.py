"""Files and inputs that are not what they should be get one clear message, and leave no output."""

import random
import subprocess
import zipfile

import numpy as np
import pytest
import torch

from tests.models import samples
from tests.models.support import assert_agrees, program, read_folder, run, run_runner, save, write_folder

RUNNER = program("FULL_RUNNER")
IMAGE = torch.ones(1, 2, 5, 5)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return save(samples.convolutional(), tmp_path_factory.mktemp("good") / "model.ptl")


def edited(model, path, record, old, new, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(model) as source, zipfile.ZipFile(path, "w", compression) as target:
        for name in source.namelist():
            data = source.read(name)
            assert not name.endswith(record) or old in data
            target.writestr(name, data.replace(old, new, 1) if name.endswith(record) else data)


def write(data):
    return lambda model, path: path.write_bytes(data)


def pickled_text(text):
    return b"X" + len(text).to_bytes(4, "little") + text


OTHER_FILES = {
    "full TorchScript; run whittle optimize": lambda _, path: torch.jit.script(samples.Simple()).save(str(path)),
    "state_dict.*torch.export": lambda _, path: torch.save(samples.convolutional().state_dict(), path),
    "torch.save file": lambda _, path: torch.save({}, path, _use_new_zipfile_serialization=False),
    "torch.export.*optimized_model": lambda _, path: torch.export.save(
        torch.export.export(samples.Simple(), (IMAGE,)), path
    ),
    "an ONNX model; run whittle optimize": write(b"\x08\x08\x12\x07pytorch\x1a\x052.9.1"),
    "ExecuTorch.*torch.export": write(b"\x1c\0\0\0ET12" + bytes(32)),
    "an ExecuTorch .pte": write(b"<\0\0\0ET12" + bytes(32)),
    "TensorFlow Lite": write(b"<\0\0\0TFL3" + bytes(32)),
    "safetensors": write(b'<\1\0\0\0\0\0\0{"weight":'),
    "Git LFS.*git lfs pull": write(b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n"),
    "web page.*raw file": write(b"<!DOCTYPE html>"),
    "empty.*copy it again": write(b""),
    "cut off.*copy it again": lambda model, path: path.write_bytes(model.read_bytes()[:3000]),
    "cuda:0.*model.cpu": lambda m, path: edited(m, path, "/data.pkl", pickled_text(b"cpu"), pickled_text(b"cuda:0")),
    "version 11.*4 to 9.*torch.export": lambda m, path: edited(m, path, "bytecode.pkl", b"K\x08", b"K\x0b"),
    "zipped again with method 12": lambda m, path: edited(m, path, "/data.pkl", b"", b"", zipfile.ZIP_BZIP2),
    "made by os.system": lambda m, path: edited(m, path, "/data.pkl", b"collections\nOrderedDict", b"os\nsystem"),
    "No such file": lambda model, path: None,
    "Is a directory": lambda model, path: path.mkdir(),
}


@pytest.mark.parametrize("expected", OTHER_FILES)
def test_says_what_the_file_is_and_what_to_do(model, tmp_path, expected):
    OTHER_FILES[expected](model, tmp_path / "given.ptl")
    with pytest.raises(ValueError, match=expected):
        raise ValueError(run_runner(RUNNER, tmp_path / "given.ptl", [IMAGE], code=1))


def test_files_are_told_by_content(model, tmp_path):
    (tmp_path / "model.pt").write_bytes(model.read_bytes())
    assert_agrees(RUNNER, tmp_path / "model.pt", IMAGE)


def test_records_need_not_be_aligned(model, tmp_path):
    edited(model, tmp_path / "repacked.ptl", "/data.pkl", b"", b"")
    assert_agrees(RUNNER, tmp_path / "repacked.ptl", IMAGE)


def test_damaged_bytecode_never_crashes(model, tmp_path):
    original = model.read_bytes()
    inputs = write_folder([IMAGE], tmp_path / "in")
    start = original.index(b"instructions")
    generator = random.Random(0)
    for _ in range(200):
        damaged = bytearray(original)
        damaged[generator.randrange(start, start + 2000)] = generator.choice([0, 1, 2, 3, 9, 75, 104, 255])
        (tmp_path / "damaged.ptl").write_bytes(damaged)
        command = [RUNNER, f"--model={tmp_path}/damaged.ptl", f"--inputs={inputs}", f"--outputs={tmp_path}/out"]
        done = subprocess.run(command, capture_output=True, timeout=60)
        assert done.returncode == 0 or (done.returncode == 1 and done.stderr.startswith(b"error: "))


@pytest.mark.parametrize(
    "inputs, expected",
    [
        ([], "forward was given 0 inputs, but takes 1: Tensor input"),
        ([IMAGE, IMAGE], "forward was given 2 inputs, but takes 1"),
        ([torch.ones(1, 3, 5, 5)], "[1, 3, 5, 5]"),
        ([IMAGE.long()], "int64"),
    ],
)
def test_wrong_inputs(model, inputs, expected):
    assert expected in run_runner(RUNNER, model, inputs, code=1)


def run_on_file(tmp_path, code=0):
    simple = save(samples.Simple(), tmp_path / "simple.ptl")
    return run(RUNNER, f"--model={simple}", f"--inputs={tmp_path}", f"--outputs={tmp_path}/out", code=code)


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_npy_in_column_major_order(tmp_path, version):
    array = np.asfortranarray(np.arange(6, dtype=np.float64).reshape(2, 3))
    with (tmp_path / "0.npy").open("wb") as file:
        np.lib.format.write_array(file, array, version)
    run_on_file(tmp_path)
    np.testing.assert_array_equal(read_folder(tmp_path / "out")[0], 14 * array)


@pytest.mark.parametrize(
    "array, kept, expected",
    [
        (np.ones(3, ">f4"), None, "dtype is not supported"),
        (np.ones(3, np.complex64), None, "dtype is not supported"),
        (np.ones(300), 400, "cut off"),
        (np.ones(3), 4, "not a .npy file"),
    ],
)
def test_bad_npy(tmp_path, array, kept, expected):
    np.save(tmp_path / "0.npy", array)
    (tmp_path / "0.npy").write_bytes((tmp_path / "0.npy").read_bytes()[:kept])
    message = run_on_file(tmp_path, code=1).stderr
    assert "0.npy" in message and expected in message


def test_a_failed_write_leaves_no_file(tmp_path):
    views = save(samples.Views(), tmp_path / "views.ptl")
    inputs = write_folder([torch.ones(2, 2)], tmp_path / "in")
    (tmp_path / "out" / "2.npy" / "in the way").mkdir(parents=True)
    done = run(RUNNER, f"--model={views}", f"--inputs={inputs}", f"--outputs={tmp_path}/out", code=1)
    assert "cannot write" in done.stderr
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["2.npy"]


@pytest.mark.parametrize("flag", ["--iters=0", "--iters=x", "--modle=x", "--iters=1"])
def test_wrong_flags(flag):
    assert "--" in run(RUNNER, flag, code=1).stderr
