"""The fused steps of a language model, against the PyTorch operators that they stand for."""

import math

import torch

from tests.operators.harness import HALVES, case, refused, t


def attention(query, key, value, mask, scale, safe, fill):
    sharing = max(query.size(1) // key.size(1), 1)
    key, value = (part.float().repeat_interleave(sharing, 1) for part in (key, value))
    scores = scale * query @ key.mT
    if mask is not None:
        scores = scores.where(mask, fill) if mask.dtype == torch.bool else scores + mask
    weights = torch._safe_softmax(scores, -1) if safe else scores.softmax(-1)
    return (weights @ value).transpose(1, 2).contiguous().transpose(1, 2)


def rotary(x, y, cos, sin, stacked, wide_tables):
    join = torch.stack if stacked else torch.cat
    if wide_tables:
        return (join([x, y], -1) * cos + join([-y, x], -1) * sin).contiguous()
    return join([x * cos - y * sin, y * cos + x * sin], -1).contiguous()


ATTENTION, ROTARY = "whittle::cached_attention", "whittle::rotary"
SEEN = torch.arange(150) <= torch.tensor([[0], [70], [140]])
BLIND = torch.arange(150) < torch.tensor([[0], [1], [130]])


def attends(query, key, value, mask=None, safe=True, fill=-math.inf, name=ATTENTION):
    return case(name, query, key, value, mask, 0.3, safe, fill, reference=attention)


def with_mask(mask, **settings):
    return attends(t(2, 6, 3, 16), t(2, 2, 150, 16), t(2, 2, 150, 8), mask, **settings)


CASES = [
    attends(t(1, 3, 1, 64), t(1, 3, 70, 64), t(1, 3, 70, 64)),
    attends(t(2, 5, 7, 19), t(1, 1, 9, 19), t(1, 1, 9, 83)),
    attends(t(1, 1, 2, 4), t(3, 2, 5, 4), t(3, 2, 5, 4), t(2, 1, 5)),
    attends(t(1, 2, 0, 4), t(1, 2, 5, 4), t(1, 2, 5, 4)),
    attends(t(1, 2, 3, 4), t(1, 2, 0, 4), t(1, 2, 0, 4)),
    with_mask(SEEN),
    with_mask(~SEEN),
    with_mask(SEEN, fill=-3.0),
    with_mask(BLIND),
    with_mask(BLIND, safe=False),
    with_mask(BLIND, fill=-1e30),
    with_mask(torch.where(SEEN, t(2, 6, 3, 150), -math.inf)),
    with_mask(torch.where(BLIND, 0, torch.finfo(torch.float32).min)),
    with_mask(torch.where(SEEN, 0, math.nan)),
    *(
        attends(t(1, 4, 3, 21), *t(2, 1, 2, 150, 21, dtype=half), SEEN, name=f"{ATTENTION}.{str(half)[6:]}")
        for half in HALVES
    ),
    refused(ATTENTION, t(1, 3, 1, 4), t(1, 2, 5, 4), t(1, 2, 5, 4), None, 1.0, True, 0.0, saying="cannot be"),
    refused(ATTENTION, t(3, 1, 4), t(3, 5, 4), t(3, 5, 4), None, 1.0, True, 0.0, saying="four dimensions"),
    refused(ATTENTION, t(1, 1, 1, 4), *t(2, 1, 1, 5, 4).half(), None, 1.0, True, 0.0, saying="cache of float32"),
    *(
        case(ROTARY, t(2, 3, 5, 4), t(2, 3, 5, 4), t(5, 4), t(1, 5, 4), stacked, False, reference=rotary)
        for stacked in (False, True)
    ),
    case(ROTARY, t(3, 5, 4), t(3, 5, 4), t(2, 1, 5, 8), t(5, 1), False, True, reference=rotary),
    case(ROTARY, t(0, 4), t(0, 4), t(4), t(4), False, False, reference=rotary),
    refused(ROTARY, t(4), t(4), t(4), t(4), False, True, saying="shape"),
    refused(ROTARY, t(), t(), t(), t(), True, False, saying="dimension"),
    refused(ROTARY, t(4), t(4).double(), t(4), t(4), True, False, saying="float32"),
]
