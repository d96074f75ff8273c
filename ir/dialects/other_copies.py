"""Copies by other names, from three dialects."""

from __future__ import annotations

from ..accesses import Effect
from ..attributes import IntegerAttr
from ..composite import Composite
from ..fields import MEMREF, RANKED, Operand, Operands, Property, Result
from ..types import INDEX, MemRefType
from .views import ranked


def size_text(name: str, buffer: str, type_: MemRefType, dim: int) -> str:
    """Ops that define `name` as one size of a memref."""
    if isinstance(size := type_.shape[dim], int):
        return f"{name} = arith.constant {size} : index\n"
    position = f"{name}_dim = arith.constant {dim} : index\n"
    return f"{position}{name} = memref.dim {buffer}, {name}_dim : {type_.canonical()}\n"


class Clone(Composite):
    """A new buffer with the contents of another."""

    name = "bufferization.clone"
    syntax = " $source$attrs : type($source) to type($result)"
    source = Operand(MEMREF, Effect.READ)
    result = Result(MEMREF)

    @property
    def is_modelled(self) -> bool:
        """False unless the result is row-major, and has the source's shape and elements."""
        source, result = self.source.type, self.result.type
        if not (isinstance(source, MemRefType) and isinstance(result, MemRefType)):
            return False
        return result.is_identity and (source.shape, source.element) == (
            result.shape,
            result.element,
        )

    def defining_text(self) -> str:
        source, result = ranked(self.source), ranked(self.result).canonical()
        dynamic = [dim for dim, size in enumerate(source.shape) if not isinstance(size, int)]
        return (
            "".join(size_text(f"%size{dim}", "%0", source, dim) for dim in dynamic)
            + f"%r0 = memref.alloc({', '.join(f'%size{dim}' for dim in dynamic)}) : {result}\n"
            + f"memref.copy %0, %r0 : {source.canonical()} to {result}"
        )


class Realloc(Composite):
    """Frees a buffer, and gives a new one that starts with its elements."""

    name = "memref.realloc"
    syntax = " $source{?($size)?}$attrs : type($source) to type($result)"
    alignment = Property(IntegerAttr, optional=True)
    source = Operand(RANKED, Effect.READ | Effect.FREE)
    size = Operands(INDEX)
    result = Result(RANKED)

    @property
    def is_modelled(self) -> bool:
        """False unless both are rows of the same elements, and a dynamic one is given its size."""
        old, new = self.source.type, self.result.type
        if not (isinstance(old, MemRefType) and isinstance(new, MemRefType)):
            return False
        are_rows = all(each.rank == 1 and each.is_identity for each in (old, new))
        is_sized = len(self.size) == (not new.has_static_shape)
        return are_rows and is_sized and (old.element, old.space) == (new.element, new.space)

    def defining_text(self) -> str:
        old, new = ranked(self.source), ranked(self.result)
        aligned = f"{{alignment = {self.alignment}}}" if self.alignment else ""
        text = f"%r0 = memref.alloc({'%1' if self.size else ''}) {aligned} : {new.canonical()}\n"
        if old.has_static_shape and new.has_static_shape:
            count = kept = min(old.shape[0], new.shape[0])
        else:
            count, kept = "%count", old.shape[0] if not old.has_static_shape else new.shape[0]
            text += size_text("%old", "%0", old, 0) + size_text("%new", "%r0", new, 0)
            text += "%count = arith.minsi %old, %new : index\n"
        part = MemRefType((kept,), old.element, space=old.space).canonical()
        for name, buffer, type_ in (("%from", "%0", old), ("%to", "%r0", new)):
            types = f"{type_.canonical()} to {part}"
            text += f"{name} = memref.subview {buffer}[0] [{count}] [1] : {types}\n"
        text += f"memref.copy %from, %to : {part} to {part}\n"
        return f"{text}memref.dealloc %0 : {old.canonical()}"


class Memcpy(Composite):
    """A copy that may cross to or from a device. The form that waits for tokens is not modelled."""

    name = "gpu.memcpy"
    syntax = " $target, $source$attrs : type($target), type($source)"
    target = Operand(RANKED, Effect.WRITE)
    source = Operand(RANKED, Effect.READ)

    @property
    def is_modelled(self) -> bool:
        """False unless both sides are row-major, and have one shape."""
        sides = [each.type for each in self.operands if isinstance(each.type, MemRefType)]
        shapes = {(side.shape, side.element) for side in sides}
        return len(sides) == 2 and len(shapes) == 1 and all(side.is_identity for side in sides)

    def defining_text(self) -> str:
        return (
            f"memref.copy %1, %0 : {self.source.type.canonical()} to {self.target.type.canonical()}"
        )
