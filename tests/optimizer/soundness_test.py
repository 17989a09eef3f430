"""Optimising keeps writes through aliases, the rounding before steps, and observed strides.

No input is given to verify on, so nothing but the passes' own caution keeps the answers right.
"""

import textwrap

import pytest
import torch

from tests.optimizer.driver import assert_agree, run_on_lite_interpreter, run_on_whittle, try_optimize

REASON = "reaches a step"
TENTHS = torch.arange(1, 1001) / 10


class Weights(torch.nn.Module):
    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.state, self.table = torch.zeros(1000), torch.randn(5, 4) * 3
        self.one, self.kernel, self.matrix = torch.ones(1, 1), torch.randn(4, 4, 3, 3), torch.randn(3, 4)
        self.mean, self.variance = torch.full([1], 0.1), torch.full([1], 1 / 64)
        self.means, self.variances = torch.randn(4), torch.rand(4) + 0.5


@pytest.fixture
def optimised(tmp_path, request):
    """Checks the optimised forward(x) against PyTorch, and returns the report with the graph."""

    def check(body, x, exactly=False):
        module = torch.jit.script(type(f"Model{id(request)}{hash(body) % 10**9}", (Weights,), {})().eval())
        module.define("def forward(self, x: Tensor):\n" + textwrap.indent(textwrap.dedent(body), "    ") + "\n")
        original, result = tmp_path / "original.ptl", tmp_path / "optimised.ptl"
        module._save_for_lite_interpreter(str(original))
        done = try_optimize(original, result, "--print_graph")
        assert done.returncode == 0, done.stderr
        got, want = (
            run(path, [(x,), (x,)]) for run, path in ((run_on_whittle, result), (run_on_lite_interpreter, original))
        )
        assert_agree(got, want, "optimised")
        if exactly:
            assert torch.equal(got[0].result, want[0].result)
        return done.stdout

    return check


ALIASES = [
    "torch.as_tensor(a)",
    "torch.as_tensor(a, dtype=torch.float32)",
    "a.cpu()",
    "a.type_as(x)",
    "a.data",
    "a.sum_to_size(a.shape)",
    "a.unsafe_split(2)[0]",
    "torch.atleast_2d([a])[0]",
    "torch.meshgrid([a], indexing='ij')[0]",
    "torch.cartesian_prod([a])",
    "torch.einsum('i->i', [a])",
    "torch.dropout(a, 0.5, False)",
    "torch._reshape_from_tensor(a, torch.tensor([3, 3]))",
    "{'a': a}.get('a', x)",
]


@pytest.mark.parametrize("alias", ALIASES)
def test_a_write_through_an_alias_is_seen(alias, optimised):
    # TorchScript would drop a write that it takes for dead, so its result is returned.
    body = f"a = x + 1\nbefore = a.sum()\nwritten = {alias}.clamp_(max=2)\nreturn before - a.sum(), written"
    optimised(body, torch.arange(9.0) + 5)


def test_a_write_that_no_schema_declares_is_seen(optimised):
    body = """
        before = self.table.sum()
        written = torch.ops.aten._no_grad_embedding_renorm_(self.table, x, 1.0, 2.0)
        return before - self.table.sum(), written
    """
    optimised(body, torch.tensor([0, 3]))


STEPS = [
    "y.floor()",
    "y.ceil()",
    "(y + 0.5).round()",
    "y.frac()",
    "y % 1",
    "y // 1",
    "torch.div(y, 1, rounding_mode='trunc')",
    "y.long()",
    "y.to(torch.int32)",
    "y.type_as(x.long())",
    "x.long().copy_(y)",
    "y.type_as(x.half())",
    "y.cumsum(0, dtype=torch.int64)",
    "y >= torch.arange(1000)",
    "(y - torch.arange(1000)).sign()",
    "torch.bucketize(y, torch.arange(1000.0))",
    "torch.stack([y, torch.arange(1000.0)]).argmax(0)",
    "torch.stack([y, torch.arange(1000.0)]).max(0)[1]",
    "torch.linalg.vector_norm(y - torch.arange(1000), 0)",
    "torch.tensor([int(y[i].item()) for i in range(1000)])",
    "x if y[2].item() < 2.0000001 else -x",
]


@pytest.mark.parametrize("step", STEPS)
def test_arithmetic_before_a_step_keeps_its_rounding(step, optimised):
    assert REASON in optimised(f"y = (x - 0.1) * 10\nreturn {step}", TENTHS, exactly=True)


ROUTES = {
    "view": "z = y.view(10, 100).t()",
    "arithmetic": "z = (y.abs() / 1).relu().sum(0, keepdim=True) * 0 + y",
    "list": "kept = [x]\nkept.append(y)\nz = kept[x.dim()]",
    "dict": "z = {'x': x, 'y': y}['y' if x.dim() == 1 else 'x']",
    "copies in a list": "z = torch.unbind_copy(y.view(2, 500))[x.dim()]",
    "write": "z = torch.zeros(1000)\nz[:].add_(y)",
    "branch": "z = y if x.dim() == 1 else x",
    "loop": "z, w = x, x\nfor _ in range(x.dim() + 1):\n    z, w = w, y",
    "next call": "z = self.state\nself.state = y",
}


@pytest.mark.parametrize("route", ROUTES)
def test_a_step_is_found_at_any_distance(route, optimised):
    assert REASON in optimised(f"y = (x - 0.1) * 10\n{ROUTES[route]}\nreturn z.floor()", TENTHS, exactly=True)


LINEAR = "torch.nn.functional.linear(x.view(-1, 1), self.one)"
NORM = "torch.batch_norm({}, None, None, self.mean, self.variance, False, 0.1, 0.0, False)"


@pytest.mark.parametrize("y", [f"({LINEAR} - 0.1) * 10", NORM.format(LINEAR), NORM.format("x.view(-1, 1)") + " * 1.25"])
def test_nothing_is_folded_into_the_layer_before_a_step(y, optimised):
    assert REASON in optimised(f"return ({y}).floor()", TENTHS)


@pytest.mark.parametrize(
    "use",
    [
        "y.sigmoid()",
        "y.double()",
        "y.max(0)[0]",
        "torch.div(y, 3, rounding_mode=None)",
        "y * y.size(0) + torch.zeros_like(y).long()",
        "y + x.floor()",
        "torch.nn.functional.linear(y.view(-1, 4), self.matrix).argmax(1)",
    ],
)
def test_arithmetic_that_reaches_no_step_is_fused(use, optimised):
    report = optimised(f"y = (x - 0.1) * 10\nreturn {use}", TENTHS)
    assert "whittle::affine" in report and REASON not in report


def test_a_classifier_keeps_its_fusions(optimised):
    body = """
        y = torch.conv2d(x, self.kernel, None, 1, 1)
        y = torch.batch_norm(y, None, None, self.means, self.variances, False, 0.1, 0.001, False)
        y = (y * 0.3 + 0.1).relu_().mean([2, 3])
        return torch.nn.functional.linear(y, self.matrix).softmax(1).argmax(1)
    """
    report = optimised(body, torch.randn(8, 4, 5, 5))
    assert "whittle::packed_conv" in report and REASON not in report


@pytest.mark.parametrize(
    ("y", "fused"),
    [
        ("(x + 0.3).relu()", "add_clamp"),
        ("(x.half() + x.half() / 3).clamp(0.1, 77.7)", "aten::add"),
        (f"({LINEAR} + x.view(-1, 1) / 3).relu()", "packed_linear.add"),
    ],
)
def test_the_other_fusions_round_as_the_separate_operators_do(y, fused, optimised):
    assert fused in optimised(f"return {y}", TENTHS, exactly=True)


@pytest.mark.parametrize(
    "observation",
    [
        "torch._reshape_from_tensor(y, torch.tensor([-1])).zero_()",
        "torch.ops.aten.upsample_nearest2d(y, None, [30.0, 1.1])",
        "y.to(torch.float32, False, False, torch.contiguous_format).zero_()",
    ],
)
def test_a_layout_that_the_model_can_tell_is_kept(observation, optimised):
    body = f"y = torch.conv2d(x, self.kernel, None, 1, 1)\nreturn y, {observation}"
    assert "can tell its tensors' strides" in optimised(body, torch.randn(2, 4, 5, 5))


def test_a_weight_keeps_a_storage_that_the_model_can_see(optimised):
    body = "return torch.as_strided_scatter(self.table[2:], x, [2], [1], 9)"
    optimised(body, torch.ones(2))
