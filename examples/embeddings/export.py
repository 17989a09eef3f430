"""Exports all-MiniLM-L6-v2 in float32 and in int8: the tokens of a sentence in, a unit vector out.

Usage: export.py MODEL_NAME_OR_FOLDER OUTPUT_FOLDER
"""

import sys
from pathlib import Path

import torch
from torch import Tensor, nn
from torchao.quantization import Int8WeightOnlyConfig, quantize_  # type: ignore[import-untyped]
from transformers import AutoModel, AutoTokenizer

MAX_TOKENS = 256


class Embedder(nn.Module):
    def __init__(self, source: str) -> None:
        super().__init__()
        self.encoder = AutoModel.from_pretrained(source, add_pooling_layer=False)

    def forward(self, tokens: Tensor) -> Tensor:
        states = self.encoder(tokens[None]).last_hidden_state[0]
        return nn.functional.normalize(states.mean(0), dim=0)


def quantize(model: nn.Module) -> None:
    # Half of the weights are in the table of words, which quantize_ leaves alone by default.
    quantize_(model, Int8WeightOnlyConfig(), lambda layer, _: isinstance(layer, nn.Linear | nn.Embedding))


def main(source: str, folder: str) -> None:
    tokenizer = AutoTokenizer.from_pretrained(source)
    vocabulary = "\n".join(tokenizer.convert_ids_to_tokens(range(len(tokenizer))))
    example = torch.tensor(tokenizer.encode("An example of a sentence."))
    length = torch.export.Dim("length", max=MAX_TOKENS)
    model = Embedder(source).eval()

    def save(name: str) -> None:
        program = torch.export.export(model, (example,), dynamic_shapes=[{0: length}])
        torch.export.save(program, Path(folder, name), extra_files={"vocabulary.txt": vocabulary})

    save("minilm.pt2")
    quantize(model)
    save("minilm_int8.pt2")


if __name__ == "__main__":
    main(*sys.argv[1:])
