"""`promote-rank0`: `memref<T>` becomes `memref<1xT>`. It is still passed by reference."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from ...analysis import Proof
from ...analysis.outcomes import Obstacle
from ...analysis.proofs.rank0 import (
    Member,
    Slot,
    demoted,
    is_rank0,
    promoted,
    prove_promotion,
    slots_of,
)
from ...ir import Operation, Value
from ...ir.affine import AffineMap
from ...ir.attributes import AffineMapAttr, LiteralAttr, SymbolAttr, TypeAttr
from ...ir.dialects import func, memref, views
from ...ir.types import FunctionType, TensorType
from ..draft import Draft
from ..patterns import Answer, Proposal, pattern
from .elide_copies import unroll


@dataclass
class Promote(Proposal):
    values: list[Value]
    changed: list[Operation]

    def prove(self, draft: Draft) -> Proof:
        return prove_promotion(
            draft.context.rank0_groups, self.values, self.changed, draft.context.dominance
        )

    def touched(self, draft: Draft) -> Sequence[Operation]:
        return self.changed

    def apply(self, draft: Draft) -> Iterable[Operation]:
        return ()


def _remember(op: Operation, draft: Draft) -> None:
    operands, segments, attributes = op.operands, op.segments, dict(op.attributes)

    def restore() -> None:
        op.set_operands(operands)
        op.segments, op.attributes = segments, attributes

    draft.on_discard(restore)


def _promote_slot(slot: Slot) -> None:
    symbol = slot.symbol
    if isinstance(symbol, memref.Global):
        symbol.attributes["type"] = TypeAttr(promoted(symbol.type))
        if isinstance(initial := symbol.attributes.get("initial_value"), LiteralAttr):
            symbol.attributes["initial_value"] = replace(
                initial, type=TensorType((1,), symbol.type.element), spelling=""
            )
        return
    sides = [list(symbol.type.inputs), list(symbol.type.results)]
    sides[slot.is_result][slot.position] = promoted(sides[slot.is_result][slot.position])
    symbol.attributes["function_type"] = TypeAttr(FunctionType(*map(tuple, sides)))


def _promote_value(value: Value, draft: Draft) -> None:
    old = value.type
    value.type = promoted(old)
    draft.on_discard(lambda: setattr(value, "type", old))
    for user in value.users:
        assert user.block
        with draft.at(user.block, user):
            if isinstance(user, memref.Access) and user.index_map:
                user.attributes["map"] = AffineMapAttr(
                    AffineMap(user.index_map.dims, user.index_map.symbols, (0,))
                )
            elif isinstance(user, memref.Access):
                user.operand_fields[-1].assign(user, [draft.index(0)])
            elif isinstance(user, views.View) and not isinstance(user, views.ReinterpretCast):
                bridge = views.Subview.create(
                    source=value, offsets=[0], sizes=[1], steps=[1], result=demoted(value.type)
                )
                user.replace_operand(value, draft.add(bridge).result)


def _propose(members: Sequence[Member], draft: Draft) -> Promote:
    values = [member for member in members if isinstance(member, Value)]
    slots = [member for member in members if isinstance(member, Slot)]
    makers = [value.op or (value.block and value.block.parent) for value in values]
    users = [user for value in values for user in value.users]
    changed = [
        op for op in dict.fromkeys([*(slot.symbol for slot in slots), *makers, *users]) if op
    ]
    before = draft.context.quote(changed)
    for op in changed:
        _remember(op, draft)
    for slot in slots:
        _promote_slot(slot)
    for value in values:
        _promote_value(value, draft)
    public = dict.fromkeys(
        slot.symbol for slot in slots if slot.symbol.visibility in (None, "public")
    )
    if public:
        names = ", ".join(str(SymbolAttr(symbol.symbol)) for symbol in public)
        code, message = (
            "signature-changed",
            f"the public signature of {names} now has memref<1xT> where it had memref<T>",
        )
    else:
        subject = SymbolAttr(slots[0].symbol.symbol) if slots else values[0]
        code, message = "rank0-promoted", f"{subject} now uses memref<1xT> where it had memref<T>"
    return Promote(values, changed, code=code, message=message, before=before)


@pattern("promote-rank0", (func.Function, memref.Global, memref.Allocation))
def promote(op: func.Function | memref.Global | memref.Allocation, draft: Draft) -> Answer:
    seeds: Sequence[Member] = (
        [op.result] * is_rank0(op.type) if isinstance(op, memref.Allocation) else slots_of(op)
    )
    members: dict[Member, None] = {}
    obstacles = []
    for seed in seeds:
        try:
            members |= dict.fromkeys(draft.context.rank0_groups.group(seed))
        except Obstacle as obstacle:
            obstacles.append(obstacle)
    if obstacles and not members:
        raise obstacles[0]
    return _propose(list(members), draft) if members else None


@pattern("unroll-rank0-copy", memref.Copy)
def unroll_copy(copy: memref.Copy, draft: Draft) -> Answer:
    """A copy ties the ranks of two buffers together; a load and a store do not."""
    return (
        unroll(copy, draft, ())
        if all(is_rank0(operand.type) for operand in copy.operands)
        else None
    )


PREPARATION = [unroll_copy]
PATTERNS = [promote]
