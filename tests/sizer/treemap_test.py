"""The HTML page, in Chromium."""

import json
import re
from pathlib import Path

import pytest

from tests.browser import open_browser
from tests.sizer import tools
from tests.sizer.tools import whittle

MODEL = Path("app/digits.ptl").absolute()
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


def test_what_ships_has_the_models(browser, tmp_path):
    show(browser, tmp_path, "tests/sizer/table", f"--model={MODEL}")
    assert listed(browser)["digits.ptl"] == MODEL.stat().st_size and "table" in listed(browser)
    browser.click('#rows button[title^="digits.ptl"]')
    assert sum(listed(browser).values()) == MODEL.stat().st_size and len(listed(browser)) > 2
    browser.fill("#measure", "stripped")
    assert "digits.ptl" not in listed(browser)

    show(browser, tmp_path, MODEL)
    browser.fill("#group", "dtype")
    tensors = [symbol for symbol in tools.report_of(MODEL)["symbols"] if symbol.get("dtype") == "float32"]
    assert listed(browser)["float32"] == tools.total(tensors, "fileBytes")
    assert browser.errors == []


def test_a_package_has_its_members_and_their_parts(browser, tmp_path):
    members = {"lib/x86_64/table": Path("tests/sizer/table").read_bytes(), "notes": b"text" * 500}
    (tmp_path / "old").write_bytes(tools.zip_of(members))
    (tmp_path / "new").write_bytes(tools.zip_of(members | {"assets/digits.ptl": MODEL.read_bytes()}))
    show(browser, tmp_path, tmp_path / "new")
    assert sum(listed(browser).values()) == (tmp_path / "new").stat().st_size
    browser.fill("#measure", "unpacked")
    assert listed(browser) == {name: len(data) for name, data in members.items()} | {
        "assets/digits.ptl": MODEL.stat().st_size
    }
    browser.fill("#search", "broadcast")
    assert listed(browser) == {
        "lib/x86_64/table": tools.by_name(tools.report_of("tests/sizer/table")["symbols"])["broadcast"]["fileBytes"]
    }

    show(browser, tmp_path, tmp_path / "new", f"--base={tmp_path}/old")
    assert listed(browser).keys() == {"assets/digits.ptl", "[member headers]", "[zip directory]"}
    assert browser.errors == []


def test_labels_keep_the_end_that_tells_them_apart(browser, tmp_path):
    names = [f"void whittle::kernels::(anonymous namespace)::Kernel{i}(whittle::core::Call&) const" for i in range(40)]
    names += [f"external/whittle/runtime/kernels/elementwise/file{i}.cc" for i in range(40)]
    names += [f"{'a_very_long_name_' * 5}{i}" for i in range(40)]
    show(browser, tmp_path, write_report(tmp_path / "names.json", dict.fromkeys(names, 100)))
    labels = browser.texts(".tile:not(.group) > .label:first-child")
    assert len(set(labels)) == len(names)
    assert [label for label in labels if not re.fullmatch(r"(….*)?(Kernel\d+|file\d+\.cc|_\d+)", label)] == []
    assert browser.evaluate("[...document.querySelectorAll('.label')].every(e => e.scrollWidth <= e.clientWidth)")
