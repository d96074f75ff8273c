"""Erases deallocs, and by mark and sweep all that only served them.

That is the ownership flags, the pointer comparisons and the helper calls that MLIR's deallocation
pipeline leaves. While they stay, each buffer that they name counts as escaping.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Sequence

from ...analysis.accesses.chains import Flows
from ...ir import Block, Module, Operation, Value
from ...ir.core import erase_together
from ...ir.dialects import func, memref, scf, views
from ..passes.shared.control_flow import stop_handing_on
from .calls import functions_of, written_by

# Ops that lose a result along with what is yielded for it.
_PRUNED = (scf.Loop, scf.Branching, scf.IndexSwitch)
_QUIET = (
    *_PRUNED,
    scf.Yield,
    memref.Allocation,
    memref.Access,
    memref.Copy,
    memref.ExtractPointer,
    views.DynamicReshape,
)


def drop_deallocs(module: Module) -> None:
    """Erases each dealloc, and then what is dead in its function."""
    functions = functions_of(module)
    helpers = {name for name, function in functions.items() if _only_writes_arguments(function)}
    for function in functions.values():
        if deallocs := function.walk(memref.Dealloc):
            erase_together(deallocs)
            _sweep(function, _Marks(function, helpers).live)


def _is_quiet(op: Operation) -> bool:
    """Whether the op has no effect but on the memrefs that it is given."""
    stores_memref = isinstance(op, memref.Access) and not op.is_transparent
    return (op.is_pure or isinstance(op, _QUIET)) and not stores_memref


def _only_writes_arguments(function: func.Function) -> bool:
    return not function.is_declaration and all(
        isinstance(op, func.Return) or (_is_quiet(op) and not isinstance(op, memref.GetGlobal))
        for op in function.walk()[1:]
    )


def _carried_at(op: Operation, position: int) -> list[Value]:
    """The values that stand or fall with one result of a pruned op."""
    exits = [values[position] for region in op.regions for values in scf.yielded(region)]
    if isinstance(op, scf.Loop):
        return [op.results[position], op.initial[position], op.carried[position], *exits]
    return exits


class _Marks:
    """The ops and the values of a function on which something that can be seen depends."""

    def __init__(self, function: func.Function, helpers: Collection[str]) -> None:
        flows = Flows()
        self._writers: dict[Value, list[Operation]] = defaultdict(list)
        waiting: list[Operation | Value] = []
        for op in function.walk()[1:]:
            targets = [origin for buffer in written_by(op) for origin in flows.origins_of(buffer)]
            is_quiet = _is_quiet(op) or (isinstance(op, func.Call) and op.symbol in helpers)
            if is_quiet and all(isinstance(target.op, memref.Allocation) for target in targets):
                for target in targets:
                    self._writers[target].append(op)
            else:
                waiting.append(op)
        self.live: set[Operation | Value] = {function}
        for item in waiting:
            if item not in self.live:
                self.live.add(item)
                waiting += self._of_value(item) if isinstance(item, Value) else self._of_op(item)

    def _of_value(self, value: Value) -> Sequence[Operation | Value]:
        holder = value.owner.parent if isinstance(value.owner, Block) else value.owner
        assert holder
        if isinstance(holder, _PRUNED) and value.op:
            return [holder, *_carried_at(holder, value.index)]
        if isinstance(holder, scf.Loop) and value.index:
            return [holder.results[value.index - 1]]
        return [holder, *self._writers[value]]

    def _of_op(self, op: Operation) -> Sequence[Operation | Value]:
        assert op.parent
        if isinstance(op, scf.Yield) and isinstance(op.parent, _PRUNED):
            return []
        carried_count = len(op.results) if isinstance(op, scf.Loop) else 0
        ends = (block.last for region in op.regions for block in region.blocks)
        return [op.parent, *op.operands[: len(op.operands) - carried_count], *filter(None, ends)]


def _sweep(function: func.Function, live: Collection[Operation | Value]) -> None:
    ops = function.walk()
    for op in ops:
        if op in live and isinstance(op, _PRUNED):
            dead = [result for result in op.results if result not in live]
            carried = [op.carried[each.index] for each in dead] if isinstance(op, scf.Loop) else []
            stop_handing_on([*dead, *carried])
    erase_together(op for op in ops if op not in live)
