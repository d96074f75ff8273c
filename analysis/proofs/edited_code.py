"""Sets up the symbolic walk for an edit, over as few of the ops around it as will do."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial

from ...ir import Operation, Value
from ...ir.accesses import Effect
from ...ir.dialects import linalg, memref
from ...ir.dialects.lanes import LaneAccess
from ..analyses import Analyses
from ..memory import timelines
from ..memory.chains import base_of, holder_of
from ..memory.locate import locate
from ..memory.pairings import sharing_by
from ..outcomes import Obstacle, Proof, spelt
from .addresses import SitePair
from .bases import Bases, BaseSet
from .blocks import prove_any_copy
from .changes import Anchors, Changes, Span, Window, affected_ops, is_inert, is_sequential
from .checker import BlockWalk
from .findings import walk_proof
from .ghosts import Ghosts
from .lanes import prove_lanes
from .old_code import is_fence
from .regions import BlockPair, Regions
from .single_access import prove_access
from .state import Comparison, State
from .thinning import thinned
from .values import Values

_LONGEST_UNPROMISED = 24  # ops

Attempt = Callable[[set[str] | None], Proof]


def prove_with_symbols(anchors: Anchors, window: Window | None, analyses: Analyses) -> Proof:
    """Tries a lemma, then ever longer windows, then the whole region. Raises an Obstacle."""
    first: Obstacle | None = None
    if window:
        try:
            if proof := _prove_by_lemma(anchors, window, analyses):
                return proof
        except Obstacle as obstacle:
            first = obstacle if anchors.new else None
        for each in _windows_from(window, anchors.changes, analyses):
            for span in _spans_of(each, anchors.changes, analyses):
                # What it leaves different may be overwritten, or never read.
                with suppress(Obstacle):
                    code = _EditedCode(anchors, [span], analyses)
                    return with_fewest_assumptions(partial(code.prove_window, each), analyses)
    blocks = anchors.boundary()
    whole = Window(anchors.changes.edit, blocks[0], None, None)
    if len(blocks) == 1 and (thin := _thinned_if_long(whole, anchors.changes, analyses)):
        with suppress(Obstacle):
            return with_fewest_assumptions(
                _EditedCode(anchors, [thin], analyses).prove_whole, analyses
            )
    try:
        spans = [replace(whole, block=block).span() for block in blocks]
        code = _EditedCode(anchors, spans, analyses)
        return with_fewest_assumptions(code.prove_whole, analyses)
    except Obstacle as obstacle:
        raise first or obstacle from None


def _prove_by_lemma(anchors: Anchors, window: Window, analyses: Analyses) -> Proof | None:
    changes = anchors.changes
    span = window.span() if len(changes.erased) == 1 and not changes.dirty else None
    return _EditedCode(anchors, [span], analyses).by_lemma() if span else None


def _windows_from(window: Window, changes: Changes, analyses: Analyses) -> Iterator[Window]:
    """A buffer that lost a write differs until its next value is written, unless it gained one."""
    lost = changes.bases_no_longer_written()
    summaries = [analyses.effects.summary(op).bases for op in (*changes.added, *changes.dirty)]
    gained = {base for each in summaries for base, effect in each.items() if Effect.WRITE in effect}
    shorter = window.through_next_uses((base for base in lost if base not in gained), analyses)
    yield shorter
    if (longer := window.through_next_uses(lost, analyses)) != shorter:
        yield longer
    read = changes.bases_no_longer_read()
    if (earlier := longer.from_last_writers(read, analyses)) != longer:
        yield earlier  # what replaces a read may repeat what was written
    if rest := window.with_rest_of_nested_block():
        yield rest


def _spans_of(window: Window, changes: Changes, analyses: Analyses) -> Iterator[Span]:
    """A long window is first tried without the ops that cannot matter."""
    if thin := _thinned_if_long(window, changes, analyses):
        yield thin
    yield window.span()


def _thinned_if_long(window: Window, changes: Changes, analyses: Analyses) -> Span | None:
    changed = len(changes.edit.added) + len(changes.edit.moved) + len(changes.dirty)
    if not window.is_longer_than(timelines.SHORT_WALK + changed):
        return None
    if not analyses.aliasing.assume_no_alias:
        return thinned(window, changes, analyses)
    # The promise is used here only to spare a long walk, since the proof then has to list it.
    assumed: set[str] = set()
    span = thinned(window, changes, analyses, most=_LONGEST_UNPROMISED)
    span = span or thinned(window, changes, analyses, assumed)
    return span and replace(span, assumptions=frozenset(assumed))


def with_fewest_assumptions(attempt: Attempt, analyses: Analyses) -> Proof:
    """A promise is listed only if the proof fails without it."""
    if not analyses.aliasing.assume_no_alias:
        return attempt(None)
    assumed: set[str] = set()
    proof = attempt(assumed)
    try:
        return attempt(None) if assumed else proof
    except Obstacle:
        return replace(proof, assumptions=tuple(sorted({*proof.assumptions, *assumed})))


class _EditedCode:
    """Some spans of an edited function, with ghosts for the old ops in them that changed."""

    def __init__(self, anchors: Anchors, spans: Sequence[Span], analyses: Analyses) -> None:
        self.changes, self.spans, self.analyses = anchors.changes, spans, analyses
        self.edit = edit = anchors.changes.edit
        self.containers = anchors.containers()
        seeds = [*(path[-1] for path in anchors.old), *edit.rewired, *edit.erased]
        seeds += (op for op in self.containers if edit.was_in(op))
        self.ghosts = Ghosts(edit, affected_ops(edit, seeds, spans))
        self.old = [[self.ghosts.ops.get(op, op) for op in span.old] for span in spans]
        self.anchors = anchors

    def by_lemma(self) -> Proof | None:
        """One copy or one access has a proof of its own, if all else is as it was."""
        changes, (span,) = self.changes, self.spans
        statements = [op for op in span.old if not is_inert(self.edit.former(op))]
        added = set(self.edit.added)
        is_replaced = len(statements) == 1 and changes.erased[:1] == changes.erased == statements
        if (
            not is_replaced
            or changes.dirty
            or not all(op in added or is_inert(op) for op in span.new)
        ):
            return None
        old, inside = self.ghosts.ops[statements[0]], set(span.new)
        new = [op for op in self.edit.added if op not in inside]
        new += [op for op in span.new if op in added]
        effects = [op for op in new if not is_inert(op)]
        scope = self.analyses.scope(old)
        if isinstance(old, memref.Copy | linalg.Structured):
            assumed: set[str] = set()
            sharing = sharing_by(self.analyses.aliasing, assumed)
            proof = prove_any_copy(old, new, scope, self.analyses.effects, sharing)
            return proof and replace(proof, assumptions=(*proof.assumptions, *assumed))
        if not isinstance(old, memref.Access | LaneAccess) or len(effects) != 1:
            return None
        pure, results = [op for op in new if is_inert(op)], list(changes.replaced.values())
        if isinstance(old, LaneAccess):
            return prove_lanes(old, effects[0], results, pure, scope)
        if results not in ([], effects[0].results):
            return None
        return prove_access(old, effects[0], pure, scope)

    def _start(self, assumed: set[str] | None, *, sees_every_use: bool) -> tuple[Comparison, State]:
        edit, ghosts, analyses = self.edit, self.ghosts, self.analyses
        twins = {op: ghost for op, ghost in ghosts.ops.items() if edit.is_in(op)}
        partners = {
            op.result: ghosts.of(op.result) for op in twins if isinstance(op, memref.Allocation)
        }
        partners |= {new: ghosts.of(old) for new, old in edit.replaced_allocations().items()}
        site = (self.old[0] or self.spans[0].new)[0]
        outer = next((op for op in site.ancestors() if not is_sequential(op)), None)
        concurrent = outer if outer and not outer.is_isolated else None
        bases = Bases(analyses.aliasing, partners, concurrent, assumed, ghosts.ops.values())
        state = starting_state(analyses, site, bases)
        state.values.scope.assumptions.update(*(span.assumptions for span in self.spans))
        tracked = self._tracked(state)
        old_ops = set(ghosts.ops.values())
        changed = [base for base, effect in tracked.items() if effect != Effect.READ]
        changed_bases, tracked_bases = BaseSet(bases, changed), BaseSet(bases, tracked)
        places_a_fence = self.changes.places_a_fence()

        @cache
        def meets(base: Value, only_changed: bool) -> bool:
            return (changed_bases if only_changed else tracked_bases).conflicts_with(base)

        def matters(op: Operation) -> bool:
            if places_a_fence:
                return True
            if isinstance(op, memref.Allocation):
                return meets(op.result, False)
            # Two readers cannot disturb each other. A load may still give the value of another.
            reached = analyses.effects.summary(op).bases.items()
            return is_fence(analyses.effects, op) or any(
                meets(base, effect == Effect.READ and not op.results) for base, effect in reached
            )

        # Under these, an op may have another place or other block arguments than it had.
        rebuilt = {op for op in (*edit.altered, *edit.added) if op.regions}

        def is_unchanged(op: Operation) -> bool:
            is_kept = op not in self.containers and op not in old_ops and edit.was_in(op)
            return is_kept and not (rebuilt and rebuilt.intersection(op.ancestors()))

        def is_on_both_sides(value: Value) -> bool:
            holder = holder_of(value)
            is_kept = holder is not None and edit.was_in(holder) and edit.is_in(holder)
            return is_kept and value not in ghosts.values and holder not in old_ops

        def sees_uses(buffer: Value) -> bool:
            is_nested = all(buffer.block is not span.block for span in self.spans)
            return sees_every_use or (is_nested and analyses.aliasing.stays_put(buffer))

        state.values.is_on_both_sides = is_on_both_sides
        comparison = Comparison(
            analyses.effects,
            twins,
            is_unchanged,
            tracked.__contains__,
            matters,
            {ghosts.of(old): new for old, new in self.changes.replaced.items()},
            {ghosts.of(old): new for old, new in edit.successors().items()},
            {
                ghost
                for value, ghost in ghosts.values.items()
                if value.op is None and value.block and value not in value.block.arguments
            },
            sees_uses,
        )
        return comparison, state

    def _tracked(self, state: State) -> dict[Value, Effect]:
        """The bases that a changed op, or a statement around one, reaches or makes, and how."""
        changes = self.changes
        olds = (self.ghosts.ops.get(op) for op in (*changes.erased, *changes.dirty))
        ops = [*filter(None, olds), *(path[-1] for path in self.anchors.new)]
        around = [op for span in self.spans for op in span.new if op in self.containers]
        ops += [*around, *filter(None, map(self.ghosts.ops.get, around))]
        reached = [item for op in ops for item in self.analyses.effects.summary(op).bases.items()]
        reached += [(op.result, Effect.ALL) for op in ops if isinstance(op, memref.Allocation)]
        tracked: dict[Value, Effect] = {}
        for base, effect in reached:
            for name in (base, state.name(base)):
                tracked[name] = tracked.get(name, Effect.NONE) | effect
        return tracked

    def prove_window(self, window: Window, assumed: set[str] | None) -> Proof:
        """Whatever follows the window must find all as it was."""
        comparison, state = self._start(assumed, sees_every_use=False)
        BlockWalk(comparison, state, self.old[0], self.spans[0].new).run()
        on_both_sides = {old: new for new, old in state.bases.partners.items()}
        ghosts = set(self.ghosts.values.values())

        def is_visible(base: Value) -> bool:
            for origin in state.bases.origins(base):
                value = origin.identity
                if origin.kind != "private" or not isinstance(value, Value) or not value.op:
                    return True
                is_kept = value not in ghosts and self.edit.was_in(value.op)
                is_there = is_kept or value in on_both_sides
                if is_there and not self._is_dead_afterwards(
                    window, on_both_sides.get(value, value)
                ):
                    return True
            return False

        state.require_agreement(is_visible, "after the last changed op")
        return _proof(
            comparison, state, "afterwards, each buffer that is still needed holds what it did"
        )

    def _is_dead_afterwards(self, window: Window, buffer: Value) -> bool:
        """Whether each run of the window's block has its own, and does not reach it again."""
        is_own = buffer.block is window.block and self.analyses.aliasing.stays_put(buffer)
        return is_own and window.is_last_to_reach(buffer, self.analyses)

    def prove_whole(self, assumed: set[str] | None) -> Proof:
        """At the end, only the memory that others can reach matters."""
        comparison, state = self._start(assumed, sees_every_use=True)
        arguments = [(span.block.arguments, span.block.arguments) for span in self.spans]
        ops = zip(self.old, (span.new for span in self.spans))
        return prove_region(comparison, state, list(map(BlockPair, arguments, ops)))


def starting_state(analyses: Analyses, site: Operation, bases: Bases) -> State:
    """The state in which the two sides hold the same."""
    scope = analyses.scope(site, expands_division=True)
    scope.stand_ins.update(bases.partners)
    return State(Values(scope, bases))


def prove_region(comparison: Comparison, state: State, blocks: Sequence[BlockPair]) -> Proof:
    """Compares the blocks of a whole region. Raises an Obstacle."""
    if len(blocks) == 1:
        BlockWalk(comparison, state, *blocks[0].ops).run()
        exits = [state]
    else:
        regions = Regions(comparison, state, blocks, BlockWalk)
        regions.repeatedly(None)
        state.values.scope.assumptions.update(*(e.values.scope.assumptions for e in regions.ends))
        exits = [end for end, block in zip(regions.ends, blocks) if not block.ops[0][-1].successors]
    for end in exits:
        end.require_agreement(state.bases.is_exposed, "at the end")
    return _proof(
        comparison, state, "at the end, the memory that others can reach holds what it did"
    )


def _proof(comparison: Comparison, state: State, conclusion: str) -> Proof:
    renamed = {(p.old.access.buffer, p.new.access.buffer): p for p in comparison.renamed}
    index_maps = (_index_map(state, pair) for pair in renamed.values())
    return walk_proof(comparison.findings, conclusion, index_maps, state.values.scope.assumptions)


def _index_map(state: State, pair: SitePair) -> str:
    """Where an access went and where it goes now, for the log."""
    scope, old, new = pair.old.place.scope, pair.old, pair.new
    buffer, indices = new.access.buffer, new.indices or ()
    base = base_of(buffer)
    if base is not buffer and pair.box and hasattr(base.type, "shape"):
        address = scope.layout(buffer).address(indices)
        if (found := locate(scope, scope.layout(base), address, may_divide=False)) is not None:
            buffer, indices = base, found
    sides = ((old.access.buffer, old.indices or ()), (buffer, indices))
    return " = ".join(f"{spelt(value)}[{', '.join(map(scope.show, at))}]" for value, at in sides)
