"""`gpu.launch`: device code that stands inside the host's function."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence

from ...attributes import SymbolAttr
from ...core import Block, Operation, Value
from ...fields import Operands, Property, Results
from ...semantics import Machine, RuntimeValue
from ...text.parser import NameUse, Parser, Pending, Unsupported
from ...text.printer import Printer
from ...types import I32, INDEX, MemRefType, OpaqueType
from .. import memref
from .attributions import (
    WORKGROUP_COUNT,
    attribution_problems,
    parse_attributions,
    print_attributions,
    workgroup_count,
)

AXES = "xyz"
# Where each group of three starts among the arguments of the body.
BLOCK_IDS, THREAD_IDS, GRID_SIZES, BLOCK_SIZES, CLUSTER_IDS, CLUSTER_SIZES = range(0, 18, 3)
# For each clause: the start of its operands' names, and where its ids and its sizes are.
_CLAUSES = {
    "clusters": ("cluster", CLUSTER_IDS, CLUSTER_SIZES),
    "blocks": ("grid", BLOCK_IDS, GRID_SIZES),
    "threads": ("block", THREAD_IDS, BLOCK_SIZES),
}
_TOKEN = OpaqueType("!gpu.async.token")
_MOST_THREADS = 1 << 24


class Terminator(Operation):
    """Ends a thread of `gpu.launch`."""

    name = "gpu.terminator"
    syntax = "$attrs"
    is_terminator = True
    parent_names = ("gpu.launch",)


class Launch(Operation):
    """Runs its body once for each thread of a grid of blocks.

    It does not count as running in place. So a buffer that the body uses is open to other threads,
    and stays the buffer that it is: the device may be unable to reach another.
    """

    name = "gpu.launch"
    is_generic_form_portable = False
    region_count = 1
    dependencies = Operands()
    grid_x = Operands(INDEX)
    grid_y = Operands(INDEX)
    grid_z = Operands(INDEX)
    block_x = Operands(INDEX)
    block_y = Operands(INDEX)
    block_z = Operands(INDEX)
    cluster_x = Operands(INDEX)
    cluster_y = Operands(INDEX)
    cluster_z = Operands(INDEX)
    shared_bytes = Operands(I32)
    module = Property(SymbolAttr, optional=True)
    function = Property(SymbolAttr, optional=True)
    tokens = Results()

    @property
    def body(self) -> Block:
        """The entry block. It takes the ids and the sizes, and then the attributions."""
        return self.regions[0].blocks[0]

    @property
    def index_count(self) -> int:
        """How many ids and sizes the body takes."""
        return CLUSTER_SIZES + 3 if self.cluster_x else CLUSTER_IDS

    @property
    def attributions(self) -> Sequence[Value]:
        """The workgroup buffers, and then the private ones."""
        return self.body.arguments[self.index_count :]

    def sizes(self, level: str) -> list[Value]:
        """The operands that give the size of the "grid", of a "block" or of a "cluster"."""
        return [size for axis in AXES for size in getattr(self, f"{level}_{axis}")]

    @classmethod
    def parse(cls, parser: Parser, pending: Pending) -> None:
        if parser.accept("async"):
            pending.types["tokens"] = [_TOKEN]
        if parser.at("["):
            pending.operands["dependencies"] = waits = parser.enclosed("[", parser.use)
            pending.types["dependencies"] = [_TOKEN for _ in waits]
        groups: dict[int, list[NameUse]] = {}
        for word, (level, ids, sizes) in _CLAUSES.items():
            if not parser.accept(word):
                if word != "clusters":
                    raise Unsupported
                continue
            groups[ids] = parser.enclosed("(", parser.new_name)
            parser.expect("in")
            groups[sizes], operands = parser.assignments()
            if len(groups[ids]) != 3 or len(operands) != 3:
                parser.fail(f"'{word}' needs three ids and three sizes", parser.end - 1)
            pending.operands |= {f"{level}_{axis}": [use] for axis, use in zip(AXES, operands)}
        if parser.accept("dynamic_shared_memory_size"):
            pending.operands["shared_bytes"] = [parser.use()]
        for word in ("module", "function"):
            if parser.accept(word):
                parser.syntax(cls, f"(${word})", pending)
        names = [name for start in sorted(groups) for name in groups[start]]
        arguments = parser.arguments(names, [INDEX for _ in names])
        arguments += parse_attributions(parser, pending)
        if not parser.at("{"):
            raise Unsupported
        pending.regions.append(parser.region(arguments))
        parser.optional_attributes(pending)

    def print(self, printer: Printer) -> str:
        head = " async" if self.results else ""
        if self.dependencies:
            head += f" [{printer.values(self.dependencies)}]"
        for word, (level, ids, sizes) in _CLAUSES.items():
            if operands := self.sizes(level):
                names = ", ".join(map(printer.new_name, self.body.arguments[ids : ids + 3]))
                assignments = printer.assignments(self.body.arguments[sizes : sizes + 3], operands)
                head += f" {word}({names}) in {assignments}"
        if self.shared_bytes:
            head += f" dynamic_shared_memory_size {printer.values(self.shared_bytes)}"
        for word in ("module", "function"):
            if word in self.attributes:
                head += f" {word}({self.attributes[word]})"
        head += print_attributions(printer, self, self.attributions)
        return f"{head} {printer.region(self.regions[0])}{printer.remaining(self, WORKGROUP_COUNT)}"

    def verify(self) -> Iterator[str]:
        _, *counts, shared = self.segments
        if counts not in ([1, 1, 1, 1, 1, 1, 0, 0, 0], [1, 1, 1, 1, 1, 1, 1, 1, 1]) or shared > 1:
            yield "needs three sizes for the grid and for a block, and three or none for a cluster"
        elif not self.regions[0].blocks or len(self.body.arguments) < self.index_count:
            yield f"needs a body that takes {self.index_count} ids and sizes"
        elif any(value.type != INDEX for value in self.body.arguments[: self.index_count]):
            yield "its ids and sizes must be of type index"
        else:
            yield from attribution_problems(self, self.attributions)

    def evaluate(self, machine: Machine, *operands: RuntimeValue) -> Sequence[RuntimeValue]:
        """Runs one thread after another, which `gpu.barrier` allows only in a block of one."""
        if self.results or self.dependencies or self.cluster_x:
            raise NotImplementedError("gpu.launch with tokens or clusters has no known meaning")
        grid, block = (list(map(machine.index, self.sizes(level))) for level in ("grid", "block"))
        if min(*grid, *block) < 1 or math.prod([*grid, *block]) > _MOST_THREADS:
            raise NotImplementedError("gpu.launch has no threads, or too many to run")
        count = workgroup_count(self)
        for block_ids in itertools.product(*map(range, grid)):
            shared = [_allocate(machine, buffer) for buffer in self.attributions[:count]]
            for thread_ids in itertools.product(*map(range, block)):
                private = [_allocate(machine, buffer) for buffer in self.attributions[count:]]
                arguments = [*block_ids, *thread_ids, *grid, *block, *shared, *private]
                machine.run_in_scope(self.regions[0], arguments, is_concurrent=True)
        return ()


def _allocate(machine: Machine, attribution: Value) -> RuntimeValue:
    type_ = attribution.type
    if not (isinstance(type_, MemRefType) and type_.has_static_shape and type_.is_identity):
        raise NotImplementedError(f"an attribution of type {type_} has no known meaning")
    allocation = memref.Alloca.create(result=type_)
    allocation.result.name = attribution.name
    return allocation.evaluate(machine)[0]
