"""The edits with which the shrinker makes types static, and their elements i32 or f32."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from ...ir.attributes import IntegerAttr, LiteralAttr
from ...ir.core import Operation, Value
from ...ir.dialects import arith, memref, views
from ...ir.dialects.builtin import data_layout_of
from ...ir.fields import Indices
from ...ir.layout import DYNAMIC, Layout
from ...ir.types import (
    I1,
    I32,
    INDEX,
    BufferType,
    FloatType,
    MemRefType,
    Strided,
    Type,
    VectorType,
    element_of,
)
from ..running.inputs import Buffer, plain_buffer
from ..running.values import NumericType, from_number
from .candidates import Candidate, Edit

F32 = FloatType("f32")
USUAL_ELEMENTS = (I32, F32)
_SOME_NUMBER = 7  # for a scalar whose value does not carry over to its new type


def type_edits(candidate: Candidate) -> Iterator[Edit]:
    """Each way to take a `?` or an unusual element type out of the program."""
    for argument, given in candidate.given.items():
        if isinstance(given, Buffer):
            yield partial(_state_layout, candidate, argument, given.layout)
    for op in candidate.ops():
        if isinstance(op, memref.Allocation):
            yield partial(_make_allocation_plain, candidate, op)
        elif isinstance(op, views.View):
            yield partial(_write_constants_in_place, candidate, op)
    buffers = [value.type for value in candidate.values() if isinstance(value.type, BufferType)]
    for old in dict.fromkeys(buffer.element for buffer in buffers):
        if old not in USUAL_ELEMENTS:
            for new in (F32, I32) if isinstance(old, FloatType) else USUAL_ELEMENTS:
                yield partial(_change_element, candidate, old, new)


def type_with(type_: BufferType, layout: Layout) -> MemRefType:
    """The simplest type that has this layout, and the element and the memory space of `type_`."""
    is_row_major = layout == Layout.row_major(layout.sizes)
    placement = None if is_row_major else Strided(layout.strides, layout.offset)
    return MemRefType(layout.sizes, type_.element, placement, type_.space)


def infer_types(candidate: Candidate) -> None:
    """Works out the types of views, and of values that are handed on, after an edit."""
    for op in candidate.ops():
        if isinstance(op, views.View) and isinstance(op.result.type, MemRefType):
            op.result.type = _view_type(op, op.result.type)
        for source, target in op.flows():
            target.type = source.type


def _view_type(op: views.View, stated: MemRefType) -> MemRefType:
    source = op.source.type
    layout = source.layout if isinstance(source, MemRefType) else None
    if isinstance(op, views.Cast) or (op.is_relative and not layout):
        return stated
    if isinstance(op, views.Subview):
        # The sizes of the result are only used to tell which dimensions it keeps.
        sizes = tuple(map(views.as_in_type, op.sizes))
        if len(sizes) == stated.rank:
            op.result.type = MemRefType(sizes, stated.element)
        if op.kept is None:
            return stated
    try:
        described = op.describe(layout or Layout(0, (), ()), views.as_in_type)
    except IndexError:
        raise ValueError(f"the source of {op.name} has another rank") from None
    inferred = type_with(stated, described)
    if isinstance(op, views.Reshape) and isinstance(source, MemRefType):
        # MLIR asks for a layout exactly if the source has one.
        strided = Strided(described.strides, described.offset)
        return replace(inferred, placement=None if source.acts_as_identity else strided)
    return inferred


def set_indices(op: Operation, name: str, entries: Sequence[int | Value]) -> None:
    """Replaces one of the op's lists of literals and values."""
    field = op.fields[name]
    assert isinstance(field, Indices)
    field.assign(op, [entry for entry in entries if isinstance(entry, Value)])
    op.attributes[field.key] = field.literals(entries)


def index_lists(op: Operation) -> list[str]:
    """The names of the op's lists of literals and values."""
    return [name for name, field in op.fields.items() if isinstance(field, Indices)]


def literal_of(entry: int | Value) -> int | Value:
    """The number, if the entry is an integer constant."""
    op = entry.op if isinstance(entry, Value) else None
    return op.value if isinstance(op, arith.Constant) and isinstance(op.value, int) else entry


def _write_constants_in_place(candidate: Candidate, op: Operation) -> None:
    for name in index_lists(op):
        set_indices(op, name, list(map(literal_of, getattr(op, name))))
    infer_types(candidate)


def _state_layout(candidate: Candidate, argument: Value, layout: Layout) -> None:
    assert isinstance(argument.type, BufferType)
    argument.type = type_with(argument.type, layout)
    infer_types(candidate)


def _make_allocation_plain(candidate: Candidate, op: memref.Allocation) -> None:
    sizes = list(map(literal_of, op.shape))
    op.result.type = MemRefType(tuple(map(views.as_in_type, sizes)), op.type.element)
    dynamic, symbols = op.operand_fields
    dynamic.assign(op, [size for size in sizes if isinstance(size, Value)])
    symbols.assign(op, [])
    infer_types(candidate)


def set_buffer_type(candidate: Candidate, value: Value, type_: MemRefType) -> None:
    """Gives a memref a new type. If it is an argument, the inputs follow."""
    value.type = type_
    if isinstance(given := candidate.given.get(value), Buffer):
        sizes = given.layout.sizes
        keeps_sizes = DYNAMIC in type_.shape and len(sizes) == type_.rank
        merged = [old if new is DYNAMIC else new for old, new in zip(sizes, type_.shape)]
        layout = plain_buffer(type_, merged if keeps_sizes else None).layout
        candidate.given[value] = replace(given, layout=layout)


def _change_element(candidate: Candidate, old: Type, new: Type) -> None:
    # An index or an i1 is an element only where it is loaded or stored.
    accessed = {op.element for op in candidate.ops() if isinstance(op, memref.Access)}
    for value in candidate.values():
        type_ = value.type
        if isinstance(type_, BufferType | VectorType) and type_ != old:
            if element_of(type_) != old:
                continue
            value.type = replace(type_, element=new)
        elif type_ == old and (old not in (INDEX, I1) or value in accessed):
            value.type = new
        else:
            continue
        if isinstance(value.op, arith.Constant):
            value.op.attributes["value"] = constant_like(value.op.value, value.type)
        elif value in candidate.given and isinstance(new, NumericType) and value.type == new:
            candidate.given[value] = from_number(_SOME_NUMBER, new, data_layout_of(candidate.entry))
    for op in candidate.ops():
        if isinstance(op, arith.Conversion) and op.operands[0].type == op.results[0].type:
            op.results[0].replace_uses(op.operands[0])


def constant_like(old: object, type_: Type) -> IntegerAttr | LiteralAttr:
    """A literal over i32 or f32, which keeps the old value if that is a small integer."""
    number = old if isinstance(old, int) and abs(old) < 1 << 31 else _SOME_NUMBER
    if type_ == I32:
        return IntegerAttr(number, type_)
    text = f"{number}.0" if element_of(type_) == F32 else str(number)
    return LiteralAttr(f"dense<{text}>" if isinstance(type_, VectorType) else text, type_)
