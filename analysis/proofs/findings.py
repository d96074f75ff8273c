"""What a walk says in the log about the ops that it has compared."""

from __future__ import annotations

import itertools
from collections.abc import Iterable

from ..outcomes import Proof

KEEPS_VALUES = "reads the same values as before, in bounds, from memory that is alive"
STAYS_VALID = "stays in bounds, in memory that is alive"
_MOST_LINES = 12


def walk_proof(
    findings: Iterable[str], conclusion: str, index_maps: Iterable[str], assumptions: Iterable[str]
) -> Proof:
    """The record of a walk that succeeded, cut to a size that a log can hold."""
    lines = list(dict.fromkeys(findings))
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES - 1 :] = [f"and so do {len(lines) - _MOST_LINES + 1} more ops"]
    index_map = "\n".join(itertools.islice(index_maps, _MOST_LINES))
    return Proof((*lines, conclusion), tuple(sorted(assumptions)), index_map, method="checker")
