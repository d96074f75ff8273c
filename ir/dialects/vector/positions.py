"""Putting a value into a vector, and taking one out."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import cast

from ...core import Operation, Value
from ...fields import VECTOR, Indices, Operand, Result, like
from ...semantics import POISON, Machine, RuntimeValue
from ...types import VectorType, agree
from ..arith import constant_of


class Positioned(Operation):
    """An op on the part of a vector that a position picks out."""

    is_pure = True
    vector: Operand
    position: Indices

    @property
    def known_position(self) -> list[int | Value]:
        """The position, with each constant as a number."""
        return [
            entry if (known := constant_of(entry)) is None else known for entry in self.position
        ]

    @property
    def is_modelled(self) -> bool:
        # The length of a scalable vector is known only at run time.
        return not getattr(self.vector.type, "scalable", None)

    def verify_part(self, part: Value) -> Iterator[str]:
        """Yields a problem unless `part` has the type of what is at the position."""
        whole = self.vector.type
        assert isinstance(whole, VectorType)
        if len(self.position) > len(whole.shape):
            yield f"{whole} has no {len(self.position)} dimensions"
        shape, element = (), part.type
        if isinstance(part.type, VectorType):
            shape, element = part.type.shape, part.type.element
        lane_count = math.prod(whole.shape[len(self.position) :])
        if math.prod(shape) != lane_count or not agree(element, whole.element):
            yield f"this position of {whole} does not hold a {part.type}"

    def lanes(self, machine: Machine) -> slice | None:
        """Where the part lies in the flat vector; None if it is outside."""
        shape, start = getattr(self.vector.type, "shape", ()), 0
        for size, index in zip(shape, map(machine.index, self.position)):
            if not 0 <= index < size:
                return None
            start = start * size + index
        length = math.prod(shape[len(self.position) :])
        return slice(start * length, (start + 1) * length)


class Extract(Positioned):
    """The lane or the smaller vector at a position."""

    name = "vector.extract"
    syntax = " $vector[$position]$attrs : type($result) from type($vector)"
    vector = Operand(VECTOR)
    position = Indices("static_position")
    result = Result()

    @property
    def inserted_value(self) -> Value | None:
        """The value that a chain of inserts put exactly where this op reads."""
        wanted, source = self.known_position, self.vector.op
        while isinstance(source, Insert):
            written = source.known_position
            if written == wanted:
                return source.value if source.value.type == self.result.type else None
            pairs = zip(written, wanted)
            if not any(isinstance(a, int) and isinstance(b, int) and a != b for a, b in pairs):
                return None
            source = source.vector.op
        return None

    def verify(self) -> Iterator[str]:
        return self.verify_part(self.result)

    def evaluate(self, machine: Machine, *operands: RuntimeValue) -> Sequence[RuntimeValue]:
        if not (lanes := self.lanes(machine)):
            return [POISON]
        part = lanes if isinstance(self.result.type, VectorType) else lanes.start
        if isinstance(operands[0], tuple):
            return [operands[0][part]]
        return machine.compute(self, lambda vector, *_: vector[part], operands)


class Insert(Positioned):
    """A vector with the part at a position replaced."""

    name = "vector.insert"
    syntax = " $value, $vector [$position]$attrs : type($value) into type($vector)"
    value = Operand()
    vector = Operand(VECTOR)
    position = Indices("static_position")
    result = Result(like("vector"))

    def verify(self) -> Iterator[str]:
        return self.verify_part(self.value)

    def evaluate(self, machine: Machine, *operands: RuntimeValue) -> Sequence[RuntimeValue]:
        if not (lanes := self.lanes(machine)):
            return [POISON]

        def spread(value: RuntimeValue, count: int) -> RuntimeValue:
            return (POISON,) * count if value is POISON else value

        def insert(
            value: RuntimeValue, vector: tuple[RuntimeValue, ...], *_: RuntimeValue
        ) -> tuple[RuntimeValue, ...]:
            return (
                *vector[: lanes.start],
                *(cast(tuple[RuntimeValue, ...], value) if is_vector else [value]),
                *vector[lanes.stop :],
            )

        is_vector = isinstance(self.value.type, VectorType)
        value = spread(operands[0], lanes.stop - lanes.start) if is_vector else operands[0]
        vector = spread(operands[1], math.prod(getattr(self.vector.type, "shape", ())))
        # Poison stays in its lanes.
        if isinstance(vector, tuple) and (isinstance(value, tuple) or not is_vector):
            return [insert(value, vector)]
        return machine.compute(self, insert, operands)
