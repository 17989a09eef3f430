"""The strides of an export's example never limit the inputs that the imported model takes."""

import pytest
import torch
from torch import nn
from torch.export import Dim

from tests.optimizer.driver import module_of, try_optimize
from tests.optimizer.exports import assert_imports, both_forms

torch.manual_seed(0)
LAYOUTS = {
    "row_major": lambda x: x,
    "channels_last": lambda x: x.clone(memory_format=torch.channels_last),
    "transposed": lambda x: x.mT.contiguous().mT,
    "sliced": lambda x: torch.cat([x, x], 3)[..., 1 : 1 + x.size(3)],
}


def calls_from(example, *shapes):
    """The example comes first."""
    names = sorted(LAYOUTS, key=lambda name: name != example)
    return [(LAYOUTS[name](torch.randn(shape)),) for shape in shapes for name in names]


def flattens(self, x):
    y = x.relu()
    return self.line(y.permute(0, 2, 3, 1).reshape(-1, 3)), y.mT.flatten(2), y.contiguous().view(-1)


@pytest.mark.parametrize("example", LAYOUTS)
def test_reshapes_that_became_views(check, example):
    check(module_of(flattens, line=nn.Linear(3, 2)), calls_from(example, (2, 3, 4, 5)), decompose=True)


@pytest.mark.parametrize("example", ["channels_last", "sliced"])
def test_dynamic_sizes(check, example):
    calls = calls_from(example, (2, 3, 4, 5), (1, 3, 2, 7))
    shapes = [{0: Dim.AUTO, 2: Dim.AUTO, 3: Dim.AUTO}]
    check(module_of(flattens, line=nn.Linear(3, 2)), calls, dynamic_shapes=shapes)


@both_forms
@pytest.mark.parametrize("channels", [1, 3])
def test_a_convolution_passes_its_layout_on(check, channels, decompose):
    def forward(self, x):
        y = self.conv(x)
        return y.permute(0, 2, 3, 1).contiguous().view(-1), nn.functional.adaptive_avg_pool2d(y, 1).flatten(1)

    model = module_of(forward, conv=nn.Conv2d(channels, 4, 2))
    check(model, calls_from("channels_last", (1, channels, 4, 5)), decompose=decompose)


@both_forms
def test_a_write_reaches_the_input(check, decompose):
    def forward(self, x):
        x[0, 1].mul_(2)
        return x.permute(0, 2, 3, 1).contiguous().view(-1) + 1

    check(module_of(forward), calls_from("channels_last", (2, 3, 4, 5)), decompose=decompose)


@pytest.mark.parametrize("example", ["channels_last", "sliced"])
def test_strides_that_are_in_the_graph(save, tmp_path, example):
    model = module_of(lambda self, x: x.as_strided((2, 3), x.stride()[1:3]) + 0)
    calls = calls_from(example, (2, 3, 4, 5))
    assert_imports(save(model, calls[0]), tmp_path, lambda x: x[0, :2, :3, 0], calls)


def test_nothing_is_copied_where_the_layout_does_not_matter(save, tmp_path):
    model = module_of(lambda self, x: self.line(x.relu()).view(-1), line=nn.Linear(5, 2))
    archive = save(model, calls_from("channels_last", (2, 3, 4, 5))[0], decompose=False)
    graph = try_optimize(archive, tmp_path / "out.ptl", "--print_graph").stdout
    assert "aten::relu" in graph and "aten::contiguous" not in graph
