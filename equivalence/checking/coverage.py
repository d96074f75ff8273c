"""Says how little the tests of a pair have tried."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator

from ...ir import DYNAMIC, Block, Operation
from ...ir.dialects import scf
from ...ir.dialects.func import Function
from ..running.execution import Execution
from ..running.inputs import Buffer, shape_of
from .proving import reached_from

_MOST_NAMED = 4


class Coverage:
    """What the runs so far have entered, on either side."""

    def __init__(self) -> None:
        self.sizes: set[int] = set()
        self.entered: set[Block] = set()
        self.most_trips: Counter[Operation] = Counter()

    def add(self, run: Execution) -> None:
        """Takes in a run that has ended."""
        self.entered |= run.machine.entered
        self.most_trips |= run.machine.most_trips
        for given, type_ in zip(run.inputs.arguments, run.function.type.inputs):
            if isinstance(given, Buffer):
                sizes = zip(given.layout.sizes, shape_of(type_))
                self.sizes.update(size for size, stated in sizes if stated is DYNAMIC)

    def described(self, functions: Iterable[Function]) -> str:
        """The end of a sentence that starts with the number of inputs."""
        tried = [f"dynamic sizes from {min(self.sizes)} to {max(self.sizes)}"] if self.sizes else []
        if trips := [n for op, n in self.most_trips.items() if isinstance(op, scf.Loop)]:
            tried.append(f"loops of up to {max(trips)} trips")
        missed = [each for function in functions for each in self._not_entered(function)]
        if len(missed) > _MOST_NAMED:
            missed[_MOST_NAMED:] = [f"{len(missed) - _MOST_NAMED} more"]
        text = f", with {' and '.join(tried)}" if tried else ""
        return text + (f"; no test entered {', '.join(missed)}" if missed else "")

    def _not_entered(self, function: Function) -> Iterator[str]:
        """Each outermost loop or arm that never ran, and each such block."""
        for op in (op for callee in reached_from(function) for op in callee.walk()):
            was_run = op.block in self.entered and isinstance(op, scf.Structured)
            for number, region in enumerate(op.regions):
                first, *others = region.blocks or [None]
                if (
                    was_run
                    and first
                    and first.first is not first.last
                    and first not in self.entered
                ):
                    part = "the" if len(op.regions) == 1 else f"region {number} of the"
                    yield f"{part} {op.name} at {op.location}"
                for block in others if first in self.entered else ():
                    if block and block.first and block not in self.entered:
                        yield f"the block at {block.first.location}"
