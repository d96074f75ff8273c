"""Verifies every op that an edit may have made invalid."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..analysis.accesses.chains import holder_of
from ..analysis.checker.edit import Edit
from ..analysis.outcomes import Obstacle, where
from ..analysis.planning.analyses import Analyses
from ..ir import Operation, Value
from ..ir.affine import AffineMap
from ..ir.core import OpaqueOp
from ..ir.dialects import affine, linalg, scf, vector
from ..ir.dialects.alloca_scope import AllocaScope
from ..ir.dialects.builtin import SymbolUser
from ..ir.types import BufferType
from ..ir.verifier import first_problem, has_all_parts


def invalid(message: str) -> Obstacle:
    """The pattern's mistake: it left IR that is not valid."""
    return Obstacle("invalid-rewrite", f"the pattern left invalid IR: {message}")


def check_valid(edit: Edit, analyses: Analyses) -> None:
    """Raises an Obstacle unless MLIR would accept, and could lower, the edited IR."""
    for op in edit.altered:
        former = edit.former(op)
        if type(op) is not type(former) or op.name != former.name:
            raise invalid(f"{former.name} was given another name or class; build a new op")
    for value in edit.journal.touched(Value):
        maker = edit.former(value).op
        if maker is not value.op and maker and edit.was_in(maker):
            raise invalid(f"{value} was given to another op; replace its uses")
    ops = dict.fromkeys(op for op in _touched(edit) if edit.is_in(op))
    for op in ops:
        if op.operand_fields and sum(op.segments) != len(op.operands):
            raise invalid(f"{op.name} cannot take {len(op.operands)} operands")
    for op in ops:
        if problem := _problem(op, edit, analyses):
            raise invalid(f"{op.name}: {problem}")
    own = (op for op in ops if op not in edit.only_rewired)
    for op in dict.fromkeys((*own, *(op.parent for op in ops))):
        if isinstance(op, linalg.Structured) and not op.is_printed_whole:
            raise invalid(f"the body of {op.name} is not the one that its text implies")
    for op in (op for op in (*edit.rewired, *edit.altered) if op.is_opaque):
        for old, new in edit.changed_operands(op):
            if old.type != new.type or not (old.name == new.name or _may_rename(op, new)):
                message = f"{op.name} names {old} in text that is not understood"
                raise Obstacle("opaque-use", message, op)
    transfers = (op for op in edit.rewired if isinstance(op, vector.Transfer))
    for op in (*edit.added, *edit.moved, *transfers):
        _check_room_for_control_flow(op, edit)
    _check_affine_operands(edit)


def _may_rename(op: Operation, new: Value) -> bool:
    """An opaque op may take another memref, if no name in its text could be taken for that one."""
    assert isinstance(op, OpaqueOp)
    taken = {name.partition("#")[0] for name in (*op.mentioned, *op.private_names)}
    is_free = bool(new.name) and new.name.partition("#")[0] not in taken
    return isinstance(new.type, BufferType) and is_free


def _touched(edit: Edit) -> Iterator[Operation]:
    for op in (*edit.added, *edit.moved):
        yield from op.walk()
    changed = [*edit.rewired, *edit.altered]
    yield from changed
    # An op that moves up its block is still ahead of all that it was ahead of, if that stays put.
    moved = (op for op in edit.moved if not _has_moved_up(op, edit))
    for op in (*edit.erased, *moved, *edit.altered):
        former = edit.former(op)
        arguments = (v for b in edit.former_blocks(op) for v in edit.former(b).arguments)
        yield from (user for value in (*former.results, *arguments) for user in value.users)
    for op in edit.altered:
        yield from (b.last for region in op.regions for b in region.blocks if b.last)
    for op in (*edit.added, *edit.moved, *edit.erased, *changed):
        if op.is_terminator or (op.block and not op.next):
            yield from filter(None, (op.parent, edit.former_parent(op), op.previous))


def _has_moved_up(op: Operation, edit: Edit) -> bool:
    """Whether each op that stayed in the block and came after `op` still does."""
    former = edit.former(op)
    following = former.next
    while following and (not following.block or _was_placed(following, edit)):
        following = edit.former(following).next
    return op.block is former.block and following is not None and op.order < following.order


def _was_placed(op: Operation, edit: Edit) -> bool:
    return edit.former(op).placements != op.placements


def _problem(op: Operation, edit: Edit, analyses: Analyses) -> str | None:
    operands = dict.fromkeys(op.operands)
    for value in operands:
        maker = value.op
        holder = maker or holder_of(value)
        siblings = maker.results if maker else value.block.arguments if value.block else []
        is_listed = value.index < len(siblings) and siblings[value.index] is value
        if not holder or not is_listed or not edit.is_in(holder):
            return f"{value} is used, but is not defined any more"
    # The verifier lets an unknown op's region be a graph, but an edit may not count on that.
    early = [value for value in operands if not analyses.dominance.reaches(value, op)]
    for value in early:
        is_new_use = not edit.was_in(op) or value not in edit.former(op).operands
        if is_new_use or any(each in edit.moved for each in (value.op, op, *op.ancestors())):
            return f"{value} is used ahead of its definition"
    may_be_unmodelled = type(op).is_modelled is not Operation.is_modelled
    if may_be_unmodelled and op.is_known and has_all_parts(op) and not op.is_modelled:
        return "it has a form that is not understood"
    if problem := first_problem(op, analyses.dominance if early else None, analyses.well_formed):
        return problem
    name = op.attributes.get("sym_name")
    if name and sum(other.attributes.get("sym_name") == name for other in op.block or ()) > 1:
        return f"the symbol {name} is defined twice"
    if isinstance(op, SymbolUser):
        target = analyses.callers.target_of(op)
        if target and target.is_known:
            return next(op.verify_target(target), None)
        if not edit.was_in(op):
            return f"@{op.symbol} is not defined"
    return None


def _check_room_for_control_flow(op: Operation, edit: Edit) -> None:
    """A loop lowers to several blocks, which an alloca scope or an unknown op may not allow."""
    holder, block = op.parent, op.block
    # A transfer lowers to a loop on some layouts.
    may_loop = isinstance(op, vector.Transfer) and isinstance(holder, AllocaScope)
    if not (may_loop or _is_control_flow(op)) or not holder:
        return
    if holder.is_known and not isinstance(holder, AllocaScope):
        return
    assert block and block.region
    is_function = "function_type" in (*holder.attributes, *_property_names(holder))
    had_control_flow = any(map(_is_control_flow, edit.former_ops(block)))
    if not (is_function or had_control_flow or len(block.region.blocks) > 1):
        message = f"a loop lowers to several blocks, and {holder.name} may allow only one"
        raise Obstacle("single-block-region", message, holder)


def _is_control_flow(op: Operation) -> bool:
    """A linalg op counts, as it lowers to loops."""
    return isinstance(op, scf.Structured | linalg.Structured) and not isinstance(op, AllocaScope)


def _property_names(op: Operation) -> list[str]:
    return getattr(op, "properties", "").replace("{", " ").split()


def _check_affine_operands(edit: Edit) -> None:
    """An affine op takes only certain values, and what a value is depends on how it is computed."""
    for op in (inner for added in edit.added for inner in added.walk()):
        _require_affine(op, op.operands)
    suspects: list[tuple[Operation, Value]] = []
    for op in (*edit.rewired, *edit.altered):
        former = edit.former(op).operands
        suspects += ((op, value) for value in op.operands if value not in former)
    for op in edit.moved:
        if op.is_pure and op.operands and op.block is not edit.former(op).block:
            suspects += ((user, value) for value in op.results for user in value.users)
    seen: set[Operation] = set()
    for op, value in suspects:
        if affine.is_symbol(value):
            continue
        _require_affine(op, [value])
        if op.is_pure and op not in seen:
            seen.add(op)
            suspects += ((user, result) for result in op.results for user in result.users)


def _require_affine(op: Operation, values: Sequence[Value]) -> None:
    for map_, inputs in _affine_maps(op):
        for position, value in enumerate(inputs):
            if value not in values or affine.is_symbol(value):
                continue
            is_dimension, needs_symbol = affine.is_dimension(value), position >= map_.dims
            if isinstance(op, affine.Apply):
                is_valid = not (is_dimension and needs_symbol)
            else:
                is_valid = is_dimension and not needs_symbol
            if not is_valid:
                role = "symbol" if needs_symbol else "dimension"
                raise invalid(f"{value} may not be a valid {role} of {where(op)}")


def _affine_maps(op: Operation) -> list[tuple[AffineMap, Sequence[Value]]]:
    if isinstance(op, affine.For | affine.Parallel):
        return op.sides()
    if isinstance(op, affine.If):
        return [(op.condition.constraints, op.inputs)]
    if isinstance(op, affine.Apply):
        return [(op.map, op.inputs)]
    return [(op.map, op.indices)] if isinstance(op, affine.Access) else []
