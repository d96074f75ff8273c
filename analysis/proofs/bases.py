"""Names the buffers of the old and the new code in one way, and says which may share memory."""

from __future__ import annotations

import itertools
from collections.abc import Collection, Hashable, Iterable
from dataclasses import replace

from ...ir import Operation, Value
from ...ir.dialects import gpu, memref
from ...ir.literals import Elements
from ..memory.aliasing import Aliasing, Origin, may_be_one
from ..memory.chains import base_of, is_inside
from ..memory.constants import constant_elements
from ..memory.scope import Scope
from ..memory.slices import Slice, is_confined, slice_of

# The kinds of memory, besides each allocation. See `Bases.kinds_of`.
EXPOSED, _NAMED = "exposed", "named"


class Bases:
    """A buffer is named by its base on the old side, where it has one.

    `partners` pairs each new allocation and argument with the old one that it stands for. Code
    under `concurrent`, a parallel loop or an unknown op, shares whatever is defined outside it.
    `ghosts` are the old ops that the IR does not list among the users of a value.
    """

    def __init__(
        self,
        aliasing: Aliasing,
        partners: dict[Value, Value],
        concurrent: Operation | None,
        assumed: set[str] | None,
        ghosts: Collection[Operation] = (),
    ) -> None:
        self.aliasing = aliasing
        self.partners = partners
        self.concurrent = concurrent
        self.assumed = assumed
        self.ghosts = ghosts
        self.relocated: set[Value] = set()  # partners that need not have the same address
        self.in_other_blocks: set[Value] = set()  # those that may be allocated more or less often
        self._new_partner = {old: new for new, old in partners.items()}
        self._globals: dict[str, Value] = {}
        self._origins: dict[Value, list[Origin]] = {}
        self._conflicts: dict[tuple[Value, Value], bool] = {}
        self._constants: dict[Value, Elements | None] = {}
        self._reaching: dict[Value, list[Hashable] | None] = {}
        self._confined: dict[Value, bool] = {}

    def name(self, scope: Scope, buffer: Value) -> Value:
        """The one value that stands for the base pointer of `buffer`, on either side."""
        base = base_of(scope.resolve(buffer))
        while (other := scope.resolve(base)) is not base:
            renamed, base = base, base_of(other)
            if self._is_confined(base) and not self._is_confined(renamed):
                self._confined[base] = False  # it now stands for the users of both
                self._conflicts.clear()
        if isinstance(base.op, memref.GetGlobal):
            return self._globals.setdefault(base.op.symbol, base)
        return base

    def origins(self, base: Value) -> list[Origin]:
        """Each allocation that `base` may be in."""
        if base not in self._origins:
            self._origins[base] = list(map(self._on_both_sides, self.aliasing.origins(base)))
        return self._origins[base]

    def _on_both_sides(self, origin: Origin) -> Origin:
        if not isinstance(origin.identity, Value):
            return origin
        old = self.partners.get(origin.identity, origin.identity)
        new = self._new_partner.get(old, old)
        kinds = [self.aliasing.origins(value)[0].kind for value in (old, new)]
        is_exposed = "local" in kinds or (kinds[0] == "private" and self.is_shared(new))
        return replace(origin, identity=old, kind="local" if is_exposed else kinds[0])

    def constant_elements(self, base: Value) -> Elements | None:
        """What `base` holds, if it is a constant whose literal can be read."""
        if base not in self._constants:
            self._constants[base] = constant_elements(base, self.aliasing.effects.callers)
        return self._constants[base]

    def is_relocated(self, base: Value) -> bool:
        """Whether `base` may be in an allocation that the two sides make in different blocks."""
        return any(self.conflict(base, other) for other in self.in_other_blocks)

    def is_shared(self, base: Value) -> bool:
        """Whether code that runs at the same time can see `base`."""
        if not isinstance(base.op, memref.Allocation):
            return self.concurrent is not None or gpu.is_device_value(base)
        is_outside = self.concurrent is not None and not is_inside(base, self.concurrent)
        return is_outside or gpu.is_workgroup_allocation(base.op)

    def is_exposed(self, base: Value) -> bool:
        """Whether code that is not given `base` may reach it."""
        return any(origin.is_exposed for origin in self.origins(base))

    def kinds_of(self, base: Value) -> list[Hashable]:
        """A coarse account of `conflict`: two bases conflict only if they are one, or a kind of
        the first is among the kinds that reach the second."""
        return [_kind_of(origin) for origin in self.origins(base) if origin.kind != "constant"]

    def kinds_that_reach(self, base: Value) -> list[Hashable] | None:
        """The kinds of memory whose writes may change `base`; None if that may be any."""
        if base not in self._reaching:
            kinds = self.kinds_of(base)
            exposure = [EXPOSED] if self.is_exposed(base) else []
            self._reaching[base] = None if EXPOSED in kinds else [*kinds, *exposure]
        return self._reaching[base]

    def conflict(self, first: Value, second: Value) -> bool:
        """Whether a write through one may reach the other."""
        if first is second:
            return True
        if (first, second) not in self._conflicts:
            pairs = itertools.product(self.origins(first), self.origins(second))
            self._conflicts[first, second] = not self._are_separate_slices(first, second) and any(
                may_be_one(a, b, self.assumed) for a, b in pairs
            )
        return self._conflicts[first, second]

    def _are_separate_slices(self, first: Value, second: Value) -> bool:
        one, other = self._slice(first), self._slice(second)
        is_apart = bool(one and other and one.is_apart_from(other))
        return is_apart and self._is_confined(first) and self._is_confined(second)

    def _slice(self, base: Value) -> Slice | None:
        found = slice_of(base)
        if found and isinstance(found.buffer, Value):
            return replace(found, buffer=self.partners.get(found.buffer, found.buffer))
        return found

    def _is_confined(self, base: Value) -> bool:
        if base not in self._confined:
            self._confined[base] = is_confined(base, self.ghosts)
        return self._confined[base]

    def conflict_now(self, first: Value, second: Value) -> bool:
        """As `conflict`, for the values that the two have at one moment."""
        is_fresh = _is_made_after(first, second) or _is_made_after(second, first)
        return not is_fresh and self.conflict(first, second)


class BaseSet:
    """Bases sorted by kind, so that another need not be compared with each of them."""

    def __init__(self, bases: Bases, members: Iterable[Value]) -> None:
        self._bases = bases
        self._members = dict.fromkeys(members)
        self._by_kind: dict[Hashable, list[Value]] = {}
        for member in self._members:
            for kind in bases.kinds_of(member):
                self._by_kind.setdefault(kind, []).append(member)

    def conflicts_with(self, base: Value) -> bool:
        """Whether `base` may share memory with a member."""
        if base in self._members:
            return True
        kinds = self._bases.kinds_that_reach(base)
        candidates: Iterable[Value] = self._members
        if kinds is not None:
            candidates = (member for kind in kinds for member in self._by_kind.get(kind, ()))
        return any(self._bases.conflict(base, member) for member in candidates)


def _kind_of(origin: Origin) -> Hashable:
    if origin.kind in ("private", "local"):
        return origin.identity
    return EXPOSED if origin.kind == "unknown" else _NAMED


def _is_made_after(base: Value, argument: Value) -> bool:
    """A block's argument cannot be what the block goes on to allocate."""
    if argument.op is not None or not isinstance(base.op, memref.Allocation):
        return False
    return base.op.ancestor_in(argument.block) is not None
