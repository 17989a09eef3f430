"""`whittle size` against llvm-strip, readelf and nm, on files that each compiler and linker makes."""

import gzip
import itertools
import random
import shutil
import subprocess

import pytest

from tests.sizer import tools
from tests.sizer.tools import FIXTURES, by_name, clang, gcc, report_of, run, whittle, whittle_error

SOURCES = ["app/program.c", "lib/util/helper.c"]
BARE = ["-nostdlib", "-Wl,-e,main"]
MAC = ["--target=arm64-apple-macos11", "-nostdlib", "-fno-stack-protector"]
WASM = ["--target=wasm32", "-nostdlib"]

ELF = {
    "clang": (clang, ["-gdwarf-5"]),
    "clang_dwarf4": (clang, ["-gdwarf-4", "-no-pie"]),
    "clang_shared": (clang, ["-g", "-gz", "-shared", "-fPIC"]),
    "gcc": (gcc, ["-gdwarf-5"]),
    "gcc_dwarf4_shared": (gcc, ["-gdwarf-4", "-shared", "-fPIC"]),
    "i386": (clang, ["--target=i386-linux-gnu", "-g", *BARE]),
    "thumb": (clang, ["--target=thumbv7-linux-gnueabihf", "-g", *BARE]),
    "aarch64": (clang, ["--target=aarch64-linux-gnu", "-g", *BARE]),
    "big_endian": (clang, ["--target=powerpc-linux-gnu", "-g", *BARE]),
}
OTHERS = {
    "macho": [*MAC, "-g"],
    "macho_dylib": ["--target=x86_64-apple-macos11", "-nostdlib", "-fno-stack-protector", "-shared"],
    "wasm": [*WASM, "-g", "-Wl,--no-entry,--export=total"],
}
ARCHIVES = {"elf.a": [], "macho.a": MAC, "wasm.a": WASM}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """Returns a function that builds a fixture once, by its name."""
    folder = tmp_path_factory.mktemp("built")
    for source in SOURCES:
        (folder / source).parent.mkdir(parents=True)
        shutil.copy(FIXTURES / source.rpartition("/")[2], folder / source)

    def build(name):
        if (folder / name).exists():
            pass
        elif name in ARCHIVES:
            clang(*ARCHIVES[name], "-O1", "-g", "-c", *SOURCES, cwd=folder)
            run("llvm-ar", "rcs", name, "program.o", "helper.o", cwd=folder)
        elif name == "universal":
            run("llvm-lipo", "-create", build("macho"), build("macho_dylib"), "-output", folder / name)
        else:
            compiler, flags = ELF[name] if name in ELF else (clang, OTHERS[name])
            compiler(*flags, "-O1", *SOURCES, "-o", name, cwd=folder)
        return folder / name

    return build


@pytest.mark.parametrize("name", [*ELF, *OTHERS, *ARCHIVES, "universal"])
def test_parts_add_up_and_stripped_size_is_llvm_strips(built, name, tmp_path):
    report = report_of(built(name))
    tools.assert_parts_add_up(report, built(name))
    assert "total" in by_name(report["symbols"])
    stripped = tools.assert_stripped_like_llvm_strip(report, built(name), tmp_path)
    assert report["compressedBytes"] == pytest.approx(len(gzip.compress(stripped.read_bytes(), 6)), rel=0.02)

    again = report_of(stripped)
    tools.assert_parts_add_up(again, stripped)
    assert again["loadedBytes"] == report["loadedBytes"]


@pytest.mark.parametrize("name", [*ELF, "elf.a"])
def test_sections_are_readelfs_and_symbols_are_nms(built, name):
    report = report_of(built(name))
    tools.assert_sections_like_readelf(report, built(name))
    tools.assert_symbols_like_nm(report, built(name))


@pytest.mark.parametrize("name", ["wasm", "wasm.a"])
def test_webassembly_symbols_are_llvm_nms(built, name):
    tools.assert_symbols_like_nm(report_of(built(name)), built(name), nm="llvm-nm")


def test_macho_symbols_run_to_the_next(built):
    symbols = by_name(report_of(built("macho"))["symbols"])
    assert (symbols["zeros"].get("fileBytes", 0), symbols["zeros"]["memoryBytes"]) == (0, 1200)
    assert (symbols["counters"]["section"], symbols["counters"]["fileBytes"]) == ("__DATA,__data", 20)


@pytest.mark.parametrize("library", ["libstdc++.so.6", "libgcc_s.so.1", "libz.so.1"])
def test_libraries_that_others_built(library, tmp_path):
    file = (tools.TOOLCHAIN.parent / "lib" / library).resolve()
    report = report_of(file)
    tools.assert_parts_add_up(report, file)
    tools.assert_stripped_like_llvm_strip(report, file, tmp_path)
    tools.assert_sections_like_readelf(report, file)
    tools.assert_symbols_like_nm(report, file)


@pytest.mark.parametrize("name", ["clang", "clang_dwarf4", "gcc", "gcc_dwarf4_shared", "aarch64", "i386"])
def test_large_file_is_sampled_but_its_stripped_size_is_exact(name, tmp_path):
    (tmp_path / "large.c").write_text("const char large[17 << 20] = {1};\n")
    compiler, flags = ELF[name]
    compiler(*flags, FIXTURES / "program.c", FIXTURES / "helper.c", "large.c", "-o", "large", cwd=tmp_path)
    report, exact = report_of(tmp_path / "large"), report_of(tmp_path / "large", "--exact")
    assert report["compressedIsEstimate"] and "compressedIsEstimate" not in exact
    assert report["strippedBytes"] == exact["strippedBytes"]
    tools.assert_stripped_like_llvm_strip(report, tmp_path / "large", tmp_path)


@pytest.mark.parametrize("name", [*ELF, *ARCHIVES, "macho", "wasm"])
def test_sources_and_packages_come_from_debug_information(built, name):
    symbols = by_name(report_of(built(name))["symbols"])
    expected = {"total": SOURCES[0], "weigh": SOURCES[0], "helper": SOURCES[1]}
    if name != "wasm":
        expected |= {"counters": SOURCES[0], "zeros": SOURCES[0], "helper_calls": SOURCES[1]}
    for symbol, source in expected.items():
        # A Mach-O debug map holds absolute paths.
        assert symbols[symbol]["source"].endswith(source)
        assert name == "macho" or symbols[symbol]["package"] == "//" + source.rpartition("/")[0]


def test_aliases_count_once_and_headers_and_padding_are_named(built):
    symbols = by_name(report_of(built("clang"))["symbols"])
    assert symbols["total"]["aliases"] == ["total_alias"]
    assert "total_alias" not in symbols
    assert {"[headers]", "[padding]", "[section .debug_info]"} <= symbols.keys()


def test_stripped_file_gets_its_exports_and_one_without_sections_its_segments(built, tmp_path):
    run("llvm-strip", built("clang_shared"), "-o", tmp_path / "stripped")
    report = report_of(tmp_path / "stripped")
    assert "already stripped" in report["notes"][0]
    assert "total" in by_name(report["symbols"]) and "weigh" not in by_name(report["symbols"])

    run("llvm-strip", "--strip-sections", built("clang"), "-o", tmp_path / "bare")
    report = report_of(tmp_path / "bare")
    tools.assert_parts_add_up(report, tmp_path / "bare")
    assert any(section["name"].startswith("[segment") for section in report["sections"])


def test_filter_and_groups_keep_the_total(built):
    size = built("clang").stat().st_size
    symbols = by_name(report_of(built("clang"))["symbols"])
    rows = report_of(built("clang"), "--filter=^//lib/", "--group=helpers=^helper")["breakdown"]
    assert [row["name"] for row in rows] == ["helpers", "[filtered out]"]
    assert rows[0]["fileBytes"] == symbols["helper"]["fileBytes"] + symbols["helper_calls"]["fileBytes"]
    assert tools.total(rows, "fileBytes") == size

    rows = report_of(built("clang"), "--by=section", r"--group=\1=^\.(debug|rela)")["breakdown"]
    assert {"debug", "rela", ".text"} <= by_name(rows).keys()
    assert tools.total(rows, "fileBytes") == size
    assert "not an RE2 pattern" in whittle_error("size", built("clang"), "--filter=(")
    assert "NAME=PATTERN" in whittle_error("size", built("clang"), "--group=std")


def test_a_stored_report_serves_as_the_base(built, tmp_path):
    whittle("size", built("clang"), "--format=json", f"--output={tmp_path}/base.json")
    (tmp_path / "base.json").write_bytes((tmp_path / "base.json").read_text().replace("\n", "\r\n").encode("utf-16"))
    diff = report_of(built("clang"), f"--base={tmp_path}/base.json")["diff"]
    assert diff["stripped"]["kind"] == "UNCHANGED" and "symbols" not in diff
    assert "another compiler" in whittle("size", built("gcc"), f"--base={tmp_path}/base.json")


# An ELF program that lost only its end still runs; programs_test.py has that case.
@pytest.mark.parametrize(
    ("name", "kept"),
    [("clang", 0.05), ("clang", 0.25), *itertools.product(["macho", "wasm", "elf.a", "universal"], [0.05, 0.5, 0.999])],
)
def test_cut_off_file_is_refused(built, name, kept, tmp_path):
    whole = built(name).read_bytes()
    (tmp_path / "cut").write_bytes(whole[: int(len(whole) * kept)])
    assert f"{tmp_path}/cut is cut off or damaged" in whittle_error("size", tmp_path / "cut")


@pytest.mark.parametrize("command", [["size"], ["why", "main"]])
def test_what_is_not_a_binary_is_named(command, tmp_path):
    files = {"notes": "hello\n", "empty": "", "pointer": "version https://git-lfs.github.com/spec/v1\n"}
    for name, text in (files | {"thin": "!<thin>\n"}).items():
        (tmp_path / name).write_text(text)
    for name, cause in {
        "notes": "is a text file",
        "empty": "is empty",
        "pointer": "Git LFS pointer",
        "thin": "thin archive",
        ".": "is a folder",
        "missing": "No such file",
    }.items():
        message = whittle_error(command[0], tmp_path / name, *command[1:])
        assert cause in message and str(tmp_path / name) in message


def test_failure_leaves_no_output_and_wrong_usage_exits_with_2(built, tmp_path):
    whittle_error("size", tmp_path / "missing", f"--output={tmp_path}/report.txt")
    assert not list(tmp_path.iterdir())
    assert "--format" in whittle_error("size", built("clang"), "--format=xml", code=2)


@pytest.mark.parametrize("name", ["clang", "macho", "wasm", "elf.a"])
def test_damaged_file_gets_an_error_or_a_report_that_adds_up(built, name, tmp_path):
    noise = random.Random(name)
    for _ in range(10):
        damaged = bytearray(built(name).read_bytes())
        for _ in range(8):
            damaged[noise.randrange(-1500, min(1500, len(damaged))) % len(damaged)] = noise.randrange(256)
        (tmp_path / "damaged").write_bytes(damaged)
        done = subprocess.run([tools.WHITTLE, "size", tmp_path / "damaged", "--format=json"], capture_output=True)
        assert done.returncode in (0, 1)
        if done.returncode == 0:
            tools.assert_parts_add_up(tools.parse_report(done.stdout), tmp_path / "damaged")
