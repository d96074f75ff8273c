"""The Markdown log, as GitHub's own parser reads it."""

import html
import re
from dataclasses import replace

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from sample_logs import HOSTILE, stored, with_text
from support import SHARED, needs_shared
from unview.ir import Location, parse
from unview.ir.source import printable
from unview.reports import render
from unview.rewrites import Log, optimize


def _page(log):
    cmark = pytest.importorskip("cmarkgfm")
    return cmark.github_flavored_markdown_to_html(
        render(log, "md"), options=cmark.Options.CMARK_OPT_UNSAFE
    )


def _many(remark, count):
    return [
        replace(remark, location=Location("many.mlir", line, 1)) for line in range(1, count + 1)
    ]


def _left_out(text, what):
    found = re.search(rf"^> Left out.*?([\d,]+) {what}", text, re.MULTILINE)
    return int(found[1].replace(",", "")) if found else 0


def test_summary_then_misses_then_rewrites():
    text = render(stored(), "md")
    parts = [
        "3 rewrites applied, 3 proved, 1 missed",
        "| Bytes allocated | 32 | 0 |",
        "**File:** `mixed.mlir`",
        "`view-within-base`, in 1 rewrite",
        "blocked by `func.call` at line 25",
        "**`view-escapes`**",
        "saving 32 bytes",
        "-memref.copy %in, %inner",
        "+scf.for",
        "out[1 + i, 2 + j] = in[i, j] for i < 2, j < 3",
        "out[1 + i, 2 + j] is in bounds",
    ]
    assert re.search(".*".join(map(re.escape, parts)), text, re.DOTALL)
    assert "left out" not in text.lower()


def test_like_rewrites_share_a_heading():
    copy = stored().applied[1]
    messages = ["%a to %out is 2 loops", "%b to %out is 3 loops", "%c to %out is a store"]
    text = render(Log([replace(copy, message=message) for message in messages]), "md")
    assert re.findall(r"<b>(\d) &times;</b> (.*) \(", text) == [
        ("2", "… to <code>%out</code> is … loops"),
        ("1", "<code>%c</code> to <code>%out</code> is a store"),
    ]


@given(
    st.lists(st.sampled_from([*HOSTILE.split(" "), *" `\n.,;:a1-"]), min_size=1, max_size=6).map(
        "".join
    )
)
@example(HOSTILE)
@settings(max_examples=150)
def test_user_text_stays_text(text):
    def skeleton(page):
        return re.findall(r"<(?!/?code)[^>]*>", page)

    page = _page(with_text(f"x{text}x"))
    assert skeleton(page) == skeleton(_page(with_text("x")))
    assert printable(text) in html.unescape(re.sub("<[^>]*>", "", page))
    # GitHub finds mentions, references, emoji and mathematics later, in whatever is not code.
    assert not re.search(r"[@#$]|:\w+:", re.sub(r"<code.*?</code>", "", page, flags=re.DOTALL))


def test_a_long_log_accounts_for_every_remark():
    (miss,), (saving, copy, _) = stored().missed, stored().applied
    text = render(
        Log([*_many(miss, 1500), *_many(copy, 1500), saving, replace(miss, code="rare")]), "md"
    )
    assert 60_000 < len(text) <= 65_000
    misses, rewrites = text.split("### Rewrites")
    assert misses.count("\n- `") + _left_out(text, "missed") == 1501
    assert rewrites.count("\n- `") == _left_out(text, "listed") > 100
    assert (
        rewrites.count("```diff") + _left_out(text, "listed") + _left_out(text, "applied") == 1501
    )
    assert "`rare`" in misses and "saving 32 bytes" in rewrites
    assert text.count("<details>") == text.count("</details>")


@pytest.mark.parametrize(
    "text",
    ["`" * 70_000, "\U0001d499<" * 400, "line\n" * 5_000],
    ids=["ticks", "wide", "tall"],
)
def test_any_log_fits(text):
    log = sum((with_text(f"{number}{text}") for number in range(12)), Log())
    markdown = render(log, "md")
    assert len(markdown.encode()) <= 65_000 and "left out" in markdown.lower()


@needs_shared
@pytest.mark.slow
def test_densenet_fits_a_comment_and_a_small_page():
    log = optimize(
        parse((SHARED / "models/net_densenet121.casts.mlir").read_text(), "densenet.mlir")
    )
    text = render(log, "md")
    assert len(text) <= 65_000 and "> Left out" in text
    assert len(render(log, "html").encode()) < 3_000_000
