"""`linalg.fill` and `linalg.copy` on memrefs.

Their other forms, and the other linalg ops, are unknown.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..accesses import MemoryAccess, moving
from ..core import Block, Effect, Operation, Region, Value
from ..fields import Operands, Results
from ..semantics import Machine, RuntimeValue
from ..text.parser import Parser, Pending, Unsupported
from ..types import BufferType, MemRefType, element_of
from .memref import differ

# MLIR takes an op's indexing maps from this attribute, if it is there.
_CACHED_MAPS = "linalg.memoized_indexing_maps"


class Yield(Operation):
    """Ends the body of a linalg op, with the elements to write."""

    name = "linalg.yield"
    syntax = "{? $values : type($values)?}$attrs"
    is_terminator = True
    parent_names = ("linalg.fill", "linalg.copy")
    values = Operands(effect=Effect.ALL)


class Overwrite(Operation):
    """Writes every element of its one output."""

    syntax = "$attrs ins($inputs : type($inputs)) outs($outputs : type($outputs))"
    region_count = 1
    runs_in_place = True
    inputs = Operands(effect=Effect.READ)
    outputs = Operands(effect=Effect.WRITE)
    tensors = Results()

    @classmethod
    def parse(cls, parser: Parser, pending: Pending) -> None:
        if not parser.at(("ins", "{")):
            raise Unsupported
        super().parse(parser, pending)
        target = pending.types["outputs"][0]
        if parser.at(("->", "{")) or not isinstance(target, MemRefType):
            raise Unsupported
        body = Block([target.element] * 2)
        body.insert(Yield.create(values=body.arguments[:1]))
        pending.regions.append(Region([body]))

    @property
    def is_modelled(self) -> bool:
        return self.is_plain

    @property
    def is_plain(self) -> bool:
        """Whether it moves values as they are. In generic form, the region may do anything."""
        blocks = self.regions[0].blocks
        if (
            self.segments != (1, 1)
            or self.results
            or len(blocks) != 1
            or _CACHED_MAPS in self.attributes
        ):
            return False
        source, target, body = self.inputs[0].type, self.outputs[0].type, blocks[0]
        if not isinstance(target, MemRefType) or isinstance(source, MemRefType) != isinstance(
            self, Copy
        ):
            return False
        element = source.element if isinstance(source, MemRefType) else source
        if [element, *(argument.type for argument in body.arguments)] != [target.element] * 3:
            return False
        return isinstance(body.first, Yield) and list(body.first.operands) == body.arguments[:1]

    @property
    def is_transparent(self) -> bool:
        return self.is_plain and not isinstance(element_of(self.outputs[0].type), BufferType)

    def effects(self) -> Iterator[tuple[Value, Effect]]:
        if self.is_transparent:
            return super().effects()
        return ((v, Effect.ALL) for v in self.operands if isinstance(v.type, BufferType))

    def accesses(self) -> Sequence[MemoryAccess]:
        if not self.is_transparent:
            return super().accesses()
        (source,), (target,) = self.inputs, self.outputs
        if isinstance(self, Copy):
            return moving(self.regions[0].blocks[0].arguments[0], source, target)
        return [MemoryAccess.of_each_element(target, Effect.WRITE, is_certain=True, value=source)]

    def evaluate(self, machine: Machine, *operands: RuntimeValue) -> Sequence[RuntimeValue]:
        if not self.is_plain:
            return super().evaluate(machine)
        if isinstance(self, Copy):
            machine.copy(*map(machine.known, operands))
        else:
            machine.fill(machine.known(operands[1]), operands[0])
        return ()


class Fill(Overwrite):
    """Writes one value to every element of a memref."""

    name = "linalg.fill"


class Copy(Overwrite):
    """Copies every element of one memref to another."""

    name = "linalg.copy"

    def verify(self) -> Iterator[str]:
        if self.is_plain:
            source, target = self.inputs[0].type, self.outputs[0].type
            assert isinstance(source, MemRefType) and isinstance(target, MemRefType)
            if differ(source.shape, target.shape):
                yield f"the shapes of {source} and {target} differ"
