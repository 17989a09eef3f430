"""Exports Whisper as two programs that share buffers: encode takes sound, and decode gives a token at a time.

Usage: export.py MODEL_NAME_OR_FOLDER OUTPUT_FOLDER
"""

import sys
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from transformers import WhisperForConditionalGeneration, WhisperProcessor
from transformers.convert_slow_tokenizer import bytes_to_unicode

PROMPT_LENGTH = 4  # The start, the language, the task, and no timestamps.


class Cache(nn.Module):
    """The keys and the values of one attention layer."""

    def __init__(self, attention: Any, length: int) -> None:
        super().__init__()
        self.keys = nn.Buffer(torch.zeros(1, attention.num_heads, length, attention.head_dim))
        self.values = nn.Buffer(torch.zeros(1, attention.num_heads, length, attention.head_dim))


def heads(attention: Any, states: Tensor) -> Tensor:
    return torch.unflatten(states, -1, (attention.num_heads, attention.head_dim)).transpose(1, 2)


def attend(attention: Any, states: Tensor, cache: Any, mask: Tensor | None = None) -> Any:
    query = heads(attention, attention.q_proj(states))
    mixed = nn.functional.scaled_dot_product_attention(query, cache.keys, cache.values, mask)
    return attention.out_proj(mixed.transpose(1, 2).flatten(2))


class Encode(nn.Module):
    """Takes up to 30 seconds of samples, and leaves in `heard` what the decoder attends to."""

    def __init__(self, whisper: Any, features: Any) -> None:
        super().__init__()
        self.features, self.encoder = features, whisper.model.encoder
        self.window = nn.Buffer(torch.hann_window(features.n_fft))
        self.mel_filters = nn.Buffer(torch.tensor(features.mel_filters.T, dtype=torch.float32).contiguous())
        self.attentions = nn.ModuleList(layer.encoder_attn for layer in whisper.model.decoder.layers)
        self.heard = nn.ModuleList(Cache(each, whisper.config.max_source_positions) for each in self.attentions)

    def log_mel(self, samples: Tensor) -> Tensor:
        samples = nn.functional.pad(samples, (0, self.features.n_samples - samples.size(0)))
        spectrum = torch.stft(
            samples, self.features.n_fft, self.features.hop_length, window=self.window, return_complex=True
        )
        levels = (self.mel_filters @ spectrum[:, :-1].abs() ** 2).clamp(min=1e-10).log10()
        return torch.maximum(levels, levels.max() - 8) / 4 + 1

    def forward(self, samples: Tensor) -> Any:
        states = self.encoder(self.log_mel(samples)[None]).last_hidden_state
        attention: Any
        cache: Any
        for attention, cache in zip(self.attentions, self.heard, strict=True):
            cache.keys.copy_(heads(attention, attention.k_proj(states)))
            cache.values.copy_(heads(attention, attention.v_proj(states)))
        return states


class Decode(nn.Module):
    """Takes a token and its position, and returns the likeliest token after it."""

    def __init__(self, whisper: Any, heard: nn.ModuleList) -> None:
        super().__init__()
        self.decoder, self.heard = whisper.model.decoder, heard
        self.length, generation = whisper.config.max_target_positions, whisper.generation_config
        self.said = nn.ModuleList(Cache(layer.self_attn, self.length) for layer in self.decoder.layers)
        tokens = torch.arange(whisper.config.vocab_size)
        self.never = nn.Buffer(torch.isin(tokens, torch.tensor(generation.suppress_tokens)))
        self.never_first = nn.Buffer(torch.isin(tokens, torch.tensor(generation.begin_suppress_tokens)))

    def forward(self, token: Tensor, position: Tensor) -> Tensor:
        states = (self.decoder.embed_tokens(token) + self.decoder.embed_positions.weight[position])[None]
        # The mask hides what an earlier recording left in the cache, so that needs no reset.
        so_far = torch.arange(self.length)[None] <= position
        said: Any
        for layer, said, heard in zip(self.decoder.layers, self.said, self.heard, strict=True):
            attention, normed = layer.self_attn, layer.self_attn_layer_norm(states)
            said.keys.index_copy_(2, position, heads(attention, attention.k_proj(normed)))
            said.values.index_copy_(2, position, heads(attention, attention.v_proj(normed)))
            states = states + attend(attention, normed, said, so_far)
            states = states + attend(layer.encoder_attn, layer.encoder_attn_layer_norm(states), heard)
            states = states + layer.fc2(layer.activation_fn(layer.fc1(layer.final_layer_norm(states))))
        scores = nn.functional.linear(self.decoder.layer_norm(states)[0], self.decoder.embed_tokens.weight)
        suppressed = self.never | self.never_first & (position == PROMPT_LENGTH - 1)
        return scores.masked_fill(suppressed, -torch.inf).argmax(1)


def vocabulary(tokenizer: Any) -> str:
    """A line for each token of text, with its bytes in hexadecimal: it may be only part of a character."""
    byte_of = {letter: byte for byte, letter in bytes_to_unicode().items()}
    tokens = tokenizer.convert_ids_to_tokens(range(tokenizer.eos_token_id))
    return "".join(bytes(byte_of[letter] for letter in token).hex() + "\n" for token in tokens)


def main(source: str, folder: str) -> None:
    whisper = WhisperForConditionalGeneration.from_pretrained(source).eval().requires_grad_(False)
    processor = WhisperProcessor.from_pretrained(source)
    encode = Encode(whisper, processor.feature_extractor)
    decode = Decode(whisper, encode.heard)

    length = torch.export.Dim("length", max=processor.feature_extractor.n_samples)
    program = torch.export.export(encode, (torch.arange(16000).sin(),), dynamic_shapes=[{0: length}])
    torch.export.save(program, Path(folder, "encode.pt2"))
    start = torch.tensor([whisper.generation_config.decoder_start_token_id])
    program = torch.export.export(decode, (start, torch.tensor([0])))
    extra_files = {"vocabulary.txt": vocabulary(processor.tokenizer)}
    torch.export.save(program, Path(folder, "decode.pt2"), extra_files=extra_files)


if __name__ == "__main__":
    main(*sys.argv[1:])
