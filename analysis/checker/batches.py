"""The way into the checker for many edits that were made in turn, which it proves as one."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace

from ...ir import Block, BufferType, Effect, Module, Operation, Value
from ...ir.dialects import memref
from ...ir.journal import Journal
from ..accesses.survey import Survey, root_of
from ..outcomes import MAX_DIM, NO_ALIAS, Proof, unknown
from .changes import operands_in, reverted
from .comparison import room_to_recurse
from .edit import Edit
from .edits import changed_functions, compare_whole, joined, prove_edit
from .explanations import Explanation
from .program import Setting

_TOGETHER = (
    "proved together with other rewrites: before is ahead of them all, after is past them all"
)


def prove_batch(edits: Sequence[tuple[Edit, Setting]], survey: Survey) -> list[Proof]:
    """Shows that the IR refines what it was before the first edit. Raises an Obstacle.

    The edits have one setting, and only a batch of one may have `max_dims`. Each edit gets the
    facts about its own ops. If an assumption was needed, each edit that may have needed it is
    proved by itself too, so that it lists just its own.
    """
    explanations = _explanations(_as_one(edits), survey, edits[0][1])
    needed = _assumptions(explanations) - {MAX_DIM}
    alone = _proved_alone(edits, survey, needed) if needed else {}
    if needed:
        _check_the_rest(edits, survey, alone)
    return [alone.get(edit) or _share_of(edit, explanations) for edit, _ in edits]


def _as_one(edits: Sequence[tuple[Edit, Setting]]) -> Edit:
    return Edit(Journal.joined([edit.journal for edit, _ in edits]), edits[0][0].root)


def _check_the_rest(
    edits: Sequence[tuple[Edit, Setting]], survey: Survey, alone: dict[Edit, Proof]
) -> None:
    """Which edits need an assumption was a guess. So each run of the others must need none."""
    runs = itertools.groupby(edits, lambda each: each[0] in alone and alone[each[0]].assumptions)
    with ExitStack() as undone:
        for run in reversed([list(run) for _, run in runs]):
            whole, setting = _as_one(run), replace(run[0][1], no_alias=False)
            is_proved = all(edit in alone for edit, _ in run)
            if not is_proved and {*prove_edit(whole, survey, setting).assumptions} - {MAX_DIM}:
                raise unknown("an edit needs an assumption that it would not list")
            undone.enter_context(reverted(whole, survey))


def _explanations(edit: Edit, survey: Survey, setting: Setting) -> dict[Operation, Explanation]:
    functions = [function for function, _ in changed_functions(edit, survey)[1]]
    if any(isinstance(function, Module) for function in functions):
        raise unknown("the edits change ops outside any function")
    with room_to_recurse():
        comparisons = compare_whole(functions, edit, survey, setting)
        return {f: replace(each, is_whole=False).prove() for f, each in zip(functions, comparisons)}


def _assumptions(explanations: dict[Operation, Explanation]) -> set[str]:
    return {name for each in explanations.values() for name in each.assumptions}


def _proved_alone(
    edits: Sequence[tuple[Edit, Setting]], survey: Survey, needed: set[str]
) -> dict[Edit, Proof]:
    """Goes back through the edits. Each assumption is about what the callers give."""
    proofs = {}
    with ExitStack() as undone:
        for edit, setting in reversed(edits):
            if _changes_given_memory(edit, survey) and (
                needed != {NO_ALIAS} or _meets_a_write(edit, survey)
            ):
                proofs[edit] = prove_edit(edit, survey, setting)
            undone.enter_context(reverted(edit, survey))
    return proofs


def _changes_given_memory(edit: Edit, survey: Survey) -> bool:
    """Whether an op that comes, goes or moves takes such memory, or another gains or loses it."""
    old = [value for op in (*edit.erased, *edit.altered) for value in edit.former(op).operands]
    new = [value for op in (*edit.added, *edit.moved, *edit.altered) for value in operands_in(op)]
    for before, after in (pair for op in edit.rewired for pair in edit.changed_operands(op)):
        old.append(before)
        new.append(after)

    roots = (*map(edit.former_root, old), *map(root_of, new))
    return any(_is_given(root, survey) for root in roots)


def _meets_a_write(edit: Edit, survey: Survey) -> bool:
    """False if all that the edit changed only reads such memory, ahead of any write to it."""
    for op in map(edit.former, (*edit.erased, *edit.altered, *edit.rewired)):
        written = (value for value, effect in op.effects() if effect & ~Effect.READ)
        if op.ambient or any(_is_given(edit.former_root(value), survey) for value in written):
            return True
    last: dict[Block, Operation] = {}
    for op in filter(edit.is_in, edit.changed):
        top = next(
            (each for each in (op, *op.ancestors()) if each.parent and each.parent.is_isolated), op
        )
        if not (top.block and top.block.region) or len(top.block.region.blocks) > 1:
            return True
        last[top.block] = max(top, last.get(top.block, top), key=lambda each: each.order)
    for summary in (
        survey.summary(op) for block, end in last.items() for op in block if op.order <= end.order
    ):
        written = (value for value, effect in summary.buffers.items() if effect & ~Effect.READ)
        if summary.ambient or any(_is_given(root_of(value), survey) for value in written):
            return True
    return False


def _is_given(root: Value, survey: Survey) -> bool:
    if isinstance(root.op, memref.GetGlobal):
        target = survey.callers.symbols_at(root.op).get(root.op.symbol)
        return not (isinstance(target, memref.Global) and target.is_constant)
    return isinstance(root.type, BufferType) and not isinstance(root.op, memref.Allocation)


def _share_of(edit: Edit, explanations: dict[Operation, Explanation]) -> Proof:
    around = (outer for op in edit.holders or edit.changed for outer in (op, *op.ancestors()))
    ops = [inner for op in edit.changed for inner in op.walk()]
    proofs = [explanations[op].proof(ops) for op in dict.fromkeys(around) if op in explanations]
    proof = joined(proofs, [_TOGETHER])
    is_bounded = MAX_DIM in _assumptions(explanations)
    return replace(proof, assumptions=(MAX_DIM,) if is_bounded else ())
