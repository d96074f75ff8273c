"""A memref as a pointer with an offset, sizes and strides, each an int or a term."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass

from ...ir import DYNAMIC, I1, Layout, MemRefType, Type
from ...ir.affine import Number
from .c_types import CType, Types
from .code import Code, CValue


def stated_layout(type_: Type) -> Layout:
    """What a strided memref type says of its descriptor."""
    assert isinstance(type_, MemRefType) and type_.layout
    return type_.layout


def filled(stated: Sequence[Number], given: Iterator[Number]) -> list[Number]:
    """The stated numbers, with the next given one for each `?`."""
    return [next(given) if number is DYNAMIC else number for number in stated]


@dataclass(frozen=True)
class Descriptor:
    """A memref. Its pointer is `lead` elements past the base from which the layout counts."""

    pointer: CValue
    element: Type
    layout: Layout
    lead: int = 0

    def place(self, indices: Sequence[Number], types: Types) -> CValue:
        """The element at the indices."""
        position = self.layout._replace(offset=self.layout.offset - self.lead).address(indices)
        return self.pointer.code.element(self.pointer, position, types.scalar(self.element))

    def pointer_at(self, position: Number, types: Types) -> CValue:
        """A pointer to the element that lies this far from the base."""
        plain = self.pointer.code.cast(self.pointer, types.pointer(self.element))
        return plain + (position - self.lead)

    @property
    def is_contiguous(self) -> bool:
        """Whether it is certain that the elements lie in row-major order, with no gap."""
        _, sizes, strides = self.layout
        pairs = zip(sizes, strides, Layout.row_major(sizes).strides)
        return all(size == 1 or stride == wanted for size, stride, wanted in pairs)


Lowered = CValue | int | Descriptor  # what stands for one of the user's values


def part_types(type_: Type, types: Types) -> list[CType]:
    """The C values that carry a value: for a memref, a pointer and each `?` of its layout."""
    if not isinstance(type_, MemRefType):
        return [types.scalar(type_)]
    unknown = (types.index for number in stated_layout(type_).numbers if number is DYNAMIC)
    return [types.pointer(type_.element), *unknown]


def take_apart(held: Lowered, type_: Type, code: Code, types: Types) -> list[CValue]:
    """The values that `part_types` describes."""
    if not isinstance(held, Descriptor):
        return [code.term(held)]
    pairs = zip(held.layout.numbers, stated_layout(type_).numbers)
    unknown = [code.term(number) for number, stated in pairs if stated is DYNAMIC]
    return [held.pointer_at(0, types), *unknown]


def put_together(type_: Type, parts: Iterator[CValue]) -> Lowered:
    """The inverse of `take_apart`. It takes only as many parts as it needs."""
    first = next(parts)
    if not isinstance(type_, MemRefType):
        return first
    return Descriptor(
        first, type_.element, Layout.of_numbers(filled(stated_layout(type_).numbers, parts))
    )


def copy(source: Descriptor, target: Descriptor, types: Types, *, in_order: bool = False) -> None:
    """Writes the code that copies each element; `in_order`, one at a time from the first."""
    code, sizes = source.pointer.code, source.layout.sizes
    if 0 in sizes:
        return
    if sizes and source.is_contiguous and target.is_contiguous and not in_order:
        ends = [side.pointer_at(side.layout.offset, types) for side in (target, source)]
        code.call("unview_copy", [*ends, math.prod(sizes) * types.size(source.element)])
        return
    with ExitStack() as loops:
        point = []
        for size in sizes:
            start, stop, step = map(code.operand, (0, size, 1))
            point.append(code.fresh(code.index))
            code.line(f"scf.for {point[-1]} = {start} to {stop} step {step} : {code.index.mlir} {{")
            loops.callback(code.line, "}")
            loops.enter_context(code.scope())
        if types.views_bytes and source.element == I1:  # C may not read any byte as a bool
            ends = [side.pointer_at(side.layout.address(point), types) for side in (target, source)]
            code.call("unview_copy", [*ends, 1])
        else:
            code.write(target.place(point, types), code.read(source.place(point, types)))
