"""The log as a pull-request comment. A log that is too long for one is shortened, and says how."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate

from ..rewrites import Log, Remark
from . import groups, prose, summary
from .groups import Group
from .markdown_rows import Listing, Row, clipped, code, folded, listings, place
from .review import Review

LIMIT = 65_000
_BLOCK = 8_000  # so that one long rewrite cannot take all the room
_NAMED = 10

_HIDDEN, _BRIEF, _FULL = range(3)


class _Entry:
    """A rewrite, in its two lengths."""

    def __init__(self, remark: Remark, file: str | None) -> None:
        self.remark = remark
        self.file = file
        self.level = _HIDDEN

    @property
    def place(self) -> str:
        return place(self.remark.location, self.remark.function, self.remark.layer, self.file)

    @cached_property
    def brief(self) -> str:
        remark = self.remark
        maps = summary.index_map(remark)
        parts = [code("; ".join(maps)) if maps else prose.as_markdown(clipped(remark.message))]
        if remark.bytes_saved:
            parts.append(f"(saves {summary.counted(remark.bytes_saved, 'byte')})")
        return f"- {self.place}: {' '.join(parts)}\n"

    @cached_property
    def title(self) -> str:
        maps = "; ".join(summary.index_map(self.remark))
        if maps:
            return prose.html_code(clipped(maps))
        return prose.as_html(clipped(self.remark.message))

    @cached_property
    def body(self) -> str:
        remark = self.remark
        saved = summary.counted(remark.bytes_saved, "byte")
        saving = f", saving {saved}" if remark.bytes_saved else ""
        opening = f"At {self.place}, {prose.as_markdown(clipped(remark.message))}{saving}:"
        lines, width = summary.diff(remark), len(str(max(remark.before_lines, default="")))
        numbered = [
            f"{sign}{number:>{width}}{' ' * bool(width)}{text}" for sign, number, text in lines
        ]
        parts = [opening, _block("diff", numbered)]
        if maps := summary.index_map(remark):
            parts += ["Index map:", _block("text", maps)]
        if proof := remark.proof:
            heading = f"Proof ({prose.as_markdown(clipped(proof.status))})"
            if proof.method:
                heading += f", by {code(proof.method)}, that {summary.method_meaning(proof.method)}"
            parts += [f"{heading}:", _block("text", list(proof.obligations))]
        return "\n\n".join(parts) + "\n"


_Section = tuple[Group, list[_Entry]]


def render_markdown(log: Log, baseline: Log | None = None) -> str:
    """As much of the log as fits in `LIMIT` bytes. With a baseline, little but the difference."""
    review, file = Review(log, baseline), summary.only_file(log)
    changed, standing = listings(review, file)
    applied = [
        (group, [_Entry(remark, file) for remark in group.remarks])
        for group in ([] if baseline else groups.rewrites(log))
    ]
    steps = _steps([*changed, *standing], applied)
    title, figures = _title(review), _summary(review, file)

    def document(count: int) -> str:
        for entry, _ in steps:
            entry.level = _HIDDEN
        for entry, level in steps[:count]:
            entry.level = level
        parts = [title, *map(str, changed), figures, *_left_out([*changed, *standing], applied)]
        parts += map(str, standing)
        if shown := [_rewrites(group, entries) for group, entries in applied if entries[0].level]:
            parts += ["### Rewrites\n", *shown]
        return "\n".join(parts)

    def overflows(count: int) -> bool:
        # No way of counting characters gives more than there are bytes.
        return len(document(count).encode()) > LIMIT

    if not overflows(len(steps)):
        return document(len(steps))
    return document(bisect_left(range(len(steps)), True, lo=1, key=overflows) - 1)


def _steps(lists: list[Listing], sections: list[_Section]) -> list[tuple[_Entry | Row, int]]:
    """What to show, the most wanted first.

    One whole example of each kind comes first, then what is urgent, then a line for each remark,
    then the rest. Within each stage the lists and the groups get equal room, so a long one cannot
    crowd out a short one.
    """
    queues: list[tuple[int, int, Sequence[_Entry | Row]]] = []
    for listing in lists:
        stage = 1 if listing.is_urgent else 2
        queues += [(0, _BRIEF, listing.examples), (stage, _BRIEF, listing.others)]
    for _, (first, *rest) in sections:
        queues += [(0, _FULL, [first]), (2, _BRIEF, rest), (3, _FULL, rest)]
    ranked: list[tuple[tuple[int, int], tuple[_Entry | Row, int]]] = []
    for stage, level, entries in queues:
        room = accumulate(
            len(entry.body if isinstance(entry, _Entry) and level == _FULL else entry.brief)
            for entry in entries
        )
        ranked += (((stage, used), (entry, level)) for used, entry in zip(room, entries))
    return [step for _, step in sorted(ranked, key=lambda pair: pair[0])]


def _title(review: Review) -> str:
    if review.changes:
        return f"## unview, since the baseline: {review.change_headline}\n"
    return f"## unview: {summary.headline(review.log)}\n"


def _table(review: Review) -> list[str]:
    """A log from before bytes were measured has only its counts."""
    figures = summary.figures(review.log, review.baseline)
    heads, rows = ["Before", "After"], [[f.name, f.before, f.after, f.change] for f in figures]
    if not figures:
        counts = summary.census(review.log)
        rows = [[name.capitalize(), f"{old:,}", f"{new:,}"] for name, old, new in counts]
    elif figures[0].baseline:
        heads += ["Change", "Baseline, after", "Since the baseline"]
        rows = [[*row, f.baseline, f"**{f.since_baseline}**"] for row, f in zip(rows, figures)]
    else:
        heads.append("Change")
    lines = [f"| | {' | '.join(heads)} |", "|---|" + "--:|" * len(heads)]
    return lines + [f"| {' | '.join(row)} |" for row in rows]


def _summary(review: Review, file: str | None) -> str:
    log = review.log
    obligations = sum(len(remark.proof.obligations) for remark in log.applied if remark.proof)
    assumptions = summary.assumptions(log)
    notes = " ".join(summary.notes(log, review.baseline))
    lines = [
        *_table(review),
        "",
        *([notes.replace("--max-rewrites", "`--max-rewrites`"), ""] if notes else []),
        *([f"- **File:** {code(file)}"] if file else []),
        *(f"- **{title}:** {phrase}." for title, phrase in review.fate_phrases),
        f"- **Proofs:** {summary.proved(log):,} of {summary.counted(len(log.applied), 'rewrite')}, "
        f"with {summary.counted(obligations, 'obligation')}.",
        f"- **Assumptions:**{'' if assumptions else ' none.'}",
        *(
            f"  - {code(name)}, in {summary.counted(count, 'rewrite')}: {summary.meaning(name)}."
            for name, count in assumptions.most_common(_NAMED)
        ),
    ]
    if len(assumptions) > _NAMED:
        lines.append(f"  - and {len(assumptions) - _NAMED:,} more.")
    return "\n".join(lines) + "\n"


def _left_out(lists: list[Listing], applied: list[_Section]) -> Iterator[str]:
    hidden = sum(not row.level for listing in lists for row in listing.offered)
    rewrites = Counter(entry.level for _, entries in applied for entry in entries)
    counts = [
        ("", hidden, "missed rewrite"),
        ("", rewrites[_HIDDEN], "applied rewrite"),
        ("the diff and proof of ", rewrites[_BRIEF], "listed rewrite"),
    ]
    if parts := [prefix + summary.counted(count, noun) for prefix, count, noun in counts if count]:
        yield (
            f"> Left out to fit a comment: {'; '.join(parts)}. "
            "The HTML and JSON logs have everything.\n"
        )


def _rewrites(group: Group, entries: list[_Entry]) -> str:
    first = entries[0].remark
    notes = ", ".join([first.pass_name, *(f"assumes {name}" for name in first.assumptions)])
    what, how = prose.as_html(clipped(group.title)), prose.as_html(clipped(notes))
    title = f"<b>{len(entries):,} &times;</b> {what} ({how})"
    if len(entries) == 1:
        return folded(title, entries[0].body)
    whole = [folded(entry.title, entry.body) for entry in entries if entry.level == _FULL]
    listed = "".join(entry.brief for entry in entries if entry.level == _BRIEF) + _more(entries)
    return folded(title, "<blockquote>\n\n" + "\n".join([*whole, listed]) + "\n</blockquote>\n")


def _more(entries: list[_Entry]) -> str:
    hidden = sum(entry.level == _HIDDEN for entry in entries)
    return f"- and {hidden:,} more, left out\n" if hidden else ""


def _block(language: str, lines: list[str]) -> str:
    lines = [*map(clipped, lines)]
    count = bisect_left([*accumulate(map(len, lines))], _BLOCK)
    shown = lines[:count]
    if count < len(lines):
        shown.append(f"… {summary.counted(len(lines) - count, 'more line')} left out")
    text = "\n".join(shown)
    return f"{prose.fence(text, 3)}{language}\n{text}\n{prose.fence(text, 3)}"
