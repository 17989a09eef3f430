import torch

from tests.operators.harness import dense_case, refused, t

ops = torch.ops.quantized
reals = t(10, 24)


def table(dtype, levels):
    low, high = reals.aminmax(dim=1)
    scales = (high - low) / levels
    return torch.quantize_per_channel(reals, scales, -low / scales, 0, dtype)


byte, nibble = ops.embedding_bag_prepack(table(torch.quint8, 255)), ops.embedding_bag_prepack(table(torch.quint4x2, 15))
indices, offsets = torch.tensor([9, 0, 3, 3, 7, 1]), torch.tensor([0, 2, 2, 6])
mapping = torch.tensor([4, -1, 0, 9, 1, 1, 2, -1, 3, 5], dtype=torch.int32)
BAGS = {
    "byte": byte,
    "4bit": nibble,
    **{
        f"{kind}_rowwise_offsets": getattr(ops, f"embedding_bag_{kind}_prepack")(reals)
        for kind in ("byte", "4bit", "2bit")
    },
}

CASES = [
    *(
        dense_case(f"quantized::embedding_{name}", weight, given)
        for name, weight in (("byte", byte), ("4bit", nibble))
        for given in (indices, indices.int())
    ),
    dense_case("quantized::embedding_byte", byte, indices.view(2, 3)),
    *(
        dense_case(f"quantized::embedding_bag_{name}", weight, *args, **options)
        for name, weight in BAGS.items()
        for args, options in (
            ((indices, offsets[:3]), {}),
            ((indices.view(3, 2),), {}),
            ((indices.int(), offsets.int()), {"include_last_offset": True, "per_sample_weights": t(6)}),
            ((indices, offsets), {"pruned_weights": True, "compressed_indices_mapping": mapping}),
        )
    ),
    dense_case("quantized::embedding_bag_prepack", table(torch.quint8, 255)),
    refused("quantized::embedding_byte", byte, torch.tensor([10]), saying="out of range"),
    refused("quantized::embedding_byte", nibble, indices, saying="8-bit"),
    refused("quantized::embedding_byte", byte, t(3), saying="int64"),
    refused("quantized::embedding_bag_byte", byte, indices, torch.tensor([0, 7]), saying="out of range"),
    refused("quantized::embedding_bag_byte", byte, indices, saying="offsets"),
    refused("quantized::embedding_bag_prepack", reals, saying="scale for each row"),
]
