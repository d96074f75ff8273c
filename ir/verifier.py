"""Checks structure, types and dominance. Each op adds its own rules."""

from __future__ import annotations

from collections.abc import Iterator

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
    seen: set[object] = set()
    for op in ops:
        # Fields look only at types and attributes, and most ops of a model repeat those of an
        # earlier op.
        key = op.attributes or (
            type(op),
            op.segments,
            *[id(value.type) for value in (*op.operands, *op.results)],
        )
        is_new = isinstance(key, dict) or key not in seen
        for problem in _shape_problems(op, with_fields=is_new):
            raise op.error(f"{op.name}: {problem}")
        if is_new and not isinstance(key, dict):
            seen.add(key)
    for op in ops:
        for problem in _meaning_problems(op, dominance):
            raise op.error(f"{op.name}: {problem}")


def first_problem(op: Operation, dominance: Dominance) -> str | None:
    """What is wrong with this op itself, or None if it is valid."""
    return next(_shape_problems(op), None) or next(_meaning_problems(op, dominance), None)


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


def _shape_problems(op: Operation, with_fields: bool = True) -> Iterator[str]:
    if not op.is_known:
        return
    yield from _count_problems(op)
    if op.is_terminator and op.next:
        yield "must be the last op of its block"
    if (
        op.parent_names
        and (parent := op.parent)
        and parent.is_known
        and parent.name not in op.parent_names
    ):
        yield f"belongs in {' or '.join(op.parent_names)}, not in {parent.name}"
    for field in op.fields.values() if with_fields else ():
        yield from field.verify(op)
    if op.regions and op.needs_terminators:
        for block in (block for region in op.regions for block in region.blocks):
            if not block.last or (block.last.is_known and not block.last.is_terminator):
                yield "a block in it does not end with a terminator"


def _meaning_problems(op: Operation, dominance: Dominance | None) -> Iterator[str]:
    if dominance and not op.is_opaque:
        for value in op.operands:
            if not dominance.reaches(value, op) and not _may_come_later(value, op, dominance):
                yield f"{value} is not defined on every path to this use"
    yield from op.verify()
    for source, target in op.flows():
        if not agree(source.type, target.type):
            yield f"{source} is {source.type}, but is passed on as {target.type}"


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
