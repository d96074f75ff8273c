"""`cleanup`: erases dead pure ops, shares constants, and folds an extract of an insert."""

from __future__ import annotations

from ...analysis.proofs.replacement import inserted_value
from ...ir import Operation
from ...ir.dialects import arith, memref, vector
from ..context import constant_key, home_of
from ..draft import Draft
from ..patterns import Answer, Replace, pattern

_PURE = tuple(kind for kind in Operation.registry.values() if kind.is_pure)


@pattern("erase-dead", (*_PURE, memref.Allocation))
def erase_dead(op: Operation, draft: Draft) -> Answer:
    if any(result.is_used for result in op.results):
        return None
    return Replace(code="dead-op", message=f"erased an unused {op.name}")


@pattern("share-constant", arith.Constant)
def share_constant(op: arith.Constant, draft: Draft) -> Answer:
    pool = draft.context.constants(home_of(draft.block))
    shared = pool.get(constant_key(op))
    if not shared or not shared.block:
        shared = pool[constant_key(op)] = op
    if shared is op or op.result.is_pinned:
        return None
    draft.bring_in_reach(shared)
    return Replace(
        [shared.result], code="constant-shared", message=f"{op.result} repeats {shared.result}"
    )


@pattern("fold-extract", vector.Extract)
def fold_extract(op: vector.Extract, draft: Draft) -> Answer:
    if not (value := inserted_value(op)) or op.result.is_pinned:
        return None
    return Replace(
        [value],
        code="extract-folded",
        message=f"{op.result} is the {value} that was inserted there",
    )


PATTERNS = [erase_dead, share_constant, fold_extract]
