"""Erases the copies, fills, stores and whole loops whose writes nothing reads."""

from __future__ import annotations

from ....analysis.accesses.chains import base_of, is_inside, views_of
from ....analysis.planning.analyses import Analyses
from ....analysis.planning.lifetimes import History
from ....ir import Operation, Value
from ....ir.accesses import Effect
from ....ir.dialects import memref, scf, views
from ...builder import PatternBuilder
from ...context import Context
from ...patterns import Answer, Replace, Rewritten, pattern
from ..shared.buffers import bytes_of, with_its_ops
from ..shared.moves import is_plain_copy, is_straight_line


@pattern("dead-copy", memref.Copy)
def dead_copy(copy: memref.Copy, builder: PatternBuilder) -> Answer:
    """Erases a copy that nothing reads, and its target too if that has no other use."""
    base = base_of(copy.target)
    if not is_plain_copy(copy) or not is_unread(copy, base, builder.context.analyses):
        return None
    message = f"erased a copy to {copy.target} that nothing reads"
    return _erase(copy, [base], builder, "dead-copy", message)


def _writes_in_vain(statement: Operation, context: Context) -> bool:
    if statement.results or statement.is_terminator or isinstance(statement, memref.Copy):
        return False
    analyses, holder = context.analyses, statement.parent
    is_only_statement = isinstance(holder, scf.Loop) and not holder.results
    if (
        holder
        and is_only_statement
        and analyses.effects.summary(holder) is analyses.effects.summary(statement)
    ):
        return False  # it goes with the loop around it, or not at all
    return bool(_unread_targets(statement, analyses))


@pattern("dead-write", Operation, when=_writes_in_vain)
def dead_write(statement: Operation, builder: PatternBuilder) -> Answer:
    """The same for any other statement that does nothing but write memory."""
    analyses = builder.context.analyses
    bases = _unread_targets(statement, analyses)
    if not bases or (statement.parent and _unread_targets(statement.parent, analyses)):
        return None  # the loop around it goes whole
    message = f"erased {statement.name}, whose writes to {bases[0]} nothing reads"
    return _erase(statement, bases, builder, "dead-write", message)


def _unread_targets(statement: Operation, analyses: Analyses) -> list[Value]:
    """The buffers that a statement writes, if that is all it does and nothing reads them."""
    if statement.results or not is_straight_line(statement):
        return []
    summary = analyses.effects.summary(statement)
    changed = {
        base: effect
        for base, effect in summary.bases.items()
        if effect != Effect.READ and not _is_scratch(base, statement, analyses)
    }
    if summary.ambient or summary.may_stop:
        return []
    is_dead = all(
        effect in Effect.READ | Effect.WRITE and is_unread(statement, base, analyses)
        for base, effect in changed.items()
    )
    return list(changed) if is_dead else []


def _is_scratch(base: Value, statement: Operation, analyses: Analyses) -> bool:
    is_own = isinstance(base.op, memref.Allocation) and is_inside(base, statement)
    return is_own and analyses.aliasing.is_private(base)


def _erase(
    statement: Operation, bases: list[Value], builder: PatternBuilder, code: str, message: str
) -> Answer:
    buffers = [base.op for base in bases if isinstance(base.op, memref.Allocation)]
    unused = [buffer for buffer in buffers if _is_only_used_by(buffer, statement)]
    if not unused:
        return Replace(code=code, message=message)
    ops = [op for buffer in unused for op in with_its_ops(buffer)]
    ops = list(dict.fromkeys([*(op for op in ops if statement not in op.ancestors()), statement]))
    before, saved = builder.context.quote(ops), sum(map(bytes_of, unused))
    builder.erase(*ops)
    return Rewritten(code=code, message=message, before=before, bytes_saved=saved)


def _is_only_used_by(buffer: memref.Allocation, statement: Operation) -> bool:
    for op in (user for value in views_of(buffer.result) for user in value.users):
        is_plain_view = isinstance(op, views.View) and len(op.results) == 1
        is_in_statement = op is statement or statement in op.ancestors()
        if not (is_in_statement or is_plain_view or isinstance(op, memref.Dealloc)):
            return False
    return True


def is_unread(move: Operation, base: Value, analyses: Analyses) -> bool:
    """Whether nothing reads what `move` writes to `base`, before that is overwritten."""
    if not History(base, analyses).is_read_again(move):
        return True
    if not move.next or move.next.is_terminator:
        return False
    last = History(base, analyses, move.block).overwritten_by(move)
    if not last:
        return False
    return not any(analyses.aliasing.touches(base, Effect.READ, (move.next, last), set()))
