"""The builder that a pattern is given."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from functools import lru_cache
from typing import TypeVar, cast

from ..ir import INDEX, Block, Builder, Operation, Value
from ..ir.attributes import IntegerAttr, LiteralAttr
from ..ir.core import erase_together
from ..ir.dialects import arith, scf
from .context import Context, block_for_constants, constant_key
from .validity import invalid

Op = TypeVar("Op", bound=Operation)


class PatternBuilder(Builder):
    """Adds ops ahead of `root`, the matched op, and replaces, moves and erases others.

    It shares constants, and puts index arithmetic in the outermost loop that it can. Edits that do
    not go through it are journaled and proved just the same.
    """

    def __init__(self, root: Operation, context: Context) -> None:
        super().__init__(root.block or context.module.body, root if root.block else None)
        self.root = root
        self.context = context
        self.added: list[Operation] = []  # without those nested in one another
        self._new: dict[Operation, int] = {}

    def add(self, op: Op) -> Op:
        """Inserts a new op, which takes the location of the matched one."""
        if self.before and self.before.block is not self.block:
            raise invalid(f"{op.name} is added ahead of an op that was erased or moved away")
        if self.block.parent not in self._new:
            self.added.append(op)
        super().add(op)
        for inner in op.walk():
            self._new[inner] = len(self._new)
            is_placeless = isinstance(inner, arith.Constant) or inner.is_terminator
            if not inner.origin:
                inner.origin = self.root.origin
            if self.root.loc and not inner.loc and not is_placeless:
                inner.loc = self.root.loc
            if "generic" in self.root.spelling and not inner.spelling:
                inner.spelling = frozenset({"generic"})
        return op

    def sequence_of(self, op: Operation) -> int:
        """How many ops this builder had added before `op`."""
        return self._new.get(op, len(self._new))

    def replace(self, op: Operation, values: Sequence[Value | None] = ()) -> None:
        """Gives the users of each result the value in its place, and erases `op`.

        A result whose value is None stays, and keeps the op if it is used.
        """
        if values and len(values) != len(op.results):
            raise invalid(f"{op.name} has {len(op.results)} results, not {len(values)}")
        for result, value in zip(op.results, values):
            if value and value is not result:
                result.replace_uses(value)
        if not values or not any(result.is_used for result in op.results):
            self.erase(op)

    def erase(self, *ops: Operation) -> None:
        """Erases ops, which may use one another. No other op may use their values."""
        while self.before and self.before in ops:
            self.before = self.before.next
        erase_together(ops)

    def move(self, op: Operation, before: Operation) -> None:
        """Moves `op` ahead of `before`."""
        if op is not before:
            op.move_before(before)

    def index(self, number: int | Value) -> Value:
        """A value as it is, or the shared constant for an int."""
        return self.constant(_index_literal(number)) if isinstance(number, int) else number

    def constant(self, literal: IntegerAttr | LiteralAttr) -> Value:
        """The function's one constant of this value."""
        block_of_pool = block_for_constants(self.block)
        key, pool = (("value", literal),), self.context.constants(block_of_pool)
        shared = pool.get(key)
        if shared and shared.block and constant_key(shared) == key:
            self.bring_in_reach(shared)
            return shared.result
        pool[key] = op = arith.Constant.create(value=literal, result=literal.type)
        with self.at(block_of_pool, block_of_pool.first):
            return self.add(op).result

    def bring_in_reach(self, constant: arith.Constant) -> None:
        """Moves a constant up, unless it is in sight already."""
        first = block_for_constants(self.block).first
        if first and not self._is_in_reach(constant.result, self.block, self.before):
            self.move(constant, first)

    def _is_in_reach(self, value: Value, block: Block, before: Operation | None) -> bool:
        user = before or block.last
        if user is None or (before is None and value.op is user):
            return True
        return self.context.analyses.dominance.reaches(value, user)

    def _binary(self, kind: type[arith.IntegerBinary], lhs: int | Value, rhs: int | Value) -> Value:
        left, right = self.index(lhs), self.index(rhs)
        return self.hoist(kind((left, right), (left.type,), segments=(1, 1))).results[0]

    def hoist(self, op: Op) -> Op:
        """Adds a pure op outside as many loops as possible, or finds an equal one there."""
        block, before = self._outermost_place(op)
        equals = self.context.computed.setdefault(_computation(op), [])
        for equal in equals[-4:]:
            is_alive = equal.block and equal.operands == op.operands
            is_safe = equal.block is block or not op.can_fail
            if is_alive and is_safe and self._is_in_reach(equal.results[0], block, before):
                op.set_operands(())  # it was never in the IR
                return cast("Op", equal)
        equals.append(op)
        with self.at(block, before):
            return self.add(op)

    def _outermost_place(self, op: Operation) -> tuple[Block, Operation | None]:
        best, block = (self.block, self.before), self.block
        while isinstance(outer := block.parent, scf.Structured) and outer.block:
            if op.can_fail and not (outer in self._new and _certainly_runs(outer)):
                break
            block = outer.block
            if not all(self._is_in_reach(operand, block, outer) for operand in op.operands):
                break
            if isinstance(outer, scf.Counted | scf.While):
                best = block, outer
        return best


@lru_cache(maxsize=1024)
def _index_literal(number: int) -> IntegerAttr:
    return IntegerAttr(number, INDEX)


def _computation(op: Operation) -> Hashable:
    """Equal for pure ops that give the same results."""
    types = tuple(result.type for result in op.results)
    return op.name, op.operands, op.segments, frozenset(op.attributes.items()), types


def _certainly_runs(op: Operation) -> bool:
    if not isinstance(op, scf.For):
        return False
    lower, upper = arith.constant_of(op.lower), arith.constant_of(op.upper)
    return lower is not None and upper is not None and lower < upper
