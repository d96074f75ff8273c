"""`linalg.fill` and `linalg.copy` on memrefs. Their other forms, and the other linalg ops, are opaque."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from ..core import Block, Effect, Operation, Region, Value
from ..fields import Operands, Results
from ..parser import Parser, Pending, Unsupported
from ..semantics import Machine
from ..types import MemRefType, element_of


class Yield(Operation):
    name = "linalg.yield"
    syntax = "{? $values : type($values)?}$attrs"
    is_terminator = True
    values = Operands(effect=Effect.ALL)


class Overwrite(Operation):
    """Writes every element of its one output."""

    syntax = "$attrs ins($inputs : type($inputs)) outs($outputs : type($outputs))"
    region_count = 1
    inputs = Operands(effect=Effect.READ)
    outputs = Operands(effect=Effect.WRITE)
    tensors = Results()

    @classmethod
    def parse(cls, parser: Parser, pending: Pending) -> None:
        if not parser.at(("ins", "{")):
            raise Unsupported
        super().parse(parser, pending)
        source, target = pending.types["inputs"][0], pending.types["outputs"][0]
        if parser.at(("->", "{")) or not isinstance(target, MemRefType) or element_of(source) != target.element:
            raise Unsupported
        body = Block([target.element] * 2)
        body.insert(Yield.create(values=body.arguments[:1]))
        pending.regions.append(Region([body]))

    @property
    def is_plain(self) -> bool:
        """Whether it moves values as they are. In generic form, the region may do anything."""
        body = self.regions[0].blocks[0] if self.regions[0].blocks else None
        if self.segments != (1, 1) or not body or not isinstance(body.first, Yield):
            return False
        return isinstance(self.outputs[0].type, MemRefType) and list(body.first.operands) == body.arguments[:1]

    def effects(self) -> Iterator[tuple[Value, Effect]]:
        return super().effects() if self.is_plain else ((value, Effect.ALL) for value in self.operands)

    def evaluate(self, machine: Machine, *operands: Any) -> Sequence[Any]:
        if not self.is_plain or isinstance(self.inputs[0].type, MemRefType) != isinstance(self, Copy):
            return super().evaluate(machine)
        if isinstance(self, Copy):
            machine.copy(*map(machine.known, operands))
        else:
            machine.fill(machine.known(operands[1]), operands[0])
        return ()


class Fill(Overwrite):
    name = "linalg.fill"


class Copy(Overwrite):
    name = "linalg.copy"
