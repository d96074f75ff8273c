"""`cleanup`: erases dead pure ops, shares constants, and folds an extract of an insert."""

from __future__ import annotations

from ...ir import Operation
from ...ir.dialects import arith, func, memref, vector
from ..builder import PatternBuilder
from ..context import Context, block_for_constants, constant_key
from ..patterns import Answer, Replace, pattern


def _is_dead(op: Operation, _: Context) -> bool:
    is_removable = op.is_pure or isinstance(op, memref.Allocation)
    return is_removable and not any(result.is_used for result in op.results)


@pattern("erase-dead", Operation, when=_is_dead)
def erase_dead(op: Operation, builder: PatternBuilder) -> Answer:
    """Erases a pure op or an allocation whose results nothing uses."""
    return Replace(code="dead-op", message=f"erased an unused {op.name}")


@pattern("share-constant", arith.Constant)
def share_constant(op: arith.Constant, builder: PatternBuilder) -> Answer:
    """Replaces a constant by an equal one that the function already has."""
    pool = builder.context.constants(block_for_constants(builder.block))
    shared = pool.get(constant_key(op))
    if not shared or not shared.block:
        shared = pool[constant_key(op)] = op
    if shared is op or op.result.is_pinned:
        return None
    builder.bring_in_reach(shared)
    return Replace(
        [shared.result], code="constant-shared", message=f"{op.result} repeats {shared.result}"
    )


@pattern("fold-extract", vector.Extract)
def fold_extract(op: vector.Extract, builder: PatternBuilder) -> Answer:
    """Replaces an element taken from a vector by the value that was inserted there."""
    if not (value := op.inserted_value) or op.result.is_pinned:
        return None
    return Replace(
        [value],
        code="extract-folded",
        message=f"{op.result} is the {value} that was inserted there",
    )


@pattern("erase-spent-constant", (memref.Global, func.Function))
def erase_spent_constant(op: memref.Global | func.Function, builder: PatternBuilder) -> Answer:
    """Erases a private constant or function once a rewrite has taken its last user."""
    context = builder.context
    is_spent = op.symbol in context.dropped_symbols and (
        isinstance(op, func.Function) or op.is_constant
    )
    if not is_spent or op.visibility != "private":
        return None
    if context.analyses.callers.mentions(op, op.symbol):
        return None
    return Replace(code="dead-op", message=f"erased @{op.symbol}, which nothing uses any more")


PATTERNS = [erase_dead, share_constant, fold_extract, erase_spent_constant]
