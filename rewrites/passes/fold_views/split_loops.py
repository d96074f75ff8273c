"""Splits a loop of the program into two factors, where that frees an access of a division."""

from __future__ import annotations

import math
from collections.abc import Sequence

from ....analysis.planning import polynomials as poly
from ....analysis.planning.polynomials import Polynomial
from ....analysis.planning.scope import Scope
from ....ir import INDEX
from ....ir.dialects import arith, scf
from ...builder import PatternBuilder
from ...patterns import Rewritten
from ..shared.elements import Element
from ..shared.locate import locate


def _divisions(scope: Scope, indices: Sequence[Polynomial]) -> set[int]:
    symbols = (symbol for index in indices for symbol in poly.symbols_of(index))
    found = {symbol for symbol in symbols if symbol in scope.quotients}
    return found.union(*(_divisions(scope, scope.quotients[symbol]) for symbol in found))


def _is_plain(loop: scf.For) -> bool:
    if loop.results or loop.attributes or loop.variable.is_pinned or loop.variable.type != INDEX:
        return False
    return (arith.constant_of(loop.lower), arith.constant_of(loop.step)) == (0, 1)


def split_loop(
    scope: Scope, builder: PatternBuilder, element: Element, indices: Sequence[Polynomial]
) -> Rewritten | None:
    """Splits one loop around an access, if its `indices` then need fewer divisions."""
    divisions = _divisions(scope, indices)
    for dividend, divisor in (scope.quotients[symbol] for symbol in sorted(divisions)):
        for counter in sorted(poly.symbols_of(dividend) & scope.counters):
            symbol, slope = poly.variable(counter), poly.split_on(dividend, counter)[0]
            variable, trips = scope.holders.get(symbol), scope.bounds[counter][1] + 1
            loop = variable and variable.block and variable.block.parent
            if not (isinstance(loop, scf.For) and _is_plain(loop)):
                continue
            if not (isinstance(slope, int) and isinstance(divisor, int)):
                continue
            period = divisor // math.gcd(divisor, slope)
            if trips != arith.constant_of(loop.upper) or not 1 < period < trips or trips % period:
                continue
            trial = scope.fork()
            row = trial.symbol("a", 0, trips // period - 1)
            digits = row * period + trial.symbol("b", 0, period - 1)
            after = locate(trial, element.layout, poly.substitute(element.address, symbol, digits))
            if after is not None and len(_divisions(trial, after)) < len(divisions):
                return _split(builder, loop, trips // period, period)
    return None


def _split(builder: PatternBuilder, loop: scf.For, rows: int, columns: int) -> Rewritten:
    assert loop.block
    before = builder.context.quote([loop])
    with (
        builder.at(loop.block, loop),
        builder.loop(0, rows) as row,
        builder.loop(0, columns) as column,
    ):
        variable, end = builder.addi(builder.muli(row, columns), column), builder.before
    assert end and loop.previous
    # The body that moves in has names of its own, so these must be new to the whole function.
    names = builder.context.names(loop)
    for value in (value for op in loop.previous.walk() for value in op.defined_values()):
        hint = value.op.result_hint if value.op else "part"
        value.name = loop.variable.name if value is variable else names.fresh(hint)
    message = f"split the loop over {loop.variable} into {rows} x {columns}"
    loop.variable.replace_uses(variable)
    for op in list(loop.body)[:-1]:
        builder.move(op, end)
    builder.erase(loop)
    return Rewritten(
        code="loop-split", message=f"{message}, so that no division is needed", before=before
    )
