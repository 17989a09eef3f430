"""The references translate between PyTorch's nested tensors and what stands in for them."""

import torch

from tests.operators.harness import case, refused, t

x = t(2, 4, 3)
mask = torch.arange(4) < torch.tensor([[3], [1]])
STRIDES = (17, 4, 1)


def from_mask(batch, kept):
    padded = torch._nested_tensor_from_mask(batch, kept).to_padded_tensor(0.0, batch.shape)
    ragged = torch.zeros(34).as_strided(batch.shape, STRIDES).copy_(padded)
    ragged.as_strided(kept.shape, STRIDES[:2], 3).copy_(~kept)
    return ragged


def to_padded(ragged, *rest):
    if ragged.stride() != STRIDES:
        raise ValueError("not a nested tensor")
    return torch._nested_tensor_from_mask(ragged.contiguous(), mask).to_padded_tensor(*rest)


CASES = [
    *(case("aten::_nested_tensor_from_mask_left_aligned", x, kept) for kept in (mask, ~mask)),
    case("aten::_nested_tensor_from_mask", x, mask, reference=from_mask),
    *(case("aten::to_padded_tensor", from_mask(x, mask), 0.5, size, reference=to_padded) for size in (None, [2, 4, 3])),
    refused("aten::_nested_tensor_from_mask", x, mask[0], saying="does not suit"),
    refused("aten::to_padded_tensor", x, 0.0, saying="enable_nested_tensor=False"),
]
