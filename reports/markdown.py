"""The log as a pull-request comment. A log that is too long for one is shortened, and says how."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate

from ..ir import Location
from ..ir.source import printable
from ..rewrites import Log, Remark
from ..rewrites.remarks import APPLIED
from . import groups, prose, summary
from .groups import Group

LIMIT = 65_000
_WIDTH = 500
_BLOCK = 8_000  # so that one long rewrite cannot take all the room
_UNFOLDED_MISSES = 5
_NAMED = 10

_HIDDEN, _BRIEF, _FULL = range(3)


class _Entry:
    """A remark, in its two lengths."""

    def __init__(self, remark: Remark, file: str | None) -> None:
        self.remark = remark
        self.file = file
        self.level = _HIDDEN

    def _at(self, location: Location) -> str:
        return prose.as_markdown(_clipped(summary.place(location, self.file)))

    @property
    def place(self) -> str:
        function = self.remark.function
        return self._at(self.remark.location) + (f" in {_code('@' + function)}" if function else "")

    @cached_property
    def brief(self) -> str:
        remark = self.remark
        maps = summary.index_map(remark)
        parts = [_code("; ".join(maps)) if maps else prose.as_markdown(_clipped(remark.message))]
        if blame := summary.untold_blame(remark):
            parts.append(f"(blocked by {_code(blame.op)} at {self._at(blame.location)})")
        if remark.bytes_saved:
            parts.append(f"(saves {summary.counted(remark.bytes_saved, 'byte')})")
        return f"- {self.place}: {' '.join(parts)}\n"

    @cached_property
    def title(self) -> str:
        maps = "; ".join(summary.index_map(self.remark))
        if maps:
            return prose.html_code(_clipped(maps))
        return prose.as_html(_clipped(self.remark.message))

    @cached_property
    def body(self) -> str:
        remark = self.remark
        saved = summary.counted(remark.bytes_saved, "byte")
        saving = f", saving {saved}" if remark.bytes_saved else ""
        opening = f"At {self.place}, {prose.as_markdown(_clipped(remark.message))}{saving}:"
        parts = [opening, _block("diff", [sign + line for sign, line in summary.diff(remark)])]
        if maps := summary.index_map(remark):
            parts += ["Index map:", _block("text", maps)]
        if proof := remark.proof:
            heading = f"Proof ({prose.as_markdown(_clipped(proof.status))})"
            if proof.method:
                heading += (
                    f", by {_code(proof.method)}, that {summary.method_meaning(proof.method)}"
                )
            parts += [f"{heading}:", _block("text", list(proof.obligations))]
        return "\n\n".join(parts) + "\n"


_Section = tuple[Group, list[_Entry]]


def render_markdown(log: Log) -> str:
    """As much of the log as fits in `LIMIT` bytes."""
    file = summary.only_file(log)
    missed, applied = (
        [(group, [_Entry(remark, file) for remark in group.remarks]) for group in sort(log)]
        for sort in (groups.misses, groups.rewrites)
    )
    steps = _steps(missed + applied)
    head = _summary(log, file)

    def document(count: int) -> str:
        for entry, _ in steps:
            entry.level = _HIDDEN
        for entry, level in steps[:count]:
            entry.level = level
        parts = [head, *_left_out(missed, applied)]
        for heading, sections, write in (
            ("Missed", missed, _misses),
            ("Rewrites", applied, _rewrites),
        ):
            if shown := [write(group, entries) for group, entries in sections if entries[0].level]:
                parts += [f"### {heading}\n", *shown]
        return "\n".join(parts)

    def overflows(count: int) -> bool:
        # No way of counting characters gives more than there are bytes.
        return len(document(count).encode()) > LIMIT

    if not overflows(len(steps)):
        return document(len(steps))
    return document(bisect_left(range(len(steps)), True, lo=1, key=overflows) - 1)


def _steps(sections: list[_Section]) -> list[tuple[_Entry, int]]:
    """What to show, the most wanted first.

    One whole example of each group comes first, then a line for each remark, then the rest. Within
    each stage the groups get equal room, so a frequent remark cannot crowd out a rare one.
    """
    ranked = []
    for _, (first, *rest) in sections:
        is_rewrite = first.remark.outcome == APPLIED
        stages = [
            ([first], _FULL if is_rewrite else _BRIEF),
            (rest, _BRIEF),
            (rest if is_rewrite else [], _FULL),
        ]
        for stage, (entries, level) in enumerate(stages):
            room = accumulate(
                len(entry.body if level == _FULL else entry.brief) for entry in entries
            )
            ranked += (((stage, used), (entry, level)) for used, entry in zip(room, entries))
    return [step for _, step in sorted(ranked, key=lambda pair: pair[0])]


def _summary(log: Log, file: str | None) -> str:
    lines = [f"## unview: {summary.headline(log)}", "", "| | Before | After |", "|---|--:|--:|"]
    lines += (
        f"| {name.capitalize()} | {before:,} | {after:,} |"
        for name, before, after in summary.census(log)
    )
    obligations = sum(len(remark.proof.obligations) for remark in log.applied if remark.proof)
    assumptions = summary.assumptions(log)
    lines += [
        "",
        *([f"- **File:** {_code(file)}"] if file else []),
        f"- **Proofs:** {summary.proved(log):,} of {summary.counted(len(log.applied), 'rewrite')}, "
        f"with {summary.counted(obligations, 'obligation')}.",
        f"- **Assumptions:**{'' if assumptions else ' none.'}",
        *(
            f"  - {_code(name)}, in {summary.counted(count, 'rewrite')}: {summary.meaning(name)}."
            for name, count in assumptions.most_common(_NAMED)
        ),
    ]
    if len(assumptions) > _NAMED:
        lines.append(f"  - and {len(assumptions) - _NAMED:,} more.")
    return "\n".join(lines) + "\n"


def _left_out(missed: list[_Section], applied: list[_Section]) -> Iterator[str]:
    misses = Counter(entry.level for _, entries in missed for entry in entries)
    rewrites = Counter(entry.level for _, entries in applied for entry in entries)
    counts = [
        ("", misses[_HIDDEN], "missed rewrite"),
        ("", rewrites[_HIDDEN], "applied rewrite"),
        ("the diff and proof of ", rewrites[_BRIEF], "listed rewrite"),
    ]
    if parts := [prefix + summary.counted(count, noun) for prefix, count, noun in counts if count]:
        yield (
            f"> Left out to fit a comment: {'; '.join(parts)}. "
            "The HTML and JSON logs have everything.\n"
        )


def _misses(group: Group, entries: list[_Entry]) -> str:
    lines = [entry.brief for entry in entries if entry.level]
    heading = f"**{_code(group.title)}**: {summary.counted(len(entries), 'op')}"
    text = f"{heading}\n\n{''.join(lines[:_UNFOLDED_MISSES])}"
    if len(entries) > _UNFOLDED_MISSES and len(lines) >= _UNFOLDED_MISSES:
        rest = "".join(lines[_UNFOLDED_MISSES:]) + _more(entries)
        return f"{text}\n{_folded(f'{len(entries) - _UNFOLDED_MISSES:,} more', rest)}"
    return text + _more(entries)


def _rewrites(group: Group, entries: list[_Entry]) -> str:
    first = entries[0].remark
    notes = ", ".join([first.pass_name, *(f"assumes {name}" for name in first.assumptions)])
    what, how = prose.as_html(_clipped(group.title)), prose.as_html(_clipped(notes))
    title = f"<b>{len(entries):,} &times;</b> {what} ({how})"
    if len(entries) == 1:
        return _folded(title, entries[0].body)
    whole = [_folded(entry.title, entry.body) for entry in entries if entry.level == _FULL]
    listed = "".join(entry.brief for entry in entries if entry.level == _BRIEF) + _more(entries)
    return _folded(title, "<blockquote>\n\n" + "\n".join([*whole, listed]) + "\n</blockquote>\n")


def _more(entries: list[_Entry]) -> str:
    hidden = sum(entry.level == _HIDDEN for entry in entries)
    return f"- and {hidden:,} more, left out\n" if hidden else ""


def _folded(title: str, body: str) -> str:
    return f"<details><summary>{title}</summary>\n\n{body}\n</details>\n"


def _code(text: str) -> str:
    return prose.markdown_code(_clipped(text))


def _block(language: str, lines: list[str]) -> str:
    lines = [*map(_clipped, lines)]
    count = bisect_left([*accumulate(map(len, lines))], _BLOCK)
    shown = lines[:count]
    if count < len(lines):
        shown.append(f"… {summary.counted(len(lines) - count, 'more line')} left out")
    text = "\n".join(shown)
    return f"{prose.fence(text, 3)}{language}\n{text}\n{prose.fence(text, 3)}"


def _clipped(text: str) -> str:
    text = printable(text)
    return text if len(text) <= _WIDTH else text[:_WIDTH] + " …"
