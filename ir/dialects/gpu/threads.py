"""What a thread asks about its place in the grid, and the barrier at which it waits."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import ClassVar

from ...attributes import IntegerAttr, OpaqueAttr
from ...core import Effect, Operation
from ...fields import Property, Result
from ...semantics import Machine, RuntimeValue
from ...text.opaque import end_of_clause
from ...text.parser import Parser, Pending, Unsupported
from ...text.printer import Printer
from ...types import INDEX
from .launch import AXES, BLOCK_IDS, BLOCK_SIZES, GRID_SIZES, THREAD_IDS, Launch

_AXIS = re.compile(r"\b[xyz]\b")


def _launch_arguments(op: Operation, machine: Machine, start: int) -> list[int]:
    """Three ids or sizes of the launch around `op`, in a run."""
    launch = next((outer for outer in op.ancestors() if isinstance(outer, Launch)), None)
    if launch is None:
        raise NotImplementedError(f"{op.name} has no known meaning")
    return list(map(machine.index, launch.body.arguments[start : start + 3]))


class Barrier(Operation):
    """Waits for the other threads of the block, which may read and write all that they share."""

    name = "gpu.barrier"
    syntax = "$attrs"

    @property
    def ambient(self) -> Effect:
        return Effect.READ | Effect.WRITE

    @classmethod
    def parse(cls, parser: Parser, pending: Pending) -> None:
        if not parser.at("loc") and end_of_clause(parser, parser.position):
            raise Unsupported  # a later version's `memfence [...]`
        super().parse(parser, pending)

    def evaluate(self, machine: Machine, *operands: RuntimeValue) -> Sequence[RuntimeValue]:
        if _launch_arguments(self, machine, BLOCK_SIZES) != [1, 1, 1]:
            raise NotImplementedError("gpu.barrier between several threads has no known meaning")
        return ()


class Query(Operation):
    """A number that stays the same for as long as a thread runs."""

    is_pure = True
    result_hint = "id"
    ending: ClassVar[str] = "$attrs"
    upper_bound = Property(IntegerAttr, optional=True)
    result = Result(INDEX)

    @property
    def can_fail(self) -> bool:
        """It means nothing outside its launch, so it may not move out."""
        return True

    @classmethod
    def parse(cls, parser: Parser, pending: Pending) -> None:
        if parser.accept("upper_bound"):
            pending.attributes["upper_bound"] = IntegerAttr(parser.integer(), INDEX)
        parser.syntax(cls, cls.ending, pending)

    def print(self, printer: Printer) -> str:
        bound = "" if self.upper_bound is None else f" upper_bound {self.upper_bound}"
        return bound + printer.syntax(self, self.ending)


class AxisQuery(Query):
    """An id or a size along x, y or z."""

    is_generic_form_portable = False
    launch_position: ClassVar[int | None] = None  # where a launch's body takes the same numbers
    dimension = Property(OpaqueAttr)

    @property
    def axis(self) -> str:
        """One of "x", "y" and "z"."""
        return "".join(_AXIS.findall(self.dimension))

    @classmethod
    def parse(cls, parser: Parser, pending: Pending) -> None:
        axis = parser.require(_AXIS, "x, y or z")[0]
        pending.attributes["dimension"] = OpaqueAttr(f"#gpu<dim {axis}>")
        super().parse(parser, pending)

    def print(self, printer: Printer) -> str:
        return f" {self.axis}{super().print(printer)}"

    def verify(self) -> Iterator[str]:
        if len(self.axis) != 1:
            yield "the dimension must be x, y or z"

    def along_axis(self, machine: Machine, start: int) -> int:
        """This op's one of the three arguments of the launch from `start` on, in a run."""
        return _launch_arguments(self, machine, start)[AXES.index(self.axis)]

    def evaluate(self, machine: Machine, *operands: RuntimeValue) -> Sequence[RuntimeValue]:
        if self.launch_position is None:
            return super().evaluate(machine)
        return [self.along_axis(machine, self.launch_position)]


class ThreadId(AxisQuery):
    """The thread's position in its block."""

    name = "gpu.thread_id"
    launch_position = THREAD_IDS


class BlockId(AxisQuery):
    """The block's position in the grid."""

    name = "gpu.block_id"
    launch_position = BLOCK_IDS


class BlockDim(AxisQuery):
    """How many threads a block has."""

    name = "gpu.block_dim"
    launch_position = BLOCK_SIZES


class GridDim(AxisQuery):
    """How many blocks the grid has."""

    name = "gpu.grid_dim"
    launch_position = GRID_SIZES


class GlobalId(AxisQuery):
    """The thread's position in the whole grid."""

    name = "gpu.global_id"

    def evaluate(self, machine: Machine, *operands: RuntimeValue) -> Sequence[RuntimeValue]:
        first = self.along_axis(machine, BLOCK_IDS) * self.along_axis(machine, BLOCK_SIZES)
        return [first + self.along_axis(machine, THREAD_IDS)]


class ClusterId(AxisQuery):
    """The cluster's position in the grid."""

    name = "gpu.cluster_id"


class ClusterDim(AxisQuery):
    """How many clusters the grid has."""

    name = "gpu.cluster_dim"


class ClusterBlockId(AxisQuery):
    """The block's position in its cluster."""

    name = "gpu.cluster_block_id"


class ClusterDimBlocks(AxisQuery):
    """How many blocks a cluster has."""

    name = "gpu.cluster_dim_blocks"


class LaneId(Query):
    """The thread's position in its subgroup."""

    name = "gpu.lane_id"


class SubgroupId(Query):
    """The subgroup's position in its block."""

    name = "gpu.subgroup_id"
    ending = "$attrs : type($result)"


class NumSubgroups(Query):
    """How many subgroups a block has."""

    name = "gpu.num_subgroups"
    ending = "$attrs : type($result)"


class SubgroupSize(Query):
    """How many threads a subgroup has."""

    name = "gpu.subgroup_size"
    ending = "$attrs : type($result)"
