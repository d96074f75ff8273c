"""Applies patterns until none applies. Each proposal is verified and proved, and only then does it edit the IR."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from ..analysis import Proof
from ..analysis.memory.scope import view_chain
from ..analysis.outcomes import Obstacle, refuted
from ..ir import Operation
from ..ir.dialects import arith, func, scf
from ..ir.verifier import first_problem
from .context import Context
from .draft import Draft
from .patterns import Pattern, Proposal, Refusal, Replace
from .remarks import APPLIED, MISSED, Blame, Remark

GENERATION_LIMIT = 100


@dataclass(frozen=True)
class Pass:
    """Named patterns that run together. For each op, the first pattern that proposes a proved rewrite wins."""

    name: str
    patterns: Sequence[Pattern]
    last_op_first: bool = False
    is_optional: bool = False  # what it misses fails no gate
    preparation: Sequence[Pattern] = ()  # run to their fixed point first


class DidNotConverge(RuntimeError):
    """A pattern keeps rewriting its own output."""


def prove(proposal: Proposal, draft: Draft) -> Proof:
    """The one gate between a proposal and the IR."""
    for op in (*(inner for added in draft.added for inner in added.walk()), *draft.moved):
        if problem := first_problem(op, draft.context.dominance):
            raise refuted(f"the new {op.name} is not valid: {problem}")
    for op in draft.added:
        _check_room_for_control_flow(op, draft.added)
    proof = proposal.prove(draft)
    if proof.assumptions and draft.context.no_assume:
        names = " and ".join(proof.assumptions)
        raise Obstacle(
            "needs-assumption",
            f"the rewrite is right only under {names}, which --no-assume forbids",
        )
    return proof


def _check_room_for_control_flow(op: Operation, added: Sequence[Operation]) -> None:
    """A loop lowers to several blocks, which the region of an unknown op may not allow."""
    holder, block = op.parent, op.block
    if (
        not isinstance(op, scf.Structured)
        or not holder
        or holder.is_known
        or not block
        or not block.region
    ):
        return
    is_function = "function_type" in holder.attributes or "function_type" in getattr(
        holder, "properties", ""
    )
    has_control_flow = any(
        isinstance(other, scf.Structured) and other not in added for other in block
    )
    if not (is_function or has_control_flow or len(block.region.blocks) > 1):
        message = (
            f"a loop lowers to several blocks, and the region of {holder.name} may allow only one"
        )
        raise Obstacle("single-block-region", message, holder)


class Driver:
    def __init__(self, pass_: Pass, context: Context) -> None:
        self.pass_ = pass_
        self.context = context
        self.stack: list[Operation] = []
        self.waiting: set[Operation] = set()
        self.generations: dict[Operation, int] = {}
        self.remarks: dict[object, Remark] = {}
        self._by_class: dict[type, list[Pattern]] = {}

    def run(self) -> list[Remark]:
        self.context.start_pass()
        ops = self.context.module.walk()
        self._push(ops if self.pass_.last_op_first else reversed(ops))
        while self.stack and self.context.rewrites_left != 0:
            op = self.stack.pop()
            self.waiting.discard(op)
            for pattern in self._patterns(op) if op.block else ():
                if self._try(pattern, op):
                    break
        return list(self.remarks.values())

    def _patterns(self, op: Operation) -> list[Pattern]:
        if type(op) not in self._by_class:
            self._by_class[type(op)] = [
                pattern for pattern in self.pass_.patterns if isinstance(op, pattern.root)
            ]
        return self._by_class[type(op)]

    def _push(self, ops: Iterable[Operation]) -> None:
        for op in ops:
            if op not in self.waiting and self._patterns(op):
                self.waiting.add(op)
                self.stack.append(op)

    def _try(self, pattern: Pattern, op: Operation) -> bool:
        draft, proof = Draft(op, self.context), None
        try:
            answer = pattern.function(op, draft)
            if isinstance(answer, Proposal):
                self._name(answer, draft)
                proof = prove(answer, draft)
        except Obstacle as obstacle:
            answer = Refusal(obstacle.code, obstacle.message, obstacle.blame)
        finally:
            if proof is None:
                draft.discard()
        if isinstance(answer, Proposal) and proof:
            self._commit(pattern, answer, proof, draft)
        elif isinstance(answer, Refusal):
            blame = answer.blame and Blame(answer.blame.name, answer.blame.location)
            remark = self._remark(pattern, op, MISSED, answer.code, answer.message)
            self.remarks[op, pattern.name] = replace(remark, blame=blame)
        else:
            self.remarks.pop((op, pattern.name), None)
        return proof is not None

    def _name(self, proposal: Proposal, draft: Draft) -> None:
        """New values are named ahead of the proof, so that its lines match the output."""
        for result, value in zip(
            draft.root.results, proposal.values if isinstance(proposal, Replace) else ()
        ):
            if (
                value
                and value.op in draft.added
                and value.block is draft.root.block
                and len(draft.root.results) == 1
            ):
                value.name = value.name or result.name
        for op in draft.added:
            self.context.names(op).name_new([op])

    def _remark(
        self, pattern: Pattern, op: Operation, outcome: str, code: str, message: str
    ) -> Remark:
        function = next(
            (outer.symbol for outer in (op, *op.ancestors()) if isinstance(outer, func.Function)),
            "",
        )
        return Remark(self.pass_.name, pattern.name, outcome, code, message, function, op.location)

    def _commit(self, pattern: Pattern, proposal: Proposal, proof: Proof, draft: Draft) -> None:
        root = draft.root
        generation = self.generations.get(root, 0) + 1
        if generation > GENERATION_LIMIT:
            draft.discard()
            raise DidNotConverge(
                f"{root.location}: error: the pattern '{pattern.name}' of the pass '{self.pass_.name}' does not "
                f"converge: it has rewritten its own result {GENERATION_LIMIT} times"
            )
        message = proposal.message or f"replaced {root.name}"
        remark = self._remark(pattern, root, APPLIED, proposal.code or pattern.name, message)
        touched = proposal.touched(draft)
        views = [view for value in root.operands for view in reversed(view_chain(value))]
        before = proposal.before or self.context.quote([*views, *touched])
        users = [user for result in root.results for user in result.users]
        for op in draft.moved:
            self.context.names(op).after_move(op)
        self._erase(proposal.apply(draft))
        self._erase([op for op in reversed(draft.added) if _is_dead(op)])
        survivors = [op for op in (*views, *draft.added, *touched) if op.block]
        revisit = [inner for op in draft.added if op.block for inner in op.walk()]
        for op in (*revisit, root):
            self.generations[op] = generation
        self._push([*users, *(op for op in touched if op.block), *reversed(revisit)])
        for candidate in self._patterns(root):
            self.remarks.pop((root, candidate.name), None)
        self.remarks[object()] = replace(
            remark,
            assumptions=proof.assumptions,
            before=before,
            after=self.context.quote(
                [op for op in survivors if not isinstance(op, arith.Constant)]
            ),
            proof=proof,
            footprints=proposal.footprints,
            bytes_saved=proposal.bytes_saved,
        )
        if self.context.rewrites_left is not None:
            self.context.rewrites_left -= 1

    def _erase(self, ops: Iterable[Operation]) -> None:
        """Erases the ops, and the pure ops that only they used."""
        doomed = list(ops)
        while doomed:
            if not (op := doomed.pop()).block:
                continue
            inside = op.walk()
            sources = dict.fromkeys(
                value.op for inner in inside for value in inner.operands if value.op
            )
            for inner in inside:
                inner.set_operands(())
                inner.detach()
                for pattern in self._patterns(inner):
                    self.remarks.pop((inner, pattern.name), None)
            doomed += filter(_is_dead, sources)
            self._push(source for source in sources if source.block)


def _is_dead(op: Operation) -> bool:
    return op.is_pure and not any(result.is_used for result in op.results)
