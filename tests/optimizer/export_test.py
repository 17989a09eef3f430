"""torch.export archives give eager PyTorch's answers, and refuse the inputs that they are not valid for."""

import collections
import dataclasses
import math
from pathlib import Path

import pytest
import torch
import torch.ao.quantization.fx._decomposed
import torchvision
from torch import nn
from torch.export import Dim

from tests.optimizer.driver import module_of, try_optimize
from tests.optimizer.exports import IS_LATEST, assert_imports, both_forms
from tests.optimizer.samples import make_method_samples, make_samples

torch.manual_seed(0)
rand = torch.randn


@both_forms
def test_layers(check, decompose):
    model = nn.Sequential(
        nn.Conv2d(3, 4, 3, padding="same"),
        nn.BatchNorm2d(4),
        nn.Hardswish(inplace=True),
        nn.MaxPool2d(2),
        nn.Upsample(scale_factor=1.5),
        nn.AdaptiveAvgPool2d((2, 4)),
        nn.Flatten(1, 2),
        nn.TransformerEncoderLayer(4, 2, 8, batch_first=True),
    )
    model.train()(rand(4, 3, 8, 8))
    calls = [(rand(batch, 3, 8, 8),) for batch in (2, 5, 1)]
    check(model, calls, dynamic_shapes=[{0: Dim("batch")}], decompose=decompose)


def test_recurrent_layers(check):
    lstm, gru = nn.LSTM(3, 4, batch_first=True), nn.GRU(4, 2, bidirectional=True)
    check(module_of(lambda self, x: self.gru(self.lstm(x)[0]), lstm=lstm, gru=gru), [(rand(2, 3, 3),)])


class Weights(nn.Module):
    def __init__(self):
        super().__init__()
        self.first, self.tied = nn.Linear(3, 3), nn.Linear(3, 3)
        self.tied.weight = self.first.weight
        whole = rand(4, 6)
        self.register_buffer("strided", whole.t()[1::2, 1:])
        self.register_buffer("row", whole[2, :3])
        self.register_buffer("passing", rand(3).half(), persistent=False)
        self.register_buffer("empty", torch.zeros(0, 3))
        self.plain = torch.tensor([True, False, True])

    def forward(self, x):
        y = self.tied(self.first(x)) @ self.strided + self.row + self.passing
        return torch.cat([y * self.plain + torch.tensor([1, 2, 3]), self.empty])


def test_shared_strided_and_constant_weights(check):
    check(Weights(), [(rand(2, 3),)])


class Stateful(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("total", torch.zeros(2, 3))
        self.register_buffer("steps", torch.tensor(0), persistent=False)

    def forward(self, x, scratch):
        before = self.total.clone()
        self.total[1] += x
        self.steps.add_(1)
        scratch[0].mul_(2)
        fresh = torch.tensor([1.0, 2.0, 3.0]).add_(x)
        return before, self.total / self.steps, fresh


@both_forms
def test_writes_to_buffers_and_inputs(check, decompose):
    check(Stateful(), [(rand(3), rand(2, 2)) for _ in range(3)], decompose=decompose)


def test_numbers_where_the_schema_says_tensor(check):
    def forward(self, x, ids):
        filled = x.clone()
        filled[0] = 2
        scaled = (x * 2 - 0.5) / 3 + True
        return scaled, 1 - ids, ids * 0.5, ids // 2, torch.div(ids, -2, rounding_mode="trunc"), filled.mul_(-math.inf)

    check(module_of(forward), [(rand(3), torch.tensor([1, -3, 6], dtype=torch.int32))])


def test_a_static_export_refuses_other_inputs(check):
    x = rand(2, 3)
    refused = [
        ((rand(4, 3), 2, "sum"), "x must have the shape [2, 3], as when the model was exported"),
        ((rand(2, 3, 1), 2, "sum"), "export it with dynamic_shapes"),
        ((x.double(), 2, "sum"), "x must be float32"),
        ((x, 3, "sum"), "times must be 2"),
        ((x, 2, "mean"), 'how must be "sum"'),
    ]
    model = module_of(lambda self, x, times, how: getattr(x, how)() * times / len(x))
    check(model, [(x, 2, "sum")], refused)


def test_trailing_constants_may_be_left_out(save, tmp_path):
    model, x = module_of(lambda self, x, gain=1.5, bias=None: x * gain), rand(2)
    assert_imports(save(model, (x, 1.5, None)), tmp_path, model, [(x,)])


@both_forms
def test_arithmetic_on_sizes(check, decompose, request):
    if decompose and not IS_LATEST and "strict" in request.node.name:
        pytest.skip("PyTorch 2.9 cannot decompose this")

    def forward(self, x, count):
        rows = x.size(0)
        y = torch.arange(rows * 3 // 2 + rows % 3 + count) / torch.sym_max(rows, 4) * torch.sym_sqrt(rows)
        chosen = torch.sym_ite(rows > 3, rows, count)
        return y + rows / 2 - rows**2, x.reshape(rows * 2, -1), -rows, math.trunc(rows * 1.5), chosen

    calls = [(rand(rows, 4), rows + 1) for rows in (3, 4, 7)]
    check(module_of(forward), calls, dynamic_shapes=[{0: Dim.DYNAMIC}, Dim.DYNAMIC], decompose=decompose)


def test_ranges_and_relations_of_sizes(check):
    def inputs(x=(4, 2), y=4, z=9, w=6):
        return rand(*x), rand(y), rand(z), rand(w)

    rows, hidden = Dim("rows", min=3, max=6), Dim("hidden", max=5)
    refused = [
        (inputs(x=(4,)), "x must have the rank 2"),
        (inputs(x=(4, 3)), "x.shape[1] must be 2"),
        (inputs(y=5), "y.shape[0] must be x.shape[0]"),
        (inputs(z=8), "z.shape[0] must be 2 * x.shape[0] + 1"),
        (inputs((2, 2), 2, 5), "x.shape[0] must be at least 3"),
        (inputs((7, 2), 7, 15), "x.shape[0] must be at most 6"),
        (inputs(w=7), "w.shape[0] must be 3 * "),
        (inputs(w=18), "must be at most 5"),
    ]
    model = module_of(lambda self, x, y, z, w: x.t() * y + z.sum() + w.sum())
    calls = [inputs(), inputs((6, 2), 6, 13, 15)]
    check(model, calls, refused, dynamic_shapes=[{0: rows}, {0: rows}, {0: 2 * rows + 1}, {0: 3 * hidden}])


@pytest.mark.parametrize("strict", [False, True])
def test_a_branch_that_tracing_took_is_guarded(check, strict):
    def forward(self, batch):
        x = batch["x"][0]
        return x + 1 if x.size(0) * x.size(1) % 4 == 0 and x.size(0) < 2 * x.size(1) else x - 1

    def inputs(*shape):
        return ({"x": [rand(shape)]},)

    refused = [(inputs(3, 3), "% 4) == 0"), (inputs(8, 2), "the model was exported for inputs")]
    shapes = [{"x": [(Dim.AUTO, Dim.AUTO)]}]
    check(module_of(forward), [inputs(4, 3), inputs(2, 6)], refused, dynamic_shapes=shapes, strict=strict)


@both_forms
def test_sizes_that_depend_on_data(check, decompose):
    def forward(self, x, length):
        count = length.item()
        torch._check(count >= 0)
        torch._check(count <= 4)
        torch._assert_async(x.sum() < 100, "the sum is too large")
        return x[x > 0] * x[0].item(), torch.ones(count)

    calls = [(rand(6), torch.tensor(count)) for count in (2, 0, 4)]
    refused = [((rand(6), torch.tensor(5)), "<= 4"), ((rand(6) + 50, torch.tensor(1)), "the sum is too large")]
    check(module_of(forward), calls, refused, decompose=decompose)


Pair = collections.namedtuple("Pair", "left right")
torch.utils._pytree._register_namedtuple(Pair, serialized_type_name="tests.Pair")


@dataclasses.dataclass
class Box:
    ids: torch.Tensor
    mask: torch.Tensor


torch.export.register_dataclass(Box, serialized_type_name="tests.Box")


def test_nested_inputs_and_outputs(save, tmp_path):
    def forward(self, items, table):
        total = items[0] + items[1][0] * items[1][1] + table["a"][0] + table["b"][7]
        return {"sum": total, "parts": [Pair(total * 2, None), 3, "text", math.inf], "list": [total, -total]}

    def inputs(factor=2, length=1, **extra):
        return (rand(2), (rand(2), factor)), {"b": {7: rand(2)}, "a": [rand(2)] * length, **extra}

    refused = [
        (inputs(factor=3), "items[1][1] must be 2"),
        (inputs(length=2), 'table["a"] must have the length 1'),
        (inputs(c=rand(2)), "table must have the length 2"),
        (inputs(a=rand(2)), 'table["a"] must be a List[Tensor]'),
    ]
    model = module_of(forward)
    # The lite interpreter's Python binding cannot pass a dict whose values differ in type.
    assert_imports(save(model, inputs()), tmp_path, model, [inputs(), inputs()], refused, on_pytorch=False)


def test_classes_and_keywords_become_plain_parameters(save, tmp_path):
    def forward(self, pair, *rest, box, **more):
        return [Box(pair.left - pair.right + rest[0], box.ids * box.mask + more["last"]), None, 3]

    a, b, c, d, e, f = rand(6, 4)
    archive = save(module_of(forward), (Pair(a, b), c), {"box": Box(d, e), "last": f})
    assert "no input" not in try_optimize(archive, tmp_path / "verified.ptl").stderr
    calls = [((a, b), c, {"ids": d, "mask": e}, f)]
    assert_imports(archive, tmp_path, lambda *_: [{"ids": a - b + c, "mask": d * e + f}, None, 3], calls)


@both_forms
def test_cond_and_while_loop(check, decompose):
    def forward(self, x, limit):
        y, z = torch.cond(x.sum() > 0, lambda x: (self.layer(x), x + 1), lambda x: (x.long().float(), x * 2), (x,))
        y = torch.cond(x.size(0) > 3, torch.sin, torch.cos, (y,))
        start = (torch.tensor(0), z)
        return y, torch.while_loop(lambda i, z: i < limit, lambda i, z: (i + 1, z + y), start)

    calls = [(rand(rows, 2) + shift, torch.tensor(n)) for rows, shift, n in [(2, 5, 2), (4, 5, 0), (3, -5, 3)]]
    model = module_of(forward, layer=nn.Linear(2, 2).requires_grad_(False))
    check(model, calls, dynamic_shapes=[{0: Dim("rows")}, None], decompose=decompose)


def test_no_grad_and_autocast_regions(check):
    def forward(self, x):
        with torch.no_grad():
            y = x * 2
            with torch.autocast("cpu", enabled=False):
                z = y.float() @ y.t()
        with torch.no_grad():
            y.add_(1)
        return y, z

    check(module_of(forward), [(rand(2, 3),)])


def test_a_decomposed_autocast_region(check):
    def forward(self, x):
        with torch.autocast("cpu"):
            return x @ x

    check(module_of(forward), [(torch.arange(4.0).reshape(2, 2),)], decompose=True)


@pytest.mark.parametrize("strict", [False, True])
def test_guards_find_their_inputs_among_weights_constants_and_keywords(save, tmp_path, strict):
    def forward(self, mode, pair, *, last):
        return self.layer(pair[0]) + (1 if pair[1].size(0) % 3 == 0 and last.size(0) & 1 == 0 else -1)

    def inputs(second, last):
        return "mode", [rand(2), rand(second)], rand(last)

    model, (*args, last) = module_of(forward, layer=nn.Linear(2, 2)), inputs(6, 4)
    shapes = {"mode": None, "pair": [None, {0: Dim.AUTO}], "last": {0: Dim.AUTO}}
    archive = save(model, tuple(args), {"last": last}, dynamic_shapes=shapes, strict=strict)
    refused = [(inputs(4, 6), "% 3"), (inputs(3, 3), "the model was exported for inputs")]
    assert_imports(archive, tmp_path, lambda *call: model(*call[:2], last=call[2]), [inputs(9, 2)], refused)


def test_operators_of_other_namespaces(check):
    def forward(self, boxes, scores):
        quantized = torch.ops.quantized_decomposed
        steps = quantized.quantize_per_tensor(scores, 0.125, 3, -128, 127, torch.int8)
        scores = quantized.dequantize_per_tensor(steps, 0.125, 3, -128, 127, torch.int8)
        return scores, torchvision.ops.nms(boxes, scores, 0.5)

    boxes = torch.tensor([[0.0, 0, 4, 4], [0, 0, 4, 3], [5, 5, 6, 6]])
    check(module_of(forward), [(boxes, torch.tensor([0.3, 0.9, 0.6]))], on_pytorch=False)


def test_the_loops_that_the_rules_compile(tmp_path):
    archive = Path(make_samples.__file__).with_name("loops.pt2")
    assert_imports(archive, tmp_path, make_method_samples.loops_in_python, [(rand(4, 3),)])


@pytest.mark.parametrize("name", ["torch_2_16.pt2", "torch_2_16_decomposed.pt2"])
def test_archives_of_other_releases(name, tmp_path):
    model = make_samples.Sample()
    calls = [(*make_samples.inputs(batch, sign), 2) for batch, sign in [(3, 1), (8, -1), (1, 1)]]
    refused = [((*make_samples.inputs(9, 1), 2), "at most 8")]
    archive = Path(make_samples.__file__).with_name(name)
    assert_imports(archive, tmp_path, lambda x, extra, gain: model(x, extra, gain=gain), calls, refused)
