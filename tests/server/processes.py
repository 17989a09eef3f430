"""Starts size servers and their databases on loopback, for tests and benchmarks."""

import contextlib
import os
import pwd
import re
import shutil
import socket
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

# The conda environment that holds this Python, PostgreSQL, grpcurl and openssl.
PREFIX = Path(sys.prefix)
PATIENCE_SECONDS = 120


def wait_until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline, "the condition never became true"
        time.sleep(0.02)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


class ServerProcess:
    """A running `whittle serve`. `command` is the program, with any subcommand and flags."""

    def __init__(self, command: list[str], log: Path, listen: str = "127.0.0.1:0", **popen: Any) -> None:
        self.log = log
        with log.open("a") as errors:
            self.process = subprocess.Popen(
                [*command, f"--listen={listen}"], stdout=subprocess.PIPE, stderr=errors, text=True, **popen
            )
        assert self.process.stdout
        self.banner = "".join(self.process.stdout.readline() for _ in range(3))
        found = re.match(r"gRPC: +(\S+)\ndashboard: (\S+)/\n", self.banner)
        assert found, log.read_text()
        self.address, self.dashboard = found.groups()

    def peak_bytes(self) -> int:
        """The most memory that it has held."""
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return 1024 * int(status.split("VmHWM:")[1].split()[0])

    def kill(self) -> None:
        self.process.kill()
        self.process.communicate()


class SqliteDatabase:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.location = str(path)

    def run(self, script: str) -> None:
        with contextlib.closing(sqlite3.connect(self.path)) as connection:
            connection.executescript(script)

    def count(self, table: str) -> int:
        with contextlib.closing(sqlite3.connect(self.path)) as connection:
            return int(connection.execute(f"SELECT COUNT(*) FROM {table}").fetchone()[0])

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        with contextlib.closing(sqlite3.connect(self.path)) as connection:
            connection.execute("BEGIN IMMEDIATE")
            yield


class PostgresDatabase:
    def __init__(self, url: str) -> None:
        self.location = url
        self._psql = [str(PREFIX / "bin/psql"), "-XAtq", "-v", "ON_ERROR_STOP=1", url]

    def run(self, script: str) -> str:
        return subprocess.run(self._psql, input=script, check=True, stdout=subprocess.PIPE, text=True).stdout

    def count(self, table: str) -> int:
        return int(self.run(f"SELECT COUNT(*) FROM {table}"))

    @contextlib.contextmanager
    def locked(self, mode: str = "EXCLUSIVE") -> Iterator[None]:
        with subprocess.Popen(self._psql, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as session:
            assert session.stdin and session.stdout
            print(f"BEGIN; LOCK TABLE targets IN {mode} MODE; SELECT 1;", file=session.stdin, flush=True)
            session.stdout.readline()
            yield


def _link_or_copy(source: str, destination: str) -> None:
    try:
        os.link(source, destination)
    except OSError:
        shutil.copy2(source, destination)


class Postgres:
    """A PostgreSQL cluster in `folder`."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._programs = folder, PREFIX
        self._port, self._databases = free_port(), 0
        self._account: dict[str, Any] = {}
        if os.geteuid() == 0:
            self._hand_to_nobody()
        # A locale that sorts unlike SQLite, as most real databases do.
        locale = ["--encoding=UTF8", "--locale=C", "--locale-provider=icu", "--icu-locale=en"]
        initdb = self._spawn("initdb", "--auth=trust", "--username=whittle", "--no-sync", *locale)
        assert initdb.wait() == 0, (folder / "log").read_text()
        self.start()

    def start(self) -> None:
        self._server = self._spawn("postgres", "-h", "127.0.0.1", "-p", str(self._port), "-k", "")
        probe = [str(PREFIX / "bin/pg_isready"), "-q", "-d", self._url("postgres")]
        wait_until(lambda: self._server.poll() is not None or subprocess.run(probe).returncode == 0)
        assert self._server.poll() is None, (self._folder / "log").read_text()

    def use_tls(self, certificate: Path, key: Path) -> None:
        for source, name in ((certificate, "server.crt"), (key, "server.key")):
            copy = Path(shutil.copy(source, self._folder / "data" / name))
            copy.chmod(0o600)
            os.chown(copy, self._account.get("user", -1), -1)
        database = PostgresDatabase(self._url("postgres"))
        database.run("ALTER SYSTEM SET ssl = on; SELECT pg_reload_conf()")
        wait_until(lambda: database.run("SHOW ssl") == "on\n")

    def crash(self) -> None:
        """Stops without a checkpoint, so that the next start has to recover."""
        self._spawn("pg_ctl", "stop", "--mode=immediate", "--no-wait").wait()
        self._server.wait()

    def create_database(self) -> PostgresDatabase:
        self._databases += 1
        name = f"sizes{self._databases}"
        PostgresDatabase(self._url("postgres")).run(f"CREATE DATABASE {name}")
        return PostgresDatabase(self._url(name))

    def _url(self, database: str) -> str:
        return f"postgresql://whittle@127.0.0.1:{self._port}/{database}"

    def _hand_to_nobody(self) -> None:
        """PostgreSQL does not run as root, and other users cannot read root's cache, so they get a copy."""
        nobody = pwd.getpwnam("nobody")
        self._account = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        self._programs = self._folder / "env"
        unneeded = shutil.ignore_patterns("python*", "include", "terminfo", "man", "doc", "tcl*", "tk*", "*.a")
        shutil.copytree(PREFIX, self._programs, symlinks=True, ignore=unneeded, copy_function=_link_or_copy)
        # conda writes its prefix into these programs. Slashes pad the new one to the same length.
        old = os.fsencode(PREFIX)
        new = os.fsencode(self._programs).rjust(len(old), b"/")
        for name in ("initdb", "postgres"):
            copy = self._programs / "bin" / name
            copy.unlink()
            copy.write_bytes((PREFIX / "bin" / name).read_bytes().replace(old, new))
            copy.chmod(0o755)
        os.chown(self._folder, nobody.pw_uid, nobody.pw_gid)

    def _spawn(self, program: str, *flags: str) -> subprocess.Popen[bytes]:
        with (self._folder / "log").open("a") as log:
            return subprocess.Popen(
                [str(self._programs / "bin" / program), "-D", "data", *flags],
                cwd=self._folder,
                env={"PATH": os.environ["PATH"], "TZ": "UTC0"},
                stdout=log,
                stderr=log,
                **self._account,
            )


@contextlib.contextmanager
def running_postgres() -> Iterator[Postgres]:
    # Bazel's own temporary folder is closed to other users.
    with tempfile.TemporaryDirectory(prefix="pg-", dir="/tmp") as folder:
        postgres = Postgres(Path(folder))
        try:
            yield postgres
        finally:
            postgres.crash()
