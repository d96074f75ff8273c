"""The rows of the HTML page. Each remark is in exactly one, so that a link to it has a target."""

from __future__ import annotations

from dataclasses import dataclass, field

from ..rewrites import Remark
from ..rewrites.remarks import APPLIED
from . import groups
from .review import Item, Review


@dataclass
class PageRow:
    """An op that needs a look, or a rewrite."""

    id: str
    subject: Item | Remark
    remark: Remark | None  # the one that says most about it
    outcome: str
    rewrite: int | None = None  # for an item, the position of the rewrite that made it what it is
    other_misses: list[tuple[int, Remark]] = field(default_factory=list)  # with their positions
    lines: set[int] = field(default_factory=set)  # of the input, which a search finds it by

    @property
    def passes(self) -> list[str]:
        """Each pass that has a remark in this row."""
        remarks = (self.remark, *(miss for _, miss in self.other_misses))
        return list(dict.fromkeys(remark.pass_name for remark in remarks if remark))


@dataclass(frozen=True)
class Rows:
    """The sections of the page, in their order."""

    urgent: list[PageRow]
    remaining: list[PageRow]
    rewrites: list[tuple[str, list[PageRow]]]  # under their titles
    made_good: list[PageRow]  # misses whose op went with no rewrite of its own
    views: list[PageRow]  # those with no remark

    @property
    def all(self) -> list[PageRow]:
        """Every row."""
        rewrites = (row for _, rows in self.rewrites for row in rows)
        return [*self.urgent, *self.remaining, *rewrites, *self.made_good, *self.views]


def rows_of(review: Review) -> Rows:
    """Sorts a log into rows. The remark at position k has the id `rk`."""
    log = review.log
    own = {
        k: PageRow(f"r{k}", remark, remark, remark.outcome) for k, remark in enumerate(log.remarks)
    }
    item_rows: list[PageRow] = []
    hosts: dict[int, PageRow] = {}  # the row that tells the remark at each position
    for item in (*_varied(review.urgent), *review.remaining):
        row = _row_of(item, f"op{len(item_rows)}", review)
        item_rows.append(row)
        if item.position is not None and item.position not in hosts:
            hosts[item.position] = row
            if own[item.position].outcome != APPLIED:
                row.id = own[item.position].id
    for fate in log.fates:
        if host := next((hosts[k] for k in reversed(fate.remarks) if k in hosts), None):
            hosts.update({k: host for k in fate.remarks if k not in hosts})
            applied = (k for k in reversed(fate.remarks) if log.remarks[k].outcome == APPLIED)
            host.rewrite = next(applied, None)

    rewrites = [row for row in own.values() if row.outcome == APPLIED]
    by_place = {row.subject.location: row for row in rewrites}  # all that an old log has to go by
    made_good: list[PageRow] = []
    for position, miss in enumerate(log.remarks):
        if miss.outcome == APPLIED:
            continue
        later = miss.superseded_by
        host = hosts.get(position) or (by_place.get(miss.location) if later is None else own[later])
        if host is None:
            made_good.append(own[position])
        elif host.id != own[position].id:
            host.other_misses.append((position, miss))
    split = len(review.urgent)
    views = [_row_of(item, f"view{k}", review) for k, item in enumerate(review.unremarked)]
    rows = Rows(item_rows[:split], item_rows[split:], _titled(review, rewrites), made_good, views)
    for fate in (fate for fate in log.fates if fate.remarks):
        own[fate.remarks[-1]].lines.add(fate.location.line)
    for row in rows.all:
        for remark in filter(None, (row.remark, *(miss for _, miss in row.other_misses))):
            row.lines.update(remark.lines, [remark.blame.location.line] if remark.blame else [])
    return rows


def _varied(items: list[Item]) -> list[Item]:
    """One item with each message comes first, so that repeats cannot bury it."""
    firsts: dict[str, Item] = {}
    for item in items:
        firsts.setdefault(item.message, item)
    return sorted(items, key=lambda item: firsts[item.message] is not item)


def _row_of(item: Item, row_id: str, review: Review) -> PageRow:
    remark = None if item.position is None else review.log.remarks[item.position]
    rewrite = item.position if remark and remark.outcome == APPLIED else None
    return PageRow(
        row_id, item, remark, "changed" if item.state == APPLIED else item.state, rewrite
    )


def _titled(review: Review, rewrites: list[PageRow]) -> list[tuple[str, list[PageRow]]]:
    """The rewrites by kind, with the kinds that save the most bytes first."""
    kinds = groups.rewrites(review.log)
    kinds.sort(key=lambda group: -sum(remark.bytes_saved for remark in group.remarks))
    # Equal remarks have rows of their own, which are handed out in turn.
    waiting: dict[int, list[PageRow]] = {}
    for row in reversed(rewrites):
        waiting.setdefault(id(row.remark), []).append(row)
    return [(kind.title, [waiting[id(remark)].pop() for remark in kind.remarks]) for kind in kinds]
