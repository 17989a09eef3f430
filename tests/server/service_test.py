"""The RPCs on stored reports. Every test runs on SQLite and on PostgreSQL."""

import itertools
import random

from tests.server.api import TARGET, Code, make_report, pb, refused

Check = pb.CheckBuildResponse


def commits(builds):
    return [build.commit for build in builds]


def named(name, **fields):
    return pb.Target(**({"project": TARGET.project, "name": name, "platform": TARGET.platform} | fields))


def check(server, commit, **fields):
    return server.call("CheckBuild", target=TARGET, commit=commit, **fields)


def test_a_report_comes_back_as_it_went(server):
    diff = {"head_name": "x", "symbols": [{"name": "f", "delta_bytes": -3}]}
    report = make_report(300, {"f": 100, "größe<ü>": 200}, operators=[{"name": "aten::add"}], diff=diff)
    time = {"seconds": 1_700_000_000, "nanos": 5000}
    recorded = server.record("abc", report, "parent", "dev", subject="Add f", commit_time=time)
    build = recorded.build
    assert recorded.created
    assert (build.target, build.commit, build.parent, build.branch) == (TARGET, "abc", "parent", "dev")
    assert (build.subject, build.commit_time.ToMicroseconds()) == ("Add f", 1_700_000_000_000_005)
    assert (build.stripped_bytes, build.unstripped_bytes, build.baseline_commit) == (300, 900, "")

    assert server.get("abc") == pb.GetReportResponse(build=build, report=report)
    assert server.get("abc", "TOTALS") == pb.GetReportResponse(build=build)
    report.ClearField("symbols")
    report.diff.ClearField("symbols")
    assert server.get("abc", "VIEW_UNSPECIFIED").report == report


def test_a_retry_stores_nothing_twice_and_other_sizes_are_refused(server, database):
    first, again = server.record("a", 100), server.record("a", 100)
    assert (first.created, again.created, again.build) == (True, False, first.build)
    with refused(Code.ALREADY_EXISTS, "with 100 bytes stripped"):
        server.record("a", 101, branch="other")
    assert [database.count(table) for table in ("builds", "summaries", "symbols", "branch_builds")] == [1] * 4


def test_a_fast_forward_puts_a_build_on_a_second_branch(server):
    server.record("a", 100)
    server.record("b", 200, "a", "feature")
    assert commits(server.history(branch="main")) == ["a"]
    assert server.call("GetReport", key={"target": TARGET, "branch": "main"}).build.commit == "a"
    server.record("b", 200, "a", "main")
    assert commits(server.history(branch="main")) == commits(server.history()) == ["b", "a"]


def test_builds_are_found_by_a_short_hash_and_an_only_platform(server):
    server.record("abcdef01" + "0" * 32, 1, target=named(TARGET.name, platform=""))
    server.record("abcdef02" + "0" * 32, 2)
    anywhere = named(TARGET.name, platform="")
    assert server.get("abcdef02", target=anywhere).build.stripped_bytes == 2
    with refused(Code.INVALID_ARGUMENT, "several commits"):
        server.get("abcdef0")
    with refused(Code.NOT_FOUND, "no report at commit 'abc'"):
        server.get("abc")
    with refused(Code.NOT_FOUND, "for example, '//app:main'"):
        server.get("", target=named("//app:mian"))
    server.record("x", 3, target=named(TARGET.name, platform="wasm"))
    with refused(Code.INVALID_ARGUMENT, "'elf-x86_64', 'wasm'"):
        server.get("x", target=anywhere)


def test_comparing_gives_deltas_by_operator_and_symbol_and_against_full(server):
    full = {"name": "full", "stripped_bytes": 5000, "unstripped_bytes": 7500}
    add, conv = {"name": "aten::add", "exclusive_bytes": 10}, {"name": "aten::conv2d", "exclusive_bytes": 240}
    server.record("a", make_report(1000, {"f": 900, "old": 100}, operators=[add], base=full))
    server.record("b", make_report(1250, {"f": 950, "conv": 300}, operators=[add, conv], base=full), "a")
    answer = server.compare("b")
    diff = answer.diff
    assert (answer.base.commit, answer.head.commit) == ("a", "b")
    assert (diff.stripped.delta_bytes, diff.stripped.delta_percent) == (250, 25)
    assert (diff.unstripped.delta_bytes, diff.unstripped.delta_percent) == (750, 25)
    assert [(c.name, c.delta_bytes) for c in diff.operators] == [("aten::conv2d", 240)]
    assert [(c.name, c.delta_bytes) for c in diff.symbols] == [("conv", 300), ("old", -100), ("f", 50)]
    saving = answer.head_against_full
    assert (saving.stripped.delta_percent, saving.unstripped.delta_bytes) == (-75, -3750)
    assert answer.base_against_full.stripped.delta_bytes == -4000

    short = server.compare("b", max_changes=1)
    assert ([c.name for c in short.diff.symbols], short.omitted_changes) == (["conv"], 2)
    assert server.compare("a", base={"commit": "b"}).diff.stripped.delta_percent == -20
    with refused(Code.FAILED_PRECONDITION, "no baseline"):
        server.compare("a")
    server.record("a", 4000, target=named("//app:full"))
    assert server.compare("a", base={"target": named("//app:full")}).diff.stripped.delta_bytes == -3000


def test_a_report_with_200_000_symbols_is_pushed_and_compared(server):
    symbols = {f"app::detail::Widget<{i}>::Draw(Canvas&)": 16 for i in range(200_000)}
    report = make_report(3_200_000, symbols)
    server.record("a", report)
    report.symbols[123_456].file_bytes += 48
    server.record("b", report, "a")
    changes = [(c.name, c.delta_bytes) for c in server.compare("b").diff.symbols]
    assert changes == [("app::detail::Widget<123456>::Draw(Canvas&)", 48)]


def test_history_pages_are_not_shifted_by_new_builds(server):
    server.record_line([100, 150, 140, 400, 410, 460, 460])
    first = server.call("ListBuilds", target=TARGET, page_size=3)
    server.record("c7", 461, "c6")
    second = server.call("ListBuilds", target=TARGET, page_size=3, page_token=first.next_page_token)
    assert commits([*first.builds, *second.builds]) == ["c6", "c5", "c4", "c3", "c2", "c1"]
    assert [b.stripped_change.delta_bytes for b in second.builds] == [260, -10, 50]
    assert server.call("ListBuilds", target=TARGET, page_size=8).next_page_token == ""
    assert commits(server.history(start_time={"seconds": 1_700_000_000 + 3600 * 5})) == ["c7", "c6", "c5"]
    with refused(Code.INVALID_ARGUMENT, "page_token"):
        server.call("ListBuilds", target=TARGET, order="LARGEST_GROWTH_FIRST", page_token=first.next_page_token)


def test_the_commits_that_grew_most_come_first(server):
    server.record_line([100, 150, 140, 400, 410, 460, 460])
    server.record("pr", 9000, "c6", "feature")
    order = {"order": "LARGEST_GROWTH_FIRST", "page_size": 1}
    assert commits(server.history(**order)) == ["pr", "c3", "c5", "c1", "c4"]
    since = {"seconds": 1_700_000_000 + 3600 * 2}
    assert commits(server.history(branch="main", start_time=since, **order)) == ["c3", "c5", "c4"]


def test_targets_are_paged_in_byte_order(server):
    keys = list(itertools.product(["B", "a", "é"], ["//Z", "//_", "//a"], ["arm", "x86"]))
    for size, (project, name, platform) in enumerate(reversed(keys)):
        server.record("old", size, target=named(name, project=project, platform=platform))
    server.record("new", 1, "old", target=named("//Z", project="B", platform="arm"))
    for project in ("", "a", "absent"):
        builds, token = [], ""
        while True:
            page = server.call("ListTargets", project=project, page_size=4, page_token=token)
            builds += page.newest_builds
            if not (token := page.next_page_token):
                break
        listed = [(b.target.project, b.target.name, b.target.platform) for b in builds]
        assert listed == [key for key in keys if project in ("", key[0])]
    assert commits(server.call("ListTargets", page_size=2).newest_builds) == ["new", "old"]


def test_baselines_do_not_depend_on_the_order_of_pushes(server):
    generator = random.Random(1)
    parents = {f"n{i}": f"n{generator.randrange(max(0, i - 3), i)}" for i in range(1, 40)}

    def ancestors(commit):
        return [parents[commit], *ancestors(parents[commit])] if commit in parents else []

    sizes = {commit: generator.randrange(1000) for commit in generator.sample(["n0", *parents], 22)}
    for commit, size in sizes.items():
        parent, *older = ancestors(commit) or [""]
        server.record(commit, size, parent, older_ancestors=older)
    assert len(server.history()) == len(sizes)
    for build in server.history():
        nearest = next((commit for commit in ancestors(build.commit) if commit in sizes), "")
        growth = sizes[build.commit] - sizes[nearest] if nearest else 0
        assert (build.baseline_commit, build.stripped_change.delta_bytes) == (nearest, growth)


def test_commits_of_one_second_are_ordered_by_ancestry(server):
    generator, time = random.Random(5), {"seconds": 1_700_000_000}
    line = [f"c{i}" for i in range(12)]
    built = line[:4] + line[6:]
    for trial, arrivals in enumerate([built[::-1], *(generator.sample(built, len(built)) for _ in range(4))]):
        target = named(f"//app:{trial}")
        for count, commit in enumerate(arrivals, start=1):
            parent, *older = line[: line.index(commit)][::-1] or [""]
            server.record(commit, 1, parent, target=target, older_ancestors=older, commit_time=time)
            newest_first = sorted(arrivals[:count], key=line.index, reverse=True)
            for branch in ("", "main"):
                assert commits(server.history(target, branch=branch, page_size=3)) == newest_first
        assert server.call("GetReport", key={"target": target, "branch": "main"}).build.commit == "c11"
    assert set(commits(server.call("ListTargets").newest_builds)) == {"c11"}

    # A second rebase in that second is newer, although it is shorter. A cycle does no harm.
    server.record("again", 1, "c0", target=target, commit_time=time)
    assert server.get("", target=target).build.commit == "again"
    server.record("x", 1, "y", commit_time=time)
    server.record("y", 1, "x", commit_time=time)
    assert sorted(commits(server.history())) == ["x", "y"]


def test_a_branch_without_builds_is_answered_without_the_history(server, database):
    server.record_line([100, 200, 300])
    database.run("DROP TABLE commits")
    for ancestors in ([], ["c1"], ["c1", "c0"]):
        assert check(server, "c2", baseline_branch="absent", ancestors=ancestors).verdict == Check.NO_BASELINE


def test_regressions_are_listed_on_long_branches_too(server, database):
    server.record_line([100, 150, 140, 400])
    server.record("pr", 9000, "c3", "feature")
    database.run("""
        WITH RECURSIVE n (i) AS (SELECT 1000 UNION ALL SELECT i + 1 FROM n WHERE i < 2100)
        INSERT INTO builds (id, target_id, commit_id, parent, branch, subject, commit_time, create_time,
            stripped_bytes, unstripped_bytes, compressed_bytes) SELECT i, 1, 'n' || i, '', '', '', i, i, 1, 1, 1 FROM n;
        INSERT INTO branch_builds (target_id, branch, commit_time, build_id)
            SELECT 1, 'main', commit_time, id FROM builds WHERE id >= 1000;""")
    for branch, grown in [("main", ["c3", "c1"]), ("feature", ["pr"]), ("absent", [])]:
        assert commits(server.history(branch=branch, order="LARGEST_GROWTH_FIRST", page_size=1)) == grown


def test_a_trial_merge_has_the_acceptance_of_its_head_and_no_more(server):
    server.record("base", 1000)
    server.record("first", 1400, "base", "feature")
    server.record("head", 1500, "first", "feature")
    server.record("moved", 1100, "base")

    def verdict(size, head="head", **fields):
        merge = {"ancestors": ["moved"], "pull_request_head": head}
        return check(server, "merge", report=make_report(size), **merge, **fields).verdict

    assert verdict(1600) == Check.FAILED
    server.accept("head", "Meant")
    assert verdict(1600) == verdict(1600, baseline_branch="main") == Check.ACCEPTED
    assert verdict(1601) == verdict(1600, head="first") == Check.FAILED
    assert verdict(1600, budget={"max_stripped_bytes": 1599}) == Check.FAILED


def test_parents_are_learnt_from_other_targets_and_a_cycle_does_no_harm(server):
    server.record("a", 100)
    server.record("b", 5, "a", target=named("//other"))
    assert server.record("c", 130, "b").build.baseline_commit == "a"
    server.record("x", 1, "y")
    assert server.record("y", 2, "x").build.baseline_commit == "x"


def test_a_check_passes_or_fails_by_each_limit(server):
    server.record_line([1000, 1020])
    for budget, verdict in [
        ({}, Check.FAILED),
        ({"max_growth_bytes": 20}, Check.PASSED),
        ({"max_growth_bytes": 19}, Check.FAILED),
        ({"max_growth_percent": 2}, Check.PASSED),
        ({"max_growth_percent": 1.9}, Check.FAILED),
        ({"max_stripped_bytes": 1020}, Check.PASSED),
        ({"max_stripped_bytes": 1019, "max_growth_bytes": 99}, Check.FAILED),
        ({"max_unstripped_bytes": 3059}, Check.FAILED),
    ]:
        answer = check(server, "c1", budget=budget)
        passed = verdict == Check.PASSED
        assert (answer.verdict, answer.result.passed, not answer.result.violations) == (verdict, passed, passed)
        assert (answer.baseline.commit, answer.result.diff.stripped.delta_bytes) == ("c0", 20)


def test_no_baseline_is_its_own_answer(server):
    unknown_target = check(server, "a", report=make_report(100), budget={"max_stripped_bytes": 100})
    assert (unknown_target.verdict, unknown_target.result.passed) == (Check.NO_BASELINE, False)
    assert check(server, "a", report=make_report(100), budget={"max_stripped_bytes": 99}).verdict == Check.FAILED
    with refused(Code.NOT_FOUND):
        check(server, "a")
    server.record("a", 100, "unrecorded")
    assert check(server, "a").verdict == Check.NO_BASELINE
    upgraded = check(server, "b", report=make_report(90, compiler="gcc 12"), ancestors=["a"])
    assert upgraded.verdict == Check.NO_BASELINE and "gcc 12" in upgraded.explanation
    assert commits(server.history()) == ["a"]


def test_a_pull_request_is_measured_against_the_branch_named(server):
    server.record("a", 100)
    server.record("pr1", 900, "gap", "feature", older_ancestors=["a"])
    candidate = {"report": make_report(900), "ancestors": ["pr1"]}
    assert check(server, "pr2", **candidate).verdict == Check.PASSED
    answer = check(server, "pr2", baseline_branch="main", **candidate)
    assert (answer.verdict, answer.baseline.commit) == (Check.FAILED, "a")


def test_accepted_growth_is_stored_and_covers_no_more(server):
    server.record_line([100, 200, 300])
    accepted = server.accept("c1", "Needs conv2d", author="bot")
    assert server.accept("c1", "Needs conv2d", author="bot") == accepted == server.history()[1]
    answer = check(server, "c1")
    assert (answer.verdict, answer.result.passed, answer.acceptance.reason) == (Check.ACCEPTED, True, "Needs conv2d")
    assert check(server, "c1", report=make_report(200)).verdict == Check.ACCEPTED
    assert check(server, "c1", report=make_report(201)).verdict == Check.FAILED
    assert check(server, "c1", budget={"max_stripped_bytes": 199}).verdict == Check.FAILED
    assert check(server, "c2").verdict == Check.FAILED


def test_names_stay_text_in_sql(server):
    for text in ["'); DROP TABLE builds; --", '$1 ?2 %s \\ " {TEXT}', "%", "日本語 🙂"]:
        target = pb.Target(project=text, name=text, platform=text)
        server.record(text, 1, branch=text, target=target, subject=text)
        server.accept(text, text, target=target)
        (build,) = server.history(target, branch=text)
        assert (build.target, build.commit, build.subject, build.acceptance.reason) == (target, text, text, text)


def test_the_longest_names_fit_and_bad_requests_are_refused(server, database):
    noise = random.Random(2).randbytes(512).hex()
    longest = pb.Target(project=noise[:256], name=noise, platform=noise[-256:])
    server.record(noise[:128], 1, branch=noise[:256], target=longest)
    for call, text in [
        (lambda: server.record("a", 1, target=named("")), "target.name is required"),
        (lambda: server.record("a", 1, target=named(noise + "x")), "over 1024 bytes"),
        (lambda: server.record("", 1), "commit is required"),
        (lambda: server.record("a\0b", 1), "control characters"),
        (lambda: server.record("a", 1, branch="two\nlines"), "branch must be one line"),
        (lambda: server.record("a", 1, "a"), "the commit itself"),
        (lambda: server.record("a", 1, "b", older_ancestors=["c"] * 1001), "from 0 to 1000"),
        (lambda: server.record("a", 1, commit_time={"seconds": 1 << 60}), "commit_time"),
        (lambda: server.record("a", None), "report is required"),
        (lambda: server.record("a", -1), "negative"),
        (lambda: server.record("a", make_report(1, format_version=99)), "upgrade Whittle"),
        (lambda: server.call("ListTargets", page_size=1001), "from 0 to 1000"),
        (lambda: server.call("ListTargets", page_token="nonsense"), "page_token"),
        (lambda: server.history(longest, page_size=-1), "page_size"),
        (lambda: server.accept("a", " "), "reason is required"),
        (lambda: check(server, "a", report=make_report(1), budget={"max_growth_bytes": -1}), "zero or more"),
    ]:
        with refused(Code.INVALID_ARGUMENT, text):
            call()
    assert database.count("builds") == 1
