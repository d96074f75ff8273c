"""The buffers that lose a dealloc in an edit, and so may leak."""

from __future__ import annotations

from collections.abc import Iterator

from ...ir import Operation, Value
from ...ir.accesses import Effect
from ...ir.dialects import arith, memref, scf, views
from ..memory.chains import holder_of
from .edit import Edit


def once_freed(edit: Edit) -> Iterator[Value]:
    """Each buffer of the new code that an erased op may have freed, or that stands for one."""
    for op in edit.erased:
        for access in edit.former(op).accesses():
            if access.effect != Effect.FREE:
                continue
            base = former_base(edit, access.buffer)
            for buffer in (base, *_carried_as(edit, base, op)):
                if _is_there(edit, buffer):
                    yield buffer


def former_base(edit: Edit, buffer: Value) -> Value:
    """The buffer that this one was a view of."""
    while isinstance(buffer.op, views.View):
        buffer = edit.former(buffer.op).source
    return buffer


def _is_there(edit: Edit, value: Value) -> bool:
    maker = holder_of(value)
    return maker is not None and edit.is_in(maker) and value in maker.defined_values()


def _former_slot(edit: Edit, loop: scf.Loop, value: Value) -> int | None:
    """Which of the loop's carried values `value` was, as an argument or as a result."""
    for values in (edit.former(loop.body).arguments[1:], edit.former(loop).results):
        if value in values:
            return values.index(value)
    return None


def _carried_as(edit: Edit, base: Value, free: Operation) -> Iterator[Value]:
    """The buffers behind a memref that a loop no longer carries."""
    loop = holder_of(base)
    if not isinstance(loop, scf.Loop) or not edit.is_in(loop) or _is_there(edit, base):
        return
    slot, exit_ = _former_slot(edit, loop, base), edit.former(loop.body).last
    if slot is None or exit_ is None:
        return
    former, successors = edit.former(loop), edit.successors()
    initial, handed = former.initial[slot], edit.former(exit_).operands[slot]
    carried = edit.former(loop.body).arguments[slot + 1]
    kept = successors.get(carried) or successors.get(former.results[slot])
    if isinstance(handed.op, memref.Alloc):
        yield handed
    if kept and base is not carried:
        yield kept
    if kept is not initial and not _spares_initial(edit, loop, free):
        yield former_base(edit, initial)


def _spares_initial(edit: Edit, loop: scf.Loop, free: Operation) -> bool:
    """Whether `free` ran only under a flag that the loop carried, and that started as false."""
    guard = edit.former_parent(free)
    if not isinstance(guard, scf.If) or edit.former(free).block is not edit.former_blocks(guard)[0]:
        return False
    slot = _former_slot(edit, loop, edit.former(guard).condition)
    return slot is not None and arith.constant_of(edit.former(loop).initial[slot]) == 0
