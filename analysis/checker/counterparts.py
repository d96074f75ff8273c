"""Guesses which values of two programs stand for each other. A wrong guess costs a proof."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Mapping

from ...ir import BufferType, Operation, Value
from ...ir.composite import Composite
from ...ir.dialects import memref
from ..accesses.chains import holder_of
from .edit import Edit


class Counterparts:
    """A value goes by its counterpart in the old program, or else by its place in its family."""

    def __init__(self, known: Mapping[Value, Value], *, reads_callees: bool = False) -> None:
        self.reads_callees = reads_callees  # no call is taken to be in both programs
        self.known = {**known, **{old: old for old in known.values()}}

    def counterpart(self, value: Value) -> Value | None:
        """The value of the old program that one of either program seems to be, if any."""
        return self.known.get(value)

    def key_outside(self, value: Value) -> Hashable:
        """What a value from outside goes by. No claim checks it, so no other may share that."""
        return ("outside", value) if value in self.known else value

    def family(self, value: Value) -> Hashable:
        """Values with no counterpart are paired in order, among those of one family."""
        return None

    def is_changed(self, op: Operation) -> bool:
        """Whether an op is known to be in one program only, or to differ between the two."""
        return self.reads_callees


class CounterpartsInEdit(Counterparts):
    """A value that stays is its own counterpart. A new op has the location of the old one."""

    def __init__(self, edit: Edit) -> None:
        pairs = (p for op in (*edit.rewired, *edit.altered) for p in edit.changed_operands(op))
        self.edit = edit
        known = {new: old for old, new in pairs if self._replaces(new, old)}
        # Two new values that went by one old value would be taken to be equal.
        counts = Counter(known.values())
        super().__init__({new: old for new, old in known.items() if counts[old] == 1})

    def _replaces(self, new: Value, old: Value) -> bool:
        if not (new.op and old.op) or self.edit.was_in(new.op) or self.edit.is_in(old.op):
            return False
        if isinstance(new.op, memref.Allocation) or isinstance(old.op, memref.Allocation):
            are_both = all(
                isinstance(each.op, memref.Allocation | Composite) for each in (new, old)
            )
            return are_both and new.type == old.type
        return isinstance(new.type, BufferType) or new.type == old.type

    def counterpart(self, value: Value) -> Value | None:
        """A memref that comes or goes has no counterpart but itself."""
        holder, edit = holder_of(value), self.edit
        if value in self.known or not holder or isinstance(value.type, BufferType):
            return self.known.get(value, value)
        return value if holder not in edit.gone and edit.was_in(holder) else None

    def family(self, value: Value) -> Hashable:
        """Where in the input its op comes from."""
        holder = holder_of(value)
        return holder and holder.origin

    def is_changed(self, op: Operation) -> bool:
        """Whether the edit added or erased the op, or gave it other operands."""
        return op in self.edit.gone or op in self.edit.restated or not self.edit.was_in(op)
