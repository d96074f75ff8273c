"""Loads and stores of vectors, at indices that an affine map gives."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import ClassVar

from ...affine import AffineMap
from ...attributes import AffineMapAttr
from ...core import Effect
from ...fields import RANKED, VECTOR, Operand, Operands, Property, Result
from ...semantics import Machine
from ...text.parser import Parser, Pending
from ...text.printer import Printer
from ...types import INDEX, MemRefType, VectorType
from ..vector import contiguous
from .maps import apply_map, miscounted, parse_inline_map, print_inline_map


class VectorAccess(contiguous.Contiguous):
    """As `vector.load` and `vector.store`. As with `affine.load`, the indices are in bounds."""

    starts_in_bounds = True
    syntax_after_indices: ClassVar[str]
    map = Property(AffineMapAttr)

    @property
    def index_map(self) -> AffineMap:
        return self.map

    @property
    def is_modelled(self) -> bool:
        """Also false for a memref that MLIR accepts here, and then cannot lower."""
        type_ = self.memref.type
        if not (isinstance(type_, MemRefType) and isinstance(self.data.type, VectorType)):
            return True
        return super().is_modelled and not self.why_not_on(type_)

    def start(self, machine: Machine) -> Sequence[int]:
        return apply_map(self.map, self.indices, machine)

    def verify(self) -> Iterator[str]:
        yield from miscounted(self.map, self.indices)
        yield from super().verify()

    @classmethod
    def parse(cls, parser: Parser, pending: Pending) -> None:
        parser.syntax(cls, cls.syntax, pending)
        pending.attributes["map"], pending.operands["indices"] = parse_inline_map(parser, "[")
        parser.syntax(cls, cls.syntax_after_indices, pending)

    def print(self, printer: Printer) -> str:
        indices = print_inline_map(printer, self.map, self.indices)
        tail = printer.syntax(self, self.syntax_after_indices)
        return f"{printer.syntax(self, self.syntax)}[{indices}]{tail}"


class VectorLoad(VectorAccess):
    """Reads a vector, at indices that an affine map gives."""

    name = "affine.vector_load"
    syntax = " $memref"
    syntax_after_indices = "$attrs : type($memref), type($result)"
    without_map = contiguous.Load
    memref = Operand(RANKED, Effect.READ)
    indices = Operands(INDEX)
    result = Result(VECTOR)


class VectorStore(VectorAccess):
    """Writes a vector, at indices that an affine map gives."""

    name = "affine.vector_store"
    syntax = " $value, $memref"
    syntax_after_indices = "$attrs : type($memref), type($value)"
    without_map = contiguous.Store
    is_store = True
    value = Operand(VECTOR)
    memref = Operand(RANKED, Effect.WRITE)
    indices = Operands(INDEX)
