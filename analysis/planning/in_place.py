"""Whether a statement may write its result over its input."""

from __future__ import annotations

from collections.abc import Sequence

from ...ir import Value
from ...ir.accesses import Effect
from ..accesses.chains import base_of
from .references import Reference
from .regions import Grid, is_one_to_one, is_part_of
from .scope import Scope


def write_in_step(
    scope: Scope,
    references: Sequence[Reference],
    source: Value,
    target: Value,
    overlay: Grid | None = None,
) -> Reference | None:
    """A statement's one write to `target`, if it takes the place of all that it is computed from.

    Each trip must read of `source` only the element that it then writes, and no two trips may write
    one element. `overlay` has a layout of each base, such that equal indices are to share a place.
    Without one, equal addresses are.
    """
    reads = [each for each in references if base_of(each.access.buffer) is source]
    writes = [each for each in references if base_of(each.access.buffer) is target]
    if source is target:
        reads, writes = reads[:-1], writes[-1:]
    if len(writes) != 1:
        return None
    (write,) = writes
    if write.effect is not Effect.WRITE or not (write.is_exact and write.region):
        return None
    for read in reads:
        is_earlier = read.domain is write.domain and references.index(read) < references.index(
            write
        )
        if read.effect is not Effect.READ or not (is_earlier and read.is_exact and read.region):
            return None
        pair = read.region, write.region
        if not (is_part_of(scope, pair, overlay) if overlay else read.region == write.region):
            return None
    return write if is_one_to_one(scope, write.region) else None
