"""Runs clang-tidy, with Bazel's own flags, on the C++ files named on standard input.

Usage: clang_tidy.py CLANG_TIDY_PROGRAM
The generated headers must have been built.
"""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# Flags that name an output, with the number of words that follow each.
OUTPUT_FLAGS = {"-MD": 0, "-MF": 1, "-o": 1, "-c": 1}


def output_of(*command: str) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def parsing_flags(arguments: list[str]) -> list[str]:
    flags: list[str] = []
    words = iter(arguments[1:])
    for word in words:
        if word in OUTPUT_FLAGS:
            for _ in range(OUTPUT_FLAGS[word]):
                next(words)
        elif word != "-no-canonical-prefixes":
            flags.append(word)
    return flags


def flags_by_source(sources: list[str]) -> dict[str, list[str]]:
    folders = sorted({Path(source).parts[0] for source in sources})
    scope = " + ".join(f"//{folder}/..." for folder in folders)
    quiet = ["--noshow_progress", "--ui_event_filters=-info"]
    # A wildcard in aquery would leave out the manual targets.
    targets = output_of("tools/bazel", "query", f'kind("^cc_(binary|library|test) ", {scope})', *quiet).split()
    query = f'mnemonic("CppCompile", set({" ".join(targets)}))'
    graph = json.loads(output_of("tools/bazel", "aquery", query, "--output=jsonproto", "--noinclude_artifacts", *quiet))
    commands = (action["arguments"] for action in graph.get("actions", []))
    return {words[words.index("-c") + 1]: parsing_flags(words) for words in commands}


def main() -> int:
    sources = sys.stdin.read().split()
    if not sources:
        return 0
    flags = flags_by_source(sources)
    toolchain = output_of("tools/setup/conda_env.sh", "toolchain")
    system = [
        "--no-default-config",
        f"--gcc-toolchain={toolchain}",
        f"--sysroot={toolchain}/x86_64-conda-linux-gnu/sysroot",
    ]
    output_base = output_of("tools/bazel", "info", "output_base")

    def lint(source: str) -> bool:
        # A source of another workspace is compiled against the public headers alone.
        own = flags.get(source, ["-std=c++14", "-iquote", "."])
        located = [f"{output_base}/{flag}" if flag.startswith("external/") else flag for flag in own]
        done = subprocess.run([sys.argv[1], "--quiet", source, "--", *system, *located], capture_output=True, text=True)
        if done.returncode:
            print(done.stdout or done.stderr, flush=True)
        return done.returncode == 0

    print(f"clang-tidy: {len(sources)} files", flush=True)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return 0 if all(list(pool.map(lint, sources))) else 1


if __name__ == "__main__":
    sys.exit(main())
