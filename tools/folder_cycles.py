"""Fails if folders include each other's headers, directly or through others.

Usage: python -m tools.folder_cycles <CXX_FILES
A folder and its subfolder count as two. The top-level folders must have no cycle either.
"""

import graphlib
import re
import sys
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

INCLUDE = re.compile(r'^#\s*include\s+"([^"]+)"', re.MULTILINE)


def includes(sources: list[Path]) -> list[tuple[Path, Path]]:
    known = set(sources)
    users = [source for source in sources if "tests" not in source.parts and not source.stem.endswith("_test")]
    pairs = [(user, Path(name)) for user in users for name in INCLUDE.findall(user.read_text())]
    return [(user, header) for user, header in pairs if header in known]


def find_cycle(pairs: list[tuple[Path, Path]], folder_of: Callable[[Path], str]) -> list[str]:
    """One include for each step of some cycle, or nothing."""
    uses: dict[str, dict[str, str]] = defaultdict(dict)
    for user, header in pairs:
        if folder_of(user) != folder_of(header):
            uses[folder_of(user)][folder_of(header)] = f"{user} includes {header}"
    try:
        graphlib.TopologicalSorter(uses).prepare()
    except graphlib.CycleError as error:
        folders = error.args[1]
        return [uses[user][used] for used, user in zip(folders, folders[1:], strict=False)]
    return []


def main() -> int:
    pairs = includes([Path(name) for name in sys.stdin.read().split()])
    cycle = find_cycle(pairs, lambda path: str(path.parent)) or find_cycle(pairs, lambda path: path.parts[0])
    if cycle:
        print("These folders use each other; move what they share into a folder below both:", *cycle, sep="\n  ")
    return 1 if cycle else 0


if __name__ == "__main__":
    sys.exit(main())
