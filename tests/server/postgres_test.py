"""PostgreSQL under locks, directly and behind PgBouncer in transaction mode."""

import os
import shutil
import socket
import subprocess
import tempfile
import urllib.parse
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.server.api import TARGET, Code, make_report, pb, refused
from tests.server.processes import PostgresDatabase, free_port, wait_until

POOL_SIZE = 16


class PgBouncer(PostgresDatabase):
    """A pooler in front of `database`. It wipes a session after each transaction."""

    def __init__(self, program, folder, database, sessions):
        url, self._port = urllib.parse.urlsplit(database.location), free_port()
        super().__init__(f"postgresql://whittle@127.0.0.1:{self._port}{url.path}")
        (folder / "pgbouncer.ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={url.port} user=whittle\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {self._port}\nunix_socket_dir =\n"
            f"auth_type = any\npool_mode = transaction\ndefault_pool_size = {sessions}\n"
            "server_reset_query_always = 1\nserver_login_retry = 1\n"
        )
        folder.chmod(0o755)
        self._command = [
            program,
            "--quiet",
            *(["--user=nobody"] if os.geteuid() == 0 else []),
            folder / "pgbouncer.ini",
        ]
        self.start()

    def start(self):
        self._process = subprocess.Popen(self._command)

        def is_listening():
            assert self._process.poll() is None
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", self._port)) == 0

        wait_until(is_listening)

    def kill(self):
        self._process.kill()
        self._process.wait()


@pytest.fixture
def direct(postgres):
    return postgres.create_database()


@pytest.fixture
def pooled(direct):
    program = shutil.which("pgbouncer", path=os.environ["PATH"] + ":/usr/sbin")
    if program is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("PgBouncer is missing: apt-get install pgbouncer")
    # Bazel's own temporary folder is closed to other users.
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        pooler = PgBouncer(program, Path(folder), direct, sessions=4)
        yield pooler
        pooler.kill()


def sessions(database, condition="true"):
    whittle = "datname = current_database() AND application_name = 'whittle'"
    return database.count(f"pg_stat_activity WHERE {whittle} AND {condition}")


@pytest.mark.parametrize("route", ["direct", "pooled"])
def test_statements_that_time_out_are_cancelled(request, start, direct, route):
    server = start(request.getfixturevalue(route))
    server.record("a", 1)

    def time_out(i):
        with refused(Code.DEADLINE_EXCEEDED):
            if i % 2:
                server.record(f"late{i}", 2, timeout=0.5)
            else:
                server.call("ListTargets", timeout=0.5)

    with direct.locked("ACCESS EXCLUSIVE"), ThreadPoolExecutor(POOL_SIZE) as pool:
        for _ in range(3):
            list(pool.map(time_out, range(POOL_SIZE)))
            assert sessions(direct) <= POOL_SIZE
        # Only the health probe goes on asking.
        wait_until(lambda: sessions(direct, "wait_event_type = 'Lock'") <= 1)
    assert server.record("b", 2, "a").created
    assert [build.commit for build in server.history()] == ["b", "a"]
    wait_until(server.is_healthy)


def test_replicas_work_behind_pgbouncer(start, pooled):
    with ThreadPoolExecutor(12) as pool:
        replicas = list(pool.map(start, [pooled] * 2))

        def push(i):
            server = replicas[i % 2]
            assert server.record(f"c{i}", 1000 + i, f"c{i - 1}", commit_time={"seconds": 1}).created
            assert server.get(f"c{i}").report == make_report(1000 + i)

        list(pool.map(push, range(60)))
    assert [build.commit for build in replicas[0].history()] == [f"c{i}" for i in reversed(range(60))]
    replicas[0].accept("c7", "Meant")
    assert replicas[1].call("CheckBuild", target=TARGET, commit="c7").verdict == pb.CheckBuildResponse.ACCEPTED


def test_the_server_recovers_from_a_restart_of_pgbouncer_or_postgresql(start, postgres, pooled):
    server = start(pooled)
    server.record("a", 1)
    for commit, stop, restart in [("b", pooled.kill, pooled.start), ("c", postgres.crash, postgres.start)]:
        stop()
        try:
            wait_until(lambda: not server.is_healthy())
        finally:
            restart()
        wait_until(server.is_healthy)
        assert server.record(commit, 2, "a").build.baseline_commit == "a"
