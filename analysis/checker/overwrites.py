"""Drops the writes that are overwritten unseen. That matters only where buffers may alias."""

from __future__ import annotations

from ..index import terms
from .charts import Charts
from .model import Access
from .program import ProgramModel
from .writes import nest_of


def drop_overwritten(program: ProgramModel, charts: Charts) -> bool:
    """Returns whether there was such a write."""
    dropped = False
    for segment in program.segments:
        kept = [write for write in segment.writes if not _is_overwritten(write, program, charts)]
        dropped |= len(kept) < len(segment.writes)
        segment.writes = kept
    return dropped


def _is_overwritten(write: Access, program: ProgramModel, charts: Charts) -> bool:
    relation = charts.relation(write) if write.value and not write.is_unchanged else None
    if not relation or not program.is_exposed(write.root):
        return False
    for later in write.site.segment.writes:
        there = charts.relation(later) if nest_of(later) > write.position and later.value else None
        if (
            there
            and there.chart == relation.chart
            and relation.elements.range() <= there.elements.range()
        ):
            return not _may_be_seen(write, later, program)
    return False


def _may_be_seen(write: Access, later: Access, program: ProgramModel) -> bool:
    start, end = nest_of(write), nest_of(later)
    # A write that depends on data reads what it may leave in place.
    masked = (each for each in program.writes if each.guard != terms.TRUE)
    return any(start <= event.position <= end for event in program.events) or any(
        start <= nest_of(read) <= end and program.may_share(read.root, write.root)
        for read in (*program.reads, *masked)
    )
