"""Random operators give other numbers than PyTorch's, so their distributions are compared."""

import pytest
import torch

from tests.operators import harness, wire

COUNT = 20_000
weights = torch.tensor([0.1, 0.0, 3.0, 1.0, 0.5])
CALLS = [
    ("aten::rand", [COUNT]),
    ("aten::randn", [COUNT]),
    ("aten::uniform", torch.zeros(COUNT), -2.0, 5.0),
    ("aten::normal.float_float", 3.0, 0.5, [COUNT]),
    ("aten::normal.Tensor_Tensor", torch.ones(COUNT), torch.full([COUNT], 4.0)),
    ("aten::randint.low", -3, 4, [COUNT]),
    ("aten::cauchy", torch.zeros(COUNT), 1.0, 2.0),
    ("aten::log_normal", torch.zeros(COUNT), 0.5, 0.7),
    ("aten::geometric", torch.zeros(COUNT), 0.3),
    ("aten::random", torch.zeros(COUNT, dtype=torch.int8)),
    ("aten::random.from", torch.zeros(COUNT), -3, 4),
    ("aten::bernoulli.p", torch.zeros(COUNT), 0.3),
    ("aten::multinomial", weights, COUNT, True),
    ("aten::multinomial", weights.expand(COUNT, 5), 2),
]


def draw(name, *args):
    answer = wire.call(name, args)
    assert not answer.error, answer.error
    return answer.results[0]


@pytest.mark.parametrize("call", CALLS, ids=lambda call: call[0])
def test_distribution_is_pytorchs(call):
    name, *args = call
    torch.manual_seed(0)
    theirs = harness.run_pytorch(harness.case(name), name, args, {})[0].flatten().sort().values
    ours = draw(name, *args).flatten().sort().values
    points = torch.cat([ours, theirs])
    gap = (torch.searchsorted(ours, points) - torch.searchsorted(theirs, points)).abs().max() / len(ours)
    # Kolmogorov-Smirnov: equal distributions exceed this once in a million times.
    assert gap < 2.7 * (2 / COUNT) ** 0.5


def test_each_call_draws_new_numbers():
    assert not torch.equal(draw("aten::rand", [8]), draw("aten::rand", [8]))


@pytest.mark.parametrize("dtype", harness.HALVES)
def test_rounding_never_reaches_one(dtype):
    assert draw("aten::rand", [COUNT], dtype).max() < 1


@pytest.mark.parametrize("call", [("aten::randperm", 100), ("aten::multinomial", torch.ones(100), 100)])
def test_each_number_is_drawn_once(call):
    numbers = draw(*call).tolist()
    assert numbers != sorted(numbers) == list(range(100))
