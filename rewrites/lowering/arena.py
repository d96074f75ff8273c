"""Gives each allocation that the planner left a fixed slot in the arena.

The arena has one part for each element type, so that no byte changes its type. In each part, a
function's slots lie above those of all its callers.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

import networkx

from ...ir import Block, InputError, MemRefType, Operation, Type, Value
from ...ir.dialects import func, memref
from .c_types import Types
from .descriptors import stated_layout
from .options import NotConvertible
from .origins import Origins, call_graph, recursive_in

_LEAST_ALIGNMENT = 16
_MOST_BYTES = 1 << 47


def aligned(number: int, alignment: int) -> int:
    """The least multiple of `alignment` that is at least `number`."""
    return -(-number // alignment) * alignment


@dataclass(frozen=True)
class Slots:
    """The room of one allocation, in elements of its part.

    The `holders` are carried values that may keep the buffers of earlier trips of a loop. There is
    a slot for each of them and one more, so that one is always free.
    """

    start: int
    length: int
    holders: tuple[Value, ...]


class Arena:
    """The slots of a module. Raises NotConvertible if an allocation can have none."""

    def __init__(
        self,
        functions: Mapping[str, func.Function],
        origins: Mapping[str, Origins],
        most_elements: Callable[[Value], int | None],
        types: Types,
    ) -> None:
        self.slots: dict[Operation, Slots] = {}
        self.lengths: Counter[Type] = Counter()  # of each part
        self.alignment = _LEAST_ALIGNMENT
        self._most_elements = most_elements
        self._types = types
        calls = call_graph(functions)
        recursive = recursive_in(calls)
        groups = networkx.condensation(calls)
        ends: dict[int, Counter[Type]] = {}
        problems: list[InputError] = []
        for group in networkx.topological_sort(groups):
            used = ends[group] = Counter()
            for caller in groups.predecessors(group):
                used |= ends[caller]
            for name in sorted(groups.nodes[group]["members"]):
                for op in functions[name].walk(memref.Allocation):
                    if name in recursive:
                        problem = "its function is recursive; pass the buffer in, or use a loop"
                    else:
                        problem = self._place(op, origins[name], used)
                    if problem:
                        problems.append(op.error(f"cannot place this {op.name}: {problem}"))
            self.lengths |= used
        if problems:
            raise NotConvertible(problems)

    def _place(self, op: memref.Allocation, origins: Origins, used: Counter[Type]) -> str | None:
        """Adds the op's slots above those that are `used`, or says why it cannot."""
        layout, element = stated_layout(op.type), op.type.element
        if layout.is_static:
            lowest, highest = (0, 0) if 0 in layout.sizes else layout.extent()
            if lowest < 0:
                return "its layout reaches below its start; give it positive strides"
            length = highest + 1
        elif not op.type.is_identity:
            return "its layout is dynamic; allocate it with no layout, and take a view"
        elif (length := self._most_elements(op.result)) is None:
            return (
                "its size has no bound; give --max-dim if it follows from the sizes of arguments,"
                " or else limit it with arith.minsi and a constant"
            )
        holders = []
        for block in _blocks_around(op):
            assert block.region
            if _is_in_cycle(block):
                others = (a for other in block.region.blocks[1:] for a in other.arguments)
                if any(op.result in origins.of(argument) for argument in others):
                    return "branches carry it around a loop; write the loop with scf"
            buffers = (a for a in block.arguments if isinstance(a.type, MemRefType))
            holders += [buffer for buffer in buffers if op.result in origins.of(buffer)]
        size = self._types.size(element)
        step = max(op.alignment // size, 1)
        length = max(length, 1)  # two buffers never have one address
        slots = Slots(
            aligned(used[element], step), aligned(length, step) if holders else length, (*holders,)
        )
        end = slots.start + slots.length * (len(holders) + 1)
        if end * size > _MOST_BYTES:
            return f"it may take {length * size} bytes, which no machine has; make it smaller"
        self.slots[op], used[element] = slots, end
        self.alignment = max(self.alignment, op.alignment)
        return None

    def parts(self) -> Iterator[tuple[Type, int, int]]:
        """The element type of each part, with its first byte and the byte after its last."""
        end = 0
        for element, length in self.lengths.items():
            start = aligned(end, self.alignment)
            end = start + length * self._types.size(element)
            yield element, start, end

    @property
    def size(self) -> int:
        """The bytes of all parts, as a multiple of the alignment."""
        return aligned(max((end for _, _, end in self.parts()), default=0), self.alignment)


def _blocks_around(op: Operation) -> list[Block]:
    inner = (outer for outer in (op, *op.ancestors()) if not outer.is_isolated)
    return [outer.block for outer in inner if outer.block]


def branch_graph(block: Block) -> networkx.DiGraph[Block]:
    """The branches between the blocks of the region that holds `block`."""
    assert block.region
    blocks = block.region.blocks
    return networkx.DiGraph({each: list(each.last.successors) for each in blocks if each.last})


def _is_in_cycle(block: Block) -> bool:
    if not (block.last and block.last.successors):
        return False
    graph = branch_graph(block)
    return any(networkx.has_path(graph, successor, block) for successor in block.last.successors)
