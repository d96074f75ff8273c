"""What the ops share that reach some elements, their lanes, from one place in a memref."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar

from ..affine import AffineMap
from ..core import Effect, Operation, Value
from ..fields import Operand, Operands
from ..types import INDEX, MemRefType


@dataclass(frozen=True)
class Axis:
    """One dimension of a vector, and the dimension of the memref that it runs along."""

    length: int
    dimension: int | None  # None for a broadcast, or if the memref has too few dimensions
    is_scalable: bool = False  # it has an unknown multiple of `length` lanes
    is_checked: bool = False  # a lane past the end of the dimension is skipped

    @property
    def is_single(self) -> bool:
        """Whether it certainly has just one lane."""
        return self.length == 1 and not self.is_scalable


class LaneAccess(Operation):
    """Reaches one lane for each point of its `axes`. The first lane is at `memref[indices]`.

    A lane's indices are those of the first plus its position, and are in bounds unless it is
    skipped. An op that goes `by_address` checks no index: the lanes of its last axis have
    consecutive addresses, and any other axis steps by the stride of its dimension.

    The indices come right after the memref among the operands.
    """

    by_address: ClassVar[bool] = False
    starts_in_bounds: ClassVar[bool] = False  # even though it goes by address
    # The op that does the same with indices that are plain operands, if this one has a map.
    without_map: ClassVar[type[LaneAccess] | None] = None
    memref: Operand
    indices: Operands

    @property
    def axes(self) -> tuple[Axis, ...]:
        """The dimensions of its lanes. With none, there is one lane."""
        return ()

    @property
    def index_map(self) -> AffineMap | None:
        """The map from the `indices` operands to the first lane's indices, if there is one."""
        return None

    @property
    def is_masked(self) -> bool:
        """Whether any lane may be left alone, wherever it is."""
        return False

    @property
    def is_in_mask_op(self) -> bool:
        """Whether it is the one op in a `vector.mask`, which decides its lanes."""
        return self.parent is not None and self.parent.name == "vector.mask"

    @property
    def other_operands(self) -> tuple[tuple[Value, ...], tuple[Value, ...]]:
        """The operands ahead of the memref, and those after the indices."""
        place = next(field.position for field in self.operand_fields if field.name == "memref")
        return self.operands[:place], self.operands[place + 1 + len(self.indices) :]

    @property
    def ambient(self) -> Effect:
        return Effect.NONE

    @property
    def may_stop(self) -> bool:
        return False

    def on(
        self, buffer: Value, indices: Sequence[Value], kind: type[LaneAccess] | None = None
    ) -> LaneAccess:
        """A detached op like this one, or one of another `kind`, at `buffer[indices]`."""
        ahead, after = self.other_operands
        segments = list(self.segments)
        segments[len(ahead) + 1] += len(indices) - len(self.indices)
        operands = [*ahead, buffer, *indices, *after]
        results = [result.type for result in self.results]
        op = (kind or type(self))(operands, results, self.attributes, segments=segments)
        op.spelling = self.spelling
        return op

    def why_not_on(self, type_: MemRefType) -> str | None:
        """The reason that the op cannot take a memref of this type, if there is one."""
        return None

    def is_lowered_on(self, type_: MemRefType) -> bool:
        """Whether each version of LLVM lowers the op on a memref that it is valid on."""
        return True

    def verify(self) -> Iterator[str]:
        type_ = self.memref.type
        assert isinstance(type_, MemRefType)
        count = len(self.index_map.results if self.index_map else self.indices)
        if count != type_.rank:
            yield f"{type_} needs {type_.rank} indices, but {count} are given"
        for index in self.indices:
            if index.type != INDEX:
                yield f"'indices' must be index, not {index.type}"
        if reason := self.why_not_on(type_):
            yield reason
