"""The structured ops that have no class of their own."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ...accesses import MemoryAccess
from ...attributes import StringAttr
from ...core import Effect, Operation
from ...fields import Operands, Property
from ...text.opaque import read_opaque
from ...text.parser import Parser, Pending, Unsupported
from ...text.printer import Printer
from ...types import BufferType, MemRefType
from .operands import parse_operands, print_operands
from .structured import scalar_type

# Outside `ins` and `outs`, the text names no value, so it has no other operand and no body.
_HEADING = re.compile(r"[^%^]*?(?=\b(?:ins|outs)\s*\()")
_LAST_OPERAND = re.compile(r"\bouts\s*\((?:\s*%[\w$.#-]+\s*,?)+:[^%^]*\Z")


class Other(Operation):
    """Any other linalg op in custom form with `ins` and `outs`, and no body. It cannot be run.

    It reads its inputs, reads and writes its outputs, keeps no address, and takes any layout.
    """

    name = "linalg.*"
    has_generic_form = False
    inputs = Operands(effect=Effect.READ)
    outputs = Operands(effect=Effect.READ | Effect.WRITE)
    heading = Property(StringAttr)
    ending = Property(StringAttr)

    @classmethod
    def parse(cls, parser: Parser, pending: Pending) -> None:
        start = parser.end
        text, _ = read_opaque(parser)
        end = parser.end
        heading = _HEADING.match(parser.text, start, end)
        if pending.result_count or not heading or not _LAST_OPERAND.search(text):
            raise Unsupported
        parser.advance(heading.end())
        parse_operands(parser, pending)
        ending = parser.text[parser.end : end]
        types = pending.types["inputs"] + pending.types["outputs"]
        holds_memrefs = any(isinstance(scalar_type(type_), BufferType) for type_ in types)
        if holds_memrefs or "%" in ending or "//" in heading[0] + ending:
            raise Unsupported
        pending.attributes["heading"] = StringAttr(heading[0].rstrip())
        pending.attributes["ending"] = StringAttr(ending)
        parser.advance(end)

    def print(self, printer: Printer) -> str:
        return self.heading + print_operands(printer, self.inputs, self.outputs) + self.ending

    @property
    def may_stop(self) -> bool:
        return False

    def accesses(self) -> Sequence[MemoryAccess]:
        reads = [(operand, Effect.READ) for operand in self.operands]
        writes = [(output, Effect.WRITE) for output in self.outputs]
        return [
            MemoryAccess.of_each_element(operand, effect)
            for operand, effect in reads + writes
            if isinstance(operand.type, MemRefType)
        ]
