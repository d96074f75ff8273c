"""Splits a loop of the program into two factors, where that frees an access of a division."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ...analysis import Proof
from ...analysis.arithmetic import polynomials as poly
from ...analysis.arithmetic.polynomials import Term
from ...analysis.memory.elements import Element
from ...analysis.memory.locate import locate
from ...analysis.memory.scope import Scope
from ...analysis.proofs.loop_order import prove_same_sequence
from ...ir import INDEX, Operation, Value
from ...ir.dialects import arith, scf
from ..draft import Draft
from ..patterns import Proposal


@dataclass
class SplitLoop(Proposal):
    """The body of `loop` moves into the new nest `outer`, where `variable` stands for its induction variable."""

    loop: scf.For
    outer: scf.For
    inner: scf.For
    variable: Value

    def prove(self, draft: Draft) -> Proof:
        return prove_same_sequence(self.loop, self.outer, self.inner, self.variable)

    def touched(self, draft: Draft) -> Sequence[Operation]:
        return [self.loop]

    def apply(self, draft: Draft) -> Iterable[Operation]:
        self.loop.variable.replace_uses(self.variable)
        end = self.inner.body.last
        assert end
        for op in list(self.loop.body)[:-1]:
            op.move_before(end)
        return [self.loop]


def _divisions(scope: Scope, indices: Sequence[Term]) -> set[int]:
    found = {
        symbol
        for index in indices
        for symbol in poly.symbols_of(index)
        if symbol in scope.quotients
    }
    return found.union(*(_divisions(scope, scope.quotients[symbol]) for symbol in found))


def _is_plain(loop: object) -> bool:
    if not isinstance(loop, scf.For) or loop.results or loop.attributes or loop.variable.is_pinned:
        return False
    return loop.variable.type == INDEX and (
        arith.constant_of(loop.lower),
        arith.constant_of(loop.step),
    ) == (0, 1)


def split_loop(
    scope: Scope, draft: Draft, element: Element, indices: Sequence[Term]
) -> SplitLoop | None:
    divisions = _divisions(scope, indices)
    for dividend, divisor in (scope.quotients[symbol] for symbol in sorted(divisions)):
        for counter in sorted(poly.symbols_of(dividend) & scope.counters):
            symbol, slope = poly.ring().gens[counter], poly.split_on(dividend, counter)[0]
            variable, trips = scope.holders.get(symbol), scope.bounds[counter][1] + 1
            loop = variable and variable.block and variable.block.parent
            if not (
                isinstance(loop, scf.For) and _is_plain(loop) and isinstance(slope * divisor, int)
            ):
                continue
            period = divisor // math.gcd(divisor, slope)
            if trips != arith.constant_of(loop.upper) or not 1 < period < trips or trips % period:
                continue
            trial = scope.fork()
            digits = trial.symbol("a", 0, trips // period - 1) * period + trial.symbol(
                "b", 0, period - 1
            )
            after = locate(trial, element.layout, element.address.compose(symbol, digits))
            if after is not None and len(_divisions(trial, after)) < len(divisions):
                return _propose(draft, loop, trips // period, period)
    return None


def _propose(draft: Draft, loop: scf.For, outer_trips: int, inner_trips: int) -> SplitLoop:
    assert loop.block
    with (
        draft.at(loop.block, loop),
        draft.loop(0, outer_trips) as outer,
        draft.loop(0, inner_trips) as inner,
    ):
        variable = draft.addi(draft.muli(outer, inner_trips), inner)
    names = draft.context.names(loop)
    new_loops = [value.block.parent for value in (outer, inner) if value.block]
    assert isinstance(new_loops[0], scf.For) and isinstance(new_loops[1], scf.For)
    # The body that moves in has names of its own, so these must be new to the whole function.
    for op in new_loops[0].walk():
        for value in op.defined_values():
            value.name = (
                loop.variable.name
                if value is variable
                else names.fresh(value.op.result_hint if value.op else "part")
            )
    message = f"split the loop over {loop.variable} into {outer_trips} x {inner_trips}, so that no division is needed"
    return SplitLoop(loop, new_loops[0], new_loops[1], variable, code="loop-split", message=message)
