"""Runs a list of passes, and sees that each of their edits is proved."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence
from dataclasses import replace

from ..analysis.outcomes import Obstacle
from ..ir import InputError, Module, Operation, verify
from ..ir.journal import Journal
from . import proving
from .context import Context
from .driver import Driver, Pass
from .ledger import Entry, Ledger
from .max_dims import read_max_dims
from .remarks import MISSED, Log
from .transactions import Committed

FEW_OPS = 300  # in a module with no more, each edit is proved as it is made


def run_passes(
    passes: Sequence[Pass],
    context: Context,
    after_pass: Callable[[str, Module], object] | None = None,
    verify_each: bool = False,
    progress: Callable[[str], object] = lambda step: None,
) -> Log:
    """Runs each pass to its fixed point on the context's module.

    `progress` is told of each pass that starts, and of each proof of many edits. It may see IR that
    is not proved yet, and a pass may start twice.
    """
    module = context.module
    if verify_each:
        verify(module)  # so that the first pass is not blamed for its input
    context.start_run()
    promised = (read_max_dims(p.max_dim, module) for p in passes if p.max_dim is not None)
    manager = _Manager(context, progress, Ledger(context, next(promised, None)))
    # No one may see the IR between passes whose edits are proved together.
    is_watched = after_pass or verify_each
    for _, run in itertools.groupby(passes, lambda p: object() if is_watched else p.is_repeatable):
        batch = list(run)
        manager.run_and_prove(batch)
        if verify_each:
            _verify_after(batch[-1], module)
        if after_pass:
            with Journal() as edits:  # the caller may edit the module
                after_pass(batch[-1].name, module)
            if edits:
                context.forget_all()
    return manager.ledger.log(is_cut_short=context.is_cut_short)


class _Manager:
    """What lasts from one pass to the next."""

    def __init__(self, context: Context, progress: Callable[[str], object], ledger: Ledger) -> None:
        self.context, self.progress, self.ledger = context, progress, ledger
        self.left_alone: set[Operation] = set()

    def run_and_prove(self, passes: Sequence[Pass]) -> None:
        """Tries one proof for all the passes, then one for each, and last one for each edit."""
        if not passes[0].is_repeatable or len(self.context.all_ops()) <= FEW_OPS:
            self._run(passes)
        elif self._run_and_prove_together(passes):
            return
        elif len(passes) == 1:
            self._run(passes)
        else:
            for pass_ in passes:
                self.run_and_prove([pass_])

    def _run(
        self, passes: Sequence[Pass], unproved: list[tuple[Committed, Entry]] | None = None
    ) -> None:
        """Proves each edit as it is made, unless there is a list to put it on."""
        for pass_ in passes:
            self.progress(pass_.name)
            # A pass that runs twice does not report the same miss twice.
            entries = self.ledger.entries
            reported = {entry.remark for entry in entries if entry.remark.outcome == MISSED}
            steps = (patterns for patterns in (pass_.preparation, *pass_.stages) if patterns)
            first = (Pass(pass_.name, each, is_optional=pass_.is_optional) for each in steps)
            drivers = [Driver(each, self.context, (), unproved) for each in first]
            drivers.append(Driver(pass_, self.context, self.left_alone, unproved))
            for driver in drivers:
                driver.run()
                entries += (
                    entry
                    for entry in driver.entries.values()
                    if entry.remark.outcome != MISSED or entry.remark not in reported
                )
            self.left_alone = drivers[-1].left_alone

    def _run_and_prove_together(self, passes: Sequence[Pass]) -> bool:
        """Returns False, with all as it was, if the edits were not proved."""
        restore, left_alone, count = (
            self.context.checkpoint(),
            self.left_alone,
            len(self.ledger.entries),
        )
        unproved: list[tuple[Committed, Entry]] = []
        is_proved = False
        try:
            self._run(passes, unproved)
            self.progress("prove")
            edits = [(done.answer, done.edit) for done, _ in unproved]
            proofs = proving.prove_together(edits, self.context) if edits else []
            for (_, entry), proof in zip(unproved, proofs):
                entry.remark = replace(entry.remark, proof=proof, assumptions=proof.assumptions)
            is_proved = True
        except Obstacle:
            pass  # the caller finds out which edit it was
        finally:
            if not is_proved:
                Journal.joined([done.edit.journal for done, _ in unproved]).undo()
                restore()
                self.left_alone = left_alone
                del self.ledger.entries[count:]
        return is_proved


def _verify_after(pass_: Pass, module: Module) -> None:
    try:
        verify(module)
    except InputError as error:
        message = f"the IR is not valid after the pass '{pass_.name}': {error.message}"
        raise InputError(message, error.location, error.excerpt) from None
