"""The program gives the tokens of transformers' own generate(), and with narrower weights the same answer."""

import os
import subprocess
from pathlib import Path

import pytest
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from examples.chat.export import LENGTH, QUESTION, prompt

HERE = Path("examples/chat")
SOURCE = str(Path(os.environ["PRETRAINED_CONFIG"]).parent)


def generate(model, *prompts):
    return subprocess.run([HERE / "generate", HERE / f"{model}.ptl", *prompts], capture_output=True, text=True)


def test_two_conversations_in_turn(tmp_path):
    tokenizer = AutoTokenizer.from_pretrained(SOURCE)
    model = AutoModelForCausalLM.from_pretrained(SOURCE, dtype=torch.float32)
    prompts = [prompt(tokenizer, question) for question in ("Name three colours of the rainbow.", QUESTION)]
    (tmp_path / "first.txt").write_text(" ".join(map(str, prompts[0])))
    expected = ""
    for tokens in prompts:
        answer = model.generate(torch.tensor([tokens]), do_sample=False, max_length=LENGTH)[0, len(tokens) :].tolist()
        expected += f"{tokenizer.decode(answer, skip_special_tokens=True)}\ntokens: {' '.join(map(str, answer))}\n"
    assert generate("exact", tmp_path / "first.txt", HERE / "prompt.txt").stdout == expected


@pytest.mark.parametrize("model", ["int8", "int4"])
def test_narrow_weights_know_the_answer(model):
    assert "Paris" in generate(model, HERE / "prompt.txt").stdout


@pytest.mark.parametrize(
    ("text", "message"), [("", "no token"), ("1 two", "no token"), ("1 " * LENGTH, "shorten"), ("99999", "range")]
)
def test_other_prompts_are_refused(text, message, tmp_path):
    (tmp_path / "prompt.txt").write_text(text)
    done = generate("int4", tmp_path / "prompt.txt")
    assert done.returncode == 1 and message in done.stderr
