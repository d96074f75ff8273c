"""Memrefs whose chain of views is broken by a choice, a loop, a call or a bitcast."""

from __future__ import annotations

from dataclasses import replace

from ...ir.layout import DYNAMIC, Layout
from ...ir.types import OpaqueType
from . import bases, flow, views
from .writer import Handle, Sizes, Writer

_SAME_WIDTH = {"i32": "f32", "f32": "i32", "i64": "f64", "f64": "i64"}


def handed_on(writer: Writer, handle: Handle) -> Handle:
    """The same descriptor as a value of its own."""
    kind = writer.sketch.below(6)
    if kind == 2:
        return flow.carry(writer, handle, writer.sketch.below(3), lambda current: current)
    if kind == 3:
        callee = Writer(writer.sketch, writer)
        parameter = callee.parameter("m", handle.type, handle.name)
        callee.results.append((parameter, str(handle.type)))
        return handle.renamed(flow.invoke(writer, callee))
    if kind >= 4 and (other_element := _same_width(writer)):
        return _bitcast(writer, _bitcast(writer, handle, other_element), handle.element)
    return flow.either(writer, handle, _decoy(writer, handle))


def _decoy(writer: Writer, handle: Handle) -> Handle:
    """A memref of the same type, in another storage if one can be had."""
    if handle.type == writer.memref_type(Layout.row_major(handle.sizes), True):
        return bases.argument(writer, handle.sizes)
    alike = [other for other in writer.handles() if other.type == handle.type]
    return writer.sketch.pick(alike or [handle])


def _same_width(writer: Writer) -> str | None:
    """The element type that the statement's memrefs may be bitcast to and from."""
    element = writer.sketch.element
    if not writer.options.runs_generic_ops or element not in _SAME_WIDTH:
        return None
    return _SAME_WIDTH[element] if _SAME_WIDTH[element] in writer.options.elements else element


def _bitcast(writer: Writer, source: Handle, element: str) -> Handle:
    type_ = replace(source.type, element=OpaqueType(element))
    name = writer.define("bits", f'"arith.bitcast"({source.name}) : ({source.type}) -> {type_}')
    return replace(source.renamed(name), type=type_)


def from_elsewhere(writer: Writer, sizes: Sizes, writable: bool, depth: int) -> Handle:
    """A memref that was handed on, or that has the bits of one with another element type."""
    if (other_element := _same_width(writer)) and writer.sketch.one_in(3):
        with writer.sketch.using(other_element):
            source = bases.shaped(writer, sizes, writable, depth)
        return writer.keep(_bitcast(writer, source, writer.sketch.element))
    return writer.keep(handed_on(writer, bases.shaped(writer, sizes, writable, depth)))


def pointer_to(writer: Writer, source: Handle) -> Handle:
    """A memref with the source's base pointer, and mostly with too few elements to hold it."""
    kind = writer.sketch.below(4)
    if kind < 2:
        return views.metadata(writer, source)[0]
    room = source.storage.length - source.shift
    layout = Layout.row_major(writer.sketch.pick([(1,), (), (min(room, 2),), (min(room, 3),)]))
    if kind == 3 and not writer.caller and bases.can_host(writer, source.storage, 1):
        type_ = writer.memref_type(layout, True)
        return bases.argument_in(writer, source.storage, source.shift, layout, type_)
    return views.laid_over(writer, source, layout, layout.numbers)


def from_pointer(writer: Writer, sizes: Sizes, writable: bool, depth: int) -> Handle:
    """Remakes a memref from its base pointer, as code behind a bare-pointer interface does."""
    if writer.caller and not writer.sketch.one_in(3):
        source = bases.shaped(writer.caller, sizes, writable, depth)
        pointer = bases.passed(writer, pointer_to(writer.caller, source))
    else:
        source = bases.shaped(writer, sizes, writable, depth)
        pointer = pointer_to(writer, source)
        if not pointer.is_entry_argument:
            pointer = handed_on(writer, pointer)
    stated = [number if writer.sketch.one_in(3) else DYNAMIC for number in source.layout.numbers]
    return views.laid_over(writer, pointer, source.layout, stated)
