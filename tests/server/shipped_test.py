"""The shipped size, which adds the models to the stripped binary, in the store and in checks."""

import pytest

from tests.server import make_samples
from tests.server.api import make_report, report_pb


def with_model(stripped, weights):
    symbols = [{"name": "fc.weight", "section": "weights", "dtype": "float32", "file_bytes": weights}]
    model = report_pb.Report(subject="SUBJECT_MODEL", stripped_bytes=weights, symbols=symbols)
    return make_report(stripped, model_files=[{"name": "net.ptl", "file_bytes": weights, "report": model}])


def test_builds_have_the_shipped_size_and_its_growth(server):
    server.record_line([with_model(1000, 5000), with_model(1100, 5000), with_model(1100, 9000)])
    assert [(b.shipped_bytes, b.shipped_change.delta_bytes) for b in server.history()][:2] == [
        (10100, 4000),
        (6100, 100),
    ]
    assert [b.commit for b in server.history(order="LARGEST_GROWTH_FIRST")] == ["c1"]
    assert [b.commit for b in server.history(order="LARGEST_SHIPPED_GROWTH_FIRST")] == ["c2", "c1"]
    assert server.get("c2").report == with_model(1100, 9000)
    assert [(change.name, change.delta_bytes) for change in server.compare("c2").diff.tensors] == [("fc.weight", 4000)]
    assert "Shipped bytes by commit" in server.fetch("/history?project=shop&target=//app:main")[1]


@pytest.mark.parametrize("version", [1, 2])
def test_migration_gives_older_builds_a_shipped_size(start, database, version):
    database.run(make_samples.sample_path(database, version).read_text())
    server = start(database)
    assert [(b.shipped_bytes, b.shipped_change.delta_bytes) for b in server.history()][0] == (1200, 200)
    assert server.record("c2", with_model(1200, 50), "c1").build.shipped_change.delta_bytes == 50


def test_check_gates_what_ships(checkout):
    checkout.commit()
    checkout.run("push", checkout.write(with_model(1000, 5000)))
    checkout.commit()
    file = checkout.write(with_model(1000, 9000))
    passed = checkout.run("check", file)
    assert passed.startswith("PASSED") and "Warning: The models grew by 4,000 bytes (net.ptl +4,000)" in passed
    assert "Warning" not in checkout.run("check", file, "--max-shipped=10KB")
    assert "the largest model is net.ptl" in checkout.run("check", file, "--max-shipped=9999", code=1)
    failed = checkout.run("check", file, "--max-shipped-growth=1%", code=1)
    assert "The shipped size grew by 4,000 bytes" in failed and "fc.weight" in failed

    checkout.run("push", file)
    checkout.run("accept", "--target=//app:main", "--reason=A better model")
    assert checkout.run("check", file, "--max-shipped-growth=1%").startswith("ACCEPTED")
    checkout.run("check", checkout.write(with_model(1000, 9001)), "--max-shipped-growth=1%", code=1)
