"""Where a memref comes from and where it goes: its views, and the control flow that hands it on."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cache

from ...ir import Block, Operation, Region, Value
from ...ir.dialects import func, gpu, memref, views

_DEEPEST_CALLERS = 8  # through which an argument is followed back
# Each gives a base of its own, in the allocation of its first operand.
_REBASING = (memref.ByteView, views.DynamicReshape, views.AssumeAlignment)


def view_chain(value: Value, most: int | None = None) -> list[views.View]:
    """The view ops from a value down to its base, nearest first; or only the first `most`."""
    chain: dict[views.View, None] = {}
    # In a block that never runs, a view may be made of itself.
    while isinstance(op := value.op, views.View) and value.index == 0 and op not in chain:
        chain[op] = None
        if len(chain) == most:
            break
        value = op.source
    return list(chain)


def base_of(value: Value) -> Value:
    """The memref at the start of a value's chain of views. Addresses count from its pointer."""
    if not isinstance(value.op, views.View):
        return value
    chain = view_chain(value)
    return chain[-1].source if chain else value


def views_of(base: Value) -> Iterator[Value]:
    """The value and every view that is made from it."""
    found = [base]
    seen = {base}
    for value in found:
        yield value
        for user in value.users:
            if isinstance(user, views.View) and user.result not in seen:
                seen.add(user.result)
                found.append(user.result)


def function_of_argument(value: Value) -> func.Function | None:
    """The function that takes `value` as an argument, if it is one."""
    holder = value.block.parent if value.op is None and value.block else None
    if not isinstance(holder, func.Function) or value.block is not holder.entry:
        return None
    return None if gpu.is_attribution(value) else holder


def _branches_in(region: Region) -> dict[Block, list[Operation]]:
    """For each block, the ops that may branch to it."""
    found: dict[Block, list[Operation]] = {}
    for op in filter(None, (block.last for block in region.blocks)):
        for target in dict.fromkeys(op.successors):
            found.setdefault(target, []).append(op)
    return found


def _carriers_of(
    value: Value, branches_in: Callable[[Region], dict[Block, list[Operation]]]
) -> list[Operation]:
    """The ops that may hand something over as `value`."""
    block = value.block
    if value.op is None and block and block.region and block is not block.region.blocks[0]:
        return branches_in(block.region).get(block, [])
    if not (holder := holder_of(value)):
        return []
    exits = (block.last for region in holder.regions for block in region.blocks)
    return [holder, *filter(None, exits)]


def _known_sources(
    value: Value, branches_in: Callable[[Region], dict[Block, list[Operation]]]
) -> tuple[list[Value], bool]:
    """The values that are handed over as `value`, and whether it may also come from elsewhere."""
    carriers = _carriers_of(value, branches_in)
    sources = [source for op in carriers for source, target in op.flows() if target is value]
    return sources, not (sources and all(op.is_known for op in carriers))


def sources_of(
    value: Value, branches_in: Callable[[Region], dict[Block, list[Operation]]] = _branches_in
) -> list[Value] | None:
    """The values that control flow may hand over as `value`; None if any is unknown."""
    sources, has_others = _known_sources(value, branches_in)
    return None if has_others else sources


def targets_of(value: Value, user: Operation) -> list[Value]:
    """The values as which `user` hands `value` on, or in which it keeps its allocation."""
    if isinstance(user, _REBASING) and value is user.operands[0]:
        return user.results
    carriers = [user, user.parent] if user.is_terminator and user.parent else [user]
    return [target for op in carriers for source, target in op.flows() if source is value]


class Flows:
    """Follows memrefs back through control flow, which must not change while this is in use."""

    def __init__(self) -> None:
        self._origins: dict[Value, list[Value]] = {}
        self._answers: dict[tuple[object, Value], bool] = {}
        self._branches_in = cache(_branches_in)

    def origins_of(self, value: Value) -> list[Value]:
        """The allocations, globals, arguments and unknowns whose memory `value` may have."""
        base = base_of(value)
        if base not in self._origins:
            self._follow(base)
        return self._origins[base]

    def always(self, start: Value, step: Callable[[Value, Flows], list[Value] | None]) -> bool:
        """Whether no path back from a value meets one for which `step` gives None.

        For any other, `step` gives the values that it comes from.
        """
        found, calls_up = [start], {start: 0}
        for value in (each for each in found if not self._answers.get((step, each))):
            depth = calls_up[value] + (function_of_argument(value) is not None)
            is_open = (step, value) not in self._answers and depth <= _DEEPEST_CALLERS
            sources = step(value, self) if is_open else None
            if sources is None:
                self._answers[step, start] = False
                return False
            fresh = dict.fromkeys((each for each in sources if each not in calls_up), depth)
            found += fresh
            calls_up |= fresh
        self._answers.update(((step, value), True) for value in found)
        return True

    def sources_of(self, value: Value) -> list[Value] | None:
        """The values that control flow may hand over as `value`; None if any is unknown."""
        return sources_of(value, self._branches_in)

    def _follow(self, start: Value) -> None:
        """Answers for each base on the way too, so that a long path is followed once."""
        targets: dict[Value, list[Value]] = {start: []}
        entries: dict[Value, list[Value]] = {}  # for each origin, where it joins these paths
        found = [start]
        for base in found:
            sources, is_origin = ([], True) if base in self._origins else self._sources_of(base)
            for origin in self._origins.get(base, [base]) if is_origin else ():
                entries.setdefault(origin, []).append(base)
            for source in map(base_of, sources):
                if source not in targets:
                    found.append(source)
                targets.setdefault(source, []).append(base)
        origins: dict[Value, dict[Value, None]] = {base: {} for base in found}
        for origin, reached in entries.items():
            for base in reached:
                if origin not in origins[base]:
                    origins[base][origin] = None
                    reached += targets[base]
        self._origins.update((base, list(each)) for base, each in origins.items())

    def _sources_of(self, base: Value) -> tuple[list[Value], bool]:
        """Those that are known, and whether it may also come from elsewhere."""
        if isinstance(base.op, _REBASING):
            return [base.op.operands[0]], False
        return ([], True) if function_of_argument(base) else _known_sources(base, self._branches_in)


def holder_of(value: Value) -> Operation | None:
    """The op that has `value` as a result, or as an argument of one of its blocks."""
    return value.op or (value.block and value.block.parent)


def is_inside(value: Value, outer: Operation) -> bool:
    """Whether `value` is defined in a region of `outer`."""
    holder = value.block and value.block.parent
    return holder is not None and (holder is outer or outer in holder.ancestors())


def deferred_by(op: Operation, buffer: Value) -> Operation | None:
    """An op around `op`, but not around `buffer`, that may run its region later or in parallel."""
    for outer in op.ancestors():
        if outer.is_isolated:
            break
        if not outer.runs_in_place and not is_inside(buffer, outer):
            return outer
    return None
