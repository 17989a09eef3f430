"""Random TorchScript modules with views, in-place writes, control flow and fusable patterns.

Every variable has the shape [N, 4, S, S], so any statement can use any of them. Variables named
f* are always float32, and a* have any dtype. All numbers are small multiples of powers of two, so
the arithmetic is exact and a reordering cannot tip a comparison. The exception is INEXACT, whose
results go only to a step, where they lie on its edges.
"""

import random

import torch

CHANNELS = 4
OTHER_DTYPES = (torch.bool, torch.int32, torch.int64, torch.float64)

# In these, {f} is a float32 variable, usually the newest, {g} another, and {a} and {b} are any.
PRODUCERS = [
    "torch.conv2d({f}, self.kernel, None, 1, 1)",
    "torch.conv2d({f}, self.kernel, self.bias, 1, 1)",
    "torch.conv2d({f}, self.twin, self.bias, 1, 1)",
    "torch.conv2d({f}, self.grouped, self.bias, 1, 0, 1, 2)",
    "torch.conv_transpose2d({f}, self.grouped, None, 1, 0, 0, 2)",
    "torch.conv_transpose2d({f}, self.kernel, self.bias, 1, 1)",
    "{f} + {g}",
    "torch.add({f}, {g}, alpha=2)",
]
NORM = "torch.batch_norm({}, {}, self.mean, self.variance, False, 0.1, 0.25, False)"
FOLLOWERS = [
    NORM.format("{f}", "self.gain, self.bias"),
    NORM.format("{f}", "None, None"),
    NORM.format("{f}", "self.gain, None"),
    "{f} * self.scale",
    "self.scale * {f}",
    "{f} + self.shift",
    "{f} - self.shift",
    "torch.add(self.shift, {f}, alpha=2)",
    "{f} * 0.5",
    "{f} / 2",
    "{f} + 1",
    "{f}.mul_(self.scale)",
    "{f}.add_(self.shift)",
    "torch.relu({f})",
    "torch.relu_({f})",
    "torch.clamp({f}, -1.0, 2.0)",
    "torch.clamp({f}, 1, -1)",
    "torch.clamp_min({f}, -2)",
    "torch.nn.functional.hardtanh({f}, 0.0, 6.0, True)",
    "torch.dropout({f}, 0.5, self.training)",
]
LINEAR = "torch.nn.functional.linear({f}.permute(0, 2, 3, 1){}, self.matrix, self.bias)"
OTHER_FLOATS = [
    "{a}.float()",
    "{f}.transpose(2, 3)",
    "{f}.contiguous()",
    "{f}[:]",
    "{f}.clone()",
    "{f}.flatten(2).view({f}.shape)",
    "{f}.detach()",
    "torch.as_tensor({f})",
    "{f}.type_as({g})",
    "torch.atleast_3d({f})",
    "torch.broadcast_tensors([{g}, {f}])[1]",
    "torch.einsum('nchw->ncwh', [{f}])",
    "{f}.unsafe_chunk(1)[0]",
    "{f}.sum_to_size({f}.shape)",
    "[{f}, {g}][n % 2]",
    "({f}, {g})[1]",
    "{f} if n > 1 else {g}",
    "{f} + self.state",
    "{f} * torch.full([4, 1, 1], 2.0)",
    "{f} + torch.ones([4, 1, 1]).add_(n)",
    "torch.zeros_like({f})",
    "self.shift.expand_as({f}).clone()",
    "torch.cat({f}.chunk(2, 1), 1)",
    LINEAR.replace("{}", "") + ".relu().permute(0, 3, 1, 2)",
    NORM.format(LINEAR.replace("{}", ".reshape(-1, 4)"), "self.gain, self.bias") + ".reshape({f}.shape)",
]
ANY = [
    "{a} + {b}",
    "{a} * {b}",
    "{a} * 2",
    "{a} * 0.5",
    "{a} / 2",
    "{a} * 3 + 1",
    "{a} * self.scale + self.shift",
    "{a} * self.whole + self.whole",
    "{a} * self.precise + self.shift",
    "{a} + torch.tensor(1)",
    "torch.relu({a} + {f})",
    "{a} > {b}",
    "torch.maximum({a}, {b})",
    "torch.where({a} > 0, {b}, {f})",
    "{a}.to(torch.int32)",
    "{a}.to(torch.int64)",
    "{a}.to(torch.float64)",
    "{a}.to(torch.bool)",
    "{a}.to({b}.dtype)",
    "{a}.type_as({b})",
    "{a}.transpose(2, 3)",
    "{a}.cumsum(1)",
    "{a}.sum(1, keepdim=True) + {b}",
    "torch.stack([{a}, {b}])[n % 2]",
    "kept[n % len(kept)]",
]
# In exact arithmetic these are whole numbers for most inputs.
INEXACT = ["({f} - 0.1) * 10", "({f} + 0.3) * 10", "({f} * 0.1 + 0.7) * 20"]
ROUTES = ["{}", "({}).transpose(2, 3)", "[{}, {{g}}][n % 2]", "({} if n > 0 else {{g}})", "({}).neg_()", "({}).abs()"]
STEPS = ["torch.floor({})", "torch.ceil({})", "({}).long().float()", "torch.remainder({}, 1).gt(0.5).float()"]
WRITES = [
    "{f}.relu_()",
    "{f}.add_(1)",
    "{f}[:, 1].mul_(2)",
    "{g}.transpose(0, 1)[0].neg_()",
    "{a}.narrow(1, 2, 1).zero_()",
    "torch.as_tensor({a})[:, 0].zero_()",
    "torch.as_tensor({f}, dtype=torch.float32).clamp_(max=1)",
    "{a}[0, 0].fill_(1)",
    "{a}.masked_fill_({b} > 0, 0)",
    "{a}.copy_({b}.clone())",
    "{a}.add_({b}.to({a}.dtype, copy=True))",
    "torch.add({g}.clone(), 1, out={f})",
    "kept.append({a})",
    "kept[-1][:, 3].zero_()",
    "self.state.add_(1)",
    "self.state = self.state + 1",
    "self.calls += 1",
]
WEIGHT_WRITES = ["self.kernel.neg_()", "self.bias[1:].add_(1)", "self.mean.add_(1)", "self.scale = -self.scale"]
CONDITIONS = [
    "n > 1",
    "n == 0",
    "bool({a}.sum() > 0)",
    "{a}.size(0) == 1",
    "{a}.dtype == torch.float32",
    "{a}.is_floating_point()",
    "self.training",
    "self.enabled",
    "self.calls % 2 == 1",
]


class Writer:
    def __init__(self, rng):
        self.rng, self.lines, self.count, self.expressions = rng, [], 0, []

    def fill(self, template, names):
        floats = [name for name in names if name[0] == "f"]
        newest = floats[-1] if self.rng.random() < 0.8 else self.rng.choice(floats)
        return template.format(f=newest, g=self.rng.choice(floats), a=self.rng.choice(names), b=self.rng.choice(names))

    def emit(self, depth, text):
        self.lines.append("    " * depth + text)

    def assign(self, depth, names, kind, expression):
        """Overwrites a variable, which is how a block has an effect, or makes a new one."""
        if self.rng.random() < (0.5 if depth > 1 else 0.05):
            name = self.rng.choice([name for name in names if name[0] == kind])
            names.remove(name)
        else:
            self.count += 1
            name = f"{kind}{self.count}"
        names.append(name)
        self.emit(depth, f"{name} = {expression}")
        if depth == 1:
            self.expressions.append((kind, expression))

    def compute(self, depth, names, kind, templates):
        self.assign(depth, names, kind, self.fill(self.rng.choice(templates), names))

    def statement(self, depth, names):
        rng = self.rng
        roll = rng.random()
        if roll < 0.25:
            self.compute(depth, names, "f", PRODUCERS)
            for _ in range(rng.randint(1, 3)):
                if rng.random() < 0.2:
                    self.statement(depth, names)
                self.compute(depth, names, "f", FOLLOWERS)
        elif roll < 0.42:
            self.compute(depth, names, "f", OTHER_FLOATS + FOLLOWERS[:8])
        elif roll < 0.47:
            stepped = rng.choice(STEPS).format(rng.choice(ROUTES).format(rng.choice(INEXACT)))
            self.compute(depth, names, "f", [stepped + ".remainder(4)"])
        elif roll < 0.6:
            self.compute(depth, names, "a", ANY)
        elif roll < 0.68 and self.expressions:
            self.assign(depth, names, *rng.choice(self.expressions[-4:]))
        elif roll < 0.85 or depth > 2:
            self.emit(depth, self.fill(rng.choice(WEIGHT_WRITES if rng.random() < 0.08 else WRITES), names))
        elif roll < 0.94:
            self.block(depth, names, f"if {self.fill(rng.choice(CONDITIONS), names)}:")
            if rng.random() < 0.5:
                self.block(depth, names, "else:")
        else:
            self.block(depth, names, f"for _ in range({rng.choice(['n', '2', '0'])}):")

    def block(self, depth, names, header):
        self.emit(depth, header)
        inner = list(names)
        for _ in range(self.rng.randint(1, 3)):
            self.statement(depth + 1, inner)


def source(rng):
    writer, names = Writer(rng), ["a0", "fy", "fx"]
    writer.emit(0, "def forward(self, fx: Tensor, fy: Tensor, a0: Tensor, n: int):")
    writer.emit(1, "kept = [a0]")
    for _ in range(rng.randint(3, 9)):
        writer.statement(1, names)
    writer.emit(1, f"return {names[-1]}, {rng.choice(names[-3:])}, {rng.choice(names)}")
    return "\n".join(writer.lines) + "\n"


def halves(*shape, limit=2):
    return torch.randint(-limit, limit + 1, shape) / 2


class Weights(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.kernel = halves(CHANNELS, CHANNELS, 3, 3) * (torch.rand(CHANNELS, CHANNELS, 3, 3) < 0.15)
        self.twin = self.kernel.clone()
        self.grouped, self.matrix = halves(CHANNELS, 2, 1, 1), halves(CHANNELS, CHANNELS)
        self.gain, self.bias, self.mean = (halves(CHANNELS) for _ in range(3))
        self.variance = torch.tensor([0.75, 3.75, 0.0, 0.75])  # With the epsilon, squares of powers of two.
        self.scale, self.shift, self.state = (halves(CHANNELS, 1, 1) for _ in range(3))
        self.whole, self.precise = torch.randint(-2, 3, (CHANNELS, 1, 1)), halves(CHANNELS, 1, 1).double()
        self.enabled, self.calls = True, 0


def program(seed):
    """Returns the source, the scripted module, and calls of it that differ in all but their dtypes."""
    rng = random.Random(seed)
    torch.manual_seed(seed)
    text = source(rng)
    # TorchScript keeps one set of methods for each class.
    module = torch.jit.script(type(f"Program{seed}", (Weights,), {})().eval())
    module.define(text)
    dtype = rng.choice(OTHER_DTYPES)
    calls = []
    for n, batch, side in [(1, 1, 3), (2, 2, 4), (0, 2, 1), (3, 1, 2)]:
        fx, fy, a0 = (halves(batch, CHANNELS, side, side, limit=6) for _ in range(3))
        calls.append((fx, fx if n == 3 else fy, a0.to(dtype), n))
    return text, module, calls
