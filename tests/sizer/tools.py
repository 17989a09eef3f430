"""Runs whittle, the compilers and the reference tools for the sizer's tests."""

import io
import json
import os
import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest

FIXTURES = Path("tests/sizer/fixtures").absolute()
WHITTLE = Path(os.environ["WHITTLE"]).absolute()
TOOLCHAIN = Path(os.environ["CLANG"]).resolve().parent


def run(program, *arguments, cwd=None):
    """Runs a program of the toolchain, or else of the system, and returns what it printed."""
    path = TOOLCHAIN / program if (TOOLCHAIN / program).exists() and program != "gcc" else shutil.which(program)
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{program} is not installed")
    done = subprocess.run([path, *arguments], capture_output=True, text=True, cwd=cwd)
    assert done.returncode == 0, done.stderr
    return done.stdout


def clang(*arguments, cwd=None):
    sysroot = TOOLCHAIN.parent / "x86_64-conda-linux-gnu/sysroot"
    run("clang", "--no-default-config", f"--sysroot={sysroot}", "-fuse-ld=lld", *arguments, cwd=cwd)


def gcc(*arguments, cwd=None):
    run("gcc", *arguments, cwd=cwd)


def whittle(*arguments):
    done = subprocess.run([WHITTLE, *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def whittle_error(*arguments, code=1):
    done = subprocess.run([WHITTLE, *arguments], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (code, ""), done.stderr
    return done.stderr


def zip_of(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, contents in members.items():
            archive.writestr(name, contents)
    return buffer.getvalue()


def _with_numbers(fields):
    return {key: int(value) if key.endswith("Bytes") else value for key, value in fields.items()}


def parse_report(text):
    return json.loads(text, object_hook=_with_numbers)


def report_of(binary, *flags):
    return parse_report(whittle("size", binary, "--format=json", *flags))


def by_name(rows):
    return {row["name"]: row for row in rows}


def total(rows, field):
    return sum(row.get(field, 0) for row in rows)


def assert_parts_add_up(report, file):
    assert report["unstrippedBytes"] == Path(file).stat().st_size
    for parts in (report["sections"], report["symbols"]):
        assert total(parts, "fileBytes") == report["unstrippedBytes"]
        assert total(parts, "memoryBytes") == report.get("memoryBytes", 0)
        assert all(part.get("fileBytes", 0) >= 0 and part.get("memoryBytes", 0) >= 0 for part in parts)


def assert_stripped_like_llvm_strip(report, file, folder):
    stripped = folder / "stripped" / Path(file).name
    stripped.parent.mkdir(exist_ok=True)
    run("llvm-strip", file, "-o", stripped)
    assert report["strippedBytes"] == stripped.stat().st_size
    return stripped


def readelf_sections(file):
    """Returns (name, type, size, flags) for each section of an ELF file or archive."""
    lines = (line.partition("]")[2].split() for line in run("readelf", "-SW", file).splitlines() if "] " in line)
    return [
        (words[0], words[1], int(words[4], 16), words[6] if len(words) == 10 else "")
        for words in lines
        if len(words) >= 9 and words[0] not in ("Name", "NULL")
    ]


def loaded_size(file):
    return sum(size for _, kind, size, flags in readelf_sections(file) if "A" in flags and kind != "NOBITS")


def assert_sections_like_readelf(report, file):
    expected = {}
    for name, _, size, _ in readelf_sections(file):
        if size and name != ".relro_padding":
            expected[name] = expected.get(name, 0) + size
    sections = (section for section in report["sections"] if not section["name"].startswith("["))
    assert {s["name"]: max(s.get("fileBytes", 0), s.get("memoryBytes", 0)) for s in sections} == expected
    assert report["loadedBytes"] == loaded_size(file)


def assert_symbols_like_nm(report, file, nm="nm"):
    """Each symbol has nm's size, and none is missing. Both sides are demangled by LLVM, to spell names alike."""
    rows = [line.split(maxsplit=3) for line in run(nm, "--print-size", "--defined-only", file).splitlines()]
    sized = [(row[3], int(row[1], 16)) for row in rows if len(row) == 4 and int(row[1], 16)]
    bare = run("llvm-cxxfilt", "--no-strip-underscore", *(name.partition("@")[0] for name, _ in sized)).splitlines()
    names = [name + "".join(mangled.partition("@")[1:]) for name, (mangled, _) in zip(bare, sized, strict=True)]
    symbols = [symbol for symbol in report["symbols"] if not symbol["name"].startswith("[")]
    assert symbols
    assert {
        (name, max(symbol.get("fileBytes", 0), symbol.get("memoryBytes", 0)))
        for symbol in symbols
        for name in [symbol["name"], *symbol.get("aliases", [])]
    } == set(zip(names, (size for _, size in sized), strict=True))
