"""Which ops of one function an edit has changed in a way that a proof must look at."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from ...ir import BufferType, Operation, Value
from ...ir.dialects import memref
from ..accesses.survey import Survey, root_of
from .edit import Edit


class Changes:
    """Where an op only takes one value in place of another, just the two are compared."""

    def __init__(self, edit: Edit, ops: Sequence[Operation]) -> None:
        self.edit = edit
        self.placed = edit.placed
        self.replaced: dict[Value, Value] = {}
        self.ops: dict[Operation, None] = {}
        self._restated = edit.restated
        for op in ops:
            pairs = edit.changed_operands(op) if op in edit.only_rewired else ()
            is_one_each = len(dict(pairs)) == len(set(pairs))
            if pairs and is_one_each and all(self._is_substitute(*pair) for pair in pairs):
                self.replaced.update(pairs)
            elif not self._is_idle(op):
                self.ops[op] = None
        # The users of a memref that has become another reach other memory.
        waiting = [op for op in self.ops if op in self._restated]
        seen = set(waiting)
        for op in filter(is_described, waiting):
            for result in (each for each in op.results if isinstance(each.type, BufferType)):
                waiting += (user for user in dict.fromkeys(result.users) if user not in seen)
                seen.update(result.users)
        self.ops.update(dict.fromkeys(waiting))

    def _is_idle(self, op: Operation) -> bool:
        """Whether a pure op is gone, or is defined and gives the same wherever it stands."""
        if not self.edit.is_in(op):
            return self.edit.former(op).is_inert
        floats = op.is_inert and not op.can_fail and op.loop_position is None
        floats = floats and (not self.edit.was_in(op) or self.edit.former(op).is_inert)
        return floats and op not in self._restated

    def _is_substitute(self, old: Value, new: Value) -> bool:
        if old.type != new.type or self.replaced.get(old, new) is not new or not old.op:
            return False
        if isinstance(old.type, BufferType):
            return self.edit.former_root(old) is root_of(new)
        return not self.edit.is_in(old.op)

    def is_new(self, value: Value) -> bool:
        """Whether an op that the edit added defines the value."""
        return value.op is not None and not self.edit.was_in(value.op)


def is_described(op: Operation) -> bool:
    """Whether the op's operands tell all about the memrefs that it gives."""
    return op.is_pure or isinstance(op, memref.Allocation)


def operands_in(op: Operation) -> list[Value]:
    """The operands of an op and of all inside it."""
    return [value for inner in (op.walk() if op.regions else [op]) for value in inner.operands]


@contextmanager
def reverted(edit: Edit, survey: Survey) -> Iterator[None]:
    """Inside the `with`, the IR is as it was, and the survey knows that."""
    try:
        with edit.journal.reverted():
            survey.forget(edit.changed, edit.holders)
            yield
    finally:
        survey.forget(edit.changed, edit.holders)
