"""Reads and prints `ins(...) outs(...)`."""

from __future__ import annotations

from collections.abc import Sequence

from ...core import Effect, Value
from ...fields import Operands, Results
from ...text.name_parser import NameUse
from ...text.parser import Parser, Pending, Unsupported
from ...text.printer import Printer
from ...types import Type
from .structured import Structured, are_buffers


def _parse_group(parser: Parser, keyword: str) -> tuple[list[NameUse], list[Type]]:
    if not parser.accept(keyword):
        return [], []
    parser.expect("(")
    uses = parser.uses()
    types = parser.type_list() if parser.accept(":") else []
    parser.expect(")")
    return uses, types


def parse_operands(parser: Parser, pending: Pending) -> None:
    """Reads `inputs` and `outputs`, and any attributes ahead of them. Tensors are unsupported."""
    parser.optional_attributes(pending)
    pending.operands["inputs"], inputs = _parse_group(parser, "ins")
    pending.operands["outputs"], outputs = _parse_group(parser, "outs")
    pending.types |= {"inputs": inputs, "outputs": outputs}
    if not (outputs and are_buffers(inputs, outputs)) or parser.at("->"):
        raise Unsupported


def print_operands(printer: Printer, inputs: Sequence[Value], outputs: Sequence[Value]) -> str:
    """`ins(...) outs(...)` after a space. An empty group is left out."""
    return "".join(
        f" {keyword}({printer.values(values)} : {printer.types(values)})"
        for keyword, values in (("ins", inputs), ("outs", outputs))
        if values
    )


class Segmented(Structured):
    """A structured op whose generic form says how many inputs it has."""

    inputs = Operands(effect=Effect.READ)
    outputs = Operands(effect=Effect.READ | Effect.WRITE)
    tensors = Results()

    @property
    def input_count(self) -> int:
        return self.segments[0]
