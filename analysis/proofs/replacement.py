"""Proves that new ops and values may take the place of one op. The kind of the op decides what must be shown."""

from __future__ import annotations

from collections.abc import Sequence

from ...ir import INDEX, IntegerType, Operation, Value
from ...ir.dialects import arith, memref, vector
from ..memory.elements import access_indices, element_at
from ..memory.scope import Scope
from ..outcomes import Proof, refuted, unknown
from .copies import prove_copy
from .emitted import Reading, check_harmless


def prove_replacement(
    op: Operation, new: Sequence[Operation], values: Sequence[Value | None]
) -> Proof:
    """`values` has an entry for each result of `op`; None leaves that result, and so the op, in place."""
    if len(values) != len(op.results):
        raise refuted(
            f"{op.name} has {len(op.results)} results, but {len(values)} values replace them"
        )
    for result, value in zip(op.results, values):
        if value and value.type != result.type:
            raise refuted(f"{result} is {result.type}, but its replacement is {value.type}")
    effects = [added for added in new if not added.is_pure]
    if any(added.block is not op.block or _effect_between(added, op, new) for added in effects):
        raise unknown("a new op with effects is not where the old op is")
    if isinstance(op, memref.Copy):
        return prove_copy(op, sorted(new, key=lambda added: added.order))
    if isinstance(op, memref.Access):
        if len(effects) != 1 or list(values) != effects[0].results:
            raise unknown("an access must be replaced by one access, and its result by that one's")
        return prove_access(op, effects[0], [added for added in new if added.is_pure])
    if op.is_pure or isinstance(op, memref.Allocation):
        return _prove_values(op, new, values)
    raise unknown(f"the prover has no rule for replacing {op.name}")


def _effect_between(first: Operation, last: Operation, new: Sequence[Operation]) -> bool:
    current: Operation | None = first
    while current and current is not last and (current.is_pure or current in new):
        current = current.next
    return current is not last


def prove_access(
    old: memref.Access, new: Operation, pure: Sequence[Operation], *, expands_division: bool = False
) -> Proof:
    if not isinstance(new, memref.Access) or new.is_store != old.is_store:
        raise refuted(f"{new.name} does not do what {old.name} does")
    if old.is_store and new.operands[0] is not old.operands[0]:
        raise refuted("another value is stored")
    if any(
        key in new.attributes and new.attributes[key] != old.attributes.get(key)
        for key in ("alignment", "invariant")
    ):
        raise unknown(f"the new {new.name} makes a promise that the old one did not")
    scope, checked = Scope.at(old, expands_division=expands_division), set()
    indices = access_indices(scope, old)
    element = element_at(scope, old.memref, indices)
    reading = Reading(scope, [new.block], checked)
    shown = reading.same_element(new, element)
    check_harmless(pure, checked)
    if any(op.can_fail and _effect_between(op, new, ()) for op in pure):
        raise unknown("a new op may be undefined where the access is not reached")
    index_map = f"{old.memref.name}[{', '.join(map(scope.show, indices))}] = {shown}"
    return Proof(
        tuple(dict.fromkeys(reading.obligations)), tuple(sorted(scope.assumptions)), index_map
    )


def _prove_values(op: Operation, new: Sequence[Operation], values: Sequence[Value | None]) -> Proof:
    lines, checked = [], set()
    for result, value in zip(op.results, values):
        if value is None:
            continue
        if not op.is_pure:
            raise unknown(f"the prover has no rule for replacing {op.name}")
        lines.append(_same_value(result, value, checked))
    check_harmless(new, checked)
    return Proof(
        tuple(lines or [f"{op.name} has no effect, and is erased only if nothing uses it"])
    )


def _same_value(old: Value, new: Value, checked: set[Operation]) -> str:
    op, twin = old.op, new.op
    assert op
    if twin and twin.is_pure and new.index == old.index and computation(twin) == computation(op):
        return f"{old} and {new} are the same {op.name} of the same operands"
    if isinstance(op, vector.Extract) and inserted_value(op) is new:
        return f"{new} was inserted at the position that {old} extracts, and no later insert reaches it"
    if old.type != INDEX and not (isinstance(old.type, IntegerType) and old.type.width <= 64):
        raise unknown(f"could not show that {new} is {old}")
    scope = Scope(op)
    before = scope.term(old)
    reading = Reading(scope, (), checked)
    after = reading.term(new)
    if not scope.are_congruent(before, after):
        reading.require_equal(before, after, f"{scope.show(before)} == {scope.show(after)}")
    return f"{old} and {new} both equal {scope.show(after)}"


def computation(op: Operation) -> tuple[object, ...]:
    """Equal for pure ops that give the same results."""
    attributes = tuple(sorted(op.attributes.items(), key=lambda entry: entry[0]))
    return (
        op.name,
        op.operands,
        op.segments,
        attributes,
        tuple(result.type for result in op.results),
    )


def inserted_value(extract: vector.Extract) -> Value | None:
    """The value that a chain of inserts put exactly where `extract` reads."""

    def position(op: vector.Positioned) -> list[int | Value]:
        return [
            entry if (known := arith.constant_of(entry)) is None else known for entry in op.position
        ]

    wanted, source, seen = position(extract), extract.vector.op, set()
    while isinstance(source, vector.Insert) and source not in seen:
        seen.add(source)
        written = position(source)
        if written == wanted:
            return source.value if source.value.type == extract.result.type else None
        if not any(
            isinstance(a, int) and isinstance(b, int) and a != b for a, b in zip(written, wanted)
        ):
            return None
        source = source.vector.op
    return None
