import pytest

from tests.server.api import Server, program
from tests.server.checkout import Checkout
from tests.server.processes import SqliteDatabase, running_postgres


@pytest.fixture(scope="session")
def postgres():
    with running_postgres() as cluster:
        yield cluster


@pytest.fixture
def sqlite(tmp_path):
    return SqliteDatabase(tmp_path / "sizes.db")


@pytest.fixture(params=["sqlite", "postgres"])
def database(request):
    source = request.getfixturevalue(request.param)
    return source.create_database() if request.param == "postgres" else source


@pytest.fixture
def start(tmp_path):
    """Starts servers, which are killed after the test."""
    servers = []

    def start_server(database, *flags, **kwargs):
        command = [*program("SERVE"), *([f"--database={database.location}"] if database else []), *flags]
        servers.append(Server(command, tmp_path / f"server{len(servers)}.log", **kwargs))
        return servers[-1]

    yield start_server
    for server in servers:
        if server.process.returncode is None:
            server.kill()


@pytest.fixture
def server(start, database):
    """A server on each kind of database in turn."""
    return start(database)


@pytest.fixture
def sqlite_server(start, sqlite):
    """For what does not depend on the kind of database."""
    return start(sqlite)


@pytest.fixture
def checkout(tmp_path, sqlite_server):
    return Checkout(tmp_path / "shop", sqlite_server.address).create()
