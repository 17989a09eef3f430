"""Models with a cache get the fast operators, however they are spelled, and give PyTorch's answers."""

import pytest
import torch
from torch import nn
from torch.export import Dim
from torch.nn import functional

from tests.optimizer import decoders
from tests.optimizer.decoders import LAYERS, Decoder, Style
from tests.optimizer.driver import assert_agree, module_of, optimize_and_count, run_on_pytorch, run_on_whittle

pytestmark = pytest.mark.filterwarnings("ignore")


def check(folder, model, program, calls):
    """Returns the operators' counts."""
    torch.export.save(program, folder / "model.pt2")
    _, counts = optimize_and_count(folder / "model.pt2", folder / "model.ptl")
    assert_agree(run_on_whittle(folder / "model.ptl", calls), run_on_pytorch(model, calls), "optimised")
    return counts


@pytest.mark.parametrize(
    ("style", "decomposed", "tokens"),
    [
        (Style(), False, 3),
        (Style(), True, 3),
        (Style("index_put", "repeat_interleave", "add", "pairs"), False, 3),
        (Style("index_put", "repeat_interleave", "add", "pairs"), True, 1),
        (Style("slice", "enable_gqa"), True, 1),
        (Style("slice", "none", "masked_fill"), False, 1),
        (Style("index_copy", "none", "masked_fill"), True, 3),
        (Style("slice", "enable_gqa", sliced=True), False, 1),
    ],
    ids=str,
)
def test_a_decoder_is_fused_and_updates_its_cache_in_place(style, decomposed, tokens, tmp_path):
    model = Decoder(style)
    calls = decoders.calls(*([5, 1, 1, 9, 1] if tokens > 1 else [1] * 6))
    counts = check(tmp_path, model, decoders.export(model, decomposed, tokens), calls)
    assert counts["whittle::cached_attention"] == LAYERS
    assert counts["whittle::rotary"] == 2 * LAYERS
    assert counts["aten::rms_norm"] == 2 * LAYERS + 1
    assert counts["whittle::initial_zeros"] == 2 * LAYERS
    assert counts["aten::copy_"] == (2 * LAYERS if style.update == "slice" else 0)
    assert counts["whittle::expect_growth" if style.sliced else "whittle::replayable.with_state"] == 1
    assert not counts.keys() & {"aten::index_put", "aten::slice_scatter", "aten::repeat_interleave"}


def test_a_cache_that_is_passed_in_and_out(tmp_path):
    def forward(self, query, keys, values):
        keys, values = torch.cat([keys, query[:, :2]], 2), torch.cat([values, query[:, 2:]], 2)
        return functional.scaled_dot_product_attention(query, keys, values, enable_gqa=True), keys, values

    model, past = module_of(forward), {2: Dim("past", max=50)}
    calls = [(torch.randn(1, 4, 1, 8), torch.randn(1, 2, n, 8), torch.randn(1, 2, n, 8)) for n in (3, 4, 20)]
    counts = check(tmp_path, model, torch.export.export(model, calls[0], dynamic_shapes=(None, past, past)), calls)
    assert counts["whittle::cached_attention"] == counts["whittle::expect_growth"] == 1


def in_layers(self, x, at):
    for layer in range(2):
        self.cache[layer, 0, at] = x
        self.cache[layer, 1, at] = x * 2
        x = x + self.cache[layer].sum((0, 1))
    return x


def reads_the_old_value_later(self, x, at):
    new = self.cache.index_copy(2, at, x.expand(2, 2, 1, 3))
    change = (new - self.cache).sum((0, 1, 2))
    self.cache.copy_(new)
    return change


def reads_an_old_view_later(self, x, at):
    old = self.cache[1, 1]
    new = self.cache.index_copy(2, at, x.expand(2, 2, 1, 3))
    total = old.sum(0) + new.sum((0, 1, 2))
    self.cache.copy_(new)
    return total


def reads_a_step_after_the_next(self, x, at):
    first = self.cache.index_copy(2, at, x.expand(2, 2, 1, 3))
    second = first.index_fill(2, at, 5.0)
    total = first.sum((0, 1, 2))
    self.cache.copy_(second)
    return total


def returns_the_new_value(self, x, at):
    new = self.cache.index_copy(2, at, x.expand(2, 2, 1, 3))
    self.cache.copy_(new)
    return new


def shifts(self, x, at):
    self.cache[0, 0, :-1] = self.cache[0, 0, 1:].clone()
    self.cache[0, 0, -1:] = x
    return self.cache.sum((0, 1, 3)) * at


@pytest.mark.parametrize(
    ("forward", "in_place"),
    [
        (in_layers, True),
        (shifts, True),
        (reads_the_old_value_later, False),
        (reads_an_old_view_later, False),
        (reads_a_step_after_the_next, False),
        (returns_the_new_value, False),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_an_update_is_in_place_unless_that_could_be_seen(forward, in_place, tmp_path):
    torch.manual_seed(0)
    model = module_of(forward)
    model.cache = nn.Buffer(torch.randn(2, 2, 4, 3))
    calls = [(torch.randn(1, 3), torch.tensor([at])) for at in (0, 2, 0, 3)]
    counts = check(tmp_path, model, torch.export.export(model, calls[0]).run_decompositions(), calls)
    copies = {"aten::index_put", "aten::index_copy", "aten::slice_scatter", "aten::select_scatter"}
    assert bool(counts.keys() & copies) != in_place


def test_repeated_heads_that_are_read_after_a_write_stay_a_copy(tmp_path):
    def forward(self, query):
        keys = self.cache.repeat_interleave(2, 1)
        self.cache.add_(query[:, :2])
        return functional.scaled_dot_product_attention(query, keys, keys)

    model = module_of(forward)
    model.cache = nn.Buffer(torch.randn(1, 2, 5, 8))
    calls = [(torch.randn(1, 4, 1, 8),) for _ in range(3)]
    assert check(tmp_path, model, torch.export.export(model, calls[0]), calls)["aten::repeat_interleave"] == 1
