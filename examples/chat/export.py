"""Exports a language model with a cache of keys and values, and tokenises a question for it.

Usage: export.py MODEL_NAME_OR_FOLDER OUTPUT_FOLDER [QUESTION]
"""

import sys
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, GenerationConfig
from transformers.convert_slow_tokenizer import bytes_to_unicode
from transformers.integrations.executorch import TorchExportableModuleWithStaticCache

LENGTH = 512  # The most tokens in a conversation.
QUESTION = "What is the capital of France?"


def program_of(model: Any) -> torch.export.ExportedProgram:
    """It takes tokens and their positions, and gives the scores of the token after the last."""
    model.lm_head.register_forward_pre_hook(lambda _, inputs: (inputs[0][:, -1:],))
    model.generation_config = GenerationConfig(use_cache=True, cache_implementation="static")
    cached = TorchExportableModuleWithStaticCache(model.eval().requires_grad_(False), 1, LENGTH)
    count = torch.export.Dim("count", max=LENGTH)
    example = {"input_ids": torch.tensor([[1, 9690, 198]]), "cache_position": torch.arange(3)}
    shapes = {"input_ids": {1: count}, "cache_position": {0: count}}
    return torch.export.export(cached, (), example, dynamic_shapes=shapes)


def vocabulary(tokenizer: Any) -> str:
    """A line for each token, with its bytes in hexadecimal: it may be only part of a character."""
    byte_of = {letter: byte for byte, letter in bytes_to_unicode().items()}
    tokens = tokenizer.convert_ids_to_tokens(range(len(tokenizer)))
    return "".join(bytes(byte_of[letter] for letter in token).hex() + "\n" for token in tokens)


def prompt(tokenizer: Any, question: str) -> list[int]:
    chat = tokenizer.apply_chat_template([{"role": "user", "content": question}], add_generation_prompt=True)
    return list(chat["input_ids"])


def main(source: str, folder: str, question: str = QUESTION) -> None:
    tokenizer = AutoTokenizer.from_pretrained(source)
    program = program_of(AutoModelForCausalLM.from_pretrained(source, dtype=torch.float32))
    torch.export.save(program, Path(folder, "model.pt2"), extra_files={"vocabulary.txt": vocabulary(tokenizer)})
    Path(folder, "prompt.txt").write_text(" ".join(map(str, prompt(tokenizer, question))) + "\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
