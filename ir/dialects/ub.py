"""Values that mean nothing."""

from __future__ import annotations

from collections.abc import Sequence

from ..core import Operation
from ..fields import Property, Result
from ..semantics import POISON, Machine, RuntimeValue
from ..types import BufferType


class Poison(Operation):
    """A poison value, such as the padding of a read that needs none."""

    name = "ub.poison"
    syntax = "$attrs : type($result)"
    is_pure = True
    result_hint = "poison"
    kind = Property(key="value", optional=True)
    result = Result()

    @property
    def is_modelled(self) -> bool:
        """False for a memref, and for another dialect's kind of poison."""
        return self.kind in (None, "#ub.poison") and not isinstance(self.result.type, BufferType)

    def evaluate(self, machine: Machine, *operands: RuntimeValue) -> Sequence[RuntimeValue]:
        return [POISON]
