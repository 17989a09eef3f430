"""The dashboard, in headless Chromium."""

import pytest

from tests.browser import open_browser
from tests.server.api import make_report, pb


@pytest.fixture(scope="module")
def browser():
    with open_browser() as tab:
        yield tab


def follow(browser, link, path):
    browser.click(link)
    browser.wait_for(f"location.href.includes('{path}') && document.readyState === 'complete'")


def test_from_the_targets_to_a_regression_and_its_treemap(browser, sqlite_server):
    browser.open(sqlite_server.dashboard)
    assert "Nothing is recorded yet" in browser.text("main")
    grown = make_report(1600, {"main": 1000, "conv2d_kernel": 600})
    sqlite_server.record_line([1000, 1000, grown, 1500, 1550])
    sqlite_server.accept("c4", "Needs softmax")
    sqlite_server.record("pr", 9000, "c4", "feature")

    browser.open(sqlite_server.dashboard)
    follow(browser, "a.target", "/history")
    marks = browser.evaluate("[...document.querySelectorAll('svg a')].map(a => a.getAttribute('class'))")
    assert marks == ["level", "level", "grew", "shrank", "accepted"]
    middle = "(box => box.y + box.height / 2)(mark.getBBox())"
    y = browser.evaluate(f"[...document.querySelectorAll('svg .mark')].map(mark => {middle})")
    assert y[0] == y[1] > y[3] > y[4] > y[2]
    assert browser.texts("#regressions a.diff") == ["c2", "c4"]
    assert "Accepted: Needs softmax" in browser.text("#history")

    follow(browser, "svg a.grew", "/diff")
    assert "+600" in browser.text("pre") and "conv2d_kernel" in browser.text("pre")
    follow(browser, "#treemap", "/treemap")
    browser.wait_for("document.body.innerText.includes('conv2d_kernel')")
    assert browser.errors == []


def test_branches_and_pages(browser, sqlite_server):
    sqlite_server.record_line([500] * 102)
    sqlite_server.record("pr", 9000, "c101", "feature")
    browser.open(f"{sqlite_server.dashboard}/history?project=shop&target=//app:main")
    follow(browser, "a[rel=next]", "page=")
    assert browser.texts("#history a.diff") == ["c1", "c0"]
    browser.fill("input[name=branch]", "feature")
    follow(browser, "button", "branch=feature")
    assert browser.texts("#history a.diff") == ["pr"]
    assert browser.errors == []


def test_names_stay_text(browser, sqlite_server):
    text = "\"'></title></script><b id=made>{}&amp;#?%41+ é"
    target = pb.Target(project=text, name=text, platform=text)
    common = {"branch": text, "target": target, "subject": text}
    sqlite_server.record("a", make_report(10, {text: 10}, name=text), **common)
    sqlite_server.record(text, make_report(20, {text: 20}, name=text), "a", **common)
    sqlite_server.accept(text, text, target=target, author=text)

    browser.open(sqlite_server.dashboard)
    for link, path in [("a.target", "/history"), ("svg a.accepted", "/diff"), ("#treemap", "/treemap"), (None, None)]:
        assert text in browser.evaluate("document.body.innerText")
        assert browser.evaluate("document.getElementById('made') === null")
        if link:
            follow(browser, link, path)
    assert browser.errors == []
    status, page = sqlite_server.fetch("/history?project=%3Cb%3E&target=x")
    assert status == 404 and "&lt;b&gt;" in page and "<b>" not in page
    assert sqlite_server.fetch("/history?project=%FF&target=x")[0] == 400
