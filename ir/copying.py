"""Lets `pickle` and `copy.deepcopy` take the IR, however long its chains of ops and uses are.

Left alone, both follow each link by recursion. Here each part is first made empty, and the
outermost part around it then fills in all of them from one flat list.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Self

from .journal import Recorded, owned_by

_Contents = list[tuple["Copyable", dict[str, object]]]


class Copyable(Recorded):
    """A part of the IR. A deep copy of it stands in a copy of everything around it."""

    def _holder(self) -> Copyable | None:
        """The part that has this one among its `_held`."""
        raise NotImplementedError

    def _held(self) -> Sequence[Copyable]:
        """The parts directly inside this one."""
        return ()

    def __copy__(self) -> Self:
        return self.snapshot()

    def __reduce__(self) -> tuple[object, ...]:
        # Naming the holder is enough to bring in the outermost part, and so the contents.
        return _empty, (type(self),), self._holder() or self._contents()

    def _contents(self) -> _Contents:
        parts: list[Copyable] = [self]
        for part in parts:  # the list grows as it is read
            parts.extend(part._held())
        return [(part, dict(vars(part))) for part in parts]

    def __setstate__(self, state: Copyable | _Contents) -> None:
        if isinstance(state, Copyable):
            return
        for part, fields in state:
            vars(part).update(fields)
            for name in part.containers:
                vars(part)[name] = owned_by(part, fields[name])


def _empty(kind: type[Copyable]) -> Copyable:
    return object.__new__(kind)
