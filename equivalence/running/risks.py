"""What a symbolic run takes for granted of an address. A new run may risk only what the old did."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from typing import TYPE_CHECKING, cast

from ...ir.dialects import memref as memref_ops
from ...ir.dialects import vector
from ...ir.semantics import MemRef

if TYPE_CHECKING:
    from .interpreter import Interpreter


def risks_of_access(machine: Interpreter, memref: MemRef, cell: int) -> Iterator[Hashable]:
    """Each promise of the present op, which the caller's buffer or the allocator may break."""
    op, allocation = machine.op, memref.allocation
    owner = allocation.name if allocation.name in machine.shared else None
    place, lane = (owner, allocation.alignment, cell), 0
    if "alignment" in op.attributes and isinstance(op, vector.Contiguous):
        # It is said of the first lane alone.
        whole = cast(MemRef, machine.values[op.memref])
        lane = memref.layout.offset - whole.layout.address(op.start(machine))
    for key in ("alignment", "invariant"):
        if key in op.attributes:
            yield key, op.attributes[key].value, place, lane
    needed = memref_ops.alignment_of(memref.element, op)
    given = allocation.alignment or memref_ops.alignment_of(allocation.element, op)
    if given % needed or memref.byte_shift % needed:
        yield "element", needed, place
