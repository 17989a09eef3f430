"""Sets Whittle's operators against native_functions.yaml, of both PyTorch 2.9 and the newest."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import yaml

from tests.operators import left_out, wire

LISTS = [Path("tests/operators") / f"{name}_functions.yaml" for name in ("torch", "torch_latest")]


@dataclass(frozen=True)
class Function:
    name: str
    signature: str
    is_core: bool

    @property
    def group(self):
        return left_out.group_of(self.name, self.signature)


@cache
def functions():
    found = []
    for path in LISTS:
        for entry in yaml.load(path.read_text(), yaml.CSafeLoader):
            name, _, signature = entry["func"].partition("(")
            tags = entry.get("tags", [])
            found.append(Function(name, signature, "core" in ([tags] if isinstance(tags, str) else tags)))
    return found


def lacking():
    return [function for function in functions() if f"aten::{function.name}" not in wire.declared_operators()]


def name_on_page(function):
    """With its overload only if Whittle has another."""
    stem = function.name.partition(".")[0]
    return function.name if stem in declared_stems() else stem


@cache
def declared_stems():
    return {name.removeprefix("aten::").partition(".")[0] for name in wire.declared_operators()}


def left_out_by_group():
    names = defaultdict(set)
    for function in lacking():
        if function.group is None:
            raise ValueError(f"aten::{function.name} is neither implemented nor in left_out.py")
        names[function.group].add(name_on_page(function))
    return {group: sorted(names[group]) for group in left_out.GROUPS if group in names}
