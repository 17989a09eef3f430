"""A git repository in which to run `whittle report`."""

import json
import os
import subprocess

from google.protobuf import json_format

from tests.server.api import program


class Checkout:
    def __init__(self, folder, address):
        self.folder = folder
        self.environment = {"PATH": os.environ["PATH"], "HOME": str(folder.parent), "WHITTLE_SERVER": address}
        self._commits = 0

    def create(self):
        self.folder.mkdir()
        self.git("init", "--initial-branch=main")
        self.git("config", "user.name", "Release Bot")
        self.git("config", "user.email", "bot@example.com")
        return self

    def git(self, *words, **variables):
        environment = self.environment | variables
        done = subprocess.run(["git", *words], cwd=self.folder, env=environment, check=True, capture_output=True)
        return done.stdout.decode().strip()

    def commit(self, subject="Change something"):
        self._commits += 1
        time = f"{1_700_000_000 + 60 * self._commits} +0000"
        self.git("commit", "--allow-empty", "-m", subject, GIT_COMMITTER_DATE=time)
        return self.git("rev-parse", "HEAD")

    def write(self, report, name="report.json", encoding="utf-8"):
        (self.folder / name).write_text(json_format.MessageToJson(report), encoding=encoding)
        return name

    def start(self, *words):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen([*program("REPORT"), *words], cwd=self.folder, env=self.environment, text=True, **pipes)

    def run(self, *words, code=0):
        """Returns what `whittle report` printed, stdout first."""
        process = self.start(*words)
        output = "".join(process.communicate())
        assert process.returncode == code, output
        return output

    def json(self, *words, code=0):
        return json.JSONDecoder().raw_decode(self.run(*words, "--format=json", code=code))[0]
