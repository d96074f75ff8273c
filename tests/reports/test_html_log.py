"""The HTML log, in headless Chromium."""

import shutil

import pytest
from playwright.sync_api import sync_playwright
from sample_logs import HOSTILE, stored, with_text
from support import _needs
from unview.ir.source import printable
from unview.reports import render
from unview.rewrites import Log

pytestmark = _needs(shutil.which("chromium"), "chromium")


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def show(browser, tmp_path):
    """Opens a page from a file. Any other request, message, error or dialog fails the test."""
    file, events = tmp_path / "log.html", []
    page = browser.new_page()
    for kind in ("console", "pageerror", "dialog", "request"):
        page.on(
            kind,
            lambda event, kind=kind: events.append(
                (kind, event.url if kind == "request" else str(event))
            ),
        )

    def show(text):
        file.write_text(text, encoding="utf-8")
        page.goto(file.as_uri())
        return page

    yield show
    page.close()
    assert set(events) == {("request", file.as_uri())}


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


def test_before_and_after_sit_side_by_side_in_both_themes(show):
    page = show(render(stored(), "html"))
    before, after = (
        page.locator(f"[data-function='@pad'] .{side}") for side in ("before", "after")
    )
    assert "memref.copy" in before.inner_text() and "memref.copy" not in after.inner_text()
    left, right = before.bounding_box(), after.bounding_box()
    assert left["y"] == right["y"] and left["x"] + left["width"] < right["x"]
    assert "saves 32 bytes" in page.inner_text(
        "main"
    ) and "blocked by func.call" in page.inner_text("main")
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

    harmless = set(elements(show(render(with_text("%x\n y"), "html"))))
    page = show(render(with_text(HOSTILE), "html"))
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
