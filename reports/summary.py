"""The counts and phrases that the formats share."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

from ..analysis.proof import NO_ALIAS, VIEW_WITHIN_BASE
from ..rewrites import Log, Remark

K = TypeVar("K", bound=Hashable)

_ASSUMPTIONS = {
    VIEW_WITHIN_BASE: "a view with a dynamic offset, size or stride stays inside its base",
    NO_ALIAS: "memref arguments overlap neither one another nor a global",
}


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def meaning(assumption: str) -> str:
    return _ASSUMPTIONS.get(assumption, "stated by the pattern")


def assumptions(log: Log) -> Counter[str]:
    """How many rewrites rest on each assumption."""
    return Counter(name for remark in log.applied for name in remark.assumptions)


def proved(log: Log) -> int:
    return sum(remark.proof is not None and remark.proof.status == "proved" for remark in log.applied)


def headline(log: Log) -> str:
    return f"{counted(len(log.applied), 'rewrite')} applied, {proved(log):,} proved, {len(log.missed):,} missed"


def census(log: Log) -> list[tuple[str, int, int]]:
    """Each count's name, and its value before and after."""
    return [(key.replace("_", " "), value, getattr(log.after, key)) for key, value in vars(log.before).items()]


def grouped(remarks: Iterable[Remark], key: Callable[[Remark], K]) -> dict[K, list[Remark]]:
    """Groups, and the remarks in each, keep the order of the log."""
    groups: dict[K, list[Remark]] = {}
    for remark in remarks:
        groups.setdefault(key(remark), []).append(remark)
    return groups


def index_map(remark: Remark) -> list[str]:
    """One line for each loop nest."""
    return remark.proof.index_map.split("\n") if remark.proof and remark.proof.index_map else []
