"""The program gives the embeddings of transformers' tokenizer and PyTorch's model."""

import os
import subprocess
from pathlib import Path

import torch
from transformers import AutoTokenizer

from examples.embeddings.export import MAX_TOKENS, Embedder, quantize

HERE = Path("examples/embeddings")
SOURCE = str(Path(os.environ["PRETRAINED_CONFIG"]).parent)
SENTENCES = [
    "A man is eating food.",
    "Someone's having a meal!",
    "The unaffable linker whittles 1,432 operators\tdown (mostly).",
    "",
    "x" * 101,
    "more than fits " * 100,
]


def on_whittle(model):
    lines = subprocess.check_output([HERE / "embed", HERE / model, *SENTENCES], text=True).splitlines()
    return torch.tensor([[float(number) for number in line.split()] for line in lines])


@torch.no_grad()
def on_pytorch(model):
    tokens = AutoTokenizer.from_pretrained(SOURCE)(SENTENCES, truncation=True, max_length=MAX_TOKENS).input_ids
    return torch.stack([model(torch.tensor(sentence)) for sentence in tokens])


def test_float32():
    embeddings = on_whittle("minilm.ptl")
    torch.testing.assert_close(embeddings, on_pytorch(Embedder(SOURCE).eval()), rtol=0, atol=1e-5)
    assert embeddings[0] @ embeddings[1] > 0.5 > embeddings[0] @ embeddings[2]


def test_int8():
    embeddings, model = on_whittle("minilm_int8.ptl"), Embedder(SOURCE).eval()
    assert (embeddings * on_pytorch(model)).sum(1).min() > 0.99
    quantize(model)
    torch.testing.assert_close(embeddings, on_pytorch(model), rtol=0, atol=1e-5)
    assert (HERE / "minilm_int8.ptl").stat().st_size < 0.27 * (HERE / "minilm.ptl").stat().st_size


def test_other_alphabets_are_refused():
    done = subprocess.run([HERE / "embed", HERE / "minilm.ptl", "naïve"], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (1, "") and "ASCII" in done.stderr
