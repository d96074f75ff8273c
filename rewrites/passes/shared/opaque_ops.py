"""Reports the views and the copies that no pass can reach, since they are in an op's kept text."""

from __future__ import annotations

from collections import Counter

from ....ir.core import OpaqueOp
from ...builder import PatternBuilder
from ...patterns import Answer, Refusal, pattern
from ...remarks import hidden_copies, hidden_views


def _refusal(op: OpaqueOp, names: list[str]) -> Refusal | None:
    if not names:
        return None
    if names == [op.name]:
        what = f"this {op.name} stays"
    else:
        listed = ", ".join(f"{count} {name}" for name, count in Counter(names).items())
        what = f"{listed} {'stays' if len(names) == 1 else 'stay'} inside this {op.name}"
    advice = "print the input with --mlir-print-op-generic"
    return Refusal("opaque-op", f"{what}, since its custom form is not understood; {advice}", op)


@pattern("report-hidden-views", OpaqueOp)
def report_views(op: OpaqueOp, builder: PatternBuilder) -> Answer:
    """Names the views in an opaque op."""
    return _refusal(op, hidden_views(op))


@pattern("report-hidden-copies", OpaqueOp)
def report_copies(op: OpaqueOp, builder: PatternBuilder) -> Answer:
    """Names the copies in an opaque op."""
    return _refusal(op, hidden_copies(op))
