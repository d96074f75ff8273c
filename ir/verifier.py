"""Checks structure, types and dominance. Each op adds its own rules."""

from __future__ import annotations

from collections.abc import Hashable, Iterator

from .core import Operation, Value
from .dominance import Dominance
from .fields import Property
from .types import agree


def verify(root: Operation) -> None:
    """Raises InputError at the first op that is not valid."""
    verify_with(root, Dominance())


def verify_with(root: Operation, dominance: Dominance | None) -> None:
    """With no `dominance`, every value is known to be defined ahead of its uses."""
    ops = root.walk()
    # An op's own rules look at its neighbours, so every op's shape is checked first.
    well_formed: set[Hashable] = set()
    for op in ops:
        if problem := _shape_problem(op, well_formed):
            raise op.error(f"{op.name}: {problem}")
    for op in ops:
        if problem := _meaning_problem(op, dominance):
            raise op.error(f"{op.name}: {problem}")


def first_problem(
    op: Operation, dominance: Dominance | None, well_formed: set[Hashable]
) -> str | None:
    """What is wrong with this op itself, or None if it is valid.

    `well_formed` remembers the forms of op that have passed, and is empty at first.
    """
    return _shape_problem(op, well_formed) or _meaning_problem(op, dominance)


def has_all_parts(op: Operation) -> bool:
    """Whether each field of a known op can be read, whatever its type."""
    properties = (field for field in op.fields.values() if isinstance(field, Property))
    return not any(_count_problems(op)) and not any(any(field.verify(op)) for field in properties)


def _count_problems(op: Operation) -> Iterator[str]:
    singles = sum([field.is_single for field in op.result_fields])
    if len(op.results) < singles or (
        len(op.results) > singles and singles == len(op.result_fields)
    ):
        yield f"expected {singles} results, but there are {len(op.results)}"
    if op.region_count not in (None, len(op.regions)):
        yield f"expected {op.region_count} regions, but there are {len(op.regions)}"
    if op.successor_count not in (None, len(op.successors)):
        yield f"expected {op.successor_count} successors, but there are {len(op.successors)}"


def _shape_problem(op: Operation, well_formed: set[Hashable]) -> str | None:
    if not op.is_known:
        return None
    # Counts and fields depend on nothing else, and most ops repeat the form of an earlier one.
    counts = op.segments, len(op.operands), len(op.regions), len(op.successors)
    types = [value.type._key for value in (*op.operands, *op.results)]
    form = None if op.attributes else (type(op), counts, *types)
    is_new = form not in well_formed
    if is_new and (problem := next(_count_problems(op), None)):
        return problem
    if op.is_terminator and op.next:
        return "must be the last op of its block"
    parent = op.parent if op.parent_names else None
    if parent and parent.is_known and parent.name not in op.parent_names:
        return f"belongs in {' or '.join(op.parent_names)}, not in {parent.name}"
    if is_new:
        for problem in (problem for field in op.fields.values() for problem in field.verify(op)):
            return problem
        if form:
            well_formed.add(form)
    for region in op.regions if op.needs_terminators else ():
        for block in region.blocks:
            if not block.last or (block.last.is_known and not block.last.is_terminator):
                return "a block in it does not end with a terminator"
    return None


def _meaning_problem(op: Operation, dominance: Dominance | None) -> str | None:
    if dominance and not op.is_opaque:
        for value in op.operands:
            if not dominance.reaches(value, op) and not _may_come_later(value, op, dominance):
                return f"{value} is not defined on every path to this use"
    for problem in op.verify():
        return problem
    for source, target in op.flows():
        if op.keeps_types and not agree(source.type, target.type):
            return f"{source} is {source.type}, but is passed on as {target.type}"
    return None


def _may_come_later(value: Value, op: Operation, dominance: Dominance) -> bool:
    """Whether the use may come before the definition.

    It may in a block that never runs, in a module, and perhaps in an unknown op.
    """
    if op.block and op.block is value.block and not dominance.is_reachable(op.block):
        return True
    user, holder = op.ancestor_in(value.block), value.block and value.block.parent
    if not user or not holder or (holder.is_known and holder.needs_terminators):
        return False
    return not any(outer.is_isolated for outer in op.ancestors() if outer.ancestor_in(value.block))
