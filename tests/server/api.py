"""A client that Python's grpcio generates from the .proto files, and requests to send with it."""

import contextlib
import os
import subprocess
import tempfile
import urllib.error
import urllib.request
from pathlib import Path

import grpc
import pytest

from tests.server.processes import PATIENCE_SECONDS, PREFIX, ServerProcess

report_pb = grpc.protos("proto/report.proto")
pb, services = grpc.protos_and_services("proto/size_service.proto")
Code = grpc.StatusCode

TARGET = pb.Target(project="shop", name="//app:main", platform="elf-x86_64")
CHANNEL_OPTIONS = [("grpc.max_receive_message_length", -1), ("grpc.enable_http_proxy", 0)]


def make_report(stripped, symbols=None, **fields):
    """The symbols are a dict of sizes; by default one symbol fills the stripped file."""
    symbols = {"main": stripped} if symbols is None else symbols
    defaults = {"format_version": 1, "name": TARGET.name, "platform": TARGET.platform, "compiler": "clang 21"}
    return report_pb.Report(
        stripped_bytes=stripped,
        unstripped_bytes=3 * stripped,
        sections=[{"name": ".text", "file_bytes": stripped, "memory_bytes": stripped}],
        symbols=[{"name": n, "section": ".text", "file_bytes": b, "memory_bytes": b} for n, b in symbols.items()],
        **(defaults | fields),
    )


@contextlib.contextmanager
def refused(code, text=""):
    with pytest.raises(grpc.RpcError) as caught:
        yield
    assert caught.value.code() == code, caught.value.details()
    assert text in caught.value.details()


class Server(ServerProcess):
    """A running server, and a connection to it."""

    def __init__(self, command, log, credentials=None, **kwargs):
        super().__init__(command, log, **kwargs)
        self.channel = (
            grpc.secure_channel(self.address, credentials, CHANNEL_OPTIONS)
            if credentials
            else grpc.insecure_channel(self.address, CHANNEL_OPTIONS)
        )
        self.stub = services.SizeServiceStub(self.channel)

    def call(self, method, token=None, timeout=PATIENCE_SECONDS, **fields):
        metadata = [("authorization", f"Bearer {token}")] if token else []
        request = getattr(pb, f"{method}Request")(**fields)
        return getattr(self.stub, method)(request, timeout=timeout, metadata=metadata)

    def record(self, commit, report, parent="", branch="main", target=TARGET, **fields):
        """`report` may be just a stripped size."""
        report = make_report(report) if isinstance(report, int) else report
        return self.call(
            "RecordReport", target=target, commit=commit, parent=parent, branch=branch, report=report, **fields
        )

    def record_line(self, sizes, **fields):
        """Records commits c0, c1... an hour apart, each the parent of the next."""
        for i, size in enumerate(sizes):
            time = {"seconds": 1_700_000_000 + 3600 * i}
            self.record(f"c{i}", size, f"c{i - 1}" if i else "", commit_time=time, **fields)

    def get(self, commit, view="FULL", target=TARGET):
        return self.call("GetReport", key={"target": target, "commit": commit}, view=view)

    def compare(self, commit, target=TARGET, **fields):
        return self.call("CompareReports", head={"target": target, "commit": commit}, **fields)

    def accept(self, commit, reason, target=TARGET, **fields):
        return self.call("AcceptGrowth", key={"target": target, "commit": commit}, reason=reason, **fields)

    def history(self, target=TARGET, **fields):
        builds, token = [], ""
        while True:
            page = self.call("ListBuilds", target=target, page_token=token, **fields)
            builds += page.builds
            if not (token := page.next_page_token):
                return builds

    def send(self, path, *messages, token=None, **options):
        """Sends bytes as they are, and returns the first answer's."""
        metadata = [("authorization", f"Bearer {token}")] if token else []
        call = self.channel.stream_stream(path)
        return next(call(iter(messages), timeout=PATIENCE_SECONDS, metadata=metadata, **options))

    def analyze(self, data, **first):
        pieces = [pb.AnalyzeBinaryRequest(**first)]
        pieces += [pb.AnalyzeBinaryRequest(chunk=data[i : i + 30_000]) for i in range(0, len(data), 30_000)]
        return self.stub.AnalyzeBinary(iter(pieces), timeout=PATIENCE_SECONDS).report

    def is_healthy(self):
        serving = b"\x08\x01"
        return self.channel.unary_unary("/grpc.health.v1.Health/Check")(b"", timeout=PATIENCE_SECONDS) == serving

    def fetch(self, path, headers=None, tls=None):
        """Returns an HTTP status and a body."""
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=tls))
        try:
            response = opener.open(urllib.request.Request(self.dashboard + path, headers=headers or {}))
        except urllib.error.HTTPError as error:
            response = error
        with response:
            return response.status, response.read().decode()

    def kill(self):
        super().kill()
        self.channel.close()


def program(variable):
    """The words of a command that the BUILD file names, with its path made absolute."""
    path, *words = os.environ[variable].split()
    return [os.path.abspath(path), *words]


def make_certificate(folder, name, issuer=None):
    """Returns the paths of a certificate for 127.0.0.1, which may issue others, and of its key."""
    certificate, key = folder / f"{name}.crt", folder / f"{name}.key"
    request = f"req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -subj /CN={name} -addext"
    words = [*request.split(), "subjectAltName=IP:127.0.0.1", "-out", certificate, "-keyout", key]
    words += ["-CA", issuer[0], "-CAkey", issuer[1]] if issuer else []
    subprocess.run([PREFIX / "bin/openssl", *words], check=True, capture_output=True)
    return certificate, key


def stripped_size(binary):
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([*program("STRIP"), binary, "-o", f"{folder}/stripped"], check=True)
        return Path(folder, "stripped").stat().st_size
