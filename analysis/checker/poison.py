"""Shows that an integer which the new program loads is not poison, since it stored none."""

from __future__ import annotations

from ...ir.dialects import arith
from ..index import terms
from ..index.terms import Term
from . import integers
from .dataflow import Dataflow
from .model import Apply, Integer, Node

_NEVER_POISON = (arith.CmpI, arith.AndI, arith.OrI, arith.XOrI, arith.Wrapping, arith.Select)


def holds_by_origin(flow: Dataflow, condition: Term) -> bool:
    """Whether the condition only says that an input is not poison, and its origins show that."""
    common = flow.program.common
    nodes = [
        node
        for (key, *_), node in flow.program.claims.items()
        if condition == terms.is_not_poison(common.input(key, "?", node.site))
    ]
    return bool(nodes) and _are_defined(flow, nodes)


def _are_defined(flow: Dataflow, nodes: list[Node]) -> bool:
    """By induction on time, a value that is met again on an earlier instance is defined."""
    seen: set[Node] = set()
    while nodes:
        for origin in {origin for origin, _ in flow.origins(nodes.pop())} - seen:
            seen.add(origin)
            if isinstance(origin, Apply) and _keeps_defined(origin):
                nodes += origin.operands
            elif not isinstance(origin, Integer) or flow.program.common.doubtful(origin.term):
                return False
    return True


def _keeps_defined(node: Apply) -> bool:
    op = node.op
    return (
        isinstance(op, _NEVER_POISON) and integers.has_formula(node) and not integers.flags_of(op)
    )
