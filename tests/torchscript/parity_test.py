"""The other tests' models give the same answers from their full files as from their lite ones.

The manual target //tests/optimizer:full_files_test does the same for each model that the optimizer's tests make.
"""

from pathlib import Path

import pytest
import torch
from torch.jit.mobile import _load_for_lite_interpreter

from tests.models import samples
from tests.models.support import save
from tests.optimizer.driver import assert_full_file_agrees
from tests.optimizer.random_programs import program

MATRIX = torch.tensor([[1.0, -2.0, 3.0], [0.5, 0.25, -8.0]])
SAMPLES = [kind for kind in vars(samples).values() if isinstance(kind, type) and issubclass(kind, torch.nn.Module)]
SAMPLES.remove(samples.Step)
BUILT = [path for folder in ("app", "tests/zoo") for path in sorted(Path(folder).glob("*.ptl"))]


@pytest.mark.parametrize("kind", SAMPLES)
def test_samples(kind, tmp_path):
    assert_full_file_agrees(save(kind(), tmp_path / "m.ptl"), [(MATRIX,), (MATRIX.abs()[:1],)])


@pytest.mark.parametrize("mobile", [False, True])
def test_convolutions(mobile, tmp_path):
    assert_full_file_agrees(
        save(samples.convolutional(), tmp_path / "m.ptl", mobile=mobile), [(torch.randn(1, 2, 5, 5),)]
    )


@pytest.mark.parametrize("path", BUILT, ids=str)
def test_built_models(path):
    module = _load_for_lite_interpreter(str(path))
    has_inputs = module.find_method("get_all_bundled_inputs")
    assert_full_file_agrees(path, module.run_method("get_all_bundled_inputs") if has_inputs else [(MATRIX[0],)] * 2)


@pytest.mark.parametrize("seed", range(20))
def test_random_programs(seed, tmp_path):
    _, module, calls = program(seed)
    assert_full_file_agrees(save(module, tmp_path / "m.ptl"), calls)
