"""Small models that each lean on one part of TorchScript."""

import warnings
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn


class Simple(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return (x + x * 2.0) * 5.0 - x


class Branches(nn.Module):
    """A positive input with one row takes the first branch, and its loop makes no trip."""

    def forward(self, x: Tensor) -> Tensor:
        for _ in range(x.size(0) - 1):
            x = torch.tanh(x)
        if bool(x.sum() > 0):
            return torch.relu(x)
        return (x * 10).to(torch.int64).abs().float()

    @torch.jit.export
    def second(self, x: Tensor) -> Tensor:
        return torch.sigmoid(x)


class Pair(NamedTuple):
    low: Tensor
    count: int


class Containers(nn.Module):
    def __init__(self):
        super().__init__()
        self.scales = {"a": 2.0, "b": -3.5}
        self.names = ["b", "a"]
        self.big = (2**40, -(2**33), -7, 70000, True, None)

    def forward(self, x: Tensor, shift: float = 0.25, mask: Tensor | None = None):
        found: dict[str, Tensor] = {"x": x}
        for name in self.names:
            found[f"{name}-{len(found)}"] = x * self.scales[name] + shift
        if mask is not None:
            found["masked"] = x * mask
        rows, columns = x.size()
        triple = (rows, columns, x.dim())
        values: list[list[float]] = x.tolist()
        pair = Pair(found["a-2"], rows)
        return found, triple[1:], triple[rows - 3], values, pair, self.big, x.t(), x.dtype == torch.float32


@torch.jit.script
class Accumulator:
    # PyTorch writes an object's construction only for a class of this namespace.
    _jit_override_qualname = "__torch__.torch.classes.helpers.Accumulator"

    def __init__(self, start: Tensor):
        self.total = start
        self.steps = 0

    def add(self, x: Tensor):
        self.total = self.total + x
        self.steps += 1


class Objects(nn.Module):
    """Makes an object, and writes to its own attributes and to a buffer."""

    def __init__(self):
        super().__init__()
        self.calls = 0
        self.register_buffer("seen", torch.ones(3))

    def forward(self, x: Tensor):
        self.calls += 1
        self.seen.add_(x[0])
        accumulator = Accumulator(self.seen)
        while accumulator.steps < x.size(0):
            accumulator.add(x[accumulator.steps])
        return accumulator.total, accumulator.steps, self.calls


class Restored(nn.Module):
    def __init__(self):
        super().__init__()
        self.weight = torch.arange(3.0)

    @torch.jit.export
    def __getstate__(self):
        return self.weight / 2, self.training

    @torch.jit.export
    def __setstate__(self, state: tuple[Tensor, bool]):
        self.weight = state[0] * 2
        self.training = state[1]

    def forward(self, x: Tensor) -> Tensor:
        return x * self.weight


@torch.jit.interface
class Step(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        pass


class Interfaces(nn.Module):
    step: Step

    def __init__(self):
        super().__init__()
        self.step = Restored()

    def forward(self, x: Tensor) -> Tensor:
        return self.step.forward(x) + 1


def describe(value: Any) -> int:
    if isinstance(value, int):
        return 1
    if torch.jit.isinstance(value, list[int]):
        return 2
    return 3 if isinstance(value, Tensor) else 4


class Queries(nn.Module):
    rows: list[Any]

    def __init__(self):
        super().__init__()
        self.rows = [1, [2], [2.5], None, torch.ones(1)]

    def forward(self, x: Tensor):
        if x.dim() != 2:
            raise ValueError(f"expected a matrix, not {x.dim()} dimensions")
        if not x.is_cuda:
            warnings.warn("on the CPU")  # noqa: B028
        return [describe(row) for row in self.rows], torch.zeros(2, device=x.device, dtype=x.dtype)


class Exits(nn.Module):
    """Returns early, and unwraps an optional value."""

    def __init__(self):
        super().__init__()
        self.limits = (1, 2.5, 4, 8)

    def first_negative(self, x: Tensor) -> Tensor | None:
        for row in range(x.size(0)):
            if bool(x[row].sum() < 0):
                return x[row]
        return None

    def forward(self, x: Tensor):
        row = self.first_negative(x)
        if row is None:
            raise ValueError(f"no row of {x.size(0)} is negative")
        return row * 2, self.limits[1:3]


class ShapeAsTensor(nn.Module):
    """Traced, its shape arithmetic goes through tensors."""

    def forward(self, x: Tensor) -> Tensor:
        return x.view(x.size(0) * x.size(1)) * 0.5


class Views(nn.Module):
    def forward(self, x: Tensor):
        y = x.clone()
        column = y[:, 1]
        column.mul_(3)
        y.t()[0] += 1
        return y, column, (y.t() + 1).t().view(-1)


def convolutional():
    torch.manual_seed(0)
    norm = nn.BatchNorm2d(4)
    norm.running_mean.normal_()
    return nn.Sequential(nn.Conv2d(2, 4, 3), norm, nn.ReLU(), nn.Dropout(), nn.Flatten(), nn.Linear(36, 5)).eval()


class Mixed(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return x * 0.5 + (x > 1)


class Division(nn.Module):
    def forward(self, x: Tensor):
        return x / 2, x / (x * x - x), x / 2.0


class Product(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return x * x
