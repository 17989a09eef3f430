#!/usr/bin/env python3
"""Builds 10 and 100 pruned runtimes in one workspace, and then in a second checkout through a remote cache.

It measures the last commit, from empty caches. The remote cache is nginx with WebDAV, on loopback.
"""

import hashlib
import json
import random
import re
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
EXTRA_OPERATORS = ["abs", "ceil", "cos", "cumsum", "erf", "exp", "floor", "gelu", "log", "mean", "sin", "sum", "tanh"]
BATCHES = {"first": 1, "ten": 10, "hundred": 100}

NGINX = """daemon off; master_process off; pid {folder}/nginx.pid; error_log stderr; events {{}}
http {{
  access_log off;
  log_not_found off;
  {temporary}
  server {{
    listen 127.0.0.1:{port};
    root {folder}/cache;
    dav_methods PUT;
    create_full_put_path on;
    client_max_body_size 1g;
  }}
}}
"""


def output_of(*command: str | Path, folder: Path = ROOT) -> str:
    return subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


@contextmanager
def remote_cache(folder: Path) -> Iterator[str]:
    nginx = Path(output_of("tools/setup/debian_packages.sh", "nginx")) / "usr/sbin/nginx"
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    kinds = ("client_body", "fastcgi", "proxy", "scgi", "uwsgi")
    temporary = " ".join(f"{kind}_temp_path {folder}/{kind};" for kind in kinds)
    (folder / "nginx.conf").write_text(NGINX.format(folder=folder, port=port, temporary=temporary))
    with subprocess.Popen([nginx, "-e", "stderr", "-c", folder / "nginx.conf"]) as server:
        try:
            yield f"http://127.0.0.1:{port}"
        finally:
            server.terminate()


@contextmanager
def checkout(folder: Path) -> Iterator[Path]:
    """A clone with the apps added. Each app has a model, and three operators that no other has all of."""
    output_of("git", "clone", "--quiet", ROOT, folder)
    draw = random.Random(0)
    selections: set[tuple[str, ...]] = set()
    while len(selections) < sum(BATCHES.values()):
        selections.add(tuple(sorted(draw.sample(EXTRA_OPERATORS, 3))))
    unused = sorted(selections)
    for batch, count in BATCHES.items():
        lines = ['load("//rules:defs.bzl", "pruned_runtime")']
        for index in range(count):
            extra = json.dumps([f"aten::{name}" for name in unused.pop()])
            lines.append(f'pruned_runtime(name = "app{index}", models = ["//app:digits.ptl"], extra_ops = {extra})')
        (folder / batch).mkdir()
        (folder / batch / "BUILD.bazel").write_text("\n".join(lines) + "\n")
    try:
        yield folder
    finally:
        output_of("tools/bazel", "clean", "--expunge", folder=folder)


def build(folder: Path, title: str, batches: list[str], cache: str) -> dict[str, str]:
    """Prints a row of the table, and returns each runner's digest."""
    runners = [f"{batch}/app{index}_runner" for batch in batches for index in range(BATCHES[batch])]
    log = folder / "actions.json"
    flags = [
        "--disk_cache=",
        f"--remote_cache={cache}",
        f"--execution_log_json_file={log}",
        "--show_progress_rate_limit=20",
    ]
    start = time.perf_counter()
    output_of("tools/bazel", "build", *flags, *("//" + runner.replace("/", ":") for runner in runners), folder=folder)
    seconds = time.perf_counter() - start
    actions = [json.loads("{" + text + "}") for text in re.split(r"^}{$", log.read_text().strip()[1:-1], flags=re.M)]
    ran = [action for action in actions if not action.get("cacheHit")]
    compiled = [action for action in ran if action["mnemonic"] == "CppCompile" and "//runtime" in action["targetLabel"]]
    print(f"| {title} | {seconds:.1f} | {len(ran)} | {len(actions) - len(ran)} | {len(compiled)} |", flush=True)
    return {name: hashlib.sha256((folder / "bazel-bin" / name).read_bytes()).hexdigest() for name in runners}


def main() -> None:
    print("| build | seconds | actions run | from the remote cache | runtime sources compiled |\n|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as name, remote_cache(Path(name)) as cache:
        built: dict[str, str] = {}
        with checkout(Path(name) / "one") as folder:
            for batch, count in BATCHES.items():
                built |= build(folder, f"{count} more" if built else "the first app, and the tools", [batch], cache)
        with checkout(Path(name) / "another" / "place") as folder:
            fetched = build(folder, f"all {len(built)}, in a second checkout", list(BATCHES), cache)
    same = sum(fetched[runner] == digest for runner, digest in built.items())
    print(f"\n{same} of {len(built)} runners have the same bytes in both; {len(set(built.values()))} are distinct.")


if __name__ == "__main__":
    main()
