"""Joins a chain of elementwise nests into one: a band of one element along every dimension."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ....analysis.planning.analyses import Analyses
from ....analysis.planning.lifetimes import History
from ....analysis.planning.peaks import typical_bytes
from ....ir import Operation, Value
from ....ir.dialects import memref, scf
from ...builder import PatternBuilder
from ...patterns import Answer, Rewritten
from ..shared.nest_builder import NestBuilder, Point
from ..shared.nests import Nest, NestAccess, Sum
from .statements import Statement

_LONGEST_CHAIN = 24
_MOST_PASSED = 8  # other statements, which the chain moves past


@dataclass
class _Chain:
    """Some nests, each with its point for every point of `space`, which is one of them."""

    space: Nest
    members: list[tuple[Statement, Nest, Point]]

    def joined_by(self, statement: Statement, nest: Nest, analyses: Analyses) -> _Chain | None:
        """None unless each element that the nests share is reached at one point only."""
        for _, member, point in self.members:
            for store in (each for each in member.accesses if each.is_store):
                for access in (each for each in nest.accesses if each.buffer is store.buffer):
                    chain = self._linked(
                        statement, nest, [i.at(point) for i in store.indices], access, analyses
                    )
                    return chain if chain and chain._is_in_step(analyses) else None
        return None

    def _linked(
        self,
        statement: Statement,
        nest: Nest,
        written: Sequence[Sum],
        access: NestAccess,
        analyses: Analyses,
    ) -> _Chain | None:
        if (point := _point_for(nest, access.indices, self.space, written, analyses)) is not None:
            return _Chain(self.space, [*self.members, (statement, nest, point)])
        if (point := _point_for(self.space, written, nest, access.indices, analyses)) is None:
            return None
        members = [(s, n, {v: i.at(point) for v, i in own.items()}) for s, n, own in self.members]
        return _Chain(nest, [*members, (statement, nest, _own_point(nest))])

    def _is_in_step(self, analyses: Analyses) -> bool:
        *earlier, (_, nest, point) = self.members
        for _, member, own in earlier:
            for first, second in ((a, b) for a in member.accesses for b in nest.accesses):
                if (first.is_store or second.is_store) and analyses.aliasing.may_conflict(
                    first.buffer, second.buffer, set()
                ):
                    indices = (
                        [i.at(own) for i in first.indices],
                        [i.at(point) for i in second.indices],
                    )
                    if first.buffer is not second.buffer or indices[0] != indices[1]:
                        return False
        return True


def _own_point(nest: Nest) -> Point:
    return {loop.variable: Sum.of(loop.variable) for loop in nest.loops}


def _point_for(
    nest: Nest, indices: Sequence[Sum], space: Nest, wanted: Sequence[Sum], analyses: Analyses
) -> Point | None:
    """The point of a nest at which it has the wanted indices, if that pairs all points of both."""
    point: dict[Value, Sum] = {}
    for index, other in zip(indices, wanted):
        if list(index.weights.values()) == [1]:
            point[next(iter(index.weights))] = other - index.constant
    if point.keys() != _own_point(nest).keys() or nest.points != space.points:
        return None
    if space.loops_in(*point.values()) != _own_point(space).keys():
        return None
    for variable, lower, upper, _ in nest.loops:
        twin = next(
            (each for each in space.loops if Sum.of(each.variable) == point[variable]), None
        )
        if twin and twin.lower == lower and _are_equal(twin.upper, upper, nest.op, analyses):
            continue
        if (
            upper.weights
            or lower.weights
            or space.ends(point[variable]) != (lower.constant, upper.constant - 1)
        ):
            return None
    return point


def _are_equal(first: Sum, second: Sum, user: Operation, analyses: Analyses) -> bool:
    gap, scope = first - second, analyses.scope(user)
    return (
        sum(scope.term(value) * weight for value, weight in gap.weights.items()) + gap.constant == 0
    )


def _elementwise(statement: Statement | None) -> Nest | None:
    nest = statement and statement.nest
    if not nest or nest.reductions or not nest.loops:
        return None
    # A fill stays in the run of its reader. Fused, it would only make that add a constant.
    return nest if all(a.op.element in nest.loaded for a in nest.accesses if a.is_store) else None


def _chain_from(first: Statement, nest: Nest, analyses: Analyses) -> _Chain:
    chain, passed, op = _Chain(nest, [(first, nest, _own_point(nest))]), 0, first.op
    while (op := op.next) and passed <= _MOST_PASSED and len(chain.members) < _LONGEST_CHAIN:
        if isinstance(op, memref.Dealloc) or analyses.effects.summary(op).may_stop:
            break
        if not (statement := Statement.of(op, analyses)):
            continue
        other = _elementwise(statement)
        longer = other and chain.joined_by(statement, other, analyses)
        if longer and not _raises_peak(longer, analyses):
            chain = longer
            continue
        is_small = statement.nest and statement.nest.points * _MOST_PASSED <= nest.points
        if not is_small or any(
            each.conflicts_with(statement, analyses) for each, *_ in chain.members
        ):
            break
        passed += 1
    return chain


def _raises_peak(chain: _Chain, analyses: Analyses) -> bool:
    """In one nest, what the earlier members read last is live beside what the last one starts."""
    ops, dying, born, gone = [each.op for each, *_ in chain.members], 0, 0, 0
    for buffer in dict.fromkeys(base for each, *_ in chain.members for base in each.effects):
        is_local = isinstance(buffer.op, memref.Allocation) and buffer.block is ops[0].block
        first, last = (is_local and History(buffer, analyses).live_range()) or (None, None)
        size = typical_bytes(buffer) if is_local else 0
        if first in ops and last in ops:
            gone += size * (last is ops[-1] and first is not last)
        else:
            dying, born = dying + size * (last in ops[:-1]), born + size * (first is ops[-1])
    return min(dying, born) > gone + chain.space.points // _MOST_PASSED


def fuse_elementwise(loop: scf.Loop, builder: PatternBuilder) -> Answer:
    """Fuses a nest with those that go on from its result, element by element."""
    analyses = builder.context.analyses
    first = Statement.of(loop, analyses) if not Nest.of(loop.parent, analyses.effects) else None
    if not first or not (nest := _elementwise(first)):
        return None
    chain = _chain_from(first, nest, analyses)
    if len(chain.members) < 2:
        return None
    ops = [each.op for each, *_ in chain.members]
    with (
        builder.at(builder.block, ops[-1]),
        NestBuilder(chain.space, builder).loops(chain.space.loops) as point,
    ):
        accesses = [
            op
            for _, member, own in chain.members
            for _, op in NestBuilder(member, builder).body({v: i.at(point) for v, i in own.items()})
        ]
    builder.erase(*ops)
    gone = _keep_in_scalars(accesses, builder)
    lines = ", ".join(dict.fromkeys(str(op.location.line) for op in ops))
    message = f"the {len(ops)} elementwise statements on lines {lines} are now one nest"
    return Rewritten(
        code="loops-fused", message=message + "".join(f"; {name} is gone" for name in gone)
    )


def _keep_in_scalars(accesses: Sequence[Operation], builder: PatternBuilder) -> list[Value]:
    """Hands each stored value to its loads, and drops the stores and buffers that are then idle."""
    stores: dict[Value, memref.Access] = {}
    for op in accesses:
        assert isinstance(op, memref.Access)
        if earlier := stores.get(op.memref):
            builder.replace(*((earlier, []) if op.is_store else (op, [earlier.element])))
        if op.is_store:
            stores[op.memref] = op
    gone = []
    for buffer, store in stores.items():
        is_unread = all(user is store or isinstance(user, memref.Dealloc) for user in buffer.users)
        if is_unread and isinstance(buffer.op, memref.Allocation):
            builder.erase(buffer.op, *buffer.users)
            gone.append(buffer)
    return gone
