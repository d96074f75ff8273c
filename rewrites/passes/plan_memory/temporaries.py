"""Which buffers of a function can be parts of an arena, and when each is live."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass

from ....analysis.accesses.chains import view_chain
from ....analysis.outcomes import Obstacle, where
from ....analysis.planning.analyses import Analyses
from ....analysis.planning.bounds import Bounds
from ....analysis.planning.layout_conflicts import check_layout_agrees
from ....analysis.planning.references import is_strided
from ....analysis.planning.uses import Use, uses_of
from ....ir import Operation, Value
from ....ir.dialects import func, gpu, memref, scf
from ....ir.dialects.builtin import data_layout_of
from ....ir.dialects.lanes import LaneAccess
from ...max_dims import name_in_header
from ..shared.buffers import takes_any_layout

_MOST_SPARE_BYTES = 1 << 30  # that are set aside, unasked, for sizes that may never come


@dataclass(frozen=True)
class Temporary:
    """Some uses of an allocation that need one place, from step `first` to step `last`."""

    allocation: memref.Allocation
    uses: list[Use]
    sizes: list[int]  # at most
    first: int
    last: int

    @property
    def elements(self) -> int:
        """The room that it takes."""
        return math.prod(self.sizes)


def check_can_be_planned(
    allocation: memref.Allocation, analyses: Analyses, bounds: Bounds
) -> list[int]:
    """The most that each size of the buffer is. Raises an Obstacle if it must stay out."""
    buffer = allocation.result
    for outer in _around(allocation):
        if isinstance(outer, scf.ParallelLoop) or not isinstance(outer, scf.Structured):
            message = f"each trip of {where(outer)} may need a {buffer} of its own"
            raise Obstacle("parallel-buffer", message, outer)
    function = next((op for op in allocation.ancestors() if isinstance(op, func.Function)), None)
    if function and analyses.effects.is_recursive(function):
        message = f"each level of the recursion of @{function.symbol} would keep room for {buffer}"
        raise Obstacle("parallel-buffer", message, function)
    width = allocation.type.element.size_in_bytes(data_layout_of(allocation))
    if not allocation.type.is_identity or not width:
        message = f"{buffer} has a layout, or elements of a size that is not known"
        raise Obstacle("buffer-escapes", message, allocation)
    for use in uses_of(allocation.result):
        _check_use(use, analyses)
    if (sizes := bounds.sizes(buffer)) is None:
        raise Obstacle("unbounded-size", *why_unbounded(buffer, bounds))
    if allocation.sizes and not bounds.max_dims and math.prod(sizes) * width > _MOST_SPARE_BYTES:
        message = (
            f"{buffer} may take {math.prod(sizes) * width:,} bytes; give its sizes lower bounds"
        )
        raise Obstacle("unbounded-size", message)
    return sizes


def why_unbounded(buffer: Value, bounds: Bounds) -> tuple[str, Operation | None]:
    """What keeps a buffer's size from having a bound, and the op that loses it."""
    if not (found := bounds.first_unbounded(buffer)):
        return f"{buffer} may have 2^31 elements or more; give its sizes lower bounds", None
    (value, dim), start = found, f"the size of {buffer} has no bound"
    if dim is not None and bounds.callers.is_given_from_outside(value):
        cure = f"--max-dim {name_in_header(value)}:{dim}=N (in a pipeline, the option max-dim)"
        return f"{start}, since dimension {dim} of {value} has none; give {cure}", None
    cause = f"{where(value.op)} loses it, in {value}" if value.op else f"{value} has none"
    return f"{start}, since {cause}; bound that with cf.assert or arith.minsi", value.op


def _around(op: Operation) -> Iterator[Operation]:
    return itertools.takewhile(lambda outer: not outer.is_isolated, op.ancestors())


def _check_use(use: Use, analyses: Analyses) -> None:
    elsewhere = (
        outer
        for outer in _around(use.op)
        if not (isinstance(outer, scf.Structured) or outer.is_transparent)
    )
    blame = next(elsewhere, use.op)
    reaches_elements = takes_any_layout(use.op, use.buffer) or isinstance(use.op, LaneAccess)
    if blame is not use.op or not reaches_elements:
        message = f"{use.buffer} is handed to {where(blame)}, so it keeps an allocation of its own"
        raise Obstacle("buffer-escapes", message, blame)
    if hints := memref.promises_of(use.op):
        message = f"{where(use.op)} promises '{hints[0]}' of {use.buffer}"
        raise Obstacle("access-hint", f"{message}, which an arena may not keep", use.op)
    if chain := view_chain(use.buffer):
        if not all(is_strided(view.result) for view in chain):
            raise Obstacle("buffer-escapes", f"{use.buffer} is no strided view", chain[0])
        check_layout_agrees(analyses.scope(use.op), use.buffer)


def temporaries_of(function: func.Function, analyses: Analyses, bounds: Bounds) -> list[Temporary]:
    """The buffers that can be planned."""
    if isinstance(function, gpu.Function):
        return []
    ops = function.walk()
    steps = {op: step for step, op in enumerate(ops)}
    found: list[Temporary] = []
    for allocation in (op for op in ops if isinstance(op, memref.Allocation)):
        try:
            sizes = check_can_be_planned(allocation, analyses, bounds)
        except Obstacle:
            continue  # `report-unplanned` says why
        if uses := list(uses_of(allocation.result)):
            # A buffer that a loop uses, but does not allocate, is live all through it.
            tops = [use.op.ancestor_in(allocation.block) or allocation.parent for use in uses]
            tops = sorted(filter(None, tops), key=steps.__getitem__)
            last = max(steps[top.walk()[-1]] for top in (tops[0], tops[-1]))
            found.append(Temporary(allocation, uses, sizes, steps[tops[0]], last))
    return found
