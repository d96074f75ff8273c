"""One try of one pattern on one op. Its edits are journaled, and undone unless they are proved."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from ..analysis import Proof, view_chain
from ..analysis.checker.edit import Edit
from ..analysis.outcomes import Obstacle
from ..ir import Operation
from ..ir.core import StillUsed
from ..ir.dialects import arith
from ..ir.journal import Journal, open_journal
from . import proving
from .builder import PatternBuilder
from .context import Context
from .patterns import Pattern, Refusal, Replace, Rewritten, Tentative
from .snippets import snippet
from .validity import invalid


@dataclass(frozen=True)
class Committed:
    """An edit that stays, with the IR before and after it as the log quotes it."""

    answer: Rewritten
    edit: Edit
    proof: Proof | None  # None while it is put off
    before: str
    after: str


class Transaction:
    """Runs a pattern on `root`. With `defers_proof`, the caller must have the edit proved."""

    def __init__(
        self, pattern: Pattern, root: Operation, context: Context, defers_proof: bool = False
    ) -> None:
        self.defers_proof = defers_proof
        self.pattern = pattern
        self.root = root
        self.context = context
        self.journal = Journal(open_journal())  # a pattern may itself run passes
        self.builder = PatternBuilder(root, context)

    def run(self) -> Committed | Refusal | None:
        """Whatever else comes of it, an exception too, leaves the IR as it was."""
        outcome: Committed | Refusal | None = None
        try:
            outcome = self._attempt()
        except StillUsed as mistake:
            outcome = _refusal(invalid(str(mistake)))
        except Obstacle as obstacle:
            outcome = _refusal(obstacle)
        finally:
            if self.journal and not isinstance(outcome, Committed):
                self.undo()
            self.context.keep_names()
        return outcome

    def undo(self) -> None:
        """Takes back every edit, and all that was worked out from them."""
        touched = self.journal.touched(Operation)
        self.context.survey.forget(touched)
        self.context.analyses.forget(self.journal, self.journal.undo)
        self.context.survey.forget(touched)
        self.context.release_names()

    def _attempt(self) -> Committed | Refusal | None:
        with self.journal:
            answer = self.pattern.function(self.root, self.builder)
            if answer and not isinstance(answer, Rewritten | Refusal):
                wanted = "None, a Refusal, a Replace or a Rewritten"
                raise TypeError(f"the pattern {self.pattern.name!r} gave {answer!r}, not {wanted}")
            if not isinstance(answer, Rewritten):
                return answer if isinstance(answer, Refusal) else None
            views = self._replace_root(answer) if isinstance(answer, Replace) else []
            if isinstance(answer, Replace) and not answer.before:
                answer = replace(answer, before=self.context.quote([*views, self.root]))
            if isinstance(answer, Replace):
                self.builder.replace(self.root, answer.values)
            self._sweep()
            if not (edit := Edit(self.journal, self.context.module)):
                return None
            self._name(edit)
        self.context.analyses.forget(self.journal)
        self.context.survey.forget(edit.changed, edit.holders)
        try:
            proving.check_form(edit, self.context)
            is_deferred = self.defers_proof and not isinstance(answer, Tentative)
            proof = None if is_deferred else proving.prove(answer, edit, self.context)
        except Obstacle as obstacle:
            is_unproved = obstacle.code in ("proof-unknown", "proof-refuted")
            if isinstance(answer, Tentative) and (is_unproved or not answer.otherwise):
                return answer.otherwise
            raise
        changed = [*edit.altered, *(op for op in edit.moved if not op.is_inert)]
        if not isinstance(answer, Replace):
            changed += edit.rewired
        before = answer.before
        if not before or not all(line in before for line in self._first_lines(changed)):
            before = self._quote_former([*views, *edit.erased, *changed], edit)
        shown = _outermost([*views, *edit.added, *changed, self.root], edit)
        shown = [op for op in shown if not isinstance(op, arith.Constant)]
        after = snippet(shown) if self.context.quotes_ir else ""
        return Committed(answer, edit, proof, before, after)

    def _replace_root(self, answer: Replace) -> list[Operation]:
        """Passes the root's name on to its replacement. Returns the views that the root took."""
        root = self.root
        if root.block is None:
            raise invalid(f"Replace is for an op that is still there, and {root.name} is not")
        for result, value in zip(root.results, answer.values) if len(root.results) == 1 else ():
            if value and value.op in self.builder.added and value.block is root.block:
                value.name = value.name or result.name
        return [view for value in root.operands for view in reversed(view_chain(value))]

    def _sweep(self) -> None:
        """Erases the pure ops that the edit left unused, whether they are old or new."""
        candidates = list(self.builder.added)
        for op in self.journal.touched(Operation):
            former = self.journal.former(op).operands
            if op.block is None and op is not self.context.module:
                for inner in op.walk():  # one that was only detached still has its uses
                    candidates += (value.op for value in inner.operands if value.op)
                    inner.set_operands(())
            candidates += (v.op for v in former if v.op and v not in op.operands)
        while candidates:
            op = candidates.pop()
            if op.block and _is_dead(op):
                candidates += (value.op for value in op.operands if value.op)
                op.erase()

    def _name(self, edit: Edit) -> None:
        """New values are named ahead of the proof, so that its lines match the output."""
        for op in sorted(edit.added, key=self.builder.sequence_of):
            self.context.names(op).name_new([op])
        for op in edit.moved:
            if op.is_inert or op.block is self.journal.former(op).block:
                self.context.names(op).after_move(op)

    def _first_lines(self, ops: Iterable[Operation]) -> Iterator[str]:
        origins = self.context.origins
        own = (op for op in ops if op.origin and op not in origins.made)
        return map(origins.line_of, own if self.context.quotes_ir else ())

    def _quote_former(self, ops: Iterable[Operation], edit: Edit) -> str:
        if not self.context.quotes_ir:
            return ""
        chosen = dict.fromkeys(ops)
        tops = [op for op in chosen if chosen.keys().isdisjoint(edit.former_ancestors(op))]
        own = [op for op in tops if op not in self.context.origins.made] or tops
        with self.journal.reverted():
            return self.context.quote(own)


def _refusal(obstacle: Obstacle) -> Refusal:
    return Refusal(obstacle.code, obstacle.message, obstacle.blame)


def _is_dead(op: Operation) -> bool:
    return op.is_pure and not any(result.is_used for result in op.results)


def _outermost(ops: Iterable[Operation], edit: Edit) -> list[Operation]:
    """Those that are in the IR, and not inside one that is quoted in full."""
    chosen = dict.fromkeys(op for op in ops if op.block and edit.is_in(op))
    return [
        op
        for op in chosen
        if not any(outer in chosen and not outer.is_isolated for outer in op.ancestors())
    ]
