"""Proves that some `memref<T>` became `memref<1xT>`, and that all else is as it was.

The two types have one element at the same address. So the edit is right if each promoted value is
only handed on, freed, or accessed at index 0, and if the types still agree everywhere.
"""

from __future__ import annotations

from collections.abc import Sequence

from ...ir import MemRefType, Operation, Type, Value
from ...ir.attributes import Attribute, LiteralAttr
from ...ir.dialects import arith, cf, func, gpu, memref, scf, views
from ...ir.dialects.builtin import SymbolUser
from ...ir.types import FunctionType
from ..accesses.callers import Callers
from ..accesses.chains import holder_of
from ..outcomes import Proof, refuted, where
from .edit import Edit, changed_fields

# The ops that mean the same for either rank.
_CARRIERS = (
    scf.Structured,
    scf.Yield,
    scf.Condition,
    cf.Jump,
    arith.Select,
    func.Return,
    func.Call,
)
_MAKERS = (*_CARRIERS, func.Function, memref.Allocation, memref.GetGlobal)
_USERS = (*_CARRIERS, memref.Access, memref.Dealloc, views.ReinterpretCast)


def prove_promotion(edit: Edit, callers: Callers) -> Proof:
    """The verifier has passed every op that the edit touched."""
    for op in (*edit.erased, *edit.moved, *edit.added):
        if not isinstance(op, arith.Constant) and not (op in edit.added and _is_bridge(op, edit)):
            raise refuted(f"{where(op)} is new, gone, or has moved")
    for value in edit.retyped:
        _check_value(value, edit, callers)
    for op in (*edit.rewired, *edit.altered):
        if not (_has_same_operands(op, edit) and _has_same_shape(op, edit)):
            raise refuted(f"{where(op)} has changed in more than the rank of a memref")
        _check_attributes(op, edit, callers)
    lines = (
        "each value keeps its one element at the same address",
        "every access indexes it with 0, all types agree, and every other op is as it was",
    )
    return Proof(lines, method="promote-rank0")


def _is_promotion(old: Type, new: Type) -> bool:
    if not isinstance(old, MemRefType) or not isinstance(new, MemRefType):
        return False
    if not old.layout or not new.layout:
        return False
    has_gained_a_unit_dimension = old.shape == () and new.shape == new.layout.strides == (1,)
    return (
        has_gained_a_unit_dimension
        and old.element == new.element
        and old.space == new.space
        and old.is_identity == new.is_identity
        and old.layout.offset == new.layout.offset
    )


def _are_promotions(old: Sequence[Type], new: Sequence[Type]) -> bool:
    return len(old) == len(new) and all(a == b or _is_promotion(a, b) for a, b in zip(old, new))


def _is_bridge(op: Operation | None, edit: Edit) -> bool:
    """Whether a view gives a promoted value its old type again."""
    if not isinstance(op, views.Subview) or op.source not in edit.retyped:
        return False
    return op.offsets == (0,) and op.result.type == edit.former(op.source).type


def _check_value(value: Value, edit: Edit, callers: Callers) -> None:
    if not _is_promotion(edit.former(value).type, value.type):
        raise refuted(f"{value.type} is not {edit.former(value).type} with rank 1")
    maker = holder_of(value)
    exits = [block.last for region in (maker.regions if maker else ()) for block in region.blocks]
    if isinstance(maker, gpu.Function):
        raise refuted(f"the type of {value} is fixed by the code that launches its kernel")
    if not isinstance(maker, _MAKERS) or not all(op and op.is_known for op in exits):
        raise refuted(f"the type of {value} is fixed where it is made")
    for op in (maker, *value.users):
        is_captured = op.is_terminator and op.accesses() and not isinstance(op, func.Return)
        is_stored = isinstance(op, memref.Access) and op.is_store and op.element is value
        is_foreign = op.is_terminator and op.parent is not None and not op.parent.is_known
        target = callers.target_of(op) if isinstance(op, SymbolUser) else op
        is_allowed = op is maker or isinstance(op, _USERS) or _is_bridge(op, edit)
        if (
            not is_allowed
            or is_captured
            or is_stored
            or is_foreign
            or not (target and target.is_known)
        ):
            raise refuted(f"{where(op)} depends on the rank of {value}")


def _has_same_operands(op: Operation, edit: Edit) -> bool:
    old, new = edit.former(op).operands, op.operands
    if isinstance(op, memref.Access) and op.memref in edit.retyped:
        position = op.index_map.results if op.index_map else map(arith.constant_of, op.indices)
        return list(position) == [0] and new[: len(old)] == old
    bridged = [
        value.op.operands[0] if value.op and _is_bridge(value.op, edit) else value for value in new
    ]
    return tuple(bridged) == old and op.segments == edit.former(op).segments


def _has_same_shape(op: Operation, edit: Edit) -> bool:
    former, blocks = edit.former(op), [block for region in op.regions for block in region.blocks]
    is_alike = changed_fields(op, former) <= {"attributes", "segments"}
    has_same_arguments = all(block.arguments == edit.former(block).arguments for block in blocks)
    return is_alike and blocks == edit.former_blocks(op) and has_same_arguments


def _check_attributes(op: Operation, edit: Edit, callers: Callers) -> None:
    old, new = edit.former(op).attributes, op.attributes
    changed = [key for key in {*old, *new} if old.get(key) != new.get(key)]
    for key in changed:
        if key not in old or key not in new or not _is_promoted(op, key, old[key], new[key], edit):
            raise refuted(f"'{key}' of {where(op)} has changed in more than a rank")
    if changed and isinstance(op, func.Function | memref.Global):
        if isinstance(op, func.Function) and op.is_declaration:
            raise refuted(f"the type of @{op.symbol} is fixed by code that is elsewhere")
        for user in callers.mentions(edit.root, op.symbol):
            target = callers.target_of(user) if isinstance(user, SymbolUser) else None
            if not isinstance(user, SymbolUser) or not target or any(user.verify_target(target)):
                raise refuted(f"{where(user)} may rely on the type of @{op.symbol}")


def _is_promoted(op: Operation, key: str, old: Attribute, new: Attribute, edit: Edit) -> bool:
    if isinstance(op, memref.Access):
        return key == "map" and op.memref in edit.retyped
    if isinstance(op, memref.Global) and key == "initial_value":
        if not (isinstance(old, LiteralAttr) and isinstance(new, LiteralAttr)):
            return False
        return old.value == new.value and getattr(new.type, "shape", None) == op.type.shape
    if isinstance(old.value, FunctionType) and isinstance(new.value, FunctionType):
        sides = (old.value.inputs, new.value.inputs), (old.value.results, new.value.results)
        return key == "function_type" and all(_are_promotions(*side) for side in sides)
    return isinstance(op, memref.Global) and key == "type" and _is_promotion(old.value, new.value)
