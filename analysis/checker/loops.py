"""Reads loops. An affine one gives its statements a counter; any other is a cycle of segments."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from ...ir import Effect, Operation
from ...ir.accesses import SizeOf
from ...ir.dialects import linalg, scf
from ..index import terms
from ..index.terms import Term
from . import control, elements, integers, statements, values
from .joins import Cells, enter, join, leave, nested, try_affine
from .model import Integer, NotAffine, Parallel
from .reader import Reader

_MOST_COUNTERS = 16  # for the loops of the text


class _LoopBounds(NamedTuple):
    lower: Term
    upper: Term
    step: Term = 1
    is_parallel: bool = False
    bits: int = 0  # of its variable, if it has one


def _read_nest(
    reader: Reader,
    op: Operation,
    ranges: Sequence[_LoopBounds],
    body: Callable[[Sequence[Term]], None],
    cells: Cells | None = None,
) -> None:
    """Reads one loop for each range around `body`, which is given their indices."""
    outer, first_segment, position = reader.site, len(reader.program.segments), reader.position()

    def level(indices: list[Term], counters: list[Term], bounds: list[Term]) -> None:
        reader.op = op
        if len(indices) == len(ranges):
            if counters:
                nest = Parallel(
                    position, outer.depth, first_segment, tuple(counters), tuple(bounds)
                )
                reader.site = reader.site._replace(parallel=(*outer.parallel, nest))
            body(indices)
            reader.site = reader.site._replace(parallel=outer.parallel)
            return
        own = ranges[len(indices)]

        def inside(index: Term, trips: Sequence[Term], *conditions: Term) -> None:
            if own.step != 1:
                fits = terms.fits(index + own.step, own.bits or reader.common.bits)
                reader.require(fits, "the last step of the loop does not overflow")
            parallel = [*counters, *trips] if own.is_parallel else counters
            level([*indices, index], parallel, [*bounds, *conditions])

        reader.require(terms.plain(own.step - 1), "the step of the loop is positive")
        is_kept = not reader.is_affine and _should_keep(reader, op, own)
        if is_kept or not try_affine(reader, op, lambda: _affine_loop(reader, op, own, inside)):
            _kept_loop(reader, op, own, inside, cells)

    level([], [], [])


def _should_keep(reader: Reader, op: Operation, own: _LoopBounds) -> bool:
    """A new loop that stands for a kept one is kept too, though it may be affine."""
    program, old = reader.program, reader.program.old
    if old and len(program.events) < len(old.events):
        event = old.events[len(program.events)]
        bounds = [node.term for node in event.operands if isinstance(node, Integer)]
        is_rebuilt = op not in old.ops and event.op and not event.op.block
        if event.signature == "loop" and bounds == [*own[:3]] and (event.op is op or is_rebuilt):
            return True
    return reader.common.setting.keeps_loops


def _has_too_many_counters(reader: Reader) -> bool:
    """New loops may be as deep as an old op of high rank, for which they may stand."""
    depth, old = reader.site.depth, reader.program.old
    return depth >= _MOST_COUNTERS and not (old and any(w.site.depth > depth for w in old.writes))


def _affine_loop(
    reader: Reader, op: Operation, own: _LoopBounds, inside: Callable[..., None]
) -> None:
    outer, position, (lower, upper, step, *_) = reader.site, reader.position(), own
    is_too_deep = not op.is_transparent and _has_too_many_counters(reader)
    if is_too_deep or not (
        isinstance(step, int) and terms.is_affine(lower) and terms.is_affine(upper)
    ):
        raise NotAffine
    if (lower, step) == (0, 1) and not terms.counters_in(upper):
        reader.site, index = statements.counted(reader, outer, position, upper)
    else:
        trip = terms.counter(outer.depth)
        index = trip if step == 1 else terms.plain(lower + step * trip)
        start = trip - lower if step == 1 else trip
        reader.site = outer.looped(position, [None]).where(
            *map(terms.plain, (start, upper - 1 - index))
        )
    inside(index, terms.counters(reader.site.depth, outer.depth))
    reader.site = outer


def _kept_loop(
    reader: Reader,
    op: Operation,
    own: _LoopBounds,
    inside: Callable[..., None],
    cells: Cells | None,
) -> None:
    reader.op = op
    bits = max(own.bits, reader.common.bits)
    bounds = [Integer(reader.site, reader.position(), term, bits) for term in own[:3]]
    event = reader.event("loop", bounds)
    trips = terms.plain(own.upper - own.lower)
    carrying = reader.common.loops_with_memrefs
    if reader.is_old and cells and cells.has_memrefs:
        carrying[event.number] = isinstance(trips, int) and trips > 0
    outer = reader.site
    head = enter(reader, [leave(reader)], outer.domain.progress, is_join=True)
    if cells:
        cells.arrive()
    body = enter(reader, [leave(reader)], nested(reader, outer))
    variable = getattr(op, "variable", None)
    name = variable.name if variable else "i"
    index = reader.common.input(("trip", body.number), name, reader.site)
    conditions = trip_conditions(index, own)
    for condition in conditions:
        reader.facts.add(condition, reader.site.domain)
    inside(index, [index], *conditions)
    head.predecessors.append(leave(reader))
    head.ahead, head.inside = outer.segment, reader.program.segments[head.number :]
    reader.site = outer
    # What such a loop gives is from its last trip, and so shares nothing with what it was given.
    is_left_at_its_end = carrying.get(event.number, False)
    join(reader, op, [head.predecessors[-1] if is_left_at_its_end else head])
    if event.number in carrying:
        _leave_last_trip(reader)
    if cells and is_left_at_its_end:
        cells.arrived = dict(head.predecessors[-1].passes)


def _leave_last_trip(reader: Reader) -> None:
    """A loop's results may share inputs with its trips. What follows tells only of the last one."""
    number = reader.site.segment.number  # negated, it is that of no region
    domain = reader.site.domain._replace(progress=(*reader.site.domain.progress, -number, 0))
    reader.site = reader.site._replace(domain=domain)


def trip_conditions(index: Term, own: _LoopBounds) -> list[Term]:
    """What holds of a loop's variable on each trip."""
    done = terms.plain(index - own.lower)
    conditions = [done, terms.plain(own.upper - 1 - index)]
    if isinstance(own.step, int) and own.step > 1:
        conditions.append(terms.equal(done, own.step * terms.floor(done, own.step)))
    return conditions


def is_signed(reader: Reader, op: scf.Loop) -> bool:
    """Whether the loop runs as if it compared its bounds as signed numbers."""
    if not (isinstance(op, scf.For) and op.is_unsigned):
        return True
    lower, upper, step = (reader.number(value) for value in op.operands[:3])
    if not all(isinstance(bound, int) and bound >= 0 for bound in (lower, upper, step)):
        return False
    return terms.fits(upper - 1 + step, reader.bits_of(op.variable.type)) >= 0


def ranges_of(reader: Reader, op: scf.Counted) -> list[_LoopBounds]:
    """The range of each variable of a loop."""

    def candidates(bound: scf.Bound) -> list[Term]:
        return (
            values.apply_map(reader, *bound) if isinstance(bound, tuple) else [reader.number(bound)]
        )

    return [
        _LoopBounds(
            terms.maximum(*candidates(lower)),
            terms.minimum(*candidates(upper)),
            reader.number(step),
            isinstance(op, scf.ParallelLoop),
            reader.bits_of(variable.type),
        )
        for variable, lower, upper, step in op.counters()
    ]


def read_loop(reader: Reader, op: scf.Loop) -> None:
    """A counted loop. What it carries lives in cells."""
    ranges = ranges_of(reader, op)
    is_empty = op.body.first is op.body.last and not op.results
    if is_empty and not isinstance(ranges[0].step, int):
        return _read_empty_loop(reader, ranges[0])
    trips = terms.plain(ranges[0].upper - ranges[0].lower)
    if ranges[0].step == 1 and isinstance(trips, int) and trips <= 0:
        # Its body need not be affine, as in a callee that is written for any sizes.
        return reader.values.update(zip(op.results, map(reader.held, op.initial)))
    cells = Cells(reader, op.carried)
    cells.put(op.initial)

    def body(indices: Sequence[Term]) -> None:
        variable = reader.index_node(indices[0])
        variable.bits = reader.bits_of(op.variable.type)
        reader.define(op.variable, variable)
        cells.take(op.carried)
        cells.put(control.read_body(reader, op.body))

    _read_nest(reader, op, ranges, body, cells)
    cells.take(op.results)


def _read_empty_loop(reader: Reader, own: _LoopBounds) -> None:
    reader.require(terms.plain(own.step - 1), "the step of the loop is positive")
    was_run = reader.common.input(("empty loop", own), "?", reader.site)
    fits = terms.FALSE if reader.is_old else terms.fits(own.upper - 1 + own.step, own.bits)
    reader.require(terms.any_of(was_run, fits), "the last step of the loop does not overflow")


def read_parallel(reader: Reader, op: scf.ParallelLoop) -> None:
    """The trips are read in order. A reduction pairs only with another one, in that order."""
    ranges = ranges_of(reader, op)
    kinds = op.attributes.get("reductions"), tuple(result.type for result in op.results)
    cells = Cells(reader, op.results)
    if isinstance(op, scf.Parallel):
        cells.put(op.initial)
    else:
        cells.put_nodes([reader.apply((kinds, k)) for k in range(len(op.results))])

    def body(indices: Sequence[Term]) -> None:
        for variable, index in zip(op.body.arguments, indices):
            reader.define(variable, reader.index_node(index))
        parts, totals = map(reader.node, control.read_body(reader, op.body)), []
        for k, operands in enumerate(zip(cells.nodes(), parts)):
            if isinstance(op, scf.Parallel) and op.body.last:
                (combiner,) = op.body.last.regions[k].blocks
                reader.values.update(zip(combiner.arguments, operands))
                # The parts may be joined in any order, so no work may move into the combiner.
                operands += tuple(map(reader.node, control.read_body(reader, combiner)))
            reader.op = op
            totals.append(reader.apply((kinds, k), operands))
        cells.put_nodes(totals)

    _read_nest(reader, op, ranges, body)
    cells.take(op.results)


def read_structured(reader: Reader, op: Operation) -> None:
    """An op such as linalg's: at each point it loads, runs its body, and stores."""
    declared = op.accesses()
    lengths = [statements.length_of(reader, extent) for extent in declared[-1].space]
    parallel = ()
    if isinstance(op, linalg.Structured):
        parallel = op.parallel_loops
        for loop, operand, dimension in op.whole_dimensions():
            size = statements.length_of(reader, SizeOf(op.operands[operand], dimension))
            reader.require(
                terms.equal(size, lengths[loop]), f"the operands of {op.name} agree in shape"
            )
            lengths[loop] = statements.flattest(reader, [size, lengths[loop]])

    def body(point: Sequence[Term]) -> None:
        for argument, operand in op.bound_arguments():
            reader.values[argument] = reader.held(operand)
        for each in declared:
            if each.effect == Effect.READ and each.value:
                access = statements.element_at(reader, each, reader.site, point)
                reader.define(each.value, elements.load(reader, access))
        outer_indices, reader.loop_indices = reader.loop_indices, point
        control.read_body(reader, op.regions[0].blocks[0])
        reader.loop_indices, reader.op = outer_indices, op
        for each in declared:
            if each.effect != Effect.READ and each.value:
                access = statements.element_at(reader, each, reader.site, point)
                elements.store(reader, access, reader.node(each.value))

    ranges = [_LoopBounds(0, length, 1, loop in parallel) for loop, length in enumerate(lengths)]
    _read_nest(reader, op, ranges, body)


def read_while(reader: Reader, op: scf.While) -> None:
    """An `scf.while` is never affine."""
    reader.event("while")
    outer, cells, second = reader.site, Cells(reader, op.body.arguments), op.regions[1].blocks[0]
    cells.put(op.initial)
    head = enter(reader, [leave(reader)], nested(reader, outer), is_join=True)
    cells.arrive()
    cells.take(op.body.arguments)
    flag, *passed = control.read_body(reader, op.body)
    condition = integers.truth(reader.number(flag))
    reader.event("condition", [reader.index_node(integers.flag_of(condition))])
    held, tested = list(map(reader.held, passed)), leave(reader)
    enter(reader, [tested], nested(reader, reader.site))
    reader.facts.add(condition, reader.site.domain)
    reader.values.update(zip(second.arguments, held))
    cells.put(control.read_body(reader, second))
    head.predecessors.append(leave(reader))
    head.ahead, head.inside = outer.segment, reader.program.segments[head.number :]
    reader.site = outer
    join(reader, op, [tested])
    reader.values.update(zip(op.results, held))
