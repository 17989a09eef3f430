"""What the tests of torch.export archives share. They run under PyTorch 2.9 and under the newest release."""

import pytest
import torch

from tests.optimizer.driver import assert_agree, optimize, run_on_lite_interpreter, run_on_pytorch, run_on_whittle

IS_LATEST = not torch.__version__.startswith("2.9.")
both_forms = pytest.mark.parametrize("decompose", [False, True], ids=["as_exported", "decomposed"])
latest_only = pytest.mark.skipif(not IS_LATEST, reason="PyTorch 2.9 cannot save this")


def assert_imports(archive, folder, forward, calls, refused=(), on_pytorch=True):
    """`refused` pairs inputs with a part of the message that they must get."""
    expected = run_on_pytorch(forward, calls)
    optimised = optimize(archive, folder / "optimised.ptl")
    outcomes = run_on_whittle(optimised, [*calls, *(inputs for inputs, _ in refused)])
    assert_agree(outcomes[: len(calls)], expected, "optimised")
    for outcome, (_, message) in zip(outcomes[len(calls) :], refused, strict=True):
        assert message in outcome.error
        assert not outcome.unselected
    if on_pytorch and not IS_LATEST:
        portable = optimize(archive, folder / "portable.ptl", "--portable")
        assert_agree(run_on_lite_interpreter(portable, calls), expected, "portable, on PyTorch")
