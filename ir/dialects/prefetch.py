"""The memref op that warms a cache."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..accesses import Effect, MemoryAccess
from ..attributes import IntegerAttr
from ..fields import RANKED, Operand, Operands, Property
from ..semantics import Machine, RuntimeValue
from ..text.parser import Parser, Pending
from ..text.printer import Printer
from ..types import I1, I32, INDEX
from .lanes import LaneAccess


def _either(parser: Parser, false: str, true: str) -> IntegerAttr:
    is_true = parser.accept(true)
    if not is_true and not parser.accept(false):
        parser.expected(f"'{false}' or '{true}'")
    return IntegerAttr(int(is_true), I1)


class Prefetch(LaneAccess):
    """A hint that an address will be accessed soon. Its indices may be out of bounds."""

    name = "memref.prefetch"
    by_address = True
    is_write = Property(IntegerAttr, "isWrite")
    locality = Property(IntegerAttr, "localityHint")
    is_data = Property(IntegerAttr, "isDataCache")
    memref = Operand(RANKED, Effect.READ)
    indices = Operands(INDEX)

    @property
    def is_masked(self) -> bool:
        return True

    def accesses(self) -> Sequence[MemoryAccess]:
        return [MemoryAccess.of_each_element(self.memref, Effect.READ)]

    @classmethod
    def parse(cls, parser: Parser, pending: Pending) -> None:
        parser.syntax(cls, "$memref[$indices],", pending)
        pending.attributes["isWrite"] = _either(parser, "read", "write")
        parser.expect(",", "locality", "<")
        pending.attributes["localityHint"] = IntegerAttr(parser.integer(), I32)
        parser.expect(">", ",")
        pending.attributes["isDataCache"] = _either(parser, "instr", "data")
        parser.syntax(cls, "$attrs : type($memref)", pending)

    def print(self, printer: Printer) -> str:
        purpose, cache = "write" if self.is_write else "read", "data" if self.is_data else "instr"
        hints = f", {purpose}, locality<{self.locality}>, {cache}"
        return printer.syntax(self, f" $memref[$indices]{hints}$attrs : type($memref)")

    def verify(self) -> Iterator[str]:
        yield from super().verify()
        if self.locality not in range(4):
            yield "the locality must be from 0 to 3"

    def evaluate(self, machine: Machine, *operands: RuntimeValue) -> Sequence[RuntimeValue]:
        for operand in operands:
            machine.known(operand)
        return ()
