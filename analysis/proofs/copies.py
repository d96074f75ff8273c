"""Proves that some new ops do what a `memref.copy` does.

Overlapping operands are undefined unless they are the same view, so the order of the moves does
not matter.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ...ir import INDEX, Block, MemRefType, Operation, Value
from ...ir.dialects import affine, memref, scf
from ..arithmetic import polynomials as poly
from ..arithmetic.polynomials import Term, plain
from ..memory.elements import Element, check_copy_has_one_meaning, element_at
from ..memory.overlap import is_same_view
from ..memory.scope import Scope
from ..outcomes import Proof, refuted, spelt, unknown
from .coverage import Box, Counter, check_partition, infer_box
from .emitted import Reading, check_harmless


@dataclass(frozen=True)
class Move:
    """A load and the store of what it loaded, with the new loops around them."""

    loops: tuple[scf.Loop, ...]
    load: memref.Access
    store: memref.Access


def prove_copy(copy: memref.Copy, new: Sequence[Operation], around: Scope) -> Proof:
    """`new` lists the ops that were added, without those nested in them."""
    scope = around.at(copy)
    views = [scope.layout(copy.target), scope.layout(copy.source)]
    if len(views[0].sizes) != len(views[1].sizes):
        raise unknown("the operands differ in rank")
    pure: list[Operation] = []  # filled by `_moves`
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
    boxes: list[Box] = []
    lines: list[str] = []
    maps: list[str] = []
    checked: set[Operation] = set()
    assumptions: set[str] = set()
    for move in moves:
        reading = Reading(scope.fork(), set(), checked)
        box, index_map = _prove_move(reading, copy, move)
        if not all(uses_only_first(len(scope.names), walk.span) for walk in box):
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


def uses_only_first(count: int, term: Term) -> bool:
    """Whether the term has only symbols that were known when there were `count` of them."""
    return all(symbol < count for symbol in poly.symbols_of(term))


def _moves(
    ops: Sequence[Operation], loops: tuple[scf.Loop, ...], pure: list[Operation]
) -> Iterator[Move]:
    for op in ops:
        is_unsigned = isinstance(op, scf.For) and op.is_unsigned
        if isinstance(op, scf.Loop) and not op.results and not is_unsigned:
            inner = list(_moves(list(op.body)[:-1], (*loops, op), pure))
            if not inner:
                raise unknown("a new loop moves nothing")
            yield from inner
        elif not isinstance(op, memref.Access):
            pure.append(op)
        elif memref.promises_of(op):
            raise unknown(f"a new {op.name} makes a promise that the copy did not")
        elif op.is_store:
            load = op.operands[0].op
            if not isinstance(load, memref.Access) or load not in ops:
                raise unknown("could not show that a stored value is the one that was copied")
            yield Move(loops, load, op)
        elif not any(
            isinstance(user, memref.Access) and user in ops for user in op.results[0].users
        ):
            raise unknown("a loaded value is not stored beside its load")


def _bounds(reading: Reading, loop: scf.Loop) -> tuple[Term, Term, Term]:
    """The lower bound, the upper bound and the step."""
    if isinstance(loop, scf.For):
        return reading.term(loop.lower), reading.term(loop.upper), reading.term(loop.step)
    assert isinstance(loop, affine.For)
    if any(len(map_.results) > 1 or map_.divides for map_ in (loop.lower_map, loop.upper_map)):
        raise unknown("a loop bound is a minimum, a maximum or a quotient")
    (lower,) = loop.lower_map.apply(list(map(reading.term, loop.lower_inputs)), divmod)
    (upper,) = loop.upper_map.apply(list(map(reading.term, loop.upper_inputs)), divmod)
    return lower, upper, loop.step


def counter_of(reading: Reading, loop: scf.Loop) -> Counter | None:
    """Gives the loop's variable a term. A loop of one trip needs no counter."""
    scope = reading.scope
    lower, upper, step = _bounds(reading, loop)
    if not isinstance(step, int) or step < 1 or loop.variable.type != INDEX:
        raise unknown("a loop does not count an index by a positive constant")
    reading.require_exact(lower, 0, "the loop bound")
    ends_at_a_size = any(upper in layout.sizes for layout in scope.layouts.values())
    if step > 1 or not ends_at_a_size:  # a size is known to fit an index
        reading.require_exact(upper + step - 1, 0, "the loop bound")
    distance = plain(upper - lower)
    if isinstance(distance, int):
        trips = -(-distance // step)
    else:
        trips = poly.exact_quotient(distance, step)
    if trips is None:
        raise unknown("a loop's step does not divide its range")
    if isinstance(trips, int) and trips < 1:
        raise refuted("a loop never runs")
    reading.require(trips, f"that the loop makes {scope.show(trips)} >= 0 trips")
    if trips == 1:
        scope.terms[loop.variable] = lower
        return None
    name = spelt(loop.variable) if (lower, step) == (0, 1) else f"{spelt(loop.variable)}'"
    symbol = scope.symbol(name, 0, max(min(scope.interval(trips)[1], scope.largest) - 1, 0))
    scope.terms[loop.variable] = plain(lower + step * symbol)
    return Counter(symbol, trips)


class _LenientReading(Reading):
    """Reads values, and objects only to what is false whatever the facts."""

    def require(self, goal: Term, claim: str, code: str = "") -> None:
        """Checks `goal >= 0` only if the goal is a constant."""
        goal = plain(goal)
        if isinstance(goal, int):
            super().require(goal, claim, code)


def _address(scope: Scope, access: memref.Access) -> Term:
    """A first look at where an access goes, before its divisions can be justified."""
    reading = _LenientReading(scope, certain=None, checked=set())
    return plain(scope.layout(access.memref).address(reading.indices(access)))


def _prove_move(reading: Reading, copy: memref.Copy, move: Move) -> tuple[Box, str]:
    scope = reading.scope
    known = len(scope.names)
    found = [counter_of(reading, loop) for loop in move.loops]
    counters = [counter for counter in found if counter]
    if not all(uses_only_first(known, counter.trips) for counter in counters):
        raise unknown("a loop's length varies, or is not made of the copy's sizes")
    pairs = [(copy.target, move.store), (copy.source, move.load)]
    sketch = scope.fork()
    sides = [(scope.layout(view), _address(sketch, access)) for view, access in pairs]
    box = infer_box(sketch, counters, sides)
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
    return box, f"{target} = {source} for {ranges}" if ranges else f"{target} = {source}"


def _element(scope: Scope, view: Value, accessed: Value, indices: Sequence[Term]) -> Element:
    if scope.resolve(accessed) is not scope.resolve(view) or not isinstance(view.type, MemRefType):
        return element_at(scope, view, indices)
    layout = scope.layout(view)  # the view stays, so nothing need be known of its base
    for index, size in zip(indices, layout.sizes):
        scope.assume_below(index, size)
    return Element(view, layout, plain(layout.address(indices)), indices)
