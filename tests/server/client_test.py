"""`whittle report`, run in real git checkouts."""

import os

import pytest

from tests.server.api import make_report
from tests.server.checkout import Checkout

MAIN = "--target=//app:main"


def push(checkout, report, *flags):
    return checkout.json("push", checkout.write(make_report(report) if isinstance(report, int) else report), *flags)


def test_push_reads_the_commit_from_git(checkout, sqlite_server):
    first = checkout.commit()
    assert "1,000 bytes stripped, no baseline" in checkout.run("push", checkout.write(make_report(1000)))
    checkout.git("switch", "-c", "feature/ü")
    unbuilt, head = checkout.commit(), checkout.commit("Add\tconv2d " + "é" * 600 + "\n\nBody")
    assert f"+100 (+10.0%) since {first[:10]}" in checkout.run("push", checkout.write(make_report(1100)))
    assert checkout.run("push", "report.json").startswith("Already recorded")
    build = sqlite_server.get(head).build
    assert (build.parent, build.baseline_commit, build.branch) == (unbuilt, first, "feature/ü")
    assert (build.subject, build.commit_time.seconds) == ("Add conv2d " + "é" * 506, 1_700_000_180)

    checkout.git("add", "report.json")
    output = checkout.run("push", checkout.write(make_report(1200)), code=1)
    assert "the checkout has changes" in output and "already recorded" in output


def test_push_works_in_the_shallow_detached_clone_that_ci_makes(checkout, sqlite_server, tmp_path):
    first = checkout.commit()
    push(checkout, 1000)
    checkout.commit()
    checkout.git("clone", "--depth=1", checkout.folder.as_uri(), "../job-17")
    clone = Checkout(tmp_path / "job-17", sqlite_server.address)
    clone.git("switch", "--detach")
    clone.environment["GITHUB_REF_NAME"] = "release"
    build = push(clone, 1001)["build"]
    assert (build["target"]["project"], build["branch"], build["baselineCommit"]) == ("shop", "release", first)


def test_push_works_without_git(sqlite_server, tmp_path):
    folder = Checkout(tmp_path, sqlite_server.address)
    folder.environment["PATH"] = str(tmp_path)
    file = folder.write(make_report(5))
    assert "give --project" in folder.run("push", file, code=1)
    assert "give --commit" in folder.run("push", file, "--project=p", code=1)
    push(folder, 5, "--project=p", "--commit=41")
    assert push(folder, 7, "--project=p", "--commit=42", "--parent=41")["build"]["baselineCommit"] == "41"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_report_may_be_saved_as_windows_does(checkout, sqlite_server, encoding):
    checkout.commit()
    checkout.run("push", checkout.write(make_report(9), encoding=encoding))
    assert sqlite_server.get("").report == make_report(9)


def test_a_report_may_come_through_a_pipe(checkout, sqlite_server):
    checkout.commit()
    os.mkfifo(checkout.folder / "pipe")
    client = checkout.start("push", "pipe")
    checkout.write(make_report(9), "pipe")
    assert client.communicate()[0].startswith("Recorded")


def test_bad_input_is_explained(checkout):
    checkout.commit()
    (checkout.folder / "cut.json").write_text('{"formatVersion": 1, "na')
    (checkout.folder / "notes.txt").write_text("hello\n")
    for file in ("cut.json", "notes.txt", "absent"):
        assert file in checkout.run("push", file, code=1)
    assert "lots" in checkout.run("check", MAIN, "--max-growth=lots", code=1)
    assert "nothing is recorded for the project 'shop'" in checkout.run("history", MAIN, code=1)
    for usage in (["push"], ["history"], ["history", MAIN, "--format=xml"], ["accept", MAIN], []):
        checkout.run(*usage, code=2)


def test_compare_and_history_in_each_format(checkout):
    for subject, symbols in [("Start", {"f": 1000}), ("Add | *g*", {"f": 1000, "g": 500}), ("Trim", {"f": 1400})]:
        head = checkout.commit(subject)
        push(checkout, make_report(sum(symbols.values()), symbols))
    assert checkout.json("compare", MAIN)["diff"]["stripped"]["deltaBytes"] == "-100"
    assert checkout.json("compare", MAIN, "--base=HEAD~2")["diff"]["stripped"]["deltaBytes"] == "400"
    assert "+50.0%" in checkout.run("compare", MAIN, "--commit=HEAD^")
    assert "| `g` | -500 |" in checkout.run("compare", MAIN, "--format=markdown")
    push(checkout, 2000, "--target=full")
    assert checkout.json("compare", MAIN, "--base-target=full")["diff"]["stripped"]["deltaBytes"] == "-600"

    assert [b["subject"] for b in checkout.json("history", MAIN, "--limit=0")["builds"]] == [
        "Trim",
        "Add | *g*",
        "Start",
    ]
    text = checkout.run("history", MAIN, "--limit=1")
    assert f"1,400  -100 (-6.7%)  {head[:10]} Trim" in text and "Start" not in text and "There are more" in text
    markdown = checkout.run("history", MAIN, "--regressions", "--format=markdown")
    assert "Add \\| *g*` |" in markdown and "Trim" not in markdown


def test_check_exits_with_its_verdict(checkout):
    checkout.commit()
    file = checkout.write(make_report(1000, operators=[{"name": "aten::add"}]))
    assert checkout.run("check", file, code=1).startswith("NO BASELINE")
    assert checkout.run("check", file, "--allow-no-baseline").startswith("NO BASELINE")
    assert checkout.run("check", file, "--allow-no-baseline", "--max-stripped=999", code=1).startswith("FAILED")
    checkout.run("push", file)

    checkout.commit()
    checkout.write(make_report(1500, operators=[{"name": "aten::add"}, {"name": "aten::mm", "exclusive_bytes": 480}]))
    assert checkout.run("check", file, "--max-growth=50%", "--baseline-branch=main").startswith("PASSED")
    assert "aten::mm +480" in "".join(checkout.run("check", file, "--max-growth=0.4KiB", code=1).splitlines()[:3])
    checkout.run("push", file)
    assert checkout.json("check", MAIN, code=1)["verdict"] == "FAILED"
    checkout.run("accept", MAIN, "--reason=Search needs mm")
    output = checkout.run("check", MAIN)
    assert output.startswith("ACCEPTED") and "Accepted by Release Bot: Search needs mm" in output


def test_the_client_retries_until_the_server_is_back(start, sqlite, checkout, sqlite_server):
    head = checkout.commit()
    file = checkout.write(make_report(1))
    moved = sqlite.path.rename(sqlite.path.with_name("elsewhere"))
    output = checkout.run("push", file, "--retries=1", code=1)
    assert output.count("retry") == 1 and f"the size service at {sqlite_server.address} is not available" in output

    client = checkout.start("push", file, "--retries=20")
    assert "retry 1 of 20" in client.stderr.readline()
    sqlite_server.kill()
    moved.rename(sqlite.path)
    server = start(sqlite, "--dashboard=127.0.0.1:0", listen=sqlite_server.address)
    assert client.communicate()[0].startswith("Recorded")
    assert server.get("").build.commit == head
