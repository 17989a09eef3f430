import torch

from tests.operators.harness import ALL, FLOATS, case, refused, t

lengths, batch_sizes = torch.tensor([5, 3, 3, 1]), torch.tensor([4, 3, 3, 1, 1])

CASES = [
    case("aten::_pack_padded_sequence", t(6, 4, 3), lengths, False, dtypes=ALL),
    case("aten::_pack_padded_sequence", t(4, 5), lengths, True),
    case("aten::_pad_packed_sequence", t(12, 3), batch_sizes, False, 0, 0, dtypes=ALL),
    case("aten::_pad_packed_sequence", t(12, 3, 2), batch_sizes, True, -1.5, 7),
    refused("aten::_pack_padded_sequence", t(4, 4, 3), lengths, False, saying="item 0 is 5"),
    refused("aten::_pack_padded_sequence", t(6, 4, 3), lengths.flip(0), False, saying="never grow"),
    refused("aten::_pack_padded_sequence", t(6, 3, 3), lengths, False, saying="4 lengths"),
    refused("aten::_pack_padded_sequence", t(6, 4, 3), lengths.int(), False, saying="int64"),
    refused("aten::_pad_packed_sequence", t(11, 3), batch_sizes, False, 0, 0, saying="11 rows"),
    refused("aten::_pad_packed_sequence", t(12, 3), batch_sizes, False, 0, 4, saying="total_length"),
    *(
        case("aten::pad_sequence", [t(2, 3), t(4, 3), t(0, 3)], batch_first, -1.0, side, dtypes=FLOATS)
        for batch_first in (False, True)
        for side in ("left", "right")
    ),
    case("aten::pad_sequence", [t(2), t(3).double()], dtypes=ALL),
    refused("aten::pad_sequence", [], saying="no sequences"),
    refused("aten::pad_sequence", [t(2), t()], saying="sequence 1"),
    refused("aten::pad_sequence", [t(2, 3), t(2, 4)]),
    refused("aten::pad_sequence", [t(2)], False, 0.0, "both", saying="padding_side"),
]
