"""`whittle export`, built with plain CMake."""

import ctypes
import re
from pathlib import Path

import pytest
import torch
from torch.jit.mobile import _load_for_lite_interpreter

from tests.models.support import assert_agrees, assert_same, leaves, program, read_folder, run, write_folder

TOOLS = Path(program("CLANG")).resolve().parent
CMAKE = Path(program("CMAKE")).resolve()
PIXELS = torch.linspace(0, 1, 64).reshape(1, 1, 8, 8)

APP = """cmake_minimum_required(VERSION 3.18)
project(app C CXX)
add_subdirectory(rt)
add_subdirectory(digits)
add_executable(app app.c)
target_link_libraries(app PRIVATE rt digits)
"""

APP_SOURCE = """#include "digits.h"
#include "rt.h"
int main(int argc, char** argv) {
  static char arena[DIGITS_ARENA_BYTES];
  float pixels[64] = {0}, scores[10];
  return digits_run(pixels, scores, arena) || !whittle_model_load(whittle_runtime_rt(), argv[argc - 1], 0, 0);
}
"""


@pytest.fixture(scope="module")
def built(whittle, tmp_path_factory):
    """The build folder of a project with two exports, made by the compiler that Bazel uses."""
    project = tmp_path_factory.mktemp("my project")
    whittle("export", "app/simple.ptl", "app/digits.ptl", "--name=rt", "-o", project / "rt")
    whittle("export", "app/digits.ptl", "--compiled", "-o", project / "digits")
    (project / "CMakeLists.txt").write_text(APP)
    (project / "app.c").write_text(APP_SOURCE)
    flags = f"--no-default-config --sysroot={TOOLS.parent}/x86_64-conda-linux-gnu/sysroot"
    settings = {
        "C_COMPILER": TOOLS / "clang",
        "CXX_COMPILER": TOOLS / "clang++",
        "C_FLAGS": flags,
        "CXX_FLAGS": flags + " -Werror",
        "EXE_LINKER_FLAGS": "-fuse-ld=lld",
        "SHARED_LINKER_FLAGS": "-fuse-ld=lld",
        "MAKE_PROGRAM": CMAKE.with_name("ninja"),
    }
    run(CMAKE, "-GNinja", "-S", project, "-B", project / "build", *(f"-DCMAKE_{k}={v}" for k, v in settings.items()))
    run(CMAKE, "--build", project / "build", "--target", "app", "rt_runner", "rt_shared", "digits_runner")
    return project / "build"


def test_the_runners_give_pytorchs_answers(built, tmp_path):
    assert_agrees(built / "rt/rt_runner", "app/digits.ptl", PIXELS)
    assert_agrees(built / "rt/rt_runner", "app/simple.ptl", torch.tensor([3.0]))
    run(built / "digits/digits_runner", f"--inputs={write_folder(PIXELS, tmp_path)}", f"--outputs={tmp_path}/out")
    assert_same(read_folder(tmp_path / "out"), leaves(_load_for_lite_interpreter("app/digits.ptl")(PIXELS)))


def test_both_link_into_one_c_program(built):
    run(built / "app", "app/simple.ptl")


@pytest.mark.parametrize(
    ("exported", "of_bazel"),
    [
        ("rt/rt_runner", "app/pruned_runtime_runner"),
        ("rt/librt_shared.so", "app/libpruned_runtime_shared.so"),
        ("digits/digits_runner", "app/compiled_digits_runner"),
    ],
)
def test_the_size_is_about_that_of_bazels(built, tmp_path, exported, of_bazel):
    def stripped(binary):
        run(TOOLS / "llvm-strip", binary, "-o", tmp_path / "stripped")
        return (tmp_path / "stripped").stat().st_size

    assert stripped(built / exported) == pytest.approx(stripped(of_bazel), rel=0.03)


def test_shared_libraries_export_the_c_api_and_nothing_else(built):
    functions = set(re.findall(r"\b(whittle_\w+)\([^)]", (built.parent / "rt/runtime/whittle_c.h").read_text()))
    functions -= {"whittle_allocate", "whittle_deallocate"}  # A bare-metal program defines these.
    for library, name in (
        (built / "rt/librt_shared.so", "rt"),
        ("app/libpruned_runtime_shared.so", "app_pruned_runtime"),
    ):
        symbols = run(TOOLS / "llvm-nm", "-D", "--defined-only", "--just-symbol-name", library).stdout.split()
        assert set(symbols) == functions | {f"whittle_runtime_{name}"}
        needed = re.findall(r"NEEDED +(\S+)", run(TOOLS / "llvm-objdump", "-p", library).stdout)
        assert set(needed) <= {"libc.so.6", "libm.so.6"}
        loaded = ctypes.CDLL(str(Path(library).absolute()))
        loaded.whittle_threads_new.restype = ctypes.c_void_p
        threads = loaded.whittle_threads_new(2)
        assert threads
        loaded.whittle_threads_free(ctypes.c_void_p(threads))


def test_it_holds_only_the_sources_that_it_needs(built):
    assert (built.parent / "rt/runtime/ops/nn/convolution.cc").exists()
    assert not (built.parent / "rt/runtime/ops/signal/stft.cc").exists()
    assert not (built.parent / "digits/runtime/interpreter/interpreter.cc").exists()


def test_it_holds_the_headers_that_the_first_release_named(built):
    assert all((built.parent / "rt/runtime" / name).exists() for name in ("core/dtype.h", "kernels/thread_pool.h"))


def test_it_writes_over_an_earlier_export_and_nothing_else(whittle, tmp_path):
    folder = tmp_path / "new" / "folder"
    assert "absent.ptl" in whittle("export", "absent.ptl", "-o", folder, code=1).stderr
    assert "identifier" in whittle("export", "app/simple.ptl", "--name=a b", "-o", folder, code=1).stderr
    assert "one model" in whittle("export", "--compiled", "-o", folder, code=2).stderr
    assert not folder.parent.exists()

    whittle("export", "app/simple.ptl", "--name=rt", "-o", folder)
    (folder / "notes.txt").write_text("mine")
    whittle("export", "app/digits.ptl", "--name=rt", "-o", folder)
    assert "aten::conv2d" in (folder / "rt.yaml").read_text() and (folder / "notes.txt").read_text() == "mine"

    (folder / "CMakeLists.txt").write_text("project(mine)")
    assert "name a new folder" in whittle("export", "app/simple.ptl", "-o", folder, code=1).stderr
    assert (folder / "CMakeLists.txt").read_text() == "project(mine)"
