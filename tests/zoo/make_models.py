"""Writes whole networks, each with an input bundled and PyTorch's answers beside it.  Usage: make_models.py FOLDER"""

import shutil
import sys
from pathlib import Path

import torch
import torchvision
from torch import Tensor, nn
from torch.jit.mobile import _load_for_lite_interpreter
from torch.nn import functional

from tests.models.support import save
from tests.zoo.answers import save_answers


class Ranker(nn.Module):
    """Many small operators, with lists and a tuple."""

    def __init__(self):
        super().__init__()
        self.items, self.user = nn.EmbeddingBag(50, 16, mode="mean"), nn.Linear(10, 16)
        self.score = nn.Sequential(nn.Linear(36, 24), nn.ReLU(), nn.Linear(24, 3))

    def forward(self, features: Tensor, ids: Tensor, offsets: Tensor) -> tuple[Tensor, Tensor]:
        both = torch.stack([self.user(features.sigmoid() * 2 - 1).tanh(), self.items(ids, offsets)], 1)
        scores = self.score(torch.cat([both.flatten(1), (both @ both.mT).flatten(1)], 1))
        return scores.softmax(1), scores.argmax(1)


class Encoder(nn.Module):
    def __init__(self):
        super().__init__()
        self.words, self.spread, self.norm = nn.Embedding(100, 64), nn.Linear(64, 192), nn.LayerNorm(64)
        self.widen, self.narrow = nn.Linear(64, 256), nn.Linear(256, 64)
        self.recurrent = nn.GRU(64, 8, batch_first=True)

    def forward(self, tokens: Tensor) -> Tensor:
        x = self.words(tokens) + torch.arange(tokens.size(1))[:, None].sin()
        for _ in range(2):
            q, k, v = [part.unflatten(2, [4, 16]).transpose(1, 2) for part in self.spread(x).chunk(3, 2)]
            weights = (q @ k.mT / 4).masked_fill((tokens == 0)[:, None, None], -1e4).softmax(-1)
            x = self.norm(x + (weights @ v).transpose(1, 2).flatten(2))
            x = x + self.narrow(functional.gelu(self.widen(x)))
        return self.recurrent(x)[0]


class Keyword(nn.Module):
    """Spots a word in a spectrogram."""

    def __init__(self):
        super().__init__()
        self.filters, self.norm = nn.Conv1d(40, 48, kernel_size=5, stride=2), nn.BatchNorm1d(48)
        self.memory = nn.LSTM(48, 32, num_layers=2, batch_first=True, bidirectional=True)
        self.words = nn.Linear(64, 12)

    def forward(self, spectrogram: Tensor) -> Tensor:
        frames = self.norm(self.filters(spectrogram)).relu().transpose(1, 2)
        return self.words(self.memory(frames)[0][:, -1]).log_softmax(-1)


class Awkward(nn.Module):
    """What a compiler of loops could get wrong."""

    def forward(self, x: Tensor, counts: Tensor, mask: Tensor):
        x.mul_(2)
        shifted = x.clone()
        shifted[1:] += x[:-1]
        filled = torch.tensor([[1.0], [2.0], [3.0], [4.0]])
        filled += x.sum(1, keepdim=True)
        square = x[:, :4] + 1
        square = square * square.t()
        canvas = torch.zeros(6, 5)
        canvas[1:5] = torch.where(mask, x, torch.tensor(float("-inf")))
        early = torch.ones(5)
        used = x * early
        early += 1
        wide = x if x.size(0) > 2 else -x
        whole = (counts // 2 + counts % 3).to(torch.int16)
        halves = (x.half() * 3).float()
        return (
            (x, shifted, filled, square, canvas, used * early, wide.t(), whole, halves),
            [
                x[:0].exp(),
                torch.arange(3),
                square,
                (x.double() > counts) & mask,
                torch.arange(50).gather(0, counts.abs()),
            ],
            x.size(1),
        )


class Counter(nn.Module):
    def __init__(self):
        super().__init__()
        self.total, self.calls = torch.zeros(3), 0
        self.first = self.total[:1]

    def forward(self, x: Tensor):
        self.total += x
        self.calls += 1
        return self.first * self.calls


def mobilenet_v2():
    model = torchvision.models.mobilenet_v2(num_classes=10)
    for layer in model.modules():
        if isinstance(layer, nn.BatchNorm2d):
            layer.momentum = 1.0  # With the default statistics, the output hardly depends on the input.
    model(torch.randn(4, 3, 96, 96))
    return model


MODELS = {
    "awkward": (Awkward, lambda: (torch.randn(4, 5), torch.randint(-9, 9, (5,)), torch.rand(4, 1) > 0.5)),
    "counter": (Counter, lambda: (torch.ones(3),)),
    "encoder": (Encoder, lambda: (torch.randint(0, 100, (2, 24)),)),
    "keyword": (Keyword, lambda: (torch.randn(1, 40, 101),)),
    "mobilenet_v2": (mobilenet_v2, lambda: (torch.randn(1, 3, 96, 96),)),
    "ranker": (Ranker, lambda: (torch.randn(2, 10), torch.randint(0, 50, (7,)), torch.tensor([0, 3]))),
}

torch.manual_seed(0)
torch.set_grad_enabled(False)
folder = Path(sys.argv[1])
for name, (build, draw) in MODELS.items():
    model, inputs = build().eval(), draw()
    # Bundling an input would part the tensors that share a storage.
    save(model, folder / f"{name}.ptl", *([] if name == "counter" else [draw()]))
    save_answers(model, inputs, folder / f"{name}.npz")

simple = _load_for_lite_interpreter(str(shutil.copyfile("app/simple.ptl", folder / "simple.ptl")))
(example,) = simple.run_method("get_all_bundled_inputs")[:1]
save_answers(simple, [torch.randn(x.shape) for x in example], folder / "simple.npz")
