"""A stripped binary with its separate debug file must get the symbols that it had before it was stripped."""

import shutil

import pytest

from tests.sizer import tools
from tests.sizer.tools import FIXTURES, by_name, clang, report_of, run, whittle_error

SOURCES = [FIXTURES / "program.c", FIXTURES / "helper.c"]
FLAGS = {
    "build_id": ["-Wl,--build-id"],
    "crc": ["-Wl,--build-id=none"],
    "big_endian": ["--target=powerpc-linux-gnu", "-nostdlib", "-Wl,-e,main,--build-id=none"],
    "mingw": ["--target=x86_64-w64-mingw32", "-nostdlib", "-Dmain=start", "-Wl,-e,start"],
}


def named_symbols(report):
    return {name: row for name, row in by_name(report["symbols"]).items() if not name.startswith("[")}


def split(folder, flags, level="-O1", objcopy="llvm-objcopy"):
    """Builds whole.exe, and from it app.debug and the stripped app, which links to that."""
    folder.mkdir(exist_ok=True)
    clang(*flags, "-g", level, *SOURCES, "-o", "whole.exe", cwd=folder)
    run(objcopy, "--only-keep-debug", "whole.exe", "app.debug", cwd=folder)
    run(objcopy, "--strip-all", "--add-gnu-debuglink=app.debug", "whole.exe", "app", cwd=folder)
    return folder / "app"


@pytest.mark.parametrize(("kind", "objcopy"), [*((kind, "llvm-objcopy") for kind in FLAGS), ("crc", "objcopy")])
def test_the_debug_link_is_followed(kind, objcopy, tmp_path):
    app = split(tmp_path, FLAGS[kind], objcopy=objcopy)
    expected = named_symbols(report_of(tmp_path / "whole.exe"))
    assert expected["weigh"]["source"].endswith("program.c")
    report = report_of(app)
    tools.assert_parts_add_up(report, app)
    assert named_symbols(report) == expected
    assert report["notes"] == [f"the symbols are those of {tmp_path}/app.debug"]

    (tmp_path / ".debug").mkdir()
    (tmp_path / "app.debug").rename(tmp_path / ".debug/app.debug")
    assert named_symbols(report_of(app)) == expected
    (tmp_path / ".debug/app.debug").rename(tmp_path / "renamed")
    assert "weigh" not in named_symbols(report_of(app))
    assert named_symbols(report_of(app, f"--debug-file={tmp_path}/renamed")) == expected


@pytest.mark.parametrize(("kind", "check"), [("build_id", "build id"), ("crc", "CRC")])
def test_that_of_another_build_is_refused_or_set_aside(kind, check, tmp_path):
    app = split(tmp_path, FLAGS[kind])
    split(tmp_path / "other", FLAGS[kind], "-O0")
    message = whittle_error("size", app, f"--debug-file={tmp_path}/other/app.debug")
    assert f"other/app.debug is not the debug file of {app}: it has the {check}" in message

    shutil.copy(tmp_path / "other/app.debug", tmp_path)
    report = report_of(app)
    assert check in report["notes"][-1] and "weigh" not in named_symbols(report)


def test_without_an_identity_the_sections_must_agree(tmp_path):
    split(tmp_path, FLAGS["crc"])
    split(tmp_path / "other", FLAGS["crc"], "-O0")
    run("llvm-strip", "whole.exe", "-o", "bare", cwd=tmp_path)
    for debug in ("whole.exe", "app.debug"):
        report = report_of(tmp_path / "bare", f"--debug-file={tmp_path}/{debug}")
        assert "weigh" in named_symbols(report) and "no build id" in report["notes"][0]
        assert "differs" in whittle_error("size", tmp_path / "bare", f"--debug-file={tmp_path}/other/{debug}")


def test_a_diff_takes_a_debug_file_for_each_side(tmp_path):
    for name, level in {"new": "-O0", "old": "-O1"}.items():
        split(tmp_path / name, FLAGS["build_id"], level)
        (tmp_path / name / "app.debug").unlink()
    flags = [f"--debug-file={tmp_path}/new/whole.exe", f"--base-debug-file={tmp_path}/old/whole.exe"]
    diff = report_of(tmp_path / "new/app", f"--base={tmp_path}/old/app", *flags)["diff"]
    assert by_name(diff["symbols"])["weigh"]["kind"] == "GROWN"


def test_what_is_no_debug_file_is_named(tmp_path):
    app = split(tmp_path, FLAGS["build_id"])
    (tmp_path / "notes").write_text("hello\n")
    for name, cause in {"notes": "is no debug file", "missing": "No such file", "app": "no symbol table"}.items():
        assert cause in whittle_error("size", app, f"--debug-file={tmp_path}/{name}")


def mac_program(folder, processor, level="-O1"):
    folder.mkdir()
    target = f"--target={processor}-apple-macos11"
    clang(target, "-fno-stack-protector", "-g", level, "-c", *SOURCES, cwd=folder)
    clang(target, "-nostdlib", "program.o", "helper.o", "-o", "app", cwd=folder)
    return folder / "app"


@pytest.mark.parametrize("processors", [["arm64"], ["arm64", "x86_64"]])
def test_a_dsym_is_followed_and_its_uuid_checked(processors, tmp_path):
    slices = [mac_program(tmp_path / processor, processor) for processor in processors]
    for program in slices:
        run("dsymutil", program)
    (tmp_path / "Demo.app").mkdir()
    app, dsym = tmp_path / "Demo.app/app", tmp_path / "Demo.app.dSYM"
    inside = "Contents/Resources/DWARF/app"
    shutil.copytree(f"{slices[0]}.dSYM", dsym)
    shutil.copy(slices[0], app)
    if len(slices) > 1:
        run("llvm-lipo", "-create", *slices, "-output", app)
        run("llvm-lipo", "-create", *(f"{program}.dSYM/{inside}" for program in slices), "-output", dsym / inside)
    expected = named_symbols(report_of(app, f"--debug-file={dsym}"))
    run("llvm-strip", app)

    report = report_of(app)
    tools.assert_parts_add_up(report, app)
    assert named_symbols(report) == expected
    assert expected["counters"]["fileBytes"] == 20 and expected["weigh"]["source"].endswith("program.c")
    other = mac_program(tmp_path / "other", "arm64", "-O0")
    assert "it has the UUID" in whittle_error("size", other, f"--debug-file={dsym}")
