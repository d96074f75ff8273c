"""The difference between two logs. Remarks match even if lines moved or values were renumbered."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass
from difflib import SequenceMatcher

from ..ir.text.scanner import SUFFIX_NAME
from ..rewrites import Log, Remark
from ..rewrites.remarks import GONE, MISSED, Fate

_NAME = re.compile(rf"[%#]{SUFFIX_NAME}(?:#\d+)?")
_NUMBER = re.compile(r"_?\d+")
_TRAILING_LOC = re.compile(r"\sloc\(.*")
_COMPARED_WIDTH = 200  # a long line was cut at a place that depends on the names in it


@dataclass(frozen=True)
class BaselineChanges:
    """The remarks that only the present log has, and those that only the baseline has."""

    new_misses: list[Remark]
    gone_misses: list[Remark]
    new_assumptions: list[Remark]  # rewrites that rest on one
    gone_assumptions: list[Remark]


def changes_since(baseline: Log, log: Log) -> BaselineChanges:
    """Compares a log with a stored one, which may be from any release."""
    new_misses = [m for m in _misses_of(log) if {m.pattern, m.code}.isdisjoint(baseline.untried)]
    old, new = ([r for r in each.applied if r.assumptions] for each in (baseline, log))
    return BaselineChanges(*_unmatched(_misses_of(baseline), new_misses), *_unmatched(old, new))


def moving_more(baseline: Log, log: Log) -> list[Fate]:
    """The copies and other moves that stay, and that the baseline has none like."""

    def moves(side: Log) -> list[Fate]:
        staying = (f for f in (*side.fates, *side.moves) if f.outcome != GONE and f.bytes)
        return sorted(staying, key=lambda fate: fate.location)

    def keys(fates: list[Fate]) -> list[Hashable]:
        return [(fate.function, _plain(fate.source), fate.bytes) for fate in fates]

    new = moves(log)
    return [new[k] for k in _spare(keys(moves(baseline)), keys(new))[1]]


def _misses_of(log: Log) -> list[Remark]:
    """Without those of a copy or a view that went after all."""
    made_good = {k for fate in log.fates if fate.outcome == GONE for k in fate.remarks}
    return [r for k, r in enumerate(log.remarks) if r.outcome == MISSED and k not in made_good]


def _unmatched(old: list[Remark], new: list[Remark]) -> tuple[list[Remark], list[Remark]]:
    """Those of `new` with no match, and those of `old`. Each key gets what the last one left.

    A remark that quotes its source line is matched by that, and any other by what else it has.
    """
    old, new = (sorted(side, key=lambda remark: remark.location) for side in (old, new))
    for key in (_by_names, _by_source, _by_message, _by_place, _by_reason):
        needs_source = key in (_by_names, _by_source)
        old_keys: list[Hashable] = [key(r) if bool(r.source) == needs_source else None for r in old]
        spare_old, spare_new = _spare(old_keys, list(map(key, new)))
        old, new = [old[k] for k in spare_old], [new[k] for k in spare_new]
    return new, old


def _spare(old: list[Hashable], new: list[Hashable]) -> tuple[list[int], list[int]]:
    """The positions on each side that have no counterpart on the other."""
    # Matching in order tells which one of several that look alike is the new one.
    spare_old, spare_new = list[int](), list[int]()
    for change, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        if change != "equal":
            spare_old += range(start, end)
            spare_new += range(new_start, new_end)
    moved = Counter(old[k] for k in spare_old) & Counter(new[k] for k in spare_new)
    return _without(spare_old, old, moved), _without(spare_new, new, moved)


def _without(positions: list[int], keys: list[Hashable], taken: Counter[Hashable]) -> list[int]:
    left, kept = taken.copy(), list[int]()
    for position in positions:
        if left[keys[position]] > 0:
            left[keys[position]] -= 1
        else:
            kept.append(position)
    return kept


def _by_reason(remark: Remark) -> Hashable:
    return remark.function, remark.assumptions or (remark.pass_name, remark.code)


def _by_names(remark: Remark) -> Hashable:
    """A printer renumbers values, and keeps the rest of each name."""
    stems = tuple(_NUMBER.sub("", name) for name in _NAME.findall(remark.source))
    return _by_source(remark), stems


def _plain(source: str) -> str:
    return "".join(_NAME.sub("%", _TRAILING_LOC.sub("", source)).split())[:_COMPARED_WIDTH]


def _by_source(remark: Remark) -> Hashable:
    return _by_reason(remark), _plain(remark.source)


def _by_message(remark: Remark) -> Hashable:
    """Without the advice that may follow the reason."""
    return _by_reason(remark), _NUMBER.sub("", remark.message.partition(";")[0])


def _by_place(remark: Remark) -> Hashable:
    line, column = remark.location.line, remark.location.column
    return remark.function, remark.assumptions or remark.pass_name, line, column
