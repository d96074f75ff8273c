"""Turns the memrefs that an op can see into layouts of polynomials, with the facts there."""

from __future__ import annotations

import math

from ...ir import DYNAMIC, MemRefType, Operation, Value
from ...ir.dialects import memref, views
from ...ir.dialects.builtin import data_layout_of
from ...ir.layout import Layout
from ..accesses.callers import Callers
from ..accesses.chains import view_chain
from ..outcomes import Obstacle, spelt, unknown
from . import polynomials as poly
from .integers import IntegerScope
from .polynomials import Polynomial

_LONGEST_CHAIN = 1000


def is_ranked(value: Value) -> bool:
    """Whether `value` is a memref of known rank."""
    return isinstance(value.type, MemRefType)


class Scope(IntegerScope):
    """What is known where an op runs: integers as terms, and memrefs as layouts of terms."""

    def __init__(
        self, user: Operation, callers: Callers | None = None, *, expands_division: bool = False
    ) -> None:
        super().__init__(data_layout_of(user).index_bits, expands_division=expands_division)
        self.callers = callers or Callers()
        self.layouts: dict[Value, Layout] = {}
        # For each symbol that is part of a base's descriptor, its position in `Layout.numbers`.
        self.descriptor_parts: dict[int, tuple[Value, int]] = {}
        self.assumptions: set[str] = set()
        self._fixed_parts: dict[tuple[Value, int], int] = {}

    def _anew(self, user: Operation) -> Scope:
        return Scope(user, self.callers, expands_division=self.expands_division)

    def at(self, op: memref.Access | memref.Copy) -> Scope:
        """A new scope for an op that touches memory.

        In it, a size or an index that can have only one value is a constant.
        """
        scope = self._anew(op)
        scope._read_operands(op)
        fixed = {symbol: low for symbol, (low, high) in enumerate(scope.bounds) if low == high}
        if not fixed:
            return scope
        settled = self._anew(op)
        settled._fixed_parts = {
            part: fixed[symbol]
            for symbol, part in scope.descriptor_parts.items()
            if symbol in fixed
        }
        constants = {poly.variable(symbol): value for symbol, value in fixed.items()}
        settled.terms = {
            value: constants[term] for value, term in scope.terms.items() if term in constants
        }
        settled._read_operands(op)
        return settled

    def _read_operands(self, op: memref.Access | memref.Copy) -> None:
        if isinstance(op, memref.Copy):
            source, target = map(self.layout, op.operands)
            for sizes in zip(source.sizes, target.sizes):
                self.assume_equal(*sizes)  # a copy between different shapes is undefined
            return
        sizes = self.layout(op.memref).sizes
        if 1 in sizes:
            indices = self.apply_map(op.index_map, op.indices) if op.index_map else op.indices
            for index, size in zip(indices or (), sizes):
                if size == 1:
                    self.assume_below(self.term(index) if isinstance(index, Value) else index, 1)

    def _is_worth_reusing(self, value: Value, term: Polynomial) -> bool:
        """A query of a descriptor is not, if a new use of it could keep a view alive."""
        op = value.op
        if not isinstance(op, memref.Dim | views.ExtractMetadata):
            return True
        if isinstance(op, views.ExtractMetadata):
            is_size = 2 <= value.index < 2 + views.ranked(op.source).rank
            if is_size:
                return False
        if isinstance(op.source.op, views.View):
            return False
        return poly.symbols_of(term) <= self.descriptor_parts.keys()

    def _read(self, value: Value) -> Polynomial | None:
        if isinstance(value.op, memref.Dim | views.ExtractMetadata):
            return self._descriptor_part(value.op, value)
        return super()._read(value)

    def _descriptor_part(
        self, op: memref.Dim | views.ExtractMetadata, value: Value
    ) -> Polynomial | None:
        type_ = op.source.type
        if not isinstance(type_, MemRefType):
            return None
        if isinstance(op, memref.Dim):
            dim = self.term(op.dimension)
            if not isinstance(dim, int) or not 0 <= dim < type_.rank:
                return None
            return self.layout(op.source).numbers[1 + dim]
        position = value.index - 1  # the first result is the pointer
        is_stride = position > type_.rank
        if is_stride and type_.layout:
            stated = type_.layout.numbers[position]
            if stated is not DYNAMIC:
                return stated
            if type_.shape[position - type_.rank - 1] == 1 and view_chain(op.source):
                return (
                    None  # MLIR versions choose the stride of a view's unit dimension differently
                )
        return self.layout(op.source).numbers[position]

    def layout(self, value: Value) -> Layout:
        """The descriptor of a memref, relative to its base's pointer."""
        if value in self.layouts:
            return self.layouts[value]
        chain = view_chain(value)
        if len(chain) > _LONGEST_CHAIN:
            raise Obstacle(
                "proof-budget", f"the chain of views is longer than {_LONGEST_CHAIN}", chain[-1]
            )
        current = chain[-1].source if chain else value
        layout = self.layouts.get(current)
        if layout is None and isinstance(current.type, MemRefType):
            layout = self.layouts[current] = self._own_layout(current, current.type)
        for op in reversed(chain):
            if op.result in self.layouts:
                layout = self.layouts[op.result]
            elif layout is None and op.is_relative:
                if isinstance(op.result.type, MemRefType):
                    layout = self.layouts[op.result] = self._own_layout(op.result, op.result.type)
            else:
                layout = self.layouts[op.result] = self._described(op, layout or Layout(0, (), ()))
        if layout is None:
            raise Obstacle(
                "unranked-base", f"{current} is unranked, so it cannot be indexed", current.op
            )
        return layout

    def _described(self, op: views.View, source: Layout) -> Layout:
        type_ = op.result.type
        if (
            op.is_relative
            and isinstance(type_, MemRefType)
            and isinstance(op, views.Cast)
            and type_.rank != len(source.sizes)
        ):
            raise unknown(f"{op.result} is cast to another rank, which is undefined")
        offset, sizes, strides = described = op.describe(source, self.term)
        if described.is_static and (not isinstance(type_, MemRefType) or sizes == type_.shape):
            return described
        sizes = list(sizes)
        for dim, stated in enumerate(type_.shape if isinstance(type_, MemRefType) else ()):
            self.assume(sizes[dim])
            if stated is not DYNAMIC:
                self.assume_equal(sizes[dim], stated)
                sizes[dim] = stated
        return Layout(offset, tuple(sizes), tuple(strides))

    def _own_layout(self, base: Value, type_: MemRefType) -> Layout:
        """The descriptor of a base: what its type states, and a symbol for each other part."""
        if type_.layout and type_.layout.is_static:
            return type_.layout
        sizes = self._own_sizes(base, type_)
        if type_.is_identity:
            self.assume(self.largest - math.prod(sizes))
            return Layout.row_major(sizes)
        stated = type_.layout or Layout(DYNAMIC, (), (DYNAMIC,) * type_.rank)
        anything = (-self.largest - 1, self.largest)
        offset = stated.offset
        if offset is DYNAMIC:
            offset = self._new_part(base, 0, f"offset({spelt(base)})", *anything)
        strides = list(stated.strides)
        for dim, stride in enumerate(stated.strides):
            if stride is DYNAMIC:
                name = f"stride({spelt(base)}, {dim})"
                strides[dim] = self._new_part(base, 1 + type_.rank + dim, name, *anything)
        return Layout(offset, sizes, tuple(strides))

    def _own_sizes(self, base: Value, type_: MemRefType) -> tuple[Polynomial, ...]:
        maker = base.op
        given = iter(maker.sizes if isinstance(maker, memref.Allocation | memref.ByteView) else ())
        room = self.largest
        if type_.is_identity:  # the number of elements fits an index too
            room //= max(math.prod(size or 1 for size in type_.shape if size is not DYNAMIC), 1)
        sizes = []
        for dim, size in enumerate(type_.shape):
            if size is DYNAMIC:
                if operand := next(given, None):
                    size = self.term(operand)
                else:
                    size = self._new_part(base, 1 + dim, f"dim({spelt(base)}, {dim})", 0, room)
                self.assume(size)
            sizes.append(size)
        return tuple(sizes)

    def _new_part(self, base: Value, position: int, name: str, low: int, high: int) -> Polynomial:
        if (base, position) in self._fixed_parts:
            return self._fixed_parts[base, position]
        self.descriptor_parts[len(self.names)] = (base, position)
        return self.symbol(name, low, high)
