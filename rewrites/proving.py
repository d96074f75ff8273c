"""The one gate between an edit and the output.

The checker is imported on first use: sympy and isl are slow to load, and a run that rewrites
nothing needs neither.
"""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from contextlib import ExitStack
from typing import TYPE_CHECKING

from ..analysis import Proof
from ..analysis.accesses.max_dims import MaxDims
from ..analysis.checker.changes import reverted
from ..analysis.checker.edit import Edit
from ..analysis.outcomes import Obstacle
from ..ir.journal import Journal
from .context import Context
from .lowerable import check_lowerable
from .patterns import Packed, Promoted, Rewritten
from .validity import check_valid

if TYPE_CHECKING:
    from ..analysis.checker.program import Setting


def check_form(edit: Edit, context: Context) -> None:
    """Raises an Obstacle unless the new IR is valid, and LLVM lowers it rightly."""
    check_valid(edit, context.analyses)
    check_lowerable(edit, context.analyses)


def prove(answer: Rewritten, edit: Edit, context: Context) -> Proof:
    """Proves the last edit. Raises an Obstacle."""
    from ..analysis.checker.edits import prove_edit
    from ..analysis.checker.rank0 import prove_promotion

    if isinstance(answer, Promoted):
        return prove_promotion(edit, context.survey.callers)
    return _permitted(prove_edit(edit, context.survey, _setting(answer, context)), context)


def prove_together(edits: Sequence[tuple[Rewritten, Edit]], context: Context) -> list[Proof]:
    """Proves the last edits, in as few batches as possible. Raises an Obstacle."""
    from ..analysis.checker.batches import prove_batch

    proofs: list[Proof] = []

    # A promotion changes signatures, and the checker compares functions that have the same.
    # The bounds that one edit may assume must serve no other.
    def run_of(each: tuple[Rewritten, Edit]) -> Edit | None:
        stands_alone = isinstance(each[0], Promoted) or _setting(each[0], context).max_dims
        return each[1] if stands_alone else None

    runs = [list(run) for _, run in itertools.groupby(edits, run_of)]
    with ExitStack() as undone:
        for run in reversed(runs):
            if isinstance(run[0][0], Promoted):
                proofs[:0] = [prove(*run[0], context)]
            else:
                batch = [(edit, _setting(answer, context)) for answer, edit in run]
                proofs[:0] = prove_batch(batch, context.survey)
            if len(proofs) < len(edits):
                journal = Journal.joined([edit.journal for _, edit in run])
                undone.enter_context(reverted(Edit(journal, context.module), context.survey))
    return [_permitted(proof, context) for proof in proofs]


def _setting(answer: Rewritten, context: Context) -> Setting:
    from ..analysis.checker.program import Setting

    return Setting(
        context.assume_no_alias, answer.max_dims if isinstance(answer, Packed) else MaxDims()
    )


def _permitted(proof: Proof, context: Context) -> Proof:
    if proof.assumptions and context.no_assume:
        names = " and ".join(proof.assumptions)
        message = f"the rewrite is right only under {names}, which --no-assume forbids"
        raise Obstacle("needs-assumption", message)
    return proof
