"""Runs the commands of service.md against a server on loopback."""

import os
import re
import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.docs.pages import blocks
from tests.models.support import program

BLOCKS = blocks("docs/service.md", "sh")
SIZES = Path("app/pruned_runtime_size.json").read_text().replace("//app:pruned_runtime_runner", "//app:main")


def block(start):
    return next(text for text in BLOCKS if text.startswith(start))


@pytest.fixture
def shell(tmp_path):
    """The arguments for a shell in a checkout that has a report."""
    (tmp_path / "bazel-bin/app").mkdir(parents=True)
    (tmp_path / "bazel-bin/app/sizes.json").write_text(SIZES)
    (tmp_path / ".gitconfig").write_text("[user]\nname = test\nemail = test@example.com\n")
    environment = {"PATH": f"{Path(program('WHITTLE')).parent}:{os.environ['PATH']}", "HOME": str(tmp_path)}
    return {"cwd": tmp_path, "env": environment, "text": True, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}


@contextmanager
def serving(script, shell):
    script = script.rstrip().replace("0.0.0.0:7470", "127.0.0.1:0") + " --dashboard=127.0.0.1:0"
    with subprocess.Popen(["bash", "-ec", script], start_new_session=True, **shell) as server:
        try:
            yield next(found[0] for line in server.stdout if (found := re.search(r"127\.0\.0\.1:\d+", line)))
        finally:
            os.killpg(server.pid, signal.SIGKILL)


def succeeds(script, shell):
    done = subprocess.run(["bash", "-ec", script], **shell)
    assert done.returncode == 0, done.stdout
    return done.stdout


def test_pushing_checking_and_accepting(shell):
    on_main, on_branch = block("# On main.").split("\n\n")
    new_commit = "git commit -q --allow-empty -m change\n"
    with serving("whittle serve --listen=127.0.0.1:0", shell) as address:
        shell["env"]["WHITTLE_SERVER"] = address
        succeeds("git init -q -b main\n" + new_commit + on_main, shell)
        assert "PASSED" in succeeds("git checkout -q -b topic\n" + new_commit + on_branch + "cat comment.md", shell)
        assert "PASSED" in succeeds(block("# In the pull_request job."), shell)


def test_tokens_and_tls(shell):
    subject = "-subj /CN=localhost -addext subjectAltName=IP:127.0.0.1"
    succeeds(f"openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out chain.pem {subject}", shell)
    with serving(block("openssl rand"), shell) as address:
        push = f"whittle report push bazel-bin/app/sizes.json --server={address} --project=shop --commit=one"
        succeeds(f"{push} --ca-file=chain.pem --token-file=write.tokens", shell)
        succeeds(f"! {push} --ca-file=chain.pem --token-file=read.tokens", shell)
