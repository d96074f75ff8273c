"""The log as a compiler's diagnostics, with what a reviewer needs most at the top."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import click

from ..ir import Location
from ..ir.source import printable
from ..rewrites import Log, Remark
from ..rewrites.advice import advice_for
from ..rewrites.remarks import APPLIED, LOOPS
from . import summary
from .baseline import BaselineChanges
from .review import Item, Review


def render_text(log: Log, baseline: Log | None = None, color: bool = False) -> str:
    """The changes, the figures, what is urgent, what is left, the rewrites and the totals."""
    text = "\n".join(_Writer(Review(log, baseline)).lines()) + "\n"
    return text if color else click.unstyle(text)


def since_baseline(review: Review) -> str:
    """The changes and the change in each figure, in one line."""
    parts = [review.change_headline] if review.changes else []
    parts += (
        f"{figure.name.lower()} {figure.since_baseline}"
        for figure in summary.figures(review.log, review.baseline)
        if figure.since_baseline
    )
    return "; ".join(parts)


class _Writer:
    """Tells each op once, in the first section that it belongs to."""

    def __init__(self, review: Review) -> None:
        self.review = review
        self.remarks = review.log.remarks
        self.told: set[int] = set()  # the identities of remarks, since two may be equal
        self.loops = {
            position: self.remarks[fate.remarks[-1]]
            for fate in review.log.fates
            if fate.outcome == LOOPS
            for position in fate.remarks
        }

    def lines(self) -> Iterator[str]:
        review, log = self.review, self.review.log
        if review.changes:
            yield _bold(f"Since the baseline: {since_baseline(review)}")
            yield from self._changes(review.changes)
            yield ""
        figures = summary.figures(log)
        yield from (_bold(f"{f.name}: {f.before} -> {f.after} ({f.change})") for f in figures)
        yield from (f"{title}: {phrase}" for title, phrase in review.fate_phrases)
        yield from summary.notes(log, review.baseline)
        for title, items in (("Needs action", review.urgent), ("Left, by bytes", review.remaining)):
            yield from _section(title, [line for item in items for line in self._item(item)])
        rewrites = [remark for remark in log.applied if id(remark) not in self.told]
        yield from _section("Rewrites", [line for each in rewrites for line in self._remark(each)])
        totals = [f"{name} {old:,} -> {new:,}" for name, old, new in summary.census(log)]
        totals += (f"{f.name.lower()} {f.before} -> {f.after} ({f.change})" for f in figures)
        yield ""
        yield "; ".join([_bold(summary.headline(log)), *totals])

    def _changes(self, changes: BaselineChanges) -> Iterator[str]:
        items = (*self.review.urgent, *self.review.remaining)
        item_of = {id(self.remarks[i.position]): i for i in items if i.position is not None}
        for item in self.review.growth:
            yield from self._item(item)
        for remark in (*changes.new_misses, *changes.new_assumptions):
            if id(remark) in item_of:
                yield from self._item(item_of[id(remark)])
            elif id(remark) not in self.told:
                yield from self._remark(remark)
        for miss in changes.gone_misses:
            yield _note(miss.location, f"gone since the baseline: {miss.message} [{miss.code}]")
        for remark in changes.gone_assumptions:
            names = " and ".join(remark.assumptions)
            yield _note(remark.location, f"no longer assumes {names}: {remark.message}")

    def _item(self, item: Item) -> Iterator[str]:
        details = [f"still moves {summary.size(item.bytes)}"] if item.bytes else []
        if item.position is None:
            if id(item) in self.told:
                return
            self.told.add(id(item))
            yield _diagnostic(item.location, "left", item.message, "")
            details += [f"from {item.layer}"] if item.layer else []
            yield from (f"  {printable(detail)}" for detail in details)
            return
        remark = self.remarks[item.position]
        main = self.loops.get(item.position, remark)
        if id(main) in self.told:
            return
        reasons = self.review.reasons(item)
        if remark.outcome == APPLIED and not item.code and item.state != LOOPS:
            details.append(f"left: {item.message}")
        yield from self._remark(main, details, [each for each in reasons if each is not main])

    def _remark(
        self, remark: Remark, extra: Sequence[str] = (), reasons: Sequence[Remark] = ()
    ) -> Iterator[str]:
        """`reasons` are the other misses of its op, which are told along with it."""
        self.told.update(map(id, (remark, *reasons)))
        yield _diagnostic(remark.location, remark.outcome, remark.message, remark.code)
        saved = summary.counted(remark.bytes_saved, "byte")
        label = "not removed" if remark.outcome == APPLIED else "also"
        advice = dict.fromkeys(advice_for(each.code) for each in (remark, *reasons))
        details = [
            *summary.index_map(remark),
            *extra,
            *([f"saves {saved}"] if remark.bytes_saved else []),
            *([f"from {remark.layer}"] if remark.layer else []),
            *(f"assumes {name}: {summary.meaning(name)}" for name in remark.assumptions),
            *(f"{label}: {reason.message} [{reason.code}]" for reason in reasons),
            *(f"advice: {sentence}" for sentence in advice if sentence),
        ]
        yield from (f"  {printable(detail)}" for detail in details)
        for blame in dict.fromkeys(each.blame for each in (remark, *reasons) if each.blame):
            yield _note(blame.location, f"blocked by {blame.op}")


def _section(title: str, lines: list[str]) -> list[str]:
    return ["", _bold(f"{title}:"), *lines] if lines else []


def _diagnostic(location: Location, outcome: str, message: str, code: str) -> str:
    color = "green" if outcome == APPLIED else "yellow"
    label = click.style(f"remark: {printable(outcome)}:", fg=color)
    line = f"{_bold(f'{location}:')} {label} {printable(message)}"
    return f"{line} {click.style(f'[{printable(code)}]', dim=True)}" if code else line


def _note(location: Location, message: str) -> str:
    return f"{_bold(f'{location}:')} {click.style('note:', fg='cyan')} {printable(message)}"


def _bold(text: str) -> str:
    return click.style(printable(text), bold=True)
