"""The edits with which the shrinker puts a simpler value in the place of another."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from ...ir.attributes import AffineMapAttr, AffineSetAttr, ArrayAttr, Attribute
from ...ir.core import Operation, Value
from ...ir.dialects import arith, func, linalg, memref, views
from ...ir.layout import Layout
from ...ir.names import Names
from ...ir.semantics import MemRef
from ...ir.types import I1, INDEX, BufferType, MemRefType
from ..generating.forms import make_plain
from ..running.inputs import Buffer
from ..running.memory import span
from .candidates import Candidate, Edit
from .type_edits import USUAL_ELEMENTS, constant_like, infer_types, set_buffer_type, type_with

_LOOP_NAMES = "ijklmn"


def value_edits(candidate: Candidate) -> Iterator[Edit]:
    """Each way to do without a value, from the last to the first: that frees the most ops."""
    for value in reversed(candidate.values()):
        if not value.is_used or isinstance(value.op, arith.Constant):
            continue
        is_in_entry = value.block and value.users[0] in candidate.entry.walk()
        if is_in_entry and value.type in (INDEX, I1):
            yield partial(_make_constant, candidate, value)
        elif is_in_entry and value.type in USUAL_ELEMENTS:
            yield partial(_make_some_number, candidate, value)
        elif is_in_entry and isinstance(value.type, BufferType):
            yield partial(_make_argument, candidate, value)
            if value not in candidate.given:
                yield partial(_make_argument, candidate, value, keeps_layout=True)
        for operand in dict.fromkeys(value.op.operands if value.op else ()):
            are_buffers = all(isinstance(v.type, BufferType) for v in (operand, value))
            if operand.type == value.type or are_buffers:
                yield partial(_substitute, candidate, value, operand)


def separations(candidate: Candidate) -> Iterator[Edit]:
    """Gives arguments that overlap memory of their own: all at once, then each."""
    guests = [
        argument
        for argument, given in candidate.given.items()
        if isinstance(given, Buffer) and given.host
    ]

    def separate(*arguments: Value) -> None:
        for argument in arguments:
            if isinstance(given := candidate.given[argument], Buffer):
                candidate.given[argument] = replace(given, host="", shift=0)

    yield partial(separate, *guests)
    yield from (partial(separate, guest) for guest in guests)


def interface_edits(candidate: Candidate) -> Iterator[Edit]:
    """Moves what the failure needs from the signature into the body, so that C can call it."""
    for argument in candidate.given:
        if isinstance(argument.type, BufferType) and not is_plain(argument):
            yield partial(_make_view_of_argument, candidate, argument)
    for end in candidate.entry.returns():
        for value in end.operands:
            if isinstance(value.type, BufferType):
                yield partial(_copy_out, candidate, end, value)


def is_plain(buffer: Value) -> bool:
    """Whether a memref has static sizes and the identity layout."""
    type_ = buffer.type
    return isinstance(type_, MemRefType) and type_.has_static_shape and type_.is_identity


def _substitute(candidate: Candidate, old: Value, new: Value) -> None:
    old.replace_uses(new)
    if old.type != new.type:
        infer_types(candidate)


def _make_constant(candidate: Candidate, value: Value) -> None:
    held = candidate.seen(value)
    number = held[-1] if held and isinstance(held[-1], int) else 0
    value.replace_uses(candidate.constant(number, value.type))


def _make_some_number(candidate: Candidate, value: Value) -> None:
    constant = arith.Constant.create(value=constant_like(None, value.type), result=value.type)
    candidate.entry.entry.insert(constant, candidate.entry.entry.first)
    value.replace_uses(constant.result)


def _layout_seen(candidate: Candidate, buffer: Value) -> Layout:
    held = candidate.seen(buffer)
    if not held or not isinstance(held[0], MemRef):
        raise ValueError(f"no run defines {buffer}")
    return held[0].layout


def _make_argument(candidate: Candidate, buffer: Value, keeps_layout: bool = False) -> None:
    assert isinstance(buffer.type, BufferType)
    layout = _layout_seen(candidate, buffer)
    wanted = layout if keeps_layout else Layout.row_major(layout.sizes)
    type_ = type_with(MemRefType((), buffer.type.element), wanted)
    if buffer in candidate.given:
        set_buffer_type(candidate, buffer, type_)
        infer_types(candidate)
    else:
        _substitute(candidate, buffer, candidate.add_argument(type_))


def _make_view_of_argument(candidate: Candidate, argument: Value) -> None:
    """Makes an argument's layout, and its `?`s, with casts of a plain argument."""
    assert isinstance(argument.type, BufferType)
    layout, block = _layout_seen(candidate, argument), candidate.entry.entry
    first, static = block.first, type_with(argument.type, layout)
    flat = replace(static, shape=(span(layout, None),), placement=None)
    view = candidate.add_argument(static if static.is_identity else flat)
    if not static.is_identity:
        numbers = {"offsets": [layout.offset], "sizes": layout.sizes, "strides": layout.strides}
        cast = views.ReinterpretCast.create(source=view, result=static, **numbers)
        block.insert(cast, first)
        view = cast.result
    if static != argument.type:
        block.insert(loosen := views.Cast.create(source=view, result=argument.type), first)
        view = loosen.result
    argument.replace_uses(view)


def _copy_out(candidate: Candidate, end: Operation, buffer: Value) -> None:
    """Hands back the elements of a returned memref in a new argument."""
    assert isinstance(buffer.type, BufferType) and end.block
    type_ = MemRefType(_layout_seen(candidate, buffer).sizes, buffer.type.element)
    end.block.insert(memref.Copy.create(source=buffer, target=candidate.add_argument(type_)), end)
    end.operand_fields[0].assign(end, [value for value in end.operands if value is not buffer])


def form_edits(candidate: Candidate) -> Iterator[Edit]:
    """Takes away the generic form, locations and aliases; if it can, the hints too."""
    yield partial(_respell, candidate, ("alignment", "nontemporal"))
    yield partial(_respell, candidate, ())


def _respell(candidate: Candidate, unwanted: tuple[str, ...]) -> None:
    for op in candidate.module.walk():
        is_hinted = any(isinstance(field, memref.Hints) for field in op.fields.values())
        op.attributes = {
            key: _without_aliases(attribute)
            for key, attribute in op.attributes.items()
            if not (is_hinted and key in unwanted)
        }
    # Only the generic form is lost: other choices of form say which attributes are implied.
    choices = {op: op.spelling for op in candidate.ops() if op.name.startswith("linalg.")}
    make_plain(candidate.module)
    for op, spelling in choices.items():
        op.spelling = frozenset() if "generic" in spelling else spelling


def _without_aliases(attribute: Attribute) -> Attribute:
    if isinstance(attribute, ArrayAttr):
        return ArrayAttr(tuple(map(_without_aliases, attribute.value)))
    is_affine = isinstance(attribute, AffineMapAttr | AffineSetAttr)
    return replace(attribute) if is_affine else attribute


def tidy_names(candidate: Candidate) -> None:
    """Names the arguments by their positions, and every other value after what defines it."""
    for value in candidate.values():
        if not value.is_pinned and not (value.op and value.op.is_opaque):
            value.name = ""
    for function in candidate.module.walk(func.Function):
        names = Names(function)
        for op in function.walk():
            for value in op.defined_values():
                value.name = value.name or names.fresh(_name_for(value, op))


def _name_for(value: Value, op: Operation) -> str:
    if value.op:
        return op.result_hint
    if isinstance(op, func.Function):
        return f"arg{value.index}"
    if isinstance(op, linalg.Structured):
        return "in" if value.index < op.input_count else "out"
    depth = len(list(op.ancestors())) - 2  # below the module and the function
    return _LOOP_NAMES[(depth + value.index) % len(_LOOP_NAMES)] if value.type == INDEX else "x"
