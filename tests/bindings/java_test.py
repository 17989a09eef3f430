"""The Java API on the desktop JVM, which checks each JNI call."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
import torch
from torch.jit.mobile import _load_for_lite_interpreter

from tests.docs.pages import blocks
from tests.models.support import program, run

JAVA = Path(program("JAVA")).resolve()
HERE = Path("tests/bindings").absolute()


@pytest.fixture(scope="module")
def java(tmp_path_factory):
    """Runs a class in a folder that has the models, and returns what it printed."""
    folder = tmp_path_factory.mktemp("java")
    (folder / "Reader.java").write_text(blocks("docs/android.md", "java")[0])
    sources = [*os.environ["SOURCES"].split(), *HERE.glob("doubles/**/*.java"), HERE / "BindingTest.java"]
    strict = ["--release", "8", "-Xlint:all,-options", "-Werror"]
    run(JAVA.with_name("javac"), *strict, "-d", folder, *sources, folder / "Reader.java")
    for model in (HERE / "kinds.ptl", Path("app/digits.ptl")):
        shutil.copyfile(model, folder / model.name)
    (folder / "stored.ptl").write_bytes(b"head" + (HERE / "kinds.ptl").read_bytes() + b"tail")

    def run_class(name):
        flags = ["-ea", "-Xcheck:jni", "--enable-native-access=ALL-UNNAMED", f"-Djava.library.path={HERE}"]
        done = subprocess.run([JAVA, *flags, name], cwd=folder, capture_output=True, text=True)
        assert (done.returncode, done.stderr) == (0, "") and "WARNING" not in done.stdout, done.stdout + done.stderr
        return done.stdout

    return run_class


def test_the_api(java):
    assert java("BindingTest") == "passed\n"


def test_the_manuals_example(java):
    expected = _load_for_lite_interpreter("app/digits.ptl")(torch.zeros(1, 1, 8, 8))[0, 0].item()
    assert float(java("Reader")) == pytest.approx(expected, rel=1e-4)


def test_the_library_exports_only_the_binding():
    names = run(
        program("NM"), "--dynamic", "--defined-only", "--just-symbol-name", HERE / "librt_jni.so"
    ).stdout.split()
    assert names and all(name.startswith("Java_dev_whittle_Native_") for name in names)
