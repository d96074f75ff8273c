"""The builder that a pattern is given. All that it does can be undone, until the proof is through."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

from ..analysis.proofs.replacement import computation
from ..ir import INDEX, Block, Builder, Operation, Value
from ..ir.attributes import IntegerAttr, LiteralAttr
from ..ir.core import erase_together
from ..ir.dialects import arith, scf
from .context import Context, home_of

Op = TypeVar("Op", bound=Operation)


class Draft(Builder):
    """Adds ops ahead of `root`. It shares constants, and puts index arithmetic in the outermost loop that it can."""

    def __init__(self, root: Operation, context: Context) -> None:
        super().__init__(root.block or context.module.body, root)
        self.root = root
        self.context = context
        self.added: list[Operation] = []  # without those nested in one another
        self.moved: list[Operation] = []
        self._new: set[Operation] = set()
        self._undo: list[Callable[[], object]] = []

    def add(self, op: Op) -> Op:
        if self.block.parent not in self._new:
            self.added.append(op)
        super().add(op)
        for inner in op.walk():
            self._new.add(inner)
            inner.origin = inner.origin or self.root.origin
            inner.loc = inner.loc or (
                "" if isinstance(inner, arith.Constant) or inner.is_terminator else self.root.loc
            )
            inner.spelling = inner.spelling or self.root.spelling & {"generic"}
        return op

    def index(self, number: int | Value) -> Value:
        return self.constant(IntegerAttr(number, INDEX)) if isinstance(number, int) else number

    def constant(self, literal: IntegerAttr | LiteralAttr) -> Value:
        home, key = home_of(self.block), (("value", literal),)
        pool = self.context.constants(home)
        shared = pool.get(key)
        if shared and shared.block:
            self.bring_in_reach(shared)
            return shared.result
        pool[key] = op = arith.Constant.create(value=literal, result=literal.type)
        with self.at(home, home.first):
            return self.add(op).result

    def bring_in_reach(self, constant: arith.Constant) -> None:
        first = home_of(self.block).first
        if (
            first
            and first is not constant
            and not self._is_in_reach(constant.result, self.block, self.before)
        ):
            self.move(constant, first)

    def _is_in_reach(self, value: Value, block: Block, before: Operation | None) -> bool:
        anchor = before or block.last
        return (
            anchor is None
            or value.op is anchor is not before
            or self.context.dominance.reaches(value, anchor)
        )

    def _binary(self, kind: type[arith.IntegerBinary], lhs: int | Value, rhs: int | Value) -> Value:
        left, right = self.index(lhs), self.index(rhs)
        return self.hoist(kind.create(lhs=left, rhs=right, result=left.type)).results[0]

    def hoist(self, op: Op) -> Op:
        """Adds a pure op outside as many loops as possible, or finds an equal one there."""
        best = block, before = self.block, self.before
        while isinstance(outer := block.parent, scf.Structured) and outer.block:
            if op.can_fail and not (outer in self._new and _certainly_runs(outer)):
                break
            block, before = outer.block, outer
            if not all(self._is_in_reach(operand, block, before) for operand in op.operands):
                break
            if isinstance(outer, scf.Loop | scf.ParallelLoop | scf.While):
                best = block, before
        twins = self.context.computed.setdefault(computation(op), [])
        for twin in twins[-4:]:
            is_alive = twin.block and twin.operands == op.operands
            if (
                is_alive
                and self._is_in_reach(twin.results[0], *best)
                and (twin.block is best[0] or not op.can_fail)
            ):
                op.erase()
                return twin  # type: ignore[return-value]
        twins.append(op)
        with self.at(*best):
            return self.add(op)

    def move(self, op: Operation, before: Operation) -> None:
        block, following = op.block, op.next
        assert block

        def move_back() -> None:
            op.detach()
            block.insert(op, following)

        op.move_before(before)
        self.moved.append(op)
        self.on_discard(move_back)

    def on_discard(self, undo: Callable[[], object]) -> None:
        self._undo.append(undo)

    def discard(self) -> None:
        while self._undo:
            self._undo.pop()()
        erase_together(self.added)


def _certainly_runs(op: Operation) -> bool:
    if not isinstance(op, scf.For):
        return False
    lower, upper = arith.constant_of(op.lower), arith.constant_of(op.upper)
    return lower is not None and upper is not None and lower < upper
