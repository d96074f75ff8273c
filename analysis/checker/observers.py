"""Of the ops that an edit left alone, chooses the *observers*: those that may notice it.

By induction, an op that is given the same does the same. So an observer must load the same in both
programs, and an op that shares no memory with the changed ones need not be read at all.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence

from ...ir import BufferType, Effect, Operation, Value
from ...ir.dialects import cf, memref
from ..accesses.chains import function_of_argument, holder_of
from ..accesses.survey import Origin, Survey, root_of
from .changes import Changes, operands_in

_CHANGES = Effect.WRITE | Effect.FREE


class Reach:
    """What the changed ops of both programs may do, and which values they need."""

    def __init__(self, changes: Changes, survey: Survey) -> None:
        self.changes, self.survey = changes, survey
        self.effects: dict[Value, Effect] = {}  # by root
        self.has_an_event = False
        self._needed = [*changes.replaced, *changes.replaced.values()]
        # An edit can make a root another buffer, so each has its origins in both programs.
        self._seen_origins: dict[Value, list[Origin]] = defaultdict(list)

    def include(self, changed: Iterable[Operation], placed: Iterable[Operation]) -> None:
        """Adds these ops of the window's block, as the IR is now."""
        for top in changed:
            effects = dict(self.survey.summary(top).buffers)
            # An op that gives a buffer, as an allocation or a call does, may have filled it.
            given = (v for v in top.results if isinstance(v.type, BufferType))
            effects |= dict.fromkeys(() if top.is_pure else given, Effect.WRITE)
            for buffer, effect in effects.items():
                self._include_root(root_of(buffer), effect)
            self._needed += operands_in(top)
            # Such an op may reach any memory, and may now do so at another time.
            self.has_an_event |= bool(self.survey.summary(top).ambient)
        for op in placed:
            self._needed += operands_in(op)

    def _include_root(self, root: Value, effect: Effect) -> None:
        if not (_is_plain(root) and self._was_in(root)) or root.op in self.changes.edit.restated:
            known = self._seen_origins[root]
            known += [each for each in self.survey.origins(root) if each not in known]
        self.effects[root] = self.effects.get(root, Effect.NONE) | effect

    def _was_in(self, root: Value) -> bool:
        holder = holder_of(root)
        return holder is not None and self.changes.edit.was_in(holder)

    def observers_among(self, unchanged: Sequence[Operation]) -> set[Operation]:
        """The IR must be as it was."""
        observers, needed, inside = set[Operation](), list(self._needed), set(unchanged)
        on_root: dict[Value, Effect] = {}
        is_exposed = None
        for op in unchanged:
            summary = self.survey.summary(op)
            is_observer = isinstance(op, cf.Assert)
            if summary.ambient and not is_observer:
                if is_exposed is None:
                    origins = (each for root in self.effects for each in self._origins(root))
                    is_exposed = any(origin.is_exposed for origin in origins)
                is_observer = is_exposed
            for buffer, effect in () if is_observer else summary.buffers.items():
                if (root := root_of(buffer)) not in on_root:
                    on_root[root] = self._effect_on(root)
                is_observer |= bool(on_root[root] and (effect | on_root[root]) & _CHANGES)
            if is_observer:
                observers.add(op)
                needed += operands_in(op)
        for value in needed:
            if value.op and value.op in inside and value.op not in observers:
                observers.add(value.op)
                needed += operands_in(value.op)
        return observers

    def _origins(self, root: Value) -> list[Origin]:
        former = self.survey.origins(root) if self._was_in(root) else []
        return [*former, *self._seen_origins.get(root, ())]

    def _effect_on(self, root: Value) -> Effect:
        """What the changed ops may do to the allocation of a root."""
        found = Effect.NONE
        for other, effect in self.effects.items():
            if other is root or self._may_share(root, other):
                found |= effect | Effect.READ
        return found

    def _may_share(self, first: Value, second: Value) -> bool:
        has_allocation = any(isinstance(each.op, memref.Allocation) for each in (first, second))
        if has_allocation and _is_plain(first) and _is_plain(second):
            return False
        pairs = ((a, b) for a in self._origins(first) for b in self._origins(second))
        return any(a.may_be(b, no_alias=False) for a, b in pairs)


def _is_plain(root: Value) -> bool:
    is_made = isinstance(root.op, memref.Allocation | memref.GetGlobal)
    return is_made or function_of_argument(root) is not None
