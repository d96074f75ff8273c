"""`uncarry-buffers`: a memref that a loop carries from trip to trip becomes one buffer."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from ...analysis import Proof
from ...analysis.outcomes import Obstacle
from ...analysis.proofs.carried import Carried, prove_uncarried
from ...ir import Operation, Value
from ...ir.dialects import memref, scf
from ...ir.types import BufferType
from ..draft import Draft
from ..patterns import Answer, Proposal, pattern


@dataclass
class Uncarry(Proposal):
    carried: Carried
    buffer: Value

    def prove(self, draft: Draft) -> Proof:
        return prove_uncarried(self.carried, self.buffer, draft.added, draft.context.aliasing)

    def apply(self, draft: Draft) -> Iterable[Operation]:
        carried, loop = self.carried, self.carried.loop
        frees = [] if carried.is_unchanged else carried.frees
        carried.argument.replace_uses(self.buffer)
        carried.result.replace_uses(self.buffer)
        for op in filter(None, (loop, loop.body.last)):
            field = op.operand_fields[-1]
            field.assign(
                op, [value for k, value in enumerate(field.values(op)) if k != carried.position]
            )
        for values, position in (
            (loop.body.arguments, carried.position + 1),
            (loop.results, carried.position),
        ):
            del values[position]
            for index, value in enumerate(values):
                value.index = index
        draft.context.start_pass()  # values now flow differently
        return frees


def _propose(carried: Carried, draft: Draft) -> Uncarry:
    carried.check_trips()
    buffer = carried.initial
    if not carried.is_unchanged:
        try:
            carried.check_reuse()
        except Obstacle:
            carried.check_read_only(draft.context.aliasing, set())
            buffer = draft.add(memref.Alloc.create(result=carried.argument.type)).result
            draft.add(memref.Copy.create(source=carried.initial, target=buffer))
        with draft.at(carried.loop.body, carried.loop.body.last):
            draft.add(memref.Copy.create(source=carried.next, target=buffer))
            if carried.frees:
                draft.add(memref.Dealloc.create(memref=carried.next))
    return Uncarry(
        carried,
        buffer,
        code="buffer-uncarried",
        message=f"the loop no longer carries {carried.argument}",
    )


@pattern("uncarry-buffer", scf.Loop)
def uncarry_buffer(loop: scf.Loop, draft: Draft) -> Answer:
    obstacles = []
    for position, result in enumerate(loop.results):
        if isinstance(result.type, BufferType) and scf.yielded(loop.regions[0]):
            try:
                return _propose(Carried(loop, position), draft)
            except Obstacle as obstacle:
                obstacles.append(obstacle)
    if obstacles:
        raise obstacles[0]
    return None


PATTERNS = [uncarry_buffer]
