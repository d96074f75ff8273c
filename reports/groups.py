"""Puts like remarks together, in the order of their lines."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass

from ..rewrites import Log, Remark
from .prose import is_name, tokens


@dataclass(frozen=True)
class Group:
    """Like remarks, under one heading."""

    title: str
    remarks: list[Remark]


def misses(log: Log) -> list[Group]:
    """One group for each reason, the most frequent first."""
    groups = _grouped(log.missed, lambda remark: remark.code)
    return [Group(remarks[0].code, remarks) for remarks in sorted(groups, key=len, reverse=True)]


def rewrites(log: Log) -> list[Group]:
    """The rewrites whose messages differ only in names and numbers, in the order of the log."""
    return [Group(_common(remarks), remarks) for remarks in _grouped(log.applied, _kind)]


def _grouped(remarks: Iterable[Remark], key: Callable[[Remark], Hashable]) -> list[list[Remark]]:
    groups: dict[Hashable, list[Remark]] = {}
    for remark in remarks:
        groups.setdefault(key(remark), []).append(remark)
    return [sorted(group, key=lambda remark: remark.location) for group in groups.values()]


def _kind(remark: Remark) -> Hashable:
    words = tuple(
        "" if is_name(token) or token[0].isdigit() else token for token in tokens(remark.message)
    )
    return remark.pass_name, remark.code, remark.assumptions, words


def _common(remarks: list[Remark]) -> str:
    columns = zip(*(tokens(remark.message) for remark in remarks))
    return "".join(column[0] if len(set(column)) == 1 else "…" for column in columns)
