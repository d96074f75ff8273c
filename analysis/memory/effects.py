"""What an op may do to memory, with calls looked through and nested ops included."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ...ir import Operation, Value
from ...ir.accesses import TOUCH, Effect, MemoryAccess
from ...ir.dialects import func, memref
from ...ir.types import BufferType
from .callers import Callers
from .chains import base_of, deferred_by, origins_of


@dataclass(frozen=True)
class Summary:
    """What an op and all inside it may do: to each base, and to memory that it is not given."""

    bases: dict[Value, Effect]
    ambient: Effect
    may_stop: bool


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

    def forget(self, changed: Iterable[Operation]) -> None:
        """Drops the summaries that depend on these ops."""
        for op in changed:
            for outer in (op, *op.ancestors()):
                self._summaries.pop(outer, None)
                if outer in self._callees:  # a summary of any caller may hold this one
                    self._callees.clear()
                    self._summaries.clear()

    def accesses(self, op: Operation) -> Sequence[MemoryAccess]:
        """The op's own accesses. A call has one for each memref that it passes."""
        callee = self._callee(op)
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

    def summary(self, op: Operation) -> Summary:
        """What the op and all inside it may do."""
        if op not in self._summaries:
            self._summaries[op] = self._summarise(op)
        return self._summaries[op]

    def _summarise(self, outer: Operation) -> Summary:
        bases: dict[Value, Effect] = {}
        ambient, may_stop = Effect.NONE, False
        for op in outer.walk():
            if effect := self.ambient(op):
                ambient |= effect
            may_stop = may_stop or self.may_stop(op)
            for access in self.accesses(op):
                base = base_of(access.buffer)
                bases[base] = bases[base] | access.effect if base in bases else access.effect
        return Summary(bases, ambient, may_stop) if bases or ambient or may_stop else _NOTHING

    def _callee(self, op: Operation) -> _Callee | None:
        """None for a declaration and for a function that may call itself: they may do anything."""
        if not isinstance(op, func.Call):
            return None
        function = self.callers.target_of(op)
        if not isinstance(function, func.Function) or function.is_declaration:
            return None
        if function not in self._callees:
            self._summarise_callees(function)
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
        arguments = [Effect.NONE for _ in function.entry.arguments]
        ambient, may_stop = Effect.NONE, False
        for op in function.walk()[1:]:
            ambient |= self.ambient(op)
            may_stop = may_stop or self.may_stop(op)
            for access in self.accesses(op):
                for origin in origins_of(access.buffer):
                    if origin.block is function.entry and origin.op is None:
                        # A region that may run after the return keeps what it uses.
                        is_kept = Effect.CAPTURE in access.effect or deferred_by(op, origin)
                        arguments[origin.index] |= Effect.ALL if is_kept else access.effect
                    elif not isinstance(origin.op, memref.Allocation):
                        ambient |= access.effect & TOUCH
        return _Callee(tuple(arguments), ambient, may_stop)
