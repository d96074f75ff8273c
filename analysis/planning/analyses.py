"""The analyses that one run shares, kept true from the journal as the IR is edited."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence

from ...ir import Block, Operation, Value
from ...ir.dialects import func, memref, views
from ...ir.dominance import Dominance
from ...ir.journal import Journal, open_journal
from ...ir.types import BufferType
from ..accesses.callers import Callers
from .aliasing import Aliasing
from .effects import Effects
from .scope import Scope
from .timelines import Timeline, Timelines, is_local

_MOST_DROPPED_VIEWS = 16


class Analyses:
    """Callers, effects, aliasing and dominance, each worked out when it is first asked for."""

    def __init__(self, assume_no_alias: bool = False) -> None:
        self.callers = Callers()
        self.effects = Effects(self.callers)
        self.aliasing = Aliasing(self.effects, assume_no_alias)
        self.dominance = Dominance()
        self.well_formed: set[Hashable] = set()  # the forms of op whose fields were verified
        self._kinds: set[type[Operation]] = set()  # of all ops so far, once they are asked for
        self._timelines = Timelines(self.effects)
        self._half_edited: dict[Operation, None] = {}  # filed while a pattern was editing them

    def scope(self, user: Operation, *, expands_division: bool = False) -> Scope:
        """What is known of the integers and the memrefs where `user` runs."""
        return Scope(user, self.callers, expands_division=expands_division)

    def timeline(self, block: Block) -> Timeline:
        """The ops of a block by the buffers that they take, even in the middle of an edit."""
        if journal := open_journal():
            touched = journal.touched(Operation)
            changed = [op for op in touched if _has_changed(op, journal.former(op))]
            holders = (block.parent for block in journal.touched(Block))
            holders = (*holders, *(journal.former(op).parent for op in changed))
            self._half_edited |= dict.fromkeys((*changed, *_users_of_memrefs(changed)))
            self._half_edited |= dict.fromkeys(filter(None, holders))
            self._timelines.forget(self._half_edited)
        return self._timelines.of(block)

    def may_have(self, kind: type[Operation], beside: Operation) -> bool:
        """False if the file has had no op of this class."""
        self._kinds = self._kinds or set(map(type, beside.outermost.walk()))
        return any(issubclass(each, kind) for each in self._kinds)

    def catch_up(self) -> None:
        """Takes in the edits of the open transaction so far."""
        if journal := open_journal():
            self.forget(journal)

    def forget(self, journal: Journal, undo: Callable[[], None] | None = None) -> None:
        """Drops just what the journal's edits may have made untrue, and then what `undo` may."""
        pairs = [(op, journal.former(op)) for op in journal.touched(Operation)]
        pairs = [(op, former) for op, former in pairs if _has_changed(op, former)]
        versions = [(op.snapshot() if undo else op, op, former) for op, former in pairs]
        self._kinds.update(type(op) for op, _ in pairs if self._kinds)
        is_retyped = any(v.type is not journal.former(v).type for v in journal.touched(Value))
        same_base = {op for op, former in pairs if _keeps_its_base(op, former, journal)}
        self._forget(journal, versions, same_base)
        if undo:
            undo()
            versions = [(former, op, edited) for edited, op, former in versions]
            self._forget(journal, versions, same_base)
        if is_retyped:
            self.effects.forget_all()
            self.aliasing.forget_all()
            self._timelines.forget_by_bounds()

    def _forget(
        self,
        journal: Journal,
        versions: Sequence[tuple[Operation, Operation, Operation]],
        same_base: set[Operation],
    ) -> None:
        """Each entry has an op as it is, the op itself, and the op as it was."""
        changed = [op for _, op, _ in versions]
        holders = [block.parent for block in journal.touched(Block)]
        holders += (former.parent for _, _, former in versions)
        # The users of a view that comes or goes have changed themselves.
        stayed = (op for now, op, former in versions if now.block and former.block)
        rebased = [op for op in stayed if op not in same_base]
        stale = [*changed, *_users_of_memrefs(rebased), *filter(None, holders)]
        restated = (op for now, op, former in versions if now.attributes != former.attributes)
        stale += (user for op in restated for value in op.results for user in value.users)
        self.effects.forget(stale)
        self._timelines.forget([*stale, *self._half_edited])
        self._half_edited.clear()
        if any(_may_change_indices(now, former) for now, _, former in versions):
            self._timelines.forget_by_bounds()
        if any(op in same_base and _is_edited(now, former) for now, op, former in versions):
            self.effects.forget_recalled()  # the views that are made from it may lie elsewhere
        self.callers.forget(op for now, _, former in versions for op in (now, former))
        self.callers.refile(changed)
        if any(now.successors or former.successors for now, _, former in versions):
            self.dominance = Dominance()
        # A view that comes or goes matters only through users that do more than reach elements.
        others = (each for now, _, former in versions for each in (now, former))
        others = (op for op in others if not _only_reaches_elements(op) and not _is_view(op))
        is_view_kept = any(v.op and _is_view(v.op) for op in others for v in op.operands)
        for _, op, former in versions:
            matters = is_view_kept or _may_make_a_pointer(op) or _may_make_a_pointer(former)
            is_harmless = _is_view(op) and not matters
            self._update_aliasing(op, former, is_harmless, keeps_base=op in same_base)

    def _update_aliasing(
        self, op: Operation, former: Operation, is_harmless: bool, *, keeps_base: bool
    ) -> None:
        values = (*op.operands, *former.operands)
        buffers = [value for value in values if isinstance(value.type, BufferType)]
        runs_later = _runs_later(op) or (former.block is not op.block and _runs_later(former))
        has_followers = any(r.is_used for r in op.results if isinstance(r.type, BufferType))
        is_rerouted = (
            op.is_terminator
            or isinstance(op, func.Call)
            or (
                has_followers and former.block and op.operands != former.operands and not keeps_base
            )
        )
        if (buffers and is_rerouted) or (runs_later and op.regions):
            self.aliasing.forget_all()
        elif runs_later or not (is_harmless or all(map(_only_reaches_elements, (op, former)))):
            for buffer in buffers:
                self.aliasing.forget(buffer)


def _runs_later(op: Operation) -> bool:
    """Whether some op around this one may run its region after it has ended."""
    outer = op.parent
    while outer and (outer.runs_in_place or outer.is_isolated):
        outer = outer.parent
    return outer is not None


def _only_reaches_elements(op: Operation) -> bool:
    """Whether the op leaves a buffer as private as it was. One that is not in the IR does."""
    return op.block is None or (sum(op.segments) == len(op.operands) and op.is_transparent)


def _is_view(op: Operation) -> bool:
    return isinstance(op, views.View)


def _keeps_its_base(op: Operation, former: Operation, journal: Journal) -> bool:
    """Whether a view was, and still is, made from one memref or from views of that."""
    if not (_is_view(op) and op.block and former.block and op.results == former.results):
        return False
    if not (op.operands and former.operands):
        return False
    source = former.operands[0]
    for _ in range(_MOST_DROPPED_VIEWS):
        maker = source.op and journal.former(source.op)
        if source is op.operands[0] or not (maker and _is_view(maker) and maker.operands):
            break
        source = maker.operands[0]
    # Its new source may be a new view of an old one.
    maker = op.operands[0].op
    is_new = maker and _is_view(maker) and not journal.former(maker).block
    return source is op.operands[0] or bool(maker and is_new and maker.operands[:1] == (source,))


def _may_make_a_pointer(op: Operation) -> bool:
    """A `reinterpret_cast` shows that an argument of one element is a bare pointer."""
    sources = op.operands[:1] if isinstance(op, views.ReinterpretCast) else ()
    return not all(map(is_local, sources))


def _may_change_indices(op: Operation, former: Operation) -> bool:
    """Whether an op that stays may now give other integers or views to the ops that use it."""
    is_described = op.is_pure or isinstance(op, memref.Allocation)  # which gives its sizes
    is_read = (is_described and any(value.is_used for value in op.results)) or (
        bool(op.regions) and not op.is_transparent
    )
    # Operands that were changed and then changed back count, as something may have seen them.
    was_edited = op.operands is not former.operands or _is_edited(op, former)
    return is_read and was_edited and bool(op.block and former.block)


def _is_edited(op: Operation, former: Operation) -> bool:
    return (op.operands, op.attributes) != (former.operands, former.attributes)


def _has_changed(op: Operation, former: Operation) -> bool:
    """An op is also touched when a neighbour comes or goes.

    Operands that were changed and then changed back count, as something may have seen them.
    """
    now = op.block, op.placements, op.attributes, op.results, op.successors
    then = former.block, former.placements, former.attributes, former.results, former.successors
    return op.operands is not former.operands or now != then


def _users_of_memrefs(ops: Iterable[Operation]) -> list[Operation]:
    """The ops whose bases depend on a view among these."""
    results = (value for op in ops if op.is_pure for value in op.results)
    found: list[Value] = [value for value in results if isinstance(value.type, BufferType)]
    users: dict[Operation, None] = {}
    for value in found:
        for user in value.users:
            if user not in users and user.is_pure:
                found += (result for result in user.results if isinstance(result.type, BufferType))
            users[user] = None
    return list(users)
