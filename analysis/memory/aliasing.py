"""Which memrefs may share an allocation, and what each op may do to memory."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ...ir import Block, Module, Operation, Value
from ...ir.core import Effect
from ...ir.dialects import cf, func, memref, scf, views
from ...ir.dialects.builtin import enclosing_module
from ...ir.types import BufferType
from ..outcomes import NO_ALIAS
from .callers import has_one_element, is_given_from_outside
from .scope import base_of

TOUCH = Effect.READ | Effect.WRITE | Effect.FREE
BUSY = 128


@dataclass(frozen=True)
class Summary:
    """What a function may do: through each argument, and to memory that it reaches in any other way."""

    arguments: tuple[Effect, ...]
    ambient: Effect
    may_stop: bool


# Where an allocation comes from: an alloc, a global, a function's argument, or None for anywhere that is exposed.
Origin = memref.Allocation | memref.Global | Value | None


def views_of(base: Value) -> Iterator[Value]:
    """The value and every view that is made from it."""
    seen = {base}
    for value in (todo := [base]):
        yield value
        for user in value.users:
            if isinstance(user, views.View) and user.result not in seen:
                seen.add(user.result)
                todo.append(user.result)


def is_busy(base: Value) -> bool:
    """Whether a buffer has so many uses that looking through them for each copy would take quadratic time."""
    return len(base.users) > BUSY


def deferred_by(op: Operation, buffer: Value) -> Operation | None:
    """An unknown op around `op` but not around `buffer`. It may run its region later, or beside what follows."""
    for outer in op.ancestors():
        if not outer.is_known and not _holds(outer, buffer):
            return outer
    return None


def _holds(outer: Operation, value: Value) -> bool:
    holder = value.block and value.block.parent
    return holder is not None and (holder is outer or outer in holder.ancestors())


def is_promised_apart(argument: Value) -> bool:
    """Whether `--assume-no-alias` covers an argument. What the module itself passes is not the user's to promise."""
    is_bare_pointer = has_one_element(argument) and any(
        isinstance(view.op, views.ReinterpretCast) for view in views_of(argument)
    )
    return is_given_from_outside(argument) and not is_bare_pointer


class Aliasing:
    """The graph's nodes are bases, so it stays true while rewrites add and remove views, accesses and copies."""

    def __init__(self, module: Module, assume_no_alias: bool = False) -> None:
        self.module = module
        self.assume_no_alias = assume_no_alias
        self._symbols: dict[Module, dict[str, Operation]] = {}
        self._private: dict[Operation, bool] = {}
        self._summaries: dict[Operation, Summary] | None = None

    @cached_property
    def _flow(self) -> Any:
        edges = []
        for op in self.module.walk():
            if not op.successors and not any(
                isinstance(value.type, BufferType) for value in op.defined_values()
            ):
                continue
            pairs = [(op.source, op.result)] if isinstance(op, memref.ByteView) else op.flows()
            edges += (
                (base_of(source), target)
                for source, target in pairs
                if isinstance(target.type, BufferType)
            )
        if not edges:
            return {}  # importing networkx takes longer than most runs
        import networkx

        return networkx.DiGraph(edges)

    def _connected(self, base: Value, upstream: bool) -> list[Value]:
        if base not in self._flow:
            return [base]
        import networkx

        return list(
            networkx.dfs_preorder_nodes(
                self._flow.reverse(copy=False) if upstream else self._flow, base
            )
        )

    def symbols_at(self, op: Operation) -> dict[str, Operation]:
        module = enclosing_module(op)
        if module is None or not all(outer.is_known for outer in op.ancestors()):
            return {}  # an unknown op may be a symbol table of its own
        if module not in self._symbols:
            self._symbols[module] = module.symbols()
        return self._symbols[module]

    def _lookup(self, op: memref.GetGlobal | func.Call) -> Operation | None:
        return self.symbols_at(op).get(op.symbol)

    def origins(self, value: Value) -> set[Origin]:
        found: set[Origin] = set()
        for base in self._connected(base_of(value), upstream=True):
            op, holder = base.op, base.op or (base.block and base.block.parent)
            if isinstance(op, memref.Allocation):
                found.add(op)
            elif isinstance(op, memref.GetGlobal):
                found.add(target if isinstance(target := self._lookup(op), memref.Global) else None)
            elif isinstance(holder, func.Function) and base.block is holder.entry:
                found.add(base)
            elif (
                base not in self._flow
                or not self._flow.in_degree(base)
                or _has_unknown_exit(holder)
            ):
                found.add(None)
        return found

    def uses(
        self, base: Value, among: Callable[[Operation], object] = bool, newest_first: bool = False
    ) -> Iterator[tuple[Operation, Value, Effect]]:
        """Each op that acts on `base`, or on a value that it flows into, and that `among` accepts."""
        for alias in self._connected(base, upstream=False):
            for value in views_of(alias):
                for user in filter(among, reversed(value.users) if newest_first else value.users):
                    for operand, effect in self.effects(user):
                        if operand is value:
                            yield user, value, effect

    def is_private(self, origin: Origin) -> bool:
        """Whether only the ops that `uses` finds can reach this allocation."""
        if not isinstance(origin, memref.Allocation):
            return False
        if origin not in self._private:
            uses = self.uses(origin.result)
            self._private[origin] = not any(
                Effect.CAPTURE in e or deferred_by(op, origin.result) for op, _, e in uses
            )
        return self._private[origin]

    def may_conflict(self, first: Value, second: Value, assumed: set[str]) -> bool:
        """Whether a write through one may reach the other. Adds to `assumed` if the user's promise decided it."""
        return any(
            self._may_be_same(a, b, assumed)
            for a in self.origins(first)
            for b in self.origins(second)
        )

    def _may_be_same(self, first: Origin, second: Origin, assumed: set[str]) -> bool:
        pair = (first, second)
        if any(isinstance(origin, memref.Global) and origin.is_constant for origin in pair):
            return False
        if first is second or None in pair:
            return first is second or not any(map(self.is_private, pair))
        arguments = [origin for origin in pair if isinstance(origin, Value)]
        if not arguments or any(isinstance(origin, memref.Allocation) for origin in pair):
            return False
        if self.assume_no_alias and all(map(is_promised_apart, arguments)):
            assumed.add(NO_ALIAS)
            return False
        return True

    @cached_property
    def _calls(self) -> list[func.Call]:
        return [op for op in self.module.walk() if isinstance(op, func.Call)]

    # Effects

    def effects(self, op: Operation) -> Iterable[tuple[Value, Effect]]:
        if isinstance(op, memref.ByteView):
            return ()  # the graph follows it
        if isinstance(op, func.Call) and (summary := self._summary(op)):
            return (
                (value, effect) for value, effect in zip(op.operands, summary.arguments) if effect
            )
        return op.effects()

    def ambient(self, op: Operation) -> Effect:
        """What the op may do to exposed memory that it is not given."""
        if isinstance(op, func.Call):
            return summary.ambient if (summary := self._summary(op)) else TOUCH
        return TOUCH if _runs_unknown_code(op) else Effect.NONE

    def may_stop(self, op: Operation) -> bool:
        """Whether the op after this one may never run."""
        if isinstance(op, func.Call):
            return not (summary := self._summary(op)) or summary.may_stop
        return _runs_unknown_code(op) or isinstance(op, cf.Assert | cf.Jump | scf.While)

    def _summary(self, call: func.Call) -> Summary | None:
        """None for a declaration and for a function that may call itself: they may do anything."""
        if self._summaries is None:
            import networkx

            self._summaries = {}
            graph = networkx.DiGraph()
            for site in self._calls:
                if isinstance(callee := self._lookup(site), func.Function):
                    graph.add_node(callee)
                    graph.add_edges_from(
                        (outer, callee)
                        for outer in site.ancestors()
                        if isinstance(outer, func.Function)
                    )
            components = networkx.condensation(graph)
            for component in reversed(list(networkx.topological_sort(components))):
                function, *others = components.nodes[component]["members"]
                if not (others or graph.has_edge(function, function) or function.is_declaration):
                    self._summaries[function] = self._summarise(function)
        callee = self._lookup(call)
        return callee and self._summaries.get(callee)

    def _summarise(self, function: func.Function) -> Summary:
        arguments, ambient, may_stop = (
            [Effect.NONE] * len(function.entry.arguments),
            Effect.NONE,
            False,
        )
        for op in function.walk()[1:]:
            ambient |= self.ambient(op)
            may_stop |= self.may_stop(op)
            for value, effect in self.effects(op):
                for origin in self.origins(value) if isinstance(value.type, BufferType) else ():
                    if isinstance(origin, Value):
                        arguments[origin.index] |= effect | _kept_for_later(op, origin)
                    elif not isinstance(origin, memref.Allocation):
                        ambient |= effect & TOUCH
        # What it captures, it may also reach by another route.
        return Summary(
            tuple(Effect.ALL if Effect.CAPTURE in e else e for e in arguments), ambient, may_stop
        )

    def touches(
        self,
        buffer: Value,
        wanted: Effect,
        block: Block,
        first: Operation,
        last: Operation,
        assumed: set[str],
    ) -> Iterator[tuple[Operation, Value | None]]:
        """The ops from `first` to `last` of `block`, nested ones too, that may have an effect in `wanted` on `buffer`.

        Each comes with the operand that it acts through, or None if it needs none.
        """
        origins = self.origins(buffer)
        if all(isinstance(origin, memref.Global) and origin.is_constant for origin in origins):
            return
        is_private = all(map(self.is_private, origins))
        is_near = is_busy(base_of(buffer)) and not any(
            itertools.islice(ops_between(first, last), BUSY, None)
        )
        if is_private and not is_near:

            def is_between(op: Operation) -> bool:
                top = op.ancestor_in(block)
                return top is not None and first.order <= top.order <= last.order

            buffers = [origin for origin in origins if isinstance(origin, memref.Allocation)]
            for each in (
                sorted(buffers, key=lambda op: op.location) if len(buffers) > 1 else buffers
            ):
                yield from (
                    (op, value)
                    for op, value, effect in self.uses(each.result, is_between)
                    if effect & wanted
                )
            return
        for op in ops_between(first, last):
            for value, effect in self.effects(op):
                if (
                    effect & wanted
                    and isinstance(value.type, BufferType)
                    and self.may_conflict(buffer, value, assumed)
                ):
                    yield op, value
            if not is_private and self.ambient(op) & wanted:
                yield op, None


def _runs_unknown_code(op: Operation) -> bool:
    return not op.is_known or isinstance(op, func.CallIndirect)


def _kept_for_later(op: Operation, argument: Value) -> Effect:
    """A region that may run after its function has returned keeps the arguments that it uses."""
    return Effect.CAPTURE if deferred_by(op, argument) else Effect.NONE


def ops_between(first: Operation, last: Operation) -> Iterator[Operation]:
    """Both ends and all that is nested in them included."""
    top: Operation | None = first
    while top and top.order <= last.order:
        yield from top.walk()
        top = top.next


def _has_unknown_exit(op: Operation | None) -> bool:
    regions = op.regions if op else ()
    return any(
        block.last and not block.last.is_known for region in regions for block in region.blocks
    )
