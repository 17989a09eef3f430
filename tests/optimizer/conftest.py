"""Fixtures that export a model. With WHITTLE_OTHER_EXPORTS, they export it in each of the other ways."""

import copy
import os

import pytest
import torch

from tests.optimizer.exports import assert_imports

OTHER_WAYS = {
    "strict": {"strict": True},
    "decomposed": {"decompose": True},
    "strict_decomposed": {"strict": True, "decompose": True},
}
WAYS = OTHER_WAYS if "WHITTLE_OTHER_EXPORTS" in os.environ else {"plain": {}}


@pytest.fixture(params=WAYS)
def save(request, tmp_path):
    way = WAYS[request.param]

    def save(model, *args, name="model", extra_files=None, **options):
        if way.keys() & options.keys():
            pytest.skip("the test chooses that itself")
        options |= way
        decompose = options.pop("decompose", False)
        torch.compiler.reset()
        program = torch.export.export(copy.deepcopy(model).eval(), *copy.deepcopy(args), **options)
        path = tmp_path / f"{name}.pt2"
        torch.export.save(program.run_decompositions() if decompose else program, path, extra_files=extra_files)
        return path

    return save


@pytest.fixture
def check(save, tmp_path):
    def check(model, calls, refused=(), on_pytorch=True, **options):
        assert_imports(save(model, calls[0], **options), tmp_path, model.eval(), calls, refused, on_pytorch)

    return check
