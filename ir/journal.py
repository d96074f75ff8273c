"""Records edits to the IR, so that any of them can be undone and none is hidden.

Every value, block, region and op is `Recorded`. While a journal is open, the first change to one
of them saves a snapshot of it. Nothing else is kept: what an edit did is found by comparing each
snapshot with the object as it is now.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import ClassVar, Concatenate, ParamSpec, Self, TypeVar, cast

Item = TypeVar("Item")
Key = TypeVar("Key")
Result = TypeVar("Result")
Arguments = ParamSpec("Arguments")
Container = TypeVar("Container")

_OPEN: ContextVar[Journal | None] = ContextVar("journal", default=None)


class Recorded:
    """A part of the IR. Assigning to it, or editing a list or dict that it holds, is journaled."""

    containers: ClassVar[tuple[str, ...]] = ()  # the attributes that hold a list or a dict

    def __setattr__(self, name: str, value: object) -> None:
        self.will_change()
        if name in self.containers:
            value = owned_by(self, value)
        object.__setattr__(self, name, value)

    def will_change(self) -> None:
        """Tells the open journal, if there is one, to keep this object's present state."""
        if (journal := _OPEN.get()) is not None:
            journal.save(self)

    def snapshot(self) -> Self:
        """A copy that keeps this object's present fields. It is not part of the IR."""
        saved = object.__new__(type(self))
        fields = vars(saved)
        fields.update(vars(self))
        for name in self.containers:
            fields[name] = fields[name].copy()
        return saved

    def restore(self, saved: Recorded) -> None:
        """Takes back the fields of a snapshot."""
        object.__setattr__(self, "__class__", type(saved))
        fields = vars(self)
        fields.clear()
        fields.update(vars(saved))
        for name in self.containers:
            fields[name] = owned_by(self, fields[name])


def _announced(
    edit: Callable[Concatenate[Container, Arguments], Result],
) -> Callable[Concatenate[Container, Arguments], Result]:
    def announcing(
        container: Container, /, *arguments: Arguments.args, **keywords: Arguments.kwargs
    ) -> Result:
        cast("_OwnedList[object]", container).owner.will_change()
        return edit(container, *arguments, **keywords)

    return announcing


class _OwnedList(list[Item]):
    __slots__ = ("owner",)
    owner: Recorded

    def __reduce__(self) -> tuple[type, tuple[list[Item]]]:
        return list, (list(self),)  # a copy belongs to nobody


class _OwnedDict(dict[Key, Item]):
    __slots__ = ("owner",)
    owner: Recorded

    def __reduce__(self) -> tuple[type, tuple[dict[Key, Item]]]:
        return dict, (dict(self),)


_EDITS = "__setitem__ __delitem__ pop clear"
for _name in f"{_EDITS} __iadd__ __imul__ append extend insert remove reverse sort".split():
    setattr(_OwnedList, _name, _announced(getattr(list, _name)))
for _name in f"{_EDITS} __ior__ popitem setdefault update".split():
    setattr(_OwnedDict, _name, _announced(getattr(dict, _name)))


def owned_list(owner: Recorded, items: Iterable[Item]) -> list[Item]:
    """A new list that tells `owner` before it is edited."""
    container = _OwnedList(items)
    container.owner = owner
    return container


def owned_dict(owner: Recorded, items: Mapping[Key, Item]) -> dict[Key, Item]:
    """A new dict that tells `owner` before it is edited."""
    container = _OwnedDict(items)
    container.owner = owner
    return container


def owned_by(owner: Recorded, items: object) -> object:
    """A copy of a list or a dict that tells `owner` before it is edited."""
    if isinstance(items, dict):
        return owned_dict(owner, items)
    return owned_list(owner, cast("Iterable[object]", items))


def open_journal() -> Journal | None:
    """The journal that is recording, if one is."""
    return _OPEN.get()


Part = TypeVar("Part", bound=Recorded)


class Journal:
    """The state that each edited part of the IR had when the journal was opened."""

    def __init__(self, outer: Journal | None = None) -> None:
        self._outer = outer  # which is told of each edit too
        self._snapshots: dict[Recorded, Recorded] = {}

    @staticmethod
    def joined(journals: Sequence[Journal]) -> Journal:
        """One journal of all that some journals recorded in turn."""
        whole = Journal()
        for journal in journals:
            for part, saved in journal._snapshots.items():
                whole._snapshots.setdefault(part, saved)
        return whole

    def __enter__(self) -> Self:
        """Records each edit that is made inside the `with`."""
        self._opened = _OPEN.set(self)
        return self

    def __exit__(self, *_: object) -> None:
        _OPEN.reset(self._opened)

    def save(self, part: Recorded) -> None:
        """Keeps the state of `part`, unless an earlier one is kept already."""
        if part not in self._snapshots:
            self._snapshots[part] = part.snapshot()
            if self._outer is not None:
                self._outer.save(part)

    def __bool__(self) -> bool:
        return bool(self._snapshots)

    def touched(self, kind: type[Part]) -> list[Part]:
        """The parts of one kind that were assigned to. Some may be as they were."""
        return [part for part in self._snapshots if isinstance(part, kind)]

    def former(self, part: Part) -> Part:
        """`part` as it was, to be read and not edited."""
        return cast("Part", self._snapshots.get(part, part))

    @contextmanager
    def reverted(self) -> Iterator[None]:
        """Inside the `with`, the IR is as it was before the edits."""
        edited = [(part, part.snapshot()) for part in self._snapshots]
        self.undo()
        try:
            yield
        finally:
            for part, saved in edited:
                part.restore(saved)

    def undo(self) -> None:
        """Puts everything back as it was. `touched` still lists it."""
        for part, saved in self._snapshots.items():
            part.restore(saved)
