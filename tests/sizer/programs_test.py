"""Any program that runs gets a report, with its real sources and with its names as they are."""

import gzip
import random
import struct
import subprocess

import pytest

from tests.sizer import tools
from tests.sizer.tools import FIXTURES, by_name, clang, gcc, report_of, run, whittle

SOURCES = [FIXTURES / "program.c", FIXTURES / "helper.c"]
SECTIONS_OFFSET, SECTION_HEADER_SIZE, SECTION_COUNT, NAMES_INDEX = 40, 58, 60, 62


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    path = tmp_path_factory.mktemp("program") / "program"
    gcc("-g", "-O1", *SOURCES, "-o", path)
    return path


@pytest.mark.parametrize("flag", ["-static", "-static-pie"])
def test_a_static_program_has_about_gnu_strips_size(flag, tmp_path):
    gcc(flag, "-g", "-O1", *SOURCES, "-o", tmp_path / "static")
    subprocess.run(["strip", tmp_path / "static", "-o", tmp_path / "stripped"], check=True)
    stripped = (tmp_path / "stripped").read_bytes()
    report = report_of(tmp_path / "static")
    tools.assert_parts_add_up(report, tmp_path / "static")
    assert report["kind"] == "ELF 64-bit executable" and "total" in by_name(report["symbols"])
    assert report["strippedBytes"] == pytest.approx(len(stripped), rel=0.005)
    assert report["compressedBytes"] == pytest.approx(len(gzip.compress(stripped, 6)), rel=0.02)
    assert report.get("strippedIsEstimate", False) == (flag == "-static")
    assert ("are estimates" in whittle("size", tmp_path / "static")) == (flag == "-static")


def table_of(data):
    start, count = struct.unpack_from("<Q", data, SECTIONS_OFFSET)[0], struct.unpack_from("<H", data, SECTION_COUNT)[0]
    return start, start + 64 * count


def changed(program, folder, change):
    """Returns the report of a changed copy, having checked that it runs as before."""
    data = bytearray(program.read_bytes())
    change(data)
    copy = folder / "changed"
    copy.write_bytes(data)
    copy.chmod(0o755)
    assert subprocess.run([copy]).returncode == subprocess.run([program]).returncode
    report = report_of(copy)
    tools.assert_parts_add_up(report, copy)
    assert (report["kind"], report["platform"]) == ("ELF 64-bit executable", "elf-x86_64")
    return report


def put(form, at, *values):
    return lambda data: struct.pack_into(form, data, at, *values)


def fill_table(make):
    def change(data):
        start, end = table_of(data)
        data[start:end] = make(end - start)

    return change


def overlap(data):
    struct.pack_into("<QQ", data, table_of(data)[0] + 64 + 24, 0, len(data))


UNUSABLE = {
    "no_table": put("<Q", SECTIONS_OFFSET, 0),
    "table_beyond_the_end": put("<Q", SECTIONS_OFFSET, 0xDEADBEEF00),
    "header_size": put("<H", SECTION_HEADER_SIZE, 7),
    "count": put("<H", SECTION_COUNT, 0xFFFF),
    "no_count": put("<H", SECTION_COUNT, 0),
    "names": put("<H", NAMES_INDEX, 999),
    "class_and_byte_order": put("BB", 4, 1, 2),
    "no_class": put("BB", 4, 0, 0),
    "zeros": fill_table(bytes),
    "noise": fill_table(random.Random(0).randbytes),
    "overlap": overlap,
    "cut_off": lambda data: data.pop(),
}


@pytest.mark.parametrize("damage", UNUSABLE)
def test_without_usable_section_headers_it_gets_its_segments(program, damage, tmp_path):
    report, whole = changed(program, tmp_path, UNUSABLE[damage]), report_of(program)
    assert any(section["name"].startswith("[segment") for section in report["sections"])
    assert "sizes are estimates" in report["notes"][0]
    # It lacks only the section headers and their names.
    assert 0 <= whole["strippedBytes"] - report["strippedBytes"] < 2500


@pytest.mark.parametrize("name", [1, 0xFFFFFF])
def test_junk_in_the_first_section_header_changes_nothing(program, name, tmp_path):
    """patchelf leaves a program header there in Go programs."""
    at = table_of(program.read_bytes())[0]
    junk = put("<IIQQQQIIQQ", at, name, 6, 0x1C35010, 0x207C010, 0x207C010, 208, 208, 0, 8, 0)
    report, whole = changed(program, tmp_path, junk), report_of(program)
    for field in ("sections", "symbols", "strippedBytes", "loadedBytes"):
        assert report[field] == whole[field]


@pytest.mark.parametrize("seed", range(25))
def test_no_noise_in_what_is_not_loaded_costs_the_report(program, seed, tmp_path):
    noise = random.Random(seed)

    def change(data):
        start, end = table_of(data)
        for _ in range(1 + seed):
            data[noise.randrange(start - 2000, end)] = noise.randrange(256)

    changed(program, tmp_path, change)


def test_a_webassembly_module_that_llvm_cannot_read_gets_its_sections(tmp_path):
    # A custom section may hold anything, even under the name "name".
    (tmp_path / "module").write_bytes(b"\0asm\1\0\0\0" + b"\1\4\1\x60\0\0" + b"\0\x08\4name\1\x7f\xff")
    report = report_of(tmp_path / "module")
    tools.assert_parts_add_up(report, tmp_path / "module")
    assert by_name(report["sections"])["TYPE"]["fileBytes"] == 4 and report["strippedIsEstimate"]


FIRST = """
int table[100] = {1};
int other(int);
namespace space {
template <class T> __attribute__((noinline)) T scaled(T x, int by) { static int calls; return x * by + calls++; }
}
int main(int count, char**) { return other(space::scaled(count, 3)) + table[count]++; }
"""
SECOND = """
static int weights[64] = {4};
__attribute__((noinline)) int other(int x) { if (x == 77) __builtin_abort(); return weights[x]++; }
"""


@pytest.mark.parametrize(
    ("compiler", "flags"),
    [
        (gcc, ["-flto"]),
        (gcc, ["-flto", "-flto-partition=max", "-gdwarf-4"]),
        (clang, ["-flto"]),
        (clang, ["-flto=thin"]),
    ],
)
def test_link_time_optimisation_keeps_the_sources(compiler, flags, tmp_path):
    (tmp_path / "first.cc").write_text(FIRST)
    (tmp_path / "second.cc").write_text(SECOND)
    compiler(*flags, "-g", "-O3", "-fno-exceptions", "first.cc", "second.cc", "-o", "program", cwd=tmp_path)
    symbols = report_of(tmp_path / "program")["symbols"]
    for part, source in {"main": 0, "table": 0, "scaled": 0, "calls": 0, "other": 1, "weights": 1}.items():
        found = {row.get("source") for row in symbols if part in row["name"] and not row["name"].startswith("[")}
        assert found == {["first.cc", "second.cc"][source]}, part

    run("llvm-strip", "--strip-debug", "--keep-file-symbols", tmp_path / "program")
    table = whittle("size", tmp_path / "program", "--by=source")
    assert "artificial" not in table and "ld-temp" not in table


def test_a_users_name_is_never_one_of_the_sizers_rows(tmp_path):
    names = ["[padding]", "[filtered out]", "[unknown]", "[zz](zz.html)"]
    (tmp_path / "names.c").write_text(
        "".join(f'char v{i}[1000] __attribute__((section("s{i}"))) = {{1}};\n' for i in range(len(names)))
    )
    clang("-c", "names.c", cwd=tmp_path)
    renames = ["--redefine-sym=names.c=[unknown]"]
    for i, name in enumerate(names):
        renames += [f"--redefine-sym=v{i}={name}", f"--rename-section=s{i}={name}"]
    run("llvm-objcopy", *renames, tmp_path / "names.o")
    shown = [f'"{name}"' for name in names[:3]] + names[3:]

    def sizes(*flags):
        return {row["name"]: row["fileBytes"] for row in report_of(tmp_path / "names.o", *flags)["breakdown"]}

    assert [sizes("--by=symbol", "--filter=[[]")[name] for name in shown] == [1000] * 4
    assert [sizes("--by=section")[name] for name in shown] == [1000] * 4
    assert sizes("--by=source")['"[unknown]"'] == 4000
    assert sizes("--group=[total]=^.zz")['"[total]"'] == 1000
