"""Takes vectors apart, and combines their lanes, in a run."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence

from ...core import Operation, Value
from ...semantics import POISON, Machine, RuntimeValue
from ...types import Type, VectorType
from .positions import Extract

_MOST_LANES = 1 << 16


def vector_type(value: Value) -> VectorType:
    """The type of a value that is known to be a vector."""
    assert isinstance(value.type, VectorType)
    return value.type


def positions_in(type_: VectorType) -> list[tuple[int, ...]]:
    """The position of each lane, in order."""
    if type_.scalable or math.prod(type_.shape) > _MOST_LANES:
        raise NotImplementedError(f"the lanes of {type_} cannot be listed")
    return list(itertools.product(*map(range, type_.shape)))


def lanes_of(machine: Machine, vector: RuntimeValue, type_: VectorType) -> Sequence[RuntimeValue]:
    """Each lane of a vector, which may be poison or symbolic as a whole."""
    if isinstance(vector, tuple):
        return vector
    positions = positions_in(type_)
    if vector is POISON:
        return [POISON for _ in positions]
    whole = Value(type_, None)
    extracts = (Extract.create(vector=whole, position=at, result=type_.element) for at in positions)
    return [extract.evaluate(machine, vector)[0] for extract in extracts]


def flags_of(machine: Machine, mask: RuntimeValue, type_: VectorType) -> list[bool]:
    """Each lane of a mask. It decides what is accessed, so it cannot be poison."""
    return [bool(machine.known(lane)) for lane in lanes_of(machine, mask, type_)]


def combined(
    machine: Machine, kind: type[Operation], type_: Type, values: Sequence[RuntimeValue]
) -> RuntimeValue:
    """Joins scalars from left to right with a binary op of arith."""
    op = kind.create(lhs=Value(type_, None), rhs=Value(type_, None), result=type_)
    total = values[0]
    for value in values[1:]:
        (total,) = op.evaluate(machine, total, value)
    return total
