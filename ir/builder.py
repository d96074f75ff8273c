"""Builds IR at an insertion point."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

from .core import Block, Operation, Region, Value
from .dialects import arith, memref, scf
from .types import INDEX

Op = TypeVar("Op", bound=Operation)


class Builder:
    """Adds ops to `block`, ahead of `before` or at the end.

    Wherever an index is taken, an int will do.
    """

    def __init__(self, block: Block, before: Operation | None = None) -> None:
        self.block = block
        self.before = before

    def add(self, op: Op) -> Op:
        """Inserts a detached op, and returns it."""
        self.block.insert(op, self.before)
        return op

    def index(self, number: int | Value) -> Value:
        """A value as it is, or a new `index` constant for an int."""
        if isinstance(number, int):
            return self.add(arith.Constant.integer(number, INDEX)).result
        return number

    def _binary(self, kind: type[arith.IntegerBinary], lhs: int | Value, rhs: int | Value) -> Value:
        left, right = self.index(lhs), self.index(rhs)
        return self.add(kind.create(lhs=left, rhs=right, result=left.type)).result

    def addi(self, lhs: int | Value, rhs: int | Value) -> Value:
        """The sum of two integers."""
        return self._binary(arith.AddI, lhs, rhs)

    def subi(self, lhs: int | Value, rhs: int | Value) -> Value:
        """The difference of two integers."""
        return self._binary(arith.SubI, lhs, rhs)

    def muli(self, lhs: int | Value, rhs: int | Value) -> Value:
        """The product of two integers."""
        return self._binary(arith.MulI, lhs, rhs)

    def divsi(self, lhs: int | Value, rhs: int | Value) -> Value:
        """The signed quotient, rounded towards zero."""
        return self._binary(arith.DivSI, lhs, rhs)

    def remsi(self, lhs: int | Value, rhs: int | Value) -> Value:
        """The signed remainder, which has the sign of `lhs`."""
        return self._binary(arith.RemSI, lhs, rhs)

    def load(self, buffer: Value, indices: Sequence[int | Value]) -> Value:
        """The element of `buffer` at `indices`."""
        values = [self.index(index) for index in indices]
        return self.add(memref.Load.create(memref=buffer, indices=values)).result

    def store(self, value: Value, buffer: Value, indices: Sequence[int | Value]) -> None:
        """Writes `value` to the element of `buffer` at `indices`."""
        values = [self.index(index) for index in indices]
        self.add(memref.Store.create(value=value, memref=buffer, indices=values))

    @contextmanager
    def at(self, block: Block, before: Operation | None = None) -> Iterator[None]:
        """Moves the insertion point for the length of a `with`."""
        saved = self.block, self.before
        self.block, self.before = block, before
        try:
            yield
        finally:
            self.block, self.before = saved

    @contextmanager
    def loop(
        self, lower: int | Value, upper: int | Value, step: int | Value = 1
    ) -> Iterator[Value]:
        """An `scf.for`.

        Inside the `with`, ops go into its body; the value is the induction variable.
        """
        body = Block([INDEX])
        body.insert(scf.Yield.implied())
        bounds = self.index(lower), self.index(upper), self.index(step)
        self.add(scf.For(bounds, regions=[Region([body])], segments=(1, 1, 1, 0)))
        with self.at(body, body.last):
            yield body.arguments[0]
