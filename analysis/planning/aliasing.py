"""Which memrefs may share an allocation."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from ...ir import Operation, Value
from ...ir.accesses import Effect, MemoryAccess
from ...ir.dialects import gpu, memref, views
from ..accesses.callers import has_one_element
from ..accesses.chains import (
    Flows,
    base_of,
    deferred_by,
    function_of_argument,
    targets_of,
    views_of,
)
from ..outcomes import NO_ALIAS
from .effects import Effects
from .slices import are_separate_slices

_DEEPEST_CALLS, _MOST_CALLS = 2, 8  # of the callers that are asked what they pass


@dataclass(frozen=True)
class Origin:
    """Where an allocation comes from. A global is identified by its name, any other by a value."""

    kind: Literal["private", "local", "global", "constant", "argument", "promised", "unknown"]
    identity: Value | str
    passed: tuple[tuple[Origin, ...], ...] = ()  # what each call gives, if all calls are known

    @property
    def is_exposed(self) -> bool:
        """Whether code that is not given this allocation may reach it and change it."""
        return self.kind not in ("private", "constant")


def may_be_one(first: Origin, second: Origin, assumed: set[str] | None) -> bool:
    """Whether a write to one may reach the other.

    With `assumed`, arguments are promised apart, and the set is told if that decided.
    """
    kinds = {first.kind, second.kind}
    if "constant" in kinds:
        return False
    if first.identity == second.identity or "unknown" in kinds:
        return first.identity == second.identity or "private" not in kinds
    if kinds & {"private", "local"} or kinds == {"global"}:
        return False
    if calls := len(first.passed or second.passed):
        sides = (each.passed or ((each,),) * calls for each in (first, second))
        pairs = (pair for given in zip(*sides) for pair in itertools.product(*given))
        return any(may_be_one(one, other, assumed) for one, other in pairs)
    if assumed is not None and "argument" not in kinds:
        assumed.add(NO_ALIAS)
        return False
    return True


class Aliasing:
    """Remembers where each base comes from, until `forget` is told of an edit."""

    def __init__(self, effects: Effects, assume_no_alias: bool = False) -> None:
        self.effects = effects
        self.assume_no_alias = assume_no_alias
        self._flows = Flows()
        self._stale: list[Value] = []
        self._origins: dict[Value, Origin] = {}
        self._is_handed_on: dict[Value, bool] = {}  # only for those that have an origin

    def forget(self, buffer: Value) -> None:
        """Drops what depends on the uses of `buffer`."""
        if self._origins:
            self._stale.append(buffer)  # the IR may not be valid yet, so it is followed later

    def forget_all(self) -> None:
        """Drops what depends on how memrefs are handed on."""
        self._flows = Flows()
        self._origins.clear()
        self._is_handed_on.clear()

    def origins(self, value: Value) -> list[Origin]:
        """Each allocation that `value` may be a view of."""
        while self._stale:
            if (buffer := self._stale.pop()).block and buffer.block.last:
                for source in self._flows.origins_of(buffer):
                    self._origins.pop(source, None)
                    self._is_handed_on.pop(source, None)
        sources = self._flows.origins_of(value)
        for source in sources:
            if source not in self._origins:
                self._origins[source] = self._origin(source)
        return [self._origins[source] for source in sources]

    def _origin(self, source: Value, depth: int = 0) -> Origin:
        callers = self.effects.callers
        if isinstance(source.op, memref.Allocation):
            is_kept = any(self._keeps(user, value, source) for user, value in _users_of(source))
            is_shared = gpu.is_workgroup_allocation(source.op)
            return Origin("local" if is_kept or is_shared else "private", source)
        if gpu.is_attribution(source):
            return Origin("local", source)
        if isinstance(source.op, memref.GetGlobal):
            if isinstance(target := callers.target_of(source.op), memref.Global):
                return Origin("constant" if target.is_constant else "global", target.symbol)
        elif function := function_of_argument(source):
            if source in function.separate_arguments:
                return Origin("local", source)
            is_bare_pointer = has_one_element(source) and any(
                isinstance(view.op, views.ReinterpretCast) for view in views_of(source)
            )
            # What the module itself passes is not the user's to promise.
            is_promised = callers.is_given_from_outside(source) and not is_bare_pointer
            given = (callers.passed_as(source, function) or []) if depth < _DEEPEST_CALLS else []
            passed = tuple(
                tuple(self._origin(each, depth + 1) for each in self._flows.origins_of(operand))
                for operand in (given if len(given) <= _MOST_CALLS else ())
            )
            return Origin("promised" if is_promised else "argument", source, passed)
        return Origin("unknown", source)

    def _keeps(self, user: Operation, value: Value, allocation: Value) -> bool:
        if deferred_by(user, allocation):
            return True
        accesses = () if user.is_transparent else self.effects.accesses(user)
        return any(each.buffer is value and Effect.CAPTURE in each.effect for each in accesses)

    def uses(self, base: Value) -> Iterator[tuple[Operation, MemoryAccess]]:
        """Each access to `base`, or to a value that it flows into."""
        for user, value in _users_of(base):
            yield from (
                (user, each) for each in self.effects.accesses(user) if each.buffer is value
            )

    def is_private(self, value: Value) -> bool:
        """Whether only the ops that `uses` finds can reach the allocation of `value`."""
        return all(origin.kind == "private" for origin in self.origins(value))

    def stays_put(self, base: Value) -> bool:
        """Whether an allocation is neither kept nor handed on."""
        if not self.is_private(base):
            return False
        if not isinstance(base.op, memref.Allocation):
            return not handed_on_as(base)
        if base not in self._is_handed_on:
            self._is_handed_on[base] = bool(handed_on_as(base))
        return not self._is_handed_on[base]

    def may_conflict(self, first: Value, second: Value, assumed: set[str]) -> bool:
        """Whether a write through one may reach the other. A promise used goes in `assumed`."""
        one, other = base_of(first), base_of(second)
        if isinstance(one.op, memref.Allocation) and isinstance(other.op, memref.Allocation):
            return one is other
        if are_separate_slices(first, second):
            return False
        promise = assumed if self.assume_no_alias else None
        pairs = itertools.product(self.origins(first), self.origins(second))
        return any(may_be_one(a, b, promise) for a, b in pairs)

    def is_promisable(self, first: Value, second: Value) -> bool:
        """Whether `assume_no_alias` would keep a write through one from reaching the other."""
        pairs = itertools.product(self.origins(first), self.origins(second))
        return not any(may_be_one(a, b, set()) for a, b in pairs)

    def touches(
        self,
        buffer: Value,
        wanted: Effect,
        span: tuple[Operation, Operation],
        assumed: set[str],
    ) -> Iterator[tuple[Operation, MemoryAccess | None]]:
        """The ops in a span of a block, nested ones too, with a wanted effect on `buffer`.

        Each comes with its access, or with None if it needs no operand to reach the buffer.
        """
        return self.touches_among(ops_between(*span), buffer, wanted, assumed)

    def touches_among(
        self, tops: Iterable[Operation], buffer: Value, wanted: Effect, assumed: set[str]
    ) -> Iterator[tuple[Operation, MemoryAccess | None]]:
        """As `touches`, for any ops."""
        origins = self.origins(buffer)
        is_exposed = any(origin.is_exposed for origin in origins)

        def is_hazard(base: Value, effect: Effect) -> bool:
            return bool(effect & wanted) and self.may_conflict(buffer, base, assumed)

        for top in tops:
            summary = self.effects.summary(top)
            is_ambient = is_exposed and bool(summary.ambient & wanted)
            if not is_ambient and not any(itertools.starmap(is_hazard, summary.bases.items())):
                continue
            for op in top.walk():
                for access in self.effects.accesses(op):
                    if is_hazard(access.buffer, access.effect):
                        yield op, access
                if is_exposed and self.effects.ambient(op) & wanted:
                    yield op, None


def _users_of(base: Value) -> Iterator[tuple[Operation, Value]]:
    """Each op that takes a memref with the allocation of `base`, and that memref."""
    found = [base]
    seen = {base}
    for alias in found:
        for value in views_of(alias):
            for user in value.users:
                yield user, value
                if not user.is_transparent:
                    targets = [each for each in targets_of(value, user) if each not in seen]
                    seen.update(targets)
                    found += targets


def handed_on_as(base: Value) -> set[Value]:
    """The values as which control flow hands on a memref, or a view of it."""
    uses = ((view, user) for view in views_of(base) for user in view.users)
    return {target for view, user in uses for target in targets_of(view, user)}


def ops_between(first: Operation, last: Operation) -> Iterator[Operation]:
    """The ops of one block from `first` to `last`, both included."""
    op: Operation | None = first
    while op and op.order <= last.order:
        yield op
        op = op.next
