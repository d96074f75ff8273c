"""Gives new values names that clash with nothing, in the IR or in the text of an opaque op."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

from .core import OpaqueOp, Operation, Value

_LOOP_NAMES = "ijklmn"


def stem(value: Value) -> str:
    """The name of a value, without the `#1` that marks one of several results."""
    return value.name.partition("#")[0]


class Names:
    """The names in use under one op."""

    def __init__(self, root: Operation) -> None:
        self.taken: Counter[str] = Counter()
        # Used only inside new regions, so sibling regions may use them again.
        self._local: dict[str, None] = {}
        self._next: Counter[str] = Counter()
        self._steps: list[str] = []  # the hint of each step that `_next` took
        ops = root.walk()
        names = [result.name for op in ops for result in op.results]
        blocks = [block for op in ops for region in op.regions for block in region.blocks]
        names += [argument.name for block in blocks for argument in block.arguments]
        for full_name, count in Counter(names).items():
            name, _, number = full_name.partition("#")
            self.taken[name] += count if number in ("", "0") else 0
        for op in ops:
            if isinstance(op, OpaqueOp):
                self.taken.update(name.partition("#")[0] for name in op.private_names)

    def fresh(self, hint: str) -> str:
        """A name like `hint` that no value has. It then counts as taken."""
        hint = name = "v" if not hint or hint[0].isdigit() else hint
        while name in self.taken or name in self._local:
            self._next[hint] += 1
            self._steps.append(hint)
            name = f"{hint}_{self._next[hint]}"
        self.taken[name] = 1
        return name

    def name_new(self, ops: Iterable[Operation]) -> None:
        """Names each value in these ops that has no name yet."""
        for op in ops:
            for result in op.results:
                result.name = result.name or self.fresh(op.result_hint)
            self._name_inside(op, set(), 0)

    def _name_inside(self, op: Operation, live: set[str], depth: int) -> None:
        def name(value: Value, hint: str) -> None:
            candidate, suffix = hint, 0
            while not value.name and (candidate in self.taken or candidate in live):
                suffix += 1
                candidate = f"{hint}_{suffix}"
            value.name = value.name or candidate
            live.add(value.name)
            self._local[value.name] = None

        for block in (block for region in op.regions for block in region.blocks):
            live = set(live)
            for argument in block.arguments:
                name(argument, _LOOP_NAMES[depth % len(_LOOP_NAMES)])
            for inner in block:
                for result in inner.results:
                    name(result, inner.result_hint)
                self._name_inside(inner, live, depth + 1)

    def after_move(self, op: Operation) -> None:
        """Renames the results of a moved op, if a region now in sight may use their names."""
        for result in op.results:
            if self.taken[stem(result)] > 1 or stem(result) in self._local:
                result.name = self.fresh(stem(result))
