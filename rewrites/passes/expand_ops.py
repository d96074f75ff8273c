"""`expand-ops`: an op that is defined by simpler ones gives way to them."""

from __future__ import annotations

from ...ir import Operation
from ...ir.composite import Composite
from ..builder import PatternBuilder
from ..patterns import Answer, Rewritten, pattern


def expand(op: Composite, builder: PatternBuilder) -> list[Operation]:
    """Puts a copy of its definition in the op's place, and gives the new ops."""
    *ops, end = op.definition
    values = dict(zip(op.definition.arguments, op.operands))
    added = [builder.add(inner.clone(values)) for inner in ops]
    for value in (
        value for inner in added for nested in inner.walk() for value in nested.defined_values()
    ):
        value.name = ""
    results = [values[value] for value in end.operands]
    for old, new in zip(op.results, results):
        new.name = new.name or old.name
    builder.replace(op, results)
    return added


@pattern("expand-op", Composite)
def expand_op(op: Composite, builder: PatternBuilder) -> Answer:
    """Replaces an op by its definition."""
    expand(op, builder)
    return Rewritten(code="op-expanded", message=f"the {op.name} is now the ops that define it")


PATTERNS = [expand_op]
