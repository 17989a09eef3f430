"""The layers of torch.nn. Layers that take the same input share a model."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn.utils import parametrizations, rnn

from benchmarks.models.entry import TORCHSCRIPT_FORMS, Entry, noise


class Each(nn.Module):
    def __init__(self, *layers: nn.Module) -> None:
        super().__init__()
        self.layers = nn.ModuleList(layers)

    def forward(self, x: Tensor) -> list[Tensor]:
        return [layer(x) for layer in self.layers]


class EachOfPair(Each):
    def forward(self, x: Tensor, y: Tensor) -> list[Tensor]:  # type: ignore[override]
        return [layer(x, y) for layer in self.layers]


def activations() -> nn.Module:
    names = """CELU ELU GELU GLU Hardshrink Hardsigmoid Hardswish Hardtanh LeakyReLU LogSigmoid Mish PReLU RReLU ReLU
        ReLU6 SELU SiLU Sigmoid Softmax2d Softplus Softshrink Softsign Tanh Tanhshrink Identity Flatten Dropout
        Dropout2d AlphaDropout FeatureAlphaDropout"""
    others = nn.GELU("tanh"), nn.Threshold(0.1, 2.0), nn.Softmax(1), nn.Softmin(2), nn.LogSoftmax(-1), nn.PReLU(4)
    return Each(*(getattr(nn, name)() for name in names.split()), *others, nn.Unflatten(1, (2, 2)))


def spatial(rank: int) -> nn.Module:
    def layer(name: str) -> Callable[..., nn.Module]:
        kind: Callable[..., nn.Module] = getattr(nn, f"{name}{rank}d")
        return kind

    modes = ["nearest", "nearest-exact", "area", ("linear", "bilinear", "trilinear")[rank - 1]]
    return Each(
        *(layer("Conv")(4, 6, 3, padding=1, padding_mode=mode) for mode in ("reflect", "replicate", "circular")),
        layer("Conv")(4, 6, 2, padding="same" if rank == 3 else 0, dilation=2, groups=2),
        layer("ConvTranspose")(4, 6, 3, stride=2, output_padding=1, groups=2),
        layer("MaxPool")(3, 2, 1, ceil_mode=True),
        layer("AvgPool")(3, 2, 1, count_include_pad=False),
        layer("LPPool")(2.0, 2),
        *(layer(name)(size) for name in ("AdaptiveAvgPool", "AdaptiveMaxPool") for size in (1, 4)),
        *(layer(name)(2) for name in ("ReflectionPad", "ReplicationPad", "CircularPad", "ZeroPad")),
        layer("ConstantPad")(1, 0.5),
        layer("BatchNorm")(4),
        layer("BatchNorm")(4, track_running_stats=False),
        layer("InstanceNorm")(4, affine=True),
        layer("InstanceNorm")(4, track_running_stats=True),
        layer("Dropout")(),
        nn.GroupNorm(2, 4),
        nn.LayerNorm(6),
        nn.RMSNorm(6),
        nn.LocalResponseNorm(2),
        nn.Linear(6, 3),
        nn.ChannelShuffle(2),
        *(nn.Upsample(scale_factor=1.5, mode=mode) for mode in modes),
    )


def rearrangements() -> nn.Module:
    return Each(
        nn.PixelShuffle(2),
        nn.PixelUnshuffle(2),
        nn.Sequential(nn.Unfold(2, padding=1), nn.Fold(6, 2, padding=1)),
        nn.Upsample((7, 9), mode="bicubic"),
        nn.UpsamplingBilinear2d(scale_factor=2),
        nn.UpsamplingNearest2d(scale_factor=2),
    )


class Unpooling(nn.Module):
    def forward(self, x: Tensor) -> list[Tensor]:
        line, line_at = nn.functional.max_pool1d_with_indices(x[0], [2])
        image, image_at = nn.functional.max_pool2d_with_indices(x, [2, 2])
        volume, volume_at = nn.functional.max_pool3d_with_indices(x, [2, 2, 2])
        return [
            nn.functional.max_unpool1d(line, line_at, [2]),
            nn.functional.max_unpool2d(image, image_at, [2, 2]),
            nn.functional.max_unpool3d(volume, volume_at, [2, 2, 2]),
        ]


def reparametrized() -> nn.Module:
    return Each(parametrizations.weight_norm(nn.Conv1d(4, 3, 2)), parametrizations.spectral_norm(nn.Linear(6, 3)))


def pairs() -> nn.Module:
    losses = nn.L1Loss(), nn.MSELoss(), nn.SmoothL1Loss(), nn.HuberLoss(), nn.BCEWithLogitsLoss(), nn.SoftMarginLoss()
    more = nn.KLDivLoss(reduction="sum", log_target=True), nn.CrossEntropyLoss()
    return EachOfPair(nn.Bilinear(6, 6, 3), nn.CosineSimilarity(), nn.PairwiseDistance(), *losses, *more)


class Recurrent(nn.Module):
    """A recurrent layer has overloads of forward, so PyTorch cannot save one by itself."""

    def __init__(self, layer: nn.Module) -> None:
        super().__init__()
        self.layer = layer

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        outputs, state = self.layer(x)
        return outputs, state[0].flatten()  # Decomposing an LSTM gives its state a fourth dimension.


class Cells(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.plain, self.gru, self.lstm = nn.RNNCell(6, 4, nonlinearity="relu"), nn.GRUCell(4, 4), nn.LSTMCell(4, 4)

    def forward(self, x: Tensor) -> Tensor:
        state = self.lstm(self.gru(self.plain(x[0])))
        for step in x.unbind():
            state = self.lstm(self.gru(self.plain(step, state[0]), state[0]), state)
        cell: Tensor = state[1]
        return cell


class Packed(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.lstm, self.gru = nn.LSTM(6, 4, bidirectional=True), nn.GRU(8, 3, 2)

    def forward(self, x: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        packed = rnn.pack_padded_sequence(x, lengths, enforce_sorted=False)
        return rnn.pad_packed_sequence(self.gru(self.lstm(packed)[0])[0])


class Attention(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.fast = nn.MultiheadAttention(8, 2, batch_first=True)
        self.general = nn.MultiheadAttention(8, 2, add_bias_kv=True, add_zero_attn=True, kdim=4, vdim=4)

    def forward(self, x: Tensor, padding: Tensor) -> list[Tensor | None]:
        y, weights = self.fast(x, x, x, key_padding_mask=padding, average_attn_weights=False)
        z = self.fast(y, y, y, need_weights=False, attn_mask=torch.ones(5, 5, dtype=torch.bool).triu(1))[0]
        return [weights, z, self.general(z, x[..., :4], x[..., 4:])[0]]


class Encoder(nn.Module):
    def __init__(self, norm_first: bool, nested: bool) -> None:
        super().__init__()
        layer = nn.TransformerEncoderLayer(8, 2, 16, activation="gelu", batch_first=True, norm_first=norm_first)
        self.encoder = nn.TransformerEncoder(layer, 2, nn.LayerNorm(8), enable_nested_tensor=nested)

    def forward(self, x: Tensor, padding: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        causal = torch.full((5, 5), float("-inf")).triu(1)
        # What the padding's positions hold depends on the path that PyTorch takes. See PaddedEncoder.
        padded = self.encoder(x, src_key_padding_mask=padding).masked_fill(padding[..., None], 0.0)
        return self.encoder(x), self.encoder(x, causal, is_causal=True), padded


class PaddedEncoder(Encoder):
    """In TorchScript, PyTorch goes through a nested tensor, which leaves zeros in the padding's positions."""

    def forward(self, x: Tensor, padding: Tensor) -> Tensor:  # type: ignore[override]
        states: Tensor = self.encoder(x, src_key_padding_mask=padding)
        return states


def sequences() -> tuple[Tensor, Tensor]:
    return torch.randn(2, 5, 8), torch.arange(5) >= torch.tensor([[5], [3]])


def embeddings() -> nn.Module:
    bags = (nn.EmbeddingBag(9, 4, mode=mode, padding_idx=1) for mode in ("sum", "mean", "max"))
    return Each(nn.Embedding(9, 4, padding_idx=0), *bags)


MODELS = {
    "activations": Entry(activations, noise((2, 4, 6, 6))),
    "layers_1d": Entry(lambda: spatial(1), noise((2, 4, 6))),
    "layers_2d": Entry(lambda: spatial(2), noise((2, 4, 6, 6))),
    "layers_3d": Entry(lambda: spatial(3), noise((2, 4, 6, 6, 6))),
    "rearrangements": Entry(rearrangements, noise((2, 4, 6, 6))),
    "unpooling": Entry(Unpooling, noise((2, 4, 6, 6))),
    "reparametrized": Entry(reparametrized, noise((2, 4, 6)), ("trace", "export", "decomposed")),
    "pairs": Entry(pairs, noise((3, 6), (3, 6))),
    "embeddings": Entry(embeddings, lambda: (torch.randint(9, (3, 4)),)),
    "rnn": Entry(lambda: Recurrent(nn.RNN(6, 4, 2, bidirectional=True)), noise((5, 2, 6))),
    "gru": Entry(lambda: Recurrent(nn.GRU(6, 4, 2, batch_first=True, bidirectional=True)), noise((2, 5, 6))),
    "lstm": Entry(lambda: Recurrent(nn.LSTM(6, 4, 2, dropout=0.1, bidirectional=True)), noise((5, 2, 6))),
    "lstm_projected": Entry(lambda: Recurrent(nn.LSTM(6, 4, bias=False, proj_size=3)), noise((5, 6))),
    "cells": Entry(Cells, noise((3, 2, 6))),
    "packed_sequences": Entry(Packed, lambda: (torch.randn(5, 3, 6), torch.tensor([2, 5, 3])), TORCHSCRIPT_FORMS),
    "attention": Entry(Attention, sequences),
    "encoder_post_norm": Entry(lambda: Encoder(norm_first=False, nested=False), sequences),
    "encoder_pre_norm": Entry(lambda: Encoder(norm_first=True, nested=False), sequences),
    "encoder_nested": Entry(lambda: Encoder(norm_first=False, nested=True), sequences),
    "encoder_padded": Entry(lambda: PaddedEncoder(norm_first=False, nested=True), sequences, ("script",)),
    "transformer": Entry(lambda: nn.Transformer(8, 2, 1, 1, 16), noise((5, 2, 8), (3, 2, 8))),
    "transformer_batch_first": Entry(
        lambda: nn.Transformer(8, 2, 1, 1, 16, batch_first=True), noise((2, 5, 8), (2, 3, 8))
    ),
}
