"""What is stored survives crashes, full disks, lost databases, replicas and new releases."""

import base64
import contextlib
import itertools
import random
import resource
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
import pytest

from tests.server import make_samples
from tests.server.api import TARGET, Code, make_report, pb, program, refused
from tests.server.processes import PostgresDatabase, wait_until

WRITERS = 4


def report_of(commit, symbols=100):
    """Its symbols do not compress, so that it fills several pages."""
    generator = random.Random(commit)
    return make_report(generator.randrange(1 << 20), {generator.randbytes(60).hex(): 8 for _ in range(symbols)})


def write_until_killed(server, prefix, acknowledged):
    for i in itertools.count():
        try:
            server.record(f"{prefix}-{i}", report_of(f"{prefix}-{i}"), f"{prefix}-{i - 1}")
        except grpc.RpcError as error:
            return error.code()
        acknowledged.append(f"{prefix}-{i}")


def test_kill_9_loses_no_acknowledged_report_and_leaves_no_half(start, database):
    acknowledged = []
    for life in range(20):
        server, enough = start(database), len(acknowledged) + 2 * WRITERS
        with ThreadPoolExecutor(WRITERS) as pool:
            writers = [pool.submit(write_until_killed, server, f"{life}.{w}", acknowledged) for w in range(WRITERS)]
            try:
                wait_until(lambda enough=enough: len(acknowledged) >= enough)
            finally:
                server.process.kill()
        assert {writer.result() for writer in writers} == {Code.UNAVAILABLE}

    server = start(database)
    stored = [build.commit for build in server.history(branch="main")]
    print(f"{len(acknowledged)} acknowledged, {len(stored)} stored")
    assert set(acknowledged) <= set(stored)
    assert all(server.get(commit).report == report_of(commit) for commit in stored)
    assert {database.count(table) for table in ("builds", "summaries", "symbols", "commits")} == {len(stored)}


@contextlib.contextmanager
def full_disk(server, database):
    if isinstance(database, PostgresDatabase):
        # The last table that a push writes answers as it would on a full disk.
        database.run("""
            CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE disk_full; END $$;
            CREATE TRIGGER no_room BEFORE INSERT ON branch_builds EXECUTE FUNCTION no_room();""")
        yield
        database.run("DROP TRIGGER no_room ON branch_builds")
        return
    room = Path(f"{database.path}-wal").stat().st_size + 20_000
    before = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (room, before[1]))
    yield
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, before)


def test_a_full_disk_is_an_error_and_the_server_recovers(server, database):
    server.record("a", report_of("a"))
    large = report_of("b", symbols=2000)
    with full_disk(server, database):
        with refused(Code.RESOURCE_EXHAUSTED, "no room"):
            server.record("b", large, "a")
        assert server.get("").report == report_of("a")
    assert server.record("b", large, "a").created
    assert server.get("b").report == large


def assert_down(server):
    with refused(Code.UNAVAILABLE):
        server.record("lost", 2)
    with refused(Code.UNAVAILABLE):
        server.call("CheckBuild", target=TARGET, commit="b", report=make_report(1))
    wait_until(lambda: not server.is_healthy())
    assert server.fetch("/healthz")[0] == server.fetch("/")[0] == 503
    assert "whittle_database_up 0" in server.fetch("/metrics")[1]


def test_a_lost_postgresql_is_an_error_and_the_server_recovers(start, postgres):
    server = start(postgres.create_database())
    server.record("a", 1)
    postgres.crash()
    try:
        assert_down(server)
    finally:
        postgres.start()
    assert server.record("b", 2, "a").build.baseline_commit == "a"
    wait_until(server.is_healthy)


def test_a_lost_sqlite_file_is_an_error_and_the_server_recovers(sqlite_server, sqlite):
    sqlite_server.record("a", 1)
    moved = sqlite.path.rename(sqlite.path.with_name("elsewhere"))
    assert_down(sqlite_server)
    moved.rename(sqlite.path)
    assert sqlite_server.record("b", 2, "a").build.baseline_commit == "a"
    wait_until(sqlite_server.is_healthy)

    sqlite.path.unlink()
    with refused(Code.UNAVAILABLE, "put an empty file in its place"):
        sqlite_server.record("c", 3, "b")
    sqlite.path.touch()
    assert sqlite_server.record("c", 3, "b").build.baseline_commit == ""


def test_a_restored_sqlite_backup_is_not_mixed_with_the_old_log(sqlite_server, sqlite):
    backup = sqlite.path.with_name("backup")
    sqlite_server.record("a", 1)
    sqlite.run(f"VACUUM INTO '{backup}'")
    sqlite_server.record("b", 2, "a")
    backup.rename(sqlite.path)
    with refused(Code.UNAVAILABLE, "delete the -wal and -shm files"):
        sqlite_server.history()
    for suffix in ("-shm", "-wal"):
        Path(f"{sqlite.path}{suffix}").unlink()
    assert [build.commit for build in sqlite_server.history()] == ["a"]


def test_a_deleted_sqlite_log_loses_nothing(start, sqlite):
    server = start(sqlite)
    server.record("a", 1)
    Path(f"{sqlite.path}-wal").unlink()
    server.record("b", 2, "a")
    server.kill()
    assert [build.commit for build in start(sqlite).history()] == ["b", "a"]


def test_a_write_gives_up_at_its_deadline(server, database):
    server.record("a", 1)
    with database.locked():
        with refused(Code.DEADLINE_EXCEEDED):
            server.record("b", 2, timeout=0.5)
        wait_until(lambda: server.log.read_text().count("method=RecordReport") == 2)
        assert server.get("").build.commit == "a"
    assert server.record("b", 2).created


def test_two_replicas_give_the_same_answers(start, postgres):
    database = postgres.create_database()
    with ThreadPoolExecutor(8) as pool:
        replicas = list(pool.map(start, [database] * 2))

        def push(i, replica):
            return replica.record(f"c{i}", 1000 + i * i, f"c{i - 1}", commit_time={"seconds": i + 1}).created

        # Every report goes to both at once, and the commits arrive in no order.
        order = random.Random(3).sample(range(40), 40)
        pushes = [[pool.submit(push, i, replica) for replica in replicas] for i in order]
    assert all(one.result() != other.result() for one, other in pushes)
    replicas[0].accept("c7", "Meant")

    def answers(server):
        checked = server.call("CheckBuild", target=TARGET, commit="c7")
        return server.history(), server.call("ListTargets"), server.get("c9"), server.compare("c9"), checked

    assert answers(replicas[0]) == answers(replicas[1])
    assert answers(replicas[1])[-1].verdict == pb.CheckBuildResponse.ACCEPTED
    history = replicas[1].history()
    assert [build.stripped_change.delta_bytes for build in history] == [*range(77, 0, -2), 0]
    token = replicas[0].call("ListBuilds", target=TARGET, page_size=30).next_page_token
    assert list(replicas[1].call("ListBuilds", target=TARGET, page_token=token).builds) == history[30:]


def test_retention_drops_old_symbols_and_keeps_the_totals(start, database):
    first = start(database, "--keep-symbols-days=1")
    first.record_line([100, 200, 300, 400])
    history = first.history()
    first.kill()
    two_days_ago = int((time.time() - 2 * 86400) * 1e6)
    database.run(f"UPDATE symbols SET create_time = {two_days_ago} WHERE build_id <> 3")

    server = start(database, "--keep-symbols-days=1")
    wait_until(lambda: "event=symbols_dropped" in server.log.read_text())
    # c2 is recent, and c3 is the target's newest.
    assert [server.get(f"c{i}").symbols_expired for i in range(4)] == [True, True, False, False]
    assert server.history() == history
    answer = server.compare("c2")
    assert (answer.symbols_expired, answer.diff.stripped.delta_bytes, list(answer.diff.symbols)) == (True, 100, [])
    assert [(change.name, change.delta_bytes) for change in answer.diff.sections] == [(".text", 100)]
    assert server.fetch("/treemap?project=shop&target=//app:main&commit=c0")[0] == 404


@pytest.mark.parametrize("version", [1, 2, 3])
def test_a_database_of_an_earlier_release_opens(start, database, version):
    database.run(make_samples.sample_path(database, version).read_text())
    server = start(database)
    assert [server.get(commit).report for commit in ("c0", "c1")] == make_samples.REPORTS
    assert server.history(branch="main")[0].acceptance.reason == make_samples.REASON
    assert server.record("c2", 1300, "c1").build.stripped_change.delta_bytes == 100


def test_migration_orders_the_ties_of_version_1(start, database):
    database.run(make_samples.sample_path(database, 1).read_text())
    # c1's second also has c2, c3 and c4, which arrived in reverse.
    for number, commit in enumerate((4, 3, 2), start=3):
        database.run(f"""
            INSERT INTO builds SELECT {number}, target_id, 'c{commit}', 'c{commit - 1}', branch, '', commit_time,
                create_time, 1200, 3600, 0, 'c{commit - 1}', 0, 0, '', '', 0 FROM builds WHERE commit_id = 'c1';
            INSERT INTO branch_builds SELECT target_id, branch, commit_time, id FROM builds WHERE id = {number};""")
    server = start(database)
    for branch in ("", "main"):
        assert [build.commit for build in server.history(branch=branch, page_size=2)] == ["c4", "c3", "c2", "c1", "c0"]
    version_1_token = base64.urlsafe_b64encode(b"time\n1700003600000000\n2").decode().rstrip("=")
    assert [build.commit for build in server.call("ListBuilds", target=TARGET, page_token=version_1_token).builds] == [
        "c0"
    ]


def failure_to_start(location):
    command = [*program("SERVE"), "--listen=127.0.0.1:0", f"--database={location}"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.returncode == 1
    return done.stderr


def test_a_database_of_a_later_release_is_refused(server, database):
    server.kill()
    database.run("INSERT INTO schema_versions VALUES (99)")
    assert "schema has version 99" in failure_to_start(database.location)


def test_what_is_not_a_database_is_refused_and_left_alone(tmp_path, postgres):
    notes = tmp_path / "notes.txt"
    notes.write_text("not a database\n" * 100)
    assert "not a database" in failure_to_start(notes)
    assert notes.read_text() == "not a database\n" * 100
    assert "No such file or directory" in failure_to_start(tmp_path / "absent" / "sizes.db")
    assert "postgresql://" in failure_to_start("mysql://127.0.0.1/sizes")
    url = postgres.create_database().location.replace("whittle@", "whittle:secret@")
    for bad in (url + "absent", url + "?nonsense", url.replace("secret", "secret%zz")):
        assert "secret" not in failure_to_start(bad)
