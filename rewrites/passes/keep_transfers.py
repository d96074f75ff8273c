"""`keep-transfers`: the next pass leaves each copy between two memory spaces."""

from __future__ import annotations

from ...ir import MemRefType
from ...ir.dialects import memref
from ...ir.types import BufferType
from ..builder import PatternBuilder
from ..patterns import Answer, Refusal, pattern


@pattern("keep-transfer", memref.Copy)
def keep_transfer(copy: memref.Copy, builder: PatternBuilder) -> Answer:
    """Refuses a copy between two memory spaces, which a back end may turn into a DMA."""
    source, target = copy.source.type, copy.target.type
    assert isinstance(source, BufferType) and isinstance(target, BufferType)
    is_empty = any(isinstance(type_, MemRefType) and 0 in type_.shape for type_ in (source, target))
    if source.space == target.space or is_empty:
        return None
    return Refusal(
        "kept-transfer",
        f"the copy moves data from {_space(source)} to {_space(target)}, so it stays a copy",
    )


def _space(type_: BufferType) -> str:
    return f"memory space {type_.space}" if type_.space else "the default memory space"
