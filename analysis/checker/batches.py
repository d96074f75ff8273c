"""The way into the checker for many edits that were made in turn, which it proves as one."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace

from ...ir import BufferType, Module, Operation
from ...ir.journal import Journal
from ..accesses.survey import Survey
from ..outcomes import MAX_DIM, NO_ALIAS, Proof, unknown
from .changes import operands_in, reverted
from .comparison import room_to_recurse
from .edit import Edit
from .edits import changed_functions, compare_whole, joined, prove_edit
from .explanations import Explanation
from .program import Setting


def prove_batch(edits: Sequence[tuple[Edit, Setting]], survey: Survey) -> list[Proof]:
    """Shows that the IR refines what it was before the first edit. Raises an Obstacle.

    Each edit gets the facts about its own ops. If an assumption was needed, each edit that may
    have needed it is proved by itself too, so that it lists just its own.
    """
    whole = Edit(Journal.joined([edit.journal for edit, _ in edits]), edits[0][0].root)
    bounds = {setting.max_dim for _, setting in edits} - {None}
    if len(bounds) > 1:
        raise unknown("the edits assume different bounds")
    setting = replace(edits[0][1], max_dim=next(iter(bounds), None))
    explanations = _explanations(whole, survey, setting)
    alone = _proved_alone(edits, survey) if _assumptions(explanations) else {}
    listed = {name for proof in alone.values() for name in proof.assumptions}
    if not _assumptions(explanations) <= listed:
        setting = Setting(NO_ALIAS in listed, setting.max_dim if MAX_DIM in listed else None)
        explanations = _explanations(whole, survey, setting)
        if not _assumptions(explanations) <= listed:
            raise unknown("the edits need an assumption that none of them needs by itself")
    return [alone.get(edit) or _share_of(edit, explanations) for edit, _ in edits]


def _explanations(edit: Edit, survey: Survey, setting: Setting) -> dict[Operation, Explanation]:
    survey.forget(edit.changed, edit.holders)
    functions = [function for function, _ in changed_functions(edit, survey)[1]]
    if any(isinstance(function, Module) for function in functions):
        raise unknown("the edits change ops outside any function")
    with room_to_recurse():
        comparisons = compare_whole(functions, edit, survey, setting)
        return {f: replace(each, is_whole=False).prove() for f, each in zip(functions, comparisons)}


def _assumptions(explanations: dict[Operation, Explanation]) -> set[str]:
    return {name for each in explanations.values() for name in each.assumptions}


def _proved_alone(edits: Sequence[tuple[Edit, Setting]], survey: Survey) -> dict[Edit, Proof]:
    """Goes back through the edits. Each assumption is about what the callers give."""
    proofs = {}
    with ExitStack() as undone:
        for edit, setting in reversed(edits):
            may_assume = setting.max_dim is not None or _takes_given_memory(edit, survey)
            with reverted(edit, survey):
                may_assume = may_assume or _takes_given_memory(edit, survey)
            if may_assume:
                proofs[edit] = prove_edit(edit, survey, setting)
            undone.enter_context(reverted(edit, survey))
    return proofs


def _takes_given_memory(edit: Edit, survey: Survey) -> bool:
    """Whether a changed op, as the IR is now, takes an argument or a global that may change."""
    operands = (value for op in edit.changed if op.block for value in operands_in(op))
    buffers = dict.fromkeys(value for value in operands if isinstance(value.type, BufferType))
    kinds = {origin.kind for buffer in buffers for origin in survey.origins(buffer)}
    return not kinds <= {"private", "local", "constant"}


def _share_of(edit: Edit, explanations: dict[Operation, Explanation]) -> Proof:
    functions = {outer for op in edit.holders or edit.changed for outer in (op, *op.ancestors())}
    ops = [inner for op in edit.changed for inner in op.walk()]
    proofs = [explanations[each].proof(ops) for each in functions if each in explanations]
    first = "proved together with the other rewrites of its function, from before the first of them"
    return replace(joined(proofs, [f"{first} to after the last"]), assumptions=())
