"""Proves that a nest of two loops takes the values of one loop, in the same order."""

from __future__ import annotations

from ...ir import Value
from ...ir.dialects import scf
from ..memory.scope import Scope
from ..outcomes import Proof, refuted, unknown
from .emitted import Reading, check_harmless


def prove_same_sequence(loop: scf.For, outer: scf.For, inner: scf.For, variable: Value) -> Proof:
    scope = Scope(loop)
    bounds = [
        [scope.term(value) for value in (op.lower, op.upper, op.step)]
        for op in (loop, outer, inner)
    ]
    if any(
        lower != 0 or step != 1 or not isinstance(upper, int) or upper < 2
        for lower, upper, step in bounds
    ):
        raise unknown("the loops do not all count from 0 to a constant, by 1")
    if (
        outer.next is not loop
        or inner.block is not outer.body
        or loop.results
        or loop.variable.is_pinned
    ):
        raise unknown("the new loops do not stand in for the old one")
    check_harmless(
        [op for op in outer.walk() if op not in (outer, inner) and not op.is_terminator], ()
    )
    total, rows, columns = (upper for _, upper, _ in bounds)
    if rows * columns != total:
        raise refuted(f"{rows} x {columns} trips are not {total}")
    wanted = scope.term(outer.variable) * columns + scope.term(inner.variable)
    reading = Reading(scope, (), set())
    reading.require_equal(reading.term(variable), wanted, f"{variable} == {scope.show(wanted)}")
    return Proof(
        (
            f"{scope.show(wanted)} counts from 0 to {total - 1} in order, since {rows} x {columns} = {total}",
        )
    )
