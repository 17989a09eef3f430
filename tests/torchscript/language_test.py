"""TorchScript's language, against torch.jit.load of the same file."""

import pytest
import torch

from tests.models.samples import Exits
from tests.optimizer.driver import run_on_whittle
from tests.torchscript.programs import PROGRAMS
from tests.torchscript.support import archive_of, assert_imports, edit, save

SMALL = torch.tensor([[1.5, -2.0, 0.75], [0.5, 0.25, -8.0]])
LARGE = torch.tensor([[-0.5, 1.0, -5.0], [3.0, 0.25, 1.0], [2.0, 4.0, -1.0]])


@pytest.mark.parametrize("program", PROGRAMS)
def test_scripted(program, tmp_path):
    torch.manual_seed(0)
    assert_imports(save(program(), tmp_path / "m.pt"), (SMALL,), (LARGE,), (SMALL * 3,))


def test_a_function(tmp_path):
    function = torch.jit.CompilationUnit("def f(x, n: int):\n  return x * n\n").f
    assert_imports(save(function, tmp_path / "m.pt"), (LARGE, 2), (SMALL, 5))


# The serializer spells these out, but PyTorch reads them in an archive that was edited.
EDITED = """
class M(Module):
  __parameters__ = []
  def first_above(self: __torch__.M, x: Tensor, limit: Optional[float] = None) -> Optional[int]:
    if limit is None:
      return None
    count = 0
    for i in range(0, torch.size(x, 0)):
      for value in [float(x[i][0]), float(x[i][1]), float(x[i][2])]:
        if value < -4 and not i == 1:
          break
        elif value < 0 or value > 100:
          continue
        count = count + 1
        if value > limit:
          return count
      if count > 4:
        break
    return -count

  def forward(self: __torch__.M, x: Tensor) -> Tuple[Tensor, List[Optional[int]]]:  # A comment.
    assert x.dim() == 2, "not a matrix"
    n = 0
    while n < 10:
      n = n + 3
      if n % 2 == 0 and n not in [2, 4]:
        break
    found = annotate(List[Optional[int]], [self.first_above(x), self.first_above(x, 1.), self.first_above(x, limit=9.)])
    return 2 * -x ** 2 + (n if x.size(0) > 2 else 1 - 2 - 3), found
"""


def test_operators_and_early_exits(tmp_path):
    assert_imports(archive_of(EDITED, tmp_path / "m.pt"), (SMALL,), (LARGE,))


def test_a_raise_keeps_its_class_and_message(tmp_path):
    outcomes = run_on_whittle(save(Exits(), tmp_path / "m.pt"), [(SMALL,), (SMALL.abs(),)])
    assert "ValueError: no row of 2 is negative" in outcomes[1].error


OLD_OPERATORS = {
    "torch.div(torch.to(x, 4), 2)": 3,
    "torch.div(torch.to(x, 4), torch.full(annotate(List[int], []), 3, dtype=4))": 3,
    "torch.full([2], 3)": 4,
    "torch.linspace(0, 1, None)": 7,
    "torch.logspace(0, 1, None, 2.)": 8,
    "torch.gelu(x)": 9,
    'torch.__interpolate(torch.unsqueeze(x, 0), annotate(Optional[int], None), 2.5, "nearest", None)': 1,
    'torch.__interpolate(torch.view(x, [1, 1, 2, 3]), [3, 5], annotate(Optional[float], None), "bilinear", True)': 1,
    "torch.zeros(ops.prim.shape(x))": 1,
}


@pytest.mark.parametrize("expression", OLD_OPERATORS)
def test_operators_keep_the_meaning_of_their_version(expression, tmp_path):
    source = f"class M(Module):\n  def forward(self: __torch__.M, x: Tensor) -> Tensor:\n    return {expression}\n"
    path = archive_of(source, tmp_path / "m.pt", version=OLD_OPERATORS[expression])
    assert_imports(path, (SMALL,))
    if expression.startswith(("torch.div", "torch.full")):
        assert_imports(edit(path, "/version", lambda _: b"10\n"), (SMALL,))
