"""Ops whose meaning is a few simpler ops."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

from .blocks import Block
from .core import Operation
from .semantics import Machine, RuntimeValue


class Composite(Operation):
    """An op that does just what its `definition` does.

    The interpreter runs the definition and the checker reads it. `expand-ops` puts it in the op's
    place.
    """

    def defining_text(self) -> str:
        """Ops that take the operands as `%0`, `%1` and so on, and define `%r0`, `%r1` and so on."""
        raise NotImplementedError

    @property
    def definition(self) -> Block:
        """A shared block that takes the operands, and whose terminator takes the results."""
        parameters = ", ".join(f"%{k}: {v.type.canonical()}" for k, v in enumerate(self.operands))
        types = ", ".join(result.type.canonical() for result in self.results)
        results = ", ".join(f"%r{result.index}" for result in self.results)
        end = f"return {results} : {types}" if results else "return"
        return _parsed(
            f"func.func @f({parameters}) -> ({types}) {{\n{self.defining_text()}\n{end}}}"
        )

    @property
    def may_stop(self) -> bool:
        return False

    @property
    def can_fail(self) -> bool:
        return any(op.can_fail for op in self.definition)

    def evaluate(self, machine: Machine, *operands: RuntimeValue) -> Sequence[RuntimeValue]:
        region = self.definition.region
        assert region
        return machine.run(region, operands)


@lru_cache(maxsize=1024)
def _parsed(text: str) -> Block:
    from .journal import Journal
    from .reading import parse  # the parser needs the op classes, some of which are composites

    with Journal():  # so that no transaction that is open takes this back
        (function,) = parse(text).body
        for op in function.walk():
            op.origin = None
    return function.regions[0].blocks[0]
