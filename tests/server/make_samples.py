"""Writes testdata/ENGINE_vN.sql: what this release stores, which every later one must open.

Run it once for each new schema version: bazel run //tests/server:make_samples
"""

import os
import re
import sqlite3
import subprocess
import tempfile
from pathlib import Path

from tests.server.api import Server, make_report, program
from tests.server.processes import PREFIX, PostgresDatabase, SqliteDatabase, running_postgres

REPORTS = [make_report(1000), make_report(1200, {"main": 1000, "conv": 200})]
REASON = "Needs conv2d"


def sample_path(database, version):
    engine = "postgres" if isinstance(database, PostgresDatabase) else "sqlite"
    return Path(f"tests/server/testdata/{engine}_v{version}.sql")


def dump(database):
    if isinstance(database, SqliteDatabase):
        return "\n".join(sqlite3.connect(database.path).iterdump()) + "\n"
    command = [PREFIX / "bin/pg_dump", "--inserts", "--no-owner", database.location]
    script = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    return re.sub(r"(?m)^(--.*|\\.*|)\n", "", script)


def main():
    with tempfile.TemporaryDirectory() as folder, running_postgres() as postgres:
        for database in (SqliteDatabase(Path(folder, "sizes.db")), postgres.create_database()):
            server = Server([*program("SERVE"), f"--database={database.location}"], Path(folder, "log"))
            server.record_line(REPORTS)
            server.accept("c1", REASON)
            server.kill()
            path = os.environ["BUILD_WORKSPACE_DIRECTORY"] / sample_path(database, database.count("schema_versions"))
            if not path.exists():
                path.write_text(dump(database))


if __name__ == "__main__":
    main()
