"""The functions that run the `whittle` command. Their options are its flags."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from _whittle_tools import FOLDER

from ._error import Error

if TYPE_CHECKING:
    from torch.export import ExportedProgram

FilePath: TypeAlias = "str | os.PathLike[str]"
Source: TypeAlias = "FilePath | ExportedProgram"
Option: TypeAlias = "bool | int | float | FilePath | Sequence[FilePath] | Mapping[str, FilePath] | None"

_PREFIX = "whittle: "
_PROGRESS = _PREFIX + "after "


def _flags(options: Mapping[str, Option]) -> Iterator[str]:
    for name, value in options.items():
        if isinstance(value, bool):
            yield f"--{name}={str(value).lower()}"
        elif isinstance(value, int | float):
            yield f"--{name}={value}"
        elif isinstance(value, str | os.PathLike):
            yield f"--{name}={os.fspath(value)}"
        elif isinstance(value, Mapping):
            yield from (f"--{name}={key}={os.fspath(item)}" for key, item in value.items())
        elif isinstance(value, Sequence) and all(isinstance(item, str | os.PathLike) for item in value):
            yield from (f"--{name}={os.fspath(item)}" for item in value)
        elif value is not None:
            raise TypeError(f"{name} must be a bool, a number, a string or path, or a list of strings or paths")


def _run(command: str, files: Sequence[FilePath], options: Mapping[str, Option]) -> str:
    """Returns what the command printed. Its progress and warnings go to sys.stderr, which a notebook shows."""
    # Otherwise such a name would be taken for a flag.
    paths = [os.path.join(".", file) if os.fspath(file).startswith("-") else file for file in files]
    words = [os.path.join(FOLDER, "bin", "whittle"), command, *paths, *_flags(options)]
    messages = ""
    with (
        tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as output,
        subprocess.Popen(words, stdout=output, stderr=subprocess.PIPE, encoding="utf-8", errors="replace") as process,
    ):
        for line in process.stderr or ():
            if line.startswith(_PROGRESS):
                sys.stderr.write(line)
            else:
                messages += line
        if process.wait() < 0:
            raise Error(f"{messages}whittle {command} ended with signal {-process.returncode}")
        if process.returncode:
            raise Error(messages.removeprefix(_PREFIX).rstrip())
        sys.stderr.write(messages)
        output.seek(0)
        return output.read()


@contextmanager
def _as_files(sources: Sequence[Source]) -> Iterator[list[FilePath]]:
    with tempfile.TemporaryDirectory() as folder:
        files: list[FilePath] = []
        for source in sources:
            # Whoever has an ExportedProgram has imported its module.
            exporter = sys.modules.get("torch.export")
            if isinstance(source, str | os.PathLike):
                files.append(source)
            elif exporter and isinstance(source, exporter.ExportedProgram):
                files.append(Path(folder, f"model{len(files) or ''}.pt2"))
                exporter.save(source, files[-1])
            else:
                raise TypeError(
                    f"the model is a {type(source).__name__}; give a path, or the result of torch.export.export()"
                )
        yield files


def optimize(source: Source, output: FilePath, **options: Option) -> str:
    """Optimises and verifies a model, writes it to `output`, and returns the optimizer's report.

    The options are the flags of `whittle optimize`, such as `weights="int8"` or `format="compact"`.
    """
    with _as_files([source]) as files:
        return _run("optimize", files, {**options, "output": output})


def export(sources: Source | Sequence[Source], output: FilePath, **options: Option) -> str:
    """Writes the runtime that the models need as a CMake project in the folder `output`, and returns a summary.

    The options are the flags of `whittle export`, such as `name="rt"` or `compiled=True`.
    """
    with _as_files(sources if isinstance(sources, Sequence) and not isinstance(sources, str) else [sources]) as files:
        return _run("export", files, {**options, "output": output})


@dataclass(frozen=True)
class SizeReport:
    """The sizes of a binary, a model or a package."""

    stripped_bytes: int
    unstripped_bytes: int
    shipped_bytes: int
    details: dict[str, Any] = field(repr=False)
    """The whole report, as `whittle size --format=json` prints it."""


def size(path: FilePath, **options: Option) -> SizeReport:
    """Measures a binary, a model or a package.

    The options are the flags of `whittle size`, such as `base="old/app"` or `model=["net.ptl"]`.
    """
    for name in sorted({"format", "output"} & options.keys()):
        raise TypeError(f"size() returns its report, so it takes no {name}; run the command `whittle size` for that")
    flags = {name.replace("_", "-"): value for name, value in options.items()}
    report = json.loads(_run("size", [path], {**flags, "format": "json"}))
    stripped, unstripped, shipped = (int(report.get(key + "Bytes", 0)) for key in ("stripped", "unstripped", "shipped"))
    return SizeReport(stripped, unstripped, shipped, report)
