"""Dicts, strings and lists give PyTorch's answers, also at sizes that a quadratic cost could not finish."""

from typing import Any

import pytest
import torch
from torch import Tensor, nn

from tests.models.support import assert_agrees, program, run_runner, save

RUNNER = program("FULL_RUNNER")
LARGE = 400_000

DICT_SOURCE = """
def forward(self, size: Tensor):
    n = int(size)
    tensors = [torch.zeros(0) for _ in range({tensors})]
    d: Dict[{kind}, int] = {{}}
    for i in range(n):
        d[{key}] = i
    total = 0
    for i in range(n):
        d[{key}] = d[{key}] + 1
        total += d[{key}] + d.get({key}, 0) + int({key} in d)
    i = n // 2
    for _ in range(n):
        d[{key}] = d.pop({key})
    for i in range(0, n, 2):
        del d[{key}]
        total += len(d)
    while len(d) > 3:
        total += d.popitem()[1]
    return total, d.values()
"""
KEYS = {"str": "str(i)", "int": "i << 32", "float": "i / 8", "Tensor": "tensors[i]"}


@pytest.mark.parametrize("kind", KEYS)
def test_a_large_dict(kind, tmp_path):
    source = DICT_SOURCE.format(kind=kind, key=KEYS[kind], tensors="n" if kind == "Tensor" else "0")
    module = torch.jit.script(type(f"DictOf{kind}", (nn.Module,), {})())
    module.define(source)
    assert_agrees(RUNNER, save(module, tmp_path / "m.ptl"), torch.tensor(LARGE // 2))


class Vocabulary(nn.Module):
    def __init__(self, size):
        super().__init__()
        self.numbers = {f"word{i}": i for i in range(size)}

    def forward(self, size: Tensor):
        total = 0
        for i in range(int(size)):
            total += self.numbers["word" + str(i)]
        return total


@pytest.mark.parametrize("flatbuffer", [False, True])
def test_a_large_dict_from_the_file(flatbuffer, tmp_path):
    path = save(Vocabulary(LARGE // 2), tmp_path / "m.ptl", flatbuffer=flatbuffer)
    assert_agrees(RUNNER, path, torch.tensor(LARGE // 2))


class DictChurn(nn.Module):
    def forward(self, choices: Tensor):
        d: dict[float, int] = {}
        seen: list[int] = []
        rows: list[list[int]] = choices.tolist()
        for row in rows:
            action, key = row[0], (row[1] - 9) * (0.5 if row[0] % 2 == 0 else -0.5)
            if action < 450:
                d[key] = len(seen)
            elif action < 750:
                seen.append(d.pop(key, -1))
            elif action < 800 and len(d) > 0:
                seen.append(d.popitem()[1])
            elif action < 900:
                seen.append(d.setdefault(key, -2))
            elif action < 990:
                seen.append(d[key] if key in d else len(d))  # noqa: SIM401
            elif action < 995:
                seen += d.copy().values()
            elif action < 999:
                seen.append(len(str(d)))
            else:
                d.clear()
        d.pop(d.keys()[0])
        return torch.tensor(seen), d


@pytest.mark.parametrize("keys", [20, 300])
def test_a_dict_keeps_its_order_through_any_changes(keys, tmp_path):
    generator = torch.Generator().manual_seed(0)
    choices = torch.stack([torch.randint(top, (20_000,), generator=generator) for top in (1000, keys)], 1)
    assert_agrees(RUNNER, save(DictChurn(), tmp_path / "m.ptl"), choices)


class Appends(nn.Module):
    def __init__(self):
        super().__init__()
        self.text = ""

    def forward(self, size: Tensor):
        piece = "0123456789abcdef"
        plain, chained, nested = "", "", ""
        in_list, in_dict = [""], {0: ""}
        for i in range(int(size)):
            plain += piece
            chained = chained + piece[:8] + piece[8:]
            self.text += piece
            in_list[0] += piece
            in_dict[0] += piece
            if i >= 0:
                nested += piece[:3]
                if nested.endswith("012"):
                    nested += piece[3:]
        want = piece.join(["" for _ in range(int(size) + 1)])
        return [text == want for text in [plain, chained, nested, self.text, in_list[0], in_dict[0]]]


def test_a_long_string_is_built_by_appending(tmp_path):
    assert run_runner(RUNNER, save(Appends(), tmp_path / "m.ptl"), [torch.tensor(LARGE)]) == [True] * 6


class StringChurn(nn.Module):
    def forward(self, choices: Tensor):
        texts = ["a", "b", "c", "d"]
        rows: list[list[int]] = choices.tolist()
        for row in rows:
            target, source = row[0] % 4, row[1] % 4
            if row[2] < 4:
                texts[target] = texts[source]
            elif row[2] < 8:
                texts[target] = texts[source] + str(row[0])
            elif row[2] < 9:
                texts[target] = (texts[target] + texts[source])[-900:]
            else:
                texts[target] = texts[target] + str(row[1]) + "-"
        return torch.tensor([ord(letter) for letter in "|".join(texts)])


def test_appending_changes_no_other_string(tmp_path):
    choices = torch.randint(40, (5000, 3), generator=torch.Generator().manual_seed(0))
    assert_agrees(RUNNER, save(StringChurn(), tmp_path / "m.ptl"), choices)


class Sequences(nn.Module):
    def forward(self, size: Tensor):
        words: list[str] = []
        for i in range(int(size)):
            words += [str(i)]
            words.append("x")
        text = " ".join(words)
        total = 0
        for letter in text:
            total += ord(letter)
        for i in range(int(size)):
            total += len(text[i : i + 2]) + len(words[i : i + 2]) + text.find(" ", i)
        while len(words) > 1:
            total += len(words.pop())
        return total, len(text.replace("x", "yz").split(" ")), text.count("x")


def test_long_lists_and_texts(tmp_path):
    model, size = Sequences(), torch.tensor(LARGE // 2)
    assert_agrees(RUNNER, save(model, tmp_path / "m.ptl"), size, eager=model)


class Searches(nn.Module):
    def forward(self, size: Tensor):
        first = [7]
        numbers = first + [8]  # noqa: RUF005
        for i in range(int(size)):
            numbers = numbers + [i]  # noqa: RUF005
        either: Any = 0
        if int(size) > 0:
            either = numbers
        total = 0
        for _ in range(int(size)):
            total += int(8 in numbers) + numbers.index(1) + int(torch.jit.isinstance(either, list[int]))
        return total, len(numbers), first


def test_a_search_ends_at_the_first_match(tmp_path):
    assert_agrees(RUNNER, save(Searches(), tmp_path / "m.ptl"), torch.tensor(LARGE // 2))
