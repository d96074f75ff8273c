"""The analyses that one run shares, kept true from the journal as the IR is edited."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from ..ir import Block, Operation, Value
from ..ir.dominance import Dominance
from ..ir.journal import Journal
from ..ir.types import BufferType
from .memory.aliasing import Aliasing
from .memory.callers import Callers
from .memory.effects import Effects
from .memory.scope import Scope


class Analyses:
    """Callers, effects, aliasing and dominance, each worked out when it is first asked for."""

    def __init__(self, assume_no_alias: bool = False) -> None:
        self.callers = Callers()
        self.effects = Effects(self.callers)
        self.aliasing = Aliasing(self.effects, assume_no_alias)
        self.dominance = Dominance()

    def scope(self, site: Operation, *, expands_division: bool = False) -> Scope:
        """What is known of the integers and the memrefs where `site` runs."""
        return Scope(site, self.callers, expands_division=expands_division)

    def forget(self, journal: Journal, undo: Callable[[], None] | None = None) -> None:
        """Drops just what the journal's edits may have made untrue, and then what `undo` may."""
        pairs = [(op, journal.former(op)) for op in journal.touched(Operation)]
        pairs = [(op.snapshot(), op, former) for op, former in pairs if _has_changed(op, former)]
        self._forget(journal, pairs)
        if undo:
            undo()
            self._forget(journal, [(former, op, edited) for edited, op, former in pairs])

    def _forget(
        self, journal: Journal, versions: Sequence[tuple[Operation, Operation, Operation]]
    ) -> None:
        """Each entry has an op as it is, the op itself, and the op as it was."""
        changed = [op for _, op, _ in versions]
        holders = [block.parent for block in journal.touched(Block)]
        holders += (former.parent for _, _, former in versions)
        users = [user for op in changed if op.is_pure for user in _users_of_memrefs(op)]
        self.effects.forget([*changed, *users, *filter(None, holders)])
        self.callers.forget(op for now, _, former in versions for op in (now, former))
        if any(now.successors or former.successors for now, _, former in versions):
            self.dominance = Dominance()
        for _, op, former in versions:
            self._update_aliasing(op, former)

    def _update_aliasing(self, op: Operation, former: Operation) -> None:
        values = (*op.operands, *former.operands)
        buffers = [value for value in values if isinstance(value.type, BufferType)]
        runs_later = any(
            not outer.runs_in_place and not outer.is_isolated
            for version in (op, former)
            for outer in version.ancestors()
        )
        has_followers = any(r.is_used for r in op.results if isinstance(r.type, BufferType))
        is_rerouted = op.is_terminator or (
            has_followers and former.block and op.operands != former.operands
        )
        if (buffers and is_rerouted) or (runs_later and op.regions):
            self.aliasing.forget_all()
        elif runs_later or not all(_only_reaches_elements(version) for version in (op, former)):
            for buffer in buffers:
                self.aliasing.forget(buffer)


def _only_reaches_elements(op: Operation) -> bool:
    """Whether the op leaves a buffer as private as it was. One that is not in the IR does."""
    return op.block is None or (sum(op.segments) == len(op.operands) and op.is_transparent)


def _has_changed(op: Operation, former: Operation) -> bool:
    """An op is also touched when a neighbour comes or goes."""
    return (op.block, op.placements, op.operands, op.attributes, op.results, op.successors) != (
        former.block,
        former.placements,
        former.operands,
        former.attributes,
        former.results,
        former.successors,
    )


def _users_of_memrefs(op: Operation) -> list[Operation]:
    """The ops whose bases depend on a view."""
    found: list[Value] = [value for value in op.results if isinstance(value.type, BufferType)]
    users: dict[Operation, None] = {}
    for value in found:
        for user in value.users:
            if user not in users and user.is_pure:
                found += (result for result in user.results if isinstance(result.type, BufferType))
            users[user] = None
    return list(users)
