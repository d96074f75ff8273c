"""Gives each allocation that the planner left a fixed slot in the arena.

The arena has one part for each element type, so that no byte changes its type. In each part, a
function's slots lie above those of all its callers. A static arena is cut into *sections*, with
a lock each: a public function that calls out has one of its own, since it may be running while any
other is called back.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

import networkx

from ...analysis.accesses.chains import Flows
from ...analysis.planning.bounds import Bounds
from ...ir import Block, InputError, MemRefType, Operation, Type, Value
from ...ir.dialects import func, memref
from ..passes.plan_memory.temporaries import why_unbounded
from .c_types import Types
from .calls import call_graph, recursive_in
from .descriptors import stated_layout
from .options import NotConvertible

_LEAST_ALIGNMENT = 16
MOST_ALIGNMENT = 1 << 21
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


class StaticArena:
    """The slots of a module. Raises NotConvertible if an allocation can have none."""

    def __init__(
        self,
        functions: Mapping[str, func.Function],
        flows: Flows,
        bounds: Bounds,
        elsewhere: Collection[Operation],
        types: Types,
        *,
        is_static: bool,
    ) -> None:
        self.slots: dict[Operation, Slots] = {}
        self.lengths: Counter[Type] = Counter()  # of each part
        self.locks: dict[str, int] = {}  # for each function, the lock that is held while it runs
        self.alignment = _LEAST_ALIGNMENT
        self._bounds, self._elsewhere = bounds, elsewhere  # those that have their room already
        self._types = types
        self._functions, self._flows = functions, flows
        self._problems: list[InputError] = []
        calls = call_graph(functions)
        for lock, section in enumerate(_sections(functions, calls) if is_static else [[calls]]):
            floor = self.lengths.copy()
            for tree in section:
                count = len(self.slots)
                self._place_tree(tree, floor)
                if is_static and len(self.slots) > count:
                    self.locks |= dict.fromkeys(tree, lock)
        if self._problems:
            raise NotConvertible(self._problems)

    def _place_tree(self, calls: networkx.DiGraph[str], floor: Counter[Type]) -> None:
        """Places the allocations of functions that call one another, from `floor` upwards."""
        recursive = recursive_in(calls)
        groups = networkx.condensation(calls)
        ends: dict[int, Counter[Type]] = {}
        for group in networkx.topological_sort(groups):
            used = ends[group] = floor.copy()
            for caller in groups.predecessors(group):
                used |= ends[caller]
            for name in sorted(groups.nodes[group]["members"]):
                for op in self._functions[name].walk(memref.Allocation):
                    if op in self._elsewhere:
                        continue
                    if name in recursive:
                        problem = "its function is recursive; pass the buffer in, or use a loop"
                    else:
                        problem = self._place(op, used)
                    if problem:
                        self._problems.append(op.error(f"cannot place this {op.name}: {problem}"))
            self.lengths |= used

    def _place(self, op: memref.Allocation, used: Counter[Type]) -> str | None:
        """Adds the op's slots above those that are `used`, or says why it cannot."""
        layout, element = stated_layout(op.type), op.type.element
        if op.alignment > MOST_ALIGNMENT:
            return f"its alignment is above the limit of {MOST_ALIGNMENT} bytes"
        if layout.is_static:
            lowest, highest = (0, 0) if 0 in layout.sizes else layout.extent()
            if lowest < 0:
                return "its layout reaches below its start; give it positive strides"
            length = highest + 1
        elif not op.type.is_identity:
            return "its layout is dynamic; allocate it with no layout, and take a view"
        elif (length := self._bounds.elements(op.result)) is None:
            return why_unbounded(op.result, self._bounds)[0]
        holders = []
        for block in _blocks_around(op):
            assert block.region
            if _is_in_cycle(block):
                others = (a for other in block.region.blocks[1:] for a in other.arguments)
                if any(op.result in self._flows.origins_of(argument) for argument in others):
                    return "branches carry it around a loop; write the loop with scf"
            buffers = (a for a in block.arguments if isinstance(a.type, MemRefType))
            holders += [buffer for buffer in buffers if op.result in self._flows.origins_of(buffer)]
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


def _sections(
    functions: Mapping[str, func.Function], calls: networkx.DiGraph[str]
) -> list[list[networkx.DiGraph[str]]]:
    """The groups of functions that call one another. Those that never call out share a section."""
    defined = calls.subgraph(name for name, each in functions.items() if not each.is_declaration)
    shared, own = [], []
    for names in sorted(networkx.weakly_connected_components(defined), key=min):
        tree: networkx.DiGraph[str] = networkx.DiGraph()
        tree.add_nodes_from(sorted(names))
        tree.add_edges_from(defined.edges(sorted(names)))
        if any(callee not in names for name in names for callee in calls.successors(name)):
            own.append([tree])
        else:
            shared.append(tree)
    return [shared, *own]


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
