import torch

from tests.operators.harness import FLOATS, HALVES, case, refused, t

table = t(5, 3)
indices = torch.tensor([1, 2, 4, 1, 0, 3])
offsets = torch.tensor([0, 1, 1, 4, 6])
MODES = (0, 1, 2)


def with_dense_indices(op):
    """PyTorch's inner operators misread indices that are not contiguous."""
    function = getattr(torch.ops.aten, op).default
    return lambda weight, indices, offsets, *rest: function(weight, indices.contiguous(), offsets.contiguous(), *rest)


CASES = [
    *(
        case(
            f"aten::{op}",
            table,
            indices,
            offsets,
            False,
            mode,
            False,
            None,
            last,
            dtypes=FLOATS + HALVES,
            reference=with_dense_indices(op),
        )
        for op in ("embedding_bag", "_embedding_bag", "_embedding_bag_forward_only")
        for mode in MODES
        for last in (False, True)
    ),
    *(
        case("aten::embedding_bag.padding_idx", table, indices, offsets[:-1], False, mode, False, None, False, skipped)
        for mode in MODES
        for skipped in (None, 1, -1)
    ),
    case("aten::embedding_bag", table, indices, offsets, per_sample_weights=t(6), dtypes=FLOATS),
    case("aten::embedding_bag", t(5, 300), indices.int(), offsets.int(), False, 1),
    case("aten::embedding_bag", table, indices.int(), offsets, False, 2),
    case("aten::embedding_bag", table, indices[:0], offsets[:1], False, 1),
    *(
        case("aten::embedding_renorm_", table, indices[:4], 1.0, power, dtypes=FLOATS)
        for power in (1.0, 2.0, float("inf"))
    ),
    case("aten::_no_grad_embedding_renorm_", table, indices.int().view(2, 3), 0.5, 2.0),
    refused("aten::embedding_renorm_", table, indices + 1, 1.0, 2.0, saying="out of range"),
    refused("aten::embedding_bag", table, indices + 1, offsets, saying="out of range"),
    *(
        refused("aten::embedding_bag", table, indices, torch.tensor(bad), saying="offsets")
        for bad in ([1], [0, 7], [0, 3, 2])
    ),
    refused("aten::embedding_bag", table, indices, offsets, False, 3, saying="mode 3"),
    refused("aten::embedding_bag", table, indices, offsets, per_sample_weights=t(5), saying="per_sample_weights"),
    refused("aten::embedding_bag", table, indices, offsets[:0], include_last_offset=True, saying="needs an offset"),
    refused("aten::embedding_bag", t(5), indices, offsets, saying="matrix"),
    refused(
        "aten::embedding_bag.padding_idx",
        table,
        indices,
        offsets,
        False,
        0,
        False,
        None,
        False,
        5,
        saying="padding_idx",
    ),
]
