"""What an op's `evaluate` works with. The interpreter supplies the machine."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol

from .affine import AffineMap
from .layout import Layout
from .types import DataLayout, MemRefType, Type

if TYPE_CHECKING:
    from .core import Operation, Region, Value


class Undefined(Exception):
    """The program has undefined behaviour."""


class _Poison:
    def __repr__(self) -> str:
        return "poison"

    def __reduce__(self) -> str:
        return "POISON"


POISON: Any = _Poison()


@dataclass(frozen=True)
class MemRef:
    """A memref at run time: a descriptor over an allocation."""

    allocation: Any
    element: Type
    layout: Layout
    byte_shift: int = 0  # where `memref.view` moved the base pointer
    index_map: tuple[AffineMap, tuple[int, ...]] | None = (
        None  # a layout that is not strided, and its symbols
    )


def wrap(value: int, bits: int) -> int:
    """The signed reading of the low `bits` of `value`: the form in which integers are held."""
    half = 1 << bits >> 1
    return (value + half & (1 << bits) - 1) - half


def floor_divide(dividend: int, divisor: int) -> int:
    if divisor <= 0:
        raise Undefined(f"an affine expression divides by {divisor}")
    return dividend // divisor


class Machine(Protocol):
    data_layout: DataLayout

    def known(self, value: Any) -> Any:
        """A value that decides an address or a branch, and so cannot be poison."""
        ...

    def index(self, number: int | Value) -> int:
        """A literal, or the known value of an operand."""
        ...

    def run(self, region: Region, arguments: Sequence[Any] = ()) -> Sequence[Any]:
        """Runs a region, and returns the operands of the terminator that leaves it."""
        ...

    def call(self, op: Operation, symbol: str, arguments: Sequence[Any]) -> Sequence[Any]: ...

    def compute(
        self, op: Operation, function: Callable[..., Any], operands: Sequence[Any]
    ) -> Sequence[Any]:
        """Applies a function of whole values; poison and symbolic operands are dealt with here."""
        ...

    def note_choice(self) -> None:
        """Records that the run took one of several results that an op may give."""
        ...

    def constant(self, literal: Any) -> Any: ...

    def allocate(
        self, op: Operation, type_: MemRefType, sizes: Sequence[int], symbols: Sequence[int]
    ) -> MemRef: ...

    def global_memref(self, op: Operation, symbol: str) -> MemRef: ...

    def free(self, memref: MemRef) -> None: ...

    def load(self, memref: MemRef, indices: Sequence[int]) -> Any: ...

    def store(self, memref: MemRef, indices: Sequence[int], value: Any) -> None: ...

    def copy(self, source: MemRef, target: MemRef) -> None: ...

    def fill(self, target: MemRef, value: Any) -> None: ...

    def pointer(self, memref: MemRef) -> int: ...
