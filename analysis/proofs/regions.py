"""Compares the blocks of two loops, branches or functions, that differ in more than addresses.

Branches start from the state ahead of them. A block that may run again starts from an invariant:
each buffer that the region writes is either equal on both sides, or *lost*. All start out equal
where they can, and the blocks are walked until no more are lost.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ...ir import Operation, Value
from ...ir.accesses import Effect
from ...ir.dialects import memref, scf
from ...ir.layout import Layout
from ...ir.types import BufferType
from ..memory.chains import base_of, is_inside
from ..memory.sites import is_strided
from ..outcomes import unknown, where
from .contents import NEW, OLD
from .old_code import OldCode
from .state import Comparison, Earlier, Free, State
from .statements import StatementPair
from .values import same_types

if TYPE_CHECKING:
    from .checker import BlockWalk

Walker = Callable[[Comparison, State, Sequence[Operation], Sequence[Operation]], "BlockWalk"]


@dataclass(frozen=True)
class BlockPair:
    """The arguments and the ops of an old block and of its new counterpart."""

    arguments: tuple[Sequence[Value], Sequence[Value]]
    ops: tuple[Sequence[Operation], Sequence[Operation]]

    def defined_values(self) -> list[Value]:
        """The arguments of the two blocks, and the results of their ops."""
        results = (value for side in self.ops for op in side for value in op.results)
        return [*self.arguments[OLD], *self.arguments[NEW], *results]


@dataclass(frozen=True)
class _Kept:
    """A buffer of the new code that holds what the old loop's carried memref does, on each trip."""

    buffer: Value
    layout: Layout
    first: Value
    carried: Value
    handed: Value
    result: Value


class Regions:
    """The blocks of one op on both sides."""

    def __init__(
        self, comparison: Comparison, state: State, blocks: Sequence[BlockPair], walker: Walker
    ) -> None:
        self.comparison = comparison
        self.state = state
        self.blocks = blocks
        self.walker = walker
        self.kept: list[_Kept] = []
        self.ends: list[State] = []
        summaries = [comparison.effects.summary(op) for b in blocks for ops in b.ops for op in ops]
        changing = Effect.WRITE | Effect.FREE
        written = (base for s in summaries for base, effect in s.bases.items() if effect & changing)
        self.written = dict.fromkeys(map(state.name, written))
        for base in self._confined_to_one_block() if len(blocks) > 1 else ():
            self.written.pop(base, None)
        self.is_ambient = any(Effect.WRITE in summary.ambient for summary in summaries)

    def _confined_to_one_block(self) -> list[Value]:
        """The buffers that one block allocates anew on each visit, and that no other reaches."""
        state, effects = self.state, self.comparison.effects
        homes: dict[Value, set[int | None]] = {}
        for position, block in enumerate(self.blocks):
            for ops in block.ops:
                made = {op.result for op in ops if isinstance(op, memref.Allocation)}
                for base in (*made, *(b for op in ops for b in effects.summary(op).bases)):
                    is_own = base in made and state.bases.aliasing.stays_put(base)
                    homes.setdefault(state.name(base), set()).add(position if is_own else None)
        confined = (base for base, found in homes.items() if len(found) == 1 and None not in found)
        return [base for base in confined if not state.bases.is_exposed(base)]

    def is_written(self, base: Value) -> bool:
        """Whether the blocks may change `base`."""
        bases = self.state.bases
        if self.is_ambient and bases.is_exposed(base):
            return True
        return base in self.written or any(bases.conflict(base, other) for other in self.written)

    def once(self) -> set[Value]:
        """Walks blocks of which at most one runs, once. Returns the buffers that are then lost."""
        lost = set(self.state.disagreeing(self.is_written))
        self.ends = [self._walk(block, self.state.within()) for block in self.blocks]
        return lost.union(*(end.disagreeing(self.is_written) for end in self.ends))

    def repeatedly(self, holder: Operation | None) -> set[Value]:
        """Walks blocks that may run any number of times, in any order. Returns what is lost."""
        # An inner loop is walked again and again, so it starts from what it found the last time.
        lost = self.comparison.lost.setdefault(holder, set()) if holder else set[Value]()
        frees = self.comparison.frees.setdefault(holder, {}) if holder else dict[Free, None]()
        lost.update(self.state.disagreeing(self.is_written), (k.buffer for k in self.kept))
        while True:
            self.ends, stand_ins = [], dict[Value, Value]()
            for block in self.blocks:
                inner = self.state.within()
                inner.values.scope.stand_ins.update(stand_ins)  # of the blocks that come ahead
                self._start_from_invariant(inner, lost, list(frees))
                self.ends.append(self._walk(block, inner))
                # What was shown of a value from elsewhere may hold in this block only.
                found_here = inner.values.scope.stand_ins
                stand_ins |= {v: found_here[v] for v in block.defined_values() if v in found_here}
            found = {base for end in self.ends for base in end.disagreeing(self.is_written)}
            freed = self._frees_of_this_round()
            news = [*(found - lost), *(free[0] for free in freed if free not in frees)]
            lost |= found
            frees.update(dict.fromkeys(freed))
            if all(base and self._is_renewed(base, holder) for base in news):
                return lost

    def _frees_of_this_round(self) -> list[Free]:
        """What the blocks may have freed, as the next visit to one of them sees it."""
        return [
            (base, Earlier(twin) if isinstance(twin, Operation) else twin)
            for end in self.ends
            for base, twin in end.new_frees[len(self.state.new_frees) :]
        ]

    def _is_renewed(self, base: Value, holder: Operation | None) -> bool:
        """Whether each trip has a buffer of its own, which the next trip cannot reach."""
        arguments = [value for block in self.blocks for side in block.arguments for value in side]
        bases = self.state.bases
        if (
            len(self.blocks) > 1
            or not isinstance(base.op, memref.Allocation)
            or bases.is_exposed(base)
            or bases.is_relocated(base)
        ):
            return False
        is_own = holder is not None and (
            is_inside(base, holder) or base.op in self.blocks[0].ops[NEW]
        )
        return is_own and not any(isinstance(value.type, BufferType) for value in arguments)

    def _start_from_invariant(self, inner: State, lost: set[Value], frees: Sequence[Free]) -> None:
        self.forget(inner, lost)
        inner.obscure(self.written, self.is_ambient)
        inner.mirror(self.written, self.is_ambient)
        for kept in self.kept:
            source = inner.cursor(OLD, kept.carried)
            inner.write(NEW, kept.buffer, kept.layout, source, kept.layout)
        inner.new_frees += frees
        inner.old_frees += [twin for _, twin in frees if twin]

    def forget(self, state: State, lost: set[Value]) -> None:
        """Notes that the lost buffers may differ anywhere."""
        for base in sorted(lost, key=str):
            is_static = isinstance(base.op, memref.Allocation) and not base.op.operands
            is_known = is_static and not self._outlives_its_trip(base)
            state.note_difference(base, state.whole(base) if is_known else None)

    def _outlives_its_trip(self, base: Value) -> bool:
        """Whether the blocks may allocate `base` anew while the last such buffer is in reach."""
        tops = (op for block in self.blocks for ops in block.ops for op in ops)
        return not self.state.bases.aliasing.stays_put(base) and any(
            is_inside(base, top) or base.op is top for top in tops
        )

    def _walk(self, block: BlockPair, inner: State) -> State:
        old_arguments = [v for v in block.arguments[OLD] if v not in self.comparison.vanished]
        if not same_types(old_arguments, block.arguments[NEW]):
            raise unknown("a block takes other values than before")
        inner.values.identify(old_arguments, block.arguments[NEW])
        self.walker(self.comparison, inner, *block.ops).run()
        for kept in self.kept:
            self.require_kept(inner, kept, kept.handed)
        return inner

    def require_kept(self, state: State, kept: _Kept, holder: Value) -> None:
        """Raises an Obstacle unless the new buffer holds what the old `holder` does."""
        box = state.values.scope.layout(holder), kept.layout
        if not state.holds_same(state.cursor(OLD, state.name(holder)), kept.buffer, box):
            raise unknown(f"{kept.buffer} may not hold what {holder} did")


def walk_regions(
    comparison: Comparison,
    state: State,
    old: Operation,
    new: Operation,
    code: OldCode,
    walker: Walker,
) -> None:
    """Compares two ops by their blocks, and runs both. `old` is the next op of `code`."""
    if not isinstance(new, scf.Structured) or isinstance(new, scf.ParallelLoop):
        raise unknown(f"the code inside {where(new)} differs, and it may not run in order")
    gone = _note_dropped_values(comparison, old)
    heading = StatementPair(comparison.effects, comparison.twins)
    heading.dropped = comparison.dropped
    heading.require_same_heading(state.values, old, new)
    results = [result for result in old.results if result.index not in gone]
    if not same_types(results, new.results):
        raise unknown(f"{where(new)} has other results than before")
    blocks = [
        BlockPair((first.arguments, second.arguments), (list(first), list(second)))
        for region, new_region in zip(old.regions, new.regions)
        for first, second in zip(region.blocks, new_region.blocks)
    ]
    regions = Regions(comparison, state, blocks, walker)
    regions.kept = _kept_buffers(comparison, state, old, new, gone)
    for kept in regions.kept:
        regions.written[kept.buffer] = None
        regions.require_kept(state, kept, kept.first)
    runs_once = not isinstance(new, scf.Loop | scf.While) and all(
        len(r.blocks) < 2 for r in new.regions
    )
    lost = regions.once() if runs_once else regions.repeatedly(old)
    if comparison.effects.summary(old).may_stop:
        state.values.settle_awaiting()
    frees = len(state.old_frees), len(state.new_frees)
    code.run_next(is_matched=True)
    code.paired.add(old)
    regions.forget(state, lost)
    state.mirror(regions.written, regions.is_ambient)
    for kept in regions.kept:
        source = state.cursor(OLD, state.name(kept.result))
        state.write(NEW, kept.buffer, kept.layout, source, kept.layout)
    for end in regions.ends:
        state.old_frees += end.old_frees[frees[OLD] :]
        state.new_frees += end.new_frees[frees[NEW] :]
        state.values.scope.assumptions |= end.values.scope.assumptions
    state.values.identify(results, new.results)


def _note_dropped_values(comparison: Comparison, old: Operation) -> list[int]:
    """The positions of the values that an old loop carries and the new one does not."""
    if not isinstance(old, scf.Loop) or old.body.last is None:
        return []
    gone = [k for k, value in enumerate(old.carried) if value in comparison.vanished]
    comparison.dropped[old] = [len(old.operands) - len(old.initial) + k for k in gone]
    comparison.dropped[old.body.last] = gone
    return gone


def _kept_buffers(
    comparison: Comparison, state: State, old: Operation, new: Operation, gone: Sequence[int]
) -> list[_Kept]:
    kept: list[_Kept] = []
    for position in gone:
        assert isinstance(old, scf.Loop) and old.body.last
        carried, result = old.carried[position], old.results[position]
        buffer = comparison.successors.get(carried) or comparison.successors.get(result)
        if (
            not buffer
            or state.values.scope.resolve(carried) is not carried
            or not is_strided(buffer)
        ):
            continue
        layout = state.values.scope.layout(buffer)
        is_whole = base_of(buffer) is buffer and not is_inside(buffer, new)
        if is_whole and buffer.type == carried.type and layout.is_static:
            handed = old.body.last.operands[position]
            kept.append(
                _Kept(state.name(buffer), layout, old.initial[position], carried, handed, result)
            )
    return kept
