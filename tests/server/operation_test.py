"""Running a server: defaults, TLS and tokens, limits, uploads, signals, metrics and logs."""

import base64
import json
import queue
import re
import signal
import ssl
import subprocess
from pathlib import Path

import grpc
import pytest

from tests.server.api import TARGET, Code, make_certificate, make_report, pb, program, refused, stripped_size
from tests.server.checkout import Checkout
from tests.server.processes import PREFIX, wait_until

BINARY = PREFIX / "bin/openssl"
READ_TOKEN, WRITE_TOKEN = "read-0123456789abcdef", "write-0123456789abcdef"


def failure(*flags, code=1):
    done = subprocess.run([*program("SERVE"), *flags], capture_output=True, text=True, timeout=120)
    assert done.returncode == code, done.stderr
    return done.stderr


@pytest.fixture
def secure(start, sqlite, tmp_path):
    certificate, key = make_certificate(tmp_path, "server")
    # As Windows Notepad saves it.
    (tmp_path / "read").write_text(f"# Dashboards\r\n\r\n {READ_TOKEN} \r\n", encoding="utf-8-sig", newline="")
    (tmp_path / "write").write_text(f"{WRITE_TOKEN}\nanother-0123456789abcdef")
    flags = [f"--tls-cert={certificate}", f"--tls-key={key}"]
    flags += [f"--read-tokens={tmp_path}/read", f"--write-tokens={tmp_path}/write"]
    server = start(sqlite, *flags, credentials=grpc.ssl_channel_credentials(certificate.read_bytes()))
    server.certificate = certificate
    return server


def test_it_needs_no_database_flag_and_keeps_its_data(start, tmp_path):
    server = start(None, env={"HOME": str(tmp_path)})
    assert f"{tmp_path}/.local/share/whittle/sizes.db" in server.banner
    server.record("a", 1)
    server.kill()
    assert start(None, env={"HOME": str(tmp_path)}).get("a").build.stripped_bytes == 1


def test_it_listens_on_loopback_unless_it_is_protected(tmp_path):
    assert "[127.0.0.1:7470]" in subprocess.check_output([*program("SERVE"), "--help"], text=True)
    # Were the address allowed, the database would stop it before it listened.
    nowhere = f"--database={tmp_path}/absent/sizes.db"
    assert "not a loopback address" in failure("--listen=0.0.0.0:0", nowhere)
    assert "not a loopback address" in failure("--listen=127.0.0.1:0", "--dashboard=[::]:0", nowhere)
    assert "cannot open the database" in failure("--listen=0.0.0.0:0", "--insecure", nowhere)


def test_bad_settings_are_explained(sqlite_server, sqlite, tmp_path):
    base = [f"--database={sqlite.location}", "--listen=127.0.0.1:0"]
    assert "it is in use" in failure(base[0], f"--listen={sqlite_server.address}", "--dashboard=127.0.0.1:0")
    assert "it is in use" in failure(*base, f"--dashboard={sqlite_server.dashboard.removeprefix('http://')}")
    assert "not HOST:PORT" in failure(base[0], "--listen=7470")
    assert "--max-upload" in failure(*base, "--max-upload=lots", code=2)
    tokens = tmp_path / "tokens"
    tokens.write_text(f"{READ_TOKEN}\nshort\n")
    assert "tokens:2: a token is 16 or more" in failure(*base, f"--write-tokens={tokens}")
    tokens.write_text("# None yet\n")
    assert "holds no token" in failure(*base, f"--write-tokens={tokens}")
    tokens.write_text(READ_TOKEN)
    assert "--write-tokens" in failure(*base, f"--read-tokens={tokens}", code=2)
    assert "in both" in failure(*base, f"--read-tokens={tokens}", f"--write-tokens={tokens}")
    (certificate, key), (_, other_key) = make_certificate(tmp_path, "a"), make_certificate(tmp_path, "b")
    assert "its own private key" in failure(*base, f"--tls-cert={certificate}", f"--tls-key={other_key}")
    (tmp_path / "cut.crt").write_text(certificate.read_text() + certificate.read_text()[:200])
    assert "followed by its issuers" in failure(*base, f"--tls-cert={tmp_path}/cut.crt", f"--tls-key={key}")
    assert "not a certificate" in failure(*base, f"--tls-cert={key}", f"--tls-key={certificate}")


def test_every_call_needs_the_right_token(secure):
    writes = {"AnalyzeBinary", "RecordReport", "AcceptGrowth"}

    def code_of(method, token):
        request = getattr(pb, f"{method}Request")()
        metadata = [("authorization", f"Bearer {token}")] if token else []
        try:
            getattr(secure.stub, method)(iter([request]) if method == "AnalyzeBinary" else request, metadata=metadata)
        except grpc.RpcError as error:
            return error.code()
        return Code.OK

    allowed = {Code.OK, Code.INVALID_ARGUMENT}
    for method in pb.DESCRIPTOR.services_by_name["SizeService"].methods_by_name:
        assert code_of(method, None) == code_of(method, WRITE_TOKEN[:-1]) == Code.UNAUTHENTICATED
        assert code_of(method, READ_TOKEN) in ({Code.PERMISSION_DENIED} if method in writes else allowed)
        assert code_of(method, WRITE_TOKEN) in allowed
    assert secure.is_healthy()
    assert "0123456789" not in secure.log.read_text()


def test_the_dashboard_needs_tls_and_a_token_too(secure):
    secure.record("a", 1, token=WRITE_TOKEN)
    assert secure.dashboard.startswith("https://")
    tls = ssl.create_default_context(cafile=secure.certificate)
    basic = "Basic " + base64.b64encode(f"anyone:{READ_TOKEN}".encode()).decode()
    for path in ("/", "/metrics", "/history", "/diff", "/treemap"):
        url = f"{path}?project=shop&target=//app:main"
        headers = [{}, {"Authorization": "Bearer wrong"}, {"Authorization": basic}]
        assert [secure.fetch(url, each, tls)[0] for each in headers] == [401, 401, 200]
    assert secure.fetch("/healthz", tls=tls) == (200, "ok\n")


def test_the_client_uses_tls_and_tokens(secure, tmp_path):
    checkout = Checkout(tmp_path / "shop", secure.address).create()
    checkout.commit()
    push = ["push", checkout.write(make_report(1)), "--retries=0"]
    trust = f"--ca-file={secure.certificate}"
    assert "set WHITTLE_TOKEN" in checkout.run(*push, trust, code=1)
    checkout.environment["WHITTLE_TOKEN"] = READ_TOKEN + "\n"
    assert "may only read" in checkout.run(*push, trust, code=1)
    push.append(f"--token-file={tmp_path}/write")
    assert "not available" in checkout.run(*push, code=1)
    assert "not available" in checkout.run(*push, f"--ca-file={make_certificate(tmp_path, 'other')[0]}", code=1)
    assert "Recorded" in checkout.run(*push, trust)


def test_an_open_dashboard_answers_only_as_localhost(sqlite_server):
    hosts = ["localhost:1234", "[::1]", "sizes.example"]
    assert [sqlite_server.fetch("/", {"Host": host})[0] for host in hosts] == [200, 200, 403]


def test_an_upload_gets_the_files_own_sizes(sqlite_server):
    data = BINARY.read_bytes()
    report = sqlite_server.analyze(data, name="tool", size_bytes=len(data))
    assert (report.name, report.unstripped_bytes, report.stripped_bytes) == ("tool", len(data), stripped_size(BINARY))
    assert sum(symbol.file_bytes for symbol in report.symbols) == len(data)
    assert sqlite_server.record("a", report).created


def test_bad_uploads_are_explained_and_name_no_path(sqlite_server, tmp_path):
    data = BINARY.read_bytes()
    subprocess.run([*program("AR"), "rc", "--thin", tmp_path / "thin.a", BINARY], check=True)
    for bad in (b"", b"some text\n", data[:5000], (tmp_path / "thin.a").read_bytes()):
        with refused(Code.INVALID_ARGUMENT, "the upload"):
            sqlite_server.analyze(bad, name=str(BINARY))
    with refused(Code.INVALID_ARGUMENT, "size_bytes"):
        sqlite_server.analyze(data, size_bytes=len(data) + 1)


@pytest.mark.parametrize(
    ("flag", "text"),
    [
        ("--analysis-seconds=0.001", "0.001 seconds"),
        ("--analysis-memory=1MiB", "memory"),
        ("--max-upload=50KB", "over"),
        ("--max-message=31KB", "the upload's report"),
    ],
)
def test_an_upload_is_limited(start, sqlite, flag, text):
    server = start(sqlite, flag)
    with refused(Code.RESOURCE_EXHAUSTED, text):
        server.analyze(BINARY.read_bytes())
    assert all(path.read_text() == "" for path in Path(f"/proc/{server.process.pid}/task").glob("*/children"))
    assert server.record("a", 1).created


def test_what_is_too_large_is_refused_at_once(start, sqlite):
    server = start(sqlite, "--max-message=10KB")
    with refused(Code.RESOURCE_EXHAUSTED, "larger than max"):
        server.record("a", make_report(1, {"x" * 20_000: 1}))
    pieces = queue.Queue()
    pieces.put(pb.AnalyzeBinaryRequest(size_bytes=1 << 40))
    with refused(Code.RESOURCE_EXHAUSTED, "512.0 MiB"):
        server.stub.AnalyzeBinary(iter(pieces.get, None), timeout=120)
    pieces.put(None)


def test_sigterm_finishes_the_calls_under_way(start, sqlite, tmp_path):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    server, data, pieces = start(sqlite, env={"TMPDIR": str(scratch)}), BINARY.read_bytes(), queue.Queue()
    pieces.put(pb.AnalyzeBinaryRequest(chunk=data[:1000]))
    upload = server.stub.AnalyzeBinary.future(iter(pieces.get, None))
    descriptors = Path(f"/proc/{server.process.pid}/fd")
    wait_until(lambda: any(link.resolve().parent == scratch for link in descriptors.iterdir()))

    def is_refusing():
        try:
            server.call("ListTargets")
        except grpc.RpcError:
            return True
        return False

    server.process.send_signal(signal.SIGTERM)
    wait_until(is_refusing)
    pieces.put(pb.AnalyzeBinaryRequest(chunk=data[1000:]))
    pieces.put(None)
    assert upload.result().report.unstripped_bytes == len(data)
    assert server.process.wait() == 0
    assert list(scratch.iterdir()) == []


def test_each_request_has_one_log_line_and_is_counted(sqlite_server):
    sqlite_server.record_line([1, 2])
    with refused(Code.INVALID_ARGUMENT):
        sqlite_server.get("a", target=pb.Target(project="shop", name='x"\ntime=forged'))
    assert sqlite_server.fetch("/absent")[0] == 404
    lines = sqlite_server.log.read_text().splitlines()
    pattern = r'time=\S+Z method=(\S+) code=(\w+) ms=[\d.]+ peer=\S+( (target|error)="([^"\\]|\\.)*")*'
    assert [re.fullmatch(pattern, line).group(1, 2) for line in lines] == [
        ("RecordReport", "OK"),
        ("RecordReport", "OK"),
        ("GetReport", "INVALID_ARGUMENT"),
        ("other", "NOT_FOUND"),
    ]
    metrics = sqlite_server.fetch("/metrics")[1].splitlines()
    assert 'whittle_requests_total{method="RecordReport",code="OK"} 2' in metrics
    assert 'whittle_requests_total{method="GetReport",code="INVALID_ARGUMENT"} 1' in metrics
    assert 'whittle_request_seconds_bucket{method="RecordReport",le="+Inf"} 2' in metrics
    assert "whittle_database_up 1" in metrics


def test_health_can_be_watched(sqlite_server, sqlite):
    watch = sqlite_server.channel.unary_stream("/grpc.health.v1.Health/Watch")
    serving, not_serving, unknown = b"\x08\x01", b"\x08\x02", b"\x08\x03"
    assert next(watch(b"\x0a\x05other", timeout=120)) == unknown
    with refused(Code.NOT_FOUND):
        sqlite_server.send("/grpc.health.v1.Health/Check", b"\x0a\x05other")
    news = watch(b"", timeout=120)
    assert next(news) == serving
    moved = sqlite.path.rename(sqlite.path.with_name("elsewhere"))
    assert next(news) == not_serving
    moved.rename(sqlite.path)
    assert next(news) == serving


def test_grpcurl_works_by_reflection(sqlite_server):
    def grpcurl(*words, data="{}"):
        command = [PREFIX / "bin/grpcurl", "-plaintext", "-d", data, sqlite_server.address, *words]
        return subprocess.run(command, check=True, capture_output=True, text=True, env={}).stdout

    sqlite_server.record_line([100, 150])
    assert "whittle.v1.SizeService" in grpcurl("list")
    request = json.dumps({"head": {"target": {"project": TARGET.project, "name": TARGET.name}}})
    answer = json.loads(grpcurl("whittle.v1.SizeService/CompareReports", data=request))
    assert answer["diff"]["stripped"]["delta_bytes"] == "50"
    assert "SERVING" in grpcurl("grpc.health.v1.Health/Check", data='{"service": "whittle.v1.SizeService"}')
