"""What every view shares."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import ClassVar

from ...affine import FloorDivide, Number
from ...core import Operation, Value
from ...fields import Operand, Result
from ...layout import DYNAMIC, Layout
from ...semantics import Machine, RuntimeValue, Undefined, known_memref, wrap
from ...types import BufferType, MemRefType, agree
from ..memref import differ

Index = Callable[[int | Value], Number]


def as_in_type(entry: int | Value) -> Number:
    """What a type can say of a literal or an SSA value."""
    return entry if isinstance(entry, int) else DYNAMIC


def ranked(value: Value) -> MemRefType:
    """The type of a value that is known to be a ranked memref."""
    assert isinstance(value.type, MemRefType)
    return value.type


class View(Operation):
    """An op whose result is a new descriptor over the memory of its source."""

    is_pure = True
    result_hint = "view"
    is_relative: ClassVar[bool] = True  # every element of the result is an element of the source
    binds_if_empty: ClassVar[bool] = False  # its margins hold even if it has no elements
    source: Operand
    result: Result

    def describe(self, source: Layout, index: Index) -> Layout:
        """The result's descriptor, given the source's."""
        return source

    def source_indices(
        self, indices: Sequence[Number], source: Layout, index: Index, divide: FloorDivide
    ) -> Sequence[Number]:
        """For a relative view, the element of the source that an element of the result is."""
        return indices

    def margins(self, source: Layout, index: Index) -> Iterator[Number]:
        """The rules of `check` for a view that has elements, as numbers that are at least zero."""
        return iter(())

    def check(self, source: Layout, result: Layout, index: Index) -> None:
        """Raises Undefined if these run-time descriptors break the op's rules."""

    @property
    def can_fail(self) -> bool:
        if len(self.operands) > 1 or not isinstance(self.result.type, MemRefType):
            return True
        source = self.source.type
        return not (isinstance(source, MemRefType) and source.layout and source.layout.is_static)

    def verify(self) -> Iterator[str]:
        source, result = self.source.type, self.result.type
        assert isinstance(source, BufferType) and isinstance(result, BufferType)
        if not agree(source.element, result.element):
            yield f"the element types {source.element} and {result.element} differ"
        if source.space != result.space and "#" not in source.space + result.space:
            yield f"the memory spaces of {source} and {result} differ"

    def evaluate(self, machine: Machine, *operands: RuntimeValue) -> Sequence[RuntimeValue]:
        source = known_memref(machine, operands[0])
        if source.index_map and self.is_relative and type(self).describe is not View.describe:
            raise NotImplementedError(
                f"{self.name} of a layout that is not strided has no known meaning"
            )
        layout = self.describe(source.layout, machine.index)
        layout = layout._replace(sizes=tuple(as_indices(layout.sizes, machine)))
        if any(size < 0 for size in layout.sizes):
            raise Undefined(f"the sizes {list(layout.sizes)} include a negative one")
        self.check(source.layout, layout, machine.index)
        if isinstance(type_ := self.result.type, MemRefType):
            layout = _conformed(layout, type_)
        index_map = source.index_map if self.is_relative else None
        return [replace(source, layout=layout, index_map=index_map)]


def as_indices(numbers: Sequence[int], machine: Machine) -> list[int]:
    """The numbers, wrapped to the width of `index`."""
    return [wrap(number, machine.data_layout.index_bits) for number in numbers]


def _conformed(layout: Layout, type_: MemRefType) -> Layout:
    """Holds a descriptor to its type.

    The stride of a unit dimension is never used, so the type decides it.
    """
    if differ(layout.sizes, type_.shape):
        raise Undefined(f"a memref of sizes {list(layout.sizes)} is given the type {type_}")
    if not (stated := type_.layout):
        return layout
    parts = zip(layout.sizes, layout.strides, stated.strides)
    strides = tuple(
        want if (size == 1 or 0 in layout.sizes) and want is not DYNAMIC else have
        for size, have, want in parts
    )
    if (
        differ((layout.offset, *strides), (stated.offset, *stated.strides))
        and 0 not in layout.sizes
    ):
        raise Undefined(
            f"a memref of offset {layout.offset} and strides {list(strides)}"
            f" is given the type {type_}"
        )
    return Layout(layout.offset, layout.sizes, strides)


def mismatches(
    given: Layout, stated: Layout, matches: Callable[[Number, Number], bool]
) -> Iterator[str]:
    """Yields a problem for each number in which the stated layout fails to match the given one."""
    labels = ["offset", *["size"] * len(given.sizes), *["stride"] * len(given.sizes)]
    for label, have, want in zip(labels, given.numbers, stated.numbers):
        if not matches(have, want):
            yield f"the result type has {label} {want}, but the op gives {have}"


def compatible(first: Number, second: Number) -> bool:
    """Whether two numbers from types may be equal."""
    return not differ([first], [second])
