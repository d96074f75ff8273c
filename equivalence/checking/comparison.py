"""Whether one run refines another.

Wherever the first is defined, the second must be defined and equal, bit for bit.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from ...ir.dialects.func import Function
from ...ir.dialects.memref import Dealloc, Global, stated_alignment
from ...ir.floats import has_free_bits
from ...ir.layout import Layout
from ...ir.semantics import MemRef, RuntimeValue, wrap
from ...ir.source import Location
from ...ir.types import I32, Type
from ..running.execution import Execution
from ..running.inputs import globals_of
from ..running.interfaces import fixes_descriptor, same_memory
from ..running.interpreter import Interpreter
from ..running.memory import Allocation, addresses
from ..running.stops import Inconclusive, Undecided, UndefinedBehavior
from ..running.values import Task, refines, show

# Loops take many more steps than the one copy that they replace.
_STEP_RATIO = 40
_SPARE_STEPS = 100_000
_MAX_NAMED_ELEMENTS = 1 << 16


@dataclass(frozen=True)
class Difference:
    """A way in which AFTER fails to refine BEFORE."""

    message: str
    location: Location
    before: str | None = None  # the two values, where it is a value that differs
    after: str | None = None


def interface_difference(
    before: Function, after: Function, hidden: Collection[str] = ()
) -> Difference | None:
    """What differs before any op runs: the first contents of a global that both sides declare.

    Raises Undecided if the signature or such a global has a new type that is not the same memory.
    """
    machine = Interpreter(before)

    def is_comparable(old: Type, new: Type) -> bool:
        try:
            return machine.located(lambda: same_memory(old, new))
        except UndefinedBehavior:  # a layout map that divides by zero
            return False

    for old, new in (
        (before.type.inputs, after.type.inputs),
        (before.type.results, after.type.results),
    ):
        if len(old) != len(new) or not all(map(is_comparable, old, new)):
            raise Undecided(f"the type was {before.type}, and is now {after.type}", after.location)
    newer = globals_of(after)
    for name, old_global in globals_of(before).items():
        new_global = newer.get(name)
        is_public = old_global.visibility in (None, "public")
        if is_public and (loss := _loss(old_global, new_global)):
            return Difference(f"{name} is public, and {loss}", (new_global or old_global).location)
        sides = filter(None, (old_global, new_global))
        if len({"initial_value" in op.attributes for op in sides}) > 1:
            raise Undecided(f"only one file defines {name}", after.location)
        if not new_global or (old_global.is_constant and new_global.is_constant and not is_public):
            continue
        if name in hidden:
            continue
        if not is_comparable(old_global.type, new_global.type):
            message = f"{name} was a {old_global.type}, and is now a {new_global.type}"
            raise Undecided(message, new_global.location)
        literals = [
            getattr(op.attributes.get("initial_value"), "value", None)
            for op in (old_global, new_global)
        ]
        same_order = old_global.type.is_identity and new_global.type.is_identity
        is_alike = literals[0] == literals[1] and (same_order or old_global.type == new_global.type)
        if is_alike and "dense_resource" not in str(literals[0]):
            continue
        old_cells = _starting_cells(before, old_global)
        if not all(map(refines, old_cells, _starting_cells(after, new_global))):
            return Difference(f"{name} starts with other contents", new_global.location)
    return None


def _loss(old: Global, new: Global | None) -> str | None:
    """What other code could count on in a global, and no longer can."""
    if not new:
        return None  # a program that needs it does not link, so none gives a wrong result
    if stated_alignment(new) < stated_alignment(old):
        return f"has lost its alignment of {stated_alignment(old)}"
    return "has become a constant" if new.is_constant and not old.is_constant else None


def _starting_cells(function: Function, declaration: Global) -> list[RuntimeValue]:
    machine = Interpreter(function)

    def read() -> list[RuntimeValue]:
        allocation = machine.declared_global(declaration)
        machine.spend(allocation.length)
        return [allocation[cell] for cell in range(allocation.length)]

    return machine.located(read)


def rerun(old: Execution, after: Function) -> Execution:
    """Sets AFTER up with a finished run's inputs, and only the memory that it showed to exist."""
    lengths = {name: allocation.length for name, allocation in old.shared.items()}
    steps = old.steps * _STEP_RATIO + _SPARE_STEPS
    new = Execution(after, old.inputs, steps, terms=old.machine.terms, lengths=lengths)
    new.machine.externals = old.machine.externals
    new.machine.calls_of_before = old.machine.external_calls
    return new


def difference(old: Execution, new: Execution, ignored: Collection[str] = ()) -> Difference | None:
    """Runs `new`, and gives the first way in which it fails to refine `old`.

    `old` must have finished. The `ignored` globals are not compared. Raises Undecided.
    """
    found = _first_difference(old, new, ignored)
    if found and old.machine.had_choice:
        message = f"BEFORE has several right outcomes, and the one tried differs: {found.message}"
        raise Inconclusive(message, found.location)
    return found


def _first_difference(
    old: Execution, new: Execution, ignored: Collection[str]
) -> Difference | None:
    try:
        new.finish()
    except UndefinedBehavior as error:
        message = f"AFTER is undefined where BEFORE is not: {error.message}"
        return Difference(message, error.location)
    return new.machine.located(lambda: next(_Comparison(old, new, ignored).differences(), None))


class _Comparison:
    def __init__(self, old: Execution, new: Execution, ignored: Collection[str]) -> None:
        self.old, self.new, self.ignored = old, new, ignored
        self.location = new.function.location
        # The buffers that the call made and handed out.
        self.counterparts: dict[Allocation, Allocation] = {}

    def difference(self, message: str) -> Difference:
        return Difference(message, self.location)

    def differences(self) -> Iterator[Difference]:
        yield from self.at_external_calls()
        before, after = self.old.machine.exit_status, self.new.machine.exit_status
        if before is None and after is None:
            yield from self.after_return()
        elif before is None or after is None:
            side = "AFTER" if before is None else "BEFORE"
            yield self.difference(f"only {side} calls @exit")
        else:
            yield from self.values("the exit status", before, after, I32)

    def at_external_calls(self) -> Iterator[Difference]:
        calls = self.old.machine.external_calls, self.new.machine.external_calls
        for old, new in itertools.zip_longest(*calls):
            if not (old and new and (old.symbol, len(old.seen)) == (new.symbol, len(new.seen))):
                call = new or old
                yield Difference(f"@{call.symbol} is not called alike on both sides", call.location)
                return
            for (place, a, type_), (_, b, _) in zip(old.seen, new.seen):
                for found in self.values(f"@{new.symbol} sees other memory: {place}", a, b, type_):
                    yield replace(found, location=new.location)

    def after_return(self) -> Iterator[Difference]:
        results = zip(self.old.results, self.new.results, self.old.function.type.results)
        for k, (a, b, type_) in enumerate(results):
            is_reshaped = type_ != self.new.function.type.results[k] and fixes_descriptor(type_)
            if is_reshaped and isinstance(a, MemRef) and isinstance(b, MemRef):
                b = replace(b, layout=a.layout, index_map=a.index_map)
            yield from self.values(f"result {k}", a, b, type_)
        declared = globals_of(self.old.function)
        for name, old in self.old.shared.items():
            if name in self.ignored:
                continue
            if old.kind != "constant" and (new := self.new.shared.get(name)):
                yield from self.contents(old, new)
                yield from self.liberties(old, new)
            elif old.kind == "global" and old.cells:
                is_public = declared[name].visibility in (None, "public")
                if is_public or self._is_shared_with_argument(name):
                    yield self.difference(f"BEFORE writes {name}, which AFTER does not have")
        yield from self.leaks()

    def leaks(self) -> Iterator[Difference]:
        """A program that frees its buffers may not be left with more of them."""
        old, new = (
            [each for each in run.machine.heap if each.is_live] for run in (self.old, self.new)
        )
        has_freed = len(old) < len(self.old.machine.heap)
        if len(new) > len(old) and (has_freed or self.old.function.walk(Dealloc)):
            kept = {each.name for each in old}
            leaked = next((each for each in new if each.name not in kept), new[-1])
            yield self.difference(f"AFTER leaks {leaked.name}, and BEFORE frees its buffers")

    def _is_shared_with_argument(self, name: str) -> bool:
        return any(getattr(given, "host", None) == name for given in self.old.inputs.arguments)

    def liberties(self, old: Allocation, new: Allocation) -> Iterator[Difference]:
        """A caller may pass a freed buffer that BEFORE ignores, or a constant that it reads."""
        if old.kind == "argument" and new.was_used and not old.was_used:
            yield self.difference(
                f"AFTER uses {self.label(old)}, which BEFORE does not: it may be freed"
            )
        if old.kind == "argument" and new.is_live and not old.is_live:
            yield self.difference(f"AFTER leaks {self.label(old)}, which BEFORE frees")
        if old.kind == "argument" and new.cells and not old.cells and old.is_live:
            yield self.difference(
                f"AFTER writes {self.label(old)}, which BEFORE does not: it may be constant"
            )

    def values(
        self, place: str, a: RuntimeValue, b: RuntimeValue, type_: Type
    ) -> Iterator[Difference]:
        if isinstance(a, MemRef) and isinstance(b, MemRef) and self.same_view(a, b):
            yield from self.handed_out(place, a, b)
        elif isinstance(a, Task) and isinstance(b, Task):
            return  # a token holds nothing; what its task wrote is compared in memory
        elif not refines(a, b):
            before, after = show(a, type_), show(b, type_)
            if has_free_bits(b):
                after += " with unspecified bits"
            message = f"{place} is {before} in BEFORE, and {after} in AFTER"
            yield Difference(message, self.location, before, after)

    def same_view(self, a: MemRef, b: MemRef) -> bool:
        old, new = a.allocation, b.allocation
        if not old.is_live:
            return True
        if old.kind != new.kind or (old.kind in ("argument", "global") and old.name != new.name):
            return False
        if (a.byte_shift, a.index_map, a.element) != (b.byte_shift, b.index_map, b.element):
            return False
        return _essence(a.layout, self.old.machine.data_layout.index_bits) == _essence(
            b.layout, self.old.machine.data_layout.index_bits
        )

    def handed_out(self, place: str, a: MemRef, b: MemRef) -> Iterator[Difference]:
        """The caller can cast a buffer that it is given, so the whole allocation counts."""
        old, new = a.allocation, b.allocation
        if (
            old.kind in ("argument", "global")
            or not old.is_live
            or self.counterparts.get(old) is new
        ):
            return
        if old.kind == "heap" and (old in self.counterparts or new in self.counterparts.values()):
            yield self.difference(f"{place} shares its buffer with another value on one side only")
        elif new.length < old.length or new.element != old.element:
            yield self.difference(f"{place} has a smaller or different allocation in AFTER")
        elif new.alignment < old.alignment:
            yield self.difference(f"{place} has lost its alignment of {old.alignment} in AFTER")
        else:
            self.counterparts[old] = new
            yield from self.contents(old, new, (place, a))

    def contents(
        self, old: Allocation, new: Allocation, seen_as: tuple[str, MemRef] | None = None
    ) -> Iterator[Difference]:
        if old.is_live and not new.is_live:
            yield self.difference(
                f"{seen_as[0] if seen_as else self.label(old)} is freed in AFTER only"
            )
        elif old.is_live:
            # Two constants may differ where nothing was written.
            is_constant = old.kind == "constant"
            self.new.machine.spend(old.length if is_constant else 0)
            written = sorted(old.cells.keys() | new.cells.keys())
            for cell in range(old.length) if is_constant else written:
                if not refines(a := old[cell], b := new[cell]):
                    yield from self.values(self.element_name(old, cell, seen_as), a, b, old.element)

    def label(self, allocation: Allocation) -> str:
        if allocation.kind != "argument":
            return allocation.name
        return str(self.old.function.entry.arguments[int(allocation.name.removeprefix("arg"))])

    def element_name(
        self, allocation: Allocation, cell: int, seen_as: tuple[str, MemRef] | None
    ) -> str:
        function = self.old.function
        arguments = zip(map(str, function.entry.arguments), self.old.arguments)
        views: list[tuple[str, RuntimeValue]] = [seen_as] if seen_as else list(arguments)
        if allocation.kind == "global":
            whole = self.old.machine.global_memref(function, allocation.name[1:])
            views.append((allocation.name, whole))
        for name, view in views:
            if not isinstance(view, MemRef) or view.allocation is not allocation:
                continue
            if view.element == allocation.element:
                address = cell - self.old.machine.memory.placement(view)[0]
                if (indices := _indices_of(address, view)) is not None:
                    return f"{name}{list(indices)}"
        return f"element {cell} under {seen_as[0] if seen_as else self.label(allocation)}"


def _indices_of(address: int, view: MemRef) -> Sequence[int] | None:
    sizes = view.layout.sizes
    if not 0 < math.prod(sizes) <= _MAX_NAMED_ELEMENTS:
        return None
    pairs = zip(addresses(view.layout, view.index_map), itertools.product(*map(range, sizes)))
    return next((indices for found, indices in pairs if found == address), None)


def _essence(layout: Layout, bits: int) -> tuple[object, ...]:
    """A descriptor as a machine holds it, without the numbers that reach no element."""
    if 0 in layout.sizes:
        return layout.sizes
    strides = [stride for size, stride in zip(layout.sizes, layout.strides) if size != 1]
    return wrap(layout.offset, bits), layout.sizes or (1,), [wrap(step, bits) for step in strides]
