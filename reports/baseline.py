"""The difference between two logs. Remarks match even if lines moved or values were renumbered."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from ..ir.text.scanner import SUFFIX_NAME
from ..rewrites import Log, Remark
from ..rewrites.remarks import GONE, MISSED

_NAME = re.compile(rf"[%#]{SUFFIX_NAME}(?:#\d+)?")


@dataclass(frozen=True)
class Changes:
    """The remarks that only the present log has, and those that only the baseline has."""

    new_misses: list[Remark]
    gone_misses: list[Remark]
    new_assumptions: list[Remark]  # rewrites that rest on one
    gone_assumptions: list[Remark]


def changes_since(baseline: Log, log: Log) -> Changes:
    """Compares a log with a stored one, which may be from any release."""
    misses = _unmatched(_misses_of(baseline), _misses_of(log))
    old, new = ([r for r in each.applied if r.assumptions] for each in (baseline, log))
    return Changes(*misses, *_unmatched(old, new))


def _misses_of(log: Log) -> list[Remark]:
    """Without those of a copy or a view that went after all."""
    made_good = {k for fate in log.fates if fate.outcome == GONE for k in fate.remarks}
    return [r for k, r in enumerate(log.remarks) if r.outcome == MISSED and k not in made_good]


def _unmatched(old: Sequence[Remark], new: Sequence[Remark]) -> tuple[list[Remark], list[Remark]]:
    """Those of `new` with no match, and those of `old`."""
    old, new = (sorted(side, key=lambda remark: remark.location) for side in (old, new))
    has_sources = all(remark.source for remark in (*old, *new))
    old_keys, new_keys = ([_key(remark, has_sources) for remark in side] for side in (old, new))
    # Matching in order tells which one of several that look alike is the new one.
    spare_old, spare_new = list[int](), list[int]()
    matcher = SequenceMatcher(None, old_keys, new_keys, autojunk=False)
    for change, start, end, new_start, new_end in matcher.get_opcodes():
        if change != "equal":
            spare_old += range(start, end)
            spare_new += range(new_start, new_end)
    moved = Counter(old_keys[k] for k in spare_old) & Counter(new_keys[k] for k in spare_new)
    return (
        [new[k] for k in _without(spare_new, new_keys, moved)],
        [old[k] for k in _without(spare_old, old_keys, moved)],
    )


def _without(positions: list[int], keys: list[Hashable], taken: Counter[Hashable]) -> list[int]:
    left, kept = taken.copy(), list[int]()
    for position in positions:
        if left[keys[position]] > 0:
            left[keys[position]] -= 1
        else:
            kept.append(position)
    return kept


def _key(remark: Remark, by_source: bool) -> Hashable:
    """An old log has no source lines, and its sentences may be worded otherwise."""
    text = "".join(_NAME.sub("%", remark.source).split()) if by_source else ""
    return remark.function, remark.assumptions or remark.code, text
