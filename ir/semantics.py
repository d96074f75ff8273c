"""What an op's `evaluate` works with. The interpreter supplies the machine."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias, cast

from .affine import AffineMap
from .attributes import Attribute
from .layout import Layout
from .types import DataLayout, MemRefType, Type

if TYPE_CHECKING:
    from .core import Operation, Region, Value


# What an SSA value holds in a run: an int, a float, a tuple of lanes, a MemRef, POISON, a symbol
# of the machine's, or a value of a user's own type. The set is open, so code must narrow it first.
RuntimeValue: TypeAlias = object


class Undefined(Exception):
    """The program has undefined behaviour."""


class _Poison:
    def __repr__(self) -> str:
        return "poison"

    def __reduce__(self) -> str:
        return "POISON"


POISON: RuntimeValue = _Poison()


@dataclass(frozen=True)
class MemRef:
    """A memref at run time: a descriptor over an allocation."""

    allocation: Any  # the machine's own record of the memory
    element: Type
    layout: Layout
    byte_shift: int = 0  # where `memref.view` moved the base pointer
    # A layout that is not strided, and its symbols.
    index_map: tuple[AffineMap, tuple[int, ...]] | None = None


def wrap(value: int, bits: int) -> int:
    """The signed reading of the low `bits` of `value`: the form in which integers are held."""
    modulus = 1 << bits
    half = modulus >> 1
    return (value + half) % modulus - half


def floor_divide(dividend: int, divisor: int) -> int:
    """Division in an affine expression, which is undefined unless the divisor is positive."""
    if divisor <= 0:
        raise Undefined(f"an affine expression divides by {divisor}")
    return dividend // divisor


class Machine(Protocol):
    """The state of a run, as an op's `evaluate` sees it."""

    data_layout: DataLayout

    def known(self, value: RuntimeValue) -> RuntimeValue:
        """A value that decides an address or a branch, and so cannot be poison."""
        ...

    def index(self, number: int | Value) -> int:
        """A literal, or the known value of an operand."""
        ...

    def run(self, region: Region, arguments: Sequence[RuntimeValue] = ()) -> Sequence[RuntimeValue]:
        """Runs a region, and returns the operands of the terminator that leaves it."""
        ...

    def run_nest(
        self,
        lengths: Sequence[int],
        parallel_loops: Sequence[int],
        run_at: Callable[[Sequence[int]], None],
    ) -> None:
        """Calls `run_at` for each point in order. A race across a parallel loop is undefined."""
        ...

    def run_in_parallel(
        self, region: Region, points: Iterable[tuple[int, ...]]
    ) -> list[Sequence[RuntimeValue]]:
        """Runs a region at each point, and gives what each run yields. A race is undefined."""
        ...

    def synchronise(self, *, is_order_seen: bool) -> None:
        """An atomic op may be a lock, so the parallel loops around it have no certain race."""
        ...

    def loop_index(self, loop: int) -> int:
        """The present index of one loop of the innermost `run_nest`."""
        ...

    def run_in_scope(
        self, region: Region, arguments: Sequence[RuntimeValue] = (), *, is_concurrent: bool = False
    ) -> Sequence[RuntimeValue]:
        """As `run`, and frees the region's stack buffers. A concurrent run is one thread."""
        ...

    def call(
        self, op: Operation, symbol: str, arguments: Sequence[RuntimeValue]
    ) -> Sequence[RuntimeValue]:
        """Runs the function that `symbol` names at `op`, and returns its results."""
        ...

    def compute(
        self, op: Operation, function: Callable[..., RuntimeValue], operands: Sequence[RuntimeValue]
    ) -> Sequence[RuntimeValue]:
        """Applies a function of whole values; poison and symbolic operands are dealt with here."""
        ...

    def note_choice(self) -> None:
        """Records that the run took one of several results that an op may give."""
        ...

    def constant(self, literal: Attribute) -> RuntimeValue:
        """The value of a literal attribute."""
        ...

    def allocate(
        self, op: Operation, type_: MemRefType, sizes: Sequence[int], symbols: Sequence[int]
    ) -> MemRef:
        """New memory. `symbols` are the dynamic numbers of the type's layout."""
        ...

    def global_memref(self, op: Operation, symbol: str) -> MemRef:
        """The memref of the global that `symbol` names at `op`."""
        ...

    def free(self, memref: MemRef) -> None:
        """Ends the life of the memref's allocation."""
        ...

    def load(self, memref: MemRef, indices: Sequence[int]) -> RuntimeValue:
        """The element at `indices`."""
        ...

    def store(self, memref: MemRef, indices: Sequence[int], value: RuntimeValue) -> None:
        """Writes the element at `indices`."""
        ...

    def copy(self, source: MemRef, target: MemRef) -> None:
        """Writes each element of `source` to the same indices of `target`."""
        ...

    def fill(self, target: MemRef, value: RuntimeValue) -> None:
        """Writes `value` to every element."""
        ...

    def pointer(self, memref: MemRef) -> int:
        """The address of the memref's base pointer."""
        ...


def known_memref(machine: Machine, value: RuntimeValue) -> MemRef:
    """An operand whose verified type is a memref. It cannot be poison."""
    return cast(MemRef, machine.known(value))


def known_integer(machine: Machine, value: RuntimeValue) -> int:
    """An operand whose verified type is an integer. It cannot be poison."""
    return cast(int, machine.known(value))
