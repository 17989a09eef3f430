"""Runs the sizer and the service, for the script that stores files and for the test that opens them."""

import contextlib
import json
import subprocess
import tempfile

from tests.models.support import run

ASK = ["--project=shop", "--target=app"]
REASON = "Needs tanh"


def sizer_job(sizer_tool, **job):
    """Does what a size_report or a size_test asks of the sizer."""
    with tempfile.NamedTemporaryFile("w") as file:
        json.dump(job, file)
        file.flush()
        run(sizer_tool, file.name)


def measure(sizer_tool, binary, report):
    measured = {"name": "//shop:app", "path": str(binary)}
    sizer_job(sizer_tool, measure={"binary": measured, "json": str(report), "compilation_mode": "opt"})


@contextlib.contextmanager
def serving(whittle, database):
    """Yields the client's flag for a server on loopback."""
    command = [whittle, "serve", "--listen=127.0.0.1:0", f"--database={database}"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield "--server=" + server.stdout.readline().split()[-1]
        finally:
            server.terminate()
