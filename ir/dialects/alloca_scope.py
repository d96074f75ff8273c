"""`memref.alloca_scope`: a region whose stack buffers end with it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..core import Effect, Value
from ..fields import Results
from ..semantics import Machine, RuntimeValue
from ..text.parser import Parser, Pending
from ..text.printer import Printer
from ..types import BufferType, agree
from . import scf


class AllocaScopeReturn(scf.Yield):
    """Ends the region of `memref.alloca_scope`, with its results."""

    name = "memref.alloca_scope.return"
    parent_names = ("memref.alloca_scope",)

    def effects(self) -> Iterator[tuple[Value, Effect]]:
        return ((v, Effect.ALL) for v in self.operands if isinstance(v.type, BufferType))


class AllocaScope(scf.Structured):
    """Runs its one block, and then frees what `memref.alloca` made in it.

    A memref that it gives may be one of those, so it is never taken for the one that was returned.
    """

    name = "memref.alloca_scope"
    outputs = Results()

    def flows(self) -> Iterator[tuple[Value, Value]]:
        return iter(())

    @classmethod
    def parse(cls, parser: Parser, pending: Pending) -> None:
        pending.types["outputs"] = parser.arrow_types()
        pending.regions.append(parser.region((), AllocaScopeReturn))
        parser.optional_attributes(pending)

    def print(self, printer: Printer) -> str:
        body = printer.region(self.regions[0], implied=True)
        return f"{printer.arrow_types(self.results)} {body}{printer.remaining(self)}"

    def verify(self) -> Iterator[str]:
        yield from super().verify()
        if self.body.arguments:
            yield "its region takes no arguments"
        for source, target in super().flows():
            if not agree(source.type, target.type):
                yield f"{source} is {source.type}, but is passed on as {target.type}"

    def evaluate(self, machine: Machine, *operands: RuntimeValue) -> Sequence[RuntimeValue]:
        return machine.run_in_scope(self.regions[0])
