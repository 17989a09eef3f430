"""The operators that take graphs, in exports."""

import pytest
import torch
from torch import nn
from torch._higher_order_ops.associative_scan import associative_scan
from torch._higher_order_ops.hints_wrap import hints_wrapper
from torch._higher_order_ops.map import map as map_rows
from torch._higher_order_ops.out_dtype import out_dtype
from torch._higher_order_ops.scan import scan
from torch._higher_order_ops.strict_mode import strict_mode
from torch.export import Dim
from torch.nn import functional

from tests.optimizer.driver import module_of, optimize, run_on_whittle, try_optimize
from tests.optimizer.exports import IS_LATEST, assert_imports, both_forms, latest_only

torch.manual_seed(0)
rand = torch.randn


def in_python(step, state, rows):
    """What scan computes. PyTorch's own compiles the step for each shape, which is slow."""
    results = []
    for row in rows:
        state, result = step(state, row)
        results.append(result)
    return state, torch.stack(results) if results else torch.zeros(0, *step(state, rows.sum(0))[1].shape)


def test_a_recurrent_cell_of_any_length(save, tmp_path):
    def forward(self, x, state, loop=scan):
        def step(state, row):
            state = torch.tanh(self.layer(row.reshape(-1)) + state)
            return state, state[:2] * 2

        return tuple(loop(step, state, x.transpose(0, 1)))

    model = module_of(forward, layer=nn.Linear(6, 4).requires_grad_(False))
    calls = [(rand(2, length, 3), rand(4)) for length in (5, 1, 9, 0)]
    archive = save(model, calls[0], dynamic_shapes=[{1: Dim("length")}, None])
    assert_imports(archive, tmp_path, lambda x, state: model(x, state, in_python), calls)


def test_a_reversed_scan_of_several_tensors(save, tmp_path):
    def forward(self, x, ids):
        def step(state, rows):
            total, count = state[0] + rows[0], state[1] + rows[1]
            return (total, count), (total * count, count > 2)

        return scan(step, (torch.zeros(3), torch.tensor(0)), (x, ids), reverse=True)

    def expected(x, ids):
        totals, counts = (values.flip(0).cumsum(0).flip(0) for values in (x, ids))
        return (totals[0], counts[0]), (totals * counts[:, None], counts > 2)

    calls = [(rand(4, 3), torch.randint(3, (4,))) for _ in range(2)]
    assert_imports(save(module_of(forward), calls[0]), tmp_path, expected, calls)


def test_a_map_within_a_map(save, tmp_path):
    def forward(self, x, shift):
        return map_rows(
            lambda matrix, shift: map_rows(lambda row, shift: row.cumsum(0) + shift, matrix, shift), x, shift
        )

    calls = [(rand(length if IS_LATEST else 3, 2, 4), rand(4)) for length in (3, 1, 0)]
    shapes = [{0: Dim.AUTO}, None]  # PyTorch 2.9 fixes the length.
    archive = save(module_of(forward), calls[0], dynamic_shapes=shapes)
    assert_imports(archive, tmp_path, lambda x, shift: x.cumsum(2) + shift, calls)


def affine(first, second):
    """It is associative, and not commutative."""
    return first[0] * second[0], first[1] * second[0] + second[1]


@pytest.mark.parametrize(
    "mode, lengths, decompose",
    [
        pytest.param("pointwise", (5, 1, 8), False, marks=latest_only),
        pytest.param("generic", (6, 6), False, marks=latest_only),
        ("generic", (3, 3), True),
    ],
)
def test_associative_scan(save, tmp_path, mode, lengths, decompose):
    def forward(self, decay, x):
        return associative_scan(affine, (decay, x), 1, combine_mode=mode)[1]

    def expected(decay, x):
        rows = torch.stack([decay, x]).permute(2, 0, 1)
        return in_python(lambda state, row: (state * row[0] + row[1],) * 2, torch.zeros(2), rows)[1].t()

    calls = [(rand(2, length), rand(2, length)) for length in lengths]
    shapes = [{1: Dim("length")}] * 2 if mode == "pointwise" else None
    archive = save(module_of(forward), calls[0], dynamic_shapes=shapes, decompose=decompose)
    assert_imports(archive, tmp_path, expected, calls)


@latest_only
def test_vmap(check):
    def forward(self, x, y):
        def pair(a, b):
            return (a * y.sum() + torch.arange(3)).softmax(0) @ b, a.sum(0)

        inner = torch.vmap(pair, in_dims=(None, 1))
        products, sums = torch.vmap(inner, in_dims=(0, None))(x, y)
        return products.t().reshape(-1), sums

    calls = [(rand(rows, 3), rand(3, 2)) for rows in (4, 1, 0)]
    check(module_of(forward), calls, dynamic_shapes=[{0: Dim.DYNAMIC}, None])


@latest_only
def test_a_write_that_vmap_would_reorder_is_refused(save, tmp_path):
    def row(x):
        count = torch.zeros(3)
        return (x + count) * count.add_(1)

    archive = save(module_of(lambda self, x: torch.vmap(row)(x)), (rand(2, 3),), decompose=False)
    assert "run_decompositions()" in try_optimize(archive, tmp_path / "out.ptl").stderr


@torch.compiler.nested_compile_region
def region(x):
    return x.sin() + 1


def test_graphs_that_run_once(save, tmp_path):
    def forward(self, x):
        y = strict_mode(lambda x: x * 2, (region(region(x)),))
        return hints_wrapper(lambda y: y - 1, (y,), {}, hints={"outer": True}) if IS_LATEST else y - 1

    calls = [(rand(3),)]
    archive = save(module_of(forward), calls[0])
    assert_imports(archive, tmp_path, lambda x: ((x.sin() + 1).sin() + 1) * 2 - 1, calls)


def test_out_dtype(check):
    def forward(self, a, b):
        return out_dtype(torch.ops.aten.mm.default, torch.int32, a, b), out_dtype(
            torch.ops.aten.mul.Scalar, torch.int32, a, 90
        )

    check(module_of(forward), [tuple(torch.randint(-128, 128, (2, 5, 5), dtype=torch.int8))])


@both_forms
def test_printing(save, tmp_path, decompose):
    def forward(self, x):
        torch.ops.aten._print("first")
        if IS_LATEST:
            torch._higher_order_ops.print("{{{} of {total}}}", 2, total=x.size(0))
        return x + 1

    done = try_optimize(save(module_of(forward), (rand(3),), decompose=decompose), tmp_path / "out.ptl")
    assert done.returncode == 0, done.stderr
    assert ("first\n{2 of 3}\n" if IS_LATEST else "first\n") in done.stdout + done.stderr


@torch.library.custom_op("tests::increment", mutates_args=("x",))
def increment(x: torch.Tensor) -> None:
    x.add_(1)


def test_a_functionalized_operator_is_named(save, tmp_path):
    def forward(self, x):
        y = x * 2
        increment(y)
        return y

    archive = save(module_of(forward), (rand(3),), decompose=True)
    assert "lacks: tests::increment;" in try_optimize(archive, tmp_path / "out.ptl").stderr


def small_integers(*shape):
    """Their products are exact in 16 bits, whatever the order of the sums."""
    return torch.randint(-2, 3, shape).float()


class Mixed(nn.Module):
    def __init__(self, dtype):
        super().__init__()
        self.dtype = dtype
        self.linear, self.conv, self.prelu = nn.Linear(4, 4), nn.Conv1d(4, 2, 1), nn.PReLU()
        for weight in (*self.linear.parameters(), *self.conv.parameters()):
            weight.data = small_integers(*weight.shape)

    def layers(self, x):
        y = self.linear(x)
        narrowed = [y, self.conv(x), self.prelu(x), x @ y, torch.addmm(x, x, x), torch.linalg.vecdot(x, x)]
        composite = [torch.einsum("ab,bc->ac", x, x), torch.tensordot(x, x, 1), torch.linalg.multi_dot([x, x])]
        widened = [y.prod(1), functional.pad(y, (1, 1), "reflect"), functional.mse_loss(y, x), torch.cat([y, x])]
        untouched = [y + x, y.relu(), x.double() @ x.double(), x.long() @ x.long(), y.sum(), y.view(torch.float32)]
        with torch.autocast("cpu", enabled=False):
            return [*narrowed, *composite, *widened, *untouched, x @ x]

    def forward(self, x):
        with torch.autocast("cpu", self.dtype):
            results = self.layers(x)
        return [*results, x @ x]


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_an_autocast_region(check, save, dtype, request, tmp_path):
    if not IS_LATEST and "strict" in request.node.name:
        archive = save(Mixed(dtype), (small_integers(4, 4),), decompose=False)
        assert "export it with strict=False" in try_optimize(archive, tmp_path / "out.ptl").stderr
        return
    # The last bits are lost in the first cast.
    check(Mixed(dtype), [(small_integers(4, 4) * (1 + 2**-13),) for _ in range(2)], decompose=False)


def test_an_export_that_was_made_under_autocast(save, tmp_path):
    model, x = nn.Sequential(Mixed(None).linear, nn.ReflectionPad1d(1)), small_integers(2, 4)
    with torch.autocast("cpu"):
        archive, expected = save(model, (x,), strict=False, decompose=False), model(x)
    (outcome,) = run_on_whittle(optimize(archive, tmp_path / "out.ptl"), [(x,)])
    torch.testing.assert_close(outcome.result, expected, rtol=0, atol=0)
