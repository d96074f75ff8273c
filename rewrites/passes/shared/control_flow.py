"""Takes a value out of the control flow that hands it on."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from ....analysis.accesses.chains import holder_of, view_chain
from ....ir import Operation, Value
from ....ir.dialects import cf, scf
from ...builder import PatternBuilder


def stop_handing_on(targets: Collection[Value]) -> None:
    """Removes unused results and block arguments, with each operand that was handed on as one."""
    holders = dict.fromkeys(filter(None, map(holder_of, targets)))
    for op in dict.fromkeys(op for holder in holders for op in _carriers_of(holder)):
        _drop_operands(op, {k for k, target in _handed_by(op) if target in targets})
    for target in targets:
        siblings = target.op.results if target.op else target.block and target.block.arguments
        assert siblings
        siblings.remove(target)
        for index, value in enumerate(siblings):
            value.index = index


def _carriers_of(holder: Operation) -> list[Operation]:
    ends = (block.last for region in holder.regions for block in region.blocks)
    return [holder, *filter(None, ends)]


def _handed_by(op: Operation) -> list[tuple[int, Value]]:
    """The positions of the operands that an op hands on, each with a value that it becomes."""
    holder = op.parent if op.is_terminator else op
    if isinstance(op, cf.Jump):
        targets = [argument for block in op.successors for argument in block.arguments]
    elif isinstance(holder, scf.While):
        targets = holder.results if isinstance(op, scf.Condition) else holder.body.arguments
    elif isinstance(holder, scf.Loop) or (isinstance(holder, scf.Structured) and op is not holder):
        targets = holder.results
    else:
        return []
    return list(enumerate(targets, len(op.operands) - len(targets)))


def _drop_operands(op: Operation, positions: Collection[int]) -> None:
    if positions:
        groups = [group for group, count in enumerate(op.segments) for _ in range(count)]
        kept = [k for k in range(len(op.operands)) if k not in positions]
        op.segments = tuple(
            sum(groups[k] == group for k in kept) for group in range(len(op.segments))
        )
        op.set_operands([op.operands[k] for k in kept])


def erase_frees(frees: Sequence[Operation], builder: PatternBuilder) -> list[Value]:
    """Erases deallocs with the views and branches that only they need. Returns their flags."""
    flags: list[Value] = []
    for free in frees:
        guard, chain = free.parent, view_chain(free.operands[0])
        builder.erase(free)
        for view in chain:
            if not any(result.is_used for result in view.results):
                builder.erase(view)
        is_guarded = isinstance(guard, scf.If) and not guard.results
        if guard and is_guarded and all(op.is_terminator for op in guard.walk()[1:]):
            flags += guard.operands
            builder.erase(guard)
    return flags
