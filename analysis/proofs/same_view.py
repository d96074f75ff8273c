"""A lemma for an edit that only gives the users of one memref another with the same descriptor.

No user can tell the two apart, so none is looked at, however far away it is and whatever it does.
"""

from __future__ import annotations

from collections.abc import Sequence

from ...ir import DYNAMIC, INDEX, MemRefType, Operation, Value
from ...ir.dialects import arith, memref, views
from ...ir.layout import Layout
from ..analyses import Analyses
from ..arithmetic import polynomials as poly
from ..arithmetic.polynomials import Term
from ..memory.chains import base_of, view_chain
from ..memory.descriptors import (
    NO_SOURCE,
    defined_descriptors,
    descriptors,
    is_linear_chain,
    same_descriptor,
)
from ..memory.scope import Scope, is_ranked
from ..outcomes import Proof, spelt, unknown, where
from .changes import is_inert
from .edit import Edit
from .emitted import Reading, needs_check
from .ghosts import Ghosts

_MAKERS = views.View | views.DynamicReshape | views.AssumeAlignment | memref.ByteView


def prove_same_view(edit: Edit, analyses: Analyses) -> Proof | None:
    """None for any other kind of edit. Raises an Obstacle."""
    if edit.altered or not edit.rewired or any(op.operands or needs_check(op) for op in edit.moved):
        return None
    (old, new), *others = {pair for op in edit.rewired for pair in edit.changed_operands(op)}
    maker = old.op
    if others or not isinstance(maker, _MAKERS) or old.index != 0 or old.type != new.type:
        return None
    reads_shape = isinstance(maker, views.DynamicReshape)
    gone = [edit.former(op) for op in edit.erased if not (op is maker and reads_shape)]
    fallible = [op for op in edit.added if not is_inert(op) or needs_check(op)]
    fallible = _in_place_of(edit, maker, fallible)
    if fallible is None or not all(map(is_inert, (*gone, *edit.moved))):
        return None
    ghost = Ghosts(edit, [maker]).ops[maker]
    proof = _SameView(analyses.scope(ghost), ghost)
    proof.admit(fallible, new)
    proof.require_same(new)
    lines = [f"{new} has the pointer, the offset, the sizes and the strides that {old} had"]
    lines += [f"{where(op)} is defined" for op in fallible]
    return Proof(tuple(lines), method="view")


def _in_place_of(edit: Edit, old: Operation, added: Sequence[Operation]) -> list[Operation] | None:
    """The new ops in order, if they run just where `old` did; None if one may not."""
    anchor = edit.former(old).next
    if anchor is None or not edit.is_in(anchor) or anchor in edit.moved:
        return None
    found: list[Operation] = []
    op = anchor.previous
    while op and len(found) < len(added) and (op in added or op is old or is_inert(op)):
        found += [op] if op in added else []
        op = op.previous
    return found[::-1] if len(found) == len(added) else None


class _SameView:
    """What follows from the old op being defined, and the obligations of the new ops."""

    def __init__(self, scope: Scope, old: Operation) -> None:
        self.scope = scope
        self.old = old
        self.checked: set[Operation] = set()
        self.loaded_sizes: dict[Value, Term] = {}
        # The old memref is `value`, or for a reshape has its pointer and the descriptor `layout`.
        self.value = old.results[0] if isinstance(old, views.View) else old.operands[0]
        if not is_linear_chain(self.value):
            raise unknown(f"{self.value} has a layout that is not strided")
        self.layouts = defined_descriptors(scope, self.value)
        self.layout = self.layouts.get(self.value)
        if isinstance(old, views.DynamicReshape):
            self.layout = self._reshaped(old)
        elif isinstance(old, memref.ByteView):
            self._require_no_shift(old)

    def _reshaped(self, op: views.DynamicReshape) -> Layout:
        if not is_ranked(op.result):
            raise unknown(f"{op.result} is unranked")
        sizes = [
            self.scope.symbol(f"{spelt(op.shape)}[{dim}]", 0, self.scope.largest)
            if size is DYNAMIC
            else size
            for dim, size in enumerate(views.ranked(op.result).shape)
        ]
        return Layout.row_major(sizes)

    def _require_no_shift(self, op: memref.ByteView) -> None:
        is_alike = op.source.type == op.result.type and not op.sizes
        if not is_alike or self.scope.term(op.shift) != 0:
            raise unknown(f"could not show that {op.result} is {op.source}")

    def _index(self, scope: Scope, op: Operation | None) -> views.Index:
        """Reads the operands of a new op, modulo the index width."""
        reading = Reading(scope, [op.block] if op else None, self.checked)
        return lambda entry: entry if isinstance(entry, int) else reading.term(entry)

    def admit(self, ops: Sequence[Operation], new: Value) -> None:
        """Shows that each of these new ops is defined where the old one stood."""
        chain = view_chain(new)
        for op in ops:
            if isinstance(op, memref.Load):
                self._read_size(op)
            elif isinstance(op, views.View) and op in chain:
                self._require_defined(op)
        for op in ops:
            if op not in self.checked:
                raise unknown(f"a new {op.name} may be undefined")

    def _read_size(self, load: memref.Load) -> None:
        """A reshape reads each of its dynamic sizes, so a load just beside it may do so too."""
        old = self.old
        if not isinstance(old, views.DynamicReshape) or load.memref is not old.shape:
            return
        assert self.layout
        dim, shape = arith.constant_of(load.indices[0]), views.ranked(old.result).shape
        if load.attributes or dim is None or not 0 <= dim < len(shape) or shape[dim] is not DYNAMIC:
            return
        casts = [user for user in load.result.users if type(user) is arith.IndexCast]
        values = [load.result] if load.result.type == INDEX else [op.results[0] for op in casts]
        self.scope.terms.update((value, self.layout.sizes[dim]) for value in values)
        self.checked.add(load)

    def _require_defined(self, op: views.View) -> None:
        is_older = op.source in self.layouts or op.source is base_of(self.value)
        is_older = is_older or any(op.source is view.source for view in view_chain(self.value))
        type_, claim = op.result.type, f"that {where(op)} is defined"
        if not is_older or not is_linear_chain(op.result):
            return
        if not isinstance(type_, MemRefType):  # a cast that only forgets
            self.checked.add(op)
            return
        source = self.layouts.get(op.source) if op.is_relative else NO_SOURCE
        if source is None or type_.layout is None:
            return
        scope = self.scope.fork()
        reading, read = Reading(scope, None, set()), self._index(scope, op)

        def index(entry: int | Value) -> Term:
            return self._unfolded(scope, read(entry))

        given = op.describe(source, index)
        if len(given.sizes) != type_.rank:
            return
        for size, stated in zip(given.sizes, type_.shape):
            is_old_size = self.layout is not None and size in self.layout.sizes
            if not is_old_size:
                reading.require_exact(size, 0, "the size")
            reading.require_equal(size, size if stated is DYNAMIC else stated, claim)
        for margin in op.margins(source, index) if op.binds_if_empty else ():
            reading.require(margin, claim)
        if 0 not in given.sizes:
            self._assume_elements(scope, given)
            stated = type_.layout
            reading.require_equal(given.offset, _or(stated.offset, given.offset), claim)
            for size, stride, wanted in zip(given.sizes, given.strides, stated.strides):
                if size != 1:
                    reading.require_equal(stride, _or(wanted, stride), claim)
            for margin in op.margins(source, index):
                reading.require(margin, claim)
        self.checked.add(op)

    def _unfolded(self, scope: Scope, term: Term) -> Term:
        """The term modulo the index width, in the values of which the old views say something."""
        operands = (value for op in view_chain(self.value) for value in op.operands[1:])
        known = set().union(*(poly.symbols_of(scope.term(value)) for value in operands))
        for symbol, exact in sorted(scope.congruent.items(), reverse=True):
            if symbol not in known and symbol in poly.symbols_of(term):
                term = poly.plain(poly.substitute(term, poly.variable(symbol), exact))
        return term

    def _assume_elements(self, scope: Scope, new: Layout) -> None:
        """The other rules bind only a view with elements. The old one then has them too."""
        for size in new.sizes:
            scope.assume(size - 1)
        layout = self.layouts.get(self.value)
        if layout is None or not all(scope.holds(size - 1) for size in layout.sizes):
            return
        # Its first and its last element are in bounds in each view below it.
        corners = [[0 for _ in layout.sizes], [size - 1 for size in layout.sizes]]
        for op in view_chain(self.value):
            source = self.layouts.get(op.source)
            if not op.is_relative or source is None:
                return
            for margin in (*(size - 1 for size in source.sizes), *op.margins(source, scope.term)):
                scope.assume(margin)
            if isinstance(op, views.CollapseShape):
                corners = []  # they would need a division
            corners = [op.source_indices(at, source, scope.term, scope.quotient) for at in corners]
            for corner in corners:
                for position, size in zip(corner, source.sizes):
                    scope.assume_below(position, size)

    def require_same(self, new: Value) -> None:
        """Raises an Obstacle unless `new` has the old memref's pointer and descriptor."""
        is_reshape = isinstance(self.old, views.DynamicReshape)
        sources = [self.value, *(op.source for op in view_chain(self.value))]
        if new is self.value and not is_reshape:
            return
        if base_of(new) is sources[-1] and is_linear_chain(new):
            if new in sources:
                layout = self.layouts.get(new)
            else:
                layout = descriptors(self.scope, new, self._index(self.scope, None)).get(new)
            if layout and self.layout and same_descriptor(self.scope, self.layout, layout):
                return
        raise unknown(f"could not show that {new} is the memref that {self.old.results[0]} was")


def _or(stated: Term, given: Term) -> Term:
    return given if stated is DYNAMIC else stated
