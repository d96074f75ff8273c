"""What the patterns of one run share: options, and indexes of the IR that the driver keeps true as it edits."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from functools import cached_property

from ..analysis.memory.aliasing import Aliasing
from ..analysis.memory.callers import Callers
from ..analysis.proofs.rank0 import Rank0Groups
from ..ir import Block, Module, Operation
from ..ir.dialects import arith, scf
from ..ir.dominance import Dominance
from ..ir.names import Names
from .snippets import snippet


def home_of(block: Block) -> Block:
    """Where constants go: the entry of the nearest region around `block` whose op may not let outer values in."""
    while isinstance(parent := block.parent, scf.Structured) and parent.block:
        block = parent.block
    return block.region.blocks[0] if block.region else block


def constant_key(op: arith.Constant) -> Hashable:
    return (
        *op.attributes.items(),
        *([] if hasattr(op.attributes["value"], "type") else [op.result.type]),
    )


class Context:
    def __init__(
        self,
        module: Module,
        assume_no_alias: bool = False,
        max_rewrites: int | None = None,
        no_assume: bool = False,
    ) -> None:
        self.no_assume = no_assume
        self.module = module
        self.assume_no_alias = assume_no_alias
        self.rewrites_left = max_rewrites
        self.quotes_ir = True  # remarks hold the IR before and after, which only some logs show
        self.dominance = Dominance()
        self.computed: dict[Hashable, list[Operation]] = {}  # the pure ops that rewrites have added
        self._names: dict[Operation, Names] = {}
        self._constants: dict[Block, dict[Hashable, arith.Constant]] = {}

    def start_pass(self) -> None:
        Callers.forget()
        for analysis in ("aliasing", "rank0_groups"):
            vars(self).pop(analysis, None)

    @cached_property
    def rank0_groups(self) -> Rank0Groups:
        return Rank0Groups(self.module)

    @cached_property
    def aliasing(self) -> Aliasing:
        return Aliasing(self.module, self.assume_no_alias)

    def quote(self, ops: Iterable[Operation]) -> str:
        return snippet(list(ops)) if self.quotes_ir else ""

    def names(self, op: Operation) -> Names:
        root = next((outer for outer in (op, *op.ancestors()) if outer.is_isolated), self.module)
        if root not in self._names:
            self._names[root] = Names(root)
        return self._names[root]

    def constants(self, home: Block) -> dict[Hashable, arith.Constant]:
        """The one constant of each value that the ops under `home` should share. An entry may have been erased."""
        if home not in self._constants:
            found = self._constants[home] = {}
            for op in home.parent.walk() if home.parent else ():
                if isinstance(op, arith.Constant) and op.block and home_of(op.block) is home:
                    first = found.setdefault(constant_key(op), op)
                    if op.result.is_pinned and not first.result.is_pinned:
                        found[constant_key(op)] = op
        return self._constants[home]
