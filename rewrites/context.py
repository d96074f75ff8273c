"""What the patterns of one run share: options, and indexes of the IR that outlast each edit."""

from __future__ import annotations

import copy
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TypeVar, cast

from ..analysis.accesses.survey import Survey
from ..analysis.planning.analyses import Analyses
from ..analysis.planning.peaks import MemoryProfile, Peak
from ..ir import Block, Module, Operation
from ..ir.dialects import arith, memref, scf
from ..ir.names import Names
from .snippets import Origins

Built = TypeVar("Built")


def block_for_constants(block: Block) -> Block:
    """Where constants go: the entry of the nearest region that may not let outer values in."""
    while isinstance(parent := block.parent, scf.Structured) and parent.block:
        block = parent.block
    return block.region.blocks[0] if block.region else block


def constant_key(op: arith.Constant) -> Hashable:
    """Equal for constants that can stand in for each other."""
    attributes = tuple(op.attributes.items())
    states_its_type = hasattr(op.attributes["value"], "type")
    return attributes if states_its_type else (*attributes, op.result.type)


class _UndoableNames(Names):
    def mark(self) -> Callable[[], None]:
        """A function that frees the names that are given out from now on."""
        count, local, self._steps = len(self.taken), len(self._local), []
        steps = self._steps

        def release() -> None:
            while len(self.taken) > count:
                self.taken.popitem()
            while len(self._local) > local:
                self._local.popitem()
            while steps:
                self._next[steps.pop()] -= 1

        return release


class Context:
    """The module under rewrite, the run's options, and what is known about the module."""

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
        self.is_cut_short = False  # a rewrite was found when none was left
        self.quotes_ir = True  # remarks hold the IR before and after, which only some logs show
        self.is_logged = True  # the log gets fates and figures, which take a walk of the module
        self.origins = Origins(module)
        self.analyses = Analyses(assume_no_alias)
        self.survey = Survey()  # the checker's own
        self.computed: dict[Hashable, list[Operation]] = {}  # the pure ops that rewrites have added
        self.first_peaks: dict[Block, Peak] = {}  # as they were ahead of any forwarding
        self.banded_peaks: dict[Block, tuple[int, int]] = {}  # ahead of `bands`, and after it
        self.staging: set[Operation] = set()  # the stores that fill or empty a tile, for speed
        self.redirected: set[Operation] = set()  # each was given another buffer by forwarding
        self.retry: list[Operation] = []  # ops that the present edit gives another chance
        self.dropped_symbols: set[str] = set()  # each was named by an op that a rewrite erased
        self._freed_at_start = False
        self._profiles: dict[Block, MemoryProfile] = {}
        self._built: dict[object, object] = {}
        self._all_ops: list[Operation] | None = None
        self._names: dict[Operation, _UndoableNames] = {}
        self._naming: dict[Names, Callable[[], None]] = {}
        self._constants: dict[Block, dict[Hashable, arith.Constant]] = {}

    def start_run(self) -> None:
        """Takes note of the module as the first pass finds it."""
        self.forget_all()
        self._freed_at_start = any(isinstance(op, memref.Dealloc) for op in self.all_ops())

    @property
    def frees_buffers(self) -> bool:
        """Whether a new buffer needs a `memref.dealloc`, even if rewrites have erased the last."""
        return self._freed_at_start or self.analyses.may_have(memref.Dealloc, self.module)

    def forget_all(self) -> None:
        """Drops what is known of the module, after an edit outside any transaction."""
        self.analyses, self.survey = Analyses(self.assume_no_alias), Survey()
        self._profiles.clear()
        self._all_ops = None

    def checkpoint(self) -> Callable[[], None]:
        """A function that brings back the present state, once the IR is as it is now again."""
        kept = ["rewrites_left", "is_cut_short", "first_peaks", "redirected", "dropped_symbols"]
        saved = {name: copy.copy(getattr(self, name)) for name in kept}

        def restore() -> None:
            vars(self).update(saved)
            self.forget_all()
            for cache in (self.computed, self._names, self._naming, self._constants):
                cache.clear()

        return restore

    def start_pass(self) -> None:
        """Drops what no journal keeps true."""
        self._built.clear()

    def all_ops(self) -> Sequence[Operation]:
        """Every op of the module, in the order of the text. Passes that change nothing share it."""
        if self._all_ops is None:
            self._all_ops = self.module.walk()
        return self._all_ops

    def note_commit(self) -> None:
        """Takes note that an edit has stayed."""
        self._all_ops = None

    def line_of(self, op: Operation) -> str:
        """The first line of an op as the user wrote it; empty if no log will show that."""
        return self.origins.line_of(op) if self.is_logged else ""

    def layer_of(self, op: Operation) -> str:
        """What the op's `loc(...)` names; empty if no log will show that."""
        return self.origins.layer_of(op) if self.is_logged else ""

    def profile(self, block: Block) -> MemoryProfile:
        """The bytes that are live along a block."""
        if block not in self._profiles:
            self._profiles[block] = MemoryProfile(block, self.analyses)
        return self._profiles[block]

    def once_per_pass(self, build: Callable[[Context], Built]) -> Built:
        """What `build` gave when this pass first asked for it."""
        if build not in self._built:
            self._built[build] = build(self)
        return cast(Built, self._built[build])

    def keep_names(self) -> None:
        """The names that were given out so far stay taken."""
        self._naming.clear()

    def release_names(self) -> None:
        """Frees the names that an edit took, now that it is undone."""
        for release in self._naming.values():
            release()

    def quote(self, ops: Iterable[Operation]) -> str:
        """These ops as the user wrote them, for a remark; empty if no log will show that."""
        return self.origins.quote(list(ops)) if self.quotes_ir else ""

    def names(self, op: Operation) -> Names:
        """The source of fresh value names for the function, or module, around `op`."""
        root = next((outer for outer in (op, *op.ancestors()) if outer.is_isolated), self.module)
        if root not in self._names:
            self._names[root] = _UndoableNames(root)
        names = self._names[root]
        if names not in self._naming:
            self._naming[names] = names.mark()
        return names

    def constants(self, block_of_pool: Block) -> dict[Hashable, arith.Constant]:
        """The one constant of each value that ops under the block share. It may be erased."""
        if block_of_pool not in self._constants:
            found = self._constants[block_of_pool] = {}
            for op in block_of_pool.parent.walk() if block_of_pool.parent else ():
                if (
                    isinstance(op, arith.Constant)
                    and op.block
                    and block_for_constants(op.block) is block_of_pool
                ):
                    first = found.setdefault(constant_key(op), op)
                    if op.result.is_pinned and not first.result.is_pinned:
                        found[constant_key(op)] = op
        return self._constants[block_of_pool]
