"""The host tools take inputs in every form that NumPy writes."""

import json

import numpy as np
import pytest
import torch
from torch import Tensor, nn

from tests.models.support import assert_same, leaves, program, read_folder, run, save

WHITTLE = program("WHITTLE")
A, B = np.arange(6, dtype=np.float32).reshape(2, 3), np.array([10, 20, 40], np.float32)


class Copies(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return x.clone()


class Difference(nn.Module):
    def forward(self, left: Tensor, right: Tensor, scale: Tensor | None = None, shift: Tensor | None = None) -> Tensor:
        result = left - right if scale is None else (left - right) * scale
        return result if shift is None else result + shift


@pytest.fixture(scope="module")
def copies(tmp_path_factory):
    return save(Copies(), tmp_path_factory.mktemp("copies") / "model.ptl")


@pytest.fixture(scope="module")
def difference(tmp_path_factory):
    return save(Difference(), tmp_path_factory.mktemp("difference") / "model.ptl")


def outputs(model, folder, *flags):
    run(WHITTLE, "run", model, f"--outputs={folder}/out", *flags)
    return read_folder(folder / "out")


@pytest.mark.parametrize("dtype", [">f2", ">f4", ">f8", ">i2", ">i4", ">i8", "<f4", "|b1", "|u1"])
@pytest.mark.parametrize("order, version", [("C", (1, 0)), ("F", (2, 0)), ("F", (3, 0))])
def test_npy(copies, tmp_path, dtype, order, version):
    array = np.arange(24).reshape(2, 3, 4).astype(dtype, order=order)
    with (tmp_path / "0.npy").open("wb") as file:
        np.lib.format.write_array(file, array, version)
    assert_same(outputs(copies, tmp_path, f"--inputs={tmp_path}"), [array.astype(array.dtype.newbyteorder("="))])


@pytest.mark.parametrize("array", [np.float32(3), np.zeros((2, 0, 3), ">f4")])
def test_npy_without_dimensions_or_elements(copies, tmp_path, array):
    np.save(tmp_path / "x.npy", array)
    assert_same(outputs(copies, tmp_path, f"--inputs={tmp_path}/x.npy"), [np.asarray(array, np.float32)])


def test_a_long_header(copies, tmp_path):
    header = "{'shape': (3,), 'fortran_order': False, 'descr': '<f4'}".ljust(4083).encode() + b"\n"
    (tmp_path / "0.npy").write_bytes(b"\x93NUMPY\2\0" + len(header).to_bytes(4, "little") + header + B.tobytes())
    assert_same(outputs(copies, tmp_path, f"--inputs={tmp_path}"), [np.load(tmp_path / "0.npy")])


@pytest.mark.parametrize("write", [np.savez, np.savez_compressed])
@pytest.mark.parametrize(
    "numbered, named",
    [
        ((A, B), {}),
        ((), {"right": B, "left": A}),
        ((A,), {"right": B}),
        ((A,), {"shift": A, "right": B}),
    ],
)
def test_npz_is_like_a_call(difference, tmp_path, write, numbered, named):
    write(tmp_path / "in.npz", *(x.astype(">f4") for x in numbered), **named)
    expected = Difference()(*map(torch.from_numpy, numbered), **{k: torch.from_numpy(x) for k, x in named.items()})
    assert_same(outputs(difference, tmp_path, f"--inputs={tmp_path}/in.npz"), leaves(expected))


def test_other_names_keep_their_order(difference, tmp_path):
    np.savez(tmp_path / "in.npz", z=A, a=B)
    assert_same(outputs(difference, tmp_path, f"--inputs={tmp_path}/in.npz"), [A - B])


def test_npz_as_an_argument(copies, tmp_path):
    np.savez_compressed(tmp_path / "in.npz", A)
    assert_same(outputs(copies, tmp_path, "--arg", json.dumps(f"{tmp_path}/in.npz")), [A])


def test_input_files(difference, tmp_path):
    np.save(tmp_path / "left.npy", A.astype(">f4"))
    np.savez_compressed(tmp_path / "right.npz", right=B)
    given = f"--input_files={tmp_path}/left.npy,{tmp_path}/right.npz"
    assert (
        run(WHITTLE, "trace", difference, given).stdout
        == run(WHITTLE, "trace", difference, "--input_dims=2,3;3").stdout
    )
    assert "verified" in run(WHITTLE, "optimize", difference, given, "-o", tmp_path / "out.ptl").stdout


def flip_a_bit(path):
    contents = bytearray(path.read_bytes())
    contents[contents.index(B.tobytes())] ^= 1
    path.write_bytes(contents)


@pytest.mark.parametrize(
    "arrays, damage, expected",
    [
        ({"left": A, "rihgt": B}, None, '"rihgt" is no input of forward, which takes left, right'),
        ({"arr_0": A, "left": B}, None, "given twice"),
        ({"left": A.astype(np.uint16)}, None, "left.npy: its dtype uint16 is not supported"),
        ({"left": A.astype(np.complex64), "right": A}, None, "an input cannot be complex"),
        ({"left": np.array([{}])}, None, "dtype O is not supported"),
        ({"left": np.zeros(2, [("a", "f4")])}, None, "is not supported"),
        ({"left": np.zeros([1] * 9, np.float32)}, None, "at most 8 dimensions"),
        ({}, None, "holds no array"),
        ({"left": A, "right": B}, flip_a_bit, "right.npy fails its checksum"),
        ({"left": A, "right": B}, lambda path: path.write_bytes(path.read_bytes()[:200]), "cut off"),
    ],
)
def test_bad_npz(difference, tmp_path, arrays, damage, expected):
    np.savez(tmp_path / "in.npz", **arrays)
    if damage:
        damage(tmp_path / "in.npz")
    assert expected in run(WHITTLE, "run", difference, f"--inputs={tmp_path}/in.npz", code=1).stderr
