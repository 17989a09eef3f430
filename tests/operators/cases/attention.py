import math

import torch

from tests.operators.harness import FLOATS, HALVES, case, refused, t

SDPA = "aten::scaled_dot_product_attention"
MHA = "aten::_native_multi_head_attention"
ENCODER = "aten::_transformer_encoder_layer_fwd"

query, key, value = t(2, 4, 9, 8), t(2, 4, 7, 8), t(2, 4, 7, 8)
visible = t(9, 7) > 0
visible[3] = False

x = t(2, 5, 12)
heads = (12, 3, t(36, 12) * 0.3, t(36), t(12, 12) * 0.3, t(12))
padding = torch.arange(5) >= torch.tensor([[5], [3]])
future = torch.ones(5, 5).triu(1).bool()
MASKS = [(None, None), (future, 0), (padding, 1), (torch.where(future, -math.inf, 0).expand(2, 3, 5, 5), 2)]
norms_and_feed_forward = (1e-5, t(12), t(12), t(12), t(12), t(20, 12) * 0.3, t(20), t(12, 20) * 0.3, t(12))


def attention(query, key, value, mask, scale, safe, hidden=None, fill=0.0):
    scores = query @ key * scale
    scores = scores if hidden is None else scores.masked_fill(hidden, fill)
    weights = (scores if mask is None else scores + mask).softmax(-1)
    return (torch.where(weights.isnan(), 0, weights) if safe else weights) @ value


def fused(query, key, value, mask, safe=False, filling=(), **options):
    return case("whittle::attention", query, key, value, mask, 0.3, safe, *filling, reference=attention, **options)


CASES = [
    fused(query, key.mT, value, None, dtypes=FLOATS),
    fused(query, key.mT, value, t(2, 1, 1, 7), dtypes=FLOATS),
    fused(query, key.mT, value, torch.where(visible, 0, -math.inf)),
    fused(query, key.mT, value, torch.where(visible, 0, -math.inf), safe=True),
    fused(t(1, 8), t(8, 1), t(5, 3), t(2, 4, 5)),
    fused(t(9, 8), t(8, 7), t(2, 7, 3), t()),
    fused(query, key.mT, value, None, filling=(~visible, -1e4), dtypes=FLOATS),
    fused(query, key.mT, value, t(7), filling=(~visible, -math.inf)),
    fused(t(1, 8), t(8, 3), t(3, 2), None, filling=(t(2, 4, 1) > 0, 2.0)),
    case(SDPA, t(1, 4, 200, 6), t(1, 2, 150, 6), t(1, 2, 150, 6), is_causal=True, enable_gqa=True),
    case(SDPA, t(2, 97, 5), t(2, 300, 5), t(2, 300, 19), t(97, 300)),
    refused("whittle::attention", t(8), t(8, 7), t(7, 3), None, 1.0, False, saying="two dimensions"),
    case(SDPA, query, key, value, dtypes=FLOATS + HALVES),
    case(SDPA, query, key, value, visible, dtypes=FLOATS),
    case(SDPA, query, key, value, t(2, 1, 1, 7), scale=0.5, dtypes=FLOATS),
    case(SDPA, query, key, value, is_causal=True, dtypes=FLOATS),
    case(SDPA, query, key[:, :2], value[:, :2], enable_gqa=True),
    case(SDPA, t(2, 9, 4, 8).transpose(1, 2), key, value),
    case(SDPA, t(2, 9, 4, 8).transpose(1, 2), key[:1], t(1, 4, 7, 3), t(4, 9, 7)),
    case(SDPA, t(9, 8), t(7, 8), t(7, 3)),
    case(SDPA, t(2, 0, 8), t(2, 7, 8), t(2, 7, 3)),
    *(case(MHA, x, x, x, *heads, mask, mask_type=kind, dtypes=FLOATS) for mask, kind in MASKS),
    case(MHA, x, t(2, 5, 12), t(2, 5, 12), *heads, average_attn_weights=False),
    case(MHA, x, x, x, *heads, need_weights=False),
    *(
        case(ENCODER, x, *heads, gelu, norm_first, *norms_and_feed_forward, *mask, dtypes=FLOATS)
        for gelu, norm_first, mask in zip((False, True) * 2, (False, False, True, True), MASKS, strict=True)
    ),
    refused(SDPA, query, t(2, 4, 7, 5), value, saying="cannot be multiplied"),
    refused(SDPA, query, key, value, t(3, 7), saying="[3, 7]"),
    refused(SDPA, query, key, value, dropout_p=0.1, saying="dropout"),
    refused(SDPA, query, key[:, :3], value[:, :3], enable_gqa=True, saying="heads"),
    refused(SDPA, t(8), key, value, saying="two dimensions"),
    refused(SDPA, query, key.double(), value, saying="float64"),
    refused(MHA, x, x, t(2, 4, 12), *heads, saying="share a shape"),
    refused(MHA, x, x, x, 12, 0, *heads[2:], saying="0 heads"),
    refused(MHA, x, x, x, *heads, padding, saying="mask_type"),
    refused(ENCODER, t(2, 5, 8), *heads, False, True, *norms_and_feed_forward, saying="norm"),
]
