"""Applies patterns until none applies, each in a transaction, and records what came of it."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from ..analysis.accesses.chains import base_of
from ..analysis.checker.edit import Edit
from ..ir import Location, Operation
from ..ir.dialects import func, memref
from ..ir.dialects.builtin import SymbolUser
from ..ir.journal import Journal
from .context import Context
from .ledger import Entry
from .patterns import Packed, Pattern, Reformed, Refusal
from .remarks import APPLIED, MISSED, Blame, Remark
from .transactions import Committed, Transaction

GENERATION_LIMIT = 100


@dataclass(frozen=True)
class Pass:
    """Named patterns that run together. For each op, the first proved rewrite wins."""

    name: str
    patterns: Sequence[Pattern]
    last_op_first: bool = False
    is_optional: bool = False  # what it misses fails no gate
    preparation: Sequence[Pattern] = ()  # run to their fixed point first
    shields: bool = False  # the next pass leaves alone each op that this one refuses
    is_repeatable: bool = False  # it has no effect but on the IR, so it may be undone and run again
    stages: Sequence[Sequence[Pattern]] = ()  # each runs in the same way, after the preparation
    max_dim: str | None = None  # if it plans for bounds on sizes, at which the log then counts


class DidNotConverge(RuntimeError):
    """A pattern keeps rewriting its own output."""


class Driver:
    """Runs one pass. An op is offered again only when it, or a value that it uses, has changed."""

    def __init__(
        self,
        pass_: Pass,
        context: Context,
        exempt: Collection[Operation] = (),
        unproved: list[tuple[Committed, Entry]] | None = None,
    ) -> None:
        self.unproved = unproved  # if it is given, it gains each edit, and the caller proves those
        self.pass_ = pass_
        self.context = context
        self.exempt = exempt  # no pattern is offered these
        self.left_alone: set[Operation] = set()  # what the next pass is to leave alone
        self.stack: list[Operation] = []
        self.waiting: set[Operation] = set()
        self.generations: dict[Operation, int] = {}  # how many rewrites in a row led to each op
        # A miss is filed under its op and its pattern's name, so that a later try replaces it.
        self.entries: dict[object, Entry] = {}
        self._refused: set[Operation] = set()
        self._by_class: dict[type, list[Pattern]] = {}

    def run(self) -> None:
        """Fills `entries`, without the misses that were made good later."""
        context, module = self.context, self.context.module
        context.start_pass()
        ops = context.all_ops()
        self._push(ops if self.pass_.last_op_first else ops[::-1])
        while self.stack and not context.is_cut_short:
            op = self.stack.pop()
            self.waiting.discard(op)
            if not op.block and op is not module:
                continue  # it was erased while it waited
            for pattern in self._by_class[type(op)]:
                if not self._concerns(pattern, op):
                    if op in self._refused:
                        self.entries.pop((op, pattern.name), None)
                elif self._try(pattern, op):
                    break

    def _concerns(self, pattern: Pattern, op: Operation) -> bool:
        """Asks the pattern's quick test. No proof would see an edit that it made."""
        if not pattern.when:
            return True
        journal = Journal()
        try:
            with journal:
                return bool(pattern.when(op, self.context))
        finally:
            if journal and Edit(journal, self.context.module):
                journal.undo()
                raise TypeError(f"the `when` of the pattern {pattern.name!r} has edited the IR")

    def _patterns(self, kind: type[Operation]) -> list[Pattern]:
        if kind not in self._by_class:
            self._by_class[kind] = [p for p in self.pass_.patterns if issubclass(kind, p.root)]
        return self._by_class[kind]

    def _push(self, ops: Sequence[Operation]) -> None:
        kinds = set(filter(self._patterns, set(map(type, ops))))
        for op in ops:
            if type(op) in kinds and op not in self.waiting and op not in self.exempt:
                self.waiting.add(op)
                self.stack.append(op)

    def _try(self, pattern: Pattern, op: Operation) -> bool:
        holder = op.parent
        self.context.retry.clear()
        transaction = Transaction(pattern, op, self.context, self.unproved is not None)
        outcome = transaction.run()
        is_past_limit = self.context.rewrites_left == 0
        if isinstance(outcome, Committed) and is_past_limit:
            transaction.undo()  # it was made only to learn that the run is not complete
            self.context.is_cut_short = True
        elif isinstance(outcome, Committed):
            self._check_convergence(pattern, transaction)
            self._record(pattern, op, holder, outcome)
        elif isinstance(outcome, Refusal):
            blame = outcome.blame and Blame(outcome.blame.name, outcome.blame.location)
            remark = Remark(
                *self._heading(pattern, op, holder, MISSED, outcome.code, outcome.message),
                blame=blame,
                is_optional=self.pass_.is_optional,
                source=self.context.line_of(op),
                layer=self.context.layer_of(op),
                lines=self._lines_of(() if op.is_isolated else op.walk()),
            )
            entry = Entry(remark, op, blame=outcome.blame, is_past_limit=is_past_limit)
            entry.buffers = self._buffers_of(op)
            self.entries[op, pattern.name] = entry
            self._refused.add(op)
            if self.pass_.shields:
                self.left_alone.add(op)
        else:
            self.entries.pop((op, pattern.name), None)
        return isinstance(outcome, Committed)

    def _lines_of(self, ops: Sequence[Operation]) -> tuple[int, ...]:
        lines = {op.location.line for op in ops} if self.context.quotes_ir else set[int]()
        return tuple(sorted(lines - {0}))

    def _buffers_of(self, op: Operation) -> list[Operation]:
        """The allocations that a refused op reaches."""
        inner = op.walk() if self.context.is_logged and not op.is_isolated else ()
        makers = (base_of(value).op for each in inner for value in each.operands)
        return [maker for maker in dict.fromkeys(makers) if isinstance(maker, memref.Allocation)]

    def _heading(
        self,
        pattern: Pattern,
        op: Operation,
        holder: Operation | None,
        outcome: str,
        code: str,
        message: str,
    ) -> tuple[str, str, str, str, str, str, Location]:
        """The fields that every remark starts with."""
        outer = op if isinstance(op, func.Function) else holder
        while outer and not isinstance(outer, func.Function):
            outer = outer.parent
        function = outer.symbol if outer else ""
        return self.pass_.name, pattern.name, outcome, code, message, function, op.location

    def _check_convergence(self, pattern: Pattern, transaction: Transaction) -> None:
        if self.generations.get(transaction.root, 0) >= GENERATION_LIMIT:
            transaction.undo()
            raise DidNotConverge(
                f"{transaction.root.location}: error: the pattern '{pattern.name}' of the pass "
                f"'{self.pass_.name}' does not converge: it has rewritten its own result "
                f"{GENERATION_LIMIT} times. It must answer None for the ops that it has made"
            )

    def _record(
        self, pattern: Pattern, root: Operation, holder: Operation | None, done: Committed
    ) -> None:
        answer, edit = done.answer, done.edit
        while holder and not edit.is_in(holder):
            holder = edit.former_parent(holder)
        added = [inner for op in edit.added for inner in op.walk()]
        generation = self.generations.get(root, 0) + 1
        self.generations |= dict.fromkeys((*added, *edit.moved, root), generation)
        sources = (value.op for op in edit.erased for value in edit.former(op).operands)
        revisit = [*filter(None, sources), *edit.rewired, *edit.altered, root, *reversed(added)]
        self._push([op for op in (*reversed(self.context.retry), *revisit) if op.block])
        self.context.note_commit()
        self.context.dropped_symbols |= {
            op.symbol for op in edit.erased if isinstance(op, SymbolUser)
        }
        for op in self._refused.intersection((root, *edit.erased)):
            for candidate in self._patterns(type(op)):
                self.entries.pop((op, candidate.name), None)
        code, message = answer.code or pattern.name, answer.message or f"replaced {root.name}"
        lines = self._lines_of([root, *edit.erased, *edit.rewired, *edit.altered, *edit.moved])
        remark = Remark(
            *self._heading(pattern, root, holder, APPLIED, code, message),
            source=self.context.line_of(root),
            layer=self.context.layer_of(root),
            assumptions=done.proof.assumptions if done.proof else (),
            before=done.before,
            after=done.after,
            proof=done.proof,
            footprints=answer.footprints,
            bytes_saved=answer.bytes_saved,
            lines=lines,
            before_lines=self.context.origins.numbers_of(done.before, root, min(lines, default=0)),
        )
        self.context.origins.made.update(added)
        self.context.staging.update(added if root in self.context.staging else ())
        still_moves = any(isinstance(op, memref.Access) and not op.is_store for op in added)
        planned = answer.boxes if isinstance(answer, Packed) else ()
        replacements = added if isinstance(answer, Reformed) else ()
        entry = Entry(
            remark, root, edit.erased, still_moves, planned=planned, replacements=replacements
        )
        self.entries[object()] = entry
        if self.unproved is not None:
            self.unproved.append((done, entry))
        if self.context.rewrites_left is not None:
            self.context.rewrites_left -= 1
