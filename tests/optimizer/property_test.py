"""Random programs give the same answers on PyTorch and on Whittle, before and after optimising.

For a longer search, set WHITTLE_SEEDS to a range such as 1000:5000.
"""

import os

import pytest

from tests.optimizer.driver import assert_agree, optimize, run_on_lite_interpreter, run_on_whittle
from tests.optimizer.random_programs import program

SEEDS = range(*map(int, os.environ.get("WHITTLE_SEEDS", "0:100").split(":")))


@pytest.mark.parametrize("seed", SEEDS)
def test_optimising_and_pruning_change_nothing(seed, tmp_path):
    text, module, calls = program(seed)
    print(text)
    original = tmp_path / "original.ptl"
    module._save_for_lite_interpreter(str(original))
    expected = run_on_lite_interpreter(original, calls)

    assert_agree(run_on_whittle(original, calls), expected, "original")
    optimised = optimize(original, tmp_path / "optimised.ptl")
    assert_agree(run_on_whittle(optimised, calls), expected, "optimised")
    portable = optimize(original, tmp_path / "portable.ptl", "--portable")
    assert_agree(run_on_lite_interpreter(portable, calls), expected, "portable, on PyTorch")
