"""Whether a new value is an old one, and whether a new pure op is defined where it stands."""

from __future__ import annotations

import copy
from collections import ChainMap
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Self

from ...ir import DYNAMIC, INDEX, IntegerType, MemRefType, Operation, Value
from ...ir.dialects import arith, memref, vector, views
from ...ir.layout import Layout
from ...ir.types import BufferType
from ..arithmetic.polynomials import Term, plain
from ..memory.boxes import point
from ..memory.chains import view_chain
from ..memory.scope import Scope
from ..memory.sites import Reader, is_strided
from ..memory.slices import fits_its_allocation
from ..outcomes import Obstacle, unknown, where
from .bases import Bases
from .contents import Contents, Cursor, Layer, Written
from .emitted import Reading, needs_check
from .folding import Folding, are_one_number
from .sameness import kept_text, stated_attributes

_DEEPEST_COMPARISON = 100
_MOST_CANDIDATES = 8


def same_kind(old: Operation, new: Operation) -> bool:
    """Whether two ops would do the same, given the same operands and regions."""
    if old.name != new.name or stated_attributes(old) != stated_attributes(new):
        return False
    return (old.is_known and new.is_known) or kept_text(old) == kept_text(new)


def same_types(old: Sequence[Value], new: Sequence[Value]) -> bool:
    """Whether two lists of values have the same types."""
    return [value.type for value in old] == [value.type for value in new]


@contextmanager
def facts_may_be_missing() -> Iterator[None]:
    """A witness found here refutes nothing, as the old code may be undefined for it too."""
    try:
        yield
    except Obstacle as obstacle:
        if obstacle.code != "proof-refuted":
            raise
        claim = obstacle.message.removeprefix("it is false that ")
        raise unknown(f"could not show that {claim}") from None


class Values:
    """What is known of the values at one point. An old value stands in for an equal new one."""

    def __init__(self, scope: Scope, bases: Bases) -> None:
        self.scope = scope
        self.bases = bases
        self.loads: dict[Value, tuple[Cursor, Term]] = {}  # where each loaded scalar came from
        # Inside a pair of statements, this pairs two of their loads when their values are compared.
        self.pair_loads: Callable[[Value, Value], bool] | None = None
        # Code that an edit left alone is not copied, so the old and the new code share its values.
        self.is_on_both_sides: Callable[[Value], bool] = lambda value: False
        self.checked: set[Operation] = set()
        self.awaiting: list[Operation] = []  # new ops that are yet to be shown defined
        self._executed: ChainMap[Hashable, Operation] = ChainMap()  # old ops that certainly run
        self._fallible: list[Operation] = []  # those of them that can be undefined
        self._depth = 0
        self._too_deep: tuple[Value, Value] | None = None  # where a comparison was cut short

    def within(self, scope: Scope) -> Self:
        """The values of a block inside this one."""
        inner = copy.copy(self)
        inner.scope, inner.loads, inner.awaiting = scope, dict(self.loads), []
        inner._executed, inner._fallible = self._executed.new_child(), list(self._fallible)
        return inner

    @property
    def contents(self) -> Contents:
        """Compares memory under what is known here."""
        return Contents(self.scope, self.bases, self.same)

    def identify(self, old: Sequence[Value], new: Sequence[Value]) -> None:
        """Records that the new values are the old ones."""
        for first, second in zip(old, new):
            self.scope.add_stand_in(second, first)

    # Comparing

    def all_same(self, old: Sequence[Value], new: Sequence[Value]) -> bool:
        """Whether each new value was shown to be the old one in its place."""
        return len(old) == len(new) and all(map(self.same, old, new))

    def same(self, old: Value, new: Value) -> bool:
        """Whether `new` was shown to be `old`, wherever `old` is not poison."""
        if self._depth:
            return self._same(old, new)
        # A long chain of ops is compared in stretches, from its start on.
        waiting, tried = [(old, new)], {(old, new)}
        while waiting:
            self._too_deep = None
            if self._same(*waiting[-1]):
                waiting.pop()
            elif self._too_deep is None or self._too_deep in tried:
                return False
            else:
                tried.add(self._too_deep)
                waiting.append(self._too_deep)
        return True

    def _same(self, old: Value, new: Value) -> bool:
        first, second = self.scope.resolve(old), self.scope.resolve(new)
        if first is second:
            return first not in self.bases.relocated
        if self._depth == _DEEPEST_COMPARISON:
            self._too_deep = self._too_deep or (old, new)
            return False
        self._depth += 1
        try:
            is_same = self._compare(first, second)
            # One new value may stand for several old ones, which load alike.
            if not is_same and self.pair_loads and second is not new:
                is_same = self._compare(first, new)
        finally:
            self._depth -= 1
        # Noted so that it is compared once. That would be false of a value that the old code has
        # too, as `new` may be more defined than `old`.
        is_new_scalar = not isinstance(new.type, BufferType) and not self.is_on_both_sides(new)
        if is_same and second is new and is_new_scalar:
            self.identify([first], [new])
        return is_same

    def _compare(self, old: Value, new: Value) -> bool:
        if is_strided(old) and is_strided(new) and self._same_descriptor(old, new):
            return True
        if old.type != new.type:
            return False
        if self.pair_loads and self.pair_loads(old, new):
            return True
        op, twin = old.op, new.op
        is_computed = op and op.is_pure and not op.regions and not op.accesses()
        is_computed = is_computed and op and op.loop_position is None
        if op and twin and is_computed and old.index == new.index and self._same_op(op, twin):
            return True
        if isinstance(op, arith.Select) and self.same(op.if_true, new):
            return self.same(op.if_false, new)
        if isinstance(op, vector.Extract) and self._was_inserted(op, new):
            return True
        if self._same_once_folded(old, new):
            return True
        if old in self.loads or new in self.loads:
            (first, at), (second, new_at) = self._source_of(old), self._source_of(new)
            return self.contents.refines(first, second, point(at, new_at))
        return self._same_integer(old, new)

    def _same_once_folded(self, old: Value, new: Value) -> bool:
        folding, op, twin = Folding(self.scope, self.bases), old.op, new.op
        if (number := folding.constant(old)) is not None:
            return are_one_number(number, folding.constant(new))
        if op and op.is_pure and (earlier := folding.forwarded(op)):
            return self.same(earlier, new)
        first = folding.linear(old, may_be_poison=True)
        second = folding.linear(new, may_be_poison=False)
        is_simpler = first.leaf is not old or second.leaf is not new
        if is_simpler and first[1:] == second[1:] and self.same(first.leaf, second.leaf):
            return True
        if not (isinstance(op, arith.Elementwise) and twin and twin.name == op.name):
            return False
        (operands, predicate), (others, new_predicate) = map(folding.operands_of, (op, twin))
        is_swapped = (operands is op.operands) != (others is twin.operands)
        attributes = [{**stated_attributes(each), "predicate": None} for each in (op, twin)]
        is_alike = predicate == new_predicate and attributes[0] == attributes[1]
        return (
            is_swapped
            and is_alike
            and same_types(operands, others)
            and self.all_same(operands, others)
        )

    def _was_inserted(self, extract: vector.Extract, new: Value) -> bool:
        """Whether the last insert that may reach the extracted lanes puts `new` exactly there."""
        wanted = [self.scope.term(entry) for entry in extract.position]
        insert = extract.vector.op
        while isinstance(insert, vector.Insert):
            written = [self.scope.term(entry) for entry in insert.position]
            if written == wanted:
                return self.same(insert.value, new)
            gaps = [plain(first - second) for first, second in zip(written, wanted)]
            if not any(isinstance(gap, int) and gap != 0 for gap in gaps):
                return False
            insert = insert.vector.op
        return False

    def _same_op(self, old: Operation, new: Operation) -> bool:
        is_alike = same_kind(old, new) and old.segments == new.segments
        is_alike = is_alike and same_types(
            [*old.operands, *old.results], [*new.operands, *new.results]
        )
        return is_alike and self.all_same(old.operands, new.operands)

    def _same_descriptor(self, old: Value, new: Value) -> bool:
        base = self.bases.name(self.scope, old)
        if base is not self.bases.name(self.scope, new) or base in self.bases.relocated:
            return False
        first, second = self.scope.layout(old), self.scope.layout(new)
        is_alike = len(first.numbers) == len(second.numbers)
        return is_alike and all(map(self.scope.equal, first.numbers, second.numbers))

    def same_sizes(self, first: Layout, second: Layout) -> bool:
        """Whether two layouts were shown to have one shape."""
        is_alike = len(first.sizes) == len(second.sizes)
        return is_alike and all(map(self.scope.equal, first.sizes, second.sizes))

    def _source_of(self, value: Value) -> tuple[Cursor, Term]:
        if value in self.loads:
            return self.loads[value]
        layer = Written(Layer(), base=value, region=point(0)[0], value=value)
        return Cursor(layer, value, is_final=True), 0

    def _same_integer(self, old: Value, new: Value) -> bool:
        try:
            self.require_same_integer(old, new)
        except Obstacle:
            return False
        return True

    def require_same_integer(self, old: Value, new: Value) -> None:
        """Raises an Obstacle, with a witness if there is one, unless the two are equal integers."""
        if old.type != INDEX and not (isinstance(old.type, IntegerType) and old.type.width <= 64):
            raise unknown(f"could not show that {new} is {old}")
        scope = self.scope.fork()
        reading = Reading(scope, None, set())
        before = scope.term(old)
        after = reading.term(new)
        if not scope.are_congruent(before, after):
            reading.require_equal(before, after, f"{scope.show(before)} == {scope.show(after)}")

    def reader(self, scope: Scope) -> Reader:
        """Reads the new code's index arithmetic, and refuses any that may wrap or be poison."""
        reading = Reading(scope, None, set())

        def read(value: Value) -> Term:
            term = reading.term(value)
            reading.require_exact(term, -scope.largest - 1, "the value")
            return term

        return read

    # New ops

    def _key(self, op: Operation) -> Hashable:
        operands = tuple(map(self.scope.resolve, op.operands))
        types = tuple(value.type for value in (*op.operands, *op.results))
        if op.loop_position is not None:
            return op  # its value depends on where it stands
        return op.name, operands, op.segments, frozenset(stated_attributes(op).items()), types

    def note_executed(self, op: Operation) -> None:
        """Notes a pure op of the old code that certainly runs, and so is defined."""
        first = self._executed.setdefault(self._key(op), op)
        self.identify(first.results, op.results)
        if needs_check(op):
            self._fallible.append(op)
        if isinstance(op, arith.Select) and not self.is_on_both_sides(op.result):
            choices = {self.scope.resolve(op.if_true), self.scope.resolve(op.if_false)}
            if len(choices) == 1:
                self.identify([op.if_true], op.results)

    def admit(self, op: Operation, twin: Operation | None = None) -> None:
        """Shows that a new pure op is defined, or leaves it `awaiting`. Raises an Obstacle."""
        same = self._executed.get(self._key(op))
        if same is None and needs_check(op):
            alike = [old for old in self._fallible if old is twin] or [
                old for old in self._fallible if same_kind(old, op)
            ]
            candidates = alike[-_MOST_CANDIDATES:]
            same = next((old for old in candidates if self._same_op(old, op)), None)
        if same:
            self.identify(same.results, op.results)
        elif isinstance(op, views.View):
            with facts_may_be_missing():
                self._require_defined_view(op)
                self._note_exact_offset(op)
        elif isinstance(op, memref.ByteView) and not fits_its_allocation(op.result):
            raise unknown(f"could not show that {where(op)} is defined")
        elif needs_check(op):
            self.awaiting.append(op)

    def settle_awaiting(self) -> None:
        """Shows each awaiting op defined: it was read with an access, or the facts here do it."""
        for op in self.awaiting:
            if op not in self.checked:
                with suppress(Obstacle):
                    Reading(self.scope.fork(), [op.block], self.checked).term(op.results[0])
            if op not in self.checked:
                raise unknown(f"a new {op.name} may be undefined")
        self.awaiting = []

    def _require_defined_view(self, op: views.View) -> None:
        type_, scope = op.result.type, self.scope.fork()
        is_forgetting = isinstance(op, views.ExtractMetadata) or not isinstance(type_, MemRefType)
        if is_forgetting:
            return
        assert isinstance(type_, MemRefType)
        if not type_.layout or (op.is_relative and not is_strided(op.source)):
            raise unknown(f"could not show that {where(op)} is defined")
        reading = Reading(scope, None, set())

        def index(entry: int | Value) -> Term:
            return entry if isinstance(entry, int) else reading.term(entry)

        older = [old for old in self._fallible if isinstance(old, views.View)]
        older = [*older, *(view for old in older for view in view_chain(old.source))]
        older = [view for view in dict.fromkeys(older) if is_strided(view.result)]
        is_dynamic = not type_.layout.is_static or len(op.operands) > 1 or op.can_fail
        for view in older[-4 * _MOST_CANDIDATES :] if is_dynamic else ():
            scope.layout(view.result)
        source = scope.layout(op.source) if op.is_relative else Layout(0, (), ())
        layout = op.describe(source, index)
        claim = f"that {where(op)} is defined"
        for size, stated in zip(layout.sizes, type_.shape):
            reading.require_exact(size, 0, "the size")
            reading.require_equal(size, size if stated is DYNAMIC else stated, claim)
        if op.binds_if_empty:
            _assume_defined_if_empty(scope, older[-4 * _MOST_CANDIDATES :] if is_dynamic else [])
            for margin in op.margins(source, index):
                reading.require(margin, claim)
        if 0 in layout.sizes:
            return
        # The other rules bind only a view that has elements.
        for size in layout.sizes:
            scope.assume(size - 1)
        _assume_defined(scope, older[-4 * _MOST_CANDIDATES :] if is_dynamic else [])
        for operand in op.operands[1:]:
            reading.require_exact(index(operand), -scope.largest - 1, "the value")
        places = zip((0, *layout.sizes), (layout.offset, *layout.strides), _places(type_.layout))
        for size, number, stated in places:
            if size != 1 and stated is not DYNAMIC:
                reading.require_equal(number, stated, claim)
        for margin in op.margins(source, index):
            reading.require(margin, claim)

    def _note_exact_offset(self, op: views.View) -> None:
        """The offset of a defined view does not wrap, though the scope alone cannot tell."""
        if isinstance(op, views.Subview) and is_strided(op.result) and len(op.operands) > 1:
            reading = Reading(self.scope, None, set())
            exact = op.describe(
                self.scope.layout(op.source),
                lambda entry: entry if isinstance(entry, int) else reading.term(entry),
            )
            layout = self.scope.layout(op.result)
            if not isinstance(layout.offset, int):
                self.scope.layouts[op.result] = layout._replace(offset=plain(exact.offset))


def _places(layout: Layout) -> tuple[Term, ...]:
    return (layout.offset, *layout.strides)


def _assume_defined(scope: Scope, executed: Sequence[views.View]) -> None:
    """Takes as given the rules of each old view that has elements, as its source then has too."""
    waiting = [view for view in executed if view.is_relative and is_strided(view.source)]
    while ready := [view for view in waiting if _has_elements(scope, view.result)]:
        for view in ready:
            waiting.remove(view)
            source = scope.layout(view.source)
            for margin in (*view.margins(source, scope.term), *(size - 1 for size in source.sizes)):
                scope.assume(margin)


def _assume_defined_if_empty(scope: Scope, executed: Sequence[views.View]) -> None:
    """Takes as given the rules that bind an old view whatever its sizes are."""
    for view in executed:
        if view.binds_if_empty and is_strided(view.source):
            for margin in view.margins(scope.layout(view.source), scope.term):
                scope.assume(margin)


def _has_elements(scope: Scope, buffer: Value) -> bool:
    return all(scope.holds(size - 1) for size in scope.layout(buffer).sizes)
