"""Splits a loop of the program into two factors, where that frees an access of a division."""

from __future__ import annotations

import math
from collections.abc import Sequence

from ....analysis.planning import polynomials as poly
from ....analysis.planning.polynomials import Polynomial
from ....analysis.planning.scope import Scope
from ....ir.dialects import arith
from ...builder import PatternBuilder
from ...patterns import Rewritten
from ..shared.elements import Element
from ..shared.locate import locate
from ..shared.split_loops import plain_loop_of, split_for


def split_loop(
    scope: Scope, builder: PatternBuilder, element: Element, indices: Sequence[Polynomial]
) -> Rewritten | None:
    """Splits one loop around an access, if its `indices` then need fewer divisions."""
    divisions = scope.quotients_in(indices)
    for dividend, divisor in (scope.quotients[symbol] for symbol in sorted(divisions)):
        for counter in sorted(poly.symbols_of(dividend) & scope.counters):
            symbol, slope = poly.variable(counter), poly.split_on(dividend, counter)[0]
            variable, trips = scope.holders.get(symbol), scope.bounds[counter][1] + 1
            if not (variable and (loop := plain_loop_of(variable))):
                continue
            if not (isinstance(slope, int) and isinstance(divisor, int)):
                continue
            period = divisor // math.gcd(divisor, slope)
            if trips != arith.constant_of(loop.upper) or not 1 < period < trips or trips % period:
                continue
            trial = scope.fork()
            row = trial.symbol("a", 0, trips // period - 1)
            digits = row * period + trial.symbol("b", 0, period - 1)
            after = locate(trial, element.layout, poly.substitute(element.address, counter, digits))
            if after is not None and len(trial.quotients_in(after)) < len(divisions):
                before, sizes = builder.context.quote([loop]), (trips // period, period)
                message = f"split the loop over {variable} into {sizes[0]} x {sizes[1]}"
                split_for(loop, sizes, builder)
                message += ", so that no division is needed"
                return Rewritten(code="loop-split", message=message, before=before)
    return None
