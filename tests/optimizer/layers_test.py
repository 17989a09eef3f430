"""Small models with what only whole ones show. benchmarks/models has many more."""

import pytest
import torch
from torch import nn

from tests.optimizer.driver import assert_agree, module_of, optimize, run_on_pytorch, run_on_whittle

pytestmark = pytest.mark.filterwarnings("ignore")


def check_scripted(model, calls, folder):
    path = folder / "model.ptl"
    torch.jit.script(model.eval())._save_for_lite_interpreter(str(path))
    expected = run_on_pytorch(model, calls)
    assert_agree(run_on_whittle(path, calls), expected, "original")
    assert_agree(run_on_whittle(optimize(path, folder / "optimised.ptl"), calls), expected, "optimised")


def encodes_with_padding(self, x, padding):
    return self.encoder(x, src_key_padding_mask=padding)


def test_an_encoder_treats_padding_as_its_nested_tensors_do(tmp_path):
    torch.manual_seed(0)
    encoder = nn.TransformerEncoder(nn.TransformerEncoderLayer(8, 2, 8, batch_first=True), 2)
    at_the_end = torch.arange(4) >= torch.tensor([[3], [1]])
    calls = [(torch.randn(2, 4, 8), padding) for padding in (at_the_end, at_the_end.flip(1))]
    check_scripted(module_of(encodes_with_padding, encoder=encoder), calls, tmp_path)


def asks_for_the_rank_after_a_write(self, x):
    y = torch.zeros_like(x).add_(x)
    return y.sum(0) if y.dim() == 2 else y


def test_the_passes_settle_when_a_rank_is_asked_after_a_write(tmp_path):
    check_scripted(module_of(asks_for_the_rank_after_a_write), [(torch.ones(2, 3),), (torch.ones(3),)], tmp_path)


def test_an_export_passes_the_arguments_of_in_place_forms_by_their_names(tmp_path):
    model, calls = nn.Sequential(nn.Linear(3, 2), nn.Dropout(inplace=True)).eval(), [(torch.ones(3),)]
    torch.export.save(torch.export.export(model, calls[0]), tmp_path / "model.pt2")
    optimised = optimize(tmp_path / "model.pt2", tmp_path / "model.ptl")
    assert_agree(run_on_whittle(optimised, calls), run_on_pytorch(model, calls), "exported")
