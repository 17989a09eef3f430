"""Whatever a model file holds that Whittle does not understand is refused by name, and never read as something else."""

import zipfile

import pytest
import torch
from torch import Tensor, nn

from tests.models import forms
from tests.models.support import assert_agrees, program, run, run_runner, save

RUNNER, OPTIMIZER = program("FULL_RUNNER"), program("OPTIMIZER")
ROW = torch.tensor([1.0, 2.0, 3.0, 4.0])
QUANTIZED = torch.quantize_per_tensor(ROW, 0.5, 0, torch.quint8)


class Holds(nn.Module):
    def __init__(self, held):
        super().__init__()
        self.register_buffer("held", held)
        self.sizes = [2, 2]

    def forward(self, x: Tensor) -> Tensor:
        return (x + self.held.float()).view(self.sizes)


def edited(model, record, old, new):
    contents = forms.records(model)
    (name,) = (name for name in contents if name.endswith("/" + record))
    assert old in contents[name]
    contents[name] = contents[name].replace(old, new)
    return forms.write_zip(contents, model, zipfile.ZIP_STORED)


def refusal(model):
    return run_runner(RUNNER, model, [ROW], code=1)


def import_refusal(archive):
    return run(OPTIMIZER, archive, "-o", archive.with_suffix(".ptl"), code=1).stderr


def exported(held, path):
    torch.export.save(torch.export.export(Holds(held), (ROW,)), path)
    return path


@pytest.mark.parametrize("form", ["zip", "flatbuffer", "pt2"])
@pytest.mark.parametrize("dtype", ["float8_e4m3fn", "float8_e5m2", "float8_e4m3fnuz", "uint16"])
def test_dtypes(tmp_path, dtype, form):
    held = ROW.to(getattr(torch, dtype))
    if form == "pt2":
        message = import_refusal(exported(held, tmp_path / "model.pt2"))
    else:
        message = refusal(save(Holds(held), tmp_path / "model.ptl", flatbuffer=form == "flatbuffer"))
    assert dtype in message.lower()
    assert "quantized" not in message


@pytest.mark.parametrize(
    "held, expected",
    [
        (ROW._neg_view(), "the neg bit"),
        (torch.complex(ROW, ROW).conj().imag, "the neg bit"),
        (ROW.to_sparse(), "_rebuild_sparse_tensor"),
        (ROW.view(1, 4).to_sparse_csr(), "_rebuild_sparse_tensor"),
        (torch.quantize_per_tensor(ROW, 0.5, 0, torch.quint2x4), "QUInt2x4Storage"),
    ],
)
def test_tensors_of_other_kinds(tmp_path, held, expected):
    assert expected in refusal(save(Holds(held), tmp_path / "model.ptl"))


def test_the_advice_for_a_negated_view_works(tmp_path):
    assert_agrees(RUNNER, save(Holds(ROW._neg_view().clone()), tmp_path / "model.ptl"), ROW)


@pytest.mark.parametrize(
    "held, record, old, new, expected",
    [
        (ROW._neg_view(), "data.pkl", b"\3\0\0\0neg", b"\4\0\0\0conj", "the conj bit"),
        (ROW._neg_view(), "data.pkl", b"\3\0\0\0neg", b"\4\0\0\0zero", "the zero bit"),
        (ROW, "data.pkl", b"FloatStorage", b"Int4Storage", "torch.Int4Storage"),
        (ROW, "data.pkl", b"FloatStorage", b"FloatStorage2", "torch.FloatStorage2"),
        (ROW, "data.pkl", b"_rebuild_tensor_v2", b"_rebuild_tensor_v3", "_rebuild_tensor_v3"),
        (ROW, "data.pkl", b"build_intlist", b"build_tensor_from_id", "build_tensor_from_id"),
        (ROW, "data.pkl", b"OrderedDict", b"OrderedDictionary", "OrderedDictionary"),
        (ROW, "data.pkl", b"\3\0\0\0cpu", b"\4\0\0\0cpux", "cpux"),
        (ROW, "byteorder", b"little", b"middle", "byte order"),
        (ROW, "byteorder", b"little", b"big", "big-endian"),
        (QUANTIZED, "data.pkl", b"_rebuild_qtensor", b"_rebuild_qtensor_v2", "_rebuild_qtensor_v2"),
        (QUANTIZED, "data.pkl", b"per_tensor_affine", b"per_tensor_symmetric", "per_tensor_symmetric"),
    ],
)
def test_names_are_matched_whole(tmp_path, held, record, old, new, expected):
    assert expected in refusal(edited(save(Holds(held), tmp_path / "model.ptl"), record, old, new))


def test_a_later_operator_version(tmp_path):
    model = save(Holds(ROW), tmp_path / "model.ptl")
    assert "operator version 11" in refusal(forms.with_operator_version(model, tmp_path / "later.ptl", 11))


class Restored(Holds):
    @torch.jit.export
    def __getstate__(self):
        return self.sizes, self.held

    @torch.jit.export
    def __setstate__(self, state: tuple[list[int], Tensor]):
        self.sizes, self.held = state


def test_a_state_that_nothing_restores(tmp_path):
    model = edited(save(Restored(ROW), tmp_path / "model.ptl"), "bytecode.pkl", b"__setstate__", b"__setstyle__")
    assert "Restored" in refusal(model)


def test_an_encrypted_archive(tmp_path):
    model = save(Holds(ROW), tmp_path / "model.ptl")
    contents = bytearray(model.read_bytes())
    contents[contents.index(b"PK\1\2") + 8] |= 1
    model.write_bytes(contents)
    assert "encrypted" in refusal(model)


@pytest.mark.parametrize(
    "record, old, new, expected",
    [
        ("model_weights_config.json", b'"layout": 7', b'"layout": 2', "sparse_csr"),
        ("model_weights_config.json", b'"dtype": 7', b'"dtype": 77', "dtype number 77"),
        ("model_weights_config.json", b'[{"as_int": 1}]', b'[{"as_expr": {"expr_str": "s0"}}]', "not numbers"),
        ("model.json", b'"aten": 10', b'"aten": 11', "opset version 11"),
        ("model.json", b"torch.ops.aten.add.Tensor", b"torch.ops.aten.sym_constrain_range_x", "sym_constrain_range_x"),
        ("archive_format", b"pt2", b"pt3", "format pt3"),
    ],
)
def test_an_export(tmp_path, record, old, new, expected):
    assert expected in import_refusal(edited(exported(ROW, tmp_path / "model.pt2"), record, old, new))
