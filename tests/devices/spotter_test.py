"""The keyword spotter gives PyTorch's scores, and on a microcontroller fits its budget."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest

from tests.models.support import run

EXAMPLE = Path("examples/keyword_spotter")
RUN_UNDER = [os.environ["WHITTLE_RUN_UNDER"]] if "WHITTLE_RUN_UNDER" in os.environ else []


def test_it_gives_pytorchs_scores(tmp_path):
    shutil.copyfile(EXAMPLE / "clip.npy", tmp_path / "0.npy")
    run(*RUN_UNDER, EXAMPLE / "spotter_runner", f"--inputs={tmp_path}", f"--outputs={tmp_path}/out")
    expected = np.load(EXAMPLE / "scores.npy")
    np.testing.assert_allclose(np.load(tmp_path / "out/0.npy"), expected, rtol=0, atol=0.02 * np.abs(expected).max())


def test_the_program_names_a_word():
    assert f'"{run(*RUN_UNDER, EXAMPLE / "spot").stdout.strip()}"' in (EXAMPLE / "spot.c").read_text()


def test_it_fits_a_microcontroller():
    spot, empty = (
        json.loads(Path(name).read_text()) for name in (EXAMPLE / "spot_size.json", "tests/devices/empty_size.json")
    )
    if "ramBytes" not in spot:
        pytest.skip("this is no microcontroller")

    def beyond_empty(field):
        return int(spot[field]) - int(empty[field])

    weights = next(int(part["fileBytes"]) for part in spot["sections"] if part["name"] == ".whittle.weights")
    code, ram = beyond_empty("loadedBytes") - weights, beyond_empty("ramBytes")
    print(f"{code} bytes of code, {weights} of weights and {ram} of RAM")
    assert code <= 16 * 1024
    assert ram + 2048 <= 24 * 1024  # firmware_test holds the stack to that.
    names = {symbol["name"] for symbol in spot["symbols"]}
    assert not names & {"malloc", "__aeabi_dmul", "__aeabi_dadd", "__adddf3", "__aeabi_ldivmod", "__udivmoddi4"}
    assert "flash" in (EXAMPLE / "spot_size.txt").read_text()
