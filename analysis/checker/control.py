"""Reads blocks, and the ops that have regions.

A loop or a branch is affine if it can be: its statements then get more counters or conditions. Any
other is *kept*: it is an event, and its blocks are segments of their own.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

from ...ir import Block, BufferType, Effect, Operation, Region, Value, VectorType
from ...ir.accesses import TOUCH
from ...ir.dialects import affine, cf, scf
from ...ir.dialects.alloca_scope import AllocaScope
from ..accesses.chains import is_inside
from ..index import terms
from ..index.terms import Term
from . import calls, integers, loops, statements, values
from .joins import Cells, enter, join, leave, nested, try_affine
from .model import NotAffine, Segment, Site
from .reader import Reader


def read_op(reader: Reader, op: Operation) -> None:
    """Adds what any op does to the program, and defines its results."""
    reader.op = op
    reader.program.ops.add(op)
    if not op.regions:
        statements.read_statement(reader, op)
    elif op.is_transparent:
        loops.read_structured(reader, op)
    elif isinstance(op, scf.Loop) and loops.is_signed(reader, op):
        loops.read_loop(reader, op)
    elif isinstance(op, scf.ParallelLoop) and not op.shared and _are_scalars(op.results):
        loops.read_parallel(reader, op)
    elif isinstance(op, scf.Branching | scf.IndexSwitch):
        _read_branch(reader, op)
    elif isinstance(op, scf.While):
        loops.read_while(reader, op)
    elif isinstance(op, scf.ExecuteRegion | AllocaScope):
        _read_once(reader, op)
    else:
        _read_opaque(reader, op)


def read_body(reader: Reader, block: Block) -> Sequence[Value]:
    """Reads a block up to its terminator, and gives the operands of that."""
    for op in block:
        if op.is_terminator and op.is_known:
            reader.op = op
            return op.operands
        read_op(reader, op)
    return ()


def _are_scalars(results: Sequence[Value]) -> bool:
    return not any(isinstance(each.type, BufferType | VectorType) for each in results)


# Branches


def conditions_of(reader: Reader, op: Operation) -> list[Term]:
    """For each region of the op, when it runs."""
    if isinstance(op, scf.IndexSwitch):
        cases = [terms.equal(reader.number(op.selector), case) for case in op.cases]
        return [terms.negated(terms.any_of(*cases)), *cases]
    if isinstance(op, affine.If):
        results = values.apply_map(reader, op.condition.constraints, op.inputs)
        pairs = zip(results, op.condition.equalities)
        holds = terms.all_of(*(terms.equal(x, 0) if is_zero else x for x, is_zero in pairs))
    else:
        holds = integers.truth(reader.number(op.operands[0]))
    return [holds, terms.negated(holds)]


def _read_branch(reader: Reader, op: Operation) -> None:
    conditions, cells = conditions_of(reader, op), Cells(reader, op.results)

    def read_arm(region: Region) -> None:
        for block in region.blocks:
            cells.put(read_body(reader, block))

    def affine_branch() -> None:
        if not all(map(terms.is_affine, conditions)):
            raise NotAffine
        outer = reader.site
        for condition, region in zip(conditions, op.regions):
            reader.site = outer.where(condition)
            read_arm(region)
        reader.site = outer

    if _stands_for_a_kept_one(reader, op) or not try_affine(reader, op, affine_branch):
        reader.op = op
        reader.event("branch", [reader.index_node(integers.flag_of(each)) for each in conditions])
        outer, ahead, ends = reader.site, leave(reader), []
        first = len(reader.program.segments)
        for condition, region in zip(conditions, op.regions):
            enter(reader, [ahead], nested(reader, outer))
            reader.facts.add(condition, reader.site.domain)
            read_arm(region)
            ends.append(leave(reader))
        reader.site, inside = outer, reader.program.segments[first:]
        joined = join(reader, op, ends)
        joined.ahead, joined.inside, joined.is_join = ahead, inside, True
        cells.arrive()
    cells.take(op.results)


def _stands_for_a_kept_one(reader: Reader, op: Operation) -> bool:
    """Whether the old program has this branch as its next event, though it may be affine now."""
    old, count = reader.program.old, len(reader.program.events)
    events = old.events[count : count + 1] if old and not reader.is_affine else []
    return any(event.signature == "branch" and event.op is op for event in events)


# Regions of any blocks


def _read_once(reader: Reader, op: scf.Structured) -> None:
    if len(op.regions[0].blocks) == 1 and isinstance(op.body.last, scf.Yield):
        first = reader.position()
        results = list(map(reader.held, read_body(reader, op.body)))
        reader.values.update(zip(op.results, results))
        if isinstance(op, AllocaScope):
            calls.free_stack(reader, first)
        return
    reader.event("region")
    cells, ends = Cells(reader, op.results), list[Segment]()

    def at_exit(terminator: Operation | None) -> None:
        if isinstance(terminator, scf.Yield):
            cells.put(terminator.operands)
            ends.append(reader.site.segment)
        elif terminator:
            read_op(reader, terminator)

    # The first block has the progress of the code around it, so the stops in it stay counted.
    reader.site = read_region(reader, op.regions[0], at_exit)
    join(reader, op, ends).is_join = True
    cells.arrive()
    cells.take(op.results)


def _in_order(region: Region) -> list[Block]:
    """The blocks that can be reached, each ahead of those that it dominates."""
    found, seen = [], {region.blocks[0]}
    stack = [(region.blocks[0], iter(_successors(region.blocks[0])))]
    while stack:
        rest = stack[-1][1]
        if (successor := next((each for each in rest if each not in seen), None)) is None:
            found.append(stack.pop()[0])
        else:
            seen.add(successor)
            stack.append((successor, iter(_successors(successor))))
    return found[::-1]


def _successors(block: Block) -> Sequence[Block]:
    return block.last.successors if block.last else ()


def read_region(
    reader: Reader, region: Region, at_exit: Callable[[Operation | None], None]
) -> Site:
    """Reads the blocks of a region, and gives the end of the first, whose arguments are defined."""
    blocks = _in_order(region)
    numbers = {block: number for number, block in enumerate(blocks)}
    cells = {block: Cells(reader, block.arguments) for block in blocks[1:]}
    edges: dict[Block, list[Segment]] = {block: [] for block in blocks}
    after_entry, in_blocks = reader.site, ()
    for block in blocks:
        if block is not blocks[0]:
            # They may form a cycle, so together they count as one loop around each of them.
            in_blocks = in_blocks or nested(reader, after_entry)
            progress = (*in_blocks, len(reader.program.segments), 0)
            enter(reader, edges[block], progress, is_join=True)
            cells[block].arrive()
            cells[block].take(block.arguments)
        last = (
            block.last
            if block.last and (block.last.is_terminator or block.last.successors)
            else None
        )
        for op in block:
            if op is not last:
                read_op(reader, op)
        reader.op = last
        if last and last.successors:
            _read_jump(reader, last, numbers, cells, edges)
        else:
            at_exit(last)
        after_entry = reader.site if block is blocks[0] else after_entry
        leave(reader)
    return after_entry


def _read_jump(
    reader: Reader,
    op: Operation,
    numbers: dict[Block, int],
    cells: dict[Block, Cells],
    edges: dict[Block, list[Segment]],
) -> None:
    targets = tuple(numbers[block] for block in op.successors)
    if isinstance(op, cf.Jump):
        deciding = op.operands[: len(op.operands) - sum(map(len, op.passed()))]
        cases, types = tuple(getattr(op, "cases", ())), tuple(value.type for value in deciding)
        reader.event((op.name, targets, cases, types), list(map(reader.node, deciding)))
        passed: Iterable[Sequence[Value]] = op.passed()
    else:
        reader.event(targets)
        whole = statements.read_black_box(reader, op)
        passed = [[Value(each.type, None) for each in block.arguments] for block in op.successors]
        values.define_results(reader, [*op.results, *(v for each in passed for v in each)], whole)
    outer, source = reader.site, leave(reader)
    for block, given in zip(op.successors, passed):
        enter(reader, [source], outer.domain.progress)
        cells[block].put(given)
        edges[block].append(leave(reader))
    reader.site = outer


def _read_opaque(reader: Reader, op: Operation) -> None:
    """Its regions may run at any time, and any number of times. So each begins and ends with an
    event that may read and write all that the op may."""
    survey = reader.common.survey
    ambient = survey.summary(op).ambient
    for buffer in survey.summary(op).buffers:  # as from a global, or from memory
        if is_inside(buffer, op) and any(origin.is_exposed for origin in survey.origins(buffer)):
            ambient |= TOUCH
    used = (value for inner in op.walk() for value in inner.operands)
    buffers = (v for v in used if isinstance(v.type, BufferType) and not is_inside(v, op))
    touches = {reader.view(buffer).root: Effect.ALL for buffer in buffers}

    def cut(results: Sequence[Value], given: Sequence[Value] = ()) -> None:
        reader.op = op
        handed = {reader.view(v).root: Effect.ALL for v in given if isinstance(v.type, BufferType)}
        event = reader.event(("region of", op.name), (), touches | handed, ambient)
        values.define_results(reader, results, reader.apply(("event", event.number), is_tied=True))

    statements.read_black_box(reader, op)
    cut(())
    outer, ahead = reader.site, leave(reader)
    for region in (region for region in op.regions if region.blocks):
        enter(reader, [ahead], nested(reader, outer))
        reader.site = reader.site._replace(thread=op)
        cut(region.blocks[0].arguments)

        def at_exit(terminator: Operation | None) -> None:
            if terminator:
                read_op(reader, terminator)
            cut((), terminator.operands if terminator else ())

        read_region(reader, region, at_exit)
    reader.site = outer
    join(reader, op, [ahead])
    cut(op.results)
