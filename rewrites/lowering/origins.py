"""Which memory each memref may have, and which arguments each function may write."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping

import networkx

from ...ir import BufferType, Effect, Module, Operation, Value
from ...ir.dialects import func, memref, scf, views

VIEWS = (views.View, views.DynamicReshape, memref.ByteView)


def handed_on(op: Operation) -> Iterator[tuple[Value, Value]]:
    """Pairs (from, to) where `to` is the value `from`, or a view of it."""
    if isinstance(op, VIEWS):
        yield op.source, op.result
    elif isinstance(op, scf.Structured):
        yield from scf.Structured.flows(op)  # an alloca_scope hides its own
    else:
        yield from op.flows()


class Origins:
    """Follows the memrefs of one function back through views and control flow."""

    def __init__(self, function: Operation) -> None:
        self._sources: dict[Value, list[Value]] = defaultdict(list)
        for op in function.walk():
            for source, target in handed_on(op):
                self._sources[target].append(source)

    def of(self, buffer: Value) -> list[Value]:
        """The allocations, globals, arguments and unknowns whose memory the buffer may have."""
        found, seen = [buffer], {buffer}
        for value in found:
            for source in self._sources.get(value, ()):
                if source not in seen:
                    seen.add(source)
                    found.append(source)
        return [value for value in found if value not in self._sources]


def written_by(op: Operation) -> list[Value]:
    """The memrefs that the op itself may write."""
    return [buffer for buffer, effect in op.effects() if effect & Effect.WRITE]


def functions_of(module: Module) -> dict[str, func.Function]:
    """The module's own functions, by name."""
    return {op.symbol: op for op in module.body if isinstance(op, func.Function)}


def call_graph(functions: Mapping[str, func.Function]) -> networkx.DiGraph[str]:
    """An edge from the name of each function to the name of each one that it calls."""
    graph: networkx.DiGraph[str] = networkx.DiGraph()
    graph.add_nodes_from(functions)
    for name, function in functions.items():
        callees = (call.symbol for call in function.walk(func.Call))
        graph.add_edges_from((name, callee) for callee in callees if callee in functions)
    return graph


def recursive_in(graph: networkx.DiGraph[str]) -> set[str]:
    """The functions that may call themselves, directly or not."""
    cycles = (group for group in networkx.strongly_connected_components(graph) if len(group) > 1)
    return set(networkx.nodes_with_selfloops(graph)).union(*cycles)


def written_memory(
    functions: Mapping[str, func.Function], origins: Mapping[str, Origins]
) -> set[Value]:
    """Each argument, allocation and global that its function or a callee may write."""
    written: set[Value] = set()
    passed: dict[Value, list[Value]] = defaultdict(list)
    for name, function in functions.items():
        for op in function.walk():
            if isinstance(op, func.Call) and not functions[op.symbol].is_declaration:
                for argument, operand in zip(functions[op.symbol].entry.arguments, op.operands):
                    if isinstance(operand.type, BufferType):
                        passed[argument] += origins[name].of(operand)
            elif not op.is_pure:
                written.update(o for buffer in written_by(op) for o in origins[name].of(buffer))
    waiting = list(written)
    for value in waiting:
        waiting += set(passed[value]) - written
        written.update(passed[value])
    return written
