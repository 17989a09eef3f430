"""`whittle size` on packages, against Python's zipfile and against the members' own reports."""

import io
import random
import struct
import subprocess
import zipfile
from pathlib import Path

import pytest

from tests.sizer import tools
from tests.sizer.tools import FIXTURES, by_name, clang, report_of, run, total, whittle, whittle_error, zip_of

MODEL = Path("app/digits.ptl").absolute()
LIBRARY = "lib/x86_64/libapp.so"


@pytest.fixture(scope="module")
def libraries(tmp_path_factory):
    """The same library at two levels of optimisation, the smaller first."""
    folder = tmp_path_factory.mktemp("libraries")
    for level in ("-O1", "-O0"):
        clang(
            "-shared", "-fPIC", "-g", level, FIXTURES / "program.c", FIXTURES / "helper.c", "-o", folder / f"lib{level}"
        )
    return [(folder / f"lib{level}").read_bytes() for level in ("-O1", "-O0")]


@pytest.fixture
def write(tmp_path):
    def write_file(contents, name="package"):
        (tmp_path / name).write_bytes(contents)
        return tmp_path / name

    return write_file


def assert_like_zipfile(report, contents):
    entries = [entry for entry in zipfile.ZipFile(io.BytesIO(contents)).infolist() if not entry.is_dir()]
    members = [member for member in report.get("members", []) if not member["name"].startswith("[")]
    assert sorted((m["name"], m.get("storedBytes", 0), m.get("unpackedBytes", 0)) for m in members) == sorted(
        (entry.filename, entry.compress_size, entry.file_size) for entry in entries
    )
    assert total(report["members"], "storedBytes") == report["shippedBytes"] == len(contents)
    assert total(report["members"], "unpackedBytes") == report.get("unpackedBytes", 0)
    assert total(report["sections"], "fileBytes") == total(report["symbols"], "fileBytes") == len(contents)


def overhead(report):
    return {member["name"]: member["storedBytes"] for member in report["members"] if member["name"].startswith("[")}


def test_libraries_models_and_archives_are_looked_into(libraries, write):
    inner = zip_of({"jni/libinner.so": libraries[1], "R.txt": b""})
    members = {
        "classes.dex": b"dex\n035\0" + bytes(500),
        "lib/": b"",
        LIBRARY: libraries[0],
        "assets/net.bin": MODEL.read_bytes(),
        "assets/sdk": inner,
        "res/é.png": b"png",
    }
    package = write(zip_of(members))
    report = report_of(package)
    assert_like_zipfile(report, package.read_bytes())
    found = by_name(report["members"])
    assert (found[LIBRARY]["type"], found["assets/net.bin"]["type"]) == ("native code", "models")
    for name, alone in {LIBRARY: write(libraries[0], "alone.so"), "assets/net.bin": MODEL}.items():
        assert found[name]["report"] | {"name": ""} == report_of(alone) | {"name": ""}
    assert_like_zipfile(found["assets/sdk"]["report"], inner)
    assert f"stripping {LIBRARY} would save" in report["notes"][0]

    text = whittle("size", package)
    assert "(APK)" in text and "Java bytecode" in text and ".text" in text and "weights" in text
    assert "weigh" in whittle("size", package, "--member=libapp.so", "--by=symbol", "--limit=0")
    assert report_of(package, "--member=assets/sdk/jni/libinner.so")["unstrippedBytes"] == len(libraries[1])
    assert LIBRARY in whittle_error("size", package, "--member=classes.dex")
    assert "is no package" in whittle_error("size", MODEL, "--member=data.pkl")


@pytest.mark.parametrize(
    ("kind", "names"),
    [
        ("APK", ["AndroidManifest.xml"]),
        ("AAR", ["AndroidManifest.xml", "classes.jar"]),
        ("AAB", ["BundleConfig.pb", "base/dex/classes.dex"]),
        ("IPA", ["Payload/Demo.app/Info.plist"]),
        ("wheel", ["demo-1.0.dist-info/WHEEL"]),
        ("zip archive", ["../up", "/root", "a\\b"]),
        ("zip archive", []),
    ],
)
def test_the_kind_comes_from_the_members(kind, names, write):
    contents = zip_of(dict.fromkeys(names, b"text"))
    report = report_of(write(contents))
    assert report["kind"] == kind
    assert_like_zipfile(report, contents)


def test_headers_alignment_and_the_signing_block_are_told_apart(write):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, extra in {"a": bytes(7), "b": struct.pack("<HHH", 0xD935, 102, 4096) + bytes(100)}.items():
            entry = zipfile.ZipInfo(name)
            entry.extra = extra
            archive.writestr(entry, b"data")
            entry.extra = b""  # As in an APK, the directory has no filler.
        size = struct.pack("<Q", 1024)
        buffer.write(bytes(50) + size + bytes(1000) + size + b"APK Sig Block 42")
        archive.start_dir = buffer.tell()
        archive.comment = b"comment"
    assert overhead(report_of(write(buffer.getvalue()))) == {
        "[member headers]": 2 * 31,
        "[alignment]": 7 + 106 + 50,
        "[signing block]": 1032,
        "[zip directory]": 2 * 47 + 22 + 7,
    }


@pytest.mark.parametrize("flags", [[], ["-fz"], ["-fd"], ["-0"], ["-Z", "bzip2"], ["-P", "secret"]])
def test_each_form_that_zip_writes(flags, libraries, write, tmp_path):
    write(libraries[0], "libapp.so")
    write(b"text" * 100, "notes")
    run("zip", "-q", *flags, "out.zip", "libapp.so", "notes", cwd=tmp_path)
    report = report_of(tmp_path / "out.zip")
    assert_like_zipfile(report, (tmp_path / "out.zip").read_bytes())
    assert "[alignment]" not in overhead(report)
    if "-P" in flags:
        assert "libapp.so was not looked into, because it is encrypted" in report["notes"]
    else:
        assert "report" in by_name(report["members"])["libapp.so"]


def test_offsets_in_zip64_fields(monkeypatch, write):
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 10)
    contents = zip_of({"a": b"a" * 100, "b": b"b", "c": b"c" * 100})
    report = report_of(write(contents))
    assert_like_zipfile(report, contents)
    assert "[alignment]" not in overhead(report)


def test_a_diff_names_members_and_the_symbols_in_them(libraries, write):
    old = write(zip_of({"p/libapp.so.1.9": libraries[0], "gone": b"x", "p-1.9.dist-info/WHEEL": b"w"}), "old")
    members = {"p/libapp.so.2.0": libraries[1], "net.ptl": MODEL.read_bytes(), "p-2.0.dist-info/WHEEL": b"w"}
    new = write(zip_of(members), "new")
    whittle("size", old, "--format=json", f"--output={old}.json")
    diff = report_of(new, f"--base={old}.json")["diff"]
    kinds = {change["name"]: change["kind"] for change in diff["members"] if not change["name"].startswith("[")}
    assert kinds.keys() == {"net.ptl", "gone", "p/libapp.so.2.0"}
    assert (kinds["net.ptl"], kinds["gone"]) == ("ADDED", "REMOVED")
    assert total(diff["members"], "deltaBytes") == new.stat().st_size - old.stat().st_size
    assert diff["unpacked"]["deltaBytes"] == len(libraries[1]) + MODEL.stat().st_size - len(libraries[0]) - 1
    weigh = by_name(diff["symbols"])["weigh"]
    assert (weigh["kind"], weigh["file"]) == ("GROWN", "p/libapp.so.2.0")
    assert {change["file"] for change in diff["tensors"]} == {"net.ptl"}
    assert "weigh in p/libapp.so.2.0" in whittle("size", new, f"--base={old}")
    assert by_name(report_of(new, f"--base={old}", "--member=libapp.so.2.0")["diff"]["symbols"])["weigh"]


def test_filter_and_groups_act_on_the_members(libraries, write):
    package = write(zip_of({LIBRARY: libraries[0], "lib/arm64/libapp.so": libraries[1], "notes": b"text"}))
    report = report_of(package, "--filter=^lib/", r"--group=\1=^lib/(\w+)/")
    assert {member["name"] for member in report["members"]} == {"x86_64", "arm64", "[filtered out]"}
    assert total(report["members"], "storedBytes") == package.stat().st_size
    assert report["unpackedBytes"] == sum(map(len, libraries)) + 4


def patched(contents, offset, value):
    """Changes a 32-bit field of the last entry in the directory."""
    changed = bytearray(contents)
    struct.pack_into("<I", changed, contents.rindex(b"PK\1\2") + offset, value)
    return bytes(changed)


def test_zip_bombs_are_refused(write):
    large = patched(zip_of({"zeros": bytes(1000)}), 24, 257 << 20)
    deep = zip_of({"a": b"a"})
    for _ in range(5):
        deep = zip_of({"inner.zip": deep})
    megabyte = zip_of({"zeros": bytes(1 << 20)})
    for contents, cause in [
        (large, "more than the limit of 256.0 MiB"),
        (zip_of({"inner.zip": large}), "more than the limit of 256.0 MiB"),
        (zip_of({f"{i}.zip": megabyte for i in range(257)}), "more than the limit of 256.0 MiB"),
        (deep, "nested more than 4 deep"),
        (patched(zip_of({"a": b"a", "b": b"a"}), 42, 0), "members overlap"),
        (patched(megabyte, 24, 10), "cut off or damaged (zeros: "),
    ]:
        assert cause in whittle_error("size", write(contents))


def test_a_damaged_package_is_refused_and_a_damaged_member_noted(libraries, write):
    whole = zip_of({LIBRARY: libraries[0]})
    for contents in (whole[:-30], whole[:100], patched(whole, 16, 0)):
        assert "package is a zip file that is cut off or damaged" in whittle_error("size", write(contents))
    contents = zip_of({"cut.so": libraries[0][:200], "cut.zip": whole[:100]})
    report = report_of(write(contents))
    assert_like_zipfile(report, contents)
    assert [note.split()[0] for note in report["notes"] if "damaged" in note] == ["cut.so", "cut.zip"]


def test_noise_gets_an_error_or_a_report_that_adds_up(write):
    noise = random.Random(1)
    whole = zip_of({"a": b"a" * 50, "b/": b"", "b/c.zip": zip_of({"d": b"d"})})
    for _ in range(40):
        damaged = bytearray(whole)
        damaged[noise.randrange(len(whole))] = noise.randrange(256)
        done = subprocess.run([tools.WHITTLE, "size", write(damaged), "--format=json"], capture_output=True)
        assert done.returncode in (0, 1)
        if done.returncode == 0:
            assert total(tools.parse_report(done.stdout)["members"], "storedBytes") == len(whole)
