"""Proves that one function refines another by walking the two side by side, with the proofs of single rewrites.

Its cost does not depend on sizes or trip counts. It needs the same control flow and the same effects in the same
order, except that a copy may have become loops, and an access may reach its element another way.
"""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Sequence
from contextlib import suppress

from ...ir import INDEX, Block, Operation, Value
from ...ir.dialects import func, memref, scf, views
from ...ir.dialects.builtin import SymbolUser, data_layout_of, enclosing_module
from ..memory.scope import Scope
from ..outcomes import Obstacle, unknown
from .copies import prove_copy
from .emitted import Reading, needs_check
from .replacement import computation, prove_access
from .sameness import Definitions

_MOST_NESTS = 32

Known = ChainMap[tuple[object, ...], Operation]


def prove_function(before: func.Function, after: func.Function) -> list[str] | None:
    """The assumptions under which `after` refines `before`, or None. It rewires both, and so uses them up."""
    if before.is_declaration or after.is_declaration or before.type != after.type:
        return None
    walk = _Lockstep(before, after)
    if (
        data_layout_of(before) != data_layout_of(after)
        or walk.ours.resources != walk.theirs.resources
    ):
        return None
    try:
        walk.regions(before, after, ChainMap())
    except Obstacle:
        return None
    return sorted(walk.assumptions)


class _Lockstep:
    def __init__(self, before: func.Function, after: func.Function) -> None:
        self.assumptions: set[str] = set()
        self.ours, self.theirs = Definitions(before), Definitions(after)
        # The walk rewires both, so a function that calls itself is compared now.
        self._same_symbols = {before.symbol} if self._is_same(before, after) else set()

    def _is_same(self, old: Operation, new: Operation) -> bool:
        return self.ours.fingerprint(old) == self.theirs.fingerprint(new)

    def regions(self, old: Operation, new: Operation, known: Known) -> None:
        for first, second in zip(old.regions, new.regions):
            if len(first.blocks) != len(second.blocks):
                raise unknown("the control flow differs")
            for a, b in zip(first.blocks, second.blocks):
                _identify(a.arguments, b.arguments)
            entry = known.new_child()
            for position, (a, b) in enumerate(zip(first.blocks, second.blocks)):
                self._blocks(a, b, entry.new_child() if position else entry)

    def _blocks(self, old: Block, new: Block, known: Known) -> None:
        remaining = list(new)[::-1]
        for op in old:
            if op.is_pure:
                self._number(op, known)
            elif isinstance(op, memref.Copy):
                self._copy(op, remaining, known)
            else:
                pure = self._take_pure(remaining, known)
                if not remaining:
                    raise unknown("an effect is missing")
                self._effect(op, remaining.pop(), pure, known)
        if remaining:
            raise unknown("there are more effects")

    def _number(self, op: Operation, known: Known) -> None:
        """Records a pure op of the original. If either side has computed the same already, that op stands for both."""
        if twin := known.get(computation(op)):
            _identify(twin.results, op.results)
        else:
            known[computation(op)] = op

    def _take_pure(self, remaining: list[Operation], known: Known) -> list[Operation]:
        """The pure ops up to the next effect that the original has not computed too."""
        unmatched = []
        while remaining and remaining[-1].is_pure:
            op = remaining.pop()
            if twin := known.get(computation(op)):
                self._check_symbol(twin, op)
                _identify(twin.results, op.results)
            elif isinstance(op, SymbolUser) or (isinstance(op, views.View) and op.result.is_used):
                raise unknown("a new view or global")
            else:
                unmatched.append(op)
                if not needs_check(op):
                    known[computation(op)] = op
        return unmatched

    def _check_symbol(self, old: Operation, new: Operation) -> None:
        """A callee or a global must be the same in both modules, along with all that it refers to."""
        if not isinstance(old, SymbolUser) or old.symbol in self._same_symbols:
            return
        self._same_symbols.add(old.symbol)
        ours, theirs = enclosing_module(old), enclosing_module(new)
        if not ours or not theirs:
            raise unknown("a symbol is not defined")
        first, second = ours.symbols().get(old.symbol), theirs.symbols().get(old.symbol)
        if not first or not second or not self._is_same(first, second):
            raise unknown("a symbol differs")
        for a, b in zip(first.walk(), second.walk()):
            if not a.is_known:
                raise unknown("an op has no known meaning")
            self._check_symbol(a, b)

    def _copy(self, copy: memref.Copy, remaining: list[Operation], known: Known) -> None:
        new = self._take_pure(remaining, known)
        if (
            remaining
            and computation(remaining[-1]) == computation(copy)
            and not any(map(needs_check, new))
        ):
            remaining.pop()
            return
        for _ in range(_MOST_NESTS):
            if not (new and isinstance(new[-1], memref.Load)):
                with suppress(Obstacle):
                    self.assumptions.update(
                        prove_copy(copy, new, expands_division=True).assumptions
                    )
                    return
            new += self._take_pure(remaining, known)
            if not remaining or not isinstance(remaining[-1], scf.Loop | memref.Access):
                break
            new.append(remaining.pop())
        raise unknown("the copy has no counterpart")

    def _effect(
        self, old: Operation, new: Operation, pure: Sequence[Operation], known: Known
    ) -> None:
        if not old.is_known:
            raise unknown("an op has no known meaning")
        if (
            isinstance(old, memref.Access)
            and isinstance(new, memref.Access)
            and old.is_store == new.is_store
        ):
            if old.is_store:
                self._make_same(old, new, old.operands[:1], new.operands[:1])
            if computation(old) != computation(new) or any(map(needs_check, pure)):
                self.assumptions.update(
                    prove_access(old, new, pure, expands_division=True).assumptions
                )
        else:
            self._make_same(old, new, old.operands, new.operands)
            positions = [
                [
                    op.block.region.blocks.index(b)
                    for b in op.successors
                    if op.block and op.block.region
                ]
                for op in (old, new)
            ]
            if (
                computation(old) != computation(new)
                or positions[0] != positions[1]
                or any(map(needs_check, pure))
            ):
                raise unknown("the effects differ")
            if len(old.regions) != len(new.regions):
                raise unknown("the control flow differs")
            self._check_symbol(old, new)
            self.regions(old, new, known)
        _identify(old.results, new.results)

    def _make_same(
        self, old: Operation, new: Operation, wanted: Sequence[Value], given: Sequence[Value]
    ) -> None:
        for first, second in zip(wanted, given):
            if first is not second and first.type == second.type == INDEX:
                scope = Scope(old, expands_division=True)
                if scope.are_congruent(scope.term(first), Reading(scope, (), set()).term(second)):
                    new.replace_operand(second, first)


def _identify(old: Sequence[Value], new: Sequence[Value]) -> None:
    if [value.type for value in old] != [value.type for value in new]:
        raise unknown("the types differ")
    for first, second in zip(old, new):
        if first is not second:
            second.replace_uses(first)
