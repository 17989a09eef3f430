#!/usr/bin/env python3
"""Writes compile_commands.json at the checkout's root, for clangd and other tools.

Build first, for the generated headers.
"""

import json
import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# Flags that name an output, with the number of words that follow each.
OUTPUT_FLAGS = {"-MD": 0, "-MF": 1, "-o": 1, "-c": 1, "-no-canonical-prefixes": 0}


def output_of(*command: str) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, cwd=ROOT).stdout.strip()


def parsing_flags(arguments: list[str], output_base: str) -> list[str]:
    flags: list[str] = []
    words = iter(arguments[1:])
    for word in words:
        if word in OUTPUT_FLAGS:
            for _ in range(OUTPUT_FLAGS[word]):
                next(words)
        else:
            flags.append(f"{output_base}/{word}" if word.startswith("external/") else word)
    return flags


def compiler_command() -> list[str]:
    toolchain = output_of("tools/setup/conda_env.sh", "toolchain")
    system = [f"--gcc-toolchain={toolchain}", f"--sysroot={toolchain}/x86_64-conda-linux-gnu/sysroot"]
    return [f"{toolchain}/bin/clang", "--no-default-config", *system]


def flags_by_source() -> dict[str, list[str]]:
    """Bazel's own flags for each source of the checkout, for use from its root."""
    quiet = ["--noshow_progress", "--ui_event_filters=-info"]
    # A wildcard in aquery would leave out the manual targets. Those of the recipes would download their models.
    wanted = 'kind("^cc_(binary|library|test) ", //... - //examples/... - //benchmarks/language/...)'
    targets = output_of("tools/bazel", "query", wanted, *quiet).split()
    query = f'mnemonic("CppCompile", set({" ".join(targets)}))'
    options = ["--output=jsonproto", "--noinclude_artifacts", "--skip_incompatible_explicit_targets"]
    graph = json.loads(output_of("tools/bazel", "aquery", query, *options, *quiet))
    output_base = output_of("tools/bazel", "info", "output_base")
    commands = (action["arguments"] for action in graph["actions"])
    flags = {words[words.index("-c") + 1]: parsing_flags(words, output_base) for words in commands}
    return {source: own for source, own in sorted(flags.items()) if not source.startswith("bazel-out/")}


def main() -> None:
    compiler = compiler_command()
    entries = [
        {"directory": str(ROOT), "file": source, "arguments": [*compiler, *flags, "-c", source]}
        for source, flags in flags_by_source().items()
    ]
    partial = ROOT / "compile_commands.json.partial"
    partial.write_text(json.dumps(entries, indent=1) + "\n")
    os.replace(partial, ROOT / "compile_commands.json")
    print(f"Wrote compile_commands.json, with {len(entries)} sources.")


if __name__ == "__main__":
    main()
