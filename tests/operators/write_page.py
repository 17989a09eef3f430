"""Prints docs/operators.md. The dtypes come from trying each one, and the sizes from the full runner's code."""

import os
import re
import subprocess
import textwrap
from collections import defaultdict
from pathlib import Path

import torch

from tests.operators import census, harness, wire
from tests.operators.operators_test import CASES

GROUPS = {"floats": harness.FLOATS + harness.HALVES, "integers": harness.INTEGERS, "bool": (torch.bool,)}
# A kernel's symbol ends with its dtype. The first that exists is measured.
KERNEL_SUFFIXES = ("any", "float32", "uint8", "int64", "bool")
FUNCTION = re.compile(r"([0-9a-f]+) <(.*)>:")
INSTRUCTION = re.compile(r" *[0-9a-f]+:((?: [0-9a-f]{2})+)\s.*?(?:0x([0-9a-f]+) <.*)?")


class Code:
    """A binary's functions, and those that each refers to."""

    def __init__(self, binary):
        command = [os.environ["OBJDUMP"], "--disassemble", "--demangle", binary]
        self.starts, self.sizes, self.targets = {}, defaultdict(int), defaultdict(set)
        for line in subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.splitlines():
            if match := FUNCTION.fullmatch(line):
                start = self.starts[match[2].partition("(whittle")[0].partition("(void")[0]] = int(match[1], 16)
            elif (match := INSTRUCTION.fullmatch(line)) and not line.endswith("int3"):
                self.sizes[start] += len(match[1].split())
                self.targets[start].add(int(match[2] or "0", 16))

    def reached_from(self, *names):
        reached, pending = set(), [self.starts[name] for name in names]
        while pending:
            start = pending.pop()
            if start in self.sizes and start not in reached:
                reached.add(start)
                pending.extend(self.targets[start])
        return reached

    def cost(self, operator):
        roots = [f"whittle::ops::{operator.function}"]
        for kernel in operator.kernels:
            symbols = (f"whittle::kernels::{kernel}_{suffix}" for suffix in KERNEL_SUFFIXES)
            roots += [symbol for symbol in symbols if symbol in self.starts][:1]
        return sum(self.sizes[start] for start in self.reached_from(*roots) - self.reached_from("main"))


def accepts(test, dtype):
    """Whether the call runs with `dtype` in place of that of its first tensor."""
    first = harness.tensors_in((test.args, test.kwargs))[0].dtype
    args, kwargs = harness.map_tensors(lambda x: x.to(dtype) if x.dtype == first else x, (test.args, test.kwargs))
    return not wire.call(test.operator, harness.positional(test.operator, args, kwargs)).error


def dtypes_of(tests):
    tests = [test for test in tests if harness.tensors_in((test.args, test.kwargs))]
    plain = [test for test in tests if not harness.tensors_in((test.args, test.kwargs))[0].is_quantized]
    quantized = ["quantized"] if len(plain) < len(tests) else []
    accepted = {dtype for dtype in harness.ALL if any(accepts(test, dtype) for test in plain[:4])}
    if len(accepted) == len(harness.ALL):
        return ", ".join(["all", *quantized])
    words = []
    for group, members in GROUPS.items():
        own = [str(dtype).removeprefix("torch.") for dtype in members if dtype in accepted]
        words += [group] if len(own) == len(members) else own
    return ", ".join(words + quantized)


def family_of(name):
    """Its name without the overload, or the mark of an in-place form."""
    base = name.partition(".")[0]
    if wire.declared_operators()[name].form != "in_place":
        return base
    return base.replace("::__i", "::__") if base.endswith("__") else base.removesuffix("_")


def operator_rows():
    code = Code(os.environ["WHITTLE_FULL_RUNNER"])
    overloads, tests = defaultdict(list), defaultdict(list)
    for name, operator in wire.declared_operators().items():
        if not name.startswith("__torch__"):
            overloads[family_of(name)].append(operator)
    for test in CASES.values():
        if test.must_fail is None and "Dict(" not in wire.declared_operators()[test.operator].schema:
            tests[family_of(test.operator)].append(test)
    for name, own in sorted(overloads.items()):
        forms = ", ".join(form for form in ("in_place", "out") if any(operator.form == form for operator in own))
        size = max(map(code.cost, own)) / 1000
        yield f"| `{name.removeprefix('aten::')}` | {forms.replace('_', ' ')} | {dtypes_of(tests[name])} | {size:.1f} |"


def left_out_sections():
    for group, names in census.left_out_by_group().items():
        listed = textwrap.fill(", ".join(f"`{name}`" for name in names), 120, break_on_hyphens=False)
        yield f"### {group.title}\n\n{textwrap.fill(group.why, 120)}\n\n{listed}"


if __name__ == "__main__":
    template = Path(__file__).with_name("page_template.md").read_text()
    rows = {"operators": "\n".join(operator_rows()), "left_out": "\n\n".join(left_out_sections())}
    print(template.format(count=f"{len(wire.declared_operators()):,}", **rows), end="")
