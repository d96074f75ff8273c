"""The reshape that reads its sizes from memory."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ...core import Effect, Operation, Value
from ...fields import MEMREF, RANKED, Operand, Result
from ...layout import DYNAMIC, Layout
from ...semantics import Machine, RuntimeValue, Undefined, known_integer, known_memref, wrap
from ...types import INDEX, BufferType, IntegerType, MemRefType, agree
from ..memref import differ
from .view import ranked


class DynamicReshape(Operation):
    """Views a row-major memref, from its base pointer, in the sizes that `shape` holds.

    It reads memory, so it is no `View`: its source counts as captured, and its result as a base
    of unknown origin.
    """

    name = "memref.reshape"
    syntax = " $source($shape)$attrs : (type($source), type($shape)) -> type($result)"
    result_hint = "view"
    source = Operand(MEMREF, Effect.CAPTURE)
    shape = Operand(RANKED, Effect.READ)
    result = Result(MEMREF)

    @property
    def may_stop(self) -> bool:
        return False

    def verify(self) -> Iterator[str]:
        source, shape, result = self.source.type, ranked(self.shape), self.result.type
        assert isinstance(source, BufferType) and isinstance(result, BufferType)
        if not agree(source.element, result.element):
            yield f"the element types {source.element} and {result.element} differ"
        if any(isinstance(t, MemRefType) and not t.acts_as_identity for t in (source, result)):
            yield "the source and the result must have no layout"
        if shape.rank != 1 or not (
            shape.element == INDEX or isinstance(shape.element, IntegerType)
        ):
            yield "the shape must be a one-dimensional memref of integers"
        if isinstance(result, MemRefType) and shape.shape != (result.rank,):
            yield f"{result} needs a shape of {result.rank} sizes"

    def evaluate(self, machine: Machine, *operands: RuntimeValue) -> Sequence[RuntimeValue]:
        source = known_memref(machine, operands[0])
        shape = known_memref(machine, operands[1])
        loaded = (machine.load(shape, [dim]) for dim in range(shape.layout.sizes[0]))
        sizes = [
            wrap(known_integer(machine, size), machine.data_layout.index_bits) for size in loaded
        ]
        type_ = self.result.type
        stated = type_.shape if isinstance(type_, MemRefType) else [DYNAMIC for _ in sizes]
        has_room = math.prod(sizes) == math.prod(source.layout.sizes)
        if min(sizes, default=0) < 0 or differ(sizes, stated) or not has_room:
            raise Undefined(
                f"a memref of sizes {list(source.layout.sizes)} is given the sizes {sizes}"
                f" and the type {type_}"
            )
        # LLVM keeps the source's offset only if the rank is not known ahead of the run.
        offset = source.layout.offset if ranked(self.shape).shape == (DYNAMIC,) else 0
        layout = Layout.row_major(sizes)._replace(offset=offset)
        return [replace(source, layout=layout, index_map=None)]


class MemorySpaceCast(Operation):
    """The same memory, under the address of another memory space."""

    name = "memref.memory_space_cast"
    syntax = " $source$attrs : type($source) to type($result)"
    is_pure = True
    keeps_types = False
    source = Operand(MEMREF, Effect.NONE)
    result = Result(MEMREF)

    def flows(self) -> Iterator[tuple[Value, Value]]:
        yield self.source, self.result

    def evaluate(self, machine: Machine, *operands: RuntimeValue) -> Sequence[RuntimeValue]:
        return operands
