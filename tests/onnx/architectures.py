"""Small networks of many kinds, and their export by either of PyTorch's ONNX exporters."""

from dataclasses import dataclass

import torch
import torchvision
from torch import nn
from torch.nn import functional


class UNet(nn.Module):
    def __init__(self):
        super().__init__()
        self.first = nn.Sequential(nn.ReflectionPad2d(1), nn.Conv2d(3, 8, 3), nn.InstanceNorm2d(8), nn.PReLU(8))
        self.down = nn.Sequential(nn.MaxPool2d(2, ceil_mode=True), nn.Conv2d(8, 8, 3, padding="same"))
        self.middle = nn.Sequential(nn.GroupNorm(2, 8), nn.Mish(), nn.ConvTranspose2d(8, 8, 3, 2, 1, 1), nn.Hardswish())
        self.last = nn.Sequential(nn.Conv2d(24, 8, 1), nn.PixelShuffle(2), nn.Upsample(scale_factor=1.5))

    def forward(self, x):
        skip = self.first(x)
        low = self.down(skip)
        wide = functional.interpolate(low, size=skip.shape[2:], mode="bilinear")
        up = self.middle(low)[:, :, : skip.shape[2], : skip.shape[3]]
        y = self.last(torch.cat([skip, wide, up], 1))
        return y.log_softmax(1), functional.interpolate(low, scale_factor=2, mode="bicubic", align_corners=True)


class Decoder(nn.Module):
    """One step of a language model, with rotary positions and a cache."""

    def __init__(self):
        super().__init__()
        self.embedding, self.projection = nn.Embedding(50, 16), nn.Linear(16, 48)
        self.gain = nn.Parameter(torch.rand(16))

    def forward(self, tokens, past):
        batch, length = tokens.shape
        x = self.embedding(tokens)
        x = x * torch.rsqrt(x.pow(2).mean(-1, keepdim=True) + 1e-6) * self.gain
        q, k, v = (part.view(batch, length, 2, 8).transpose(1, 2) for part in self.projection(x).chunk(3, -1))
        positions = torch.arange(past.shape[2], past.shape[2] + length)
        angles = (positions[:, None] * 0.1 ** torch.arange(4.0)).repeat(1, 2)
        q = q * angles.cos() + torch.cat([-q[..., 4:], q[..., :4]], -1) * angles.sin()
        k, v = torch.cat([past, k], 2), torch.cat([past, v], 2)
        mask = torch.arange(k.shape[2]) <= positions[:, None]
        y = functional.scaled_dot_product_attention(q, k, v, mask).transpose(1, 2).reshape(batch, length, -1)
        return functional.gelu(y, approximate="tanh")[:, -1] @ self.embedding.weight.T, k


class Transformer(nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = nn.TransformerDecoderLayer(16, 2, 32, activation="gelu", batch_first=True)

    def forward(self, x):
        return self.layer(x, x.flip(1), memory_key_padding_mask=x[..., 0] > 1.5)


class Speech(nn.Module):
    def __init__(self):
        super().__init__()
        self.front = nn.Sequential(nn.Conv1d(17, 16, 3, 2), nn.GLU(1), nn.BatchNorm1d(8), nn.AvgPool1d(2, 1, 1))
        self.lstm, self.gru = nn.LSTM(8, 6, 2, bidirectional=True, batch_first=True), nn.GRU(12, 5, batch_first=True)

    def forward(self, x):
        parts = torch.stft(x, 32, 16, window=torch.ones(32), return_complex=False)
        steps, (_, cell) = self.lstm(self.front(parts.pow(2).sum(-1).clamp(min=1e-5).log()).transpose(1, 2))
        return self.gru(steps)[0].cumsum(1), cell


class Windows(nn.Module):
    """What vision transformers do to their patches."""

    def __init__(self):
        super().__init__()
        self.patches, self.norm = nn.Conv2d(3, 8, 2, 2), nn.LayerNorm(8)
        self.token = nn.Parameter(torch.randn(1, 1, 8))

    def forward(self, x):
        y = torch.roll(self.patches(x), (-1, -1), (2, 3))
        y = functional.pad(y, (0, -y.shape[3] % 4, 0, -y.shape[2] % 4))
        tokens = self.norm(torch.cat([self.token.expand(x.shape[0], -1, -1), y.flatten(2).transpose(1, 2)], 1))
        scores = torch.einsum("bic,bjc->bij", functional.normalize(tokens, dim=-1), tokens) * y.shape[1] ** -0.5
        return scores.softmax(-1).std(1), functional.unfold(y, 2), tokens.repeat_interleave(2, 1)


class Boxes(nn.Module):
    """What detectors do after their layers."""

    def forward(self, x):
        rows = x.flatten(2)[0].T.sigmoid()
        boxes = torch.zeros(rows.shape[0], 4)
        boxes[:, :2] = rows[:, :2] * 8
        boxes[:, 2:] = boxes[:, :2] + 2
        scores, labels = rows.max(1)
        sure = scores > 0.7
        boxes, scores = boxes[sure], scores[sure]
        kept = torchvision.ops.nms(boxes, scores, 0.3)
        pooled = torchvision.ops.roi_align(x, functional.pad(boxes[kept], (1, 0)), 2, sampling_ratio=2)
        return boxes[kept], labels[sure][kept], pooled, rows.topk(3, 0)[0]


class Warp(nn.Module):
    def forward(self, x):
        ys, xs = torch.meshgrid(torch.arange(x.shape[2]), torch.arange(x.shape[3]), indexing="ij")
        grid = torch.stack([xs / x.shape[3], ys / x.shape[2]], -1) + x[:, :2].permute(0, 2, 3, 1) / 4
        y = functional.grid_sample(x, grid, align_corners=False)
        z = y.clone()
        z[x > 1] = 0
        return torch.where(y > 0, y, z.exp()), y.gather(1, x.argsort(1)), functional.one_hot(x.argmax(1), 3)


class Search(nn.Module):
    """Scripted, so it becomes Loop, If and sequences."""

    def __init__(self):
        super().__init__()
        self.step = nn.Linear(16, 16)

    def forward(self, x):
        state = torch.zeros(x.size(0), 16)
        seen = []
        for i in range(x.size(1)):
            state = self.step(state + x[:, i])
            state = state.tanh() if bool(state.sum() > 0) else state.relu()
            seen.append(state)
        while bool(state.abs().max() < 50):
            state = state * 2 + 1
        return torch.stack(seen, 1).squeeze(1), state


class Gate(nn.Module):
    def forward(self, x):
        return torch.cond(x.sum() > 0, lambda y: y.cos().mean(1), lambda y: y.sin().amax(1), (x,))


@dataclass
class Architecture:
    model: type
    inputs: object  # From a number that changes the symbolic sizes.
    symbolic: tuple  # The axes of each input.
    opsets: tuple  # For the TorchScript exporter. None is torch.export's.


def image(n):
    return (torch.randn(2 + n, 3, 12 + 3 * n, 10 + n),)


def sequence(n):
    return (torch.randn(2 + n, 5 + n, 16),)


ARCHITECTURES = {
    "boxes": Architecture(Boxes, image, ((0, 2, 3),), (11, 17, None)),
    "decoder": Architecture(
        Decoder,
        lambda n: (torch.randint(50, (2, 3 + n)), torch.randn(2, 2, 5 + 2 * n, 8)),
        ((1,), (2,)),
        (14, 20, None),
    ),
    "gate": Architecture(Gate, sequence, ((0, 1),), (None,)),
    "search": Architecture(Search, sequence, ((0, 1),), (11, 17)),
    "speech": Architecture(Speech, lambda n: (torch.randn(2, 200 + 50 * n),), ((1,),), (17,)),
    "transformer": Architecture(Transformer, lambda n: sequence(0), ((),), (14, None)),
    "unet": Architecture(UNet, image, ((0, 2, 3),), (11, 18, None)),
    "warp": Architecture(Warp, image, ((0, 2, 3),), (16, None)),
    "windows": Architecture(Windows, image, ((0, 2, 3),), (13, None)),
}


def export(name, opset, path):
    torch.manual_seed(0)
    kind = ARCHITECTURES[name]
    model, example = kind.model().eval(), kind.inputs(0)
    if opset is None:
        shapes = [dict.fromkeys(axes, torch.export.Dim.AUTO) for axes in kind.symbolic]
        torch.onnx.export(model, example, path, dynamo=True, dynamic_shapes=shapes, verbose=False)
        return
    axes = {f"x{i}": {axis: f"x{i}_{axis}" for axis in axes} for i, axes in enumerate(kind.symbolic)}
    model = torch.jit.script(model) if kind.model is Search else model
    torch.onnx.export(model, example, path, dynamo=False, opset_version=opset, input_names=[*axes], dynamic_axes=axes)
