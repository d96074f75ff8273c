"""`promote-rank0`: `memref<T>` becomes `memref<1xT>`. It is still passed by reference."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ....analysis.accesses.chains import holder_of
from ....analysis.outcomes import Obstacle
from ....ir import Value
from ....ir.affine import AffineMap
from ....ir.attributes import AffineMapAttr, LiteralAttr, SymbolAttr, TypeAttr
from ....ir.dialects import func, memref, views
from ....ir.types import FunctionType, TensorType
from ...builder import PatternBuilder
from ...patterns import Answer, Promoted, pattern
from ..shared.copies import unroll
from .groups import Member, Rank0Groups, Slot, demoted, is_rank0, promoted, slots_of


def _promote_slot(slot: Slot) -> None:
    symbol = slot.symbol
    if isinstance(symbol, memref.Global):
        symbol.attributes["type"] = TypeAttr(promoted(symbol.type))
        if isinstance(initial := symbol.attributes.get("initial_value"), LiteralAttr):
            symbol.attributes["initial_value"] = replace(
                initial, type=TensorType((1,), symbol.type.element)
            )
        return
    inputs, results = list(symbol.type.inputs), list(symbol.type.results)
    types = results if slot.is_result else inputs
    types[slot.position] = promoted(types[slot.position])
    symbol.attributes["function_type"] = TypeAttr(FunctionType(tuple(inputs), tuple(results)))


def _promote_value(value: Value, builder: PatternBuilder) -> None:
    value.type = promoted(value.type)
    for user in value.users:
        assert user.block
        with builder.at(user.block, user):
            if isinstance(user, memref.Access) and user.index_map:
                user.attributes["map"] = AffineMapAttr(
                    AffineMap(user.index_map.dims, user.index_map.symbols, (0,))
                )
            elif isinstance(user, memref.Access):
                user.operand_fields[-1].assign(user, [builder.index(0)])
            elif isinstance(user, views.View) and not isinstance(user, views.ReinterpretCast):
                bridge = views.Subview.create(
                    source=value, offsets=[0], sizes=[1], steps=[1], result=demoted(value.type)
                )
                user.replace_operand(value, builder.add(bridge).result)


def _propose(members: Sequence[Member], builder: PatternBuilder) -> Promoted:
    values = [member for member in members if isinstance(member, Value)]
    slots = [member for member in members if isinstance(member, Slot)]
    makers = [holder_of(value) for value in values]
    users = [user for value in values for user in value.users]
    changed = [
        op for op in dict.fromkeys([*(slot.symbol for slot in slots), *makers, *users]) if op
    ]
    before = builder.context.quote(changed)
    for slot in slots:
        _promote_slot(slot)
    for value in values:
        _promote_value(value, builder)
    public = dict.fromkeys(
        slot.symbol for slot in slots if slot.symbol.visibility in (None, "public")
    )
    if public:
        names = ", ".join(str(SymbolAttr(symbol.symbol)) for symbol in public)
        code = "signature-changed"
        message = f"the public signature of {names} now has memref<1xT> where it had memref<T>"
    else:
        subject = SymbolAttr(slots[0].symbol.symbol) if slots else values[0]
        code, message = "rank0-promoted", f"{subject} now uses memref<1xT> where it had memref<T>"
    return Promoted(code=code, message=message, before=before)


@pattern("promote-rank0", (func.Function, memref.Global, memref.Allocation))
def promote(
    op: func.Function | memref.Global | memref.Allocation, builder: PatternBuilder
) -> Answer:
    """Gives rank 1 to the op's rank-0 memrefs, and to all that must have their type."""
    if isinstance(op, memref.Allocation):
        seeds = [op.result] if is_rank0(op.type) else []
    else:
        seeds = slots_of(op)
    members: dict[Member, None] = {}
    obstacles = []
    for seed in seeds:
        try:
            members |= dict.fromkeys(builder.context.once_per_pass(Rank0Groups).group(seed))
        except Obstacle as obstacle:
            obstacles.append(obstacle)
    if obstacles and not members:
        raise obstacles[0]
    return _propose(list(members), builder) if members else None


@pattern("unroll-rank0-copy", memref.Copy)
def unroll_copy(copy: memref.Copy, builder: PatternBuilder) -> Answer:
    """A copy ties the ranks of two buffers together; a load and a store do not."""
    if not all(is_rank0(operand.type) for operand in copy.operands):
        return None
    return unroll(copy, builder, ())


PREPARATION = [unroll_copy]
PATTERNS = [promote]
