"""Spells out the loops that make one trip, and the branches whose condition is a constant.

A canonicaliser does so too, and the checker pairs statements, so both files first get one form.
"""

from __future__ import annotations

from collections.abc import Sequence

from ...ir import INDEX, Block, MemRefType, Operation, Value
from ...ir.accesses import Effect, MemoryAccess, SizeOf
from ...ir.dialects import arith, linalg, memref, scf, views
from ..analyses import Analyses
from ..memory.sites import ranges_of, shape_rules
from ..outcomes import Obstacle


def spell_out_single_trips(function: Operation) -> None:
    """Edits the function in place, so the caller keeps a journal."""
    analyses = Analyses()
    for op in reversed(function.walk()):
        if op.regions and op.walk(memref.Alloca):
            continue  # a stack buffer may end with its region
        try:
            if isinstance(op, linalg.Structured) and _is_one_point(op, analyses):
                _spell_out_point(op)
            elif isinstance(op, scf.Loop) or (isinstance(op, scf.ParallelLoop) and _is_plain(op)):
                _spell_out_loop(op, analyses)
            elif isinstance(op, scf.If) and arith.constant_of(op.operands[0]) is not None:
                taken = op.regions[0 if arith.constant_of(op.operands[0]) else 1].blocks
                _replace(op, _inline(taken[0], [], op) if taken else [])
        except Obstacle:
            continue


def _is_one_point(op: linalg.Structured, analyses: Analyses) -> bool:
    accesses = op.accesses()
    if not (op.is_transparent and accesses) or "library_call" in op.attributes:
        return False
    types = [access.buffer.type for access in accesses]
    if not all(isinstance(type_, MemRefType) and type_.has_static_shape for type_ in types):
        return False
    extents = (
        views.ranked(size.buffer).shape[size.dimension] if isinstance(size, SizeOf) else size
        for size in accesses[0].space
    )
    is_plain = all(each.is_certain and each.value and not each.operands for each in accesses)
    if not is_plain or any(extent != 1 for extent in extents):
        return False
    return all(size == extent for size, extent in shape_rules(analyses.scope(op), accesses))


def _spell_out_point(op: linalg.Structured) -> None:
    accesses, body = op.accesses(), op.regions[0].blocks[0]

    def indices(access: MemoryAccess) -> list[Value]:
        assert access.index_map
        at = access.index_map.apply([0] * len(access.space), int.__floordiv__)
        return [_constant(index, op) for index in at]

    given = dict(op.bound_arguments())
    for access in accesses:
        if access.effect == Effect.READ and access.value:
            load = memref.Load.create(memref=access.buffer, indices=indices(access))
            given[access.value] = _insert(load, op).results[0]
    for inner in list(body):
        if inner.loop_position is not None:
            _replace(inner, [_constant(0, op)])
    # An argument that is not given is one that the body does not use.
    written = _inline(body, [given.get(value, value) for value in body.arguments], op)
    for access, value in zip((each for each in accesses if each.effect != Effect.READ), written):
        _insert(memref.Store.create(value=value, memref=access.buffer, indices=indices(access)), op)
    op.erase()


def _is_plain(loop: scf.ParallelLoop) -> bool:
    return not loop.results and "mapping" not in loop.attributes


def _spell_out_loop(loop: scf.Structured, analyses: Analyses) -> None:
    initial = loop.initial if isinstance(loop, scf.Loop) else []
    bounds = loop.operands[: len(loop.operands) - len(initial)]
    if any(arith.constant_of(value) is None for value in bounds):
        return
    ranges = ranges_of(analyses.scope(loop), loop) or []
    firsts = [each.first for each in ranges if each.trips == 1 and isinstance(each.first, int)]
    if any(each.trips == 0 for each in ranges):
        _replace(loop, initial)
    elif ranges and len(firsts) == len(ranges):
        variables = [_constant(first, loop) for first in firsts]
        _replace(loop, _inline(loop.body, [*variables, *initial], loop))


def _inline(block: Block, arguments: Sequence[Value], place: Operation) -> Sequence[Value]:
    """Moves the block's ops ahead of `place`. Returns what its terminator takes."""
    for argument, value in zip(block.arguments, arguments):
        if value is not argument:
            argument.replace_uses(value)
    *ops, terminator = block
    for op in ops:
        op.move_before(place)
    return terminator.operands


def _replace(op: Operation, values: Sequence[Value]) -> None:
    for result, value in zip(op.results, values):
        result.replace_uses(value)
    op.erase()


def _constant(number: int, place: Operation) -> Value:
    return _insert(arith.Constant.integer(number, INDEX), place).results[0]


def _insert(op: Operation, place: Operation) -> Operation:
    assert place.block
    op.origin = place.origin
    place.block.insert(op, place)
    return op
