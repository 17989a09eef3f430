"""Models from Hugging Face, with their trained weights. They need: pip install transformers==4.57.1."""

import importlib
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from benchmarks.models.entry import TRACED_FORMS, Entry, noise


class MissingPackageError(Exception):
    pass


def download(kind: str, name: str, **options: str) -> Any:
    try:
        transformers = importlib.import_module("transformers")
    except ImportError:
        raise MissingPackageError(
            "needs transformers: pip install --target DIR transformers==4.57.1, and pass --packages=DIR"
        ) from None
    return getattr(transformers, kind).from_pretrained(name, **options)


class SentenceEncoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.model = download("AutoModel", "sentence-transformers/all-MiniLM-L6-v2")

    def forward(self, tokens: Tensor, mask: Tensor) -> Tensor:
        states = self.model(input_ids=tokens, attention_mask=mask).last_hidden_state
        weights = mask.unsqueeze(-1).to(states.dtype)
        return nn.functional.normalize((states * weights).sum(1) / weights.sum(1).clamp(min=1e-9))


class LanguageModel(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.model = download("AutoModelForCausalLM", "distilbert/distilgpt2", attn_implementation="eager")

    def forward(self, tokens: Tensor, mask: Tensor) -> Tensor:
        # The library builds this mask with vmap, which PyTorch can neither trace nor save.
        hidden = (1.0 - mask[:, None, None, :] * torch.ones(tokens.shape[1], tokens.shape[1]).tril()) * -1e9
        logits: Tensor = self.model(input_ids=tokens, attention_mask=hidden, use_cache=False).logits
        return logits


class SpeechEncoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.encoder = download("AutoModel", "openai/whisper-tiny").encoder

    def forward(self, spectrogram: Tensor) -> Tensor:
        states: Tensor = self.encoder(spectrogram).last_hidden_state
        return states


def padded_tokens(length: int) -> tuple[Tensor, Tensor]:
    return torch.randint(1000, 20000, (2, length)), (torch.arange(length) < torch.tensor([[length], [5]])).long()


MODELS = {
    "all_minilm_l6_v2": Entry(SentenceEncoder, partial(padded_tokens, 16), TRACED_FORMS),
    "distilgpt2": Entry(LanguageModel, partial(padded_tokens, 8), TRACED_FORMS),
    "whisper_tiny_encoder": Entry(SpeechEncoder, noise((1, 80, 3000)), TRACED_FORMS),
}
