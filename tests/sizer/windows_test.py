"""`whittle size` on Windows programs, DLLs and libraries, against llvm-strip and llvm-readobj."""

import random
import re
import shutil
import struct
import subprocess

import pytest

from tests.sizer import tools
from tests.sizer.tools import FIXTURES, by_name, clang, report_of, run, whittle_error

SOURCES = ["program.c", "helper.c"]
MINGW = ["-nostdlib", "-g", "-Dmain=start"]
MSVC = ["--target=x86_64-pc-windows-msvc", "-nostdlib"]
IMAGES = {
    "x64.exe": ["--target=x86_64-w64-mingw32", *MINGW, "-Wl,-e,start"],
    "x86.exe": ["--target=i686-w64-mingw32", *MINGW, "-Wl,-e,_start"],
    "arm64.exe": ["--target=aarch64-w64-mingw32", *MINGW, "-Wl,-e,start"],
    "msvc.exe": [*MSVC, "-g", "-gcodeview", "-Wl,/entry:main"],
    "msvc.dll": [*MSVC, "-shared", "-Wl,/noentry,/export:total,/export:sleep=kernel32.Sleep"],
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("windows")
    for source in SOURCES:
        shutil.copy(FIXTURES / source, folder)
    for name, flags in IMAGES.items():
        clang(*flags, "-O1", *SOURCES, "-o", name, cwd=folder)
    clang(MSVC[0], "-O1", "-c", *SOURCES, cwd=folder)
    run("llvm-ar", "rcs", "static.lib", "program.o", "helper.o", cwd=folder)
    return folder


@pytest.mark.parametrize("name", [*IMAGES, "program.o", "static.lib"])
def test_parts_add_up_stripped_or_not(folder, name, tmp_path):
    report = report_of(folder / name)
    tools.assert_parts_add_up(report, folder / name)
    assert "total" in by_name(report["symbols"])
    stripped = tools.assert_stripped_like_llvm_strip(report, folder / name, tmp_path)
    again = report_of(stripped)
    tools.assert_parts_add_up(again, stripped)
    assert again["loadedBytes"] == report["loadedBytes"]


@pytest.mark.parametrize("name", IMAGES)
def test_sections_are_llvm_readobjs(folder, name):
    listing = run("llvm-readobj", "--sections", folder / name)
    rows = re.findall(r"Name: (\S+) .*?VirtualSize: (\w+).*?RawDataSize: (\d+)", listing, re.DOTALL)
    expected = {
        section: (min(int(size, 16), int(raw)), 0 if section.startswith(".debug") else int(size, 16))
        for section, size, raw in rows
    }
    sections = (s for s in report_of(folder / name)["sections"] if not s["name"].startswith("["))
    assert {s["name"]: (s.get("fileBytes", 0), s.get("memoryBytes", 0)) for s in sections} == expected


@pytest.mark.parametrize("name", ["x64.exe", "x86.exe", "arm64.exe", "msvc.exe"])
def test_symbols_and_sources_come_from_dwarf_or_the_pdb(folder, name):
    symbols = by_name(report_of(folder / name)["symbols"])
    for symbol, source in {"total": 0, "weigh": 0, "counters": 0, "helper": 1, "helper_calls": 1}.items():
        assert symbols[symbol]["source"].endswith(SOURCES[source])
    assert symbols["counters"]["fileBytes"] == 20
    # The file holds only as much of it as fills the section's last block.
    assert symbols["zeros"].get("fileBytes", 0) < 512 and symbols["zeros"]["memoryBytes"] == 1200


def test_a_dll_without_symbols_gets_its_exports(folder):
    report = report_of(folder / "msvc.dll")
    assert (report["kind"], report["platform"]) == ("PE 64-bit DLL", "pe-x86_64")
    assert "only its exported symbols" in report["notes"][0]
    named = {name: row for name, row in by_name(report["symbols"]).items() if not name.startswith("[")}
    assert named.keys() == {"total"}
    assert named["total"]["fileBytes"] < by_name(report["sections"])[".text"]["fileBytes"]


def test_microsofts_names_are_demangled(tmp_path):
    (tmp_path / "a.cc").write_text("namespace app { __declspec(dllexport) int twice(int x) { return 2 * x; } }")
    clang(*MSVC, "-shared", "-Wl,/noentry", "a.cc", "-o", "a.dll", cwd=tmp_path)
    assert "app::twice(int)" in by_name(report_of(tmp_path / "a.dll")["symbols"])


def test_a_pdb_of_another_build_is_refused(folder, tmp_path):
    clang(*IMAGES["msvc.exe"], "-O0", *SOURCES, "-o", tmp_path / "other.exe", cwd=folder)
    assert "GUID and age" in whittle_error("size", folder / "msvc.exe", f"--debug-file={tmp_path}/other.pdb")
    assert "--debug-file takes" in whittle_error("size", folder / "msvc.pdb")
    (tmp_path / "cut.pdb").write_bytes((folder / "msvc.pdb").read_bytes()[:5000])
    assert "cut.pdb is damaged" in whittle_error("size", folder / "msvc.exe", f"--debug-file={tmp_path}/cut.pdb")


def test_a_signature_and_appended_data_are_named(folder, tmp_path):
    image = bytearray((folder / "msvc.dll").read_bytes()) + b"installer" * 8
    certificate_entry = struct.unpack_from("<I", image, 0x3C)[0] + 24 + 112 + 4 * 8
    struct.pack_into("<II", image, certificate_entry, len(image), 200)
    (tmp_path / "signed.dll").write_bytes(image + b"s" * 200)
    report = report_of(tmp_path / "signed.dll")
    tools.assert_parts_add_up(report, tmp_path / "signed.dll")
    tools.assert_stripped_like_llvm_strip(report, tmp_path / "signed.dll", tmp_path)
    sections = by_name(report["sections"])
    assert (sections["[appended data]"]["fileBytes"], sections["[signature]"]["fileBytes"]) == (72, 200)
    assert "last 272 bytes" in report["notes"][-1]


@pytest.mark.parametrize("kept", [70, 300, 1100, -1])
def test_cut_off_file_is_refused(folder, kept, tmp_path):
    (tmp_path / "cut").write_bytes((folder / "msvc.dll").read_bytes()[:kept])
    assert "cut off" in whittle_error("size", tmp_path / "cut")


@pytest.mark.parametrize("name", ["x64.exe", "msvc.dll", "program.o"])
def test_damaged_file_gets_an_error_or_a_report_that_adds_up(folder, name, tmp_path):
    noise = random.Random(name)
    for _ in range(20):
        damaged = bytearray((folder / name).read_bytes())
        for _ in range(4):
            damaged[noise.randrange(-700, 700) % len(damaged)] = noise.randrange(256)
        (tmp_path / "damaged").write_bytes(damaged)
        done = subprocess.run([tools.WHITTLE, "size", tmp_path / "damaged", "--format=json"], capture_output=True)
        assert done.returncode in (0, 1)
        if done.returncode == 0:
            tools.assert_parts_add_up(tools.parse_report(done.stdout), tmp_path / "damaged")
