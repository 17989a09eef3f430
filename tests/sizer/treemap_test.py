"""The HTML page, in Chromium."""

import json

import pytest

from tests.browser import open_browser
from tests.sizer import tools
from tests.sizer.tools import whittle

MARKUP = '</script><img src=x onerror=alert(1)><!-- /* page.js */ "quoted" \\ é'


@pytest.fixture(scope="module")
def browser():
    with open_browser() as opened:
        yield opened


def write_report(path, symbols):
    size = sum(symbols.values())
    rows = [
        {"name": name, "section": ".text", "fileBytes": bytes_, "source": f"{MARKUP}.cc", "package": "//app"}
        for name, bytes_ in symbols.items()
    ]
    sections = [{"name": ".text", "fileBytes": size}]
    path.write_text(
        json.dumps({"formatVersion": 1, "name": MARKUP, "strippedBytes": size, "sections": sections, "symbols": rows})
    )
    return path


def show(browser, folder, *arguments):
    whittle("size", *arguments, "--format=html", f"--output={folder}/page.html")
    browser.requests.clear()
    browser.open(f"file://{folder}/page.html")


def listed(browser):
    cells = browser.texts("#rows td")
    return dict(zip(cells[1::2], (int(cell.replace(",", "")) for cell in cells[::2]), strict=True))


def test_zoom_search_and_groups(browser, tmp_path):
    show(browser, tmp_path, "tests/sizer/table")
    report = tools.report_of("tests/sizer/table")
    assert [url for url in browser.requests if not url.startswith("data:")] == [f"file://{tmp_path}/page.html"]

    browser.fill("#group", "section")
    browser.fill("#measure", "file")
    assert listed(browser) == {s["name"]: s["fileBytes"] for s in report["sections"] if "fileBytes" in s}
    share = browser.evaluate("""(() => {
        const area = (selector) => (({width, height}) => width * height)(
            document.querySelector(selector).getBoundingClientRect());
        return area('#map > [title^=".text"]') / area('#map');
    })()""")
    assert share == pytest.approx(listed(browser)[".text"] / report["unstrippedBytes"], rel=0.02)

    browser.click('#map > [title^=".text"]')
    assert browser.texts("#path button") == ["table", ".text"]
    assert listed(browser)["broadcast"] == tools.by_name(report["symbols"])["broadcast"]["fileBytes"]
    browser.fill("#search", "FLOAT32")
    assert listed(browser).keys() == {"add_float32", "mul_float32", "tanh_float32"}
    browser.fill("#search", "")
    browser.click("#path button")
    assert browser.texts("#path button") == ["table"]

    browser.fill("#group", "operator")
    assert sum(listed(browser).values()) == report["loadedBytes"]
    browser.click("#rows button:enabled")
    assert listed(browser) == {cost["name"]: cost["exclusiveBytes"] for cost in report["operators"]}
    assert browser.errors == []


def test_diff_mode_and_names_stay_text(browser, tmp_path):
    base = write_report(tmp_path / "base.json", {"same.isra.0": 500, "gone": 40, "grows": 100})
    head = write_report(tmp_path / "head.json", {"same.isra.7": 500, MARKUP: 300, "grows": 110})
    show(browser, tmp_path, head, f"--base={base}")
    browser.fill("#group", "section")
    browser.click("#rows button")
    assert list(listed(browser).items()) == [(MARKUP, 300), ("gone", -40), ("grows", 10)]
    browser.click("#diff")
    assert listed(browser) == {"same": 500, MARKUP: 300, "grows": 110}
    assert browser.text("h1") == MARKUP
    assert browser.evaluate("document.querySelectorAll('img').length") == 0
    assert browser.errors == []


def test_a_huge_report_keeps_its_total(browser, tmp_path):
    symbols = {f"f{i}": 1 + i % 97 for i in range(41_000)}
    show(browser, tmp_path, write_report(tmp_path / "huge.json", symbols))
    assert listed(browser) == {"//app": sum(symbols.values())}
    browser.fill("#search", "smaller symbols")
    assert listed(browser) == {"//app": sum(sorted(symbols.values())[:1000])}
