"""The memref op that updates one element, with no other thread in between."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..accesses import Effect, MemoryAccess, identity_map
from ..fields import RANKED, Choice, Operand, Operands, Result, element_of
from ..semantics import Machine, RuntimeValue, known_memref
from ..types import INDEX, FloatType, IntegerType
from . import arith
from .lanes import LaneAccess
from .vector.running import combined

# In the order of their numbers in generic form.
KINDS = {
    "addf": arith.AddF,
    "addi": arith.AddI,
    "andi": arith.AndI,
    "assign": None,
    "maximumf": arith.MaximumF,
    "maxnumf": arith.MaxNumF,
    "maxs": arith.MaxSI,
    "maxu": arith.MaxUI,
    "minimumf": arith.MinimumF,
    "minnumf": arith.MinNumF,
    "mins": arith.MinSI,
    "minu": arith.MinUI,
    "mulf": arith.MulF,
    "muli": arith.MulI,
    "ori": arith.OrI,
    "xori": arith.XOrI,
}


class AtomicRMW(LaneAccess):
    """Combines one element with a value, and gives what the element held."""

    name = "memref.atomic_rmw"
    syntax = (
        "$kind $value, $memref[$indices]$attrs : (type($value), type($memref)) -> type($result)"
    )
    kind = Choice("kind", " ".join(KINDS))
    value = Operand(element_of("memref"))
    memref = Operand(RANKED, Effect.READ | Effect.WRITE)
    indices = Operands(INDEX)
    result = Result(element_of("memref"))

    @property
    def ambient(self) -> Effect:
        """It may take or release a lock, and other threads then reach whatever they can."""
        return Effect.READ | Effect.WRITE

    def accesses(self) -> Sequence[MemoryAccess]:
        index_map = identity_map(len(self.indices))
        return [
            MemoryAccess(self.memref, effect, index_map, self.indices, is_certain=True)
            for effect in (Effect.READ, Effect.WRITE)
        ]

    def verify(self) -> Iterator[str]:
        yield from super().verify()
        takes_floats = self.kind.endswith("f") or self.kind == "assign"
        takes_integers = not self.kind.endswith("f")
        is_float = isinstance(self.value.type, FloatType)
        is_integer = isinstance(self.value.type, IntegerType)
        if not ((is_float and takes_floats) or (is_integer and takes_integers)):
            yield f"'{self.kind}' does not apply to {self.value.type}"

    def evaluate(self, machine: Machine, *operands: RuntimeValue) -> Sequence[RuntimeValue]:
        value, memref = operands[0], known_memref(machine, operands[1])
        indices = [machine.index(index) for index in self.indices]
        machine.synchronise(is_order_seen=self.result.is_used or self.kind == "assign")
        held = machine.load(memref, indices)
        if combiner := KINDS[self.kind]:
            value = combined(machine, combiner, self.value.type, [held, value])
        machine.store(memref, indices, value)
        return [held]
