"""Chains of certificates, and where the authorities come from."""

import contextlib
import os
import shutil
import ssl
import subprocess
from types import SimpleNamespace

import grpc
import pytest

from tests.server.api import Server, make_certificate, make_report, program
from tests.server.checkout import Checkout
from tests.server.processes import PREFIX


@pytest.fixture
def chain(tmp_path):
    """A certificate two authorities below its root, and a folder like /etc/ssl/certs with that root."""
    root = make_certificate(tmp_path, "root")
    upper = make_certificate(tmp_path, "upper", root)
    lower = make_certificate(tmp_path, "lower", upper)
    leaf = make_certificate(tmp_path, "leaf", lower)
    (tmp_path / "chain.pem").write_text("".join(each[0].read_text() for each in (leaf, lower, upper)))
    (folder := tmp_path / "certs").mkdir()
    shutil.copy(root[0], folder / "ca-certificates.crt")
    subprocess.run([PREFIX / "bin/openssl", "rehash", folder], check=True)
    return SimpleNamespace(root=root[0], folder=folder, file=tmp_path / "chain.pem", key=leaf[1])


@pytest.fixture
def tls_server(start, sqlite, chain):
    credentials = grpc.ssl_channel_credentials(chain.root.read_bytes())
    return start(sqlite, f"--tls-cert={chain.file}", f"--tls-key={chain.key}", credentials=credentials)


def trusting(source, chain):
    """The words before a command, and the variables, that make it trust the chain's root."""
    if source == "SSL_CERT_FILE":
        return [], {source: str(chain.root)}
    if source == "SSL_CERT_DIR":
        return [], {source: f"{chain.folder}/absent:{chain.folder}"}
    # Only this command sees the folder there.
    script = 'mount --bind "$0" /etc/ssl/certs && exec "$@"'
    words = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, str(chain.folder)]
    if subprocess.run([*words, "true"]).returncode != 0:
        pytest.skip("a private mount namespace is not allowed here")
    return words, {}


SOURCES = ["SSL_CERT_FILE", "SSL_CERT_DIR", "system"]


def test_both_ports_send_the_whole_chain(tls_server, chain):
    assert tls_server.record("a", 1).created
    assert tls_server.fetch("/healthz", tls=ssl.create_default_context(cafile=chain.root)) == (200, "ok\n")


@pytest.mark.parametrize("source", SOURCES)
def test_the_client_finds_the_authorities(tls_server, chain, tmp_path, source):
    checkout = Checkout(tmp_path / "shop", tls_server.address).create()
    checkout.commit()
    push = ["push", checkout.write(make_report(1)), "--tls", "--retries=0"]
    assert "not available" in checkout.run(*push, code=1)
    words, variables = trusting(source, chain)
    command = [*words, *program("REPORT"), *push]
    subprocess.run(command, cwd=checkout.folder, env=checkout.environment | variables, check=True)
    checkout.environment["SSL_CERT_FILE"] = str(tmp_path / "absent.pem")
    assert "SSL_CERT_FILE: " in checkout.run(*push, code=1)


@pytest.mark.parametrize("source", SOURCES)
def test_postgresql_is_verified_by_the_same_authorities(postgres, chain, tmp_path, source):
    postgres.use_tls(chain.file, chain.key)
    command = [*program("SERVE"), f"--database={postgres.create_database().location}?sslrootcert=system"]
    environment = {"PATH": os.environ["PATH"]}
    with pytest.raises(AssertionError, match="certificate verify failed"):
        Server(command, tmp_path / "untrusting.log", env=environment).kill()
    words, variables = trusting(source, chain)
    with contextlib.ExitStack() as stack:
        server = Server([*words, *command], tmp_path / "log", env=environment | variables)
        stack.callback(server.kill)
        assert server.record("a", 1).created
