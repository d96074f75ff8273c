"""`scalarize`: a small local buffer becomes SSA values, carried through loops and conditions."""

from __future__ import annotations

import math
from collections.abc import Sequence
from contextlib import suppress

from ....analysis.outcomes import Obstacle
from ....ir import Block, FloatType, IntegerType, MemRefType, Operation, Value, VectorType
from ....ir.attributes import IntegerAttr, LiteralAttr
from ....ir.dialects import affine, func, gpu, memref, scf
from ....ir.dialects.builtin import data_layout_of
from ....ir.types import IndexType, element_of
from ...builder import PatternBuilder
from ...patterns import Answer, Rewritten, pattern
from ..shared.copies import unroll
from .element_accesses import ElementAccesses, Position, position_of

MOST_ELEMENTS = 16


class _Threading:
    """Adds a carried value for each element that a loop or a condition stores to.

    The memory ops stay for now.
    """

    def __init__(self, accesses: ElementAccesses, builder: PatternBuilder) -> None:
        self.accesses = accesses
        self.builder = builder
        self.type = accesses.buffer.type.element
        self.replacements: dict[Operation, Value] = {}

    def through(self, block: Block | None, entry: dict[Position, Value]) -> dict[Position, Value]:
        """The value of each element at the end of a block, given those at its start."""
        state = dict(entry)
        for op in self.accesses.ops_in(block):
            if not isinstance(op, memref.Access):
                state |= self._widen(op, state)
            elif op.is_store:
                state[self.accesses.positions[op]] = op.operands[0]
            else:
                self.replacements[op] = self._value(state, self.accesses.positions[op])
        return state

    def _value(self, state: dict[Position, Value], element: Position) -> Value:
        if element in state:
            return state[element]
        scalar = element_of(self.type) if isinstance(self.type, VectorType) else self.type
        is_signless = isinstance(scalar, IndexType) or (
            isinstance(scalar, IntegerType) and not scalar.signedness
        )
        if not is_signless and not isinstance(scalar, FloatType):
            message = (
                f"{self.accesses.buffer.result} may be read before it is written, "
                f"and {self.type} has no constant"
            )
            raise Obstacle("no-initial-value", message, self.accesses.buffer)
        literal = "0" if is_signless else "0.0"
        if scalar is not self.type:
            zero = LiteralAttr(f"dense<{literal}>", self.type)
        else:
            zero = IntegerAttr(0, scalar) if is_signless else LiteralAttr(literal, scalar)
        return self.builder.constant(zero)

    def _append_operands(self, op: Operation, values: Sequence[Value]) -> None:
        field = op.operand_fields[-1]
        field.assign(op, [*field.values(op), *values])

    def _new_value(self, values: list[Value], owner: Operation | Block) -> Value:
        name = self.builder.context.names(self.accesses.buffer).fresh(
            self.accesses.buffer.result.name
        )
        values.append(Value(self.type, owner, len(values), name))
        return values[-1]

    def _widen(self, op: Operation, state: dict[Position, Value]) -> dict[Position, Value]:
        stored, inside = sorted(self.accesses.stored_in[op]), dict(state)
        if isinstance(op, scf.Loop):
            self._append_operands(op, [self._value(state, element) for element in stored])
            inside |= {element: self._new_value(op.body.arguments, op.body) for element in stored}
        elif stored and not op.regions[1].blocks:
            otherwise = Block()
            otherwise.insert((affine.Yield if isinstance(op, affine.If) else scf.Yield).create())
            op.regions[1].append(otherwise)
        for block in (block for region in op.regions for block in region.blocks):
            end = self.through(block, inside)
            assert block.last
            self._append_operands(block.last, [self._value(end, element) for element in stored])
        return {element: self._new_value(op.results, op) for element in stored}


def _is_small(op: Operation | None) -> bool:
    if not isinstance(op, memref.Allocation) or not isinstance(
        op.parent, func.Function | scf.Structured | gpu.Launch
    ):
        return False
    return (
        op.type.is_identity
        and op.type.has_static_shape
        and 0 < math.prod(op.type.shape) <= MOST_ELEMENTS
    )


def _element_accesses(buffer: memref.Allocation) -> ElementAccesses | None:
    """None for a buffer that is used as an array, which is no miss."""
    accesses = (user for user in buffer.result.users if isinstance(user, memref.Access))
    is_array = any(position_of(access, buffer.type.shape) is None for access in accesses)
    if is_array and math.prod(buffer.type.shape) > 1:
        return None
    return ElementAccesses(buffer, ignoring=memref.Copy)


@pattern("unroll-copy", memref.Copy)
def unroll_copy(copy: memref.Copy, builder: PatternBuilder) -> Answer:
    """Turns a copy to or from a small buffer into loads and stores, so that it can go."""
    if copy.source is copy.target or not all(
        isinstance(operand.type, MemRefType) for operand in copy.operands
    ):
        return None
    for buffer in (operand.op for operand in copy.operands):
        if isinstance(buffer, memref.Allocation) and _is_small(buffer):
            with suppress(Obstacle):  # reported at the buffer
                if _element_accesses(buffer):
                    return unroll(copy, builder, buffer.type.shape)
    return None


@pattern("scalarize", memref.Allocation)
def scalarize(buffer: memref.Allocation, builder: PatternBuilder) -> Answer:
    """Replaces a small buffer that is only indexed by constants with SSA values."""
    users = buffer.result.users
    accesses = _element_accesses(buffer) if _is_small(buffer) else None
    if accesses is None or any(isinstance(user, memref.Copy) for user in users):
        return None
    before = builder.context.quote(
        [buffer, *filter(None, (user.ancestor_in(buffer.block) for user in users))]
    )
    threading = _Threading(accesses, builder)
    threading.through(buffer.block, {})
    for load, value in reversed(threading.replacements.items()):  # a value may be an earlier load
        load.results[0].replace_uses(value)
    saved = buffer.type.bytes_held(data_layout_of(buffer)) or 0
    builder.erase(buffer, *users)
    message = f"{buffer.result} now lives in SSA values"
    return Rewritten(code="scalarized", message=message, before=before, bytes_saved=saved)


PATTERNS = [unroll_copy, scalarize]
