"""`elide-copies`: a copy through views becomes loops that index the base buffers."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from functools import partial

from ....analysis.accesses.chains import view_chain
from ....analysis.outcomes import Obstacle
from ....analysis.planning.layout_conflicts import is_contiguous
from ....analysis.planning.polynomials import Polynomial, terms_of
from ....analysis.planning.scope import Scope
from ....ir import MemRefType, Value
from ....ir.dialects import memref, scf, views
from ...builder import PatternBuilder
from ...patterns import Answer, Pattern, Refusal, Replace
from ..shared import opaque_ops
from ..shared.copies import erase_if_idle, erase_self_copy, move_element, why_not_a_plain_copy
from ..shared.elements import (
    element_at,
    indexable_base,
    indexable_chain,
    not_indexable,
)
from ..shared.footprints import footprint
from ..shared.indices import IndexBuilder
from ..shared.locate import Radix
from .loop_plans import LoopNest, plan

KEPT_CONTIGUOUS = "kept-contiguous"


def patterns(keep_contiguous: bool = False) -> list[Pattern]:
    """The pass's patterns. With `keep_contiguous`, a copy that can be a `memcpy` stays."""
    return [
        Pattern("elide-copy", memref.Copy, partial(elide_copy, keep_contiguous=keep_contiguous)),
        opaque_ops.report_copies,
    ]


def elide_copy(copy: memref.Copy, builder: PatternBuilder, keep_contiguous: bool = False) -> Answer:
    """Replaces a copy through views by loads and stores on their bases."""
    if copy.source is copy.target:
        return erase_self_copy(copy)
    scope, operands = builder.context.analyses.scope(copy).at(copy), (copy.target, copy.source)
    if erased := erase_if_idle(scope, copy):
        return erased
    target, source = map(scope.layout, operands)
    if all(_is_whole(operand) for operand in operands):
        return None
    if refusal := why_not_a_plain_copy(scope, copy):
        return refusal
    if keep_contiguous and all(_is_memcpy_operand(scope, operand) for operand in operands):
        return Refusal(
            KEPT_CONTIGUOUS,
            "the copy is contiguous, so it is left to memcpy, as keep-contiguous asks",
        )
    kept = _views_that_stay(scope, operands)
    bases = [operand if operand in kept else indexable_base(operand) for operand in operands]
    sizes = [max(pair, key=_how_factored) for pair in zip(target.sizes, source.sizes)]
    nests = plan(
        sizes,
        [(scope.layout(operand), scope.layout(base)) for operand, base in zip(operands, bases)],
    )
    build_nests(scope, builder, nests, [0] * len(sizes), operands, bases)
    count = sum(isinstance(op, scf.For) for added in builder.added for op in added.walk())
    if count:
        how = "1 loop" if count == 1 else f"{count} loops"
    else:
        how = "a load and a store" if len(nests) == 1 else "loads and stores"
    footprints = (footprint(scope, *side) for side in zip(("target", "source"), operands, bases))
    return Replace(
        code="copy-elided",
        message=f"the copy from {bases[1]} to {bases[0]} is now {how}",
        footprints=tuple(filter(None, footprints)),
    )


def _how_factored(size: Polynomial) -> tuple[bool, int]:
    """Equal sizes may be spelt differently. A constant, or else a product, gives better loops."""
    factor_count = sum(len(monomial) + (weight != 1) for monomial, weight in terms_of(size))
    return isinstance(size, int), factor_count


def _is_whole(value: Value) -> bool:
    return isinstance(value.type, MemRefType) and value.type.is_identity and not view_chain(value)


def _is_memcpy_operand(scope: Scope, value: Value) -> bool:
    type_ = views.ranked(value)
    return type_.is_identity or (
        type_.has_static_shape and is_contiguous(scope, scope.layout(value))
    )


def _views_that_stay(scope: Scope, operands: Sequence[Value]) -> list[Value]:
    """A side that cannot be resolved is accessed through its view, if the other side gains."""
    obstacles: dict[Value, Obstacle] = {}
    for operand in operands:
        try:
            base = indexable_base(operand)
            if all(op.is_relative for op in indexable_chain(operand)):
                continue
            trial, layout = scope.fork(), scope.layout(operand)
            indices = [
                0 if size == 1 else trial.symbol("i", 0, trial.largest) for size in layout.sizes
            ]
            element = element_at(trial, operand, indices)
            radix = Radix.of(scope.layout(base))
            always_has_indices = radix and (radix.is_dense or layout.is_static)
            if not always_has_indices and element.located(trial) is None:
                raise not_indexable(operand, base)
        except Obstacle as obstacle:
            obstacles[operand] = obstacle
    gains = any(view_chain(operand) for operand in operands if operand not in obstacles)
    if obstacles and not (
        gains and all(isinstance(operand.type, MemRefType) for operand in obstacles)
    ):
        raise next(iter(obstacles.values()))
    return list(obstacles)


def build_nests(
    scope: Scope,
    builder: PatternBuilder,
    nests: Sequence[LoopNest],
    indices: Sequence[Polynomial],
    operands: Sequence[Value],
    bases: Sequence[Value],
) -> None:
    """Builds the loops and their moves. `operands` and `bases` each have the target first.

    Nests that start with the same loop share it, so that memory is walked once.
    """
    for first, group in itertools.groupby(nests, key=lambda nest: nest.loops[:1]):
        if not first:
            for nest in group:
                position = [index + start for index, start in zip(indices, nest.starts)]
                _build_move(scope.fork(), builder, position, operands, bases)
            continue
        (loop,) = first
        with IndexBuilder(scope, builder).loop(loop.trips) as (inside, counter):
            deeper = list(indices)
            deeper[loop.dim] = indices[loop.dim] + loop.step * counter
            inner = [LoopNest(nest.starts, nest.loops[1:]) for nest in group]
            build_nests(inside, builder, inner, deeper, operands, bases)


def _build_move(
    scope: Scope,
    builder: PatternBuilder,
    indices: Sequence[Polynomial],
    operands: Sequence[Value],
    bases: Sequence[Value],
) -> None:
    elements = [
        None if view is base else element_at(scope, view, indices)
        for view, base in zip(operands, bases)
    ]
    target, source = (element.located(scope) if element else indices for element in elements)
    if source is None:
        raise not_indexable(operands[1], bases[1])
    if target is None:
        raise not_indexable(operands[0], bases[0])
    build = IndexBuilder(scope, builder)
    read, written = ([build.value(index) for index in side] for side in (source, target))
    move_element(builder, (bases[1], read), (bases[0], written))
