"""What an op may do to memory, with calls looked through and nested ops included."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar, cast

from ...ir import Operation, Value
from ...ir.accesses import TOUCH, Effect, MemoryAccess
from ...ir.dialects import func, memref
from ...ir.types import BufferType
from ..accesses.callers import Callers
from ..accesses.chains import Flows, base_of, deferred_by

Found = TypeVar("Found")


class Summary(NamedTuple):
    """What an op and all inside it may do: to each base, and to memory that it is not given."""

    bases: dict[Value, Effect]
    ambient: Effect
    may_stop: bool
    calls: bool = False  # some of it is done by a callee


@dataclass(frozen=True)
class _Callee:
    arguments: tuple[Effect, ...]
    ambient: Effect
    may_stop: bool


_NOTHING = Summary({}, Effect.NONE, False)


class Effects:
    """Remembers summaries until `forget` is told of an edit."""

    def __init__(self, callers: Callers) -> None:
        self.callers = callers
        self._summaries: dict[Operation, Summary] = {}
        self._callees: dict[Operation, _Callee | None] = {}
        self._calls: dict[Operation, dict[Operation, None]] = {}  # that depend on each callee
        self._recalled: dict[Operation, dict[object, object]] = {}

    def recall(self, find: Callable[[Operation, Effects], Found], op: Operation) -> Found:
        """`find(op, self)`, worked out once for as long as the op's summary holds.

        It may depend on the op, on all inside it, and on the constants and types that these take.
        """
        found = self._recalled.get(op)
        if found is None:
            found = self._recalled[op] = {}
        if find not in found:
            found[find] = find(op, self)
        return cast("Found", found[find])

    def forget(self, changed: Iterable[Operation]) -> None:
        """Drops the summaries that depend on these ops."""
        seen: set[Operation] = set()
        waiting = list(changed)
        for op in waiting:
            outer: Operation | None = op
            while outer and outer not in seen:
                seen.add(outer)
                self._summaries.pop(outer, None)
                self._recalled.pop(outer, None)
                self._callees.pop(outer, None)
                waiting += self._calls.pop(outer, ())
                outer = outer.parent

    def forget_recalled(self) -> None:
        """Drops all that `recall` has kept."""
        self._recalled.clear()

    def forget_all(self) -> None:
        """Drops every summary."""
        self._callees.clear()
        self._summaries.clear()
        self._recalled.clear()

    def accesses(self, op: Operation) -> Sequence[MemoryAccess]:
        """The op's own accesses. A call has one for each memref that it passes."""
        callee = self._callee(op) if isinstance(op, func.Call) else None
        if callee is None:
            return op.accesses()
        return [
            MemoryAccess(value, effect | Effect.READ)
            for value, effect in zip(op.operands, callee.arguments)
            if isinstance(value.type, BufferType)
        ]

    def ambient(self, op: Operation) -> Effect:
        """What the op itself may do to exposed memory that it is not given."""
        return callee.ambient if (callee := self._callee(op)) else op.ambient

    def may_stop(self, op: Operation) -> bool:
        """Whether the op after this one may never run, or what the op does can be seen."""
        return callee.may_stop if (callee := self._callee(op)) else op.may_stop

    def is_inert(self, op: Operation) -> bool:
        """Whether the op only computes its results from its operands, wherever it stands."""
        return op.is_pure and not op.regions and self.summary(op) is _NOTHING

    def is_recursive(self, function: func.Function) -> bool:
        """Whether it may call itself."""
        if not self.callers.mentions(function, function.symbol):
            return False
        if function not in self._callees:
            self._summarise_callees(function)
        return self._callees[function] is None

    def summary(self, op: Operation) -> Summary:
        """What the op and all inside it may do."""
        found = self._summaries.get(op)
        if found is None:
            found = self._summaries[op] = self._summarise(op)
        return found

    def _summarise(self, op: Operation) -> Summary:
        """A loop around one statement shares that one's summary."""
        parts = [own] if (own := self._own_summary(op)) is not _NOTHING else []
        for region in op.regions:
            for block in region.blocks:
                parts += [part for part in map(self.summary, block) if part is not _NOTHING]
        if len(parts) < 2:
            return parts[0] if parts else _NOTHING
        bases: dict[Value, Effect] = {}
        ambient, may_stop = Effect.NONE, False
        for part in parts:
            ambient = ambient if part.ambient is ambient else ambient | part.ambient
            may_stop = may_stop or part.may_stop
            for base, effect in part.bases.items():
                bases[base] = bases[base] | effect if base in bases else effect
        return Summary(bases, ambient, may_stop, any(part.calls for part in parts))

    def _own_summary(self, op: Operation) -> Summary:
        if is_call := isinstance(op, func.Call):
            accesses, ambient, may_stop = self.accesses(op), self.ambient(op), self.may_stop(op)
        else:
            accesses, ambient, may_stop = op.accesses(), op.ambient, op.may_stop
        if not accesses and not may_stop and ambient is Effect.NONE and not is_call:
            return _NOTHING
        bases: dict[Value, Effect] = {}
        for access in accesses:
            base = base_of(access.buffer)
            bases[base] = bases[base] | access.effect if base in bases else access.effect
        return Summary(bases, ambient, may_stop, is_call)

    def _callee(self, op: Operation) -> _Callee | None:
        """None for a declaration and for a function that may call itself: they may do anything."""
        if not isinstance(op, func.Call):
            return None
        function = self.callers.target_of(op)
        if not isinstance(function, func.Function) or function.is_declaration:
            return None
        if function not in self._callees:
            self._summarise_callees(function)
        self._calls.setdefault(function, {})[op] = None
        return self._callees[function]

    def _summarise_callees(self, start: func.Function) -> None:
        import networkx

        graph = networkx.DiGraph()
        graph.add_node(start)
        waiting = [start]
        while waiting:
            caller = waiting.pop()
            for call in caller.walk(func.Call):
                callee = self.callers.target_of(call)
                if callee:
                    self._calls.setdefault(callee, {})[call] = None
                is_defined = isinstance(callee, func.Function) and not callee.is_declaration
                if isinstance(callee, func.Function) and is_defined and callee not in self._callees:
                    if callee not in graph:
                        waiting.append(callee)
                    graph.add_edge(caller, callee)
        components = networkx.condensation(graph)
        for component in reversed(list(networkx.topological_sort(components))):
            function, *others = members = components.nodes[component]["members"]
            self._callees.update(dict.fromkeys(members))
            if not others and not graph.has_edge(function, function):
                self._callees[function] = self._summarise_function(function)

    def _summarise_function(self, function: func.Function) -> _Callee:
        flows = Flows()
        arguments = [Effect.NONE for _ in function.entry.arguments]
        ambient, may_stop = Effect.NONE, False
        for op in function.walk()[1:]:
            ambient |= self.ambient(op)
            may_stop = may_stop or self.may_stop(op)
            for access in self.accesses(op):
                for origin in flows.origins_of(access.buffer):
                    if origin.block is function.entry and origin.op is None:
                        # A region that may run after the return keeps what it uses.
                        is_kept = Effect.CAPTURE in access.effect or deferred_by(op, origin)
                        arguments[origin.index] |= Effect.ALL if is_kept else access.effect
                    elif not isinstance(origin.op, memref.Allocation):
                        ambient |= access.effect & TOUCH
        return _Callee(tuple(arguments), ambient, may_stop)
