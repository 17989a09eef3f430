"""`whittle report` in the checkouts that CI makes."""

import pytest

from tests.server.api import make_report
from tests.server.checkout import Checkout

MAIN = "--target=//app:main"


def push(checkout, size):
    return checkout.json("push", checkout.write(make_report(size)))["build"]


def check(checkout, size, code):
    return checkout.run("check", checkout.write(make_report(size)), "--baseline-branch=main", code=code)


def trial_merge(origin, depth, marked_by="variables"):
    """Checks out feature's merge into main, as GitHub does for a pull_request event."""
    head, base = origin.git("rev-parse", "feature"), origin.git("rev-parse", "main")
    subject = f"Merge {head} into {base}" if marked_by == "subject" else "Merge"
    merge = origin.git("commit-tree", "-p", base, "-p", head, "-m", subject, "main^{tree}")
    origin.git("update-ref", "refs/pull/7/merge", merge)
    job = Checkout(origin.folder.parent / merge, origin.environment["WHITTLE_SERVER"]).create()
    job.git("remote", "add", "origin", origin.folder.as_uri())
    job.git("fetch", f"--depth={depth}", "origin", "refs/pull/7/merge")
    job.git("switch", "--detach", merge)
    job.environment |= {"GITHUB_HEAD_REF": "feature", "GITHUB_BASE_REF": "main", "GITHUB_REF_NAME": "7/merge"}
    if marked_by == "variables":
        job.environment |= {"GITHUB_EVENT_NAME": "pull_request", "GITHUB_SHA": merge}
    return job


@pytest.fixture
def origin(checkout):
    """main is recorded with 1,000 bytes, and the checkout is on a branch of two more commits."""
    checkout.commit()
    push(checkout, 1000)
    checkout.git("switch", "-c", "feature")
    checkout.commit()
    checkout.commit()
    return checkout


@pytest.mark.parametrize("marked_by", ["variables", "subject"])
@pytest.mark.parametrize("depth", [1, 100])
@pytest.mark.parametrize("recorded", ["head", "merge"])
def test_accepting_the_head_reaches_the_check_of_its_merge(origin, recorded, depth, marked_by):
    job = trial_merge(origin, depth, marked_by)
    push(origin if recorded == "head" else job, 1500)
    assert f"--commit={origin.git('rev-parse', 'HEAD')} for the pull request" in check(job, 1500, code=1)
    origin.run("accept", MAIN, "--reason=Search needs it")
    assert "Search needs it" in check(job, 1500, code=0)

    origin.git("switch", "main")
    origin.commit()
    push(origin, 1100)
    job = trial_merge(origin, depth, marked_by)
    assert check(job, 1600, code=0).startswith("ACCEPTED")
    assert check(job, 1601, code=1).startswith("FAILED")

    origin.git("switch", "feature")
    origin.commit()
    assert check(trial_merge(origin, depth, marked_by), 1600, code=1).startswith("FAILED")


def test_another_merge_inherits_no_acceptance(origin):
    push(origin, 1500)
    origin.run("accept", MAIN, "--reason=Meant")
    job = trial_merge(origin, 1)
    job.environment["GITHUB_SHA"] = "0" * 40
    assert check(job, 1500, code=1).startswith("FAILED")


def test_a_pull_request_from_a_forks_main_stays_off_main(origin):
    job = trial_merge(origin, 1)
    job.environment["GITHUB_HEAD_REF"] = "main"
    assert push(job, 1500)["branch"] == "7/merge"


def test_a_checkout_of_another_user_is_explained(origin):
    head, file = origin.git("rev-parse", "HEAD"), origin.write(make_report(1000))
    origin.environment["GIT_TEST_ASSUME_DIFFERENT_OWNER"] = "1"
    named = ["--project=shop", f"--commit={head}"]
    for words in (
        ["check", file],
        ["check", file, "--allow-no-baseline", *named],
        ["push", file, *named],
        ["accept", MAIN, "--reason=Meant", *named],
        ["compare", MAIN, *named],
        ["history", MAIN],
    ):
        output = origin.run(*words, code=1)
        assert "dubious ownership" in output and f"git config --global --add safe.directory {origin.folder}" in output
    origin.git("config", "--global", "--add", "safe.directory", str(origin.folder))
    assert origin.run("check", file).startswith("PASSED")


def test_other_errors_of_git_are_shown(origin):
    first, head = origin.git("rev-parse", "main", "HEAD").split()
    words = ["check", origin.write(make_report(1000)), "--project=shop", f"--commit={head}"]
    (origin.folder / ".git/objects" / first[:2] / first[2:]).unlink()
    assert f"Could not read {first}" in origin.run(*words, code=1)
    (origin.folder / ".git/config").write_text("[unfinished")
    assert "bad config line" in origin.run(*words, code=1)
    (origin.folder / ".git").rename(origin.folder / "moved")
    assert "git is not installed or does not know the commit" in origin.run(*words, code=1)
    (origin.folder / ".git").write_text(f"gitdir: {origin.folder}/unmounted")
    assert "not a git repository" in origin.run(*words, code=1)
