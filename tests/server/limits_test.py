"""What large requests and slow clients can take from a server."""

import contextlib
import os
import signal
import socket
import ssl
import urllib.parse
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

from tests.server.api import TARGET, Code, make_certificate, make_report, pb, refused
from tests.server.processes import PATIENCE_SECONDS

MIB = 1 << 20
READ_TOKEN, WRITE_TOKEN = "read-0123456789abcdef", "write-0123456789abcdef"
SERVICE = "/whittle.v1.SizeService/"
OPEN_CALLS = [
    "/grpc.health.v1.Health/Check",
    "/grpc.health.v1.Health/Watch",
    "/grpc.reflection.v1.ServerReflection/ServerReflectionInfo",
    "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo",
]


def field(number, payload):
    """A length-delimited field, for a number below 16."""
    length, size = b"", len(payload)
    while size > 127:
        length, size = length + bytes([size & 127 | 128]), size >> 7
    return bytes([number << 3 | 2]) + length + bytes([size]) + payload


EMPTY_SYMBOL, UNKNOWN_FIELD = field(13, b""), b"\x78\x00"


def push_of(report_fields, commit="a"):
    request = pb.RecordReportRequest(target=TARGET, commit=commit, report=make_report(1))
    return request.SerializeToString() + field(8, report_fields)


def test_a_request_without_the_right_token_is_not_read(start, sqlite, tmp_path):
    (tmp_path / "read").write_text(READ_TOKEN)
    (tmp_path / "write").write_text(WRITE_TOKEN)
    server = start(sqlite, f"--read-tokens={tmp_path}/read", f"--write-tokens={tmp_path}/write")
    before = server.peak_bytes()
    for method in pb.DESCRIPTOR.services_by_name["SizeService"].methods_by_name:
        for request in (push_of(EMPTY_SYMBOL * 4_000_000), b"\xff not a message"):
            with refused(Code.UNAUTHENTICATED):
                server.send(SERVICE + method, request)
    with refused(Code.PERMISSION_DENIED):
        server.send(SERVICE + "RecordReport", push_of(EMPTY_SYMBOL * 4_000_000), token=READ_TOKEN)
    assert server.peak_bytes() - before < 48 * MIB
    with refused(Code.INVALID_ARGUMENT, "not a valid whittle.v1.RecordReportRequest"):
        server.send(SERVICE + "RecordReport", b"\xff not a message", token=WRITE_TOKEN)


@pytest.mark.parametrize("path", OPEN_CALLS)
def test_calls_that_need_no_token_take_only_small_requests(sqlite_server, path):
    before = sqlite_server.peak_bytes()
    for compression in (grpc.Compression.NoCompression, grpc.Compression.Gzip):
        with refused(Code.RESOURCE_EXHAUSTED, "4 KiB"):
            sqlite_server.send(path, UNKNOWN_FIELD * 4_000_000, compression=compression)
        assert sqlite_server.send(path, field(7, b"*" * 1000), compression=compression)
    assert sqlite_server.peak_bytes() - before < 48 * MIB


@pytest.mark.parametrize("compression", [grpc.Compression.Gzip, grpc.Compression.Deflate])
def test_a_compressed_request_is_limited_by_its_plain_size(start, sqlite, compression):
    server = start(sqlite, "--max-message=1MiB")
    report = make_report(1, {f"symbol{i}": 1 for i in range(10_000)})
    request = pb.RecordReportRequest(target=TARGET, commit="a", report=report)
    assert server.stub.RecordReport(request, compression=compression).created
    assert server.get("a").report == report

    before = server.peak_bytes()
    for method in ("RecordReport", "AnalyzeBinary"):
        with refused(Code.RESOURCE_EXHAUSTED, "limit of 1.0 MiB; start the server with a larger --max-message"):
            server.send(SERVICE + method, field(3, bytes(100 * MIB)), compression=compression)
    assert server.peak_bytes() - before < 32 * MIB


def test_entries_of_every_sort_are_limited(start, sqlite):
    server = start(sqlite, "--max-message=8MiB")
    before, many = server.peak_bytes(), 2_000_000
    for method, request in [
        ("RecordReport", push_of(EMPTY_SYMBOL * many)),
        ("RecordReport", push_of(field(13, field(7, b"") * many))),
        ("RecordReport", push_of(field(13, UNKNOWN_FIELD * many))),
        ("RecordReport", push_of(b"\x68\x00" * many)),  # The symbols' number, with another wire type.
        ("CheckBuild", field(3, EMPTY_SYMBOL * many)),
        ("CheckBuild", field(4, b"") * many),
        ("ListTargets", UNKNOWN_FIELD * many),
        ("AnalyzeBinary", UNKNOWN_FIELD * many),
    ]:
        with refused(Code.RESOURCE_EXHAUSTED, "131,072 symbols and other entries"):
            server.send(SERVICE + method, request)
    assert server.peak_bytes() - before < 48 * MIB


def test_reports_at_the_limit_take_turns(start, sqlite):
    server = start(sqlite, "--max-message=8MiB")
    symbol = field(13, field(1, b"n" * 16) + field(2, b"s" * 16) + field(5, b"f" * 16) + field(6, b"p"))
    before = server.peak_bytes()

    def push(commit):
        request = push_of(symbol * 131_000, str(commit))
        server.send(SERVICE + "RecordReport", request, compression=grpc.Compression.Gzip)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(push, range(8)))
    assert len(server.history()) == 8
    assert server.peak_bytes() - before < 16 * 8 * MIB


class SlowClients(contextlib.ExitStack):
    """Connections to a dashboard that stall at some point."""

    def __init__(self, server, tls):
        super().__init__()
        self._port, self._tls = urllib.parse.urlsplit(server.dashboard).port, tls

    def add(self, sent, handshake=True):
        client = self.enter_context(socket.socket())
        client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_MAXSEG, 536)  # The server's buffer is sized by it.
        client.settimeout(PATIENCE_SECONDS)
        client.connect(("127.0.0.1", self._port))
        if self._tls and handshake:
            client = self.enter_context(self._tls.wrap_socket(client, server_hostname="127.0.0.1"))
        client.sendall(sent)
        return client


def is_open(client):
    """Whether the server's end is still there. The state is the first byte of TCP_INFO."""
    established = 1
    return client.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, 1)[0] == established


@pytest.fixture(params=["http", "https"])
def dashboard(request, start, sqlite, tmp_path):
    """A server, and the TLS context for its dashboard."""
    if request.param == "http":
        return start(sqlite), None
    certificate, key = make_certificate(tmp_path, "server")
    credentials = grpc.ssl_channel_credentials(certificate.read_bytes())
    server = start(sqlite, f"--tls-cert={certificate}", f"--tls-key={key}", credentials=credentials)
    return server, ssl.create_default_context(cafile=certificate)


UNFINISHED = b"GET / HTTP/1.1\r\nHost: localhost\r\nX-Slow: "


@pytest.mark.parametrize("stall", ["silence", "handshake", "headers", "body", "idle", "reading"])
def test_health_does_not_wait_for_slow_clients(dashboard, stall):
    server, tls = dashboard
    if stall == "reading":
        server.record("a", make_report(1, {f"{i:03}" * 300: 1 for i in range(300)}))
    sent = {
        "silence": b"",
        "handshake": b"\x16\x03\x01\x02\x00",
        "headers": UNFINISHED,
        "body": b"POST / HTTP/1.1\r\nHost: localhost\r\nContent-Length: 1\r\n\r\n",
        "idle": b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n",
        "reading": b"GET /treemap?project=shop&target=//app:main HTTP/1.1\r\nHost: localhost\r\n\r\n",
    }[stall]
    with SlowClients(server, tls) as clients:
        for _ in range(100):
            clients.add(sent, handshake=stall not in ("silence", "handshake"))
        assert server.fetch("/healthz", tls=tls) == (200, "ok\n")
        # A server that made it wait would have had to drop most of them first.
        assert len(os.listdir(f"/proc/{server.process.pid}/fd")) > 75


def test_the_oldest_slow_clients_make_room_and_none_delays_a_stop(sqlite_server):
    with SlowClients(sqlite_server, None) as clients:
        slow = [clients.add(UNFINISHED) for _ in range(400)]
        assert sqlite_server.fetch("/healthz") == (200, "ok\n")
        assert not is_open(slow[0]) and is_open(slow[-1])
        sqlite_server.process.send_signal(signal.SIGTERM)
        assert sqlite_server.process.wait() == 0
