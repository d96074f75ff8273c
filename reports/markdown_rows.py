"""The lists of the Markdown log: what has changed, what needs action, and what is left."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from ..ir import Location
from ..ir.source import printable
from ..rewrites import Remark
from ..rewrites.advice import advice_for
from ..rewrites.remarks import LOOPS
from . import prose, summary
from .baseline import BaselineChanges
from .review import Item, Review

_WIDTH = 500
_UNFOLDED = 10
_MOST_LINES = 60
_BESIDE_A_BASELINE = 3  # of a list that is no news, so that the difference stays on one screen


@dataclass(eq=False)
class Row:
    """One op, in one line. It is shown if its level is above 0."""

    brief: str
    codes: Sequence[str] = ()
    level: int = 0


@dataclass
class Listing:
    """A heading, the rows, and the advice for each code among them."""

    title: str
    rows: list[Row]
    most: int | None = None  # the rows past this many are only counted
    is_urgent: bool = False  # all its rows get room ahead of any list of rewrites

    @cached_property
    def offered(self) -> list[Row]:
        """The rows that are shown if there is room."""
        return self.rows[: self.most]

    @cached_property
    def examples(self) -> list[Row]:
        """The first few rows, and the first for each reason."""
        firsts = {tuple(row.codes): row for row in reversed(self.offered)}
        chosen = {*self.offered[:_UNFOLDED], *firsts.values()}
        return [row for row in self.offered if row in chosen]

    @property
    def others(self) -> list[Row]:
        """The offered rows that are no examples."""
        examples = set(self.examples)
        return [row for row in self.offered if row not in examples]

    def __str__(self) -> str:
        shown = [row for row in self.offered if row.level]
        lines = [row.brief for row in shown]
        if hidden := len(self.rows) - len(shown):
            lines.append(f"- and {hidden:,} more, in the HTML and JSON logs\n")
        parts = [f"### {self.title}\n"]
        counts = Counter(name for row in self.rows for name in row.codes)
        if len(shown) > _UNFOLDED:
            rest = folded(f"{len(self.rows) - _UNFOLDED:,} more", "".join(lines[_UNFOLDED:]))
            parts += ["".join(lines[:_UNFOLDED]), rest]
        else:
            parts.append("".join(lines))
        for name in dict.fromkeys(name for row in shown for name in row.codes):
            heading = f"**{code(name)}**, {summary.counted(counts[name], 'op')}."
            parts.append(f"{heading} {prose.as_markdown(advice_for(name))}".rstrip() + "\n")
        return "\n".join(parts)


def listings(review: Review, file: str | None) -> tuple[list[Listing], list[Listing]]:
    """The lists of what has changed since the baseline, and those of what stands."""
    changes = review.changes
    new, growth = set(map(id, changes.new_misses if changes else ())), set(review.growth)

    def is_new(item: Item) -> bool:
        return item in growth or not new.isdisjoint(map(id, review.reasons(item)))

    most = _BESIDE_A_BASELINE if changes else None
    urgent = _merged([item for item in review.urgent if not is_new(item)], review, file)
    left = [_of_item(item, review, file) for item in review.remaining if not is_new(item)]
    title = "Left, by bytes" if any(item.bytes for item in review.remaining) else "Left"
    standing = [Listing("Needs action", urgent, most, is_urgent=True), Listing(title, left, most)]
    changed: list[Listing] = []
    if changes:
        items = list(filter(is_new, (*review.urgent, *review.remaining)))
        told = {id(remark) for item in items for remark in review.reasons(item)}
        rows = [_of_item(item, review, file) for item in items if item not in growth]
        rows += (_of_remark(miss, file) for miss in changes.new_misses if id(miss) not in told)
        more = [_of_item(item, review, file) for item in review.growth]
        changed = [
            Listing("What moves more", more, is_urgent=True),
            Listing("New misses", rows, is_urgent=True),
            *_other_changes(changes, file),
        ]
    return [each for each in changed if each.rows], [each for each in standing if each.rows]


def _merged(items: list[Item], review: Review, file: str | None) -> list[Row]:
    """One row for all the ops that have the same trouble, so that a rare one is not buried."""
    alike: dict[Hashable, list[Item]] = {}
    for item in items:
        key = item.message, item.others, item.bytes, item.location.file
        alike.setdefault(key, []).append(item)
    rows: list[Row] = []
    for first, *rest in alike.values():
        row = _of_item(first, review, file)
        if rest:
            lines = ", ".join(str(item.location.line) for item in rest[:_MOST_LINES])
            if len(rest) > _MOST_LINES:
                lines += f" and {len(rest) - _MOST_LINES:,} more"
            also = f"The same at {'line' if len(rest) == 1 else 'lines'} {lines}."
            codes = [remark.code for item in (first, *rest) for remark in review.reasons(item)]
            row = Row(f"{row.brief.rstrip()}. {also}\n", codes)
        rows.append(row)
    return rows


def _other_changes(changes: BaselineChanges, file: str | None) -> Iterator[Listing]:
    yield Listing("New assumptions", [_of_remark(each, file) for each in changes.new_assumptions])
    gone = (*changes.gone_misses, *changes.gone_assumptions)
    old_file = gone[0].location.file if gone else None
    rows = [Row(_of_remark(remark, old_file).brief) for remark in gone]
    yield Listing("Gone, at the baseline's lines", rows, _UNFOLDED)


def _of_item(item: Item, review: Review, file: str | None) -> Row:
    reasons = review.reasons(item)
    opening = place(item.location, item.function, item.layer, file)
    if item.bytes:
        opening = f"**{summary.size(item.bytes)}**, {opening}"
    if not reasons:
        return Row(f"- {opening}: {prose.as_markdown(clipped(item.message))}\n")
    text = "; ".join(_reason(remark, file) for remark in reasons)
    fate = "turned into loops, since " if item.state == LOOPS else ""
    return Row(f"- {opening}: {fate}{text}\n", list(dict.fromkeys(r.code for r in reasons)))


def _of_remark(remark: Remark, file: str | None) -> Row:
    opening = place(remark.location, remark.function, remark.layer, file)
    if not remark.assumptions:
        return Row(f"- {opening}: {_reason(remark, file)}\n", [remark.code])
    names = " and ".join(map(code, remark.assumptions[:_UNFOLDED]))
    return Row(f"- {opening}: {prose.as_markdown(clipped(remark.message))}, assuming {names}\n")


def _reason(remark: Remark, file: str | None) -> str:
    notes = [code(remark.code)]
    if blame := summary.untold_blame(remark):
        notes.append(f"blocked by {code(blame.op)} at {place(blame.location, '', '', file)}")
    return f"{prose.as_markdown(clipped(remark.message))} ({', '.join(notes)})"


def place(location: Location, function: str, layer: str, file: str | None) -> str:
    """Where an op is, and the layer that it came from."""
    text = prose.as_markdown(clipped(summary.place(location, file)))
    text += f" in {code('@' + function)}" if function else ""
    return text + (f", from {code(layer)}" if layer else "")


def folded(title: str, body: str) -> str:
    """A part that opens on a click."""
    return f"<details><summary>{title}</summary>\n\n{body}\n</details>\n"


def code(text: str) -> str:
    """Any text as a code span of bounded length."""
    return prose.markdown_code(clipped(text))


def clipped(text: str) -> str:
    """Any text as one printable line of bounded length."""
    text = printable(text)
    return text if len(text) <= _WIDTH else text[:_WIDTH] + " …"
