"""Proves that some loops do what a copy does, where each trip moves a block of elements.

A block is moved by a load and a store, by a `memref.copy` of one run, or by vector loads, shuffles
and stores. Each dimension of the block is one more counter, beside those of the loops. The proof
goes by addresses, so the new ops may take any view that has the old pointer.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from ...ir import Block, Operation, Value, VectorType
from ...ir.dialects import arith, linalg, memref, scf, vector, views
from ...ir.layout import Layout
from ..arithmetic.polynomials import Term, plain
from ..memory.chains import base_of, is_inside, view_chain
from ..memory.descriptors import NO_SOURCE, is_linear_chain
from ..memory.effects import Effects
from ..memory.moves import Sharing
from ..memory.pairings import Pairing, Side, pairing_of_copy, pairing_of_linalg
from ..memory.scope import Scope, is_ranked
from ..outcomes import Proof, refuted, spelt, unknown
from .copies import counter_of, prove_copy, uses_only_first
from .coverage import Box, Counter, check_partition, infer_box
from .emitted import Reading, check_harmless

_Load = memref.Load | vector.Load
_Store = memref.Store | vector.Store
Lane = tuple[_Load, int]


@dataclass(frozen=True)
class _Body:
    """The ops directly inside some new loops."""

    loops: tuple[scf.For, ...]
    ops: Sequence[Operation]


@dataclass(frozen=True)
class _Moved:
    """A box of the copy, by the addresses of its first element and its length in each dimension."""

    target: Term
    source: Term
    lengths: Sequence[Term]


def prove_any_copy(
    old: memref.Copy | linalg.Structured,
    new: Sequence[Operation],
    around: Scope,
    effects: Effects,
    sharing: Sharing,
) -> Proof | None:
    """The lemma for a copy that `new` replaces. None if the edit is of another kind.

    `new` lists the ops that were added, without those nested in them. Raises an Obstacle.
    """
    if not any(_needs_addresses(inner, old) for op in new for inner in op.walk()):
        return prove_copy(old, new, around) if isinstance(old, memref.Copy) else None
    if isinstance(old, memref.Copy):
        scope = around.at(old)
        pairing = pairing_of_copy(scope, old)
    else:
        scope = around.fork()
        pairing = pairing_of_linalg(scope, old, effects, sharing)
    return pairing and _prove_blocks(pairing, new, scope)


def _needs_addresses(op: Operation, old: Operation) -> bool:
    """Whether a new op moves a block, or takes a cast that the old op did not."""
    if isinstance(op, _Load | _Store) and isinstance(op.memref.op, views.ReinterpretCast):
        is_old = any(op.memref is view.result for each in old.operands for view in view_chain(each))
        return not is_old or isinstance(op, vector.Store)
    return isinstance(op, vector.Store | memref.Copy)


def _prove_blocks(pairing: Pairing, new: Sequence[Operation], scope: Scope) -> Proof:
    pure, effects = [op for op in new if op.is_pure], [op for op in new if not op.is_pure]
    if not effects:
        raise refuted("nothing takes the place of the copy")
    branch = effects[0]
    if len(effects) > 1 or not isinstance(branch, scf.If) or branch.results:
        return _prove_version(pairing, new, [branch.block], scope)
    # Each arm does the whole copy, so all that matters of the condition is that it is no poison.
    test = branch.condition.op
    arms = [block for region in branch.regions for block in region.blocks]
    if not isinstance(test, arith.CmpI) or len(arms) != 2:
        raise unknown("a new branch does not choose between two versions of the copy")
    for operand in test.operands:
        Reading(scope.fork(), [branch.block], set()).term(operand)
    first, second = (
        _prove_version(pairing, [*pure, *list(arm)[:-1]], [branch.block, arm], scope.fork())
        for arm in arms
    )
    lines = dict.fromkeys((*first.obligations, *second.obligations))
    return replace(
        first,
        obligations=("each arm of the branch does the whole copy", *lines),
        index_map=f"{first.index_map}\n{second.index_map}",
    )


def _prove_version(
    pairing: Pairing, new: Sequence[Operation], places: Sequence[Block | None], scope: Scope
) -> Proof:
    """`places` are the blocks that run only if the copy did."""
    bodies = list(_bodies(new, ()))
    checked: set[Operation] = set()
    # What stands ahead of the loops runs even if the copy is empty, so it is read with no more
    # than the copy's own facts.
    ahead = _Addresses(scope, places, checked, {})
    for cast in (op for op in new if isinstance(op, views.ReinterpretCast)):
        ahead.layout(cast.result)
    for loop in dict.fromkeys(loop for body in bodies for loop in body.loops):
        if not any(map(_is_part_of_a_move, loop.walk())):
            raise unknown("a new loop moves nothing")
        for bound in loop.operands:
            if any(is_inside(bound, op) for op in new if op.regions):
                raise unknown("a loop's length varies, or is not made of the copy's sizes")
            ahead.term(bound)
    boxes: list[Box] = []
    maps: list[str] = []
    for body in bodies:
        for box, index_map in _prove_body(ahead, pairing, body, boxes):
            boxes.append(box)
            maps.append(index_map)
    if not boxes:
        raise refuted("nothing takes the place of the copy")
    others = (op for body in bodies for op in body.ops if not _is_part_of_a_move(op))
    check_harmless([op for op in others if op not in checked], checked)
    lines = (
        check_partition(scope, boxes, [side.layout for side in pairing.sides]),
        "each lane is in bounds, and has the address of its element on both sides",
        f"every bound and size fits a {scope.bits}-bit index",
    )
    return Proof(lines, tuple(sorted(scope.assumptions)), "\n".join(maps), method="copy")


def _is_part_of_a_move(op: Operation) -> bool:
    return isinstance(op, _Load | _Store | memref.Copy)


def _bodies(ops: Sequence[Operation], loops: tuple[scf.For, ...]) -> Iterator[_Body]:
    """Each run of ops that moves something or holds no loop, in the order of the text."""
    direct: list[Operation] = []
    for op in ops:
        if isinstance(op, scf.For) and not op.results and not op.is_unsigned:
            yield _Body(loops, direct)
            direct = []
            yield from _bodies(list(op.body)[:-1], (*loops, op))
        else:
            direct.append(op)
    yield _Body(loops, direct)


class _Addresses(Reading):
    """Also reads the casts that the new code makes, and shows that they are defined."""

    def __init__(
        self,
        scope: Scope,
        certain: Sequence[Block | None],
        checked: set[Operation],
        casts: dict[Value, Layout],
    ) -> None:
        super().__init__(scope, certain, checked)
        self.blocks = certain
        self.casts = casts

    def inside(self, loops: Sequence[scf.For]) -> _Addresses:
        """A reading for the body of some loops. What it learns does not hold outside."""
        blocks = [loops[-1].body] if loops else self.blocks
        return _Addresses(self.scope.fork(), blocks, self.checked, dict(self.casts))

    def layout(self, buffer: Value) -> Layout:
        """The descriptor of a memref that the new code takes."""
        cast = buffer.op
        if not (is_ranked(buffer) and is_linear_chain(buffer)):
            raise unknown(f"{buffer} is not strided")
        if buffer not in self.casts:
            if not isinstance(cast, views.ReinterpretCast) or cast.block not in self.blocks:
                return self.scope.layout(buffer)
            layout = cast.describe(NO_SOURCE, lambda n: n if isinstance(n, int) else self.term(n))
            for size in layout.sizes:
                self.require_exact(size, 0, "the size")
            self.casts[buffer] = layout
            self.checked.add(cast)
        return self.casts[buffer]

    def _layout_on(self, side: Side, buffer: Value) -> Layout:
        resolve = self.scope.resolve
        own, wanted = (resolve(base_of(resolve(each))) for each in (buffer, side.buffer))
        if own is not wanted:
            raise refuted(f"{buffer} is not a view of {wanted}")
        return self.layout(buffer)

    def first_lane(self, side: Side, access: _Load | _Store) -> Term:
        """The address that an access starts at. Each of its lanes is shown to be in bounds."""
        layout, indices = self._layout_on(side, access.memref), list(map(self.term, access.indices))
        widths = [1] * len(indices)
        if (lanes := _width(access)) > 1:
            widths[-1] = lanes  # the verifier has seen that the last stride is 1
        for dim, (index, width, size) in enumerate(zip(indices, widths, layout.sizes)):
            show = self.scope.show
            claim = f"0 <= {show(index)} <= {show(plain(size - width))} in dimension {dim}"
            for goal in (index, size - width - index):
                self.require(goal, f"{claim} of {access.memref}")
        return plain(layout.address(indices))

    def run(self, side: Side, buffer: Value) -> tuple[Term, Term]:
        """The first address and the length of an operand of a new `memref.copy`."""
        layout = self._layout_on(side, buffer)
        if layout.strides != (1,):
            raise unknown(f"{buffer} is not one contiguous run")
        return layout.offset, layout.sizes[0]


def _prove_body(
    ahead: _Addresses, pairing: Pairing, body: _Body, earlier: Sequence[Box]
) -> Iterator[tuple[Box, str]]:
    known, reading = len(ahead.scope.names), ahead.inside(body.loops)
    scope, moves = reading.scope, [op for op in body.ops if _is_part_of_a_move(op)]
    if not moves:
        return
    if any(memref.promises_of(op) for op in moves):
        raise unknown("a new access makes a promise that the copy did not")
    # A loop's bounds are checked without the facts that hold only if the loops around it run.
    loops = [counter for loop in body.loops if (counter := counter_of(reading, loop))]
    for counter in loops:
        scope.assume_below(counter.symbol, counter.trips)
    for moved in _blocks(reading, pairing, moves):
        sketch, counters = scope.fork(), list(loops)
        addresses = [moved.target, moved.source]
        for dim, length in enumerate(moved.lengths):
            if length != 1:
                lane = sketch.symbol(f"lane{dim}", 0, max(sketch.interval(length)[1] - 1, 0))
                counters.append(Counter(lane, length))
                steps = (side.layout.strides[dim] * lane for side in pairing.sides)
                addresses = [plain(at + step) for at, step in zip(addresses, steps)]
        if not all(uses_only_first(known, counter.trips) for counter in counters):
            raise unknown("a loop's length varies, or is not made of the copy's sizes")
        sides = [(side.layout, at) for side, at in zip(pairing.sides, addresses)]
        box = infer_box(sketch, counters, sides, earlier)
        indices = [plain(walk.start + walk.index) for walk in box or ()]
        if box is None or any(plain(view.address(indices) - at) != 0 for view, at in sides):
            raise unknown("the loops do not walk the source and the target as the copy does")
        yield box, _index_map(sketch, pairing, addresses, counters)


def _index_map(
    scope: Scope, pairing: Pairing, addresses: Sequence[Term], counters: Sequence[Counter]
) -> str:
    places = zip(pairing.sides, addresses)
    text = " = ".join(f"{spelt(base_of(side.buffer))} at {scope.show(at)}" for side, at in places)
    ranges = ", ".join(f"{scope.show(c.symbol)} < {scope.show(c.trips)}" for c in counters)
    return f"{text} for {ranges}" if ranges else text


def _blocks(reading: _Addresses, pairing: Pairing, ops: Sequence[Operation]) -> Iterator[_Moved]:
    """What one trip moves. Stores that take their lanes from the same loads make one block."""
    loads = {op: reading.first_lane(pairing.source, op) for op in ops if isinstance(op, _Load)}
    lanes = {op.results[0]: [(op, k) for k in range(_width(op))] for op in loads}
    unused = {lane for loaded in lanes.values() for lane in loaded}
    groups: dict[object, list[tuple[Term, Term]] | _Moved] = {}
    for op in ops:
        if isinstance(op, memref.Copy):
            groups[op] = _copied_run(reading, pairing, op)
        elif isinstance(op, _Store):
            first, stored = reading.first_lane(pairing.target, op), _lanes(op.operands[0], lanes)
            unused.difference_update(stored)
            pairs = groups.setdefault(frozenset(load for load, _ in stored), [])
            assert isinstance(pairs, list)
            pairs += [(first + k, loads[load] + lane) for k, (load, lane) in enumerate(stored)]
    if unused:
        raise unknown("a lane is loaded and not stored, so it may lie outside the source")
    for group in groups.values():
        yield group if isinstance(group, _Moved) else _as_box(pairing, group)


def _width(access: _Load | _Store) -> int:
    if not isinstance(access, vector.Contiguous):
        return 1
    type_ = access.data.type
    assert isinstance(type_, VectorType)
    if access.is_one_element or type_.scalable or len(type_.shape) != 1:
        raise unknown(f"the prover has no rule for a copy by {type_}")
    return type_.shape[0]


def _lanes(value: Value, known: dict[Value, list[Lane]]) -> list[Lane]:
    """The load, and the lane of it, that each lane of a value comes from."""
    if value not in known:
        op = value.op
        if not isinstance(op, vector.Shuffle) or min(op.picks) < 0:
            raise unknown("could not show that a stored value is the one that was copied")
        if any(isinstance(operand.op, memref.Load) for operand in op.operands):
            raise unknown("the prover has no rule for a shuffle of the lanes of one element")
        joined = [*_lanes(op.first, known), *_lanes(op.second, known)]
        known[value] = [joined[pick] for pick in op.picks]
    return known[value]


def _copied_run(reading: _Addresses, pairing: Pairing, copy: memref.Copy) -> _Moved:
    target, length = reading.run(pairing.target, copy.target)
    source, source_length = reading.run(pairing.source, copy.source)
    reading.require_equal(length, source_length, "that the two runs are equally long")
    steps = list(zip(*(side.layout.strides for side in pairing.sides)))
    lengths: list[Term] = [1] * len(steps)
    if length != 1:
        if (1, 1) not in steps:
            raise refuted("the copy has no run that is contiguous on both sides")
        lengths[steps.index((1, 1))] = length
    return _Moved(target, source, lengths)


def _as_box(pairing: Pairing, pairs: Sequence[tuple[Term, Term]]) -> _Moved:
    """The box that has just these pairs of a target's and a source's address, each once."""
    target, source = pairs[0]
    found = {(plain(to - target), plain(from_ - source)) for to, from_ in pairs}
    box: list[tuple[Term, Term]] = [(0, 0)]
    lengths: list[Term] = []
    # From the smallest strides up, since a few steps there may look like one further out.
    for down, along in reversed(list(zip(*(side.layout.strides for side in pairing.sides)))):
        length, rest = 1, found.difference(box)
        while (step := (plain(length * down), plain(length * along))) in rest:
            rest.remove(step)
            length += 1
        box = [(plain(t + k * down), plain(s + k * along)) for k in range(length) for t, s in box]
        lengths.insert(0, length)
    if not len(box) == len(found) == len(pairs) or found != set(box):
        raise unknown("the lanes do not go where the copy's elements do")
    return _Moved(target, source, lengths)
