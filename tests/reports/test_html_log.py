"""The HTML log, in headless Chromium."""

import shutil
from dataclasses import replace

import pytest
from playwright.sync_api import sync_playwright
from sample_logs import HERE, HOSTILE, fresh, stored, with_text
from support import SHARED, _needs, needs_shared
from unview.ir import Location, parse
from unview.ir.source import printable
from unview.reports import render
from unview.rewrites import Log, optimize
from unview.rewrites.remarks import Blame, Box

pytestmark = _needs(shutil.which("chromium"), "chromium")


@pytest.fixture(scope="module")
def tab():
    """One tab for all the tests, since a new one is slow to open, and a list of its events."""
    events = []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.on("request", lambda request: events.append(request.url))
        for kind in ("console", "pageerror", "dialog"):
            page.on(kind, lambda event: events.append(str(event)))
        yield page, events


@pytest.fixture
def show(tab, tmp_path):
    """Opens a page from a file. Any other request, message, error or dialog fails the test."""
    page, events = tab
    events.clear()
    page.set_viewport_size({"width": 1280, "height": 720})
    files = []

    def show(text, fragment=""):
        files.append(tmp_path / f"log{len(files)}.html")
        files[-1].write_text(text, encoding="utf-8")
        page.goto(files[-1].as_uri() + fragment)
        return page

    yield show
    assert set(events) == {file.as_uri() for file in files}


def _functions(page):
    return [
        remark.get_attribute("data-function") for remark in page.locator(".remark:visible").all()
    ]


def test_filters(show):
    page = show(render(stored(), "html"))
    assert _functions(page) == ["@escape", "@scratch", "@pad", "@place"]
    page.select_option("[name=outcome]", "missed")
    assert _functions(page) == ["@escape"]
    page.select_option("[name=outcome]", "applied")
    page.select_option("[name=pass]", "elide-copies")
    assert _functions(page) == ["@pad", "@place"]
    page.select_option("[name=function]", "@place")
    assert _functions(page) == ["@place"]
    assert page.inner_text("output") == "1 of 4" and page.locator("section:visible").count() == 1
    page.select_option("[name=function]", "")
    page.fill("[type=search]", "MEMREF.SUBVIEW")
    assert _functions(page) == ["@pad"]


def test_a_long_group_starts_short_and_unfolds(show):
    page = show(render(Log(stored().applied[1:2] * 30), "html"))
    assert (page.locator(".remark:visible").count(), page.locator("svg:visible").count()) == (5, 1)
    page.click("text=Show 25 more")
    assert page.locator(".remark:visible").count() == 30
    page.click("text=Unfold all")
    assert page.locator("svg:visible").count() == 30


def test_a_rewrite_is_a_diff_with_the_lines_of_the_input_in_both_themes(show):
    page = show(render(fresh(), "html"))
    page.click("text=Unfold all")
    before, after = (
        page.locator(f"[data-function='@pad'] .{side}") for side in ("before", "after")
    )
    assert "memref.copy" in before.last.inner_text()
    assert "memref.copy" not in "".join(after.all_inner_texts())
    number = int(before.last.get_attribute("data-gutter").split()[0])
    assert "memref.copy" in (HERE / "mixed.mlir").read_text().splitlines()[number - 1]
    text = page.inner_text("main")
    assert "saves 32 B" in text and "blocked by func.call" in text
    reds = []
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        reds.append(
            page.evaluate("+getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0]")
        )
    assert reds[0] > 200 and reds[1] < 50


def test_user_text_stays_text(show):
    def elements(page):
        return page.evaluate(
            "[...new Set([...document.querySelectorAll('*')].map(e => [e.tagName, e.getAttributeNames()].join()))]"
        )

    def page_with(text):
        log = with_text(text)
        log.remarks = [replace(remark, source=text, layer=text) for remark in log.remarks]
        log.memory_before = [Box(text, text, Location(text, 3, 5), 0, 1, 8, remark=1)]
        return show(render(log, "html", baseline=with_text(f"{text}!")))

    harmless = set(elements(page_with("%x\n y")))
    page = page_with(HOSTILE)
    assert set(elements(page)) <= harmless and page.locator("script").count() == 1
    assert page.text_content("li") == printable(HOSTILE)
    page.select_option("[name=function]", index=1)
    assert page.inner_text("output") == "3 of 3"


def test_an_empty_log_says_so(show):
    assert "nothing to rewrite" in show(render(Log(), "html")).inner_text("main")


def test_a_notebook_gets_a_working_page_and_no_styles(show):
    page = show(
        f"<!doctype html><meta charset=utf-8><link rel=icon href=data:,>{stored()._repr_html_()}"
    )
    assert page.locator("style, script, h1").count() == 0
    frame = page.frame_locator("iframe")
    frame.locator("[name=outcome]").select_option("missed")
    assert frame.locator("output").inner_text() == "1 of 4"
    frame.locator("a.place:visible").click()
    assert frame.locator(".chosen").get_attribute("data-function") == "@escape"
    assert "#" not in page.url


def _long():
    """A rewrite on each of the lines 1 to 30, and three buffers, of which two have a remark."""
    remark = stored().applied[1]
    remarks = [replace(remark, location=Location("dir/net.mlir", k, 3)) for k in range(1, 31)]
    boxes = [
        Box(f"%b{step}", "f", remarks[0].location, step, step + 1, 64, remark=position)
        for step, position in enumerate((2, None, 20))
    ]
    return Log(remarks, memory_before=boxes)


def _shown(page):
    return page.locator(".remark:visible").evaluate_all("rows => rows.map(row => row.id)")


def _focused(page):
    return page.evaluate("document.activeElement.closest('.remark')?.id")


def _focus_is_in_view(page):
    return page.evaluate("""() => {
        const {top} = document.activeElement.getBoundingClientRect();
        const bar = document.querySelector('nav').getBoundingClientRect();
        return bar.bottom <= top && top < innerHeight;
    }""")


def test_a_link_reopens_on_its_remark_behind_show_more(show):
    page = show(render(_long(), "html"))
    page.click("text=Show 25 more")
    page.click("#r17 a.place")
    assert page.url.endswith("#r17")
    page.reload()
    assert page.is_visible("#r17 .before") and _focused(page) == "r17" and _focus_is_in_view(page)
    page = show(render(_long(), "html"), "#q=2&pass=unknown&r25")
    assert page.is_visible("#r25 .before") and _focus_is_in_view(page)
    assert page.input_value("[name=q]") == "" and page.url.endswith("#r25")


def test_filters_agree_with_the_list_after_back_and_reload(show):
    def state():
        return page.input_value("[name=pass]"), page.input_value("[name=q]"), _functions(page)

    page = show(render(stored(), "html"))
    states = [state()]
    page.select_option("[name=pass]", "elide-copies")
    states.append(state())
    page.locator("[name=q]").press_sequentially("in @pad")
    assert state() == ("elide-copies", "in @pad", ["@pad"])
    page.reload()
    assert state() == ("elide-copies", "in @pad", ["@pad"])
    for earlier in reversed(states):
        page.go_back()
        assert state() == earlier
    page.go_forward()
    page.goto("about:blank")
    page.go_back()
    assert state() == states[1]


def test_a_search_for_a_line_finds_just_that_line(show):
    log = _long()
    log.remarks[3] = replace(log.remarks[3], blame=Blame("func.call", Location("dir/net.mlir", 77)))
    log.remarks[4] = replace(log.remarks[4], layer="model.py:9")
    log.remarks[5] = replace(log.remarks[5], layer="model.py:90")
    page = show(render(log, "html"))
    assert page.title().startswith("net.mlir")
    for query in (
        "2",
        "line 2",
        ":2",
        "2:3",
        "net.mlir:2",
        "dir/net.mlir:2:3",
        str(log.remarks[1]),
    ):
        page.fill("[name=q]", query)
        assert _shown(page) == ["r1"], query
    for query, found in (("net.mlir:77", ["r3"]), ("model.py:9", ["r4"]), ("other.mlir:2", [])):
        page.fill("[name=q]", query)
        assert _shown(page) == found, query
    assert "No remark matches" in page.inner_text("main")


def test_focus_survives_show_more_and_stays_clear_of_the_bar(show):
    page = show(render(_long(), "html"))
    page.set_viewport_size({"width": 800, "height": 300})
    page.press("text=Show 25 more", "Enter")
    assert _focused(page) == "r5"
    page.focus("#r29 summary")
    for _ in range(12):
        page.keyboard.press("Shift+Tab")
        assert _focus_is_in_view(page)
    assert _focused(page) == "r23"


def test_the_keyboard_leads_from_a_buffer_to_its_remark_and_back(show):
    page = show(render(_long(), "html"))
    assert "illustrative" in page.inner_text(".memory") and "peak 128 B" in page.text_content("svg")
    page.press("text=Unfold all", "Tab")
    page.keyboard.press("ArrowRight")
    assert page.inner_text(".readout").startswith("%b1, 64 B")  # it has no remark
    page.keyboard.press("ArrowRight")
    assert page.inner_text(".readout").startswith("%b2, 64 B")
    page.keyboard.press("Enter")
    assert _focused(page) == "r20" and page.is_visible("#r20 .diff")
    page.go_back()
    assert page.evaluate("document.activeElement.getAttribute('href')") == "#r20"
    assert _focus_is_in_view(page)


def test_the_page_leads_with_the_baseline_and_then_the_bytes(show):
    log = fresh()
    known = [remark for remark in log.remarks if remark.code != "view-escapes"]
    baseline = replace(log, remarks=known, fates=[])
    page = show(render(log, "html", baseline=baseline))
    text = page.inner_text("body").lower()
    order = ["new misses: 1", "bytes moved\n", "peak memory\n", "memory over time", "what is left"]
    assert sorted(order, key=text.index) == order
    page.click("#changes a")
    assert page.get_attribute(".chosen", "data-function") == "@escape"
    assert page.is_visible(".chosen .advice")
    assert "memref.subview %in[1]" in page.inner_text(".chosen")


SEARCH_EACH = """lines => lines.filter(line => {
  search.value = String(line);
  return !searchResults().length;
})"""


@needs_shared
@pytest.mark.parametrize(
    "path",
    [
        "deployed/gpt2_decode.mlir",
        pytest.param("models/net_densenet121.linalg.mlir", marks=pytest.mark.slow),
    ],
)
def test_the_line_of_each_copy_and_view_finds_its_row(show, path):
    log = optimize(parse((SHARED / path).read_text(), "model.mlir"), assume_no_alias=True)
    lines = sorted({fate.location.line for fate in log.fates})
    page = show(render(log, "html"))
    assert len(lines) > 20 and page.evaluate(SEARCH_EACH, [*lines, 10**6]) == [10**6]
    page.fill("[name=q]", str(lines[0]))
    assert page.locator(".remark:visible").count()


def test_the_table_of_the_peak_leads_to_the_miss_about_each_buffer(show):
    text = """func.func @f(%a: memref<64xf32>, %x: f32) -> f32 {
      %t = memref.alloc() : memref<64xf32>
      memref.copy %a, %t : memref<64xf32> to memref<64xf32>
      linalg.fill ins(%x : f32) outs(%a : memref<64xf32>)
      %y = affine.load %t[3] : memref<64xf32>
      return %y : f32
    }"""
    page = show(render(optimize(parse(text)), "html"))
    assert page.locator(".memory td").all_inner_texts()[:3] == ["%t", "256 B", "2"]
    page.click(".memory td a")
    assert "source-clobbered" in page.inner_text(".chosen")
