"""An export builds inside a project with any settings, and changes none of them."""

import json
import os
import shlex
from pathlib import Path

import pytest
import torch

from tests.models.support import assert_agrees, program, run, save

TOOLS = Path(program("CLANG")).resolve().parent
CMAKE = Path(program("CMAKE")).resolve()
WIDE = bool(os.environ["WIDE"])

COMPILERS = {
    "gcc": ("gcc", "g++", "", ""),
    "clang": (
        TOOLS / "clang",
        TOOLS / "clang++",
        f"--no-default-config --sysroot={TOOLS.parent}/x86_64-conda-linux-gnu/sysroot",
        "-fuse-ld=lld",
    ),
}
STRICT = "add_compile_options(-Wall -Wextra -Wconversion -Wshadow -Wundef -pedantic-errors -Werror)"
UNITY = "set(CMAKE_UNITY_BUILD ON)"
IPO = "set(CMAKE_INTERPROCEDURAL_OPTIMIZATION ON)"


def standards(c, cxx, extensions):
    return "\n".join(
        f"set(CMAKE_{language}_STANDARD {standard})\nset(CMAKE_{language}_EXTENSIONS {extensions})"
        for language, standard in (("C", c), ("CXX", cxx))
    )


def everywhere(flags):
    return f"add_compile_options({flags})\nadd_link_options({flags})"


def prefix_map(kind):
    return f'add_compile_options("-f{kind}-prefix-map=${{CMAKE_SOURCE_DIR}}=.")'


PARENTS = {
    "gcc_old": ("gcc", standards(90, 11, "OFF"), STRICT, UNITY, IPO, prefix_map("file")),
    "clang_thin": ("clang", standards(11, 17, "ON"), STRICT, IPO, prefix_map("macro"), everywhere("-ffast-math")),
}
if WIDE:
    PARENTS |= {
        "gcc_new": ("gcc", standards(17, 23, "ON"), STRICT, everywhere("-flto -Ofast -Wall -Werror")),
        "gcc_pic": ("gcc", standards(99, 14, "ON"), "set(CMAKE_POSITION_INDEPENDENT_CODE ON)", prefix_map("macro")),
        "clang_old": ("clang", standards(99, 11, "OFF"), STRICT, UNITY, "set(BUILD_SHARED_LIBS ON)"),
        "clang_full": (
            "clang",
            standards(17, 23, "OFF"),
            everywhere("-flto=full -fwhole-program-vtables"),
            prefix_map("file"),
        ),
    }

PROJECT = """cmake_minimum_required(VERSION 3.18)
project(app C)
{settings}
add_subdirectory("the net" net)
add_subdirectory("a runtime" rt)
add_executable(app app.c)
target_link_libraries(app PRIVATE net)
add_subdirectory(cxx)
"""

CXX_PROJECT = """project(cxx CXX)
add_library(user OBJECT user.cc)
target_link_libraries(user PRIVATE net rt)
add_library(plain OBJECT plain.cc)
"""

APP = """#include <stdio.h>
#include "net.h"
int main(void) {
  static char arena[NET_ARENA_BYTES];
  float x[3] = {1, 2, 3}, y[3];
  if (net_run(x, y, arena)) return 1;
  printf("%g %g %g", (double)y[0], (double)y[1], (double)y[2]);
  return 0;
}
"""

USER = """#include "net.h"
#include "rt.h"
#include "runtime/threads.h"
"""


class Scaled(torch.nn.Module):
    def __init__(self, weights):
        super().__init__()
        self.weights = torch.tensor(weights)

    def forward(self, x):
        y = torch.fmod(x * self.weights, 100.0)  # This needs libm.
        return torch.where(y != y, -1.0, y)  # -ffast-math would leave this out.


def export_net(project, weights):
    model = save(Scaled(weights), project / "net.ptl", (torch.ones(3),))
    run(program("WHITTLE"), "export", model, "--compiled", "-o", project / "the net")


def build(project, *targets):
    return run(CMAKE, "--build", project / "build", "-j2", "--target", *targets).stdout


@pytest.fixture(scope="module", params=PARENTS)
def project(request, tmp_path_factory):
    compiler, *settings = PARENTS[request.param]
    folder = tmp_path_factory.mktemp("parent") / "my project, é"
    folder.mkdir()
    export_net(folder, [2.0, 3.0, float("nan")])
    run(program("WHITTLE"), "export", "app/simple.ptl", "--name=rt", "-o", folder / "a runtime")
    (folder / "CMakeLists.txt").write_text(PROJECT.format(settings="\n".join(settings)))
    (folder / "app.c").write_text(APP)
    (folder / "cxx").mkdir()
    (folder / "cxx/CMakeLists.txt").write_text(CXX_PROJECT)
    (folder / "cxx/user.cc").write_text(USER)
    (folder / "cxx/plain.cc").write_text("")
    c, cxx, flags, linker = COMPILERS[compiler]
    cache = {
        "C_COMPILER": c,
        "CXX_COMPILER": cxx,
        "C_FLAGS": flags,
        "CXX_FLAGS": flags,
        "EXE_LINKER_FLAGS": linker,
        "SHARED_LINKER_FLAGS": linker,
        "MAKE_PROGRAM": CMAKE.with_name("ninja"),
        "EXPORT_COMPILE_COMMANDS": "ON",
    }
    run(CMAKE, "-GNinja", "-S", folder, "-B", folder / "build", *(f"-DCMAKE_{k}={v}" for k, v in cache.items()))
    return folder


def test_it_builds_and_follows_a_change_of_the_weights_alone(project):
    build(project, "app", "user")
    assert run(project / "build/app").stdout == "2 6 -1"

    export_net(project, [2.0, 3.0, float("nan")])
    assert "no work to do" in build(project, "app")

    export_net(project, [2.0, 5.0, 7.0])
    assert "runtime/" not in build(project, "app")
    assert run(project / "build/app").stdout == "2 10 21"


def test_only_an_include_path_reaches_the_parent(project):
    commands = json.loads((project / "build/compile_commands.json").read_text())

    def words_of(target):
        command = next(entry["command"] for entry in commands if f"/{target}.dir/" in entry["command"])
        return {word for word in shlex.split(command) if f"{target}." not in word}

    folders = [project / "the net", project / "a runtime"]
    assert words_of("user") ^ words_of("plain") == {"-isystem", *map(str, folders)}
    assert not any((folder / "hwy").exists() for folder in folders)


if WIDE:

    def test_a_pruned_runtime_builds_too(project):
        build(project, "rt_runner", "rt_shared")
        assert_agrees(project / "build/rt/rt_runner", "app/simple.ptl", torch.tensor([3.0]))
