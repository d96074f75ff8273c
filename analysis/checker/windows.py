"""Reads the code around an edit, as it was and as it is.

A *window* is a run of ops in one block. Its changed ops and its observers are read. At its end, all
that runs later must find the same in both programs.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field

from ...ir import Block, BufferType, Effect, Operation, Value
from ...ir.dialects import arith, func, gpu, memref, scf
from ...ir.dialects.builtin import data_layout_of
from ...ir.dominance import Dominance
from ..accesses.chains import holder_of
from ..accesses.survey import Survey, root_of, uses_of
from ..outcomes import unknown
from . import control, joins
from .changes import Changes, is_described, operands_in, reverted
from .comparison import Comparison
from .counterparts import CounterpartsInEdit
from .edit import Edit
from .model import Node, Root, Site
from .observers import Reach
from .outside import Outside
from .program import Common, ProgramModel, Setting, read_old
from .reader import Held, Observer, Reader


@dataclass
class Window:
    """The ops of `block` between `after` and `until`, which both programs have; None is an end."""

    changes: Changes
    survey: Survey
    block: Block
    marks: list[Operation]  # the ops that it must hold
    after: Operation | None = None
    until: Operation | None = None
    has_ends: bool = False
    changed: dict[Operation, None] = field(default_factory=dict)

    @staticmethod
    def around(changes: Changes, survey: Survey, *, holds_lifetimes: bool) -> Window | None:
        """With `holds_lifetimes`, it holds all uses of the buffers that the changed ops take."""
        edit, marks = changes.edit, list(changes.ops)
        for old, new in changes.replaced.items():
            marks += filter(None, [old.op])
            if new.op and changes.is_new(new) and not isinstance(new.op, arith.Constant):
                marks.append(new.op)
        if holds_lifetimes:
            versions = (each for op in changes.ops for each in (op, edit.former(op)))
            taken = (
                v for op in versions for v in operands_in(op) if isinstance(v.type, BufferType)
            )
            for root in dict.fromkeys(map(edit.former_root, taken)):
                if isinstance(root.op, memref.Allocation):
                    marks += [root.op, *(user for user, _ in uses_of(root))]
        paths = [path for op in marks for path in _blocks_around(edit, op)]
        shared = [blocks[0] for blocks in zip(*paths) if all(each is blocks[0] for each in blocks)]
        block = shared[-1] if shared else None
        return Window(changes, survey, block, marks) if block else None

    def compare(self, setting: Setting) -> Comparison:
        """Reads both programs."""
        changes, survey, edit = self.changes, self.survey, self.changes.edit
        holder = self.block.parent
        assert holder
        common = Common(survey, data_layout_of(holder), setting, CounterpartsInEdit(edit))
        common.frees_elsewhere = edit.keeps_a_free
        thread = next((op for op in (holder, *holder.ancestors()) if _is_concurrent(op)), None)
        self._check_substitutes()
        self.changed = self._find_changed()
        results = [value for value in self._results(self.changed) if self._is_used_later(value)]
        reach, moved = Reach(changes, survey), set(edit.moved)
        self._take_in(reach)
        with reverted(edit, survey):
            self._take_in(reach)
            unchanged = [op for op in self._ops() if not self._is_changed(op)]
            observers = reach.observers_among(unchanged)
            if reach.has_an_event:
                # An op may now run where the program had stopped, so none is known to be defined.
                self.changed.update(dict.fromkeys(unchanged))
                results += self._results(unchanged)

            def read(program: ProgramModel) -> tuple[Callable[[Value], Node], Outside]:
                outside = Outside(program, lambda op: op in moved or not edit.was_in(op))
                if self.block.last:
                    outside.learn_of(self.block.last)
                return self._read(program, outside, reach, observers), outside

            old, (node_of, outside) = read_old(common, thread, read)
            pairs = [*((value, value) for value in results), *changes.replaced.items()]
            pairs = [pair for pair in pairs if pair[0].block is self.block]
            before = [node_of(value) for value, _ in pairs]
            old.finish()
        new = ProgramModel(common, old, thread)
        outside.serve(new)
        node_of = self._read(new, outside, reach, observers)
        outputs = [(node, node_of(value)) for node, (_, value) in zip(before, pairs)]
        new.finish()
        return Comparison(old, new, outputs, self._is_read_later, self._outlives)

    def _tops(self, ops: Iterable[Operation]) -> dict[Operation, None]:
        """The ops of the block that are or hold these, as the IR is now."""
        return {top: None for op in ops if (top := op.ancestor_in(self.block))}

    def _check_substitutes(self) -> None:
        """The ops behind a value are taken to have run, so it cannot be from a later block."""
        dominance, end = Dominance(), self.block.last
        for value in self.changes.replaced.values():
            holder = holder_of(value)
            is_inside = value.block is self.block or (holder and holder.ancestor_in(self.block))
            if end and not is_inside and not dominance.reaches(value, end):
                raise unknown(f"{value} is defined after the value that it replaces")

    def _find_changed(self) -> dict[Operation, None]:
        """The ops of the block, in either program, that cannot be taken to do the same in both."""
        changes, edit = self.changes, self.changes.edit
        makers = filter(None, (old.op for old in changes.replaced))
        ops = [*changes.ops, *(op for op in makers if edit.former(op).block is not self.block)]
        found = self._tops(filter(edit.is_in, ops))
        for op in filter(edit.was_in, ops):
            outer = (op, *edit.former_ancestors(op))
            found.update((each, None) for each in outer if edit.former(each).block is self.block)
        return found

    def _results(self, ops: Iterable[Operation]) -> Iterator[Value]:
        """The values that these ops give in both programs, unless their operands tell all."""
        edit = self.changes.edit
        for op in (op for op in ops if edit.was_in(op) and op.block is self.block):
            for result in (each for each in op.results if each in edit.former(op).results):
                if not _is_described(result):
                    yield result

    def _is_used_later(self, value: Value) -> bool:
        """Whether an unchanged op takes the value, or a memref that it describes."""
        for user in value.users:
            if user.ancestor_in(self.block) not in self.changed:
                return True
            described = filter(
                _is_described, user.results if self.changes.edit.was_in(user) else ()
            )
            if any(map(self._is_used_later, described)):
                return True
        return False

    def _take_in(self, reach: Reach) -> None:
        """Widens the window to hold its marks, and the reach to hold its changes, as the IR is."""
        placed = self.changes.placed
        present = (op for op in self.changed if op.block is self.block)
        reach.include(present, (op for op in placed if op.ancestor_in(self.block)))
        if not (tops := self._tops([*self.marks, *self.changed])):
            return
        after, until = min(tops, key=_order).previous, max(tops, key=_order).next
        while after and after in placed:
            after = after.previous
        while until and until in placed:
            until = until.next
        if self.has_ends:
            after = after and self.after and min(after, self.after, key=_order)
            until = until and self.until and max(until, self.until, key=_order)
        self.after, self.until, self.has_ends = after, until, True

    def _is_changed(self, op: Operation) -> bool:
        return op in self.changed or op in self.changes.placed

    def _ops(self) -> Iterator[Operation]:
        op = self.after.next if self.after else self.block.first
        while op and op is not self.until:
            yield op
            op = op.next

    def _read(
        self, program: ProgramModel, outside: Outside, reach: Reach, observers: set[Operation]
    ) -> Callable[[Value], Node]:
        """Reads the window as the IR is. The result gives what a value holds."""
        ops = list(self._ops())
        inside = set(ops)
        site_after: dict[Operation | None, Site] = {}

        def outer(value: Value) -> Held:
            holder = holder_of(value)
            top = holder and holder.ancestor_in(self.block)
            if top and (top in inside or self._is_after(top)):
                raise unknown(f"{value} is used ahead of its definition")
            return outside.held(value)

        reader, keys = Reader(program, outer), set(map(_key_of, reach.effects))
        for op in ops:
            is_changed = self._is_changed(op)
            if not is_changed and op not in observers:
                if self.survey.summary(op).may_stop:
                    reader.pass_stop()
                continue
            reader.op, reader.observer = op, None if is_changed else self._observer(op, keys)
            if op.successors:
                reader.event(tuple(op.successors))
            control.read_op(reader, op)
            site_after[op] = reader.site
        reader.observer = None
        joins.leave(reader)

        def node_of(value: Value) -> Node:
            holder = holder_of(value)
            top = holder and holder.ancestor_in(self.block)
            if top and top is not value.op and isinstance(value.type, BufferType):
                raise unknown(f"{value} is defined in a region of the code that is compared")
            # A user may run ahead of a stop, where the facts of later ops need not hold.
            reader.site = site_after.get(top, program.start)
            return reader.node(value)

        return node_of

    def _observer(self, op: Operation, keys: set[Hashable]) -> Observer:
        effects = self.survey.summary(op).buffers.items()
        own = {_key_of(root_of(buffer)) for buffer, effect in effects if Effect.WRITE in effect}
        return Observer(op, lambda root: root.key in keys and root.key not in own)

    def _is_after(self, op: Operation) -> bool:
        top = op.ancestor_in(self.block)
        return top is None or (self.until is not None and top.order >= self.until.order)

    def _is_beyond(self, user: Operation) -> bool:
        """Whether an op runs after the window, or hands its operands on to one that does."""
        leaves = user.is_terminator and user.block is self.block
        return self._is_after(user) or (leaves and not isinstance(user, func.Return))

    def _is_read_later(self, root: Root) -> bool:
        value = root.value
        if not root.is_allocation or not value or not value.op:
            return True
        if not self.changes.edit.is_in(value.op):
            return False
        # An allocation from outside the block is seen again when the block next runs.
        is_from_outside = not value.op.ancestor_in(self.block)
        for user, alias in uses_of(value):
            effect = self.survey.own_summary(user).buffers.get(alias, Effect.NONE)
            may_read = user.is_terminator or effect & (Effect.READ | Effect.CAPTURE)
            if may_read and (is_from_outside or self._is_beyond(user)):
                return True
        return any(origin.is_exposed for origin in self.survey.origins(value))

    def _outlives(self, root: Root) -> bool:
        users = (user for user, _ in uses_of(root.value)) if root.value else ()
        return any(map(self._is_beyond, users))


def _is_described(value: Value) -> bool:
    return isinstance(value.type, BufferType) and value.op is not None and is_described(value.op)


def _order(op: Operation) -> int:
    return op.order


def _blocks_around(edit: Edit, op: Operation) -> Iterator[list[Block | None]]:
    """The blocks around an op, outermost first: as they are, and as they were."""
    if edit.is_in(op):
        yield [each.block for each in (op, *op.ancestors())][::-1]
    if edit.was_in(op):
        yield [edit.former(each).block for each in (op, *edit.former_ancestors(op))][::-1]


def _key_of(root: Value) -> Hashable:
    return ("@", root.op.symbol) if isinstance(root.op, memref.GetGlobal) else root


def _is_concurrent(op: Operation) -> bool:
    """Whether the op may run its region beside other code."""
    is_sequential = op.is_isolated or (op.runs_in_place and not op.is_transparent)
    return not is_sequential or isinstance(op, scf.ParallelLoop | gpu.Function)
