"""Turns a failed inclusion into sizes, an instance and an element, and confirms that by evaluation.

Only a confirmed counterexample refutes. Without one, the outcome is unknown.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from contextlib import suppress

from ...ir.dialects import cf, func, memref
from ...ir.semantics import POISON, RuntimeValue
from ..index import relations, terms
from ..index.facts import Progress
from ..index.relations import Relation
from ..outcomes import Obstacle, refuted, unknown, where
from .dataflow import Dataflow, Peek, Phi, State
from .evaluation import CannotEvaluate, Evaluator, Point, Valuation
from .explanations import writer_text
from .model import (
    Access,
    Apply,
    Event,
    Integer,
    Moved,
    Node,
    Parallel,
    Read,
    Requirement,
    Unwritten,
)
from .pairing import Demand, Mismatch
from .program import ProgramModel
from .races import sharing

_SEEDS = 3
_MOST_POINTS = 300


def _example(
    program: ProgramModel, points: Relation, progress: Progress
) -> tuple[Valuation, Point]:
    """Small values of all inputs that agree with the facts, and a point of the set for them."""
    common, old = program.common, program.old or program
    # What the old program needs of loaded values, and of products, cannot all be met here.
    is_followed = all(_needs_nothing_unseen(event, old) for event in old.events)
    is_simple = is_followed and len(old.segments) == len(program.segments) == 1
    if (
        not is_simple
        or old.claims
        or program.claims
        or any(isinstance(op, memref.ExtractPointer) for op in program.ops)  # not any number is one
        or any(a.is_old for each in common.nonlinear.values() for a in each if not a.view.is_inside)
    ):
        raise CannotEvaluate
    unknowns = common.inputs()
    named = points & relations.points(
        points.inputs, tuple(terms.fits(each, 70) for each in unknowns)
    )
    if not (possible := common.facts.possible(named, progress)):
        raise CannotEvaluate
    values, _ = possible.small_point()
    inputs = Valuation({atom: values.get((atom,), 0) for atom in unknowns})
    if not (there := inputs.fixed(points)) or not common.facts.allow(inputs.numbers, progress):
        raise CannotEvaluate
    if not _is_defined(old, inputs):
        raise CannotEvaluate
    return inputs, there.small_point()[1]


def _needs_nothing_unseen(event: Event, old: ProgramModel) -> bool:
    """False if the op may be undefined in ways that were not read, as a callee's body may."""
    if isinstance(event.op, func.Call):
        callee = old.common.survey.callers.target_of(event.op)
        is_declared = isinstance(callee, func.Function) and callee.is_declaration
        return is_declared and event.op.symbol != "exit"  # what follows that does not run
    return event.is_exit or isinstance(event.op, cf.Assert)


def _is_defined(old: ProgramModel, inputs: Valuation) -> bool:
    """Whether the old program meets its needs, and surely has no race and no use after a free."""
    for each in old.requirements:
        if inputs.fixed(each.site.domain.where(terms.negated(each.condition)).points):
            return False
    accesses = [each for each in (*old.reads, *old.writes) if each.address is not None]
    for free in old.frees:
        users = (each for each in (*accesses, *old.frees) if old.may_share(each.root, free.root))
        is_repeated = free.site.depth > free.root.site.depth
        if is_repeated or any(each.position > free.position for each in users):
            return False
    for write in (each for each in accesses if each.value):
        if write.root.kind == "constant":
            return False
        if write.copied:
            own = terms.counters(write.site.depth, write.outer_depth)
            if _meet(write, write, Parallel(0, write.outer_depth, 0, own, ()), inputs):
                return False
        for nest in sharing(write.root, write.site):
            others = (a for a in accesses if a.root is write.root and nest in a.site.parallel)
            if any(_meet(write, other, nest, inputs) for other in others):
                return False
    return True


def _meet(first: Access, second: Access, nest: Parallel, inputs: Valuation) -> bool:
    """Whether two trips of a nest reach one element."""
    reaches, trips = [], []
    for each in (first, second):
        results = (*terms.counters(nest.depth), inputs.within(each.address), *each.lane)
        reach = relations.function(each.site.depth, results).within(each.site.domain.points)
        reaches.append(inputs.fixed(reach))
        trips.append(relations.function(each.site.depth, nest.counters))
    return not reaches[0].then(reaches[1].inverse()) <= trips[0].then(trips[1].inverse())


def _with(program: ProgramModel, inputs: Valuation) -> str:
    common = program.common
    asked = (atom for atom in inputs.numbers if atom in inputs.asked and atom.parts[0] >= 0)
    named = (f"{common.shown(atom)} = {inputs.numbers[atom]}" for atom in asked)
    return f"with {text}, " if (text := ", ".join(named)) else ""


def _at(program: ProgramModel, point: Sequence[int]) -> str:
    indices = (f"{program.common.shown(terms.counter(k))} = {n}" for k, n in enumerate(point))
    return f" (at {', '.join(indices)})" if point else ""


def of_violation(requirement: Requirement, new: ProgramModel, is_whole: bool) -> Obstacle:
    """The obstacle for a condition that the new program needs, and the old one does not give."""
    condition, site, op, meaning, *_ = requirement
    name = where(op) if op else "the new code"
    obstacle = unknown(f"for {name}, it is not shown that {meaning}")
    with suppress(CannotEvaluate, Obstacle):
        if is_whole:
            broken = site.domain.where(terms.negated(condition))
            inputs, point = _example(new, broken.points, site.domain.progress)
            if all(inputs.term(each, point) >= 0 for each in broken.conditions):
                obstacle = refuted(
                    f"{_with(new, inputs)}it is false that {meaning}{_at(new, point)}, for {name}"
                )
    obstacle.blame = op
    return obstacle


def _last_write(node: Peek) -> Access | None:
    state = node.state[0]
    return state.write if isinstance(state, State) else None


def _is_between_arguments(node: Node) -> bool:
    """Whether the value is in doubt because another argument was written."""
    if not (isinstance(node, Peek) and (write := _last_write(node))):
        return False
    roots = write.root, node.access.root
    return roots[0].key != roots[1].key and all(root.kind == "argument" for root in roots)


def _text_of(node: Node) -> str:
    """What a value is, in a few words."""
    if isinstance(node, Peek):
        write = _last_write(node)
        if write and write.root.key != node.access.root.key and not write.event:
            threat = f"{writer_text(write)} may overwrite through {write.root.name}"
            return f"{node.access.root.name}, which {threat},"
        return f"{node.access.root.name} as {writer_text(write)} left it"
    if isinstance(node, State):
        return f"{node.root.name} as {writer_text(node.write)} left it"
    if isinstance(node, Phi):
        return f"what {node.access.root.name} holds at a loop or a branch that is not affine"
    if isinstance(node, Unwritten):
        return "memory that nothing has written"
    return f"the result of {where(node.op)}" if node.op else str(node.value or "an integer")


def of_mismatch(mismatch: Mismatch, old: Dataflow, new: Dataflow, is_whole: bool) -> Obstacle:
    """The obstacle for two values that were not shown to be equal."""
    chain = [mismatch.demand]
    while parent := chain[-1].parent:
        chain.append(parent)
    sides = chain[0].old, chain[0].new
    texts = [_text_of(node) for node in sides]
    difference = f"the old code takes {texts[0]} where the new code takes {texts[1]}"
    if texts[0] == texts[1]:
        difference = f"the new code may take another element of {texts[1]}"
    if not new.program.common.setting.no_alias and any(map(_is_between_arguments, sides)):
        difference = f"{difference.rstrip(',')}; if the two never overlap, assume no-alias"
    obstacle = unknown(mismatch.reason or difference.rstrip(","))
    for sizes in _sizes_to_try(mismatch.demand) if is_whole else ():
        with suppress(CannotEvaluate, Obstacle, RecursionError):
            if refutation := _confirmed(chain, old, new, sizes):
                obstacle = refutation
                break
    users = [each for each in chain if each.old.op and each.new.op]
    nearest = next(
        (each for each in users if isinstance(each.new, Read)), users[0] if users else None
    )
    if nearest:
        obstacle.blame, obstacle.counterpart = nearest.new.op, nearest.old.op
    return obstacle


def _sizes_to_try(demand: Demand) -> Iterator[Relation]:
    """Any sizes, and then those for which each loop has a second trip, so that order can matter."""
    yield relations.points(0)
    domain = demand.new.site.domain
    later = domain.where(*(terms.plain(counter - 1) for counter in terms.counters(domain.depth)))
    if later.points.parameters:
        yield later.points.prefixes(0)


def _is_seen(demand: Demand) -> bool:
    """Whether it is about single values, and not about a return or a whole state of memory."""
    node = demand.old
    if isinstance(node, Read):
        return node.access.address is not None
    if isinstance(node, Apply):
        is_descriptor = isinstance(node.signature, tuple) and node.signature[0] == "memref"
        return not is_descriptor and not (node.op and node.op.is_terminator)
    return isinstance(node, Moved | Integer) or (
        not isinstance(node, State | Phi) and bool(node.value)
    )


def _confirmed(
    chain: list[Demand], old: Dataflow, new: Dataflow, sizes: Relation
) -> Obstacle | None:
    """Looks for a value that the caller sees, and that the two programs compute differently."""
    seen = [k for k, each in enumerate(chain) if _is_seen(each)]
    if not seen or not chain[-1].subject:
        return None
    states = [d for d in chain[seen[-1] :] if isinstance(d.old, Read) and not _is_seen(d)]
    if len(states) > 1:
        return None  # the value is from an earlier state of memory, and may be overwritten
    failed, output, program = chain[0], chain[seen[-1]], new.program
    start, point = _example(program, failed.pairs.flattened().within(sizes), failed.progress)
    first = _followed(chain[: seen[-1] + 1], point[: failed.pairs.inputs], old, start)
    pairs = start.fixed(output.pairs)
    candidates = [(p, q) for p in (first, *_points_of(pairs)) if (q := pairs.image(p)) is not None]
    # The instance that failed comes first, since many values take long to evaluate.
    for tried, seed in itertools.product((candidates[:1], candidates), range(_SEEDS)):
        inputs = Valuation(start.numbers, seed)
        inputs.asked |= start.asked
        with program.common.as_it_was():
            before = _values(Evaluator(old, inputs), output.old, [p for p, _ in tried])
        after = _values(Evaluator(new, inputs), output.new, [q for _, q in tried[: len(before)]])
        for (p, q), was, is_now in zip(tried, before, after):
            if was is not POISON and was == was and repr(was) != repr(is_now):
                subject = _subject(output, p, inputs, new, chain[-1].subject)
                writers = [
                    _writer(*side, inputs) for side in ((old, output.old, p), (new, output.new, q))
                ]
                return refuted(
                    f"{_with(program, inputs)}{subject} is {was!r} before and {is_now!r} after,"
                    f" on made-up data. Before, it comes from {writers[0]};"
                    f" after, from {writers[1]}"
                )
    return None


def _values(evaluator: Evaluator, node: Node, points: Sequence[Point]) -> list[RuntimeValue]:
    """The values at as many of the points as can be evaluated."""
    found = []
    with suppress(CannotEvaluate):
        for point in points:
            found.append(evaluator.value(node, point))
    return found


def _followed(chain: list[Demand], point: Point, flow: Dataflow, inputs: Valuation) -> Point:
    """An instance of the last demand's old node that seems to depend on one of the first's."""
    for child, parent in itertools.pairwise(chain):
        links = [link for origin, link in flow.origins(parent.old) if origin is child.old]
        depth, own = parent.old.site.depth, child.old.site.depth
        link = links[0] if links else relations.identity(depth).prefixes(depth, min(own, depth))
        reached = inputs.fixed(link.within(parent.pairs.domain())).inverse()
        # After a guess, the parent may reach only other trips of the same statement.
        for counter, number in zip(terms.counters(reached.inputs), point):
            reached = (
                reached.within(relations.points(reached.inputs, (terms.equal(counter, number),)))
                or reached
            )
        if not reached:
            raise CannotEvaluate
        point = reached.range().small_point()[1]
    return point


def _points_of(pairs: Relation) -> Iterator[Point]:
    ends = [pairs.domain().extremes(counter) for counter in terms.counters(pairs.inputs)]
    ranges = [range(low or 0, (high or 0) + 1) for low, high in ends]
    return itertools.islice(
        itertools.product(*(each[:_MOST_POINTS] for each in ranges)), _MOST_POINTS
    )


def _subject(output: Demand, point: Point, inputs: Valuation, flow: Dataflow, name: str) -> str:
    node = output.old
    if not isinstance(node, Read) or node.access.spelling[0] or node.access.root.kind == "cell":
        return f"the result {output.old.value or ''}".rstrip()
    relation, layout = flow.charts.relation(node.access), node.access.root.layout
    is_own = relation and layout and relation.chart.coordinates.strides == layout.strides
    numbers = [inputs.term(index, point) for index in (relation.indices if relation else ())]
    return (
        f"{node.access.root.name}{numbers}" if is_own else f"{node.access.root.name} at {numbers}"
    )


def _writer(flow: Dataflow, node: Node, point: Point, inputs: Valuation) -> str:
    for write, link in flow.writers.get(node, ()) if isinstance(node, Read) else ():
        if (image := inputs.fixed(link).image(point)) is not None:
            return writer_text(write) + _at(flow.program, image)
    return _text_of(Evaluator(flow, inputs).origin(node, point)[0])
