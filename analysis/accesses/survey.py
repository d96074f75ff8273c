"""What an op may do to memory, and which memrefs may share it, as the checker sees that.

The passes have analyses of their own for both. Nothing that they work out is used here.
"""

from __future__ import annotations

import itertools
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from ...ir import BufferType, Effect, Operation, Value
from ...ir.accesses import TOUCH
from ...ir.dialects import func, gpu, memref, scf, views
from .callers import Callers, has_one_element
from .chains import (
    Flows,
    deferred_by,
    function_of_argument,
    is_inside,
    targets_of,
    views_of,
)
from .gaps import Gaps

SAME_POINTER = (views.View, memref.ByteView, views.AssumeAlignment, views.DynamicReshape)
_CLAIMING = (views.ReinterpretCast, memref.ByteView, views.ExtractMetadata)
_DEEPEST_CALLS, _MOST_CALLS = 2, 8


class EffectSummary(NamedTuple):
    """What an op may do: to each memref, and to the exposed memory that it is not given."""

    buffers: dict[Value, Effect]
    ambient: Effect
    may_stop: bool


class Origin(NamedTuple):
    """Where an allocation comes from. Other code can reach a `local` one, but no `private` one."""

    kind: Literal["private", "local", "global", "constant", "argument", "promised", "unknown"]
    identity: Hashable
    passed: tuple[tuple[Origin, ...], ...] = ()  # for an argument whose calls are all known
    callers: Hashable = None  # two origins list the same calls only if this is equal

    @property
    def is_exposed(self) -> bool:
        """Whether code that is not given this allocation may change it."""
        return self.kind not in ("private", "constant")

    def may_be(self, other: Origin, *, no_alias: bool) -> bool:
        """Whether a write to one may reach the other."""
        kinds = {self.kind, other.kind}
        if self.identity == other.identity or "constant" in kinds:
            return self.identity == other.identity
        if "unknown" in kinds or "private" in kinds:
            return "private" not in kinds
        if "local" in kinds or kinds == {"global"}:
            return False
        are_arguments = self.callers and other.callers
        if are_arguments and (self.passed or other.passed) and self.callers != other.callers:
            return True
        if self.passed or other.passed:
            calls = range(len(self.passed or other.passed))
            pairs = (itertools.product(self._at(k), other._at(k)) for k in calls)
            return any(a.may_be(b, no_alias=no_alias) for a, b in itertools.chain(*pairs))
        return "argument" in kinds or not no_alias

    def _at(self, call: int) -> tuple[Origin, ...]:
        return self.passed[call] if self.passed else (self,)


def root_of(buffer: Value) -> Value:
    """The memref at the start of a chain of views of any kind."""
    seen = set()
    while isinstance(op := buffer.op, SAME_POINTER) and buffer.index == 0 and op not in seen:
        seen.add(op)
        buffer = op.operands[0]
    return buffer


def uses_of(root: Value, but_for: Collection[Value] = ()) -> Iterator[tuple[Operation, Value]]:
    """Each op that takes a memref with the allocation of `root`, and that memref.

    The memrefs of `but_for` are not followed.
    """
    found, seen = [root], {root}
    for alias in found:
        for user in reversed(alias.users):
            yield user, alias
            is_view = isinstance(user, SAME_POINTER) and user.operands[0] is alias
            for made in user.results[:1] if is_view else targets_of(alias, user):
                if made not in seen and made not in but_for:
                    seen.add(made)
                    found.append(made)


class Survey:
    """Remembers summaries until it is told of an edit, and origins until the IR changes at all.

    One that `ignores_addresses` serves a proof that holds whatever number each address is. Nothing
    can then reach a buffer through that number.
    """

    def __init__(self, *, ignores_addresses: bool = False) -> None:
        self.ignores_addresses = ignores_addresses
        self.callers = Callers()
        self.gaps = Gaps(self.callers)
        self._summaries: dict[Operation, EffectSummary] = {}
        self._callees: dict[Operation, EffectSummary | None] = {}
        self._calls: dict[Operation, set[Operation]] = {}  # those that were summarised, by callee
        self._origins: dict[Value, list[Origin]] = {}
        self._origin_of: dict[Value, Origin] = {}
        self._never_kept: set[Value] = set()
        self._flows = Flows()
        self._restoring: dict[Operation, bool] = {}  # by file; no proved edit adds such an op
        self._version = 0  # of the IR
        self._depth = 0  # of the callers that are being asked

    def forget(self, changed: Sequence[Operation], holders: Iterable[Operation] = ()) -> None:
        """Drops what depends on these ops, and on what the holders had inside them."""
        stale = [*changed, *holders]
        for op in stale:
            for outer in (op, *op.ancestors()):
                self._summaries.pop(outer, None)
                self._callees.pop(outer, None)
                stale += self._calls.pop(outer, ())
        self.callers.forget(changed)
        self.callers.refile(changed)
        self.gaps.refile(changed)
        self._version += 1
        self._origins, self._origin_of, self._never_kept, self._flows = {}, {}, set(), Flows()

    def own_summary(self, op: Operation) -> EffectSummary:
        """What the op does, apart from the ops inside it. A call is looked through."""
        callee = self.callers.target_of(op) if isinstance(op, func.Call) else None
        if isinstance(callee, func.Function) and (inner := self._of_callee(callee)):
            self._calls.setdefault(callee, set()).add(op)
            effects = (inner.buffers.get(each, Effect.NONE) for each in callee.entry.arguments)
            pairs = zip(op.operands, effects)
            return _summarised(pairs, inner.ambient, inner.may_stop)
        pairs = ((access.buffer, access.effect) for access in op.accesses())
        return _summarised(pairs, op.ambient, op.may_stop)

    def summary(self, op: Operation) -> EffectSummary:
        """What the op and all inside it do."""
        if op not in self._summaries:
            found = self.own_summary(op)
            for inner in (i for region in op.regions for block in region.blocks for i in block):
                part = self.summary(inner)
                for buffer, effect in part.buffers.items():
                    found.buffers[buffer] = found.buffers.get(buffer, Effect.NONE) | effect
                if part.ambient or part.may_stop:
                    stops = found.may_stop or part.may_stop
                    found = EffectSummary(found.buffers, found.ambient | part.ambient, stops)
            self._summaries[op] = found
        return self._summaries[op]

    def _of_callee(self, function: func.Function) -> EffectSummary | None:
        """What it does to its arguments. None if it has no body, or is being worked out."""
        if function.is_declaration or function.may_be_replaced or function in self._callees:
            return self._callees.get(function)
        self._callees[function] = None
        pairs, ambient, may_stop = [], Effect.NONE, False
        for op in function.walk()[1:]:
            own = self.own_summary(op)
            ambient, may_stop = ambient | own.ambient, may_stop or own.may_stop
            for buffer, effect in own.buffers.items():
                for source in self._sources_of(buffer):
                    if function_of_argument(source):
                        is_kept = Effect.CAPTURE in effect or deferred_by(op, source)
                        pairs.append((source, Effect.ALL if is_kept else effect))
                    elif not isinstance(source.op, memref.Allocation):
                        ambient |= effect & TOUCH
        found = self._callees[function] = _summarised(pairs, ambient, may_stop)
        return found

    def _sources_of(self, buffer: Value) -> list[Value]:
        found, waiting, seen = [], [root_of(buffer)], set[Value]()
        for value in waiting:
            for source in self._flows.origins_of(value):
                if source not in seen:
                    seen.add(source)
                    (found if root_of(source) is source else waiting).append(root_of(source))
        return found

    def has_all_elements(self, buffer: Value) -> bool:
        """Whether each element exists. A cast on any path may have claimed more than there is."""
        return self._flows.always(buffer, self._with_its_elements)

    def _with_its_elements(self, value: Value, flows: Flows) -> list[Value] | None:
        """The memrefs among whose elements those of this one are."""
        op = value.op
        if isinstance(op, SAME_POINTER) and value.index == 0:
            # The base of an empty memref has no element either.
            is_claimed = isinstance(op, _CLAIMING)
            return None if is_claimed else [op.operands[0]]
        if function := function_of_argument(value):
            calls = self.callers.calls_of(function)
            return None if calls is None else [call.operands[value.index] for call in calls]
        is_root = isinstance(op, memref.Allocation | memref.GetGlobal)
        return [] if is_root else flows.sources_of(value)

    def is_laid_out_by_type(self, buffer: Value) -> bool:
        """False if the module shows that it may be a view of bytes, or have a low alignment."""
        return self._flows.always(buffer, self._with_its_type)

    def _with_its_type(self, value: Value, flows: Flows) -> list[Value] | None:
        op = value.op
        if isinstance(op, SAME_POINTER) and value.index == 0:
            return None if isinstance(op, memref.ByteView) else [op.operands[0]]
        if function := function_of_argument(value):
            return [call.operands[value.index] for call in self.callers.calls_of(function) or ()]
        if not isinstance(op, memref.Allocation | memref.GetGlobal):
            return flows.sources_of(value) or []
        maker = self.callers.target_of(op) if isinstance(op, memref.GetGlobal) else op
        stated = memref.stated_alignment(maker) if maker else 0
        return None if 0 < stated < memref.alignment_of(views.ranked(value).element, op) else []

    def spans_its_allocation(self, base: Value) -> bool:
        """Whether the elements of `base` are, on every path, all that its allocation holds."""
        return self.callers.spans_its_allocation(base, self._flows)

    def origins(self, buffer: Value) -> list[Origin]:
        """Each allocation that the memref may be a view of."""
        if buffer not in self._origins:
            self._origins[buffer] = list(map(self._remembered_origin, self._sources_of(buffer)))
        return self._origins[buffer]

    def _remembered_origin(self, source: Value) -> Origin:
        if source not in self._origin_of:
            self._origin_of[source] = self._origin(source)
        return self._origin_of[source]

    def _origin(self, source: Value) -> Origin:
        if isinstance(source.op, memref.Allocation):
            is_shared = gpu.is_workgroup_allocation(source.op) or self._may_be_popped(source.op)
            return Origin("local" if self.is_kept(source) or is_shared else "private", source)
        if gpu.is_attribution(source):
            return Origin("local", source)
        if isinstance(source.op, memref.GetGlobal):
            if isinstance(target := self.callers.target_of(source.op), memref.Global):
                return Origin("constant" if target.is_constant else "global", target.symbol)
        elif function := function_of_argument(source):
            if source in function.separate_arguments:
                return Origin("local", source)
            casts = (
                view for view in views_of(source) if isinstance(view.op, views.ReinterpretCast)
            )
            is_bare_pointer = has_one_element(source) and any(casts)
            # What the module itself passes is not the user's to promise.
            is_promised = self.callers.is_given_from_outside(source) and not is_bare_pointer
            passed, callers = self._passed(source), (function, self._version)
            return Origin("promised" if is_promised else "argument", source, passed, callers)
        return Origin("unknown", source)

    def _may_be_popped(self, op: memref.Allocation) -> bool:
        """A `stackrestore` frees an `alloca` without being given it."""
        if not isinstance(op, memref.Alloca):
            return False
        if (file := op.outermost) not in self._restoring:
            self._restoring[file] = any(
                each.name == "llvm.intr.stackrestore" for each in file.walk()
            )
        return self._restoring[file]

    def _passed(self, argument: Value) -> tuple[tuple[Origin, ...], ...]:
        function = function_of_argument(argument)
        if not function or self._depth == _DEEPEST_CALLS:
            return ()
        given = self.callers.passed_as(argument, function) or ()
        if len(given) > _MOST_CALLS:
            return ()
        self._depth += 1  # and so these are not remembered: they may be cut short
        passed = tuple(tuple(map(self._origin, self._sources_of(each))) for each in given)
        self._depth -= 1
        return passed

    def is_kept(self, buffer: Value) -> bool:
        """Whether a use of the memref in its own function may let other code reach it."""
        aliases = set[Value]()
        for user, alias in uses_of(buffer, self._never_kept):
            if self._keeps(user, alias):
                return True
            aliases.add(alias)
        self._never_kept |= aliases
        return False

    def _keeps(self, user: Operation, alias: Value) -> bool:
        """An alias that is made inside a region comes from a use there, which is asked too."""
        if deferred_by(user, alias):
            return True
        # At a barrier, the other trips of a parallel loop can reach what they share.
        loops = (op for op in user.ancestors() if isinstance(op, scf.ParallelLoop))
        shared = (loop for loop in loops if not is_inside(alias, loop))
        if any(Effect.WRITE in self.summary(loop).ambient for loop in shared):
            return True
        if user.is_transparent or isinstance(user, (func.Return, *SAME_POINTER)):
            return False
        if self.ignores_addresses and isinstance(user, memref.ExtractPointer):
            return False
        return Effect.CAPTURE in self.own_summary(user).buffers.get(alias, Effect.NONE)


def _summarised(
    pairs: Iterable[tuple[Value, Effect]], ambient: Effect, may_stop: bool
) -> EffectSummary:
    buffers: dict[Value, Effect] = {}
    for value, effect in pairs:
        if isinstance(value.type, BufferType):
            buffers[value] = buffers.get(value, Effect.NONE) | effect
    # If the program stops, whoever runs next can see its memory.
    return EffectSummary(buffers, ambient | Effect.READ if may_stop else ambient, may_stop)


def has_plain_body(function: func.Function) -> bool:
    """Whether a function is one block, in which each memref has one root, and promises nothing."""
    if len(function.regions[0].blocks) != 1 or "arg_attrs" in function.attributes:
        return False
    return "res_attrs" not in function.attributes and all(
        isinstance(op, (*SAME_POINTER, memref.Allocation, memref.GetGlobal))
        or not any(isinstance(value.type, BufferType) for value in op.defined_values())
        for op in function.walk()[1:]
    )
