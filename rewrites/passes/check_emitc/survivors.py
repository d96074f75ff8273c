"""Predicts which ops MLIR's `--canonicalize` leaves. Only those have to be converted to C."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ....analysis.accesses.chains import is_inside
from ....ir import Block, Operation, Region, Value
from ....ir.accesses import Effect
from ....ir.dialects import affine, cf, memref, scf, views
from ....ir.dialects.alloca_scope import AllocaScope
from ....ir.dialects.builtin import UnrealizedConversionCast
from ....ir.dialects.lanes import LaneAccess
from .folds import Folds

# These are erased if nothing takes their results. The route to C drops every dealloc.
_REMOVABLE = (memref.Allocation, memref.Dealloc, memref.ExtractPointer, UnrealizedConversionCast)


class Survivors:
    """The ops of a module that are left once constants are folded and dead code is erased."""

    def __init__(self, module: Operation) -> None:
        self.folds = Folds()
        self.ops: set[Operation] = set()
        self._reached: dict[Operation, None] = {}
        self._dissolved: set[Operation] = set()  # each gives way to the code in it, or to nothing
        self._sources: dict[Value, list[Value]] = {}  # what control flow hands over as each value
        self._needed: set[Value] = set()
        self._visit(module)
        self._keep([op for op in self._reached if self._has_effect(op)])

    def is_needed(self, value: Value) -> bool:
        """Whether some op that is left depends on `value`."""
        return value in self._needed

    # Forwards: what runs, and what each value is

    def _visit(self, op: Operation) -> None:
        self._reached[op] = None
        regions, is_inlined = self._taken_regions(op)
        if is_inlined:
            self._dissolved.add(op)
        if isinstance(op, scf.Loop):
            self._fold_carried(op, runs=bool(regions), is_inlined=is_inlined)
        for region in regions:
            self._visit_blocks(region)
        if isinstance(op, scf.Loop | scf.While) and not is_inlined:
            for source, target in op.flows():
                self._sources.setdefault(target, []).append(source)
        elif isinstance(op, scf.Structured) and not isinstance(op, scf.ParallelLoop):
            exits = [values for region in regions for values in scf.yielded(region)]
            for result, choices in zip(op.results, zip(*exits)):
                self._sources[result] = list(choices)
                if is_inlined or not any(is_inside(choice, op) for choice in choices):
                    self.folds.merge(result, choices)
        elif not op.regions:
            self.folds.fold(op)

    def _fold_carried(self, loop: scf.Loop, *, runs: bool, is_inlined: bool) -> None:
        for handed in scf.yielded(loop.regions[0]):
            for first, carried, last, result in zip(
                loop.initial, loop.carried, handed, loop.results
            ):
                is_unchanged = not runs or last is carried or last is first
                if is_unchanged or is_inlined:
                    self.folds.merge(carried, [first])
                if is_unchanged:
                    self.folds.merge(result, [first])
        if is_inlined and isinstance(loop, scf.For):
            self.folds.merge(loop.variable, [loop.lower])

    def _taken_regions(self, op: Operation) -> tuple[Sequence[Region], bool]:
        """The regions that may run, and whether they take the place of the op."""
        if isinstance(op, scf.If) and (truth := self.folds.integer(op.condition)) is not None:
            return [op.regions[0 if truth else 1]], True
        if isinstance(op, scf.IndexSwitch) and (key := self.folds.integer(op.selector)) is not None:
            return [dict(zip(op.cases, op.regions[1:])).get(key, op.regions[0])], True
        if isinstance(op, scf.ExecuteRegion):
            return op.regions, not op.no_inline
        if isinstance(op, AllocaScope):
            return op.regions, not op.walk(memref.Alloca)
        trips = self._trips(op)
        if 0 in trips:
            return [], True
        return op.regions, set(trips) == {1} and not isinstance(op, affine.Parallel)

    def _trips(self, op: Operation) -> list[int | None]:
        if isinstance(op, scf.For) and not op.is_unsigned:
            return [self.folds.trips(op.lower, op.upper, op.step)]
        if isinstance(op, scf.Parallel | scf.Forall):
            return list(map(self.folds.trips, op.lowers, op.uppers, op.steps))
        if isinstance(op, affine.For) and not any(inputs for _, inputs in op.sides()):
            lowers, uppers = (map_.apply([], divmod) for map_, _ in op.sides())
            return [self.folds.trips(max(lowers), min(uppers), op.step)]
        return []

    def _visit_blocks(self, region: Region) -> None:
        blocks = region.blocks[:1]
        edges: list[tuple[Operation, Block]] = []
        for block in blocks:
            for op in block:
                self._visit(op)
            for target in self._targets(block.last) if block.last else ():
                assert block.last
                edges.append((block.last, target))
                if target not in blocks:
                    blocks.append(target)
        for jump, target in edges:
            for source, argument in jump.flows():
                self._sources.setdefault(argument, []).append(source)
            if sum(other is jump or block is target for other, block in edges) == 1:
                self._dissolved.add(jump)  # its two blocks merge

    def _targets(self, jump: Operation) -> Sequence[Block]:
        if isinstance(jump, cf.ConditionalBranch):
            truth = self.folds.integer(jump.condition)
            if truth is not None:
                return [jump.successors[0 if truth else 1]]
        return jump.successors

    # Backwards: what is needed

    def _has_effect(self, op: Operation) -> bool:
        if isinstance(op, cf.Assert):
            return not self.folds.integer(op.condition)
        if isinstance(op, memref.Store):
            return not self._is_never_read(self.folds.buffer(op.memref))
        if isinstance(op, memref.Copy):
            source, target = map(self.folds.buffer, op.operands)
            return source is not target and 0 not in getattr(source.type, "shape", ())
        if isinstance(op, scf.Structured):
            return False  # it stays if something in it does
        if op.is_terminator:
            return bool(op.successors) or not isinstance(op.parent, scf.Structured)
        is_access = isinstance(op, memref.Access | LaneAccess)
        only_reads = is_access and bool(op.results) and not _writes(op)
        return not (op.is_pure or only_reads or isinstance(op, _REMOVABLE))

    def _is_never_read(self, buffer: Value) -> bool:
        return isinstance(buffer.op, memref.Allocation) and all(
            isinstance(user, memref.Dealloc)
            or (isinstance(user, memref.Store) and user.value is not buffer)
            or user not in self._reached
            or (isinstance(user, memref.Load | views.View) and _is_unused(user))
            for user in buffer.users
        )

    def _keep(self, waiting: list[Operation]) -> None:
        seen: set[Operation] = set()
        while waiting:
            op = waiting.pop()
            if op in seen:
                continue
            seen.add(op)
            waiting += [op.parent] if op.parent else []
            if op not in self._dissolved:
                self.ops.add(op)
                waiting += self._need(list(self._inputs(op)))

    def _need(self, values: list[Value]) -> Iterator[Operation]:
        """Marks values as needed, and gives the ops that make them."""
        while values:
            value = self.folds.resolve(values.pop())
            if value in self._needed:
                continue
            self._needed.add(value)
            if not self.folds.is_folded(value):
                values += self._sources.get(value, ())
                yield from filter(None, [value.op or (value.block and value.block.parent)])

    def _inputs(self, op: Operation) -> Iterator[Value]:
        if isinstance(op, scf.Loop):
            yield from op.operands[: len(op.operands) - len(op.initial)]
            yield from (value for value in op.carried if self._is_used(value))
        elif isinstance(op, memref.Access | memref.Copy | memref.Dim):
            yield from map(self.folds.buffer, op.operands)
        else:
            yield from op.operands
            if isinstance(op, scf.While):
                yield from (source for source, _ in op.flows())

    def _is_used(self, value: Value) -> bool:
        return any(user in self._reached and not _is_unused(user) for user in value.users)


def _is_unused(op: Operation) -> bool:
    """Whether an op only gives results, which nothing takes."""
    is_idle = op.is_pure or isinstance(op, memref.Load | affine.Load)
    return isinstance(op, memref.Dealloc) or (is_idle and not any(r.is_used for r in op.results))


def _writes(op: Operation) -> bool:
    return any(Effect.WRITE in access.effect for access in op.accesses())
