"""Proves that some new ops do what a `memref.copy` does.

Overlapping operands are undefined unless they are the same view, so the order of the moves does
not matter.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ...ir import Block, MemRefType, Operation, Value
from ...ir.dialects import affine, memref, scf
from ..arithmetic import polynomials as poly
from ..arithmetic.polynomials import Term, plain
from ..memory.elements import Element, check_copy_has_one_meaning, element_at
from ..memory.overlap import is_same_view
from ..memory.scope import Scope
from ..outcomes import Proof, refuted, unknown
from .coverage import Box, Counter, check_partition, infer_box
from .emitted import PROMISES, Reading, check_harmless


@dataclass(frozen=True)
class Move:
    loops: tuple[scf.Loop, ...]
    load: memref.Access
    store: memref.Access


def prove_copy(copy: memref.Copy, new: Sequence[Operation], around: Scope) -> Proof:
    """`new` lists the ops that were added, without those nested in them."""
    scope = around.at(copy)
    views = [scope.layout(copy.target), scope.layout(copy.source)]
    if len(views[0].sizes) != len(views[1].sizes):
        raise unknown("the operands differ in rank")
    pure: list[Operation] = []
    moves = list(_moves(new, (), pure))
    if not moves:
        check_harmless(pure, ())
        if any(scope.equal(size, 0) for view in views for size in view.sizes):
            return Proof(("the copy has no elements",), method="copy")
        if is_same_view(scope, copy.source, copy.target):
            return Proof(
                ("the source and the target are the same elements of the same buffer",),
                method="copy",
            )
        raise refuted("nothing takes the place of the copy")
    check_copy_has_one_meaning(scope, copy)
    boxes, lines, maps, checked, assumptions = [], [], [], set(), set()
    for move in moves:
        reading = Reading(scope.fork(), set(), checked)
        box, index_map = _prove_move(reading, copy, move)
        if any(max(poly.symbols_of(walk.span), default=-1) >= len(scope.names) for walk in box):
            raise unknown("a loop bound is not made of the copy's sizes")
        boxes.append(box)
        maps.append(index_map)
        lines += reading.obligations
        assumptions |= reading.scope.assumptions
    check_harmless(pure, checked)
    lines.insert(0, check_partition(scope, boxes, views))
    lines.append(f"every bound, index and dividend fits a {scope.bits}-bit index")
    return Proof(
        tuple(dict.fromkeys(lines)), tuple(sorted(assumptions)), "\n".join(maps), method="copy"
    )


def _moves(
    ops: Sequence[Operation], loops: tuple[scf.Loop, ...], pure: list[Operation]
) -> Iterator[Move]:
    for op in ops:
        if isinstance(op, scf.Loop) and not op.results and not getattr(op, "is_unsigned", None):
            inner = list(_moves(list(op.body)[:-1], (*loops, op), pure))
            if not inner:
                raise unknown("a new loop moves nothing")
            yield from inner
        elif not isinstance(op, memref.Access):
            pure.append(op)
        elif op.attributes.keys() & PROMISES:
            raise unknown(f"a new {op.name} makes a promise that the copy did not")
        elif op.is_store:
            load = op.operands[0].op
            if not isinstance(load, memref.Access) or load not in ops:
                raise refuted("a stored value is not an element that was loaded beside it")
            yield Move(loops, load, op)
        elif not any(
            isinstance(user, memref.Access) and user in ops for user in op.results[0].users
        ):
            raise unknown("a loaded value is not stored beside its load")


def _counter(reading: Reading, loop: scf.Loop) -> Counter | None:
    scope = reading.scope
    if isinstance(loop, scf.For):
        lower, upper, step = map(reading.term, (loop.lower, loop.upper, loop.step))
    else:
        assert isinstance(loop, affine.For)
        if (
            len(loop.lower_map.results) > 1
            or len(loop.upper_map.results) > 1
            or loop.lower_map.divides
            or loop.upper_map.divides
        ):
            raise unknown("a loop bound is a minimum, a maximum or a quotient")
        (lower,) = loop.lower_map.apply(list(map(reading.term, loop.lower_inputs)), divmod)
        (upper,), step = (
            loop.upper_map.apply(list(map(reading.term, loop.upper_inputs)), divmod),
            loop.step,
        )
    if not isinstance(step, int) or step < 1 or loop.variable.type != affine.INDEX:
        raise unknown("a loop does not count an index by a positive constant")
    reading.require_exact(lower, 0, "the loop bound")
    if (
        not any(upper == size for layout in scope.layouts.values() for size in layout.sizes)
        or step > 1
    ):
        reading.require_exact(upper + step - 1, 0, "the loop bound")
    distance = plain(upper - lower)
    trips = (
        -(-distance // step) if isinstance(distance, int) else poly.exact_quotient(distance, step)
    )
    if trips is None:
        raise unknown("a loop's step does not divide its range")
    if isinstance(trips, int) and trips < 1:
        raise refuted("a loop never runs")
    reading.require(trips, f"that the loop makes {scope.show(trips)} >= 0 trips")
    if trips == 1:
        scope.terms[loop.variable] = lower
        return None
    name = loop.variable.name if (lower, step) == (0, 1) else f"{loop.variable.name}'"
    symbol = scope.symbol(name, 0, max(min(scope.interval(trips)[1], scope.largest) - 1, 0))
    scope.terms[loop.variable] = plain(lower + step * symbol)
    return Counter(symbol, trips)


def _address(reading: Reading, access: memref.Access) -> Term:
    """A first look at where an access goes, before its divisions can be justified."""
    scope = reading.scope

    class Lenient(Reading):
        def require(self, goal: Term, claim: str, code: str = "") -> None:
            if isinstance(goal := plain(goal), int):
                super().require(goal, claim, code)

        def _check_placement(self, op: Operation) -> None:
            pass

    return plain(scope.layout(access.memref).address(Lenient(scope, (), set()).indices(access)))


def _prove_move(reading: Reading, copy: memref.Copy, move: Move) -> tuple[Box, str]:
    scope = reading.scope
    known = len(scope.names)
    found = [_counter(reading, loop) for loop in move.loops]
    counters = [counter for counter in found if counter]
    if any(max(poly.symbols_of(counter.trips), default=-1) >= known for counter in counters):
        raise unknown("a loop's length varies, or is not made of the copy's sizes")
    pairs = [(copy.target, move.store), (copy.source, move.load)]
    sketch = Reading(scope.fork(), (), set())
    box = infer_box(
        sketch.scope,
        counters,
        [(scope.layout(view), _address(sketch, access)) for view, access in pairs],
    )
    if box is None:
        raise unknown("the loops do not walk the source and the target as the copy does")
    # From here on the body is taken to run. Its indices are the copy's, as the check of the
    # partition shows.
    for counter in counters:
        scope.assume_below(counter.symbol, counter.trips)
    certain: list[Block | None] = [move.store.block]
    for loop, counter in zip(reversed(move.loops), reversed(found)):
        if counter and not isinstance(counter.trips, int):
            break
        certain.append(loop.block)
    reading.certain = certain
    indices = [plain(walk.start + walk.index) for walk in box]
    elements = [_element(scope, view, access.memref, indices) for view, access in pairs]
    target, source = (
        reading.same_element(access, element) for (_, access), element in zip(pairs, elements)
    )
    ranges = ", ".join(f"{scope.show(c.symbol)} < {scope.show(c.trips)}" for c in counters)
    return box, f"{target} = {source}{ranges and ' for ' + ranges}"


def _element(scope: Scope, view: Value, accessed: Value, indices: Sequence[Term]) -> Element:
    if scope.resolve(accessed) is not scope.resolve(view) or not isinstance(view.type, MemRefType):
        return element_at(scope, view, indices)
    layout = scope.layout(view)  # the view stays, so nothing need be known of its base
    for index, size in zip(indices, layout.sizes):
        scope.assume_below(index, size)
    return Element(view, layout, plain(layout.address(indices)), indices)
