import pytest

from tests.models.support import program, run


@pytest.fixture(scope="session")
def unpacked(tmp_path_factory):
    """The archive's folder, moved to a path with a space in it."""
    parent = tmp_path_factory.mktemp("archive")
    run("tar", "xzf", program("ARCHIVE"), "-C", parent)
    return (parent / "whittle-linux-x86_64").rename(parent / "some where")


@pytest.fixture(scope="session")
def whittle(unpacked):
    """Runs the archive's command with an empty environment."""
    return lambda *words, code=0: run("env", "-i", unpacked / "bin/whittle", *words, code=code)
