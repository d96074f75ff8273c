"""Memrefs whose chain of views is broken by a choice, a loop, a call or a bitcast."""

from __future__ import annotations

from dataclasses import replace

from ...ir.layout import DYNAMIC, Layout
from ...ir.types import OpaqueType
from .view_writer import Maker, ViewWriter
from .writer import Handle, Sizes

_SAME_WIDTH = {"i32": "f32", "f32": "i32", "i64": "f64", "f64": "i64"}


class PointerWriter(ViewWriter):
    """Hands memrefs and base pointers on, so that a pass cannot see their allocation."""

    def makers(self) -> list[Maker]:
        """Adds the ways that break the chain."""
        if self.options.is_plain:
            return super().makers()
        return [*super().makers(), self.from_pointer, self.from_elsewhere]

    def handed_on(self, handle: Handle) -> Handle:
        """The same descriptor as a value of its own."""
        kind = self.sketch.below(6)
        if kind == 2:
            return self.carry(handle, self.sketch.below(3), lambda current: current)
        if kind == 3:
            callee = type(self)(self.sketch, self)
            parameter = callee.parameter("m", handle.type, handle.name)
            callee.results.append((parameter, str(handle.type)))
            return handle.renamed(self.invoke(callee))
        if kind >= 4 and (other_element := self._same_width()):
            return self._bitcast(self._bitcast(handle, other_element), handle.element)
        return self.either(handle, self._decoy(handle))

    def _decoy(self, handle: Handle) -> Handle:
        """A memref of the same type, in another storage if one can be had."""
        if handle.type == self.memref_type(Layout.row_major(handle.sizes), True):
            return self.argument(handle.sizes)
        alike = [other for other in self.handles() if other.type == handle.type]
        return self.sketch.pick(alike or [handle])

    def _same_width(self) -> str | None:
        """The element type that the statement's memrefs may be bitcast to and from."""
        element = self.sketch.element
        if not self.options.runs_generic_ops or element not in _SAME_WIDTH:
            return None
        return _SAME_WIDTH[element] if _SAME_WIDTH[element] in self.options.elements else element

    def _bitcast(self, source: Handle, element: str) -> Handle:
        type_ = replace(source.type, element=OpaqueType(element))
        name = self.define("bits", f'"arith.bitcast"({source.name}) : ({source.type}) -> {type_}')
        return replace(source.renamed(name), type=type_)

    def from_elsewhere(self, sizes: Sizes, writable: bool, depth: int) -> Handle:
        """A memref that was handed on, or that has the bits of one with another element type."""
        if (other_element := self._same_width()) and self.sketch.one_in(3):
            with self.sketch.using(other_element):
                source = self.shaped(sizes, writable, depth)
            return self.keep(self._bitcast(source, self.sketch.element))
        return self.keep(self.handed_on(self.shaped(sizes, writable, depth)))

    def pointer_to(self, source: Handle) -> Handle:
        """A memref with the source's base pointer, and mostly with too few elements to hold it."""
        kind = self.sketch.below(4)
        if kind < 2:
            return self.metadata(source)[0]
        room = source.storage.length - source.shift
        layout = Layout.row_major(self.sketch.pick([(1,), (), (min(room, 2),), (min(room, 3),)]))
        if kind == 3 and not self.caller and self.can_host(source.storage, 1):
            type_ = self.memref_type(layout, True)
            return self.argument_in(source.storage, source.shift, layout, type_)
        return self.laid_over(source, layout, layout.numbers)

    def from_pointer(self, sizes: Sizes, writable: bool, depth: int) -> Handle:
        """Remakes a memref from its base pointer, as code behind a bare-pointer interface does."""
        if self.caller and not self.sketch.one_in(3):
            source = self.caller.shaped(sizes, writable, depth)
            pointer = self.passed(self.caller.pointer_to(source))
        else:
            source = self.shaped(sizes, writable, depth)
            pointer = self.pointer_to(source)
            if not pointer.is_entry_argument:
                pointer = self.handed_on(pointer)
        stated = [number if self.sketch.one_in(3) else DYNAMIC for number in source.layout.numbers]
        return self.laid_over(pointer, source.layout, stated)
