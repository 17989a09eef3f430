"""The benchmark's own networks, for kinds of model that torchvision lacks."""

from torch import Tensor, nn


class KeywordSpotter(nn.Module):
    """Its time goes on the steps of an LSTM, each a product with one row."""

    def __init__(self, bands: int = 40, width: int = 64, words: int = 12) -> None:
        super().__init__()
        self.filters, self.norm = nn.Conv1d(bands, width, 5, 2), nn.BatchNorm1d(width)
        self.steps = nn.LSTM(width, width, 2, bidirectional=True)
        self.words = nn.Linear(2 * width, words)

    def forward(self, spectrogram: Tensor) -> Tensor:
        frames = self.norm(self.filters(spectrogram)).relu().permute(2, 0, 1)
        scores: Tensor = self.words(self.steps(frames)[0][-1])
        return scores


class TextEncoder(nn.Module):
    """A small transformer, made of PyTorch's own layers."""

    def __init__(self, vocabulary: int = 2000, width: int = 256, heads: int = 4, layers: int = 4) -> None:
        super().__init__()
        self.embedding = nn.Embedding(vocabulary, width)
        self.layers = nn.Sequential(
            *(nn.TransformerEncoderLayer(width, heads, 4 * width, activation="gelu") for _ in range(layers))
        )

    def forward(self, tokens: Tensor) -> Tensor:
        states: Tensor = self.layers(self.embedding(tokens.t()))
        return states.mean(0)


class Recommender(nn.Module):
    """Its operators are so small that the cost of calling them decides."""

    def __init__(self, items: int = 1000, width: int = 32, features: int = 24) -> None:
        super().__init__()
        self.items = nn.Embedding(items, width)
        self.user = nn.Sequential(nn.Linear(features, 2 * width), nn.ReLU(), nn.Linear(2 * width, width))
        self.score = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, width), nn.Tanh(), nn.Linear(width, 1))

    def forward(self, features: Tensor, history: Tensor) -> Tensor:
        user, seen = self.user(features.abs().log1p()), self.items(history)
        weights = (seen * user[:, None]).sum(2, keepdim=True).softmax(1)
        score: Tensor = self.score((weights * seen).sum(1) + user)
        return score.sigmoid()
