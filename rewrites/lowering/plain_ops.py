"""Writes the ops that hold no region: arithmetic, views, accesses and calls."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ...analysis.planning.traffic import is_memcpy
from ...ir import DYNAMIC, INDEX, AffineMap, Layout, MemRefType, Operation, Type, Value
from ...ir.affine import Number
from ...ir.dialects import affine, arith, cf, func, memref, ub, views
from ...ir.semantics import wrap
from .c_types import BOOL, BYTES, SIZE, opaque
from .code import Code, CValue
from .descriptors import (
    Descriptor,
    Lowered,
    copy,
    filled,
    part_types,
    put_together,
    stated_layout,
    take_apart,
)
from .program import CModule
from .scalars import Scalars


def external_numbers(type_: MemRefType) -> list[int]:
    """Which of a memref's numbers an external function is given, after the pointer."""
    numbers = stated_layout(type_).numbers
    given = numbers[: 1 + type_.rank] if type_.is_identity else numbers
    return [position for position, number in enumerate(given) if number is DYNAMIC]


class OpWriter:
    """What stands for each of the user's values in one written function."""

    def __init__(self, program: CModule, code: Code) -> None:
        self.program = program
        self.code = code
        self.types = program.types
        self.scalars = Scalars(code, program.types)
        self.held: dict[Value, Lowered] = {}
        self.workspace: CValue | None = None

    def get(self, value: Value) -> Lowered:
        """What stands for the value. A constant or a global is written where it is needed."""
        op = value.op
        if value in self.held:
            return self.held[value]
        if isinstance(op, memref.GetGlobal):
            element = views.ranked(value).element
            type_ = self.types.pointer(element)
            pointer = self.code.literal(f"(({type_.c}){self.program.names[op.symbol]})", type_)
            return Descriptor(pointer, element, stated_layout(value.type))
        assert isinstance(op, arith.Constant)
        if value.type == INDEX:
            return wrap(op.attributes["value"].value, self.types.index_bits)
        return self.scalars.constant(op)

    def number(self, entry: int | Value) -> Number:
        """A literal or an index, as an int if it is known."""
        return entry if isinstance(entry, int) else self.get(entry)

    def term(self, value: Value) -> CValue:
        """A scalar."""
        return self.code.term(self.get(value))

    def buffer(self, value: Value) -> Descriptor:
        """A memref."""
        held = self.get(value)
        assert isinstance(held, Descriptor)
        return held

    def parts(self, values: Sequence[Value]) -> list[CValue]:
        """The C values that carry these values."""
        each = (take_apart(self.get(v), v.type, self.code, self.types) for v in values)
        return [part for parts in each for part in parts]

    def fresh_parts(self, values: Sequence[Value]) -> list[CValue]:
        """New names for the C values that carry these values."""
        return [self.code.fresh(t) for value in values for t in part_types(value.type, self.types)]

    def bind(self, values: Sequence[Value], parts: Sequence[CValue]) -> None:
        """The inverse of `parts`."""
        remaining = iter(parts)
        self.held.update((value, put_together(value.type, remaining)) for value in values)

    def applied(self, map_: AffineMap, inputs: Sequence[Value]) -> list[Number]:
        """The results of an affine map."""
        return map_.apply([self.number(value) for value in inputs], self.code.floor_divide)

    def write(self, op: Operation) -> None:
        """Writes one op that holds no region."""
        if not isinstance(op, arith.Constant | memref.GetGlobal):
            self.held.update(zip(op.results, self._results(op)))

    def _results(self, op: Operation) -> Sequence[Lowered]:
        code = self.code
        match op:
            case arith.AddI() | arith.SubI() | arith.MulI() if self._cannot_wrap(op):
                # The stock tools would go through unsigned, which hides a stride from compilers.
                return [type(op).function(*map(self.number, op.operands))]
            case arith.Elementwise():
                return [self.scalars.compute(op, [self.term(value) for value in op.operands])]
            case memref.Access():
                return self._access(op)
            case arith.Select():
                condition = self.term(op.condition)
                pairs = zip(self.parts([op.if_true]), self.parts([op.if_false]))
                return [put_together(op.result.type, (code.choose(condition, *p) for p in pairs))]
            case ub.Poison():
                return [self.scalars.from_bits(0, op.result.type)]
            case affine.Application():
                relation = "gt" if isinstance(op, affine.Max) else "lt"
                return [code.extreme(relation, self.applied(op.map, op.inputs))]
            case affine.MixedRadix():
                return op.formulas(self.number, code.floor_divide)
            case memref.Allocation():
                return [self._allocate(op)]
            case memref.Copy():
                # Where the sides overlap, the order shows. LLVM chooses it by the types.
                source, target = map(self.buffer, op.operands)
                copy(source, target, self.types, in_order=not is_memcpy(op))
            case func.Call():
                return self._call(op)
            case cf.Assert():
                code.check(self.term(op.condition), op.message)
            case _ if op.results:
                return self._describe(op, self.buffer(op.operands[0]))
        return ()  # a dealloc or a hint needs no code

    def _cannot_wrap(self, op: arith.IntegerBinary) -> bool:
        if op.results[0].type != INDEX:
            return False
        left, right = self.number(op.lhs), self.number(op.rhs)
        magnitude = self.code.magnitude_after(left, right, is_product=isinstance(op, arith.MulI))
        return magnitude < 1 << (self.types.index_bits - 1)

    def _access(self, op: memref.Access) -> Sequence[Lowered]:
        if op.index_map:
            indices = self.applied(op.index_map, op.indices)
        else:
            indices = [self.number(index) for index in op.indices]
        place = self.buffer(op.memref).place(indices, self.types)
        if not op.is_store:
            return [self.code.read(place)]
        self.code.write(place, self.term(op.element))
        return ()

    def _describe(self, op: Operation, source: Descriptor) -> Sequence[Lowered]:
        """The results of an op that makes a view of `source`, or asks about it."""
        code, sizes = self.code, source.layout.sizes
        match op:
            case views.View():
                given = op.describe(source.layout, self.number).numbers
                pairs = zip(given, stated_layout(op.result.type).numbers)
                layout = Layout.of_numbers(
                    [have if want is DYNAMIC else want for have, want in pairs]
                )
                return [replace(source, layout=layout), *source.layout.numbers]
            case memref.ByteView():
                type_ = views.ranked(op.result)
                start = source.pointer_at(self.number(op.shift), self.types)
                layout = Layout.row_major(filled(type_.shape, map(self.number, op.sizes)))
                pointer = code.cast(start, self.types.pointer(type_.element))
                return [Descriptor(pointer, type_.element, layout)]
            case views.DynamicReshape():
                shape = enumerate(views.ranked(op.result).shape)
                sizes = [self._size_in(op.shape, k) if n is DYNAMIC else n for k, n in shape]
                return [replace(source, layout=Layout.row_major(sizes))]
            case memref.Dim():
                return [self._one_of(sizes, self.number(op.dimension))]
            case memref.Rank():
                return [len(sizes)]
            case memref.ExtractPointer():
                address = code.cast(source.pointer_at(0, self.types), opaque("intptr_t"))
                return [code.cast(address, code.index)]
        assert isinstance(op, views.AssumeAlignment | views.MemorySpaceCast)
        return [source]

    def _size_in(self, shape: Value, position: int) -> CValue:
        sizes = self.buffer(shape)
        size = self.code.read(sizes.place([position], self.types))
        return self.scalars.convert(size, sizes.element, INDEX)

    def _one_of(self, sizes: Sequence[Number], position: Number) -> Number:
        if isinstance(position, int):
            return sizes[position] if 0 <= position < len(sizes) else 0
        chosen = self.code.term(0)
        for k, size in enumerate(sizes):
            is_asked = self.code.compare("eq", position, k)
            chosen = self.code.choose(is_asked, self.code.term(size), chosen)
        return chosen

    def _part_of_arena(self, element: Type) -> CValue:
        type_ = self.types.pointer(element)
        if not self.workspace:
            return self.code.literal(f"(({type_.c})unview_arena_{element.canonical()})", type_)
        start = next(start for part, start, _ in self.program.arena.parts() if part == element)
        return self.code.cast(self.code.cast(self.workspace, BYTES) + start, type_)

    def _allocate(self, op: memref.Allocation) -> Descriptor:
        room = self.program.rooms.get(op)
        pointer = self.buffer(room).pointer_at(0, self.types) if room else self._free_slot(op)
        if not op.type.is_identity:
            return Descriptor(pointer, op.type.element, stated_layout(op.type))
        sizes = [self.number(size) for size in op.shape]
        return Descriptor(pointer, op.type.element, Layout.row_major(sizes))

    def _free_slot(self, op: memref.Allocation) -> CValue:
        code, element, slots = self.code, op.type.element, self.program.arena.slots[op]
        part = self._part_of_arena(element)
        held = [self.buffer(holder).pointer_at(0, self.types) for holder in slots.holders]
        size = slots.length * self.types.size(element)
        chosen = part + slots.start
        for k in range(1, len(held) + 1):
            following = part + (slots.start + k * slots.length)
            is_taken = code.integer(0, BOOL)
            for pointer in held:
                holds = code.apply("unview_holds", [chosen, size, pointer], BOOL)
                is_taken = code.choose(holds, holds, is_taken)
            chosen = code.choose(is_taken, following, chosen)
        return chosen

    def _call(self, op: func.Call) -> Sequence[Lowered]:
        program = self.program
        results = [self.types.scalar(result.type) for result in op.results]
        if not program.functions[op.symbol].is_declaration:
            arguments = [*self.parts(op.operands), *filter(None, [self.workspace])]
            return self.code.call(program.body_name(op.symbol), arguments, results)
        arguments = []
        for value in op.operands:
            arguments.append(self.parts([value])[0])
            if isinstance(value.type, MemRefType):
                numbers = self.buffer(value).layout.numbers
                given = (self.code.term(numbers[k]) for k in external_numbers(value.type))
                arguments += [self.code.cast(number, SIZE) for number in given]
        return self.code.call(program.names[op.symbol], arguments, results)
