"""An archive that cannot be imported gets a message that names the cause, and nothing is written."""

import json
import random
import zipfile
from pathlib import Path

import pytest
import torch

from tests.optimizer.driver import module_of, try_optimize

SAMPLE = Path(__file__).parent / "samples" / "torch_2_16.pt2"
PROGRAM, WEIGHTS = "models/model.json", "data/weights/model_weights_config.json"


def sample_records():
    with zipfile.ZipFile(SAMPLE) as archive:
        return {name.split("/", 1)[1]: archive.read(name) for name in archive.namelist()}


def write(path, records, folder="model/", compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(path, "w", compression) as archive:
        for name, contents in records.items():
            archive.writestr(folder + name, contents)
    return path


def refusal(archive):
    output = archive.with_suffix(".ptl")
    done = try_optimize(archive, output)
    assert done.returncode == 1 and not output.exists(), done.stderr
    assert archive.name in done.stderr
    return done.stderr


@pytest.fixture
def path(tmp_path):
    return tmp_path / "bad.pt2"


@pytest.mark.parametrize(
    "record, old, new, message",
    [
        ("archive_version", b"0", b"1", "the archive has version 1, and Whittle reads version 0"),
        ("byteorder", b"little", b"big", "big-endian"),
        (PROGRAM, b'"major": 8', b'"major": 9', "schema version 9, and Whittle reads version 8"),
        (PROGRAM, b'"cpu"', b'"cuda"', "exported on the device cuda; export model.cpu()"),
        (WEIGHTS, b'"cpu"', b'"cuda"', "exported on the device cuda; export model.cpu()"),
        (WEIGHTS, b'"use_pickle": false', b'"use_pickle": true', "is a tensor subclass"),
        (WEIGHTS, b'"dtype": 7', b'"dtype": 9', "complex32, which Whittle lacks; convert it to complex64"),
        (WEIGHTS, b'"layout": 7', b'"layout": 1', "to_dense()"),
        (WEIGHTS, b'"as_int": 4', b'"as_int": 400', "outside the storage"),
        (WEIGHTS, b'"weight_', b'"lost_', "is missing"),
        (PROGRAM, b'"nodes"', b'"nodes', "the file is damaged"),
        (PROGRAM, b'"name": "other"', b'"name": "novel"', 'differs in the argument "novel"'),
        (PROGRAM, b'"guards_code": [', b'"guards_code": ["odd(L[\'x\'])"', "`odd(L['x'])`, which Whittle cannot check"),
    ],
)
def test_unsupported_contents(path, record, old, new, message):
    records = sample_records()
    assert old in records[record]
    assert message in refusal(write(path, records | {record: records[record].replace(old, new)}))


def test_older_layouts(path):
    assert "PyTorch 2.8" in refusal(write(path, sample_records() | {"data/weights/model.pt": b""}))
    assert "PyTorch 2.7" in refusal(write(path, {"serialized_exported_program.json": b"{}"}, folder=""))


def test_a_package_without_a_program(path):
    records = sample_records()
    del records[PROGRAM]
    assert "torch.export.save" in refusal(write(path, records))


def test_an_archive_that_was_zipped_again_with_another_method(path):
    assert "use deflate" in refusal(write(path, sample_records(), compression=zipfile.ZIP_BZIP2))


def test_a_cut_off_file(path):
    path.write_bytes(SAMPLE.read_bytes()[:-100])
    assert "cut off" in refusal(path)


def test_a_flipped_bit_in_a_weight(path):
    damaged = bytearray(SAMPLE.read_bytes())
    damaged[damaged.index(max((v for k, v in sample_records().items() if "/weight_" in k), key=len))] ^= 1
    path.write_bytes(damaged)
    assert "fails its checksum" in refusal(path)


def test_every_unknown_operator_is_listed(path):
    def forward(self, x):
        y = torch.special.bessel_j0(x).unbind()[0]
        return torch.cond(y.sum() > 0, torch.special.airy_ai, torch.sin, (y,))

    torch.export.save(torch.export.export(module_of(forward), (torch.ones(2, 2),)), path)
    assert "lacks: aten::special_airy_ai, aten::special_bessel_j0;" in refusal(path)


def test_an_archive_without_sample_inputs_is_imported(path):
    done = try_optimize(write(path, sample_records() | {"data/sample_inputs/model.pt": b""}), path.with_suffix(".ptl"))
    assert done.returncode == 0
    assert "no input" in done.stdout + done.stderr


def places(value):
    """Every (container, key) in a JSON value."""
    for key in list(value) if isinstance(value, dict) else range(len(value)):
        if key != "metadata":
            yield value, key
            if isinstance(value[key], dict | list):
                yield from places(value[key])


@pytest.mark.parametrize("seed", range(100))
def test_a_scrambled_program_never_crashes(path, seed):
    rng, records = random.Random(seed), sample_records()
    program = json.loads(records[PROGRAM])
    everywhere = list(places(program))
    container, key = rng.choice(everywhere)
    alike = [other[place] for other, place in everywhere if place == key]
    container[key] = json.loads(json.dumps(rng.choice([*rng.choices(alike, k=4), None, [], -1])))
    done = try_optimize(write(path, records | {PROGRAM: json.dumps(program)}), path.with_suffix(".ptl"))
    assert done.returncode in (0, 1), done.stderr
