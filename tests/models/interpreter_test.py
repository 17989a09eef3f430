"""Whole models on the full runtime, against PyTorch's lite interpreter."""

import io
import pickle
import zipfile

import pytest
import torch
from torch.jit.mobile import _backport_for_mobile
from torch.utils.show_pickle import DumpUnpickler

from tests.models import samples
from tests.models.support import assert_agrees, program, run_runner, save

RUNNER = program("FULL_RUNNER")
MATRIX = torch.tensor([[1.0, -2.0, 3.0], [0.5, 0.25, -8.0]])
IMAGE = torch.linspace(-1, 1, 50).view(1, 2, 5, 5)

MODELS = {
    "branches": (samples.Branches, MATRIX),
    "containers": (samples.Containers, MATRIX),
    "exits": (samples.Exits, MATRIX),
    "objects": (samples.Objects, MATRIX),
    "restored": (samples.Restored, MATRIX),
    "interfaces": (samples.Interfaces, MATRIX),
    "queries": (samples.Queries, MATRIX),
    "traced": (lambda: torch.jit.trace(samples.ShapeAsTensor(), MATRIX), MATRIX),
    "views": (samples.Views, MATRIX),
    "convolutional": (samples.convolutional, IMAGE),
}

# Those that PyTorch's exporter writes. TUPLE_SLICE is assembled below; CALL is only in PyTorch's own upgraders.
OPCODES = """OP OPN LOAD MOVE STORE STOREN DROP DROPR LOADC JF JMP LOOP RET INTERFACE_CALL GET_ATTR SET_ATTR LIST_UNPACK
TUPLE_CONSTRUCT NAMED_TUPLE_CONSTRUCT LIST_CONSTRUCT DICT_CONSTRUCT CREATE_OBJECT ISINSTANCE TUPLE_INDEX
RAISE_EXCEPTION DICT_INDEX __IS__ __ISNOT__ UN_INITIALIZED DEVICE DTYPE DIM __NOT__ IS_CUDA WARN FORMAT
TO_LIST NUM_TO_TENSOR"""


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    return {name: save(make(), folder / f"{name}.ptl") for name, (make, _) in MODELS.items()}


@pytest.mark.parametrize("name", MODELS)
def test_agrees_with_pytorch(files, name):
    make, x = MODELS[name]
    assert_agrees(RUNNER, files[name], x, eager=make() if name in ("containers", "objects") else None)


def test_the_models_use_every_opcode(files, tmp_path):
    assert _backport_for_mobile(str(files["exits"]), str(tmp_path / "old.ptl"), 7)
    used = set()
    for path in [*files.values(), tmp_path / "old.ptl"]:
        archive = zipfile.ZipFile(path)
        pickled = archive.read(next(name for name in archive.namelist() if name.endswith("bytecode.pkl")))
        for function in DumpUnpickler(io.BytesIO(pickled)).load()[1:]:
            used |= {instruction[0] for instruction in dict(function[1])["instructions"]}
    assert set(OPCODES.split()) - used == set()


@pytest.mark.parametrize("version", [4, 5, 6, 7])
@pytest.mark.parametrize("name", ["branches", "exits", "restored", "traced", "convolutional"])
def test_older_bytecode_agrees(files, tmp_path, name, version):
    assert _backport_for_mobile(str(files[name]), str(tmp_path / "old.ptl"), version)
    assert_agrees(RUNNER, tmp_path / "old.ptl", MODELS[name][1])


def test_prepacked_operators_agree_and_check_their_input(tmp_path):
    model = save(samples.convolutional(), tmp_path / "mobile.ptl", mobile=True)
    assert_agrees(RUNNER, model, IMAGE)
    assert "prepacked::linear_clamp_run" in run_runner(RUNNER, model, [torch.ones(1, 2, 6, 6)], code=1)


def test_a_raised_error_keeps_its_message(files):
    message = run_runner(RUNNER, files["queries"], [torch.ones(3)], code=1)
    assert "ValueError: expected a matrix, not 1 dimensions" in message


def assembled(tmp_path, *instructions):
    """A model whose forward stores its input in register 2 and then runs these instructions."""
    code = {
        "instructions": (("STOREN", 1, 2), *instructions),
        "operators": (),
        "constants": (5, 7),
        "types": (),
        "register_size": 2,
    }
    with (
        zipfile.ZipFile(save(samples.Simple(), tmp_path / "simple.ptl")) as source,
        zipfile.ZipFile(tmp_path / "assembled.ptl", "w") as target,
    ):
        for name in source.namelist():
            data = source.read(name)
            if name.endswith("bytecode.pkl"):
                version, (method, _, schema) = pickle.loads(data)
                data = pickle.dumps((version, (method, tuple(code.items()), schema)), protocol=2)
            target.writestr(name, data)
    return tmp_path / "assembled.ptl"


def test_tuple_slice(tmp_path):
    items = [("LOADC", 0, 0), ("LOAD", 2, 0), ("LOADC", 1, 0), ("TUPLE_CONSTRUCT", 3, 0)]
    assert_agrees(RUNNER, assembled(tmp_path, *items, ("TUPLE_SLICE", 1, 2), ("RET", 0, 0)), MATRIX)


@pytest.mark.parametrize(
    "instruction", [("LOAD", 3, 0), ("LOADC", 2, 0), ("DROP", 0, 0), ("JMP", 9, 0), ("JMP", -1, 0), ("LOOP", 1, 2)]
)
def test_invalid_bytecode_is_refused_at_load(tmp_path, instruction):
    model = assembled(tmp_path, instruction, ("LOAD", 2, 0), ("RET", 0, 0))
    assert "instruction 1 of forward is invalid" in run_runner(RUNNER, model, [MATRIX], code=1)
