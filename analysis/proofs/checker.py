"""The checker: shows that new code refines old code, from the two alone.

It walks the new code, and runs the old code along as far as it needs to. Each new statement is

- the *twin* of an old one: the same computation, which must read the same labels;
- a *move*, which only relabels, and must be in bounds and reach memory that is alive; or
- a loop or a branch whose blocks are walked in turn, to a fixed point (see `regions`).

Ops that can be seen from outside, or that may stop the program, are *fences*. They keep their
order, and at each the memory that it can reach must hold the same labels on both sides.

Which old statement a new one is compared with is only a guess. A wrong guess costs a proof.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial

from ...ir import Operation
from ...ir.accesses import Effect
from ...ir.dialects import memref, vector
from ...ir.dialects.alloca_scope import scope_depth
from ...ir.dialects.lanes import LaneAccess
from ...ir.types import BufferType
from ..memory.boxes import are_apart, same_addresses
from ..memory.elements import check_layout_agrees
from ..memory.moves import may_be_a_move
from ..memory.sites import Site, require_shapes_agree, sites_of
from ..outcomes import Obstacle, unknown, where
from .addresses import Dependences, SitePair, require_in_bounds
from .blocks import prove_any_copy
from .contents import NEW, OLD, Cursor
from .emitted import PROMISES, Reading, needs_check
from .findings import KEEPS_VALUES, STAYS_VALID
from .lanes import check_lanes
from .old_code import OldCode
from .regions import walk_regions
from .state import Comparison, State
from .statements import StatementPair
from .values import facts_may_be_missing

_MOST_GUESSES = 4
_MOST_NESTS = 32


class BlockWalk:
    """Compares two runs of ops that start from `state`, and leaves in it what holds after them."""

    def __init__(
        self,
        comparison: Comparison,
        state: State,
        old: Sequence[Operation],
        new: Sequence[Operation],
    ) -> None:
        self.comparison = comparison
        self.effects = comparison.effects
        self.state = state
        self.values = state.values
        skipped: set[Operation] = set()
        self.new: list[Operation] = []
        for op in new:
            if comparison.is_unchanged(op) and not comparison.matters(op):
                skipped.add(twin := comparison.twins.get(op, op))
                self.values.identify(twin.results, op.results)
            else:
                self.new.append(op)
        self.replaced = [v for op in old for v in op.results if v in comparison.replaced]
        self.old = OldCode(state, comparison, [op for op in old if op not in skipped])
        self.position = 0

    def run(self) -> None:
        """Raises an Obstacle at the first new op that is not shown to be right."""
        while self.position < len(self.new):
            op = self.new[self.position]
            self.position += 1
            if op.parent and op.parent.is_isolated:
                self.comparison.progress(op)
                self.values.scope.renew_budget()
            try:
                self._statement(op)
            except Obstacle as obstacle:
                obstacle.blame = obstacle.blame or op
                raise
        self.values.settle_awaiting()
        self.old.finish()
        for old in self.replaced:
            new = self.comparison.replaced[old]
            if not self.values.same(old, new):
                self.values.require_same_integer(old, new)
            before = "it" if new.name == old.name else old
            self.comparison.findings.append(f"{new} has the value that {before} had")

    def _statement(self, op: Operation) -> None:
        is_unchanged = self.comparison.is_unchanged(op)
        twin = self.comparison.twins.get(op, op if is_unchanged else None)
        if self.effects.is_inert(op):
            self.values.admit(op, twin)
        elif isinstance(op, memref.Allocation):
            self._allocate(op)
        elif is_unchanged and twin:
            self._keep(op, twin)
        else:
            self._changed(op, twin if twin in self.old.positions else None)

    def _changed(self, op: Operation, twin: Operation | None) -> None:
        if twin and not op.forbids_overlap and not self._spaces(op) <= self._spaces(twin):
            # Only a copy is known to be able to reach every memory space.
            raise unknown(f"{where(op)} would reach another memory space")
        obstacles: list[Obstacle] = []
        for attempt, old in self._ways_to_justify(op, twin):
            try:
                return attempt()
            except _DoesNotApply:
                continue
            except Obstacle as obstacle:
                if not obstacle.blame:
                    obstacle.counterpart = old
                obstacles.append(obstacle)
        # What was found inside a region is the more exact.
        located = [obstacle for obstacle in obstacles if obstacle.blame]
        raise (
            located or obstacles or [unknown(f"{where(op)} has no counterpart in the old code")]
        )[0]

    def _ways_to_justify(
        self, op: Operation, twin: Operation | None
    ) -> Iterator[tuple[Callable[[], None], Operation | None]]:
        """Each way, with its old op. The old code runs on to each op that is tried."""
        guesses = [twin] if twin else self.old.guesses(op)
        # A load is best taken by itself. Anything else leaves less to resolve if it has a twin.
        is_load = not twin and op.is_transparent and bool(op.results)
        if is_load:
            yield partial(self._move, op), None
        failures: dict[Operation, Obstacle] = {}
        for old in guesses:
            if self.old.has_results_ahead_of(old):
                break  # the two may be alike only in what these turn out to be
            try:
                statements = self._matched(op, old)
            except Obstacle as obstacle:
                failures[old] = obstacle
                if op.regions and old.name == op.name and not _is_plain_nest(op):
                    break  # their blocks are compared first
            else:
                yield partial(self._pair_or_doubt, op, old, statements), old
                break
        if not is_load and not guesses:
            yield partial(self._move, op), None
        for position, old in enumerate(guesses[:_MOST_GUESSES]):
            yield partial(self._pair, op, old, failures.get(old)), old
            if position == 0 and not is_load:
                yield partial(self._move, op), old
            if op.regions and old.name == op.name:
                yield partial(self._enter, op, old), old
            if isinstance(old, LaneAccess):
                yield partial(self._stand_for_lanes, op, old), old
            if isinstance(old, memref.Copy) and not twin:
                yield partial(self._stand_for_a_copy, op), old
        yield partial(self._stand_for_a_copy, op), None

    def _spaces(self, statement: Operation) -> set[object]:
        buffers = (each.buffer for op in statement.walk() for each in self.effects.accesses(op))
        return {buffer.type.space for buffer in buffers if isinstance(buffer.type, BufferType)}

    # Twins

    def _keep(self, op: Operation, twin: Operation) -> None:
        self.old.run_up_to(twin)
        sites = self.old.sites(twin)
        self._follow(op, twin, [SitePair.of_unchanged(s, self.old.base(s)) for s in sites])

    def _matched(self, op: Operation, twin: Operation) -> StatementPair:
        statements = StatementPair(self.effects, self.comparison.twins)
        statements.dropped = self.comparison.dropped
        statements.match(self.values, twin, op)
        return statements

    def _pair(self, op: Operation, twin: Operation, known: StatementPair | Obstacle | None) -> None:
        """`known` is what came of matching the two, if that was tried already."""
        if isinstance(known, Obstacle):
            raise known
        self.old.run_up_to(twin)
        statements = known or self._matched(op, twin)
        pairs = statements.pairs
        ambient = self.effects.summary(twin).ambient
        if self.effects.summary(op).ambient not in ambient:
            raise unknown(f"{where(op)} may reach more memory than {where(twin)}")
        self._dependences().check(pairs, ambient)
        self._follow(op, twin, pairs, statements.checked)

    def _pair_or_doubt(self, op: Operation, twin: Operation, statements: StatementPair) -> None:
        """If this fails the proof may go on, but has probably met the cause of its failure."""
        try:
            self._pair(op, twin, statements)
        except Obstacle as obstacle:
            if op.regions and not may_be_a_move(op, self.effects):
                doubt = Obstacle(obstacle.code, obstacle.message, op)
                doubt.counterpart = twin
                self.comparison.doubts.append(doubt)
            raise

    def _dependences(self) -> Dependences:
        return Dependences(self.values.scope, self.state.bases, self.state.one_to_one)

    def _follow(
        self,
        op: Operation,
        twin: Operation,
        pairs: Sequence[SitePair],
        checked: Iterable[Operation] = (),
    ) -> None:
        """Shows that a statement is given what its twin was, and records that it gives the same."""
        state, ambient = self.state, self.effects.summary(twin).ambient
        is_in_step = self.old.is_next(twin)
        if (self.old.is_fence(twin) or self.old.is_fence(op)) and not is_in_step:
            raise unknown(f"{where(op)} can be seen from outside, and is out of order")
        frees = [pair for pair in pairs if Effect.FREE in pair.effect]
        if frees and twin in self.old.paired:
            raise unknown(f"{where(op)} frees a buffer a second time")
        if any(state.bases.is_relocated(pair.bases[NEW]) for pair in frees):
            raise unknown(f"{where(op)} frees a buffer that is now allocated elsewhere")
        pairs = [pair for pair in pairs if not self._is_scratch(pair)]
        for pair in pairs:
            self._check_access(pair, twin, is_in_step)
        if ambient:
            state.require_agreement(state.bases.is_exposed, f"at {where(op)}")
        self.values.checked.update(checked)
        if self.effects.summary(twin).may_stop:
            self.values.settle_awaiting()
        self._write_as(twin, [pair for pair in pairs if Effect.WRITE in pair.effect], is_in_step)
        state.new_frees += [(pair.bases[NEW], twin) for pair in frees]
        state.new_frees += [(None, twin)] if Effect.FREE in ambient else []
        self.values.identify(twin.results, op.results)
        self.old.paired.add(twin)
        if renamed := [pair for pair in pairs if not pair.is_identical]:
            self.comparison.renamed += renamed
            self.comparison.findings.append(f"{where(op)} {KEEPS_VALUES}")

    def _is_scratch(self, pair: SitePair) -> bool:
        is_scratch = self.old.is_scratch(pair.old)
        if is_scratch and pair.bases[OLD] is not pair.bases[NEW]:
            raise unknown(f"{where(pair.new.op)} no longer reaches {pair.old.access.buffer}")
        return is_scratch

    def _check_access(self, pair: SitePair, twin: Operation, is_in_step: bool) -> None:
        state, base = self.state, pair.bases[NEW]
        if pair.is_identical:
            state.require_alive(pair.new, base, self.old.frees_ahead_of(twin))
        else:
            assert pair.box
            state.require_valid(pair.new, base, pair.box[NEW], pair.effect)
        if Effect.READ in pair.effect and not self._starts_equal(pair, twin, is_in_step):
            buffer = pair.new.access.buffer
            raise unknown(f"{where(pair.new.op)} may find other values in {buffer} than before")

    def _starts_equal(self, pair: SitePair, twin: Operation, is_in_step: bool) -> bool:
        """Whether what two accesses may reach holds the same, ahead of their statements."""
        state, (old_base, base) = self.state, pair.bases
        if pair.is_identical and is_in_step and not state.is_suspect(base):
            return True
        if pair.box:
            return state.holds_same(
                Cursor(self.old.memory_ahead_of(twin), old_base), base, pair.box
            )
        return is_in_step and not state.disagreeing(lambda other: state.bases.conflict(other, base))

    def _write_as(self, twin: Operation, writes: Sequence[SitePair], is_in_step: bool) -> None:
        state = self.state
        ahead = state.tops[OLD], state.tops[NEW]
        # What may be written may also stay as it is, so it ends up equal only if it starts so.
        unsure = [
            p for p in writes if not p.is_certain and not self._starts_equal(p, twin, is_in_step)
        ]
        for pair in writes:
            if not pair.box and not is_in_step:
                raise unknown(f"{where(pair.new.op)} may reach any element, and is out of order")
        for pair in writes:
            if pair.box and not (pair.is_identical and is_in_step):
                state.note_difference(pair.bases[OLD], pair.box[OLD])
                state.note_difference(pair.bases[NEW], pair.box[NEW])
        apart = [pair for pair in writes if pair.box and state.is_suspect(pair.bases[NEW])]
        for pair in writes:
            if pair in apart or (not pair.box and state.is_suspect(pair.bases[NEW])):
                # An earlier difference may spread no further than this, but may also be mended.
                state.note_difference(pair.bases[NEW], pair.box[NEW] if pair.box else None)
        if is_in_step:
            self.old.run_next(is_matched=True)
        alike = [pair.bases[NEW] for pair in writes if pair not in apart]
        is_ambient = Effect.WRITE in self.effects.summary(twin).ambient
        if alike or is_ambient:
            state.mirror(dict.fromkeys(alike), is_ambient)
        is_shared = is_in_step and all(pair.is_identical for pair in writes) and not is_ambient
        for pair in apart:
            assert pair.box
            if pair in unsure:
                state.write(NEW, pair.bases[NEW], pair.box[NEW])
                continue
            source = Cursor(self.old.memory_after(twin), pair.bases[OLD])
            layer = state.write(NEW, pair.bases[NEW], pair.box[NEW], source, pair.box[OLD])
            layer.ahead = ahead if is_shared else None

    def _enter(self, op: Operation, twin: Operation) -> None:
        self.old.run_up_to(twin)
        if not self.old.is_next(twin):
            raise _DoesNotApply
        walk_regions(self.comparison, self.state, twin, op, self.old, BlockWalk)

    # New ops with no twin

    def _allocate(self, op: memref.Allocation) -> None:
        state = self.state
        partner = state.bases.partners.get(op.result)
        twin = partner.op if partner else op if op in self.old.positions else None
        if isinstance(twin, memref.Allocation):
            self._check_same_allocation(twin, op)
        else:
            self._check_defined_allocation(op)
        base = state.name(op.result)
        state.allocate(NEW, base)
        if twin and twin not in self.old.positions:
            state.bases.relocated.add(base)
            state.bases.in_other_blocks.add(base)
            state.note_difference(base, state.whole(base))

    def _check_same_allocation(self, old: memref.Allocation, new: memref.Allocation) -> None:
        aliasing = self.state.bases.aliasing
        if new.operands and not self.old.certainly_runs(old):
            raise unknown(f"the sizes of {new.result} may be negative there")
        if new.operands and not self.values.all_same(old.operands, new.operands):
            self.old.run_up_to(old)  # the sizes may be loaded
        if old.type != new.type or not self.values.all_same(old.operands, new.operands):
            raise unknown(f"{new.result} may not have the sizes of {old.result}")
        if old.alignment > new.alignment:
            self.state.bases.relocated.add(old.result)
        if (
            isinstance(new, memref.Alloca)
            and scope_depth(new) > scope_depth(old)
            and not aliasing.is_private(new.result)
        ):
            raise unknown(f"{new.result} may be used after its memref.alloca_scope ends")
        if old.name != new.name:
            uses = (access for _, access in aliasing.uses(new.result))
            is_freed = isinstance(new, memref.Alloca) and any(Effect.FREE in a.effect for a in uses)
            if is_freed or not aliasing.is_private(new.result):
                raise unknown(f"{new.result} may be freed, or used after its function returns")

    def _check_defined_allocation(self, op: memref.Allocation) -> None:
        scope = self.values.scope
        if not op.type.is_identity:
            raise unknown(f"could not show that the layout of {op.result} is valid")
        read, reading, count = self.values.reader(scope), Reading(scope, None, set()), 1
        for size in op.shape:
            term = size if isinstance(size, int) else read(size)
            reading.require(term, f"that the sizes of {op.result} are not negative")
            count = count * term
        reading.require(scope.largest - count, f"that the size of {op.result} fits an index")

    def _move(self, op: Operation) -> None:
        """A statement that only loads, only moves or only frees needs no twin."""
        state = self.state
        if isinstance(op, memref.Dealloc):
            return self._free(op)
        inner = op.walk()[1:]
        if self.old.is_fence(op) or not (op.is_transparent or op.regions):
            raise _DoesNotApply
        if op.is_transparent and not all(
            o.is_terminator or self.effects.is_inert(o) for o in inner
        ):
            raise _DoesNotApply  # an access in its body may race
        if "library_call" in op.attributes:
            raise _DoesNotApply
        if any(o.attributes.keys() & PROMISES for o in (op, *inner)):
            raise _DoesNotApply
        if any(self.effects.is_inert(o) and _makes_memref(o) for o in inner):
            raise _DoesNotApply
        sites = sites_of(self.values.scope, op, self.effects, self.values.reader)
        is_load = op.is_transparent and len(sites) == len(op.results) == 1 and not op.regions
        moves = [] if is_load else self.old.moves(op, sites)
        if moves is None or not all(site.is_exact for site in sites):
            raise _DoesNotApply
        checked: set[Operation] = set()
        with facts_may_be_missing():
            for site in sites:
                self._check_lone_site(site, checked)
        for fallible in (o for o in inner if o.is_pure and needs_check(o) and o not in checked):
            raise unknown(f"a new {fallible.name} may be undefined")
        if any(
            nested.forbids_overlap or (nested.regions and nested.is_transparent) for nested in inner
        ):
            raise _DoesNotApply
        if op.is_transparent and not is_load:
            require_shapes_agree(self.values.scope, op, self.effects.accesses(op))
        if op.forbids_overlap:
            self._check_no_overlap(*sites)
        if is_load:
            state.note_load(NEW, sites[0])
        state.move(NEW, moves)
        for move in moves:
            state.note_difference(state.name(move.write.access.buffer), move.target)
        self.values.checked |= checked
        self.comparison.findings.append(f"{where(op)} {STAYS_VALID}")

    def _check_lone_site(self, site: Site, checked: set[Operation]) -> None:
        assert site.indices is not None and site.region
        reading = Reading(site.place.scope, [site.op.block], checked)
        for operand in site.access.operands:
            reading.term(operand)
        require_in_bounds(reading, site.access.buffer, site.indices)
        self.state.require_valid(
            site, self.state.name(site.access.buffer), site.region, site.effect
        )

    def _check_no_overlap(self, read: Site, write: Site) -> None:
        scope, state = self.values.scope, self.state
        assert read.region and write.region
        buffers = [site.access.buffer for site in (read, write)]
        for buffer in buffers:
            check_layout_agrees(scope, buffer)
        source, target = map(state.name, buffers)
        is_separate = not state.bases.conflict_now(source, target) or (
            source is target
            and (
                same_addresses(scope, read.region, write.region)
                or are_apart(scope, read.region, write.region)
            )
        )
        if not is_separate or not self._dependences().has_no_address_twice(write.region):
            raise unknown(f"the operands of {where(write.op)} may overlap")

    def _free(self, op: memref.Dealloc) -> None:
        state, base = self.state, self.state.name(op.memref)
        is_new = base is op.memref and op.memref not in state.bases.partners.values()
        is_own = isinstance(op.memref.op, memref.Alloc) and not state.bases.is_exposed(base)
        is_new = is_new and not self.comparison.is_unchanged(op.memref.op or op)
        if not is_own or base not in state.allocated or state.frees_of(base):
            raise unknown(f"could not show that {where(op)} may free {op.memref}")
        if not (is_new or self.comparison.sees_every_use(op.memref)):
            raise unknown(f"{op.memref} may be used after {where(op)}")
        state.new_frees.append((base, None))

    def _stand_for_a_copy(self, op: Operation) -> None:
        """Some loops may do what one copy did, by facts that only that copy gives."""
        copy = self.old.next_copy()
        if copy is None:
            raise _DoesNotApply
        self.old.run_up_to(copy)
        run, end = [*self.values.awaiting, op], self.position
        for _ in range(_MOST_NESTS):
            with suppress(Obstacle):
                proof = prove_any_copy(copy, run, self.values.scope, self.effects, self.old.sharing)
                if proof is None:
                    break
                self.values.scope.assumptions.update(proof.assumptions)
                self.values.awaiting, self.position = [], end
                return self._keep(copy, copy)
            while end < len(self.new) and self.effects.is_inert(self.new[end]):
                end += 1
            if end == len(self.new) or self.old.is_fence(self.new[end]):
                break
            end += 1
            run = [*self.values.awaiting, op, *self.new[self.position : end]]
        raise _DoesNotApply

    def _stand_for_lanes(self, op: Operation, old: LaneAccess) -> None:
        """A vector op may reach the lanes of another through other indices."""
        values = self.values
        self.old.run_up_to(old)
        if self.state.name(old.memref) in self.state.bases.relocated:
            raise _DoesNotApply
        scope, checked = values.scope.fork(), set[Operation]()
        values.scope.assumptions |= check_lanes(old, op, scope, values.same, checked)
        self._keep(old, old)
        values.checked |= checked
        for before, after in zip(old.results, op.results):
            casts = [user.results[0] for user in after.users if isinstance(user, vector.ShapeCast)]
            for value in (value for value in (after, *casts) if value.type == before.type):
                values.identify([before], [value])


def _is_plain_nest(op: Operation) -> bool:
    """Whether a statement is loops around one run of ops that allocates nothing."""
    inner = op.walk()
    blocks = sum(len(region.blocks) for each in inner for region in each.regions)
    depth = max(sum(1 for _ in each.ancestors()) for each in inner) - sum(1 for _ in op.ancestors())
    return blocks == depth and not any(isinstance(each, memref.Allocation) for each in inner)


class _DoesNotApply(Exception):
    """One way of justifying a statement is not for this one."""


def _makes_memref(op: Operation) -> bool:
    return any(isinstance(result.type, BufferType) for result in op.results)
