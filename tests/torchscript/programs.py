"""Small modules that together use every construct that PyTorch's serializer prints. Each takes a matrix."""

# TorchScript lacks the forms that the linter prefers.
# ruff: noqa: B028, B905, C416

import cmath
import enum
import math
import warnings
from typing import Any, NamedTuple, Union

import torch
from torch import Tensor, nn


class Color(enum.Enum):
    RED = 1
    GREEN = 2


class Mode(enum.Enum):
    SUM = "the sum"
    MEAN = "mean"


class Gain(enum.Enum):
    ONE = 1.5
    HALF = 0.5


class Enums(nn.Module):
    def __init__(self):
        super().__init__()
        self.color, self.mode, self.gain = Color.GREEN, Mode.SUM, Gain.HALF

    def forward(self, x: Tensor, given: Color = Color.RED):
        chosen = Color.RED if x.size(0) > 2 else Color.GREEN
        names = [color.name if color != chosen else "" for color in Color]
        y = x.sum() if self.mode == Mode.SUM else x.mean()
        return y * self.gain.value, names, chosen == self.color, self.mode.value, self.mode.name, given.value


class Box(NamedTuple):
    corner: Tensor
    label: str | None = None
    nan: int = 1


class Tuples(nn.Module):
    box: Box

    def __init__(self):
        super().__init__()
        self.box = Box(torch.ones(3), "saved")
        self.sizes = (2, 3, 4)

    def forward(self, x: Tensor, extra: tuple[int, tuple[float]] = (1, (2.5,))):
        box = Box(x[0] + self.box.corner)
        (a, b), c = (x[0], x[1]), self.sizes[x.size(0) % 3]
        a, b = b, a
        first, *rest = self.sizes
        empty = ()
        return box.corner, box.label, self.box.label, a - b, c, first, rest, self.sizes[-2:], empty, extra[1][0]


@torch.jit.script
class Ranked:
    def __init__(self, rank: float, name: str):
        self.rank = rank
        self.name = name
        self.visits: list[int | None] = []

    def __lt__(self, other: "Ranked"):
        return self.rank < other.rank

    def __len__(self):
        return len(self.visits)

    def __getitem__(self, index: int):
        return self.visits[index]

    def __enter__(self):
        self.visits.append(None)
        return self.rank

    def __exit__(self, kind: Any, value: Any, traceback: Any):
        self.visits.append(len(self))

    @property
    def twice(self):
        return self.rank * 2

    @staticmethod
    def unit():
        return 1.0


class Classes(nn.Module):
    def __init__(self):
        super().__init__()
        self.saved = Ranked(0.5, "saved")

    def forward(self, x: Tensor):
        items = [Ranked(float(row.sum()), str(i)) for i, row in enumerate(x)] + [self.saved]
        ascending = [item.name for item in sorted(items)]
        items.sort(reverse=True)
        with self.saved as rank, torch.no_grad():
            x = x * rank + Ranked.unit()
        return x, ascending, [item.twice for item in items], len(self.saved), self.saved[-1]


class Exits(nn.Module):
    def find(self, x: Tensor) -> tuple[int, int] | None:
        for i in range(x.size(0)):
            for j in range(x.size(1) - 1, -1, -1):
                if j == i:
                    continue
                if x[i, j] > 2:
                    return i, j
                if x[i, j] < -4:
                    break
        return None

    def forward(self, x: Tensor):
        found, steps = self.find(x), 0
        while True:
            steps += 1
            x = x * 0.5
            if x.abs().max() < 0.1:
                break
        assert steps > 0, "no step"
        if found is None:
            return x, -steps
        return x, found[0] * 10 + found[1]


Weighed = Union[int, str, list[Tensor], None]  # noqa: UP007


def kinds_of(anything: Any):
    return isinstance(anything, list), isinstance(anything, (Tensor, float))


def weigh(value: Weighed) -> float:
    if isinstance(value, int):
        return value / 2
    if isinstance(value, str):
        return float(len(value))
    if value is not None:
        return float(value[0].sum())
    return -1.0


class Refinement(nn.Module):
    absent: Tensor | None
    cache: Tensor | None

    def __init__(self):
        super().__init__()
        self.absent, self.cache = None, None

    def forward(self, x: Tensor, scale: float | None = None):
        best = self.absent
        for row in x:
            if best is None or row.sum() > best.sum():
                best = row
        previous = self.cache
        self.cache = x
        values = torch.jit.annotate(list[Weighed], [])
        values.append(x.size(0))
        values.append("abc")
        values.append([x])
        values.append(None)
        weights = [weigh(value) for value in values], weigh([x]), weigh("abc")
        kinds = kinds_of(x), kinds_of([1]), kinds_of(values[x.size(0)])
        return torch.jit._unwrap_optional(best), previous, weights, kinds, scale is None


@torch.jit.interface
class Layer(nn.Module):
    def forward(self, input: Tensor) -> Tensor:
        pass


@torch.jit.interface
class Sized:
    def __len__(self) -> int:
        pass


def size_of(thing: Sized) -> int:
    return thing.__len__()


class Interfaces(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = nn.ModuleList([nn.Tanh(), nn.Linear(3, 3), nn.Linear(3, 3)])
        self.named = nn.ModuleDict({"two words": nn.Sigmoid(), "3": nn.ReLU()})

    def forward(self, x: Tensor):
        layer: Layer = self.layers[x.size(0) - 1]
        other: Layer = self.named["3" if x.size(0) > 2 else "two words"]
        for name, module in self.named.items():
            x = module(x) + len(name)
        return other.forward(layer.forward(x)), size_of(Ranked(1.0, ""))


def scaled(x: Tensor, by: int = 2, shift: float = 0.5):
    return x * by + shift


class Futures(nn.Module):
    def __init__(self):
        super().__init__()
        self.linear = nn.Linear(3, 2)

    def forward(self, x: Tensor):
        futures = [torch.jit.fork(scaled, row, shift=1.0) for row in x]
        layer, later = torch.jit.fork(self.linear, x), torch.jit._awaitable(scaled, x)
        with torch.autograd.profiler.record_function("waiting"):
            warnings.warn("nobody reads this")
            return [torch.jit.wait(f) for f in futures], layer.wait(), torch.jit._awaitable_wait(later)


class Numbers(nn.Module):
    def __init__(self):
        super().__init__()
        self.inf = 1e9

    def forward(self, x: Tensor):
        n, f, item = x.size(0), float(x[0, 0]), x[0, 1].item()
        limits = -9223372036854775807 - 1 + n, 5e-324 * n, float("inf") * f, -float("inf") < f, self.inf, hash(n)
        mixed = n / 2, -n // 2, -n % 2, n**2, f**n, n * f, divmod(n, 2), n << 3, n & 1, abs(-n), round(f), max(n, f)
        casts = int(f), bool(n), float(n > 2), int("12") + n, str(n), item + 1, math.floor(f), math.sqrt(n)
        return limits, mixed, casts, 2 - x, 1 / x, 2**x, x // 2, x.narrow(0, 0, (x > -99).sum() // 6), x * True


class Strings(nn.Module):
    def forward(self, x: Tensor):
        text = "a\tb \"c\" 'd' \\ \x01" + chr(11 + x.dim()) + "\ne\n" + str(x.size(0))
        words = ["One Two", "one", "_a1", "1a", "a\n"]
        tests = [(w.istitle(), w.isidentifier(), w.isprintable()) for w in words[x.size(0) - 2 :]]
        lines = text.splitlines(), text.splitlines(True)
        return (
            text,
            f"é{x.dim()}",
            "%d" % x.size(0),  # noqa: UP031
            text[1:-1],
            lines,
            text[:3].expandtabs(4),
            text[-1].zfill(3),
            tests,
        )


class Containers(nn.Module):
    table: dict[str, list[int]]
    empty: list[int]

    def __init__(self):
        super().__init__()
        self.table, self.empty = {}, []

    def forward(self, x: Tensor, sizes: tuple[int, int] = (1, 2)):
        self.table.setdefault("rows", torch.jit.annotate(list[int], [])).append(x.size(0))
        rows = {i: row for i, row in enumerate(x)}
        del rows[0]
        maybe: dict[str, float | None] = {"a": None, "b": 1.5}
        counts = [0] * 3
        for i, size in zip(range(1, 3), list(sizes)):
            counts[i] += size
        values: list[list[float]] = x.tolist()
        a, b, c = values[0]
        items = [x[0, 0], x[0, 1], x[0, 0], x[0, 2]]
        items.remove(x[0, 1])
        same = items == items[:], items != items[::-1], items.count(x[0, 0]), items.index(x[0, 2])
        return self.table, rows, maybe.get("b"), "c" in maybe, counts[::2], a + b + c, torch.tensor(self.empty), same


class Keywords(nn.Module):
    def forward(self, x: Tensor):
        out = torch.empty(0)
        torch.add(x, x, alpha=2, out=out)
        y = x.clone()
        y[x > 0] = 0.5
        y[:, [0, 2]] += 1
        made = torch.full((2,), 3, dtype=torch.int32, device=x.device), torch.arange(1, 7, 2), torch.linspace(0, 1, 3)
        picked = x[None, ..., 1:], x[torch.tensor([1, 0]), 1], x.max(dim=1), x.sum(1), x.std(1, unbiased=False)
        return out, y, made, picked, torch.div(x, 2, rounding_mode="floor"), x.to("cpu", torch.float64)


def add_one(module, inputs: tuple[Tensor]) -> Tensor:
    return inputs[0] + 1


def double(module, inputs: tuple[Tensor], output: Tensor) -> Tensor:
    return output * 2 + inputs[0]


class Hooks(nn.Module):
    def __init__(self):
        super().__init__()
        self.inner = nn.Tanh()
        for module in (self, self.inner):
            module.register_forward_pre_hook(add_one)
            module.register_forward_hook(double)

    def forward(self, x: Tensor):
        return self.inner(x)


class Halved(nn.Module):
    def __init__(self, weight):
        super().__init__()
        self.weight, self.steps = weight, 0

    @torch.jit.export
    def __getstate__(self):
        return self.weight / 2, self.training

    @torch.jit.export
    def __setstate__(self, state: tuple[Tensor, bool]):
        self.weight, self.steps = state[0], 7
        self.training = state[1]

    def forward(self, x: Tensor):
        self.steps += 1
        return x * self.weight + self.steps


class States(nn.Module):
    """One submodule under two names, and one more of its class."""

    def __init__(self):
        super().__init__()
        self.first = self.again = Halved(torch.arange(3.0))
        self.other = Halved(torch.ones(3))

    def forward(self, x: Tensor):
        return self.other(self.again(self.first(x)))


class Complex(nn.Module):
    def __init__(self):
        super().__init__()
        self.turn = 0.5 - 2j

    def forward(self, x: Tensor):
        z = complex(x.size(0), 1.5)
        w = cmath.exp(z * 1j) + cmath.sqrt(z) - cmath.log(z)
        return torch.view_as_real(x * (2 - 3j) + x * 1j * self.turn + w), x * abs(z) + cmath.phase(z), z == w, z != w


class Builtins(nn.Module):
    def forward(self, x: Tensor):
        torch.manual_seed(1)
        ones, zeros = nn.init.constant_(torch.empty(3), 1.0), nn.init.zeros_(torch.empty(3))
        drawn = nn.init.uniform_(torch.empty(3), 2.0, 2.0), nn.init.normal_(torch.empty(3), 2.0, 0.0)
        halved = torch.ops.aten._autocast_to_reduced_precision(x, False, True, torch.half, torch.bfloat16)
        widened = torch.ops.aten._autocast_to_full_precision(halved, False, True)
        sizes = torch.ops.aten._tensor_to_list(torch.ops.aten._list_to_tensor(x.size()))
        return ones, zeros, drawn, halved, widened, sizes, x.to_dense(), x.is_pinned(), x.retains_grad


PROGRAMS = [
    Builtins,
    Classes,
    Complex,
    Containers,
    Enums,
    Exits,
    Futures,
    Hooks,
    Interfaces,
    Keywords,
    Numbers,
    Refinement,
    States,
    Strings,
    Tuples,
]
