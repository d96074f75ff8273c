"""Which function calls which, and what memory each may write."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping

import networkx

from ...analysis.accesses.chains import Flows
from ...ir import BufferType, Effect, Module, Operation, Value
from ...ir.dialects import func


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


def written_memory(functions: Mapping[str, func.Function], flows: Flows) -> set[Value]:
    """Each argument, allocation and global that its function or a callee may write."""
    written: set[Value] = set()
    passed: dict[Value, list[Value]] = defaultdict(list)
    for function in functions.values():
        for op in function.walk():
            if isinstance(op, func.Call) and not functions[op.symbol].is_declaration:
                for argument, operand in zip(functions[op.symbol].entry.arguments, op.operands):
                    if isinstance(operand.type, BufferType):
                        passed[argument] += flows.origins_of(operand)
            elif not op.is_pure:
                written.update(o for buffer in written_by(op) for o in flows.origins_of(buffer))
    waiting = list(written)
    for value in waiting:
        waiting += set(passed[value]) - written
        written.update(passed[value])
    return written
